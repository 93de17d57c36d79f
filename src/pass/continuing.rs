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

    /// Sets up a state that has not yet run, and checks that any other is for this net and so many cases.
    pub(crate) fn check_state(&self, state: &State<T>, cases: usize) -> Result<()> {
        let (memory, shape) = (&mut *state.memory(), self.memory_pieces().map(|(node, _)| node.size()));
        if memory.ticks.iter().all(|&ticks| ticks == 0) {
            let initial =
                self.memory_pieces().flat_map(|(node, value)| std::iter::repeat_n(T::of(value), node.size()));
            memory.values.clear();
            (0..cases).for_each(|_| memory.values.extend(initial.clone()));
            memory.shape.clear();
            memory.shape.extend(shape);
            memory.ticks.resize(cases, 0);
        } else if memory.ticks.len() != cases || !memory.shape.iter().copied().eq(shape) {
            let what = format!(
                "a state that has run with {} cases and layers of {:?} units",
                memory.ticks.len(),
                memory.shape
            );
            return Err(Error::Unsupported { what, needs: "the same again, or a reset" });
        }
        Ok(())
    }

    /// Whether no unit's state differs by `tolerance` or more between two memories of one case.
    pub(crate) fn states_are_within(&self, tolerance: f64, first: &State<T>, second: &State<T>) -> bool {
        let (first, second) = (first.memory(), second.memory());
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
        let memory = state.memory();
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
        state: &State<T>,
        feed: &Feed<T>,
        results: &Results,
        tick: impl Fn(usize) -> usize,
        mut copy: impl FnMut(&mut [T], std::ops::Range<usize>),
    ) {
        let memory = &mut *state.memory();
        let width = memory.values.len() / memory.ticks.len();
        for (position, mut values) in
            memory.values.chunks_mut(width).skip(feed.first_case()).take(feed.cases).enumerate()
        {
            for range in
                self.computed_nodes().flat_map(|node| results.memory_of(node, tick(position), position))
            {
                copy(values.split_off_mut(..range.len()).expect("the state has been checked"), range);
            }
            memory.ticks[feed.first_case() + position] += tick(position);
        }
    }

    #[inline(never)]
    pub(super) fn recall(&self, state: &State<T>, feed: &Feed<T>, results: &Results, scratch: &mut [T]) {
        self.exchange(state, feed, results, |_| 0, |piece, range| scratch[range].copy_from_slice(piece));
    }

    #[inline(never)]
    pub(super) fn remember(&self, state: &State<T>, feed: &Feed<T>, results: &Results, scratch: &[T]) {
        self.exchange(
            state,
            feed,
            results,
            |position| feed.end_of(position),
            |piece, range| piece.copy_from_slice(&scratch[range]),
        );
    }
}
