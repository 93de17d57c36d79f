//! Passes that start where the last one ended.

use std::ops::Range;

use super::plan::Plan;
use crate::data::State;
use crate::program::Program;
use crate::{Error, Real, Result};

/// Checks that a state is fresh, or for this net and so many cases.
#[inline]
pub(crate) fn check_state<T>(program: &Program, state: &State<T>, cases: usize) -> Result<()> {
    let shape = program.carried().map(|(_, operation)| operation.units);
    if state.ticks.is_empty() || (state.ticks.len() == cases && state.shape.iter().copied().eq(shape)) {
        return Ok(());
    }
    let (cases, shape) = (state.ticks.len(), &state.shape);
    let what = format!("a state that has run with {cases} cases and layers of {shape:?} units");
    Err(Error::unsupported(what, "the same again, or a reset"))
}

/// Gives a state that has not yet run its initial values.
#[inline(never)]
pub(crate) fn prepare_state<T: Real>(program: &Program, state: &mut State<T>, cases: usize) {
    if !state.ticks.is_empty() {
        return;
    }
    state.shape.clear();
    for (_, operation) in program.carried() {
        state.shape.push(operation.units);
        let initial = T::of(operation.initial.unwrap_or_default());
        state.values.extend(std::iter::repeat_n(initial, operation.units));
    }
    let width = state.values.len();
    (1..cases).for_each(|_| state.values.extend_from_within(..width));
    state.ticks.resize(cases, 0);
}

/// The cases of a [prepared](prepare_state) state that a chunk goes on from, and is left in.
pub(crate) struct Carried<'a, T> {
    pub state: &'a mut State<T>,
    pub first: usize,
}

impl<T: Real> Carried<'_, T> {
    /// Pairs each of a case's carried values with its place in the scratch space at the given tick.
    #[inline]
    fn exchange(
        &mut self,
        plan: &Plan,
        case: usize,
        tick: usize,
        mut copy: impl FnMut(&mut [T], Range<usize>),
    ) {
        let mut at = (self.first + case) * (self.state.values.len() / self.state.ticks.len());
        for range in plan.carried.iter().map(|slots| slots.row(tick, case)) {
            copy(&mut self.state.values[at..][..range.len()], range.clone());
            at += range.len();
        }
    }

    /// Fills tick 0. Returns the ticks that the furthest case has run; the others have ended.
    #[inline(never)]
    pub(super) fn recall(&mut self, plan: &Plan, scratch: &mut [T]) -> usize {
        (0..plan.key.cases).for_each(|case| {
            self.exchange(plan, case, 0, |kept, range| scratch[range].copy_from_slice(kept))
        });
        self.state.ticks[self.first..][..plan.key.cases].iter().copied().max().unwrap_or(0)
    }

    /// Keeps the tick at which each case ends.
    #[inline(never)]
    pub(super) fn remember(&mut self, plan: &Plan, scratch: &[T], feed: &super::Feed<T>) {
        for case in 0..plan.key.cases {
            self.exchange(plan, case, feed.end_of(case), |kept, range| kept.copy_from_slice(&scratch[range]));
            self.state.ticks[self.first + case] += feed.end_of(case);
        }
    }
}
