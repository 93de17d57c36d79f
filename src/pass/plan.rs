//! The list of steps for one shape of chunk.
//!
//! A small net's step is a dozen kernels of a few dozen nanoseconds each. Walking the program for them would take
//! as long again, so their addresses and tilings are worked out once.

use std::ops::Range;

use super::rule::Feedback;
use super::slots::Slots;
use super::steps::{Equation, Step};
use crate::kernel::{Apart, Base, Catalogue, Left, Product, SimdLevel, Slot, Space};
use crate::program::{Formula, Operation, Program, Term, Value};
use crate::topology::{Kind, Role, Topology};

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
    pub model: u64,
    pub cases: usize,
    pub ticks: usize,
    /// Whether the inputs are the same at every tick.
    pub clamped: bool,
    /// Whether tick 0 comes from an earlier pass, and the last tick goes to a later one.
    pub continues: bool,
    pub goal: Goal,
    pub level: SimdLevel,
}

pub(super) struct Plan {
    pub key: Key,
    pub steps: Vec<Step>,
    /// The scratch space that the steps need.
    pub room: usize,
    /// Each layer's.
    pub states: Vec<Slots>,
    /// Those of [`Program::carried`].
    pub carried: Vec<Slots>,
    /// The sums that inputs feed.
    pub fed_sums: Vec<Slots>,
    /// The first case's states in each output layer, at the last tick.
    pub first_outputs: Vec<Range<usize>>,
}

impl Plan {
    /// `steps` is only for its memory.
    pub(super) fn new(
        topology: &Topology,
        program: &Program,
        kernels: &'static Catalogue,
        key: Key,
        mut steps: Vec<Step>,
    ) -> Self {
        steps.clear();
        let mut planner =
            Planner { topology, program, kernels, key, steps, room: 0, values: Vec::new(), kept: Vec::new() };
        program.operations.iter().for_each(|operation| planner.place(operation));
        planner.forward();
        match key.goal {
            Goal::States => {}
            Goal::Error(feedback) => planner.score(feedback),
            Goal::Gradient { feedback, adds, .. } => {
                planner.backward(feedback, if adds { Base::Existing } else { Base::Zero })
            }
        }
        let states: Vec<Slots> = program.states.iter().map(|&value| planner.values[value]).collect();
        let outputs = topology.nodes.iter().zip(&states).filter(|(node, _)| node.layer.role == Role::Output);
        let fed = planner.operations().filter(|(_, operation)| planner.is_fed(operation));
        Self {
            key,
            room: planner.room,
            carried: program.carried().map(|(value, _)| planner.values[value]).collect(),
            fed_sums: fed.map(|(value, _)| planner.values[value]).collect(),
            first_outputs: outputs.map(|(_, slots)| slots.row(key.ticks, 0)).collect(),
            states,
            steps: planner.steps,
        }
    }
}

/// Writes a plan.
pub(super) struct Planner<'a> {
    pub topology: &'a Topology,
    pub program: &'a Program,
    kernels: &'static Catalogue,
    pub key: Key,
    pub steps: Vec<Step>,
    room: usize,
    /// For each operation, its value.
    pub values: Vec<Slots>,
    /// For each operation, what it keeps beside that: dropout's masks, or the part of a sum that clamped inputs
    /// send at every tick.
    pub kept: Vec<Option<Slots>>,
}

impl<'a> Planner<'a> {
    /// Takes room for a number for each unit and case of an operation, at these ticks.
    pub(super) fn allocate(&mut self, operation: &Operation, ticks: Range<usize>) -> Slots {
        let (precision, cases, units) =
            (self.topology.precision, self.key.cases, operation.units * self.topology.lanes());
        let (start, stride) = (self.room, precision.stride_for(units));
        self.room += ticks.len() * cases * stride;
        Slots { precision, space: Space::Scratch, start, first_tick: ticks.start, cases, units, stride }
    }

