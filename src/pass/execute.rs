//! Running one chunk: finding its plan, and lending that the buffers.

use super::cache::{Cache, cache_for};
use super::gradient::RowsOn;
use super::plan::{Goal, Key};
use super::run::Pass;
use super::{BackwardRule, Carried, Feed, States};
use crate::Real;
use crate::kernel::{Arena, Tally, Threads, keep_cache, reinterpret};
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
    pub rows_on: Option<&'a mut RowsOn>,
    /// The gains' gradient. It is empty if that is not wanted.
    pub gains: &'a mut [f64],
    /// For nets side by side: the error, and then the gains' gradient if that is wanted.
    pub tallies: &'a mut [Tally],
}

/// Is shown a chunk's values and signals, and the gradient so far.
pub(crate) type AfterChunk<'a, T> = dyn Fn(&Feed<T>, &States<T>, &[T]) + Sync + 'a;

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
    read(&cache.states(feed));
    keep_cache(cache);
}

/// Runs a chunk as far as the goal, and returns the error.
#[inline(never)]
pub(super) fn learn<T: Real>(
    model: &Model<T>,
    feed: &Feed<T>,
    carried: Option<Carried<T>>,
    back: &mut Backward<T>,
    after: Option<&AfterChunk<T>>,
) -> f64 {
    let (error, mut cache) = execute(model, feed, carried, back.threads, Some(back));
    after.inspect(|after| after(feed, &cache.states(feed), back.gradient));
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
    let goal = back.as_ref().map_or(Goal::STATES, |back| back.goal);
    let key = Key { continues: carried.is_some(), has_gains, ..Key::new(model, feed, goal) };
    let mut cache = cache_for(model, key);
    let Cache { plans, scratch } = &mut *cache;
    let (plan, scratch) = (&mut plans[0], reinterpret(scratch));
    carried.iter_mut().for_each(|carried| carried.recall(plan, scratch, feed));
    let (rule, draw, transposed, gradient, rows_on, gains, tallies) =
        back.map_or_else(Default::default, |back| {
            (
                Some(back.rule),
                back.draw,
                back.transposed,
                &mut *back.gradient,
                back.rows_on.as_deref_mut(),
                &mut *back.gains,
                &mut *back.tallies,
            )
        });
    let arena = Arena::new([scratch, gradient], [model.parameters(), transposed]);
    let mut pass =
        Pass { model, feed, threads, arena, rule, gains, tallies, rows_on, draw, ticks_before, error: 0.0 };
    plan.stages.iter_mut().for_each(|stage| pass.run(stage));
    let error = pass.error;
    carried.iter_mut().for_each(|carried| carried.remember(plan, scratch, feed));
    (error, cache)
}
