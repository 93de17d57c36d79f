//! The forward pass: each operation in order.

use std::ops::Range;

use super::planner::Planner;
use super::slots::Slots;
use super::steps::{Action, Equation, Pace};
use crate::kernel::{Apart, Base, Left, RowSum, Slot, Space};
use crate::program::{Formula, Term, Value};
use crate::topology::Kind;

impl<'a> Planner<'a> {
    pub(super) fn forward(&mut self) {
        if self.topology.kind == Kind::Iterative {
            (0..self.values.len()).for_each(|value| self.start(value));
        }
        for (values, is_loop) in self.groups() {
            // What a loop gets from outside is summed before it starts.
            let ahead: Vec<_> = values.clone().map(|value| self.sum(value, None, values.start)).collect();
            self.in_loop = is_loop.then(|| values.clone());
            values.zip(ahead).for_each(|(value, done)| self.compute(value, done));
            self.in_loop = None;
        }
    }

    pub(super) fn terms(&self, value: Value) -> &'a [Term] {
        if let Formula::Sum(terms) = &self.program.operations[value].formula { terms } else { &[] }
    }

    /// Fills tick 0, and sums what clamped inputs send.
    fn start(&mut self, value: Value) {
        let operation = &self.program.operations[value];
        match (&operation.formula, operation.initial, self.kept[value]) {
            (Formula::Sum(terms), _, Some(clamped)) => {
                self.sum_clamped(value, clamped.all(), false);
                if terms.iter().any(|term| self.sent_first(term).is_some()) {
                    let first = self.allocate_tick(value).all();
                    self.sum_clamped(value, first, true);
                    self.first_bases.push((value, first));
                }
            }
            (Formula::Inputs, Some(initial), Some(first)) => {
                self.equation(Equation::Fill(initial), &[first.all()], &[], value, Pace::Once { tick: 0 });
            }
            _ if self.node(value).is_input() && (self.is_in_feed(value) || !self.node(value).layer.lags) => {}
            (Formula::Drop { .. } | Formula::Noise { .. }, ..) => self.alter(value, true),
            (_, Some(initial), _) if !self.key.continues => {
                let out = self.tick(self.values[value], 0);
                self.equation(Equation::Fill(initial), &[out], &[], value, Pace::Once { tick: 0 });
            }
            _ => {}
        }
    }

    /// The biases and what clamped inputs send, at the first tick or at the others.
    fn sum_clamped(&mut self, value: Value, out: Slot, is_first: bool) {
        let mut base = self.biases(value, self.key.cases);
        for term in self.terms(value) {
            let weights = self.weights(Space::Parameters, term);
            let product = match self.sent_first(term).filter(|_| is_first) {
                Some(initial) => self.product(out, base, Left::Slot(initial), weights),
                None if self.is_input(term) => self.input_product(out, base, (term, Left::Given), weights),
                None => continue,
            };
            self.push(product, value, Pace::Once { tick: 1 });
            base = Base::Existing;
        }
    }

    /// `done` is how far a sum has come.
    fn compute(&mut self, value: Value, done: (usize, Base)) {
        let operation = &self.program.operations[value];
        let slots = |of: Value| [value, of].map(|value| self.now(self.values[value]));
        match operation.formula {
            Formula::Memory => {}
            Formula::Inputs if self.is_in_feed(value) => {}
            Formula::Inputs => {
                let (out, column) =
                    (Apart::new(&[self.now(self.values[value])], &[]), self.node(value).columns.start);
                self.push(Action::Load { out, column }, value, self.direction);
            }
            _ if self.changes_nothing(value) => {}
            Formula::Sum(_) => {
                if let (_, Base::Slot(from)) = self.sum(value, Some(done), usize::MAX) {
                    self.equation(
                        Equation::Copy,
                        &[self.now(self.values[value])],
                        &[from],
                        value,
                        self.direction,
                    );
                }
            }
            Formula::Multiply(a, b) => {
                let ([out, a], [_, b]) = (slots(a), slots(b));
                self.equation(Equation::Multiply, &[out], &[a, b], value, Pace::Blocks);
            }
            Formula::Normalise(sum) => {
                let ([x, sum], [scales, shifts]) = (
                    slots(sum),
                    [0, 1].map(|place| self.vector(Space::Parameters, (value, place), self.key.rows)),
                );
                self.cell(value, true, (&[x], &[sum, scales, shifts]), Pace::Blocks);
            }
            Formula::Gru { sum, own_sum } => {
                let (h, before) = (self.now(self.values[value]), self.rows(self.values[value], 1));
                self.cell(
                    value,
                    true,
                    (&[self.gates(sum), h], &[self.gates(own_sum), before]),
                    self.direction,
                );
            }
            Formula::Lstm { sum, memory } => {
                let ([h, c], before) = (slots(memory), self.rows(self.values[memory], 1));
                self.cell(value, true, (&[self.gates(sum), h, c], &[before]), self.direction);
            }
            Formula::Gain(_) if self.settles(value + 1).is_some() => {}
            Formula::Gain(sum) => {
                let [x, sum] = slots(sum);
                self.equation(Equation::Gain, &[x], &[sum], value, self.direction);
            }
            Formula::Activate(x) => {
                let [y, x] = slots(x);
                if let Some(sum) = self.settles(value) {
                    return self.push(
                        Action::Settle(Apart::new(&[y, x], &[slots(sum)[1]])),
                        value,
                        self.direction,
                    );
                }
                self.push(
                    Action::Activate { slots: Apart::new(&[y], &[x]), node: operation.node },
                    value,
                    Pace::Blocks,
                );
            }
            Formula::Trail { goal } => {
                let ([out, goal], before) = (slots(goal), self.rows(self.values[value], 1));
                self.equation(Equation::Trail, &[out], &[goal, before], value, self.direction);
            }
            Formula::Drop { .. } | Formula::Noise { .. } => self.alter(value, false),
        }
    }

    /// Dropout or noise, for tick 0 or for the others.
    fn alter(&mut self, value: Value, at_start: bool) {
        let pace = if at_start { Pace::Once { tick: 0 } } else { self.direction };
        let rows = |slots| -> Slot { if at_start { self.tick(slots, 0) } else { self.now(slots) } };
        match (&self.program.operations[value].formula, self.kept[value]) {
            (&Formula::Drop { of, rate }, Some(masks)) => {
                let [out, from, masks] = [self.values[value], self.values[of], masks].map(rows);
                // Initial states are constants, but carried ones stand for the last tick of a pass.
                let mask = if !at_start || self.key.continues {
                    Equation::Mask { rate }
                } else {
                    Equation::Fill(1.0)
                };
                self.equation(mask, &[masks], &[], value, pace);
                self.equation(Equation::Multiply, &[out], &[from, masks], value, pace);
            }
            (&Formula::Noise { of, deviation }, _) => {
                let [out, from] = [self.values[value], self.values[of]].map(rows);
                self.equation(Equation::Noise { deviation }, &[out], &[from], value, pace);
            }
            _ => {}
        }
    }

    /// What a sum starts from, for so many rows. If it has two vectors of biases, they are added first.
    fn biases(&mut self, sum: Value, rows: usize) -> Base {
        let (Range { start, end }, node) = (self.program.operations[sum].vectors.clone(), self.node(sum));
        if end - start == 1 {
            return Base::Slot(self.vector(Space::Parameters, (sum, 0), rows));
        }
        let added = self.take(sum, 0, 1);
        let both =
            Slots { space: Space::Parameters, start: node.biases, rows: end, stride: node.stride, ..added };
        self.push(Action::SumRows(RowSum::new(added.all(), both.all(), false)), sum, Pace::Once { tick: 1 });
        Base::Slot(added.repeated(rows))
    }

    /// Eq. 1. It goes on from the terms that are `done`, up to the first that reads the value `known` or a later one.
    /// Returns how many terms are then done, and what the next is to be added to.
    fn sum(&mut self, value: Value, done: Option<(usize, Base)>, known: Value) -> (usize, Base) {
        let terms = self.terms(value);
        let (mut count, mut base) = done.unwrap_or_else(|| match self.kept[value] {
            _ if terms.is_empty() => (0, Base::Zero),
            Some(clamped) => {
                (terms.iter().filter(|term| self.is_input(term)).count(), Base::Slot(clamped.all()))
            }
            None => (0, self.biases(value, self.key.rows)),
        });
        let goes_on = known == usize::MAX || terms.get(count).is_some_and(|term| term.sent < known);
        if let (Base::Slot(later), Some(&(_, first)), true) =
            (base, self.first_bases.iter().find(|own| own.0 == value), goes_on)
        {
            self.equation(
                Equation::CopyByTick,
                &[self.now(self.values[value])],
                &[first, later],
                value,
                self.direction,
            );
            base = Base::Existing;
        }
        for term in terms[count..].iter().take_while(|term| term.sent < known) {
            let (sum, weights) = (self.now(self.values[value]), self.weights(Space::Parameters, term));
            let product = match self.is_input(term) {
                true => self.input_product(sum, base, (term, Left::Given), weights),
                false => self.product(
                    sum,
                    base,
                    Left::Slot(self.rows(self.values[term.sent], term.delay)),
                    weights,
                ),
            };
            let pace = match base {
                Base::Slot(_) if self.kept[value].is_some() => self.direction,
                _ if term.delay > 0 => Pace::Runs { first: 1 },
                _ => Pace::Blocks,
            };
            self.push(product, value, pace);
            (count, base) = (count + 1, Base::Existing);
        }
        (count, base)
    }
}
