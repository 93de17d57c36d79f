//! Running a plan's steps on one chunk.

use super::cache::cache_for;
use super::noise::{add_noise, draw_mask};
use super::plan::{Goal, Key};
use super::steps::{Equation, Step, Visit};
use super::{BackwardRule, BackwardStep, Carried, Feed, States, Votes};
use crate::kernel::{Apart, Arena, SimdLevel, Tally, Threads, keep_cache, reinterpret};
use crate::model::Model;
use crate::topology::Node;
use crate::{Real, lanewise};

/// What a pass needs if it goes further than the states.
pub(super) struct Backward<'a, T> {
    pub rule: &'a dyn BackwardRule<T>,
    pub goal: Goal,
    pub threads: Threads,
    /// The number of the update, which decides dropout and noise.
    pub draw: u64,
    pub transposed: &'a [T],
    pub gradient: &'a mut [T],
    /// The gains' gradient. It is empty if that is not wanted.
    pub gains: &'a mut [f64],
    /// For nets side by side: the error, and then the gains' gradient if that is wanted.
    pub tallies: &'a mut [Tally],
}

/// Runs a chunk forward, and lends the states.
#[inline(always)]
pub(crate) fn forward<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    carried: Option<Carried<T>>,
    threads: Threads,
    read: impl FnOnce(&States<T>),
) {
    execute(model, feed, carried, threads, None, read);
}

/// Runs a chunk as far as the goal, and returns the error.
#[inline(never)]
pub(super) fn learn<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    carried: Option<Carried<T>>,
    back: &mut Backward<T>,
) -> f64 {
    execute(model, feed, carried, back.threads, Some(back), |_| {})
}

#[inline(always)]
fn execute<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    mut carried: Option<Carried<T>>,
    threads: Threads,
    back: Option<&mut Backward<T>>,
    read: impl FnOnce(&States<T>),
) -> f64 {
    let (&Feed { cases, ticks, clamped, .. }, continues) = (feed, carried.is_some());
    let goal = back.as_ref().map_or(Goal::States, |back| back.goal);
    let key = Key { model: model.id(), cases, ticks, clamped, continues, goal, level: SimdLevel::current() };
    let mut cache = cache_for(model, key);
    let (plan, scratch) = (&cache.plans[0], reinterpret(&mut cache.scratch));
    let ticks_before = carried.as_mut().map_or(0, |carried| carried.recall(plan, scratch));
    let (rule, draw, transposed, gradient, gains, tallies) = back.map_or_else(Default::default, |back| {
        (
            Some(back.rule),
            back.draw,
            back.transposed,
            &mut *back.gradient,
            &mut *back.gains,
            &mut *back.tallies,
        )
    });
    let arena = Arena::new([scratch, gradient], [model.parameters(), transposed]);
    let error =
        Pass { model, feed, threads, arena, rule, gains, tallies, draw, ticks_before }.run(&plan.steps);
    carried.iter_mut().for_each(|carried| carried.remember(plan, scratch, feed));
    read(&States { scratch, plan });
    keep_cache(cache);
    error
}

struct Pass<'a, T> {
    model: &'a Model<T>,
    feed: &'a Feed<'a, T>,
    threads: Threads,
    arena: Arena<'a, T>,
    rule: Option<&'a dyn BackwardRule<T>>,
    gains: &'a mut [f64],
    tallies: &'a mut [Tally],
    draw: u64,
    /// The ticks that the cases have already run.
    ticks_before: usize,
}

impl<T: Real> Pass<'_, T> {
    #[inline(never)]
    fn run(&mut self, steps: &[Step]) -> f64 {
        let (nodes, mut error) = (&self.model.topology().nodes[..], 0.0);
        for step in steps {
            match step {
                Step::Product(product) => product.run(&mut self.arena, self.threads),
                Step::InputProduct { product, corner } => {
                    product.run_with(&mut self.arena, &self.feed.inputs, *corner, self.threads)
                }
                Step::Activate { slots, node } => {
                    let ([y], [x]) = self.arena.borrow(slots);
                    nodes[*node].layer.activation.get().forward(x, y);
                }
                Step::Rule(visit) => error += self.visit(&nodes[visit.node], visit),
                Step::SumRows { slots, adds } => {
                    let ([mut sum], [terms]) = self.arena.borrow(slots);
                    sum.sum_rows(&terms, *adds);
                }
                Step::Zero(out) => self.arena.borrow(out).0[0].fill(T::zero()),
                Step::Equation { equation, slots, node, tick } => {
                    self.equation(equation, slots, *node, *tick)
                }
            }
        }
        error
    }

    #[inline(always)]
    fn equation(&mut self, equation: &Equation, slots: &Apart<2, 2>, node: usize, tick: usize) {
        let (clock, seed) = (self.model.clock(), self.model.seed());
        let (dt, tick_of_state) = (clock.time_step, self.ticks_before + tick);

        let ([mut out, mut carried], [from, other]) = self.arena.borrow(slots);
        match *equation {
            Equation::Fill(value) => out.fill(T::of(value)),
            Equation::Copy => out.copy_from(from),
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
            Equation::Mask { rate } => {
                draw_mask(out, rate, [seed, self.draw, node as u64, tick as u64], self.feed.first_case())
            }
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
    fn visit(&mut self, node: &Node, visit: &Visit) -> f64 {
        let (&Visit { receives, has_slope, .. }, feed, layer) = (visit, self.feed, &node.layer);
        let (rule, tally) = (self.rule.expect("a backward pass has a rule"), self.tallies.first_mut());
        let targets = if visit.is_scored { feed.targets(node, visit.tick) } else { None };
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
            let ([signal], read) = self.arena.borrow(&visit.slots);
            return show(signal, read, None);
        };
        let ([mut signal, mut balance, mut turnout], read) = self.arena.borrow(slots);
        signal.fill(T::zero());
        let error =
            show(signal, read, Some(Votes { balance: balance.reborrow(), turnout: turnout.as_view() }));
        turnout.magnitudes_from(balance.as_view());
        error
    }
}
