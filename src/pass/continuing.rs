//! Passes that start where the last one ended.

use super::feed::Feed;
use super::model::Model;
use super::slots::Results;
use crate::data::State;
use crate::error::{Error, Result};
use crate::real::Real;
use crate::topology::{Integration, Node};

impl<T: Real> Model<T> {
    fn computed_nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.topology.nodes.iter().filter(|node| !node.is_input())
    }

    /// The pieces of a case's memory in order: each one's layer, and its value before the first tick.
    pub(crate) fn memory_pieces(&self) -> impl Iterator<Item = (&Node, f64)> + Clone {
        self.computed_nodes().flat_map(|node| {
            let total = (node.layer.integration == Integration::TotalInput).then_some((node, 0.0));
            [(node, node.layer.initial_state)].into_iter().chain(total)
        })
    }

    /// Checks that a state is fresh, or for this net and so many cases.
    pub(crate) fn check_state(&self, state: &State<T>, cases: usize) -> Result<()> {
        let shape = self.memory_pieces().map(|(node, _)| node.size());
        if state.ticks.is_empty() || (state.ticks.len() == cases && state.shape.iter().copied().eq(shape)) {
            return Ok(());
        }
        let what = format!(
            "a state that has run with {} cases and layers of {:?} units",
            state.ticks.len(),
            state.shape
        );
        Err(Error::Unsupported { what, needs: "the same again, or a reset" })
    }

    /// Gives a state that has not yet run its initial values.
    pub(crate) fn prepare(&self, state: &mut State<T>, cases: usize) {
        if state.ticks.is_empty() {
            let initial =
                self.memory_pieces().flat_map(|(node, value)| std::iter::repeat_n(T::of(value), node.size()));
            (0..cases).for_each(|_| state.values.extend(initial.clone()));
            state.shape.clear();
            state.shape.extend(self.memory_pieces().map(|(node, _)| node.size()));
            state.ticks.resize(cases, 0);
        }
    }

    /// Whether no unit's state differs by `tolerance` or more between two memories of one case.
    pub(crate) fn states_are_within(&self, tolerance: f64, first: &State<T>, second: &State<T>) -> bool {
        let mut pairs = first.values.iter().zip(&second.values);
        self.computed_nodes().all(|node| {
            let is_near = pairs.by_ref().take(node.size()).all(|(&a, &b)| (a - b).as_f64().abs() < tolerance);
            if node.layer.integration == Integration::TotalInput {
                pairs.nth(node.size() - 1);
            }
            is_near
        })
    }

    /// Cases that run side by side share each tick's gain, so those that go on must be due the same gains.
    pub(super) fn check_in_step(&self, state: &State<T>, ticks: impl Iterator<Item = usize>) -> Result<()> {
        let memory = state;
        let going_on = memory.ticks.iter().zip(ticks).filter(|&(_, more)| more > 0).map(|(&done, _)| done);
        let (least, most) =
            (going_on.min().unwrap_or(usize::MAX), memory.ticks.iter().copied().max().unwrap_or(0));
        let to_come = self.clock.gains.get(least..).unwrap_or_default();
        if least >= most || to_come.iter().all(|&gain| gain == to_come[0]) {
            return Ok(());
        }
        Err(Error::Unsupported {
            what: format!("going on side by side after {least} and after {most} ticks"),
            needs: "gains that have stopped changing by then, or a state for each case",
        })
    }

    /// Pairs each piece of each case's memory with its place in the scratch space at the given tick.
    fn exchange(
        &self,
        (state, first): (&mut State<T>, usize),
        feed: &Feed<T>,
        results: &Results,
        tick: impl Fn(usize) -> usize,
        mut copy: impl FnMut(&mut [T], std::ops::Range<usize>),
    ) {
        let memory = state;
        let width = memory.values.len() / memory.ticks.len();
        for (position, mut values) in memory.values.chunks_mut(width).skip(first).take(feed.cases).enumerate()
        {
            for range in
                self.computed_nodes().flat_map(|node| results.memory_of(node, tick(position), position))
            {
                copy(values.split_off_mut(..range.len()).expect("the state has been checked"), range);
            }
            memory.ticks[first + position] += tick(position);
        }
    }

    #[inline(never)]
    pub(super) fn recall(
        &self,
        (state, first): (&mut State<T>, usize),
        feed: &Feed<T>,
        results: &Results,
        scratch: &mut [T],
    ) {
        self.exchange(
            (state, first),
            feed,
            results,
            |_| 0,
            |piece, range| scratch[range].copy_from_slice(piece),
        );
    }

    #[inline(never)]
    pub(super) fn remember(
        &self,
        (state, first): (&mut State<T>, usize),
        feed: &Feed<T>,
        results: &Results,
        scratch: &[T],
    ) {
        self.exchange(
            (state, first),
            feed,
            results,
            |position| feed.end_of(position),
            |piece, range| piece.copy_from_slice(&scratch[range]),
        );
    }
}
