//! A net as one list of operations, which says what a tick computes and nothing about how.
//!
//! The CPU's planner and each exporter translate this list. A kind of layer is a function that adds to it, as the one
//! in `units` does.

mod units;

use std::ops::Range;

use crate::topology::{Kind, Topology};

/// What the operation in this place of the list computes: a number for each unit of its layer, for each case and tick.
pub(crate) type Value = usize;

/// One link's share of a weighted sum.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub link: usize,
    pub sent: Value,
    /// How many ticks before the sum's own it was sent.
    pub delay: usize,
}

pub(crate) enum Formula {
    /// The layer's columns of the inputs.
    Inputs,
    /// `b + Σ W·sent`, with the layer's biases (Eq. 1).
    Sum(Vec<Term>),
    /// `G·s`, with the tick's gain (§7).
    Gain(Value),
    /// `f(x)`, with the layer's activation (Eq. 2).
    Activate(Value),
    /// `before + dt·(goal − before)`, where `before` is this very value at the last tick.
    Trail { goal: Value },
    /// In training, drops this share of the units. Otherwise it changes nothing.
    Drop { of: Value, rate: f64 },
    /// Adds Gaussian noise.
    Noise { of: Value, deviation: f64 },
}

impl Formula {
    /// The value that it transforms unit by unit, which nothing else in the list reads.
    pub(crate) fn operand(&self) -> Option<Value> {
        match *self {
            Self::Inputs | Self::Sum(_) => None,
            Self::Gain(of)
            | Self::Activate(of)
            | Self::Trail { goal: of }
            | Self::Drop { of, .. }
            | Self::Noise { of, .. } => Some(of),
        }
    }
}

pub(crate) struct Operation {
    /// Its layer.
    pub node: usize,
    pub units: usize,
    pub formula: Formula,
    /// For a value that is carried from tick to tick: what it is before the first.
    pub initial: Option<f64>,
}

pub(crate) struct Program {
    /// In the order of computing. Only a term with a delay may name a later value.
    pub operations: Vec<Operation>,
    /// Each layer's states `y`.
    pub states: Vec<Value>,
    pub is_noisy: bool,
}

impl Program {
    pub(crate) fn of(topology: &Topology) -> Self {
        let layers = topology.nodes.len();
        let is_noisy = topology.nodes.iter().any(|node| node.layer.noise > 0.0);
        let mut program = Self { operations: Vec::new(), states: vec![0; layers], is_noisy };
        let mut sent = vec![0; layers];
        let inputs = (0..layers).filter(|&node| topology.nodes[node].is_input());
        for node in inputs.chain(topology.order.iter().copied()) {
            (program.states[node], sent[node]) = units::add(&mut program, topology, node);
        }
        for (value, operation) in program.operations.iter_mut().enumerate() {
            let Formula::Sum(terms) = &mut operation.formula else { continue };
            let sender = |term: &Term| topology.links[term.link].from;
            terms.iter_mut().for_each(|term| term.sent = sent[sender(term)]);
            // What is known soonest comes first, so that it can be summed in advance without changing a bit.
            if topology.kind == Kind::Iterative {
                let rank = |term: &Term| {
                    usize::from(!topology.nodes[sender(term)].is_input()) + usize::from(term.sent > value)
                };
                *terms = (0..3)
                    .flat_map(|next| terms.iter().copied().filter(move |term| rank(term) == next))
                    .collect();
            }
        }
        program
    }

    /// Cuts the list into loops, whose values need their own past, and single operations. Each comes with whether it is
    /// a loop.
    pub(crate) fn loops(&self) -> Vec<(Range<Value>, bool)> {
        let mut parts: Vec<(Range<Value>, bool)> = Vec::new();
        for (value, operation) in self.operations.iter().enumerate() {
            let latest = match &operation.formula {
                Formula::Sum(terms) => terms.iter().map(|term| term.sent).filter(|&sent| sent > value).max(),
                Formula::Trail { .. } => Some(value),
                _ => None,
            };
            let end = latest.unwrap_or(value) + 1;
            match parts.last_mut() {
                Some((part, _)) if part.end > value => part.end = part.end.max(end),
                _ => parts.push((value..end, latest.is_some())),
            }
        }
        parts
    }

    /// The values that a [`State`](crate::State) holds for each case, in order.
    pub(crate) fn carried(&self) -> impl Iterator<Item = (Value, &Operation)> + Clone {
        self.operations.iter().enumerate().filter(|(_, operation)| operation.initial.is_some())
    }
}
