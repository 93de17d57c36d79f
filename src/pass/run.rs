//! Running a plan's steps.

use super::gradient::RowsOn;
use super::lookup::Lookup;
use super::noise::{add_noise, draw_mask};
use super::rule::score;
use super::steps::{Action, Equation, Pace, Stage, Step, Visit};
use super::{BackwardRule, BackwardStep, Feed, Votes};
use crate::kernel::{Apart, Arena, Product, Span, Tally, Threads, run_routine};
use crate::model::Model;
use crate::topology::Node;
use crate::{Logistic, Real, lanewise};

/// The most rows in a block. It keeps them in cache from step to step, and bounds the rounding in a sum of errors.
const BLOCK: usize = 512;

pub(super) struct Pass<'a, T> {
    pub model: &'a Model<T>,
    pub feed: &'a Feed<'a, T>,
    pub threads: Threads,
    pub arena: Arena<'a, T>,
    pub rule: Option<&'a dyn BackwardRule<T>>,
    pub gains: &'a mut [f64],
    pub tallies: &'a mut [Tally],
    pub rows_on: Option<&'a mut RowsOn>,
    pub draw: u64,
    /// The ticks that the cases have already run.
    pub ticks_before: usize,
    pub error: f64,
}

impl<T: Real> Pass<'_, T> {
    #[inline(always)]
    pub(super) fn run(&mut self, Stage { pace, steps }: &mut Stage) {
        match *pace {
            Pace::Once { tick } => self.run_once(steps, tick),
            pace => self.run_spans(steps, pace),
        }
    }

    #[inline(never)]
    fn run_once(&mut self, steps: &mut [Step], tick: usize) {
        steps.iter_mut().for_each(|step| self.act(&mut step.action, None, tick, false));
    }

    #[inline(never)]
    fn run_spans(&mut self, steps: &mut [Step], pace: Pace) {
        let ticks = self.feed.ticks;
        let (last, mut goes_on) = (ticks.last_for(steps[0].idle), false);
        // It counts ticks, or rows for blocks.
        let (mut next, end) = match pace {
            Pace::Blocks => (ticks.cases, ticks.start(last + 1)),
            Pace::Runs { first } => (first, last + 1),
            _ => (1, ticks.last + 1),
        };
        while next < end {
            let tick = if pace == Pace::Backwards { end - next } else { next };
            let (span, by_tick);
            ((span, next), by_tick) = match pace {
                Pace::Blocks => ((Span::new(0, next, BLOCK.min(end - next)), next + BLOCK), false),
                Pace::Runs { .. } => (ticks.run_from(next, last), false),
                _ => ((ticks.span(tick), next + 1), true),
            };
            let spans = [span, if by_tick && tick < ticks.last { ticks.span(tick + 1) } else { span }];
            for Step { action, idle, ahead } in &mut *steps {
                if !by_tick || tick + *ahead <= ticks.last_for(*idle) {
                    self.act(action, Some(&spans[*ahead & 1]), tick, goes_on);
                }
            }
            goes_on = true;
        }
    }

    /// `tick` is for the steps that take one at a time. `goes_on` is `false` for a stage's first span.
    #[inline(always)]
    fn act(&mut self, action: &mut Action, span: Option<&Span>, tick: usize, goes_on: bool) {
        let (nodes, ticks) = (&self.model.topology().nodes, &self.feed.ticks);
        match action {
            Action::Product(product) => product.run(&mut self.arena, span, goes_on, self.threads),
            Action::InputProduct { product, column } => {
                let corner = (span.map_or(0, |span| span.now() - ticks.cases), *column);
                product.run_with(&mut self.arena, (&self.feed.inputs, corner), span, goes_on, self.threads)
            }
            Action::Lookup { product, node, link } => self.look_up(product, &nodes[*node], *link, span),
            Action::Load { out, column } => {
                let first = span.filter(|_| !self.feed.clamped).map_or(0, |span| span.now() - ticks.cases);
                let ([out], []) = self.arena.borrow(out, span);
                self.feed.inputs.copy_to(out, (first, *column));
            }
            Action::Cell { slots, node, is_forward } => {
                let ((writes, reads), cell) =
                    (self.arena.borrow(slots, span), nodes[*node].layer.cell.as_ref());
                let cell = cell.expect("its operations say that it has one").get();
                if *is_forward { cell.forward(writes, reads) } else { cell.backward(writes, reads) }
            }
            Action::Activate { slots, node } => {
                let ([y], [x]) = self.arena.borrow(slots, span);
                nodes[*node].layer.activation.get().forward(x, y);
            }
            Action::Slope { slots, node } => {
                let ([signal], [x, y]) = self.arena.borrow(slots, span);
                nodes[*node].layer.activation.get().backward(x, y, signal);
            }
            Action::Score { slots, node } => {
                let ([mut signal], [y]) = self.arena.borrow(slots, span);
                match self.feed.targets(self.model.clock(), &nodes[*node], span, tick) {
                    Some(targets) => self.error += score(y, targets, signal, self.tallies.first_mut()),
                    None => signal.fill(T::zero()),
                }
            }
            Action::Settle(slots) => {
                let (([mut y, mut x], [s]), clock) = (self.arena.borrow(slots, span), self.model.clock());
                let gain = clock.gains[clock.gain_index(self.ticks_before + tick)];
                lanewise!(write = [y, x], read = [s], given = [gain], {
                    (x, y) = (gain * s, (gain * s).logistic())
                });
            }
            Action::SettleBack(slots) => {
                let (([mut signal], [y, s]), clock) = (self.arena.borrow(slots, span), self.model.clock());
                let index = clock.gain_index(self.ticks_before + tick);
                let gain = clock.gains[index];
                let slope = lanewise!(write = [signal], read = [y, s], given = [gain], {
                    let delta = Logistic::back(signal, y);
                    signal = delta * gain;
                    delta * s
                });
                self.gains.get_mut(index).into_iter().for_each(|sum| *sum += slope);
            }
            Action::Rule(visit) if visit.only_scores && !self.feed.has_targets(self.model.clock(), tick) => {}
            Action::Rule(visit) => self.error += self.visit(&nodes[visit.node], visit, span, tick),
            Action::SumRows(sum) => sum.run(&mut self.arena, span, goes_on),
            Action::Zero(out) => self.arena.borrow(out, span).0[0].fill(T::zero()),
            Action::ZeroRest { slots, idle, ahead } => {
                let all = span.expect("it is in a loop");
                let done =
                    if tick + *ahead <= ticks.last_for(*idle) { ticks.span(tick + *ahead).rows() } else { 0 };
                if done < all.rows() {
                    self.arena.borrow(slots, Some(&Span::new(0, all.now() + done, all.rows() - done))).0[0]
                        .fill(T::zero());
                }
            }
            Action::Equation { equation, slots, node } => self.equation(equation, slots, *node, span, tick),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, product: &Product, node: &Node, link: Option<usize>, span: Option<&Span>) {
        let ((out, right), links) =
            (product.begin(&mut self.arena, span, false), &self.model.topology().links);
        let (inputs, first) = (&self.feed.inputs, span.map_or(0, |span| span.now() - self.feed.ticks.cases));
        let mut note = link
            .zip(self.rows_on.as_deref_mut())
            .map(|(link, rows)| move |unit| rows.note(&links[link], unit));
        run_routine(Lookup { out, right, inputs, first, node, note: note.as_mut().map(|note| note as _) });
    }

    #[inline(never)]
    fn equation(
        &mut self,
        equation: &Equation,
        slots: &Apart<2, 2>,
        node: usize,
        span: Option<&Span>,
        tick: usize,
    ) {
        let (clock, seed) = (self.model.clock(), self.model.seed());
        let (dt, tick_of_state) = (clock.time_step, self.ticks_before + tick);

        let ([mut out, mut carried], [from, other]) = self.arena.borrow(slots, span);
        match *equation {
            Equation::Fill(value) => out.fill(T::of(value)),
            Equation::Copy => out.copy_from(from),
            Equation::CopyByTick => out.copy_from(if tick == 1 { from } else { other }),
            Equation::Gain | Equation::GainBack if self.model.topology().side_by_side.is_some() => {
                let index = clock.gain_index(tick_of_state);
                let gains = self.model.gains_for(index, out.rows(), out.columns());
                if let Equation::Gain = equation {
                    return out.product_from(from, gains);
                }
                self.tallies.get_mut(1 + index).map(|slopes| out.as_view().dot(from, Some(slopes)));
                out.multiply_by(gains);
            }
            Equation::Gain => out.scaled_from(clock.gains[clock.gain_index(tick_of_state)], from),
            Equation::GainBack => {
                let index = clock.gain_index(tick_of_state);
                let gain = clock.gains[index];
                if let Some(slope) = self.gains.get_mut(index) {
                    // §7.2: ∂E/∂G = Σ δ·s.
                    *slope += lanewise!(write = [out], read = [from], given = [gain], {
                        let term = out * from;
                        out *= gain;
                        term
                    });
                } else if gain != 1.0 {
                    out.scale(gain);
                }
            }
            Equation::Trail => {
                let (before, goal) = (other, from);
                lanewise!(write = [out], read = [before, goal], given = [dt], {
                    out = before + dt * (goal - before)
                });
            }
            Equation::TrailBack => {
                lanewise!(write = [out, carried], given = [dt], {
                    let both = out + carried;
                    (out, carried) = (dt * both, ((1.0 - dt) * both).flush());
                });
            }
            Equation::Mask { rate } => draw_mask(
                out,
                rate,
                [seed, self.draw, node as u64, tick_of_state as u64],
                self.feed.first_case(),
            ),
            Equation::Multiply => out.product_from(from, other),
            Equation::MultiplyBack => out.multiply_by(from),
            Equation::Noise { deviation } => {
                out.copy_from(from);
                let trial =
                    |case| self.draw << 32 | self.feed.repeats.get(case).map_or(0, |&count| count as u64);
                add_noise(out, deviation, [seed, node as u64, tick_of_state as u64], trial);
            }
        }
    }

    #[inline(never)]
    fn visit(&mut self, node: &Node, visit: &Visit, span: Option<&Span>, tick: usize) -> f64 {
        let (&Visit { receives, has_slope, .. }, feed, layer) = (visit, self.feed, &node.layer);
        let (rule, tally) = (self.rule.expect("a backward pass has a rule"), self.tallies.first_mut());
        let targets = if visit.is_scored { feed.targets(self.model.clock(), node, span, tick) } else { None };
        let show = |signal, [total_inputs, states]: [_; 2], votes| {
            rule.step(&mut BackwardStep {
                layer,
                total_inputs,
                states,
                targets,
                signal,
                receives,
                votes,
                has_slope,
                feed,
                tally,
            })
        };
        let Some(slots) = &visit.with_votes else {
            let ([signal], read) = self.arena.borrow(&visit.slots, span);
            return show(signal, read, None);
        };
        let ([mut signal, mut balance, mut turnout], read) = self.arena.borrow(slots, span);
        signal.fill(T::zero());
        let error =
            show(signal, read, Some(Votes { balance: balance.reborrow(), turnout: turnout.as_view() }));
        turnout.magnitudes_from(balance.as_view());
        error
    }
}
