//! The backward pass: each operation's derivative in reverse order.

use super::plan::Reach;
use super::planner::Planner;
use super::rule::{Feedback, Shortcut};
use super::slots::Slots;
use super::steps::{Action, Equation, Pace, Step, Visit};
use crate::activation::ActivationKind::{Linear, Logistic, Relu, Tanh};
use crate::kernel::{Apart, Base, Left, Slot, Space};
use crate::program::{Formula, Term, Value};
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

/// A sum that reads a value, with the term by which it does.
type Reader<'a> = (Value, &'a Term);

impl<'a> Planner<'a> {
    /// A lone case's deltas are the gradient of the biases, so they are computed in its place.
    pub(super) fn deltas_are_biases(&self, value: Value) -> bool {
        let layer = &self.node(value).layer;
        let is_plain = layer.kind.bias_rows() == 1 && layer.frozen_vectors() == 0;
        is_plain && self.key.rows == 1 && self.key.goal.reach == Reach::Gradient && !self.key.goal.adds
    }

    /// Whether this is an activation whose slope does not need `x`, and nothing else reads that again.
    fn is_done_with_x(&self, value: Value) -> bool {
        let Formula::Activate(x) = self.program.operations[value].formula else { return false };
        matches!(self.built_in(value), Some(Logistic | Tanh | Relu))
            && self.program.operations[x].initial.is_none()
            && self.slope_is_known(value)
    }

    /// Whether the rule surely ends by applying this value's slope, so that a step can do so in its stead.
    fn slope_is_known(&self, value: Value) -> bool {
        self.key.goal.shortcut
            >= if self.is_scored(value) { Shortcut::SquaredError } else { Shortcut::Slopes }
    }

    fn signals(&mut self) -> Signals {
        let (operations, cases, feedback) =
            (&self.program.operations, self.key.cases, self.key.goal.feedback);
        let mut allocate = |are_deltas: bool| {
            let mut signals: Vec<Slots> = Vec::new();
            for (value, operation) in operations.iter().enumerate() {
                let own = self.values[value];
                // Signals take the place of total inputs where they can, to keep more of a chunk in cache.
                let mut later = operations[value + 1..]
                    .iter()
                    .zip(value + 1..)
                    .take_while(|(operation, _)| operation.formula.operand().is_some());
                let spent = later
                    .find(|&(_, later)| self.is_done_with_x(later))
                    .and_then(|(operation, _)| operation.formula.operand());
                signals.push(match (operation.formula.operand(), &operation.formula, spent) {
                    (Some(operand), ..) => signals[operand],
                    (_, Formula::Inputs | Formula::Memory, _) => own,
                    (_, Formula::Sum(_), _) if self.node(value).layer.kind.is_gated() => own,
                    _ if are_deltas && self.deltas_are_biases(value) => Slots {
                        space: Space::Gradient,
                        start: self.node(value).biases,
                        skipped: cases,
                        rows: cases,
                        ..own
                    },
                    (.., Some(x)) => self.values[x],
                    _ => self.allocate(value),
                });
            }
            signals
        };
        let deltas = allocate(true);
        let messages = match feedback {
            Feedback::Votes => vec![allocate(false), allocate(false)],
            Feedback::Deltas => vec![deltas.clone()],
        };
        Signals { deltas, messages }
    }

