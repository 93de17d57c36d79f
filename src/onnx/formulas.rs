//! The formulas that take several operators.

use super::graph::{Graph, INT64, element_type};
use crate::activation::ActivationKind;
use crate::cell::VARIANCE_FLOOR;
use crate::topology::{Layer, Node};
use crate::{Error, Real, Result};

pub(super) fn activate<T: Real>(graph: &mut Graph, layer: &Layer, x: &str) -> Result<String> {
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

/// The product of a layer's indices with its weights. `columns` holds the layer's inputs. The weights end
/// with a row of zeros, which is where an index of −1 reads.
pub(super) fn look_up(graph: &mut Graph, node: &Node, columns: &str, weights: &str) -> String {
    let (count, each) = node.layer.kind.indices().expect("it is a lookup");
    let indices = graph.columns_apart(columns, 0..count * each, each);
    let (rows, [across, down]) =
        (graph.apply_with("Cast", &[indices], &[("to", INT64)]), [2, 1].map(|axis| graph.index(axis)));
    let mut terms = graph.apply("Gather", &[weights, &rows]);
    if each == 2 {
        let states = graph.columns_apart(columns, 1..count * each, each);
        let states = graph.apply("Unsqueeze", &[&states, &across]);
        terms = graph.apply("Mul", &[&terms, &states]);
    }
    graph.apply_with("ReduceSum", &[terms, down], &[("keepdims", 0)])
}

pub(super) fn normalise(graph: &mut Graph, sum: &str, [scales, shifts]: [&str; 2]) -> String {
    graph.apply_with_number("LayerNormalization", &[sum, scales, shifts], ("epsilon", VARIANCE_FLOOR))
}

fn gates<const COUNT: usize>(graph: &mut Graph, sum: &str, units: usize) -> [String; COUNT] {
    std::array::from_fn(|gate| graph.columns(sum, gate * units..(gate + 1) * units))
}

/// Returns the states.
pub(super) fn gru(graph: &mut Graph, [sum, own_sum]: [&str; 2], before: &str, units: usize) -> String {
    let ([r, z, n], [own_r, own_z, own_n]) = (gates(graph, sum, units), gates(graph, own_sum, units));
    let [r, z] = [(r, own_r), (z, own_z)].map(|(others, own)| {
        let total = graph.apply("Add", &[&others, &own]);
        graph.apply("Sigmoid", &[&total])
    });
    let total = graph.multiply_add(&r, &own_n, &n);
    let n = graph.apply("Tanh", &[&total]);
    let gap = graph.apply("Sub", &[before, &n]);
    graph.multiply_add(&z, &gap, &n)
}

/// Returns the states and the memory.
pub(super) fn lstm(graph: &mut Graph, sum: &str, memory_before: &str, units: usize) -> (String, String) {
    let [i, f, g, o] = gates(graph, sum, units);
    let ([i, f, o], g) = ([i, f, o].map(|gate| graph.apply("Sigmoid", &[&gate])), graph.apply("Tanh", &[&g]));
    let news = graph.apply("Mul", &[&i, &g]);
    let memory = graph.multiply_add(&f, memory_before, &news);
    let shown = graph.apply("Tanh", &[&memory]);
    (graph.apply("Mul", &[&o, &shown]), memory)
}
