//! Where each tick's rows lie in a chunk.

use crate::kernel::Span;

/// A value has a row for each case at tick 0, and then one for each case that is still running at each later tick.
/// Those are always the first few, so a case keeps its place.
#[derive(Clone, Copy)]
pub(crate) struct Ticks<'a> {
    pub cases: usize,
    /// The last one.
    pub last: usize,
    /// The first row of each tick, and then the number of rows. It is empty if no case ends before the others.
    pub(super) starts: &'a [usize],
}

impl Ticks<'_> {
    #[inline(always)]
    pub(super) fn even(cases: usize, last: usize) -> Self {
        Self { cases, last, starts: &[] }
    }

    #[inline(always)]
    pub(super) fn start(&self, tick: usize) -> usize {
        if self.starts.is_empty() { tick * self.cases } else { self.starts[tick] }
    }

    /// The rows of all the ticks after tick 0.
    #[inline(always)]
    pub(super) fn rows(&self) -> usize {
        self.start(self.last + 1) - self.cases
    }

    #[inline(always)]
    pub(super) fn span(&self, tick: usize) -> Span {
        Span::new(self.start(tick - 1), self.start(tick), self.start(tick + 1) - self.start(tick))
    }

    /// The ticks from `first` on whose rows follow each other, as do the same cases' rows a tick before. Returns their
    /// span and the tick after them.
    #[inline(always)]
    pub(super) fn run_from(&self, first: usize, last: usize) -> (Span, usize) {
        let follows_an_end = |&tick: &usize| self.span(tick).rows() < self.start(tick) - self.start(tick - 1);
        let end =
            if self.starts.is_empty() { last } else { (first..last).find(follows_an_end).unwrap_or(last) }
                + 1;
        (Span::new(self.start(first - 1), self.start(first), self.start(end) - self.start(first)), end)
    }

    /// The last tick worth computing for a value that needs so many more to reach an output.
    #[inline(always)]
    pub(super) fn last_for(&self, idle: usize) -> usize {
        self.last.saturating_sub(idle).max(1)
    }
}
