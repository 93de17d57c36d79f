//! The forward pass: `s = b + Σ W·y[source]`, `x = G·s`, `y = f(x)`, for each slot in order.

use super::plan::{Equation, Planner, Step};
use crate::kernel::{Base, Left, Slot, Space};
use crate::real::Real;
use crate::topology::{Integration, Kind, Node};

impl<'a, T: Real> Planner<'a, T> {
    pub(super) fn forward(&mut self) {
        if self.topology.kind == Kind::Iterative {
            self.nodes().for_each(|(index, node)| self.prepare(index, node));
        }
        for tick in 1..=self.key.ticks {
            for (index, node) in self.nodes() {
                if tick <= self.last_tick(node) {
                    self.weighted_sum(node, tick);
                    self.activate(index, node, tick);
                    self.alter(index, node, tick);
                }
            }
        }
    }

    /// Fills what a layer sends, if that is not just its states.
    fn alter(&mut self, index: usize, node: &Node, tick: usize) {
        if !self.alters(node) {
            return;
        }
        let (sent, y) = (self.altered.at(node, tick), self.states.at(node, tick));
        // Initial states are constants, but carried ones stand for the last tick of a pass.
        self.steps.push(match self.drops(node) && (tick > 0 || self.key.continues) {
            true => Equation::Drop { sent, mask: self.masks.at(node, tick), y, node: index, tick }.into(),
            false => Equation::Copy { out: sent, from: y }.into(),
        });
        if node.layer.noise > 0.0 {
            self.steps.push(Equation::Noise { sent, node: index, tick }.into());
        }
    }

    /// `x`.
    pub(super) fn total_inputs(&self, node: &Node, tick: usize) -> Slot<T> {
        match (self.topology.kind, node.layer.integration) {
            (Kind::Layered, _) => self.sums.at(node, tick),
            (_, Integration::TotalInput) => self.integrated.at(node, tick),
            _ => self.gained.at(node, tick),
        }
    }

    fn biases(&self, node: &Node) -> Slot<T> {
        Slot::new(Space::Parameters, node.biases, self.key.cases, node.size(), 0)
    }

    /// Fills tick 0, and sums what clamped inputs send.
    fn prepare(&mut self, index: usize, node: &'a Node) {
        if !self.key.continues {
            self.steps.push(
                Equation::Fill { out: self.states.at(node, 0), value: node.layer.initial_state }.into(),
            );
            if node.layer.integration == Integration::TotalInput {
                self.steps.push(Step::Zero(self.integrated.at(node, 0)));
            }
        }
        self.alter(index, node, 0);
        if self.shares_inputs(node) {
            let mut base = Base::Slot(self.biases(node));
            for (link, source) in self.incoming(node).filter(|(_, source)| source.is_input()) {
                let weights = Self::weights(Space::Parameters, link);
                self.input_product(self.clamped.at(node, 1), base, (source, 0), weights, false);
                base = Base::Existing;
            }
        }
    }

    /// Eq. 1.
    fn weighted_sum(&mut self, node: &'a Node, tick: usize) {
        let (sum, shared, cases) = (self.sums.at(node, tick), self.shares_inputs(node), self.key.cases);
        let mut base = Base::Slot(if shared { self.clamped.at(node, 1) } else { self.biases(node) });
        for (link, source) in self.incoming(node) {
            let weights = Self::weights(Space::Parameters, link);
            match source.is_input() {
                true if shared => continue,
                true => self.input_product(sum, base, (source, (tick - 1) * cases), weights, false),
                false => self.product(
                    sum,
                    base,
                    Left::Slot(self.sent(source).at(source, tick - link.delay)),
                    weights,
                ),
            }
            base = Base::Existing;
        }
        if let Base::Slot(from) = base {
            self.steps.push(Equation::Copy { out: sum, from }.into());
        }
    }

    /// The gain, Eq. 2, and any integration before or after it.
    fn activate(&mut self, index: usize, node: &Node, tick: usize) {
        let (x, y) = (self.total_inputs(node, tick), self.states.at(node, tick));
        if self.topology.kind == Kind::Iterative {
            self.steps.push(
                Equation::Gain { x: self.gained.at(node, tick), s: self.sums.at(node, tick), tick }.into(),
            );
        }
        match node.layer.integration {
            Integration::None => self.steps.push(Step::Activate { y, x, node: index }),
            Integration::TotalInput => self.steps.extend([
                Equation::Trail {
                    out: x,
                    before: self.integrated.at(node, tick - 1),
                    goal: self.gained.at(node, tick),
                }
                .into(),
                Step::Activate { y, x, node: index },
            ]),
            Integration::State => self.steps.extend([
                Step::Activate { y: self.activated.at(node, tick), x, node: index },
                Equation::Trail {
                    out: y,
                    before: self.states.at(node, tick - 1),
                    goal: self.activated.at(node, tick),
                }
                .into(),
            ]),
        }
    }
}
