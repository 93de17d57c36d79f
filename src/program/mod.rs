//! A net as one list of operations, which says what a tick computes and nothing about how.
//!
//! The CPU's planner and each exporter translate this list. A kind of layer is a function that adds to it, as those
//! in `units` and `gated` do.

mod gated;
mod units;

use std::ops::Range;

use crate::topology::{Kind, Layer, Topology};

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
    /// `a·b`, unit by unit.
    Multiply(Value, Value),
    /// `γ·ŝ + β`, where `ŝ` has mean 0 and variance 1 over the units.
    Normalise(Value),
    /// A gated recurrent unit, from the sum of what others send and that of its own past.
    Gru {
        sum: Value,
        own_sum: Value,
    },
    /// Long short-term memory, which also computes the value `memory`.
    Lstm {
        sum: Value,
        memory: Value,
    },
    Memory,
    /// `G·s`, with the tick's gain (§7).
    Gain(Value),
    /// `f(x)`, with the layer's activation (Eq. 2).
    Activate(Value),
    /// `before + dt·(goal − before)`, where `before` is this very value at the last tick.
    Trail {
        goal: Value,
    },
    /// In training, drops this share of the units. Otherwise it changes nothing.
    Drop {
        of: Value,
        rate: f64,
    },
    /// Adds Gaussian noise.
    Noise {
        of: Value,
        deviation: f64,
    },
}

impl Formula {
    /// The value that it transforms unit by unit, which nothing else reads but its layer's link to itself.
    pub(crate) fn operand(&self) -> Option<Value> {
        match *self {
            Self::Inputs
            | Self::Sum(_)
            | Self::Multiply(..)
            | Self::Gru { .. }
            | Self::Lstm { .. }
            | Self::Memory => None,
            Self::Gain(of)
            | Self::Normalise(of)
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
    /// Which of its layer's [vectors](crate::Layer::vectors) it takes: a sum's biases, or the scales and shifts.
    pub vectors: Range<usize>,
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
        // What each layer sends to others, and to itself.
        let mut sent = vec![[0; 2]; layers];
        let inputs = (0..layers).filter(|&node| topology.nodes[node].is_input());
        for node in inputs.chain(topology.order.iter().copied()) {
            let mut layer = Builder { operations: &mut program.operations, topology, node };
            let states =
                if layer.layer().kind.is_gated() { gated::add(&mut layer) } else { units::add(&mut layer) };
            (program.states[node], sent[node]) = (states, layer.send(states));
        }
        for (value, Operation { node, formula, .. }) in program.operations.iter_mut().enumerate() {
            let Formula::Sum(terms) = formula else { continue };
            let sender = |term: &Term| topology.links[term.link].from;
            terms
                .iter_mut()
                .for_each(|term| term.sent = sent[sender(term)][usize::from(sender(term) == *node)]);
            // What is known soonest comes first, so that it can be summed in advance without changing a bit.
            let rank = |term: &Term| match &topology.nodes[sender(term)] {
                _ if topology.kind == Kind::Layered => 0,
                source if source.layer.lags => 2,
                source if source.is_input() => usize::from(source.layer.dropout > 0.0),
                _ => 3 + usize::from(term.sent > value),
            };
            *terms = (0..5)
                .flat_map(|next| terms.iter().copied().filter(move |term| rank(term) == next))
                .collect();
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
                Formula::Trail { .. } | Formula::Gru { .. } | Formula::Lstm { .. } => Some(value),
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

/// Adds one layer's operations.
struct Builder<'a> {
    operations: &'a mut Vec<Operation>,
    topology: &'a Topology,
    node: usize,
}

impl<'a> Builder<'a> {
    fn layer(&self) -> &'a Layer {
        &self.topology.nodes[self.node].layer
    }

    fn add(&mut self, formula: Formula, initial: Option<f64>) -> Value {
        self.operations.push(Operation {
            node: self.node,
            units: self.layer().size,
            formula,
            vectors: 0..0,
            initial,
        });
        self.operations.len() - 1
    }

    fn add_with(&mut self, formula: Formula, vectors: Range<usize>) -> Value {
        self.operations.push(Operation {
            node: self.node,
            units: self.layer().width(),
            formula,
            vectors,
            initial: None,
        });
        self.operations.len() - 1
    }

    /// A sum over the incoming links that are chosen by their place and their sender. What each term reads is filled in
    /// once all the layers are there.
    fn sum(&mut self, biases: Range<usize>, is_chosen: &dyn Fn(usize, usize) -> bool) -> Value {
        let links = self.topology.nodes[self.node].incoming.iter().enumerate();
        let chosen = links.filter(|&(place, &link)| is_chosen(place, self.topology.links[link].from));
        let terms = chosen.map(|(_, &link)| Term { link, sent: 0, delay: self.topology.links[link].delay });
        self.add_with(Formula::Sum(terms.collect()), biases)
    }

    /// Adds dropout and noise. Returns what the layer sends to others, and to itself.
    fn send(&mut self, states: Value) -> [Value; 2] {
        let &Layer { dropout: rate, noise: deviation, kind, .. } = self.layer();
        let drop =
            |layer: &mut Self, of| if rate > 0.0 { layer.add(Formula::Drop { of, rate }, None) } else { of };
        let blur = |layer: &mut Self, of| {
            if deviation > 0.0 { layer.add(Formula::Noise { of, deviation }, None) } else { of }
        };
        if kind.is_recurrent() {
            let noisy = blur(self, states);
            return [drop(self, noisy), noisy];
        }
        let dropped = drop(self, states);
        [blur(self, dropped); 2]
    }
}
