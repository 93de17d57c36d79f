//! Where each value of a chunk lies in the scratch space.

use std::ops::Range;

use super::Ticks;
use super::plan::Plan;
use crate::kernel::{Slot, Space, View};
use crate::real::{Precision, Real};

/// The rows of one value, or of its signal, for all ticks. They follow each other, so that one product can take many.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub precision: Precision,
    pub space: Space,
    pub start: usize,
    /// The rows that [`Ticks`] counts but it lacks: those of tick 0, in a layered net.
    pub skipped: usize,
    pub rows: usize,
    pub units: usize,
    pub stride: usize,
}

impl Slots {
    /// Where one row's values lie.
    #[inline]
    pub(super) fn row(&self, row: usize) -> Range<usize> {
        let start = self.start + (row - self.skipped) * self.stride;
        start..start + self.units
    }

    pub(super) fn part(&self, rows: Range<usize>) -> Slot {
        Slot::new(
            self.precision,
            self.space,
            self.row(rows.start).start,
            (rows.len(), self.units),
            self.stride,
        )
    }

    pub(super) fn all(&self) -> Slot {
        self.part(self.skipped..self.skipped + self.rows)
    }

    /// Its first row, so many times over.
    pub(super) fn repeated(&self, rows: usize) -> Slot {
        let stride = if rows == 1 { self.precision.padded(self.units) } else { 0 };
        Slot::new(self.precision, self.space, self.start, (rows, self.units), stride)
    }

    /// Some ticks, with one long row for each.
    pub(super) fn by_tick(&self, cases: usize, ticks: Range<usize>) -> Slot {
        let (start, whole) = (self.row(ticks.start * cases).start, cases * self.stride);
        Slot::new(self.precision, self.space, start, (ticks.len(), whole), whole)
    }
}

/// The states that a forward pass has left. An iterative net's start at tick 0.
pub(crate) struct States<'a, T> {
    pub(super) scratch: &'a [T],
    pub(super) plan: &'a Plan,
    pub(super) ticks: &'a Ticks<'a>,
}

impl<'a, T: Real> States<'a, T> {
    /// `false` if any dense input was a NaN or an infinity. Such a value spoils the sum of every unit that its
    /// layer feeds, even through a weight of 0, so one unit per layer tells, and the inputs need no second pass.
    /// With gates or inputs that lag, it is always `false`.
    #[inline(always)]
    pub(crate) fn inputs_were_finite(&self, cases: usize) -> bool {
        let is_finite = |&(start, stride): &(usize, usize)| {
            (0..cases).all(|case| self.scratch[start + case * stride].is_finite())
        };
        self.plan.fed_sums.as_ref().is_some_and(|sums| sums.iter().all(is_finite))
    }

    /// For inputs that are clamped: the first case's outputs at the last tick, layer by layer.
    #[inline(always)]
    pub(crate) fn first_outputs(&self) -> impl Iterator<Item = &'a [T]> {
        self.plan.first_outputs.iter().map(|range| &self.scratch[range.clone()])
    }

    #[inline(always)]
    pub(crate) fn copy_first_outputs(&self, mut output: &mut [T]) {
        for layer in self.first_outputs() {
            output.split_off_mut(..layer.len()).expect("a place for each output").copy_from_slice(layer);
        }
    }

    /// A layer's states, with the cases of each tick together.
    #[inline]
    pub(crate) fn over(&self, node: usize, ticks: Range<usize>) -> View<'a, T> {
        let (slots, [first, end]) =
            (&self.plan.states[node], [ticks.start, ticks.end].map(|tick| self.ticks.start(tick)));
        View::new(&self.scratch[slots.row(first).start..], end - first, slots.units, slots.stride)
    }
}
