//! The GRU, LSTM and RNN operators.

use super::node::Call;
use super::sketch::{Part, Sketch, Unit};
use super::tensor::{Element, Tensor};
use super::{Outcome, refuse};
use crate::topology::LayerKind;

/// What the recurrent nodes have shown about time.
#[derive(Default)]
pub(super) struct Time {
    /// Every row of the inputs, tick by tick.
    pub rows: Vec<u32>,
    pub cases: usize,
    /// The units of a given state that a layer starts from, each with the unit that must be returned in its place.
    pub starts: Vec<(Unit, Unit)>,
}

/// For each of our gates, its place among ONNX's.
#[inline]
fn gates_of(call: &Call) -> Outcome<(LayerKind, &'static [usize])> {
    let node = call.node;
    node.require_texts("direction", &["forward"])?;
    node.require("layout", 0.0, 0.0)?;
    if [4, 7].iter().any(|&place| call.optional(place).is_some()) {
        return refuse("sequences that are not packed, and no peepholes");
    }
    Ok(match &*node.operator {
        "GRU" => {
            node.require_texts("activations", &["Sigmoid", "Tanh"]).and(node.require(
                "linear_before_reset",
                0.0,
                1.0,
            ))?;
            (LayerKind::Gru, &[1, 0, 2])
        }
        "LSTM" => {
            node.require_texts("activations", &["Sigmoid", "Tanh", "Tanh"]).and(node.require(
                "input_forget",
                0.0,
                0.0,
            ))?;
            (LayerKind::Lstm, &[0, 2, 3, 1])
        }
        _ => node.require_texts("activations", &["Tanh"]).map(|()| (LayerKind::Recurrent, &[0][..]))?,
    })
}

impl Sketch {
    /// Returns the states at every tick, those at the last, and an LSTM's last memory.
    #[inline]
    pub(super) fn recur(&mut self, call: &Call, time: &mut Time) -> Outcome<Vec<Tensor>> {
        let ((kind, order), x) = (gates_of(call)?, call.real(0)?);
        let (&[ticks, cases, inputs], (rows, units)) = (&x.shape[..], x.lines()?) else {
            return refuse("inputs with three axes");
        };
        let goes_forwards = rows.iter().zip(&rows[cases..]).all(|(before, after)| before < after);
        if !goes_forwards || !(time.rows.is_empty() || (&time.rows, time.cases) == (&rows, cases)) {
            return refuse("to run over the ticks of the model's inputs, in their order");
        }
        (time.rows, time.cases) = (rows.clone(), cases);

        let size = call.real(2)?.shape.last().copied().filter(|&size| size > 0).ok_or("weights")?;
        call.node.require("hidden_size", size as f64, size as f64)?;
        let width = order.len() * size;
        let in_our_order = |tensor: &Tensor, shape: &[usize]| -> Outcome<Tensor> {
            let places: Vec<_> = order.iter().flat_map(|gate| gate * size..(gate + 1) * size).collect();
            tensor.reshaped(shape.into())?.selected(1, &places, &self.budget)
        };
        let own_weights = in_our_order(call.real(2)?, &[1, width, size])?.numbers()?;
        let weights = in_our_order(call.real(1)?, &[1, width, inputs])?
            .transposed(&[0, 2, 1], &self.budget)?
            .numbers()?;
        let mut biases = call
            .optional(3)
            .map_or(Ok(vec![0.0; 2 * width]), |biases| in_our_order(biases, &[2, width])?.numbers())?;
        let (own_biases, sums) = (biases.split_off(width), self.multiply(&units, &weights)?);
        for ((&sum, bias), own) in sums.iter().zip(biases).zip(&own_biases) {
            self.sums[sum as usize].bias += if kind.is_gated() { bias } else { bias + own };
        }

        let initial =
            call.optional(5).and_then(|start| start.numbers().ok()?.first().copied()).unwrap_or(0.0);
        let states =
            self.add_layer(Part::Recurrent { kind, sums, own_weights, own_biases, initial }, size)?;
        let memory = if kind == LayerKind::Lstm { self.add_layer(Part::Memory, size)? } else { Vec::new() };
        for (start, own, constant) in [(call.optional(5), &states, initial), (call.optional(6), &memory, 0.0)]
        {
            match start {
                Some(start) if start.elements.iter().any(|&element| element != Element::Number(constant)) => {
                    let given =
                        start.lines().ok().map(|lines| lines.1).filter(|given| given.len() == own.len());
                    time.starts.extend(
                        given
                            .ok_or("initial states that are all alike, or are given to the model")?
                            .into_iter()
                            .zip(own.clone()),
                    );
                }
                _ => {}
            }
        }
        let all = x.with_lines(&rows, &states, &self.budget)?;
        let last = |units| x.with_lines(&rows, units, &self.budget)?.selected(0, &[ticks - 1], &self.budget);
        Ok(vec![all.reshaped(vec![ticks, 1, cases, size])?, last(&states)?, last(&memory)?])
    }
}
