//! A net's program as an ONNX graph: all its ticks unrolled, or one tick that takes a state and gives the next.

use super::formulas::{activate, gru, look_up, lstm, normalise};
use super::graph::{Graph, INT64, element_type};
use crate::model::Model;
use crate::program::{Formula, Operation, Term};
use crate::topology::{Link, Role};
use crate::{Error, Real, Result};

/// A whole ONNX file.
pub(crate) fn export<T: Real>(model: &Model<T>) -> Result<Vec<u8>> {
    let (mut graph, topology) = (Graph::default(), model.topology());
    let inputs = graph.input("inputs", element_type::<T>(), Some(topology.inputs));
    let outputs = add_net(&mut graph, model, &inputs)?;
    graph.output("outputs", &outputs, element_type::<T>(), Some(topology.outputs));
    graph.into_bytes()
}

/// Adds a net to a graph, and returns its outputs.
pub(crate) fn add_net<T: Real>(graph: &mut Graph, model: &Model<T>, inputs: &str) -> Result<String> {
    let mut net = Net::new(graph, model, inputs)?;
    for (value, operation) in model.program().carried() {
        // A column of zeros gives it its number of rows.
        let first = graph.columns(inputs, 0..1);
        let zeros = graph.with_number::<T>("Mul", &first, 0.0);
        let row = graph.numbers(
            &[operation.units],
            &vec![T::of(operation.initial.unwrap_or_default()); operation.units],
        );
        net.values[value] = graph.apply("Add", &[&zeros, &row]);
    }
    for tick in 0..model.clock().ticks() {
        let gain = model
            .clock()
            .gains
            .get(tick)
            .filter(|&&gain| gain != 1.0)
            .map(|&gain| graph.numbers(&[], &[T::of(gain)]));
        net.tick(graph, gain.as_deref())?;
    }
    Ok(net.outputs(graph))
}

/// A whole ONNX file of one tick. Its state holds each carried value less its initial one. If the gain changes from tick
/// to tick, a last column counts those that have been run, until it no longer does.
pub(crate) fn export_tick<T: Real>(model: &Model<T>) -> Result<Vec<u8>> {
    let (graph, topology, gains) = (&mut Graph::default(), model.topology(), &model.clock().gains);
    let (units, counts) = (
        model.program().carried().map(|(_, operation)| operation.units).sum(),
        gains.iter().any(|&gain| gain != gains[0]),
    );
    let inputs = graph.input("inputs", element_type::<T>(), Some(topology.inputs));
    let state = graph.input("state", element_type::<T>(), Some(units + usize::from(counts)));
    let shifted = |graph: &mut Graph, operator, value: &str, operation: &Operation| match operation.initial {
        Some(initial) if initial != 0.0 => graph.with_number::<T>(operator, value, initial),
        _ => value.into(),
    };
    let (mut net, mut first) = (Net::new(graph, model, &inputs)?, 0);
    for (value, operation) in model.program().carried() {
        let kept = graph.columns(&state, first..first + operation.units);
        (net.values[value], first) = (shifted(graph, "Add", &kept, operation), first + operation.units);
    }
    let count = counts.then(|| graph.columns(&state, units..units + 1));
    let gain = match &count {
        None => (gains[0] != 1.0).then(|| graph.numbers(&[], &[T::of(gains[0])])),
        Some(count) => {
            let all =
                graph.numbers(&[gains.len()], &gains.iter().map(|&gain| T::of(gain)).collect::<Vec<_>>());
            let index = graph.apply_with("Cast", &[count], &[("to", INT64)]);
            Some(graph.apply("Gather", &[&all, &index]))
        }
    };
    net.tick(graph, gain.as_deref())?;
    let carried = model.program().carried();
    let mut next: Vec<_> =
        carried.map(|(value, operation)| shifted(graph, "Sub", &net.values[value], operation)).collect();
    if let Some(count) = count {
        let more = graph.with_number::<T>("Add", &count, 1.0);
        next.push(graph.with_number::<T>("Min", &more, (gains.len() - 1) as f64));
    }
    let (outputs, next) = (net.outputs(graph), graph.apply_with("Concat", &next, &[("axis", 1)]));
    graph.output("outputs", &outputs, element_type::<T>(), Some(topology.outputs));
    graph.output("next_state", &next, element_type::<T>(), Some(units + usize::from(counts)));
    std::mem::take(graph).into_bytes()
}

