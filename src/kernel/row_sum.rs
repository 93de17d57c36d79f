//! The sum of a slot's rows, which is the gradient of biases.

use fearless_simd::Simd;

use super::lanes::width_of;
use super::level::dispatch;
use super::{Arena, Lanes, Slot, Span, count};
use crate::real::Real;

/// Adds the rows of `terms` in order, to zeros or to the one row of `out`.
pub(crate) struct RowSum {
    out: Slot,
    terms: Slot,
    adds: bool,
}

impl RowSum {
    pub(crate) fn new(out: Slot, terms: Slot, adds: bool) -> Self {
        assert!(out.writable && out.shape() == (1, terms.shape().1) && !out.is_shared_with([&terms]));
        Self { out, terms, adds }
    }

    /// A span picks the rows. With `goes_on`, it adds to `out` in any case.
    #[inline(always)]
    pub(crate) fn run<T: Real>(&self, arena: &mut Arena<T>, span: Option<&Span>, goes_on: bool) {
        #[inline(never)]
        fn sum<T: Real>(out: *mut T, terms: Terms<T>, adds: bool) {
            // SAFETY: `new` has checked the shapes, `locate` the bounds, and each vector starts within a row.
            dispatch!(simd => unsafe {
                let (width, mut column) = (width_of::<_, T>(simd), 0);
                while column + 3 * width < terms.columns {
                    sum_columns::<_, T, 4>(simd, out, &terms, column, adds);
                    column += 4 * width;
                }
                while column < terms.columns {
                    sum_columns::<_, T, 1>(simd, out, &terms, column, adds);
                    column += width;
                }
            })
        }
        let ((rows, columns), stride) = (self.terms.shape(), self.terms.stride as usize);
        let terms = Terms {
            first: arena.locate(&self.terms, span),
            rows: span.map_or(rows, Span::rows),
            columns,
            stride,
        };
        sum(arena.locate(&self.out, None), terms, self.adds || goes_on);
    }
}

struct Terms<T> {
    first: *const T,
    rows: usize,
    columns: usize,
    stride: usize,
}

/// # Safety
/// `out` and each row of `terms` must reach over so many vectors from `column` on.
#[inline(always)]
unsafe fn sum_columns<S: Simd, T: Real, const VECTORS: usize>(
    simd: S,
    out: *mut T,
    terms: &Terms<T>,
    column: usize,
    adds: bool,
) {
    let (width, mut sums) = (Lanes::<(S, T)>::LEN, [Lanes::<(S, T)>::splat(simd, T::zero()); VECTORS]);
    // SAFETY: the caller's promise.
    unsafe {
        let (out, mut row) = (out.add(column), terms.first.add(column));
        if adds {
            count!(v < VECTORS, 1, sums[v] = Lanes::load(simd, out.add(v * width)));
        }
        count!(done < terms.rows, 1, {
            count!(v < VECTORS, 1, sums[v] += Lanes::<(S, T)>::load(simd, row.add(v * width)));
            row = row.wrapping_add(terms.stride);
        });
        count!(v < VECTORS, 1, sums[v].store(out.add(v * width)));
    }
}
