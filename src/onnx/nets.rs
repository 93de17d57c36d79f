//! A net's program as an ONNX graph. An iterative net is unrolled over its ticks.

use super::graph::{Graph, element_type};
use crate::activation::ActivationKind;
use crate::model::Model;
use crate::program::{Formula, Operation};
use crate::topology::{Layer, Link, Role};
use crate::{Error, Real, Result};

/// A whole ONNX file.
pub(crate) fn export<T: Real>(model: &Model<T>) -> Result<Vec<u8>> {
    let (mut graph, topology) = (Graph::default(), model.topology());
    let inputs = graph.input("inputs", element_type::<T>(), Some(topology.inputs));
    let outputs = add_net(&mut graph, model, &inputs)?;
    graph.output("outputs", &outputs, element_type::<T>(), Some(topology.outputs));
    graph.into_bytes()
}

/// Adds a net to a graph, and returns its outputs. Every string here names a value in the graph.
pub(crate) fn add_net<T: Real>(graph: &mut Graph, model: &Model<T>, inputs: &str) -> Result<String> {
    let (topology, program, clock) = (model.topology(), model.program(), model.clock());
    let values = |link: &Link| link.view(model.parameters()).as_transposed_matrix().clone_owned();
    let add_weights = |link: &Link| graph.numbers(&[link.senders, link.receivers], values(link).as_slice());
    let weights: Vec<String> = topology.links.iter().map(add_weights).collect();
    // What an operation has before the first tick: its inputs, its biases or its initial value.
    let mut values: Vec<String> = Vec::new();
    for operation in &program.operations {
        let value = start(graph, model, operation, inputs, &values)?;
        values.push(value);
    }
    let constants = values.clone();
    for tick in 0..clock.ticks() {
        let before = values.clone();
        for (value, operation) in program.operations.iter().enumerate() {
            values[value] = match operation.formula {
                Formula::Inputs => continue,
                Formula::Sum(ref terms) => terms.iter().fold(constants[value].clone(), |sum, term| {
                    let sent = if term.delay == 0 { &values[term.sent] } else { &before[term.sent] };
                    let product = graph.apply("MatMul", &[sent, &weights[term.link]]);
                    graph.apply("Add", &[&product, &sum])
                }),
                Formula::Gain(sum) => graph.with_number::<T>("Mul", &values[sum], clock.gains[tick]),
                Formula::Activate(x) => {
                    activate::<T>(graph, &topology.nodes[operation.node].layer, &values[x])?
                }
                Formula::Trail { goal } => {
                    let gap = graph.apply("Sub", &[&values[goal], &before[value]]);
                    let change = graph.with_number::<T>("Mul", &gap, clock.time_step);
                    graph.apply("Add", &[&before[value], &change])
                }
                Formula::Drop { of, .. } | Formula::Noise { of, .. } => values[of].clone(),
            };
        }
    }
    let outputs =
        topology.nodes.iter().zip(&program.states).filter(|(node, _)| node.layer.role == Role::Output);
    let outputs: Vec<_> = outputs.map(|(_, &states)| &values[states]).collect();
    Ok(graph.apply_with("Concat", &outputs, &[("axis", 1)]))
}

fn start<T: Real>(
    graph: &mut Graph,
    model: &Model<T>,
    operation: &Operation,
    inputs: &str,
    earlier: &[String],
) -> Result<String> {
    let (node, units) = (&model.topology().nodes[operation.node], operation.units);
    let mut columns = |first, end| {
        let [first, end, axis] = [first, end, 1].map(|index| graph.index(index));
        graph.apply("Slice", &[inputs, &first, &end, &axis])
    };
    Ok(match (&operation.formula, operation.initial) {
        (Formula::Inputs, _) => columns(node.columns.start, node.columns.end),
        (Formula::Sum(_), _) => graph.numbers(&[units], &model.parameters()[node.biases..][..units]),
        (&Formula::Drop { of, .. }, _) => earlier[of].clone(),
        (Formula::Noise { .. }, _) => {
            let what = format!("exporting layer {:?} to ONNX", node.layer.name());
            return Err(Error::unsupported(what, "states without noise"));
        }
        (_, Some(initial)) => {
            // A column of zeros gives it its number of rows.
            let first = columns(0, 1);
            let zeros = graph.with_number::<T>("Mul", &first, 0.0);
            let row = graph.numbers(&[units], &vec![T::of(initial); units]);
            graph.apply("Add", &[&zeros, &row])
        }
        (_, None) => String::new(),
    })
}

fn activate<T: Real>(graph: &mut Graph, layer: &Layer, x: &str) -> Result<String> {
    Ok(match layer.activation_kind() {
        ActivationKind::Linear => x.into(),
        ActivationKind::Logistic => graph.apply("Sigmoid", &[x]),
        ActivationKind::Tanh => graph.apply("Tanh", &[x]),
        ActivationKind::Relu => graph.apply("Relu", &[x]),
        ActivationKind::Softmax => graph.apply("Softmax", &[x]),
        ActivationKind::Threshold => {
            let on = graph.with_number::<T>("Greater", x, 0.0);
            graph.apply_with("Cast", &[on], &[("to", element_type::<T>())])
        }
        ActivationKind::LeakyRelu { slope } => {
            // ONNX's own LeakyRelu takes its slope in single precision only.
            let leak = graph.with_number::<T>("Mul", x, slope);
            graph.apply("Max", &[x, &leak])
        }
        ActivationKind::Softplus => graph.apply("Softplus", &[x]),
        ActivationKind::Elu { alpha } => graph.apply_with_number("Elu", &[x], ("alpha", alpha)),
        ActivationKind::Silu => {
            let gate = graph.apply("Sigmoid", &[x]);
            graph.apply("Mul", &[x, &gate])
        }
        ActivationKind::Gelu => {
            let scaled = graph.with_number::<T>("Div", x, std::f64::consts::SQRT_2);
            let erf = graph.apply("Erf", &[&scaled]);
            let twice_share = graph.with_number::<T>("Add", &erf, 1.0);
            let twice = graph.apply("Mul", &[x, &twice_share]);
            graph.with_number::<T>("Mul", &twice, 0.5)
        }
        ActivationKind::Custom => {
            let (activation, name) = (layer.activation_name(), layer.name());
            let what = format!("exporting the activation {activation:?} of layer {name:?} to ONNX");
            return Err(Error::unsupported(what, "a built-in activation in its place"));
        }
    })
}
