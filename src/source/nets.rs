//! A net's program as Rust. Operation `n` becomes the array `vn`.

use super::Source;
use crate::activation::ActivationKind;
use crate::model::Model;
use crate::program::{Formula, Operation, Term};
use crate::topology::{Layer, Role};
use crate::{Error, Result};

/// A whole file.
#[inline]
pub(crate) fn export(model: &Model<f32>) -> Result<String> {
    let (mut source, topology) = (Source::default(), model.topology());
    source.item("The inputs in a case.", format_args!("pub const INPUTS: usize = {};", topology.inputs));
    source.item("The outputs for a case.", format_args!("pub const OUTPUTS: usize = {};", topology.outputs));
    if model.is_iterative() {
        add_ticks(&mut source, model)?;
    } else {
        add_prediction(&mut source, model, "pub fn predict")?;
    }
    Ok(source.finish())
}

/// Adds a function for a layered net, which is declared by `start`.
#[inline]
pub(crate) fn add_prediction(source: &mut Source, model: &Model<f32>, start: &str) -> Result<()> {
    let (inputs, outputs) = (model.topology().inputs, model.topology().outputs);
    source.item(
        "The net's outputs for one case.",
        format_args!("{start}(inputs: &[f32; {inputs}]) -> [f32; {outputs}] {{"),
    );
    add_body(source, model, "    ")?;
    source.line("}");
    Ok(())
}

#[inline]
fn add_ticks(source: &mut Source, model: &Model<f32>) -> Result<()> {
    let carried = model.program().carried();
    source.item(
        "What the net carries from tick to tick.",
        "#[derive(Clone, Debug)]\npub struct State {\n    ticks: usize,",
    );
    carried.clone().for_each(|(value, operation)| {
        source.line(format_args!("    v{value}: [f32; {}],", operation.units))
    });
    source.line("}\n\nimpl Default for State {\n    fn default() -> Self {\n        Self::START\n    }\n}");
    source.line("\n#[allow(dead_code, clippy::all)]\nimpl State {\n    /// Before the first tick.\n    pub const START: Self = Self {\n        ticks: 0,");
    for (value, Operation { units, initial, .. }) in carried {
        source.line(format_args!("        v{value}: [{:?}; {units}],", initial.unwrap_or_default() as f32));
    }
    source.line("    };\n\n    /// Runs one tick, and returns its outputs.");
    source.line("    pub fn tick(&mut self, inputs: &[f32; INPUTS]) -> [f32; OUTPUTS] {");
    add_body(source, model, "        ")?;
    source.line("    }\n}");
    source.item(
        "The outputs once the net has settled on one case.",
        "pub fn predict(inputs: &[f32; INPUTS]) -> [f32; OUTPUTS] {",
    );
    source.line(format_args!(
        "    let mut state = State::START;\n    (0..{}).fold([0.0; OUTPUTS], |_, _| state.tick(inputs))\n}}",
        model.clock().ticks()
    ));
    Ok(())
}

