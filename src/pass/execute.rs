//! Running a plan's steps on one chunk.

use std::ops::Range;

use super::cache::with_plan;
use super::feed::Feed;
use super::gradient::{Gains, Subtotal};
use super::model::Model;
use super::noise::{add_noise, draw_mask};
use super::plan::{Equation, Goal, Key, Plan, Step, Visit};
use super::rule::{BackwardRule, BackwardStep, Lag, Votes};
use super::slots::States;
use crate::data::State;
use crate::kernel::{Arena, Product, SimdLevel, Threads};
use crate::lanewise;
use crate::real::Real;

/// What a pass needs if it goes further than the states.
pub(super) struct Request<'a, T> {
    pub rule: &'a dyn BackwardRule<T>,
    pub gains: Gains,
    /// The number of the update, which decides the dropout masks.
    pub draw: u64,
    pub transposed: &'a [T],
    pub start: Option<&'a State<T>>,
}

impl<T: Real> Model<T> {
    /// Runs a chunk forward, and lends the states. Its cases go on from `carried`, and are left there.
    #[inline(always)]
    pub(crate) fn forward(
        &self,
        feed: &Feed<T>,
        carried: Option<&mut State<T>>,
        threads: Threads,
        mut read: impl FnMut(&States<T>),
    ) {
        with_plan(
            &self.topology,
            self.key(feed, carried.is_some(), Goal::States),
            #[inline(always)]
            |plan, scratch| {
                let (mut carried, mut ticks_before) = (carried, 0);
                if let Some(state) = &mut carried {
                    self.prepare(state, feed.cases);
                    ticks_before = state.ticks();
                    self.recall((state, 0), feed, &plan.results, scratch);
                }
                let arena = Arena::new(scratch, &mut [], &self.parameters, &[]);
                Pass {
                    model: self,
                    feed,
                    threads,
                    arena,
                    rule: None,
                    gains: None,
                    draw: 0,
                    ticks_before,
                    error: 0.0,
                }
                .run(plan);
                if let Some(state) = carried {
                    self.remember((state, 0), feed, &plan.results, scratch);
                }
                read(&States { scratch, results: &plan.results });
            },
        );
    }

    /// Runs a chunk as far as `goal`, and adds its error to `subtotal`, which also receives any gradient.
    #[inline(never)]
    pub(super) fn learn(
        &self,
        feed: &Feed<T>,
        goal: Goal,
        request: &Request<T>,
        threads: Threads,
        subtotal: &mut Subtotal<T>,
    ) {
        with_plan(
            &self.topology,
            self.key(feed, request.start.is_some(), goal),
            #[inline(always)]
            |plan, scratch| {
                let (first, mut ticks_before) = (subtotal.ended.ticks.len(), 0);
                if let Some(start) = request.start {
                    let mut own = State::default();
                    own.append(start, feed.first_case()..feed.first_case() + feed.cases);
                    self.prepare(&mut own, feed.cases);
                    ticks_before = own.ticks();
                    subtotal.ended.append(&own, 0..feed.cases);
                    self.recall((&mut subtotal.ended, first), feed, &plan.results, scratch);
                }
                let arena = Arena::new(scratch, &mut subtotal.values, &self.parameters, request.transposed);
                let gains = (request.gains == Gains::Learned).then_some(&mut subtotal.gains[..]);
                let mut pass = Pass {
                    model: self,
                    feed,
                    threads,
                    arena,
                    rule: Some(request.rule),
                    gains,
                    draw: request.draw,
                    ticks_before,
                    error: 0.0,
                };
                pass.run(plan);
                subtotal.error += pass.error;
                if request.start.is_some() {
                    self.remember((&mut subtotal.ended, first), feed, &plan.results, scratch);
                }
            },
        );
    }

    #[inline(always)]
    fn key(&self, &Feed { cases, ticks, clamped, .. }: &Feed<T>, continues: bool, goal: Goal) -> Key {
        Key {
            topology: self.topology.id,
            cases,
            ticks,
            clamped,
            continues,
            goal,
            level: SimdLevel::current(),
        }
    }
}

struct Pass<'a, T> {
    model: &'a Model<T>,
    feed: &'a Feed<'a, T>,
    threads: Threads,
    arena: Arena<'a, T>,
    rule: Option<&'a dyn BackwardRule<T>>,
    /// The gains' gradient, if it is wanted.
    gains: Option<&'a mut [f64]>,
    draw: u64,
    ticks_before: usize,
    error: f64,
}