/// A net within a graph. Every string names a value there.
struct Net<'a, T> {
    model: &'a Model<T>,
    /// Each link's.
    weights: Vec<String>,
    /// Each operation's biases, or its scales and shifts.
    vectors: Vec<Vec<String>>,
    /// For each operation that takes inputs, their columns.
    inputs: Vec<String>,
    /// Each operation's, at the latest tick.
    values: Vec<String>,
}

impl<'a, T: Real> Net<'a, T> {
    fn new(graph: &mut Graph, model: &'a Model<T>, inputs: &str) -> Result<Self> {
        let (topology, parameters) = (model.topology(), model.parameters());
        let rows = |link: &Link| link.senders + usize::from(link.is_lookup);
        let values = |link: &Link| {
            link.view(parameters)
                .as_transposed_matrix()
                .clone_owned()
                .resize_horizontally(rows(link), T::zero())
        };
        let add_weights = |link: &Link| graph.numbers(&[rows(link), link.receivers], values(link).as_slice());
        let mut net = Self {
            model,
            weights: topology.links.iter().map(add_weights).collect(),
            vectors: Vec::new(),
            inputs: Vec::new(),
            values: Vec::new(),
        };
        for Operation { node, units, formula, vectors, .. } in &model.program().operations {
            let node = &topology.nodes[*node];
            let vector = |row: usize| {
                graph.numbers(&[*units], &parameters[node.biases + row * node.stride..][..*units])
            };
            net.vectors.push(vectors.clone().map(vector).collect());
            net.values.push(match formula {
                Formula::Inputs => graph.columns(inputs, node.columns.clone()),
                Formula::Noise { .. } => {
                    let what = format!("exporting layer {:?} to ONNX", node.layer.name());
                    return Err(Error::unsupported(what, "states without noise"));
                }
                _ => String::new(),
            });
        }
        Ok(Self { inputs: net.values.clone(), ..net })
    }

    /// Without a gain, that is 1.
    fn tick(&mut self, graph: &mut Graph, gain: Option<&str>) -> Result<()> {
        let Self { model, weights, vectors, inputs, values } = self;
        let (nodes, operations) = (&model.topology().nodes, &model.program().operations);
        let undropped =
            |value: usize| if let Formula::Drop { of, .. } = operations[value].formula { of } else { value };
        let before = values.clone();
        for (value, &Operation { node, units, ref formula, .. }) in operations.iter().enumerate() {
            values[value] = match *formula {
                Formula::Memory | Formula::Drop { .. } | Formula::Noise { .. } => continue,
                Formula::Inputs => inputs[value].clone(),
                Formula::Sum(ref terms) => {
                    let mut parts = vectors[value].clone();
                    for &Term { link, sent, delay } in terms {
                        let (sender, sent) =
                            (&nodes[operations[sent].node], &[&*values, &before][delay][undropped(sent)]);
                        parts.push(match sender.layer.kind.indices() {
                            Some(_) => look_up(graph, sender, sent, &weights[link]),
                            None => graph.apply("MatMul", &[sent, &weights[link]]),
                        });
                    }
                    parts
                        .into_iter()
                        .reduce(|sum, part| graph.apply("Add", &[&part, &sum]))
                        .expect("it has biases")
                }
                Formula::Multiply(a, b) => graph.apply("Mul", &[&values[a], &values[b]]),
                Formula::Normalise(sum) => {
                    normalise(graph, &values[sum], [&vectors[value][0], &vectors[value][1]])
                }
                Formula::Gru { sum, own_sum } => {
                    gru(graph, [&values[sum], &values[own_sum]], &before[value], units)
                }
                Formula::Lstm { sum, memory } => {
                    let states;
                    (states, values[memory]) = lstm(graph, &values[sum], &before[memory], units);
                    states
                }
                Formula::Gain(sum) => {
                    gain.map_or_else(|| values[sum].clone(), |gain| graph.apply("Mul", &[&values[sum], gain]))
                }
                Formula::Activate(x) => activate::<T>(graph, &nodes[node].layer, &values[x])?,
                Formula::Trail { goal } => {
                    let (gap, share) = (
                        graph.apply("Sub", &[&values[goal], &before[value]]),
                        graph.numbers(&[], &[T::of(model.clock().time_step)]),
                    );
                    graph.multiply_add(&gap, &share, &before[value])
                }
            };
        }
        Ok(())
    }

    fn outputs(&self, graph: &mut Graph) -> String {
        let layers = self.model.topology().nodes.iter().zip(&self.model.program().states);
        let outputs: Vec<_> = layers
            .filter(|(node, _)| node.layer.role == Role::Output)
            .map(|(_, &states)| &self.values[states])
            .collect();
        graph.apply_with("Concat", &outputs, &[("axis", 1)])
    }
}
