//! What both directions of a pass need in order to write their steps: places for values, and stages for steps.

use std::ops::Range;

use super::factors::Unfinished;
use super::plan::Key;
use super::rule::Shortcut;
use super::slots::Slots;
use super::steps::{Action, Equation, Pace, Stage, Step};
use crate::activation::ActivationKind;
use crate::kernel::{Apart, At, Base, Catalogue, Left, Product, Slot, Space};
use crate::program::{Formula, Program, Term, Value};
use crate::topology::{Kind, Node, Topology};

pub(super) struct Planner<'a> {
    pub topology: &'a Topology,
    pub program: &'a Program,
    kernels: &'static Catalogue,
    pub key: Key,
    pub stages: Vec<Stage>,
    /// For each link.
    pub unfinished: Vec<Option<Unfinished>>,
    /// Each link from inputs, with its deltas and their idle ticks.
    pub from_inputs: Vec<(usize, Slots, usize)>,
    /// For each normalisation, the terms of the gradient of its scales and of its shifts.
    pub vector_terms: Vec<(Value, [Slots; 2])>,
    /// For each sum that clamped inputs feed with a lag, what stands for its `kept` part at the first tick.
    pub first_bases: Vec<(Value, Slot)>,
    pub room: usize,
    /// For each operation, its value.
    pub values: Vec<Slots>,
    /// For each operation, what it keeps beside that: dropout's masks, the part of a sum that clamped inputs
    /// send at every tick, or what those that lag send at the first.
    pub kept: Vec<Option<Slots>>,
    /// The pace of a step that must take one tick at a time.
    pub direction: Pace,
    /// The operations that are being planned, if they go through the ticks together.
    pub in_loop: Option<Range<Value>>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        topology: &'a Topology,
        program: &'a Program,
        kernels: &'static Catalogue,
        key: Key,
    ) -> Self {
        let (stages, values, kept, direction) = (Vec::new(), Vec::new(), Vec::new(), Pace::Forwards);
        let unfinished = topology.links.iter().map(|_| None).collect();
        let mut planner = Self {
            topology,
            program,
            kernels,
            key,
            stages,
            unfinished,
            from_inputs: Vec::new(),
            vector_terms: Vec::new(),
            first_bases: Vec::new(),
            room: 0,
            values,
            kept,
            direction,
            in_loop: None,
        };
        (0..program.operations.len()).for_each(|value| planner.place(value));
        planner
    }

    /// Takes room for a number for each unit of an operation, in so many rows after those that are skipped.
    pub(super) fn take(&mut self, value: Value, skipped: usize, rows: usize) -> Slots {
        let (precision, units) =
            (self.topology.precision, self.program.operations[value].units * self.topology.lanes());
        let (start, stride) = (self.room, precision.stride_for(self.reach(value)));
        self.room += rows * stride;
        Slots { precision, space: Space::Scratch, start, skipped, rows, units, stride }
    }

    /// The columns that a value's formulas touch. Those of a gated layer's sums end with the last gate's own padding.
    fn reach(&self, value: Value) -> usize {
        let [all, last] = [self.program.operations[value].units, self.node(value).size()]
            .map(|units| units * self.topology.lanes());
        all - last + if all == last { last } else { self.topology.precision.padded(last) }
    }

    /// A gated layer's sum, as its cell takes it.
    pub(super) fn gates(&self, sum: Value) -> Slot {
        self.now(Slots { units: self.reach(sum), ..self.values[sum] })
    }

    pub(super) fn cell(
        &mut self,
        value: Value,
        is_forward: bool,
        (writes, reads): (&[Slot], &[Slot]),
        pace: Pace,
    ) {
        let node = self.program.operations[value].node;
        self.push(Action::Cell { slots: Apart::new(writes, reads), node, is_forward }, value, pace);
    }

    /// Room for every tick.
    pub(super) fn allocate(&mut self, value: Value) -> Slots {
        let Key { cases, rows, .. } = self.key;
        if self.topology.kind == Kind::Layered {
            self.take(value, cases, rows)
        } else {
            self.take(value, 0, cases + rows)
        }
    }

    /// Room for one tick.
    pub(super) fn allocate_tick(&mut self, value: Value) -> Slots {
        self.take(value, self.key.cases, self.key.cases)
    }

    fn place(&mut self, value: Value) {
        let formula = &self.program.operations[value].formula;
        let slots = match formula.operand().filter(|_| self.changes_nothing(value)) {
            Some(operand) => self.values[operand],
            // The feed holds them.
            None if self.is_in_feed(value) => self.take(value, 0, 0),
            None => self.allocate(value),
        };
        let kept = match formula {
            Formula::Drop { .. } if self.key.goal.drops => Some(self.allocate(value)),
            Formula::Inputs if self.is_in_feed(value) && self.node(value).layer.lags => {
                Some(self.allocate_tick(value))
            }
            _ if self.key.clamped && !self.is_one_tick() && self.is_fed(value) => {
                Some(self.allocate_tick(value))
            }
            _ => None,
        };
        self.values.push(slots);
        self.kept.push(kept);
    }

    /// Whether a value is the same as its operand in this pass, so that it needs no place and no step.
    pub(super) fn changes_nothing(&self, value: Value) -> bool {
        match self.program.operations[value].formula {
            Formula::Gain(_) => !self.key.has_gains,
            Formula::Drop { .. } => !self.key.goal.drops,
            Formula::Activate(x) => {
                self.built_in(value) == Some(ActivationKind::Linear)
                    && self.program.operations[x].initial.is_none()
            }
            _ => false,
        }
    }

    pub(super) fn node(&self, value: Value) -> &'a Node {
        &self.topology.nodes[self.program.operations[value].node]
    }

    /// The activation of a value's layer, if it is one of ours that treats each unit on its own.
    pub(super) fn built_in(&self, value: Value) -> Option<ActivationKind> {
        let activation = &self.node(value).layer.activation;
        activation.is_pointwise.then_some(activation.kind)
    }

    /// For a logistic activation of a gain, which one step can compute: the sum that the gain multiplies.
    pub(super) fn settles(&self, value: Value) -> Option<Value> {
        let Formula::Activate(x) = self.program.operations.get(value)?.formula else { return None };
        let Formula::Gain(sum) = self.program.operations[x].formula else { return None };
        let is_plain =
            self.built_in(value) == Some(ActivationKind::Logistic) && self.topology.side_by_side.is_none();
        (is_plain && self.key.has_gains).then_some(sum)
    }

    pub(super) fn is_one_tick(&self) -> bool {
        self.key.rows == self.key.cases
    }

    /// The operations in groups, each with whether it must go one tick at a time. Only true loops do if all the ticks
    /// fit in cache, or if a tick is so little work that its steps would cost more than a trip to memory.
    pub(super) fn groups(&self) -> Vec<(Range<Value>, bool)> {
        let row = self.topology.breadth * self.topology.precision.size();
        let is_narrow = self.key.rows * row <= 512 << 10 || self.key.cases * row <= 8 << 10;
        if is_narrow && !self.is_one_tick() {
            self.program.loops()
        } else {
            vec![(0..self.values.len(), true)]
        }
    }

    pub(super) fn is_input(&self, term: &Term) -> bool {
        self.is_in_feed(term.sent)
    }

    /// Whether a value is inputs that are used as they are given.
    pub(super) fn is_in_feed(&self, value: Value) -> bool {
        let (node, key) = (self.node(value), self.key);
        let drops = |node: &Node| node.is_input() && key.goal.drops && node.layer.dropout > 0.0;
        // Clamped inputs that lag differ from the feed only at the first tick.
        let is_held =
            || key.clamped && !key.continues && !self.is_one_tick() && !self.topology.nodes.iter().any(drops);
        node.is_input() && !drops(node) && (!node.layer.lags || is_held())
    }

    /// What a term sends at the first tick, if it is from clamped inputs that lag.
    pub(super) fn sent_first(&self, term: &Term) -> Option<Slot> {
        let inputs = self.program.states[self.program.operations[term.sent].node];
        self.kept[inputs].filter(|_| self.is_input(term)).map(|initial| initial.all())
    }

    pub(super) fn is_fed(&self, value: Value) -> bool {
        matches!(&self.program.operations[value].formula, Formula::Sum(terms) if terms.iter().any(|term| self.is_input(term)))
    }

    /// How many of the last ticks are not worth computing, since a value needs that long to reach an output.
    pub(super) fn idle(&self, value: Value) -> usize {
        // Another rule may have a use for every tick.
        if self.key.goal.shortcut == Shortcut::None || self.key.continues {
            0
        } else {
            self.node(value).delay_to_output
        }
    }

    /// The rows that a step works on, or with a delay those of the tick before.
    pub(super) fn rows(&self, slots: Slots, delay: usize) -> Slot {
        match (self.is_one_tick(), delay) {
            (true, _) => self.tick(slots, 1 - delay),
            (false, 0) => slots.all().at(At::Now),
            (false, _) => slots.all().at(At::Before),
        }
    }

    pub(super) fn now(&self, slots: Slots) -> Slot {
        self.rows(slots, 0)
    }

    /// Tick 0 or tick 1, at which every case is running.
    pub(super) fn tick(&self, slots: Slots, tick: usize) -> Slot {
        slots.part(tick * self.key.cases..(tick + 1) * self.key.cases)
    }

    pub(super) fn weights(&self, space: Space, term: &Term) -> Slot {
        let link = &self.topology.links[term.link];
        let shape = (link.senders, link.receivers * self.topology.lanes());
        Slot::new(self.topology.precision, space, link.start, shape, link.stride)
    }

    /// `Wᵀ` is copy 0, and its magnitudes are copy 1.
    pub(super) fn transposed_weights(&self, term: &Term, copy: usize) -> Slot {
        let (Topology { precision, transposed_len, .. }, link) =
            (self.topology, &self.topology.links[term.link]);
        let (start, shape) = (
            copy * transposed_len + link.transposed_start,
            (link.receivers, link.senders * self.topology.lanes()),
        );
        Slot::new(*precision, Space::Transposed, start, shape, link.transposed_stride)
    }

    /// One of the vectors that an operation takes, as if there were so many rows of it.
    pub(super) fn vector(&self, space: Space, (value, place): (Value, usize), rows: usize) -> Slot {
        let (node, row) = (self.node(value), self.program.operations[value].vectors.start + place);
        Slots { space, start: node.biases + row * node.stride, ..self.values[value] }.repeated(rows)
    }

    /// Adds a step that has the idle ticks of a value. `pace` is the quickest that it can have outside a loop.
    pub(super) fn push(&mut self, action: Action, value: Value, pace: Pace) {
        self.push_step(Step { action, idle: self.idle(value), ahead: 0 }, pace);
    }

    pub(super) fn push_step(&mut self, step: Step, pace: Pace) {
        let pace = match pace {
            Pace::Once { .. } => pace,
            _ if self.is_one_tick() => Pace::Once { tick: 1 },
            _ if self.in_loop.is_some() => self.direction,
            _ => pace,
        };
        // Within a run, one step might write rows that another has yet to read.
        let joins = |stage: &&mut Stage| match pace {
            Pace::Runs { .. } => false,
            Pace::Blocks => stage.pace == pace && stage.steps[0].idle == step.idle,
            _ => stage.pace == pace,
        };
        match self.stages.last_mut().filter(joins) {
            Some(stage) => stage.steps.push(step),
            None => self.stages.push(Stage { pace, steps: vec![step] }),
        }
    }

    /// Slots that are left out are empty.
    pub(super) fn equation(
        &mut self,
        equation: Equation,
        out: &[Slot],
        from: &[Slot],
        value: Value,
        pace: Pace,
    ) {
        let node = self.program.operations[value].node;
        self.push(Action::Equation { equation, slots: Apart::new(out, from), node }, value, pace);
    }

    /// `out = base + left·right`.
    pub(super) fn product(&self, out: Slot, base: Base, left: Left, right: Slot) -> Action {
        Action::Product(Product::new(self.kernels, out, base, left, right))
    }

    /// The same with a term's inputs on the left. They are transposed for a weight's gradient.
    pub(super) fn input_product(
        &self,
        out: Slot,
        base: Base,
        (term, left): (&Term, Left),
        right: Slot,
    ) -> Action {
        let (link, is_gradient) = (&self.topology.links[term.link], matches!(left, Left::GivenTransposed));
        // A lookup's gradient is kept at zero, but for the rows that have been noted.
        let base = if link.is_lookup && is_gradient { Base::Existing } else { base };
        let product = Product::new(self.kernels, out, base, left, right);
        match link.is_lookup {
            true => Action::Lookup { product, node: link.from, link: is_gradient.then_some(term.link) },
            false => Action::InputProduct { product, column: self.node(term.sent).columns.start },
        }
    }
}