    /// For each value, the sums that read it.
    fn readers(&self) -> Vec<Vec<Reader<'a>>> {
        let mut readers = vec![Vec::new(); self.values.len()];
        for sum in 0..self.values.len() {
            let arrive = self.terms(sum).iter().filter(|term| term.delay == 0 || !self.is_one_tick());
            arrive
                .filter(|term| !self.node(term.sent).is_input())
                .for_each(|term| readers[term.sent].push((sum, term)));
        }
        readers
    }

    /// What the messages about a value start from. Within a layer, each operation leaves those of what it reads.
    fn base_of(&self, value: Value) -> Base {
        let is_last = self
            .program
            .operations
            .get(value + 1)
            .is_none_or(|next| next.node != self.program.operations[value].node);
        if is_last { Base::Zero } else { Base::Existing }
    }

    /// `base` is what the gradient starts from.
    pub(super) fn backward(&mut self, base: Base) {
        let (signals, readers) = (self.signals(), self.readers());
        // For a value that trails or has gates, the signal that it passes to its own past.
        let mut carried = vec![Slot::EMPTY; self.values.len()];
        for (value, operation) in self.program.operations.iter().enumerate() {
            if let Formula::Trail { .. } | Formula::Gru { .. } | Formula::Lstm { .. } = operation.formula {
                carried[value] = self.allocate_tick(value).all();
                self.push(Action::Zero(Apart::new(&[carried[value]], &[])), value, Pace::Once { tick: 1 });
            }
        }
        self.direction = Pace::Backwards;
        for (values, is_loop) in self.groups().into_iter().rev() {
            // What comes back to a loop from outside is summed before it starts.
            let mut bases: Vec<_> = values.clone().map(|value| self.base_of(value)).collect();
            let is_outside = |reader: &&Reader| !values.contains(&reader.0);
            for (value, base) in values.clone().zip(&mut bases) {
                self.pull(&signals, value, &mut readers[value].iter().filter(is_outside), base);
            }
            self.in_loop = is_loop.then(|| values.clone());
            for (value, mut base) in values.clone().zip(bases).rev() {
                if self.node(value).is_input() {
                    continue;
                }
                self.pull(
                    &signals,
                    value,
                    &mut readers[value].iter().filter(|reader| !is_outside(reader)),
                    &mut base,
                );
                if let Base::Zero = base {
                    self.clear(&signals, value);
                }
                self.visit(&signals, value);
                self.step_back(&signals, value, carried[value]);
            }
            self.in_loop = None;
        }
        self.gradients(&signals.deltas, base);
    }

    /// Shows the rule the outputs, for their error, and sends nothing back.
    pub(super) fn score(&mut self) {
        let signals = self.signals();
        self.direction = Pace::Backwards;
        for (values, is_loop) in self.groups().into_iter().rev() {
            self.in_loop = is_loop.then(|| values.clone());
            for value in values.rev() {
                if self.is_scored(value) {
                    self.clear(&signals, value);
                    self.visit(&signals, value);
                }
            }
        }
    }

    fn is_scored(&self, value: Value) -> bool {
        self.program.states[self.program.operations[value].node] == value
            && self.node(value).layer.role == Role::Output
    }

    /// Whether [`Action::Score`] serves for it.
    fn has_own_score(&self, value: Value) -> bool {
        self.key.goal.shortcut == Shortcut::SquaredError
            && matches!(self.program.operations[value].formula, Formula::Activate(_))
            && self.built_in(value) == Some(Logistic)
            && self.is_scored(value)
            && self.node(value).outgoing.is_empty()
    }

    /// Zeroes the messages about a value.
    fn clear(&mut self, signals: &Signals, value: Value) {
        for messages in signals.messages.iter().take(if self.has_own_score(value) { 0 } else { usize::MAX }) {
            self.push(Action::Zero(Apart::new(&[self.now(messages[value])], &[])), value, Pace::Blocks);
        }
    }

    /// Eq. 6: adds what the sums that read a value have sent back.
    fn pull(
        &mut self,
        signals: &Signals,
        value: Value,
        readers: &mut dyn Iterator<Item = &Reader>,
        base: &mut Base,
    ) {
        for &(sum, term) in readers {
            // A reader may have ended, or have come too late to matter.
            let leaves_rows = !self.is_one_tick() && (term.delay > 0 || self.idle(sum) != self.idle(value));
            let (idle, ahead) = (self.idle(sum), term.delay);
            if let (Base::Zero, true) = (*base, leaves_rows) {
                if self.in_loop.is_some() {
                    let slots = Apart::new(&[self.now(signals.deltas[value])], &[]);
                    self.push(Action::ZeroRest { slots, idle, ahead }, value, self.direction);
                } else {
                    self.clear(signals, value);
                    *base = Base::Existing;
                }
            }
            for (copy, messages) in signals.messages.iter().enumerate() {
                let (out, sent_back) = (self.rows(messages[value], term.delay), self.now(messages[sum]));
                let action =
                    self.product(out, *base, Left::Slot(sent_back), self.transposed_weights(term, copy));
                self.push_step(
                    Step { action, idle, ahead },
                    if ahead > 0 { Pace::Runs { first: 2 } } else { Pace::Blocks },
                );
            }
            *base = Base::Existing;
        }
    }

    /// The rule adds the error where the targets are, and goes back through the activation (Eq. 4).
    fn visit(&mut self, signals: &Signals, value: Value) {
        let (operation, is_scored) = (&self.program.operations[value], self.is_scored(value));
        let x = if let Formula::Activate(x) = operation.formula { Some(x) } else { None };
        let is_gated = matches!(operation.formula, Formula::Gru { .. } | Formula::Lstm { .. });
        if x.is_none() && !is_scored && !is_gated {
            return;
        }
        let (node, is_plain) = (operation.node, self.key.goal.shortcut != Shortcut::None);
        let signal = self.now(signals.deltas[value]);
        let read = [x.filter(|_| !self.is_done_with_x(value)).unwrap_or(value), value]
            .map(|of| self.now(self.values[of]));
        // Other rules are promised one tick at a time, and a plain case's targets are the same rows at each.
        let pace = if is_plain && self.key.is_sequence { Pace::Blocks } else { self.direction };
        if self.has_own_score(value) {
            return self.push(Action::Score { slots: Apart::new(&[signal], &read[1..]), node }, value, pace);
        }
        let (slots, is_known) = (|| Apart::new(&[signal], &read), self.slope_is_known(value));
        if is_scored || !is_known {
            let with_votes = <&[_; 2]>::try_from(&signals.messages[..]).ok().map(|[balance, turnout]| {
                Apart::new(&[signal, self.now(balance[value]), self.now(turnout[value])], &read).into()
            });
            let receives = !(is_scored && self.node(value).outgoing.is_empty());
            let (has_slope, only_scores) = (x.is_some() && !is_known, is_known);
            let visit =
                Visit { node, slots: slots(), with_votes, receives, is_scored, has_slope, only_scores };
            self.push(Action::Rule(visit), value, pace);
        }
        if x.is_none()
            || !is_known
            || self.built_in(value) == Some(Linear)
            || self.key.goal.reach == Reach::Error
        {
            return;
        }
        match self.settles_back(value) {
            Some(sum) => {
                let slots = Apart::new(&[signal], &[read[1], self.now(self.values[sum])]);
                self.push(Action::SettleBack(slots), value, self.direction);
            }
            None => self.push(Action::Slope { slots: slots(), node }, value, Pace::Blocks),
        }
    }

    /// As [`settles`](Self::settles), for the way back.
    fn settles_back(&self, value: Value) -> Option<Value> {
        self.settles(value).filter(|_| self.slope_is_known(value) && !self.has_own_score(value))
    }

    /// Turns the messages about a value into those about its operand.
    fn step_back(&mut self, signals: &Signals, value: Value, carried: Slot) {
        let (now, signal) = (|of: Value| self.now(self.values[of]), self.now(signals.deltas[value]));
        let (equation, from, pace) = match (&self.program.operations[value].formula, self.kept[value]) {
            (&Formula::Gru { sum, own_sum }, _) => {
                let reads = [signal, self.rows(self.values[value], 1)];
                return self.cell(
                    value,
                    false,
                    (&[self.gates(sum), self.gates(own_sum), carried], &reads),
                    self.direction,
                );
            }
            (&Formula::Lstm { sum, memory }, _) => {
                let reads = [signal, now(memory), self.rows(self.values[memory], 1)];
                return self.cell(value, false, (&[self.gates(sum), carried], &reads), self.direction);
            }
            (&Formula::Normalise(sum), _) => {
                let reads = [now(sum), self.vector(Space::Parameters, (value, 0), self.key.rows)];
                let terms = [self.allocate(value), self.allocate(value)];
                self.vector_terms.push((value, terms));
                return self.cell(
                    value,
                    false,
                    (&[signal, self.now(terms[0]), self.now(terms[1])], &reads),
                    Pace::Blocks,
                );
            }
            (&Formula::Multiply(a, b), _) => {
                for (out, other) in
                    [(a, b), (b, a)].map(|(own, other)| (self.now(signals.deltas[own]), now(other)))
                {
                    self.equation(Equation::Multiply, &[out], &[signal, other], value, Pace::Blocks);
                }
                return;
            }
            _ if self.changes_nothing(value) || self.settles_back(value + 1).is_some() => return,
            (&Formula::Gain(sum), _) => (Equation::GainBack, self.now(self.values[sum]), self.direction),
            (Formula::Trail { .. }, _) => (Equation::TrailBack, Slot::EMPTY, self.direction),
            (Formula::Drop { .. }, Some(masks)) => (Equation::MultiplyBack, self.now(masks), Pace::Blocks),
            _ => return,
        };
        for messages in &signals.messages {
            self.equation(equation, &[self.now(messages[value]), carried], &[from], value, pace);
        }
    }
}
