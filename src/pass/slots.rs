//! Where each slot of a chunk lies in the scratch space.

use std::ops::Range;

use super::plan::Plan;
use crate::kernel::{Slot, Space, View};
use crate::real::{Precision, Real};

/// The slots of one value, or of its signal. They follow each other, so that one product can sum a weight's gradient
/// over all ticks.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub precision: Precision,
    pub space: Space,
    pub start: usize,
    pub first_tick: usize,
    pub cases: usize,
    pub units: usize,
    pub stride: usize,
}

impl Slots {
    /// Where one case's values lie.
    #[inline]
    pub(super) fn row(&self, tick: usize, case: usize) -> Range<usize> {
        let start = self.start + ((tick - self.first_tick) * self.cases + case) * self.stride;
        start..start + self.units
    }

    pub(super) fn at(&self, tick: usize) -> Slot {
        self.over(tick..tick + 1)
    }

    /// Several ticks as one slot, with the cases of each tick together.
    pub(super) fn over(&self, ticks: Range<usize>) -> Slot {
        let (start, shape) = (self.row(ticks.start, 0).start, (ticks.len() * self.cases, self.units));
        Slot::new(self.precision, self.space, start, shape, self.stride)
    }

    /// Several ticks as one slot with a row per tick.
    pub(super) fn by_tick(&self, ticks: Range<usize>) -> Slot {
        let (start, whole) = (self.row(ticks.start, 0).start, self.cases * self.stride);
        Slot::new(self.precision, self.space, start, (ticks.len(), whole), whole)
    }
}

/// The states that a forward pass has left. An iterative net's start at tick 0.
pub(crate) struct States<'a, T> {
    pub(super) scratch: &'a [T],
    pub(super) plan: &'a Plan,
}

impl<'a, T: Real> States<'a, T> {
    /// `false` if any dense input was a NaN or an infinity. Such a value spoils the sum of every unit that its
    /// layer feeds, even through a weight of 0, so one unit per layer tells, and the inputs need no second pass.
    #[inline(always)]
    pub(crate) fn inputs_were_finite(&self, cases: usize) -> bool {
        let is_finite =
            |sums: &Slots| (0..cases).all(|case| self.scratch[sums.start + case * sums.stride].is_finite());
        self.plan.fed_sums.iter().all(is_finite)
    }

    /// The first case's outputs at the last tick, layer by layer.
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
        let slots @ &Slots { cases, units, stride, .. } = &self.plan.states[node];
        View::new(&self.scratch[slots.row(ticks.start, 0).start..], ticks.len() * cases, units, stride)
    }
}
