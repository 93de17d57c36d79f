//! The forward pass: each operation in order, tick by tick.

use super::plan::Planner;
use super::steps::{Equation, Step};
use crate::kernel::{Apart, Base, Left, Space};
use crate::program::{Formula, Operation, Term, Value};
use crate::topology::Kind;

impl Planner<'_> {
    pub(super) fn forward(&mut self) {
        if self.topology.kind == Kind::Iterative {
            self.operations().for_each(|(value, operation)| self.start(value, operation));
        }
        for tick in 1..=self.key.ticks {
            for (value, operation) in self.operations() {
                if tick <= self.last_tick(value) {
                    self.compute(value, operation, tick);
                }
            }
        }
    }

    /// Fills tick 0, and sums what clamped inputs send.
    fn start(&mut self, value: Value, operation: &Operation) {
        match (&operation.formula, operation.initial, self.kept[value]) {
            (Formula::Sum(terms), _, Some(clamped)) => {
                let mut base = Base::Slot(self.biases(Space::Parameters, operation.node, self.key.cases));
                for term in terms {
                    if self.is_input(term) {
                        let weights = self.weights(Space::Parameters, term);
                        self.input_product(clamped.at(1), base, (term, 0), weights, false);
                        base = Base::Existing;
                    }
                }
            }
            (Formula::Drop { .. } | Formula::Noise { .. }, ..) => self.compute(value, operation, 0),
            (_, Some(initial), _) if !self.key.continues => {
                let out = self.values[value].at(0);
                self.equation(Equation::Fill(initial), &[out], &[], operation.node, 0);
            }
            _ => {}
        }
    }

    fn compute(&mut self, value: Value, &Operation { node, ref formula, .. }: &Operation, tick: usize) {
        let Some(operand) = formula.operand() else {
            if let Formula::Sum(terms) = formula {
                self.weighted_sum(value, node, terms, tick);
            }
            return;
        };
        let (out, from) = (self.values[value].at(tick), self.values[operand].at(tick));
        match (formula, self.kept[value]) {
            (Formula::Inputs | Formula::Sum(_), _) | (Formula::Drop { .. }, None) => {}
            (Formula::Gain(_), _) => self.equation(Equation::Gain, &[out], &[from], node, tick),
            (Formula::Activate(_), _) => {
                self.steps.push(Step::Activate { slots: Apart::new(&[out], &[from]), node })
            }
            (Formula::Trail { .. }, _) => {
                let before = self.values[value].at(tick - 1);
                self.equation(Equation::Trail, &[out], &[from, before], node, tick);
            }
            (&Formula::Drop { rate, .. }, Some(masks)) => {
                // Initial states are constants, but carried ones stand for the last tick of a pass.
                let drops = tick > 0 || self.key.continues;
                let mask = if drops { Equation::Mask { rate } } else { Equation::Fill(1.0) };
                self.equation(mask, &[masks.at(tick)], &[], node, tick);
                self.equation(Equation::Multiply, &[out], &[from, masks.at(tick)], node, tick);
            }
            (&Formula::Noise { deviation, .. }, _) => {
                self.equation(Equation::Noise { deviation }, &[out], &[from], node, tick)
            }
        }
    }

    /// Eq. 1.
    fn weighted_sum(&mut self, value: Value, node: usize, terms: &[Term], tick: usize) {
        let (sum, clamped, cases) = (self.values[value].at(tick), self.kept[value], self.key.cases);
        let mut base =
            Base::Slot(clamped.map_or(self.biases(Space::Parameters, node, cases), |clamped| clamped.at(1)));
        for term in terms {
            let weights = self.weights(Space::Parameters, term);
            match self.is_input(term) {
                true if clamped.is_some() => continue,
                true => self.input_product(sum, base, (term, (tick - 1) * cases), weights, false),
                false => {
                    self.product(sum, base, Left::Slot(self.values[term.sent].at(tick - term.delay)), weights)
                }
            }
            base = Base::Existing;
        }
        if let Base::Slot(from) = base {
            self.equation(Equation::Copy, &[sum], &[from], node, tick);
        }
    }
}
