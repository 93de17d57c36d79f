//! Passes that start where the last one ended.

use std::ops::Range;

use super::Feed;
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
    /// The most ticks by which the state moves on.
    pub most_ticks: usize,
}

impl<'a, T: Real> Carried<'a, T> {
    /// The state is left where each case ends.
    #[inline(always)]
    pub(crate) fn new(state: &'a mut State<T>, first: usize) -> Self {
        Self { state, first, most_ticks: usize::MAX }
    }

    /// Pairs each of a case's carried values with its place in the scratch space, in the given row.
    #[inline]
    fn exchange(
        &mut self,
        plan: &Plan,
        case: usize,
        row: usize,
        mut copy: impl FnMut(&mut [T], Range<usize>),
    ) {
        let mut at = (self.first + case) * plan.carried.iter().map(|slots| slots.units).sum::<usize>();
        for range in plan.carried.iter().map(|slots| slots.row(row)) {
            copy(&mut self.state.values[at..][..range.len()], range.clone());
            at += range.len();
        }
    }

    /// The ticks that the furthest of so many cases has run. The others have ended.
    #[inline]
    pub(super) fn ticks(&self, cases: usize) -> usize {
        self.state.ticks[self.first..][..cases].iter().copied().max().unwrap_or(0)
    }

    /// Fills tick 0.
    #[inline(never)]
    pub(super) fn recall(&mut self, plan: &Plan, scratch: &mut [T], feed: &Feed<T>) {
        for case in 0..feed.ticks.cases {
            self.exchange(plan, case, case, |kept, range| scratch[range].copy_from_slice(kept));
        }
    }

    /// Keeps the tick at which each case ends.
    #[inline(never)]
    pub(super) fn remember(&mut self, plan: &Plan, scratch: &[T], feed: &Feed<T>) {
        for case in 0..feed.ticks.cases {
            let end = feed.end_of(case).min(self.most_ticks);
            self.exchange(plan, case, feed.ticks.start(end) + case, |kept, range| {
                kept.copy_from_slice(&scratch[range])
            });
            self.state.ticks[self.first + case] += end;
        }
    }
}
