//! Whole algorithms on lanes, for work that is not element-wise.

use fearless_simd::prelude::*;

use super::level::dispatch;
use super::{Lanes, View, ViewMut, Width};
use crate::real::Real;

/// Code that is written once and compiled for every vector width. All that it calls on lanes must be
/// `#[inline(always)]`, or it will be compiled without the level's instructions.
pub(crate) trait Routine<T: Real> {
    /// `zero` is where the other lanes come from.
    fn run<W: Width<Real = T>>(self, zero: Lanes<W>);
}

#[inline(never)]
pub(crate) fn run_routine<T: Real>(routine: impl Routine<T>) {
    #[inline(always)]
    fn enter<S: Simd, T: Real>(simd: S, routine: impl Routine<T>) {
        routine.run(Lanes::<(S, T)>::splat(simd, T::zero()));
    }
    dispatch!(simd => enter(simd, routine));
}

impl<W: Width> Lanes<W> {
    /// `value` in every lane.
    #[inline(always)]
    pub(crate) fn all(self, value: W::Real) -> Self {
        Self::splat(self.0.token(), value)
    }

    /// Values that start on a cache line, as whole vectors.
    #[inline(always)]
    pub(crate) fn vectors(self, values: &[W::Real]) -> &[Self] {
        assert!(size_of::<Self>() == Self::LEN * size_of::<W::Real>());
        assert!(values.as_ptr().cast::<Self>().is_aligned());
        // SAFETY: a vector is its numbers and a token without bytes, and `self` shows that the token is due.
        unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len() / Self::LEN) }
    }

    /// The vectors that hold a row's values. Kernels write no padding beyond these, so the rest may be stale.
    #[inline(always)]
    pub(crate) fn vectors_of_row<'a>(self, view: View<'a, W::Real>, row: usize) -> &'a [Self] {
        self.vectors(&view.values[row * view.stride..][..view.columns.next_multiple_of(Self::LEN)])
    }

    /// [`vectors`](Self::vectors) to write.
    #[inline(always)]
    pub(crate) fn vectors_mut(self, values: &mut [W::Real]) -> &mut [Self] {
        let len = self.vectors(values).len();
        // SAFETY: as in `vectors`.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), len) }
    }

    /// [`vectors_of_row`](Self::vectors_of_row) to write.
    #[inline(always)]
    pub(crate) fn vectors_of_row_mut<'a>(self, view: &'a mut ViewMut<W::Real>, row: usize) -> &'a mut [Self] {
        self.vectors_mut(&mut view.values[row * view.stride..][..view.columns.next_multiple_of(Self::LEN)])
    }

    /// 1 in the lanes of a row's last vector that hold values, and 0 in its padding.
    #[inline(always)]
    pub(crate) fn last_of(self, columns: usize) -> Self {
        Self(SimdBase::from_fn(self.0.token(), |lane| Real::of(f64::from(lane <= (columns - 1) % Self::LEN))))
    }

    /// The sum of the lanes, in every lane.
    #[inline(always)]
    pub(crate) fn total(self) -> Self {
        self.all(self.0.reduce_sum())
    }

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> W::Real {
        self.0.as_slice()[lane % Self::LEN]
    }

    #[inline(always)]
    pub(crate) fn set_lane(&mut self, lane: usize, value: W::Real) {
        self.0.as_mut_slice()[lane % Self::LEN] = value;
    }

    /// One bit for each lane in which `self > limit`.
    #[inline(always)]
    pub(crate) fn lanes_above(self, limit: Self) -> u64 {
        self.0.simd_gt(limit.0).to_bitmask()
    }

    #[inline(always)]
    pub(crate) fn greatest(self) -> W::Real {
        self.0.reduce_max()
    }
}
