//! Layer normalisation (Ba, Kiros and Hinton, 2016): `x = γ·ŝ + β`, where `ŝ` has mean 0 and variance 1 over the units.

use super::Cell;
use crate::kernel::{Lanes, Routine, View, ViewMut, Width, run_routine};
use crate::real::Real;

/// It is added to the variance, as in PyTorch.
pub(crate) const VARIANCE_FLOOR: f64 = 1e-5;

pub(crate) struct Normalise;

impl<T: Real> Cell<T> for Normalise {
    fn forward(&self, [x, ..]: [ViewMut<T>; 3], reads: [View<T>; 3]) {
        run_routine(Forward(x, reads));
    }

    fn backward(&self, writes: [ViewMut<T>; 3], [s, scales, _]: [View<T>; 3]) {
        run_routine(Backward(writes, [s, scales]));
    }
}

/// One case's sums.
struct Row<'a, W: Width> {
    s: &'a [Lanes<W>],
    /// 1 in the last vector's lanes that are units.
    last: Lanes<W>,
    mean: Lanes<W>,
    /// One over the standard deviation.
    factor: Lanes<W>,
}

impl<'a, W: Width> Row<'a, W> {
    #[inline(always)]
    fn new(zero: Lanes<W>, sums: View<'a, W::Real>, row: usize) -> Self {
        let (s, last, share) =
            (zero.vectors_of_row(sums, row), zero.last_of(sums.columns()), 1.0 / sums.columns() as f64);
        let (mut row, mut sum, mut squares) = (Self { s, last, mean: zero, factor: zero + 1.0 }, zero, zero);
        for at in 0..s.len() {
            sum += row.standard(at);
        }
        row.mean = sum.total() * share;
        for at in 0..s.len() {
            squares += row.standard(at) * row.standard(at);
        }
        Self { factor: 1.0 / squares.total().mul_add(share, VARIANCE_FLOOR).sqrt(), ..row }
    }

    /// Zeroes the padding, if this is the last vector.
    #[inline(always)]
    fn real(&self, at: usize, values: Lanes<W>) -> Lanes<W> {
        if at + 1 == self.s.len() { self.last.if_above(0.0, values, 0.0) } else { values }
    }

    /// One vector of `ŝ`.
    #[inline(always)]
    fn standard(&self, at: usize) -> Lanes<W> {
        self.real(at, (self.s[at] - self.mean) * self.factor)
    }
}

/// It writes `x`, and reads `s`, `γ` and `β`.
struct Forward<'a, 'b, T>(ViewMut<'a, T>, [View<'b, T>; 3]);

impl<T: Real> Routine<T> for Forward<'_, '_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(self, zero: Lanes<W>) {
        let Self(mut x, [s, scales, shifts]) = self;
        let (scales, shifts) = (zero.vectors_of_row(scales, 0), zero.vectors_of_row(shifts, 0));
        for case in 0..s.rows() {
            let row = Row::new(zero, s, case);
            for (at, x) in zero.vectors_of_row_mut(&mut x, case).iter_mut().enumerate() {
                *x = row.standard(at).mul_add(scales[at], shifts[at]);
            }
        }
    }
}

/// It writes the signal and each case's gradient for `γ` and for `β`, and reads `s` and `γ`.
struct Backward<'a, 'b, T>([ViewMut<'a, T>; 3], [View<'b, T>; 2]);

impl<T: Real> Routine<T> for Backward<'_, '_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(self, zero: Lanes<W>) {
        let Self([mut signals, mut for_scales, mut for_shifts], [s, scales]) = self;
        let (scales, share) = (zero.vectors_of_row(scales, 0), 1.0 / s.columns() as f64);
        for case in 0..s.rows() {
            let (row, signal) = (Row::new(zero, s, case), zero.vectors_of_row_mut(&mut signals, case));
            let (for_scales, for_shifts) = (
                zero.vectors_of_row_mut(&mut for_scales, case),
                zero.vectors_of_row_mut(&mut for_shifts, case),
            );
            // Moving one sum moves the mean and the variance too, so those two parts of the signal come off.
            let (mut level, mut tilt) = (zero, zero);
            for at in 0..signal.len() {
                for_shifts[at] = row.real(at, signal[at]);
                for_scales[at] = for_shifts[at] * row.standard(at);
                (level, tilt) =
                    (for_shifts[at].mul_add(scales[at], level), for_scales[at].mul_add(scales[at], tilt));
            }
            let (level, tilt) = (level.total() * share, tilt.total() * share);
            for (at, signal) in signal.iter_mut().enumerate() {
                *signal = row
                    .real(at, (*signal * scales[at] - level - row.standard(at) * tilt) * row.factor)
                    .flush();
            }
        }
    }
}
