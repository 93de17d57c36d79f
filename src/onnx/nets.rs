//! Nets as ONNX graphs. An iterative net is unrolled over its ticks.

use super::graph::{Graph, element_type};
use crate::activation::LeakyRelu;
use crate::error::{Error, Result};
use crate::net::Net;
use crate::real::Real;
use crate::topology::{Integration, Layer, Role};

impl<T: Real> Net<T> {
    /// An ONNX model that computes [`predict_batch`](Self::predict_batch), in the net's own precision.
    ///
    /// Its input is named `inputs` and its output `outputs`, each with one row per case.
    ///
    /// # Errors
    /// If a layer has an activation of your own or noisy states, or if the model would exceed ONNX's 2 GiB.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let mut graph = Graph::default();
        let inputs = graph.input("inputs", element_type::<T>(), Some(self.input_count()));
        let outputs = self.add_to(&mut graph, &inputs)?;
        graph.output("outputs", &outputs, element_type::<T>(), Some(self.output_count()));
        graph.into_bytes()
    }

    pub(super) fn add_to(&self, graph: &mut Graph, inputs: &str) -> Result<String> {
        let (topology, clock) = (self.topology(), &self.model.clock);
        let weights: Vec<String> = (topology.links.iter())
            .map(|link| {
                graph.numbers(
                    &[link.senders, link.receivers],
                    link.block(&self.model.parameters).as_transposed_matrix().iter().copied(),
                )
            })
            .collect();
        // A column of zeros, which gives the initial states their number of rows.
        let nothing = graph.numbers(&[self.input_count(), 1], vec![T::zero(); self.input_count()]);
        let zeros = graph.apply("MatMul", &[inputs, &nothing]);
        let (mut states, mut biases) = (Vec::new(), Vec::new());
        for node in &topology.nodes {
            if node.is_input() {
                let [first, end, axis] =
                    [node.columns.start, node.columns.end, 1].map(|index| graph.index(index));
                states.push(graph.apply("Slice", &[inputs, &first, &end, &axis]));
                biases.push(String::new());
            } else {
                let initial =
                    graph.numbers(&[node.size()], vec![T::of(node.layer.initial_state); node.size()]);
                states.push(graph.apply("Add", &[&zeros, &initial]));
                biases.push(graph.numbers(&[node.size()], self.biases(node.layer.name())?.iter().copied()));
            }
        }

        let mut totals = vec![zeros; states.len()];
        let trail = |graph: &mut Graph, before: &str, goal: &str| {
            let gap = graph.apply("Sub", &[goal, before]);
            let change = graph.with_number::<T>("Mul", &gap, clock.time_step);
            graph.apply("Add", &[before, &change])
        };
        for tick in 0..clock.ticks() {
            let before = states.clone();
            for (index, node) in topology.order.iter().map(|&index| (index, &topology.nodes[index])) {
                let mut x = biases[index].clone();
                for (number, link) in node.incoming.iter().map(|&number| (number, &topology.links[number])) {
                    x = graph.apply(
                        "Gemm",
                        &[
                            if link.delay == 0 { &states[link.from] } else { &before[link.from] },
                            &weights[number],
                            &x,
                        ],
                    );
                }
                if let Some(&gain) = clock.gains.get(tick) {
                    x = graph.with_number::<T>("Mul", &x, gain);
                }
                if node.layer.integration == Integration::TotalInput {
                    x = trail(graph, &totals[index], &x);
                    totals[index].clone_from(&x);
                }
                let y = activate::<T>(graph, &node.layer, &x)?;
                states[index] = if node.layer.integration == Integration::State {
                    trail(graph, &before[index], &y)
                } else {
                    y
                };
            }
        }
        let outputs = topology.nodes.iter().zip(&states).filter(|(node, _)| node.layer.role == Role::Output);
        Ok(graph.apply_with("Concat", &outputs.map(|(_, states)| states).collect::<Vec<_>>(), &[("axis", 1)]))
    }
}

fn activate<T: Real>(graph: &mut Graph, layer: &Layer, x: &str) -> Result<String> {
    if layer.noise > 0.0 {
        let what = format!("exporting layer {:?} to ONNX", layer.name());
        return Err(Error::Unsupported { what, needs: "states without noise" });
    }
    Ok(match layer.activation_name() {
        "linear" => x.into(),
        "logistic" => graph.apply("Sigmoid", &[x]),
        "tanh" => graph.apply("Tanh", &[x]),
        "relu" => graph.apply("Relu", &[x]),
        "softmax" => graph.apply("Softmax", &[x]),
        "threshold" => {
            let on = graph.with_number::<T>("Greater", x, 0.0);
            graph.apply_with("Cast", &[on], &[("to", element_type::<T>())])
        }
        name => {
            let what = format!("exporting the activation {name:?} of layer {:?} to ONNX", layer.name());
            let slope = LeakyRelu::slope_in(name)
                .ok_or(Error::Unsupported { what, needs: "a built-in activation in its place" })?;
            // ONNX's own LeakyRelu takes its slope in single precision only.
            let leak = graph.with_number::<T>("Mul", x, slope);
            graph.apply("Max", &[x, &leak])
        }
    })
}
