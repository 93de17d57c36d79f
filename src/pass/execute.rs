//! Running one chunk: finding its plan, and lending that the buffers.

use super::cache::{Cache, cache_for};
use super::plan::{Goal, Key};
use super::run::Pass;
use super::{BackwardRule, Carried, Feed, States};
use crate::Real;
use crate::kernel::{Arena, SimdLevel, Tally, Threads, keep_cache, reinterpret};
use crate::model::Model;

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
    let (_, mut cache) = execute(model, feed, carried, threads, None);
    read(&States { plan: &cache.plans[0], scratch: reinterpret(&mut cache.scratch), ticks: &feed.ticks });
    keep_cache(cache);
}

/// Runs a chunk as far as the goal, and returns the error.
#[inline(never)]
pub(super) fn learn<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    carried: Option<Carried<T>>,
    back: &mut Backward<T>,
) -> f64 {
    let (error, cache) = execute(model, feed, carried, back.threads, Some(back));
    keep_cache(cache);
    error
}

/// Returns the error, and the cache with the plan first and its values. That is to be put back with `keep_cache`.
#[inline(always)]
pub(super) fn execute<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    mut carried: Option<Carried<T>>,
    threads: Threads,
    back: Option<&mut Backward<T>>,
) -> (f64, Box<Cache>) {
    let (ticks, ticks_before) =
        (&feed.ticks, carried.as_ref().map_or(0, |carried| carried.ticks(feed.ticks.cases)));
    let has_gains = model.is_iterative()
        && (model.topology().side_by_side.is_some()
            || back.as_ref().is_some_and(|back| !back.gains.is_empty())
            || model.clock().has_gains(ticks_before, ticks.last));
    // Sequences of many lengths share a few plans.
    let round = |rows: usize| rows.next_multiple_of((rows.next_power_of_two() / 8).max(1));
    let key = Key {
        model: model.id(),
        cases: ticks.cases,
        rows: if ticks.last == 1 {
            ticks.cases
        } else if feed.clamped {
            ticks.rows()
        } else {
            round(ticks.rows())
        },
        goal: back.as_ref().map_or(Goal::STATES, |back| back.goal),
        clamped: feed.clamped,
        is_sequence: feed.is_sequence,
        continues: carried.is_some(),
        has_gains,
        level: SimdLevel::current(),
    };
    let mut cache = cache_for(model, key);
    let Cache { plans, scratch } = &mut *cache;
    let (plan, scratch) = (&mut plans[0], reinterpret(scratch));
    carried.iter_mut().for_each(|carried| carried.recall(plan, scratch, feed));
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
    let mut pass = Pass { model, feed, threads, arena, rule, gains, tallies, draw, ticks_before, error: 0.0 };
    plan.stages.iter_mut().for_each(|stage| pass.run(stage));
    let error = pass.error;
    carried.iter_mut().for_each(|carried| carried.remember(plan, scratch, feed));
    (error, cache)
}
