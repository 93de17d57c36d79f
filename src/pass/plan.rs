//! The list of steps for one shape of chunk.
//!
//! A small net's step is a dozen kernels of a few dozen nanoseconds each. Walking the graph for them would take
//! as long again, so their addresses and tilings are worked out once.

use std::ops::Range;

use super::rule::Feedback;
use super::slots::{Quantity, Results};
use crate::kernel::{Base, Left, Product, SimdLevel, Slot, Space};
use crate::real::Real;
use crate::topology::{Integration, Kind, Link, Node, Topology};

/// How far a pass goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    States,
    Error(Feedback),
    /// `adds` keeps what earlier chunks have put in the gradient, and `drops` turns dropout on.
    Gradient {
        feedback: Feedback,
        adds: bool,
        drops: bool,
    },
}

/// Everything that decides a plan. Weights, gains and data do not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub topology: u64,
    pub cases: usize,
    pub ticks: usize,
    /// Whether the inputs are the same at every tick.
    pub clamped: bool,
    /// Whether tick 0 comes from an earlier pass, and the last tick goes to a later one.
    pub continues: bool,
    pub goal: Goal,
    pub level: SimdLevel,
}

/// What a [`BackwardRule`](super::BackwardRule) is shown. Slots that a net does not have are empty.
pub(super) struct Visit<T> {
    pub node: usize,
    pub tick: usize,
    pub x: Slot<T>,
    pub y: Slot<T>,
    pub signal: Slot<T>,
    pub receives: bool,
    /// The balance and the turnout.
    pub votes: Option<[Slot<T>; 2]>,
    /// `f(x)`, and the gradient that the state passes to its own past.
    pub lag: Option<[Slot<T>; 2]>,
}

#[repr(u8)]
pub(super) enum Step<T> {
    Product(Product<T>),
    /// A product whose left factor is these rows and columns of the feed's inputs, or their transpose.
    InputProduct {
        product: Product<T>,
        rows: Range<usize>,
        columns: Range<usize>,
        transposed: bool,
    },
    Activate {
        y: Slot<T>,
        x: Slot<T>,
        node: usize,
    },
    Rule(Visit<T>),
    Zero(Slot<T>),
    Equation(Equation<T>),
}

/// The element-wise steps. The names are the report's, and `execute` spells each one out.
pub(super) enum Equation<T> {
    Fill {
        out: Slot<T>,
        value: f64,
    },
    Copy {
        out: Slot<T>,
        from: Slot<T>,
    },
    Magnitude {
        out: Slot<T>,
        from: Slot<T>,
    },
    Gain {
        x: Slot<T>,
        s: Slot<T>,
        tick: usize,
    },
    GainBack {
        signal: Slot<T>,
        s: Slot<T>,
        tick: usize,
    },
    /// Draws a mask, and sends the states through it.
    Drop {
        sent: Slot<T>,
        mask: Slot<T>,
        y: Slot<T>,
        node: usize,
        tick: usize,
    },
    DropBack {
        signal: Slot<T>,
        mask: Slot<T>,
    },
    Noise {
        sent: Slot<T>,
        node: usize,
        tick: usize,
    },
    /// Leaky integration, from the value `before` towards `goal`.
    Trail {
        out: Slot<T>,
        before: Slot<T>,
        goal: Slot<T>,
    },
    TrailBack {
        signal: Slot<T>,
        carried: Slot<T>,
    },
    TakeCarried {
        signal: Slot<T>,
        carried: Slot<T>,
    },
}

impl<T> From<Equation<T>> for Step<T> {
    fn from(equation: Equation<T>) -> Self {
        Self::Equation(equation)
    }
}

pub(super) struct Plan<T> {
    pub key: Key,
    pub steps: Vec<Step<T>>,
    pub results: Results,
    /// The scratch space that the steps need.
    pub room: usize,
}

/// Writes a plan. Quantities that the net or the goal does not need take no room.
pub(super) struct Planner<'a, T> {
    pub topology: &'a Topology<T>,
    pub key: Key,
    pub steps: Vec<Step<T>>,
    /// `s`: the weighted sums.
    pub sums: Quantity,
    /// `G·s`.
    pub gained: Quantity,
    /// `x` of the layers that integrate it. For the others, `x` is `G·s`.
    pub integrated: Quantity,
    /// `f(x)` of the layers that integrate their state.
    pub activated: Quantity,
    /// `y`.
    pub states: Quantity,
    /// What layers with dropout or noise send in place of `y`, and their masks.
    pub altered: Quantity,
    pub masks: Quantity,
    /// One slot per layer, for what clamped inputs send at every tick and what goes back to them.
    pub clamped: Quantity,
    /// `∂E/∂s`, once a slot's backward steps are done.
    pub deltas: Quantity,
    /// One slot per layer, for the gradient that an integrating unit passes to its own past.
    pub carried: Quantity,
    pub votes: Quantity,
    pub turnout: Quantity,
}