impl<T: Real> Pass<'_, T> {
    #[inline(never)]
    fn run(&mut self, plan: &Plan<T>) {
        for step in &plan.steps {
            self.step(step);
        }
    }

    #[inline(always)]
    fn step(&mut self, step: &Step<T>) {
        match step {
            Step::Product(product) => product.run(&mut self.arena, self.threads),
            Step::InputProduct { product, rows, columns, transposed } => {
                self.input_product(product, rows.clone(), columns.clone(), *transposed)
            }
            Step::Rule(visit) => self.visit(visit),
            Step::Activate { y, x, node } => {
                let ([y], [x]) = self.arena.borrow([y], [x]);
                self.model.topology.nodes[*node].layer.activation.get().forward(x, y);
            }
            Step::Zero(out) => self.arena.borrow([out], []).0[0].fill(T::zero()),
            Step::Equation(equation) => self.equation(equation),
        }
    }

    #[inline(never)]
    fn equation(&mut self, equation: &Equation<T>) {
        let (arena, clock) = (&mut self.arena, &self.model.clock);
        let dt = clock.time_step;
        match equation {
            Equation::Fill { out, value } => arena.borrow([out], []).0[0].fill(T::of(*value)),
            Equation::Copy { out, from } => {
                let ([mut out], [from]) = arena.borrow([out], [from]);
                lanewise!(write = [out], read = [from], { out = from });
            }
            Equation::Magnitude { out, from } => {
                let ([mut out], [from]) = arena.borrow([out], [from]);
                lanewise!(write = [out], read = [from], { out = from.abs() });
            }
            Equation::Gain { x, s, tick } => {
                let (([mut x], [s]), gain) =
                    (arena.borrow([x], [s]), clock.gains[clock.gain_index(self.ticks_before + tick)]);
                lanewise!(write = [x], read = [s], given = [gain], { x = gain * s });
            }
            Equation::GainBack { signal, s, tick } => {
                let index = clock.gain_index(self.ticks_before + tick);
                let (([mut signal], [s]), gain) = (arena.borrow([signal], [s]), clock.gains[index]);
                if let Some(slopes) = &mut self.gains {
                    // §7.2: ∂E/∂G = Σ δ·s.
                    slopes[index] += lanewise!(write = [signal], read = [s], given = [gain], {
                        let term = signal * s;
                        signal *= gain;
                        term
                    });
                } else if gain != 1.0 {
                    lanewise!(write = [signal], given = [gain], { signal *= gain });
                }
            }
            Equation::Drop { sent, mask, y, node, tick } => {
                let ([mut sent, mut mask], [y]) = arena.borrow([sent, mask], [y]);
                let keys = [self.model.seed, self.draw, *node as u64, *tick as u64];
                draw_mask(
                    mask.reborrow(),
                    self.model.topology.nodes[*node].layer.dropout,
                    keys,
                    self.feed.first_case(),
                );
                let mask = mask.as_view();
                lanewise!(write = [sent], read = [y, mask], { sent = y * mask });
            }
            Equation::Noise { sent, node, tick } => {
                let ([sent], []) = arena.borrow([sent], []);
                let keys = [self.model.seed, *node as u64, (self.ticks_before + tick) as u64];
                let trial =
                    |case| self.draw << 32 | self.feed.repeats.get(case).map_or(0, |&count| count as u64);
                add_noise(sent, self.model.topology.nodes[*node].layer.noise, keys, trial);
            }
            Equation::DropBack { signal, mask } => {
                let ([mut signal], [mask]) = arena.borrow([signal], [mask]);
                lanewise!(write = [signal], read = [mask], { signal *= mask });
            }
            Equation::Trail { out, before, goal } => {
                let ([mut out], [before, goal]) = arena.borrow([out], [before, goal]);
                lanewise!(write = [out], read = [before, goal], given = [dt], {
                    out = before + dt * (goal - before)
                });
            }
            Equation::TrailBack { signal, carried } => {
                let ([mut signal, mut carried], []) = arena.borrow([signal, carried], []);
                lanewise!(write = [signal, carried], given = [dt], {
                    let both = signal + carried;
                    (signal, carried) = (dt * both, ((1.0 - dt) * both).flush());
                });
            }
            Equation::TakeCarried { signal, carried } => {
                let ([mut signal, mut carried], []) = arena.borrow([signal, carried], []);
                lanewise!(write = [signal, carried], {
                    (signal, carried) = (signal + carried, carried.constant(0.0))
                });
            }
        }
    }

    #[inline(always)]
    fn input_product(
        &mut self,
        product: &Product<T>,
        rows: Range<usize>,
        columns: Range<usize>,
        transposed: bool,
    ) {
        let inputs = self.feed.inputs.part(rows, columns);
        product.run_with(
            &mut self.arena,
            if transposed { inputs.transposed() } else { inputs },
            self.threads,
        );
    }

    #[inline(never)]
    fn visit(&mut self, visit: &Visit<T>) {
        let (signal, total_inputs, states, mut votes, mut lag);
        (votes, lag) = (None, None);
        if let Some([balance, turnout]) = &visit.votes {
            let ([written, balance], [x, y, turnout]) =
                self.arena.borrow([&visit.signal, balance], [&visit.x, &visit.y, turnout]);
            (signal, total_inputs, states, votes) = (written, x, y, Some(Votes { balance, turnout }));
        } else if let Some([activated, carried]) = &visit.lag {
            let ([written, carried], [x, y, activated]) =
                self.arena.borrow([&visit.signal, carried], [&visit.x, &visit.y, activated]);
            let time_step = self.model.clock.time_step;
            (signal, total_inputs, states, lag) =
                (written, x, y, Some(Lag { activated, carried, time_step }));
        } else {
            ([signal], [total_inputs, states]) = self.arena.borrow([&visit.signal], [&visit.x, &visit.y]);
        }
        let (node, feed) = (&self.model.topology.nodes[visit.node], self.feed);
        let targets = feed.targets(node, visit.tick);
        let mut step = BackwardStep {
            layer: &node.layer,
            total_inputs,
            states,
            targets,
            receives: visit.receives,
            signal,
            votes,
            lag,
            feed,
        };
        self.error += self.rule.expect("a plan with rule steps is run with a rule").step(&mut step);
    }
}
