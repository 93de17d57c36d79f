//! How cases are cut into chunks, which run one at a time, and into parts, which threads share.

use std::ops::Range;

use crate::data::{Cases, Timeline};
use crate::kernel::threads::even_ranges;
use crate::kernel::{Rows, Scratch, Threads};
use crate::real::Real;
use crate::topology::Topology;

const MOST_PARTS: usize = 16;
const LEAST_IN_PART: usize = 12;

/// The vector multiply-adds of one forward pass, at the widest level.
#[inline]
pub(crate) fn work(topology: &Topology, cases: usize, ticks: usize) -> usize {
    (topology.read_len * topology.precision.size() / 64).saturating_mul(cases).saturating_mul(ticks)
}

/// Cuts cases into chunks whose states stay in cache, so that memory does not grow with their number.
#[inline]
pub(crate) fn chunks(
    topology: &Topology,
    cases: usize,
    ticks: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<> {
    let bytes_per_case = topology.breadth * ticks * topology.precision.size();
    if cases <= 120 && cases * bytes_per_case <= 1 << 17 {
        return even_ranges(cases, 1);
    }
    // Each chunk reads all the weights once, so a net that overflows the cache needs longer chunks.
    let weights = topology.read_len * topology.precision.size();
    let most = if weights > 1 << 19 { 384 } else { 120 };
    let in_cache = (weights.max(1 << 17) / bytes_per_case).clamp(48, most);
    let in_memory = ((1 << 24) / bytes_per_case).max(1);
    even_ranges(cases, cases.div_ceil(in_cache.min(in_memory)))
}

/// Visits every chunk. `ticks` is the length of the longest case.
#[inline(always)]
pub(crate) fn for_each_chunk<T: Real>(
    topology: &Topology,
    cases: &Cases<T>,
    ticks: usize,
    mut visit: impl FnMut(&Cases<T>),
) {
    match cases.sortable() {
        Some(timeline) => {
            by_length(topology, timeline, cases.chosen, &mut |sorted, chunk| {
                visit(&Cases { chosen: sorted, ..*cases }.part(chunk))
            });
        }
        _ => match chunks(topology, cases.len(), ticks) {
            // On a small net, even a copy of the cases shows.
            all if all.len() == 1 => visit(cases),
            all => all.for_each(|chunk| visit(&cases.part(chunk))),
        },
    }
}

/// Sequences go longest first, so that a chunk has no rows for those that have ended. Each chunk is visited as a range
/// of the sorted cases.
fn by_length(
    topology: &Topology,
    timeline: &Timeline,
    chosen: Rows,
    visit: &mut dyn FnMut(Rows, Range<usize>),
) {
    let mut numbers = Scratch::<usize>::new(chosen.len());
    let (order, mut first) = (sorted(timeline, chosen, &mut numbers), 0);
    while let Some(&longest) = order.get(first) {
        let count = chunks(topology, order.len() - first, timeline.ticks_of(longest))
            .next()
            .map_or(1, |chunk| chunk.len());
        visit(Rows::Listed(order), first..first + count);
        first += count;
    }
}

fn sorted<'a>(timeline: &Timeline, chosen: Rows, numbers: &'a mut Scratch<usize>) -> &'a [usize] {
    let order = numbers.values();
    order.iter_mut().zip(chosen.iter()).for_each(|(place, case)| *place = case);
    timeline.sort(order);
    order
}

#[inline]
pub(super) fn threads_for_sums(topology: &Topology, cases: usize, ticks: usize) -> Threads {
    Threads::All.if_worth(3 * work(topology, cases, ticks))
}

/// Into how many parts the cases are cut for threads. Each part has a gradient of its own, and these are
/// added in order. The count depends on shapes alone, so the bits do not depend on the threads.
pub(super) fn parts(topology: &Topology, cases: usize, ticks: usize) -> usize {
    // For large nets that addition would cost too much, so their products are shared by panels instead.
    if topology.read_len * topology.precision.size() > 1 << 20 {
        return 1;
    }
    let most = (cases * ticks / 320)
        .min(cases / LEAST_IN_PART)
        .min(work(topology, cases, ticks) >> 17)
        .min((1 << 28) / (topology.len * topology.precision.size()))
        .clamp(1, MOST_PARTS);
    1 << most.ilog2()
}

/// Lends the cases in an order, with the places at which their parts start and end. Sequences are sorted, so that each
/// part has similar lengths, and the parts have about as many ticks.
pub(super) fn with_parts<T: Real>(cases: &Cases<T>, parts: usize, work: &mut dyn FnMut(&Cases<T>, &[usize])) {
    let mut ends = [0; MOST_PARTS + 1];
    let Some(timeline) = cases.sortable() else {
        even_ranges(cases.len(), parts).zip(&mut ends[1..]).for_each(|(range, end)| *end = range.end);
        return work(cases, &ends[..=parts]);
    };
    let mut numbers = Scratch::<usize>::new(cases.len());
    let order = sorted(timeline, cases.chosen, &mut numbers);
    let (all, mut ticks, mut count) =
        (order.iter().map(|&case| timeline.ticks_of(case)).sum::<usize>(), 0, 0);
    for (at, &case) in order.iter().enumerate() {
        ticks += timeline.ticks_of(case);
        if ticks * parts >= all * (count + 1) && (at + 1 - ends[count] >= LEAST_IN_PART || ticks == all) {
            count += 1;
            ends[count] = at + 1;
        }
    }
    work(&Cases { chosen: Rows::Listed(order), ..*cases }, &ends[..=count]);
}

/// For forward passes: the threads that share the chunks, and those that share one chunk's products.
pub(crate) fn threads_for_chunks(topology: &Topology, cases: usize, ticks: usize) -> (Threads, Threads) {
    let threads = Threads::All.if_worth(work(topology, cases, ticks));
    let are_many = chunks(topology, cases, ticks).len() >= 2 * threads.count();
    if are_many { (threads, Threads::One) } else { (Threads::One, threads) }
}