impl<T: Real> Plan<T> {
    #[inline(never)]
    pub(super) fn new(topology: &Topology<T>, key: Key, mut steps: Vec<Step<T>>) -> Self {
        let iterative = topology.kind == Kind::Iterative;
        let uses = |integration| topology.nodes.iter().any(|node| node.layer.integration == integration);
        let feedback = match key.goal {
            Goal::States => None,
            Goal::Error(feedback) | Goal::Gradient { feedback, .. } => Some(feedback),
        };
        let drops = matches!(key.goal, Goal::Gradient { drops: true, .. })
            && topology.nodes.iter().any(|node| node.layer.dropout > 0.0);
        let (mut room, end) = (0, key.ticks + 1);
        let mut quantity = |needed: bool, ticks: Range<usize>| {
            Quantity::new(&mut room, topology.breadth, key.cases, if needed { ticks } else { 0..0 })
        };
        steps.clear();
        let mut planner = Planner {
            topology,
            key,
            steps,
            sums: quantity(true, 1..end),
            gained: quantity(iterative, 1..end),
            integrated: quantity(uses(Integration::TotalInput), 0..end),
            activated: quantity(uses(Integration::State), 1..end),
            states: quantity(true, usize::from(!iterative)..end),
            altered: quantity(
                drops || topology.nodes.iter().any(|node| node.layer.noise > 0.0),
                usize::from(!iterative)..end,
            ),
            masks: quantity(drops, usize::from(!iterative)..end),
            clamped: quantity(iterative, 1..2),
            deltas: quantity(feedback.is_some(), 1..end),
            carried: quantity(feedback.is_some() && iterative, 1..2),
            votes: quantity(feedback == Some(Feedback::Votes), 1..end),
            turnout: quantity(feedback == Some(Feedback::Votes), 1..end),
        };
        planner.forward();
        match key.goal {
            Goal::States => {}
            Goal::Error(feedback) => planner.score(feedback),
            Goal::Gradient { feedback, adds, .. } => {
                planner.backward(feedback, if adds { Base::Existing } else { Base::Zero })
            }
        }
        Self {
            key,
            steps: planner.steps,
            results: Results::new(topology, planner.sums, planner.states, planner.integrated, key.ticks),
            room,
        }
    }
}

impl<'a, T: Real> Planner<'a, T> {
    /// The computed layers in order, each with its number.
    pub(super) fn nodes(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Node)> + use<'a, T> {
        let topology = self.topology;
        topology.order.iter().map(|&index| (index, &topology.nodes[index]))
    }

    /// A layer's incoming links, each with its sending layer. Those from inputs come first, so that the bits of a sum
    /// do not depend on whether that part is [shared](Self::shares_inputs) between ticks.
    pub(super) fn incoming(
        &self,
        node: &'a Node,
    ) -> impl Iterator<Item = (&'a Link<T>, &'a Node)> + use<'a, T> {
        let topology = self.topology;
        let all = node
            .incoming
            .iter()
            .map(|&link| (&topology.links[link], &topology.nodes[topology.links[link].from]));
        all.clone()
            .filter(|(_, source)| source.is_input())
            .chain(all.filter(|(_, source)| !source.is_input()))
    }

    pub(super) fn drops(&self, node: &Node) -> bool {
        node.layer.dropout > 0.0 && matches!(self.key.goal, Goal::Gradient { drops: true, .. })
    }

    pub(super) fn alters(&self, node: &Node) -> bool {
        self.drops(node) || node.layer.noise > 0.0
    }

    /// What a layer sends along its links.
    pub(super) fn sent(&self, node: &Node) -> Quantity {
        if self.alters(node) { self.altered } else { self.states }
    }

    /// The last tick that is worth computing: later states cannot reach an output.
    pub(super) fn last_tick(&self, node: &Node) -> usize {
        let idle = if self.key.goal == Goal::States || self.key.continues { 0 } else { node.delay_to_output };
        self.key.ticks.saturating_sub(idle).max(1)
    }

    /// Whether what the inputs send to this layer is worked out once for all ticks.
    pub(super) fn shares_inputs(&self, node: &'a Node) -> bool {
        self.key.clamped && self.key.ticks > 1 && self.incoming(node).any(|(_, source)| source.is_input())
    }

    pub(super) fn weights(space: Space, link: &Link<T>) -> Slot<T> {
        Slot::new(space, link.start, link.senders, link.receivers, link.stride)
    }

    /// Adds `out = base + left·right`.
    pub(super) fn product(&mut self, out: Slot<T>, base: Base<T>, left: Left<T>, right: Slot<T>) {
        self.steps.push(Step::Product(Product::new(out, base, left, right)));
    }

    /// The same with an input layer's states on the left, from row `first` of the feed on. They are transposed
    /// for a weight's gradient.
    pub(super) fn input_product(
        &mut self,
        out: Slot<T>,
        base: Base<T>,
        (source, first): (&Node, usize),
        right: Slot<T>,
        transposed: bool,
    ) {
        let rows = first..first + if transposed { right } else { out }.shape().0;
        let product = Product::new(out, base, Left::Given, right);
        self.steps.push(Step::InputProduct { product, rows, columns: source.columns.clone(), transposed });
    }
}
