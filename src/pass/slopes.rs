//! The end of the backward pass: the gradient of every parameter, from the deltas.

use super::factors::Unfinished;
use super::planner::Planner;
use super::slots::Slots;
use super::steps::{Action, Equation, Pace};
use crate::kernel::{Apart, Base, Left, RowSum, Slot, Space};
use crate::program::Value;

impl Planner<'_> {
    /// `base` is what the gradient starts from.
    pub(super) fn gradients(&mut self, deltas: &[Slots], base: Base) {
        for (value, terms) in std::mem::take(&mut self.vector_terms) {
            (0..2)
                .for_each(|place| self.vector_gradient((value, place), self.now(terms[place]), Pace::Blocks));
        }
        for (value, &deltas) in deltas.iter().enumerate() {
            if !self.terms(value).is_empty() {
                self.weight_gradients(deltas, value, base);
            }
        }
    }

    fn vector_gradient(&mut self, vector @ (value, place): (Value, usize), terms: Slot, pace: Pace) {
        if self.program.operations[value].vectors.start + place >= self.node(value).layer.frozen_vectors() {
            let sum = RowSum::new(self.vector(Space::Gradient, vector, 1), terms, self.key.goal.adds);
            self.push(Action::SumRows(sum), value, pace);
        }
    }

    /// Adds up a sum's deltas from a tick on.
    fn sum_over_ticks(&mut self, out: Slots, (deltas, first): (Slots, usize), sum: Value) -> Slot {
        let cases = self.key.cases;
        let ticks = first..(self.key.rows / cases).saturating_sub(self.idle(sum)).max(1) + 1;
        let action = match ticks.is_empty() {
            true => Action::Zero(Apart::new(&[out.all()], &[])),
            false => {
                Action::SumRows(RowSum::new(out.by_tick(cases, 1..2), deltas.by_tick(cases, ticks), false))
            }
        };
        self.push(action, sum, Pace::Once { tick: 1 });
        out.all()
    }

    /// Eq. 5, summed over cases and ticks, for the biases and weights of a sum.
    fn weight_gradients(&mut self, deltas: Slots, sum: Value, base: Base) {
        // Clamped inputs are the same at every tick, so their deltas are summed first.
        let (input_deltas, input_pace) = match self.kept[sum] {
            Some(clamped) => (self.sum_over_ticks(clamped, (deltas, 1), sum), Pace::Once { tick: 1 }),
            None => (self.now(deltas), Pace::Blocks),
        };
        if !self.deltas_are_biases(sum) {
            self.vector_gradient((sum, 0), input_deltas, input_pace);
        }
        for term in self.terms(sum) {
            if self.node(term.sent).is_input() {
                self.from_inputs.push((term.link, deltas, self.idle(sum)));
            }
        }
        for term in self.terms(sum).iter().filter(|term| !self.topology.links[term.link].frozen) {
            let out = self.weights(Space::Gradient, term);
            if self.key.goal.leaves.includes(self.topology, term.link, self.key.cases) {
                let sent = if self.is_input(term) {
                    Err(self.node(term.sent).columns.start)
                } else {
                    Ok(self.values[term.sent])
                };
                self.unfinished[term.link] = Some(Unfinished { link: term.link, sent, deltas });
            } else if let Some(initial) = self.sent_first(term) {
                let room = self.allocate_tick(sum);
                let (later, first) = (self.sum_over_ticks(room, (deltas, 2), sum), self.tick(deltas, 1));
                self.push(
                    self.input_product(out, base, (term, Left::GivenTransposed), later),
                    sum,
                    input_pace,
                );
                self.push(
                    self.product(out, Base::Existing, Left::Transposed(initial), first),
                    sum,
                    input_pace,
                );
            } else if self.is_input(term) {
                self.push(
                    self.input_product(out, base, (term, Left::GivenTransposed), input_deltas),
                    sum,
                    input_pace,
                );
            } else {
                let sent = Left::Transposed(self.rows(self.values[term.sent], term.delay));
                let pace = if term.delay > 0 { Pace::Runs { first: 1 } } else { Pace::Blocks };
                self.push(self.product(out, base, sent, self.now(deltas)), sum, pace);
            }
        }
        if self.program.operations[sum].vectors.len() == 2 {
            let [first, second] = [0, 1].map(|place| self.vector(Space::Gradient, (sum, place), 1));
            self.equation(Equation::Copy, &[second], &[first], sum, Pace::Once { tick: 1 });
        }
    }
}
