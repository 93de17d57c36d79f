//! The backward pass: each operation's derivative in reverse order, and then the gradient of every weight.

use super::plan::{Goal, Planner};
use super::rule::Feedback;
use super::slots::Slots;
use super::steps::{Equation, Step, Visit};
use crate::kernel::{Apart, Base, Left, Slot, Space};
use crate::program::{Formula, Operation, Term, Value};
use crate::topology::Role;

/// For each value, where the messages about it lie. An element-wise operation transforms them in place, so its
/// operand has the same slots.
struct Signals {
    /// `∂E/∂value`, or what the rule puts in its place.
    deltas: Vec<Slots>,
    /// What travels down the links, each through its own copy of the transposed weights: the deltas, or else the
    /// balance and the turnout of the votes.
    messages: Vec<Vec<Slots>>,
}

impl Planner<'_> {
    /// A lone case's deltas are the gradient of the biases, so they are computed in its place.
    fn deltas_are_biases(&self) -> bool {
        (self.key.cases, self.key.ticks) == (1, 1)
            && matches!(self.key.goal, Goal::Gradient { adds: false, .. })
    }

    fn signals(&mut self, feedback: Feedback) -> Signals {
        let as_biases = self.deltas_are_biases();
        let mut allocate = |as_biases: bool| {
            let mut signals: Vec<Slots> = Vec::new();
            for (_, operation) in self.operations() {
                let start = self.topology.nodes[operation.node].biases;
                let is_sum = matches!(operation.formula, Formula::Sum(_));
                let own = self.allocate(operation, 1..1 + usize::from(is_sum) * self.key.ticks);
                signals.push(match operation.formula.operand() {
                    Some(of) => signals[of],
                    None if as_biases => Slots { space: Space::Gradient, start, ..own },
                    None => own,
                });
            }
            signals
        };
        let deltas = allocate(as_biases);
        let messages = if feedback == Feedback::Votes {
            vec![allocate(false), allocate(false)]
        } else {
            vec![deltas.clone()]
        };
        Signals { deltas, messages }
    }

    /// `base` is what the gradient starts from.
    pub(super) fn backward(&mut self, feedback: Feedback, base: Base) {
        let signals = self.signals(feedback);
        // The sums that read each value. One that is an operand has no list.
        let mut readers = vec![Some(Vec::new()); self.values.len()];
        // For a value that trails, the signal that it passes to its own past.
        let mut carried = Vec::new();
        for (value, operation) in self.operations() {
            match &operation.formula {
                Formula::Inputs => readers[value] = None,
                Formula::Sum(terms) => terms
                    .iter()
                    .for_each(|term| readers[term.sent].iter_mut().for_each(|list| list.push((value, term)))),
                formula => readers[formula.operand().expect("it is element-wise")] = None,
            }
            let trails = matches!(operation.formula, Formula::Trail { .. });
            carried.push(trails.then(|| self.allocate(operation, 1..2).at(1)));
        }
        carried
            .iter()
            .flatten()
            .for_each(|&carried| self.steps.push(Step::Zero(Apart::new(&[carried], &[]))));

        for tick in (1..=self.key.ticks).rev() {
            for (value, operation) in self.operations().rev() {
                if tick <= self.last_tick(value) {
                    readers[value].as_ref().inspect(|readers| self.pull(&signals, value, readers, tick));
                    self.visit(&signals, value, operation, tick);
                    self.step_back(&signals, value, carried[value], tick);
                }
            }
        }
        for (value, operation) in self.operations() {
            if let Formula::Sum(terms) = &operation.formula {
                self.weight_gradients(signals.deltas[value], value, terms, base);
            }
        }
    }

    /// Shows the rule the outputs, for their error, and sends nothing back.
    pub(super) fn score(&mut self, feedback: Feedback) {
        let signals = self.signals(feedback);
        for tick in (1..=self.key.ticks).rev() {
            for (value, operation) in self.operations().rev() {
                if self.is_scored(value) {
                    self.pull(&signals, value, &[], tick);
                    self.visit(&signals, value, operation, tick);
                }
            }
        }
    }

    fn is_scored(&self, value: Value) -> bool {
        let node = self.program.operations[value].node;
        self.program.states[node] == value && self.topology.nodes[node].layer.role == Role::Output
    }

    /// Eq. 6: collects what the sums that read a value have sent back.
    fn pull(&mut self, signals: &Signals, value: Value, readers: &[(Value, &Term)], tick: usize) {
        for (copy, messages) in signals.messages.iter().enumerate() {
            let (out, mut base) = (messages[value].at(tick), Base::Zero);
            for &(sum, term) in readers {
                if tick + term.delay <= self.last_tick(sum) {
                    let weights = self.transposed_weights(term, copy);
                    self.product(out, base, Left::Slot(messages[sum].at(tick + term.delay)), weights);
                    base = Base::Existing;
                }
            }
            if let Base::Zero = base {
                self.steps.push(Step::Zero(Apart::new(&[out], &[])));
            }
        }
    }

    /// The rule adds the error where the targets are, and goes back through the activation (Eq. 4).
    fn visit(&mut self, signals: &Signals, value: Value, operation: &Operation, tick: usize) {
        let x = if let Formula::Activate(x) = operation.formula { Some(x) } else { None };
        if x.is_some() || self.is_scored(value) {
            let (signal, read) = (
                signals.deltas[value].at(tick),
                [x.unwrap_or(value), value].map(|of| self.values[of].at(tick)),
            );
            let with_votes = match &signals.messages[..] {
                [balance, turnout] => Some(
                    Apart::new(&[signal, balance[value].at(tick), turnout[value].at(tick)], &read).into(),
                ),
                _ => None,
            };
            let (node, is_scored, has_slope) = (operation.node, self.is_scored(value), x.is_some());
            let (slots, receives) =
                (Apart::new(&[signal], &read), !(is_scored && self.topology.nodes[node].outgoing.is_empty()));
            self.steps.push(Step::Rule(Visit {
                node,
                tick,
                slots,
                with_votes,
                receives,
                is_scored,
                has_slope,
            }));
        }
    }

    /// Turns the messages about a value into those about its operand.
    fn step_back(&mut self, signals: &Signals, value: Value, carried: Option<Slot>, tick: usize) {
        let operation = &self.program.operations[value];
        for messages in &signals.messages {
            let (equation, from) = match (&operation.formula, self.kept[value]) {
                (&Formula::Gain(sum), ..) => (Equation::GainBack, self.values[sum].at(tick)),
                (Formula::Trail { .. }, ..) => (Equation::TrailBack, Slot::EMPTY),
                (Formula::Drop { .. }, Some(masks)) => (Equation::MultiplyBack, masks.at(tick)),
                _ => return,
            };
            let out = [messages[value].at(tick), carried.unwrap_or(Slot::EMPTY)];
            self.equation(equation, &out, &[from], operation.node, tick);
        }
    }

    fn sum_rows(&mut self, out: Slot, base: Base, terms: Slot) {
        self.steps.push(Step::SumRows {
            slots: Apart::new(&[out], &[terms]),
            adds: matches!(base, Base::Existing),
        });
    }

    /// Eq. 5, summed over cases and ticks, for the biases and weights of a sum.
    fn weight_gradients(&mut self, deltas: Slots, value: Value, terms: &[Term], base: Base) {
        let end = self.last_tick(value) + 1;
        let mut input_deltas = deltas.over(1..end);
        if let Some(clamped) = self.kept[value] {
            self.sum_rows(clamped.by_tick(1..2), Base::Zero, deltas.by_tick(1..end));
            input_deltas = clamped.at(1);
        }
        let biases = self.biases(Space::Gradient, self.program.operations[value].node, 1);
        if !self.deltas_are_biases() {
            self.sum_rows(biases, base, input_deltas);
        }
        for term in terms.iter().filter(|term| !self.topology.links[term.link].frozen) {
            let out = self.weights(Space::Gradient, term);
            if self.is_input(term) {
                self.input_product(out, base, (term, 0), input_deltas, true);
            } else {
                let sent = self.values[term.sent].over(1 - term.delay..end - term.delay);
                self.product(out, base, Left::Transposed(sent), deltas.over(1..end));
            }
        }
    }
}
