//! Which rows of a dataset make each sequence, and how long each row lasts.

use std::ops::Range;

use crate::error::{Result, within_limit};

/// The most ticks that one case may last.
pub(super) const MOST_TICKS: usize = 1 << 31;

/// An event's times, in ticks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub most: usize,
    /// From this tick on, a criterion may end it.
    pub least: usize,
    pub grace: usize,
}

impl Span {
    pub(crate) const ONE_TICK: Self = Self { most: 1, least: usize::MAX, grace: 0 };
}

#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The first row of each case, and then the number of rows.
    pub starts: Vec<usize>,
    pub spans: Vec<Span>,
    /// For each row, the ticks of its case up to its end. An event that would start after the limit lasts none.
    pub ends: Vec<usize>,
    /// The tick at which any case ends.
    pub limit: usize,
    /// Whether the events are as long as a net made them, which may be too short for its inputs to arrive.
    pub is_measured: bool,
}

impl Timeline {
    pub(super) fn new(limit: usize) -> Self {
        Self { starts: vec![0], spans: Vec::new(), ends: Vec::new(), limit, is_measured: false }
    }

    /// The events and the ticks so far of the case that is being added.
    pub(super) fn elapsed(&self) -> (usize, usize) {
        let ends = &self.ends[self.starts[self.cases()]..];
        (ends.len(), ends.last().copied().unwrap_or(0))
    }

    pub(super) fn push(&mut self, span: Span) {
        self.ends.push(self.elapsed().1.saturating_add(span.most).min(self.limit));
        self.spans.push(span);
    }

    pub(super) fn end_case(&mut self) {
        self.starts.push(self.spans.len());
    }

    /// Cases of these rows, which are to follow each other. Without a timeline each row lasts one tick.
    pub(super) fn of_rows(old: Option<&Self>, cases: &[Range<usize>]) -> Self {
        let mut new = Self::new(old.map_or(usize::MAX, |old| old.limit));
        for rows in cases {
            rows.clone().for_each(|row| new.push(old.map_or(Span::ONE_TICK, |old| old.spans[row])));
            new.end_case();
        }
        Self { is_measured: old.is_some_and(|old| old.is_measured), ..new }
    }

    pub(super) fn select(&self, cases: &[usize]) -> Self {
        Self::of_rows(Some(self), &cases.iter().map(|&case| self.rows_of(case)).collect::<Vec<_>>())
    }

    /// Follows a change of the spans or of the limit.
    pub(crate) fn recount(&mut self) -> Result<()> {
        *self = self.select(&Vec::from_iter(0..self.cases()));
        within_limit("ticks in a sequence", MOST_TICKS, self.ends.iter().copied().max().unwrap_or(0) as u128)
    }

    pub(crate) fn cases(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn rows_of(&self, case: usize) -> Range<usize> {
        self.starts[case]..self.starts[case + 1]
    }

    pub(crate) fn ticks_of(&self, case: usize) -> usize {
        self.ends[self.starts[case + 1] - 1]
    }

    /// The ticks of a case, counted from 0, at which one of its rows is in force.
    #[inline]
    pub(crate) fn ticks_at(&self, case: usize, row: usize) -> Range<usize> {
        if row == self.starts[case] { 0..self.ends[row] } else { self.ends[row - 1]..self.ends[row] }
    }

    /// Puts the longest cases first.
    pub(crate) fn sort(&self, cases: &mut [usize]) {
        cases.sort_unstable_by_key(|&case| (std::cmp::Reverse(self.ticks_of(case)), case));
    }

    /// Long sequences run a window at a time, so memory sets them no limit. But their work must stay in proportion
    /// to their events.
    pub(crate) fn check_length(&self) -> Result<()> {
        (0..self.cases()).try_for_each(|case| {
            let most = (100 * self.rows_of(case).len()).max(100_000);
            within_limit("ticks in a sequence of so few events", most, self.ticks_of(case) as u128)
        })
    }

    /// The rows of a case that end after its first `skipped` ticks, each with the ticks from there to its end.
    pub(crate) fn ends_after(&self, case: usize, skipped: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.rows_of(case);
        let first = rows.start + self.ends[rows.clone()].partition_point(|&end| end <= skipped);
        (first..rows.end).map(move |row| (row, self.ends[row] - skipped))
    }

    /// Pairs places with the ticks of a case after the first `skipped`, until either run out. Each comes with the row
    /// in force, and whether error counts.
    #[inline(always)]
    pub(crate) fn unfold(
        &self,
        case: usize,
        skipped: usize,
        places: &mut impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, usize, bool),
    ) {
        for (row, end) in self.ends_after(case, skipped) {
            let (ticks, grace) = (self.ticks_at(case, row).len(), self.spans[row].grace);
            for tick in ticks.saturating_sub(end)..ticks {
                let Some(place) = places.next() else { return };
                visit(place, row, tick >= grace);
            }
        }
    }
}
