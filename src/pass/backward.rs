//! The backward pass: each slot's `δ` in reverse order, and then the gradient of every weight.

use super::plan::{Equation, Planner, Step, Visit};
use super::rule::Feedback;
use super::slots::Quantity;
use crate::kernel::{Base, Left, Slot, Space};
use crate::real::Real;
use crate::topology::{Integration, Kind, Node, Role};

impl<'a, T: Real> Planner<'a, T> {
    /// `base` is what the gradient starts from.
    pub(super) fn backward(&mut self, feedback: Feedback, base: Base<T>) {
        for tick in (1..=self.key.ticks).rev() {
            for (index, node) in self.nodes().rev() {
                if tick <= self.last_tick(node) {
                    self.receive(node, tick, feedback);
                    self.visit(index, node, tick, feedback);
                    self.pass_on(node, tick, feedback);
                }
            }
        }
        self.nodes().for_each(|(_, node)| self.weight_gradients(node, base));
    }

    /// Shows the rule the outputs, for their error, and sends nothing back.
    pub(super) fn score(&mut self, feedback: Feedback) {
        for tick in 1..=self.key.ticks {
            for (index, node) in self.nodes().filter(|(_, node)| node.layer.role == Role::Output) {
                self.zero(self.deltas.at(node, tick));
                if feedback == Feedback::Votes {
                    self.zero(self.votes.at(node, tick));
                    self.zero(self.turnout.at(node, tick));
                }
                self.visit(index, node, tick, feedback);
            }
        }
    }

    fn zero(&mut self, out: Slot<T>) {
        self.steps.push(Step::Zero(out));
    }

    /// Collects what the slots that this one feeds have sent back.
    fn receive(&mut self, node: &Node, tick: usize, feedback: Feedback) {
        if feedback == Feedback::Votes {
            self.pull(self.votes, node, tick, 0);
            self.pull(self.turnout, node, tick, self.topology.transposed_len);
            return self.zero(self.deltas.at(node, tick));
        }
        self.pull(self.deltas, node, tick, 0);
        match node.layer.integration {
            Integration::None => {}
            _ if tick == self.last_tick(node) => self.zero(self.carried.at(node, 1)),
            Integration::TotalInput => {}
            Integration::State => {
                self.steps.push(
                    Equation::TakeCarried {
                        signal: self.deltas.at(node, tick),
                        carried: self.carried.at(node, 1),
                    }
                    .into(),
                );
            }
        }
    }

    /// Eq. 6, through the transposed weights that start at `offset`.
    fn pull(&mut self, messages: Quantity, node: &Node, tick: usize, offset: usize) {
        let (topology, sum, mut base) = (self.topology, messages.at(node, tick), Base::Zero);
        for link in node.outgoing.iter().map(|&link| &topology.links[link]) {
            if tick + link.delay <= self.last_tick(&topology.nodes[link.to]) {
                let sent = Left::Slot(messages.at(&topology.nodes[link.to], tick + link.delay));
                let start = offset + link.transposed_start;
                self.product(
                    sum,
                    base,
                    sent,
                    Slot::new(Space::Transposed, start, link.receivers, link.senders, node.stride),
                );
                base = Base::Existing;
            }
        }
        if let Base::Zero = base {
            self.zero(sum);
        } else if self.drops(node) {
            self.steps.push(Equation::DropBack { signal: sum, mask: self.masks.at(node, tick) }.into());
        }
    }

    fn visit(&mut self, index: usize, node: &Node, tick: usize, feedback: Feedback) {
        let lags = node.layer.integration == Integration::State;
        self.steps.push(Step::Rule(Visit {
            node: index,
            tick,
            x: self.total_inputs(node, tick),
            y: self.states.at(node, tick),
            signal: self.deltas.at(node, tick),
            receives: lags || !node.outgoing.is_empty(),
            votes: (feedback == Feedback::Votes)
                .then(|| [self.votes.at(node, tick), self.turnout.at(node, tick)]),
            lag: lags.then(|| [self.activated.at(node, tick), self.carried.at(node, 1)]),
        }));
    }

    /// Takes the rule's `∂E/∂x` back through the integration and the gain, to `∂E/∂s`.
    fn pass_on(&mut self, node: &Node, tick: usize, feedback: Feedback) {
        let signal = self.deltas.at(node, tick);
        if feedback == Feedback::Votes {
            self.steps.push(
                Equation::Magnitude { out: self.turnout.at(node, tick), from: self.votes.at(node, tick) }
                    .into(),
            );
        }
        if node.layer.integration == Integration::TotalInput {
            self.steps.push(Equation::TrailBack { signal, carried: self.carried.at(node, 1) }.into());
        }
        if self.topology.kind == Kind::Iterative {
            self.steps.push(Equation::GainBack { signal, s: self.sums.at(node, tick), tick }.into());
        }
    }

    /// Eq. 5, summed over cases and ticks, for a layer's biases and incoming weights.
    fn weight_gradients(&mut self, node: &'a Node, base: Base<T>) {
        let end = self.last_tick(node) + 1;
        let deltas = self.deltas.over(node, 1..end);
        let mut input_deltas = deltas;
        if self.shares_inputs(node) {
            self.product(
                self.clamped.by_tick(node, 1..2),
                Base::Zero,
                Left::Ones,
                self.deltas.by_tick(node, 1..end),
            );
            input_deltas = self.clamped.at(node, 1);
        }
        let biases = Slot::new(Space::Gradient, node.biases, 1, node.size(), node.stride);
        self.product(biases, base, Left::Ones, input_deltas);
        for (link, source) in self.incoming(node).filter(|(link, _)| !link.frozen) {
            let out = Self::weights(Space::Gradient, link);
            if source.is_input() {
                self.input_product(out, base, (source, 0), input_deltas, true);
            } else {
                self.product(
                    out,
                    base,
                    Left::Transposed(self.sent(source).over(source, 1 - link.delay..end - link.delay)),
                    deltas,
                );
            }
        }
    }
}