    fn place(&mut self, operation: &Operation) {
        let alters = matches!(operation.formula, Formula::Drop { .. } | Formula::Noise { .. });
        let has_tick_0 = operation.initial.is_some() || (alters && self.topology.kind == Kind::Iterative);
        let ticks = usize::from(!has_tick_0)..self.key.ticks + 1;
        let (value, kept) = match operation.formula {
            // The feed holds them.
            Formula::Inputs => (self.allocate(operation, 0..0), None),
            Formula::Drop { of, .. } if !matches!(self.key.goal, Goal::Gradient { drops: true, .. }) => {
                (self.values[of], None)
            }
            Formula::Drop { .. } => (self.allocate(operation, ticks.clone()), Some(ticks)),
            _ => (
                self.allocate(operation, ticks),
                (self.key.clamped && self.key.ticks > 1 && self.is_fed(operation)).then_some(1..2),
            ),
        };
        let kept = kept.map(|ticks| self.allocate(operation, ticks));
        self.values.push(value);
        self.kept.push(kept);
    }

    pub(super) fn operations(&self) -> impl DoubleEndedIterator<Item = (Value, &'a Operation)> + use<'a> {
        self.program.operations.iter().enumerate()
    }

    pub(super) fn is_input(&self, term: &Term) -> bool {
        matches!(self.program.operations[term.sent].formula, Formula::Inputs)
    }

    fn is_fed(&self, operation: &Operation) -> bool {
        matches!(&operation.formula, Formula::Sum(terms) if terms.iter().any(|term| self.is_input(term)))
    }

    /// The last tick that is worth computing: later values cannot reach an output.
    pub(super) fn last_tick(&self, value: Value) -> usize {
        let delay = self.topology.nodes[self.program.operations[value].node].delay_to_output;
        let idle = if self.key.goal == Goal::States || self.key.continues { 0 } else { delay };
        self.key.ticks.saturating_sub(idle).max(1)
    }

    pub(super) fn weights(&self, space: Space, term: &Term) -> Slot {
        let link = &self.topology.links[term.link];
        Slot::new(
            self.topology.precision,
            space,
            link.start,
            (link.senders, link.receivers * self.topology.lanes()),
            link.stride,
        )
    }

    /// `Wᵀ` is copy 0, and its magnitudes are copy 1.
    pub(super) fn transposed_weights(&self, term: &Term, copy: usize) -> Slot {
        let (Topology { precision, transposed_len, nodes, .. }, link) =
            (self.topology, &self.topology.links[term.link]);
        let (start, shape) = (
            copy * transposed_len + link.transposed_start,
            (link.receivers, link.senders * self.topology.lanes()),
        );
        Slot::new(*precision, Space::Transposed, start, shape, nodes[link.from].stride)
    }

    /// A layer's biases, as if there were so many rows of them.
    pub(super) fn biases(&self, space: Space, node: usize, rows: usize) -> Slot {
        let node = &self.topology.nodes[node];
        let stride = if rows == 1 { node.stride } else { 0 };
        Slot::new(
            self.topology.precision,
            space,
            node.biases,
            (rows, node.size() * self.topology.lanes()),
            stride,
        )
    }

    /// Slots that are left out are empty.
    pub(super) fn equation(
        &mut self,
        equation: Equation,
        out: &[Slot],
        from: &[Slot],
        node: usize,
        tick: usize,
    ) {
        self.steps.push(Step::Equation { equation, slots: Apart::new(out, from), node, tick });
    }

    /// Adds `out = base + left·right`.
    pub(super) fn product(&mut self, out: Slot, base: Base, left: Left, right: Slot) {
        self.steps.push(Step::Product(Product::new(self.kernels, out, base, left, right)));
    }

    /// The same with a term's inputs on the left, from row `first` of the feed on. They are transposed for a weight's
    /// gradient.
    pub(super) fn input_product(
        &mut self,
        out: Slot,
        base: Base,
        (term, first): (&Term, usize),
        right: Slot,
        transposed: bool,
    ) {
        let corner = (first, self.topology.nodes[self.program.operations[term.sent].node].columns.start);
        let left = if transposed { Left::GivenTransposed } else { Left::Given };
        let product = Product::new(self.kernels, out, base, left, right);
        self.steps.push(Step::InputProduct { product, corner });
    }
}