#[inline]
fn add_body(source: &mut Source, model: &Model<f32>, indent: &str) -> Result<()> {
    let (topology, program, clock) = (model.topology(), model.program(), model.clock());
    let mut lines = Vec::new();
    let has_gains = clock.gains.iter().any(|&gain| gain != 1.0)
        && program.operations.iter().any(|operation| matches!(operation.formula, Formula::Gain(_)));
    if has_gains {
        let gains = source.array(
            "The gains.",
            "f32",
            &clock.gains.iter().map(|&gain| gain as f32).collect::<Vec<_>>(),
        );
        lines.push(format!("let gain = {gains}[self.ticks.min({})];", clock.ticks() - 1));
    }
    // The values that change nothing stand for their operands.
    let mut same: Vec<usize> = (0..program.operations.len()).collect();
    for (value, operation) in program.operations.iter().enumerate() {
        match operation.formula {
            Formula::Drop { of, .. } => same[value] = same[of],
            Formula::Gain(of) if !has_gains => same[value] = same[of],
            _ => {}
        }
    }
    let v = |value: usize| format!("v{}", same[value]);
    for (value, Operation { node, units, formula, vectors, .. }) in program.operations.iter().enumerate() {
        let (node, name) = (&topology.nodes[*node], topology.name(*node));
        let vector = |row| {
            source.array(
                format_args!("Of layer {name:?}."),
                "f32",
                &model.parameters()[node.biases + row * node.stride..][..*units],
            )
        };
        let vectors: Vec<_> = vectors.clone().map(vector).collect();
        let formula = match *formula {
            _ if same[value] != value => continue,
            Formula::Memory | Formula::Drop { .. } => continue,
            Formula::Noise { .. } => {
                return Err(Error::unsupported(format!("exporting layer {name:?}"), "states without noise"));
            }
            Formula::Inputs => {
                lines.push(format!(
                    "let v{value}: [f32; {}] = columns(inputs, {});",
                    node.columns.len(),
                    node.columns.start
                ));
                continue;
            }
            Formula::Sum(ref terms) => {
                let biases = vectors
                    .into_iter()
                    .reduce(|first, second| format!("both({first}, {second}, |a, b| a + b)"));
                lines.push(format!("let mut v{value} = {};", biases.unwrap_or_default()));
                for &Term { link, sent, delay } in terms {
                    let (link, sent) =
                        (&topology.links[link], format!("{}{}", ["", "self."][delay], v(sent)));
                    let rows: Vec<_> =
                        (0..link.senders).map(|row| link.view(model.parameters()).row(row)).collect();
                    let about = format!("From {:?} to {name:?}.", topology.name(link.from));
                    let weights = source.array(about, &format!("[f32; {units}]"), &rows);
                    lines.push(match topology.nodes[link.from].layer.kind.indices() {
                        Some((_, each)) => format!("look_up(&mut v{value}, &{sent}, {each}, &{weights});"),
                        None => format!("add_product(&mut v{value}, &{sent}, &{weights});"),
                    });
                }
                continue;
            }
            Formula::Multiply(a, b) => format!("both({}, {}, |a, b| a * b)", v(a), v(b)),
            Formula::Normalise(sum) => format!(
                "both(both(standardise({}), {}, |a, b| a * b), {}, |a, b| a + b)",
                v(sum),
                vectors[0],
                vectors[1]
            ),
            Formula::Gru { sum, own_sum } => format!("gru(&{}, &{}, self.v{value})", v(sum), v(own_sum)),
            Formula::Lstm { sum, memory } => {
                lines.push(format!("let (v{value}, v{memory}) = lstm(&{}, self.v{memory});", v(sum)));
                continue;
            }
            Formula::Gain(sum) => format!("{}.map(|sum| gain * sum)", v(sum)),
            Formula::Activate(x) => activate(&node.layer, &v(x))?,
            Formula::Trail { goal } => format!(
                "both(self.v{value}, {}, |old, goal| old + {:?} * (goal - old))",
                v(goal),
                clock.time_step as f32
            ),
        };
        lines.push(format!("let v{value} = {formula};"));
    }
    if model.is_iterative() {
        let carried: String = program.carried().map(|(value, _)| format!(", v{value}")).collect();
        lines.push(format!("*self = Self {{ ticks: self.ticks.saturating_add(1){carried} }};"));
    }
    let outputs =
        || topology.nodes.iter().zip(&program.states).filter(|(node, _)| node.layer.role == Role::Output);
    if let [(_, &only)] = outputs().collect::<Vec<_>>()[..] {
        lines.push(v(only));
    } else {
        lines.push(format!("let mut outputs = [0.0; {}];", topology.outputs));
        lines.extend(
            outputs().map(|(node, &states)| {
                format!("outputs[{:?}].copy_from_slice(&{});", node.columns, v(states))
            }),
        );
        lines.push("outputs".into());
    }
    lines.iter().for_each(|line| source.line(format_args!("{indent}{line}")));
    Ok(())
}

#[inline]
fn activate(layer: &Layer, x: &str) -> Result<String> {
    let formula = match layer.activation_kind() {
        ActivationKind::Linear => return Ok(x.into()),
        ActivationKind::Softmax => return Ok(format!("softmax({x})")),
        ActivationKind::Logistic => "logistic(x)".into(),
        ActivationKind::Tanh => "tanh(x)".into(),
        ActivationKind::Threshold => "threshold(x)".into(),
        ActivationKind::Relu => "leaky_relu(x, 0.0)".into(),
        ActivationKind::LeakyRelu { slope } => format!("leaky_relu(x, {:?})", slope as f32),
        ActivationKind::Gelu => "gelu(x)".into(),
        ActivationKind::Silu => "x * logistic(x)".into(),
        ActivationKind::Elu { alpha } => format!("elu(x, {:?})", alpha as f32),
        ActivationKind::Softplus => "softplus(x)".into(),
        ActivationKind::Custom => {
            let what =
                format!("exporting the activation {:?} of layer {:?}", layer.activation_name(), layer.name());
            return Err(Error::unsupported(what, "a built-in activation in its place"));
        }
    };
    Ok(format!("{x}.map(|x| {formula})"))
}
