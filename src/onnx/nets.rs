//! Nets as ONNX graphs. An iterative net is unrolled over its ticks.

use super::graph::{Graph, element_type};
use crate::activation::ActivationKind;
use crate::error::{Error, Result};
use crate::net::Net;
use crate::real::Real;
use crate::topology::{Integration, Layer, Role};

impl<T: Real> Net<T> {
    /// An ONNX model that computes [`predict_batch`](Self::predict_batch) in `f32`, which every runtime can load.
    ///
    /// Its input is named `inputs` and its output `outputs`, each with one row per case.
    ///
    /// # Errors
    /// If a layer has an activation of your own or noisy states, if a weight is too large for the precision, or if
    /// the model would exceed ONNX's 2 GiB.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        self.to_onnx_as::<f32>()
    }

    /// [`to_onnx`](Self::to_onnx) in the precision `U`. Few runtimes have every operator in `f64`.
    ///
    /// # Errors
    /// As for `to_onnx`.
    pub fn to_onnx_as<U: Real>(&self) -> Result<Vec<u8>> {
        let mut graph = Graph::default();
        let inputs = graph.input("inputs", element_type::<U>(), Some(self.input_count()));
        let outputs = Net::of(self.model.cast::<U>()?).add_to(&mut graph, &inputs)?;
        graph.output("outputs", &outputs, element_type::<U>(), Some(self.output_count()));
        graph.into_bytes()
    }

    /// Adds the net to a graph, and returns its outputs.
    pub(super) fn add_to(&self, graph: &mut Graph, inputs: &str) -> Result<String> {
        let mut unrolled = Unrolled::start(self, graph, inputs)?;
        (0..self.model.clock.ticks()).try_for_each(|tick| unrolled.tick(tick))?;
        let layers = self.layers().zip(unrolled.states);
        let outputs: Vec<_> =
            layers.filter(|(layer, _)| layer.role == Role::Output).map(|(_, y)| y).collect();
        Ok(graph.apply_with("Concat", &outputs, &[("axis", 1)]))
    }
}

/// A net as far as it has been written. The strings name values in the graph: one per link, or one per layer.
struct Unrolled<'a, T> {
    net: &'a Net<T>,
    graph: &'a mut Graph,
    weights: Vec<String>,
    biases: Vec<String>,
    /// `x`, for the layers that integrate it.
    total_inputs: Vec<String>,
    /// `y`.
    states: Vec<String>,
}

impl<'a, T: Real> Unrolled<'a, T> {
    /// Writes the parameters and tick 0.
    fn start(net: &'a Net<T>, graph: &'a mut Graph, inputs: &str) -> Result<Self> {
        let mut weights = Vec::new();
        for link in &net.topology().links {
            let values = link.view(&net.model.parameters).as_transposed_matrix();
            weights.push(graph.numbers(&[link.senders, link.receivers], values.iter().copied()));
        }
        // A column of zeros, which gives the initial states their number of rows.
        let nothing = graph.numbers(&[net.input_count(), 1], vec![T::zero(); net.input_count()]);
        let zeros = graph.apply("MatMul", &[inputs, &nothing]);
        let (mut states, mut biases) = (Vec::new(), Vec::new());
        for node in &net.topology().nodes {
            if node.is_input() {
                let [first, end, axis] =
                    [node.columns.start, node.columns.end, 1].map(|index| graph.index(index));
                states.push(graph.apply("Slice", &[inputs, &first, &end, &axis]));
                biases.push(String::new());
            } else {
                let initial =
                    graph.numbers(&[node.size()], vec![T::of(node.layer.initial_state); node.size()]);
                states.push(graph.apply("Add", &[&zeros, &initial]));
                biases.push(graph.numbers(&[node.size()], net.biases(node.layer.name())?.iter().copied()));
            }
        }
        Ok(Self { net, graph, weights, biases, total_inputs: vec![zeros; states.len()], states })
    }

    /// `tick` counts from 0.
    fn tick(&mut self, tick: usize) -> Result<()> {
        let (topology, before) = (self.net.topology(), self.states.clone());
        for (index, node) in topology.order.iter().map(|&index| (index, &topology.nodes[index])) {
            let mut x = self.biases[index].clone();
            for (number, link) in node.incoming.iter().map(|&number| (number, &topology.links[number])) {
                let sent = if link.delay == 0 { &self.states[link.from] } else { &before[link.from] };
                let product = self.graph.apply("MatMul", &[sent, &self.weights[number]]);
                x = self.graph.apply("Add", &[&product, &x]);
            }
            if let Some(&gain) = self.net.model.clock.gains.get(tick) {
                x = self.graph.with_number::<T>("Mul", &x, gain);
            }
            if node.layer.integration == Integration::TotalInput {
                x = self.trail(&self.total_inputs[index].clone(), &x);
                self.total_inputs[index].clone_from(&x);
            }
            let y = activate::<T>(self.graph, &node.layer, &x)?;
            let lags = node.layer.integration == Integration::State;
            self.states[index] = if lags { self.trail(&before[index], &y) } else { y };
        }
        Ok(())
    }

    /// Leaky integration: `before + dt·(goal − before)`.
    fn trail(&mut self, before: &str, goal: &str) -> String {
        let gap = self.graph.apply("Sub", &[goal, before]);
        let change = self.graph.with_number::<T>("Mul", &gap, self.net.model.clock.time_step);
        self.graph.apply("Add", &[before, &change])
    }
}

fn activate<T: Real>(graph: &mut Graph, layer: &Layer, x: &str) -> Result<String> {
    if layer.noise > 0.0 {
        let what = format!("exporting layer {:?} to ONNX", layer.name());
        return Err(Error::Unsupported { what, needs: "states without noise" });
    }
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
        ActivationKind::Custom => {
            let what = format!(
                "exporting the activation {:?} of layer {:?} to ONNX",
                layer.activation_name(),
                layer.name()
            );
            return Err(Error::Unsupported { what, needs: "a built-in activation in its place" });
        }
        ActivationKind::LeakyRelu { slope } => {
            // ONNX's own LeakyRelu takes its slope in single precision only.
            let leak = graph.with_number::<T>("Mul", x, slope);
            graph.apply("Max", &[x, &leak])
        }
    })
}
