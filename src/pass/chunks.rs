//! How cases are cut into chunks, which run one at a time, and into parts, which threads share.

use std::cmp::Reverse;
use std::ops::Range;

use super::model::Model;
use crate::data::{Cases, Timeline};
use crate::kernel::threads::even_ranges;
use crate::kernel::{Rows, Threads, line, with_indices};
use crate::real::Real;

impl<T: Real> Model<T> {
    /// The vector multiply-adds of one forward pass, at the widest level.
    #[inline]
    pub(crate) fn work(&self, cases: usize, ticks: usize) -> usize {
        (self.topology.len / line::<T>()).saturating_mul(cases).saturating_mul(ticks)
    }

    /// Cuts cases into chunks whose states stay in cache, so that memory does not grow with their number.
    #[inline]
    pub(crate) fn chunks(
        &self,
        cases: usize,
        ticks: usize,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
        let bytes_per_case = self.topology.breadth * ticks * size_of::<T>();
        if cases <= 120 && cases * bytes_per_case <= 1 << 17 {
            return even_ranges(cases, 1);
        }
        // Each chunk reads all the weights once, so a net that overflows the cache needs longer chunks.
        let weights = self.topology.len * size_of::<T>();
        let most = if weights > 1 << 19 { 384 } else { 120 };
        let in_cache = (weights.max(1 << 17) / bytes_per_case).clamp(48, most);
        let in_memory = ((1 << 24) / bytes_per_case).max(1);
        even_ranges(cases, cases.div_ceil(in_cache.min(in_memory)))
    }

    /// Visits every chunk. `ticks` is the length of the longest case.
    #[inline(always)]
    pub(super) fn for_each_chunk(&self, cases: Cases<T>, ticks: usize, mut visit: impl FnMut(Cases<T>)) {
        match &cases.dataset.timeline {
            // Carried states and repeats know their cases by their places, so those keep their order.
            Some(timeline) if cases.state.is_none() && cases.repeats.is_empty() => {
                self.by_length(timeline, cases, &mut visit)
            }
            _ => self.chunks(cases.len(), ticks).for_each(|chunk| visit(cases.part(chunk))),
        }
    }

    /// Every sequence in a chunk runs for as long as the longest, so sequences of similar length go together.
    #[inline(never)]
    fn by_length(&self, timeline: &Timeline, cases: Cases<T>, visit: &mut dyn FnMut(Cases<T>)) {
        const MOST_SORTED: usize = 1 << 12;
        // One more chunk costs about as much, per tick, as this many more cases would.
        let overhead = 6 + 1_500 / self.work(1, 1);
        for cases in
            even_ranges(cases.len(), cases.len().div_ceil(MOST_SORTED)).map(|range| cases.part(range))
        {
            with_indices(cases.len(), |order| {
                order.iter_mut().zip(cases.chosen.iter()).for_each(|(place, case)| *place = case);
                order.sort_unstable_by_key(|&case| (Reverse(timeline.ticks_of(case)), case));
                let (sorted, mut first) = (Cases { chosen: Rows::Listed(order), ..cases }, 0);
                while first < order.len() {
                    let (longest, mut idle) = (timeline.ticks_of(order[first]), 0);
                    let is_worth_keeping = |&&case: &&usize| {
                        idle += longest - timeline.ticks_of(case);
                        idle <= overhead * timeline.ticks_of(case)
                    };
                    let group = sorted
                        .part(first..first + order[first..].iter().take_while(is_worth_keeping).count());
                    self.chunks(group.len(), longest).for_each(|chunk| visit(group.part(chunk)));
                    first += group.len();
                }
            });
        }
    }

    /// Into how many parts the cases are cut for threads. Each part has a gradient of its own, and these are
    /// added in order. The count depends on shapes alone, so the bits do not depend on the threads.
    #[inline]
    pub(super) fn parts(&self, cases: usize, ticks: usize) -> usize {
        // For large nets that addition would cost too much, so their products are shared by panels instead.
        if self.topology.len * size_of::<T>() > 1 << 20 {
            return 1;
        }
        let most = (cases * ticks / 320).min(cases / 12).min(self.work(cases, ticks) >> 17).clamp(1, 16);
        1 << most.ilog2()
    }

    /// For forward passes: the threads that share the chunks, and those that share one chunk's products.
    #[inline]
    pub(crate) fn threads_for_chunks(&self, cases: usize, ticks: usize) -> (Threads, Threads) {
        let threads = Threads::All.if_worth(self.work(cases, ticks));
        if self.chunks(cases, ticks).len() >= 2 * threads.count() {
            (threads, Threads::One)
        } else {
            (Threads::One, threads)
        }
    }
}
