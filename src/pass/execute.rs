//! Running a plan's steps on one chunk.

use super::cache::cache_for;
use super::noise::{add_noise, draw_mask};
use super::plan::{Goal, Key};
use super::steps::{Equation, Step, Visit};
use super::{BackwardRule, BackwardStep, Carried, Feed, States, Votes};
use crate::kernel::{Arena, SimdLevel, Slot, Threads, keep_cache, reinterpret};
use crate::model::Model;
use crate::{Real, lanewise};

/// What a pass needs if it goes further than the states.
pub(super) struct Backward<'a, T> {
    pub rule: &'a dyn BackwardRule<T>,
    /// The number of the update, which decides dropout and noise.
    pub draw: u64,
    pub transposed: &'a [T],
    pub gradient: &'a mut [T],
    /// The gains' gradient. It is empty if that is not wanted.
    pub gains: &'a mut [f64],
}

/// Runs a chunk forward, and lends the states.
#[inline(always)]
pub(crate) fn forward<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    carried: Option<Carried<T>>,
    threads: Threads,
    read: &mut dyn FnMut(&States<T>),
) {
    execute(model, feed, carried, Goal::States, None, threads, read);
}

/// Runs a chunk as far as `goal`, lends the states, and returns the error.
#[inline(never)]
pub(super) fn execute<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    mut carried: Option<Carried<T>>,
    goal: Goal,
    backward: Option<&mut Backward<T>>,
    threads: Threads,
    read: &mut dyn FnMut(&States<T>),
) -> f64 {
    let (&Feed { cases, ticks, clamped, .. }, continues, mut error) = (feed, carried.is_some(), 0.0);
    let key = Key { model: model.id(), cases, ticks, clamped, continues, goal, level: SimdLevel::current() };
    let mut cache = cache_for(model, key);
    let (plan, scratch) = (&cache.plans[0], reinterpret(&mut cache.scratch));
    let ticks_before = carried.as_mut().map_or(0, |carried| carried.recall(plan, scratch));
    let (rule, draw, transposed, gradient, gains) = match backward {
        Some(Backward { rule, draw, transposed, gradient, gains }) => {
            (Some(*rule), *draw, *transposed, &mut **gradient, &mut **gains)
        }
        None => Default::default(),
    };
    let arena = Arena::new(scratch, gradient, model.parameters(), transposed);
    let mut pass = Pass { model, feed, threads, arena, rule, gains, draw, ticks_before };
    for step in &plan.steps {
        pass.step(step, &mut error);
    }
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
    draw: u64,
    /// The ticks that the cases have already run.
    ticks_before: usize,
}

impl<T: Real> Pass<'_, T> {
    #[inline(always)]
    fn step(&mut self, step: &Step, error: &mut f64) {
        match step {
            Step::Product(product) => product.run(&mut self.arena, self.threads),
            Step::InputProduct { product, rows, columns, transposed } => {
                let inputs = self.feed.inputs.part(rows.clone(), columns.clone());
                let inputs = if *transposed { inputs.transposed() } else { inputs };
                product.run_with(&mut self.arena, inputs, self.threads);
            }
            Step::Activate { y, x, node } => {
                let ([y], [x]) = self.arena.borrow([y], [x]);
                self.model.topology().nodes[*node].layer.activation.get().forward(x, y);
            }
            Step::Rule(visit) => *error += self.visit(visit),
            Step::Zero(out) => self.arena.borrow([out], []).0[0].fill(T::zero()),
            Step::Equation { equation, out, from, node, tick } => {
                self.equation(equation, [out, from], *node, *tick)
            }
        }
    }

    #[inline(never)]
    fn equation(&mut self, equation: &Equation, [out, from]: [&Slot; 2], node: usize, tick: usize) {
        let (clock, seed) = (self.model.clock(), self.model.seed());
        let (dt, tick_of_state) = (clock.time_step(), self.ticks_before + tick);
        let (written, read) = match equation {
            Equation::TrailBack { carried } => (carried, &Slot::EMPTY),
            Equation::Trail { before: other } | Equation::Multiply { by: other } => (&Slot::EMPTY, other),
            _ => (&Slot::EMPTY, &Slot::EMPTY),
        };
        let ([mut out, mut carried], [from, other]) = self.arena.borrow([out, written], [from, read]);
        match *equation {
            Equation::Fill(value) => out.fill(T::of(value)),
            Equation::Copy => out.copy_from(from),
            Equation::Gain => out.scaled_from(clock.gains()[clock.gain_index(tick_of_state)], from),
            Equation::GainBack => {
                let index = clock.gain_index(tick_of_state);
                let gain = clock.gains()[index];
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
            Equation::Trail { .. } => {
                let (before, goal) = (other, from);
                lanewise!(write = [out], read = [before, goal], given = [dt], {
                    out = before + dt * (goal - before)
                });
            }
            Equation::TrailBack { .. } => {
                lanewise!(write = [out, carried], given = [dt], {
                    let both = out + carried;
                    (out, carried) = (dt * both, ((1.0 - dt) * both).flush());
                });
            }
            Equation::Mask { rate } => {
                draw_mask(out, rate, [seed, self.draw, node as u64, tick as u64], self.feed.first_case())
            }
            Equation::Multiply { .. } => {
                _ = lanewise!(write = [out], read = [from, other], { out = from * other })
            }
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
    fn visit(&mut self, visit: &Visit) -> f64 {
        let (node, rule) = (&self.model.topology().nodes[visit.node], self.rule.expect("there is a rule"));
        let (feed, layer, has_slope) = (self.feed, &node.layer, visit.has_slope);
        let receives = !(node.outgoing.is_empty() && visit.is_scored);
        let targets = if visit.is_scored { feed.targets(node, visit.tick) } else { None };
        macro_rules! show {
            ($signal:ident, [$x:ident, $y:ident], $votes:expr) => {{
                let (signal, total_inputs, states, votes) = ($signal, $x, $y, $votes);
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
                })
            }};
        }
        let Some([balance, turnout]) = &visit.votes else {
            let ([signal], [x, y]) = self.arena.borrow([&visit.signal], [&visit.x, &visit.y]);
            return show!(signal, [x, y], None);
        };
        let ([mut signal, mut balance, mut turnout], [x, y]) =
            self.arena.borrow([&visit.signal, balance, turnout], [&visit.x, &visit.y]);
        signal.fill(T::zero());
        let error =
            show!(signal, [x, y], Some(Votes { balance: balance.reborrow(), turnout: turnout.as_view() }));
        turnout.magnitudes_from(balance.as_view());
        error
    }
}
