//! The element-wise formulas that several parts of the engine need, so that each is compiled once.

use fearless_simd::Simd;

use super::lanes::width_of;
use super::level::dispatch;
use super::view::{View, ViewMut};
use super::{Lanes, Tally, count, tallied};
use crate::{Real, lanewise};

impl<T: Real> ViewMut<'_, T> {
    pub(crate) fn copy_from(&mut self, from: View<T>) {
        self.scaled_from(1.0, from);
    }

    pub(crate) fn scaled_from(&mut self, factor: f64, from: View<T>) {
        let mut out = self.reborrow();
        lanewise!(write = [out], read = [from], given = [factor], { out = factor * from });
    }

    pub(crate) fn magnitudes_from(&mut self, from: View<T>) {
        let mut out = self.reborrow();
        lanewise!(write = [out], read = [from], { out = from.abs() });
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        let mut out = self.reborrow();
        lanewise!(write = [out], given = [factor], { out *= factor });
    }

    /// Adds all the rows of `terms`, in order, to its one row or else to zeros.
    #[inline(always)]
    pub(crate) fn sum_rows(&mut self, terms: &View<T>, adds: bool) {
        #[inline(never)]
        fn run<T: Real>(out: *mut T, terms: &View<T>, adds: bool) {
            // SAFETY: the shapes agree, and each vector starts within a row.
            dispatch!(simd => unsafe {
                let (width, mut column) = (width_of::<_, T>(simd), 0);
                while column + 3 * width < terms.columns {
                    sum_columns::<_, T, 4>(simd, out, terms, column, adds);
                    column += 4 * width;
                }
                while column < terms.columns {
                    sum_columns::<_, T, 1>(simd, out, terms, column, adds);
                    column += width;
                }
            })
        }
        assert!((self.rows, self.columns) == (1, terms.columns));
        run(self.values.as_mut_ptr(), terms, adds);
    }

    pub(crate) fn product_from(&mut self, from: View<T>, factors: View<T>) {
        let mut out = self.reborrow();
        lanewise!(write = [out], read = [from, factors], { out = from * factors });
    }

    pub(crate) fn multiply_by(&mut self, factors: View<T>) {
        let mut out = self.reborrow();
        lanewise!(write = [out], read = [factors], { out *= factors });
    }
}

impl<T: Real> View<'_, T> {
    /// The sum of the elements' products.
    pub(crate) fn dot(self, other: View<T>, tally: Option<&mut Tally>) -> f64 {
        let own = self;
        tallied!(tally, write = [], read = [own, other], { own * other })
    }
}

/// # Safety
/// `out` and each row of `terms` must reach over so many vectors from `column` on.
#[inline(always)]
unsafe fn sum_columns<S: Simd, T: Real, const VECTORS: usize>(
    simd: S,
    out: *mut T,
    terms: &View<T>,
    column: usize,
    adds: bool,
) {
    let (width, mut sums) = (Lanes::<(S, T)>::LEN, [Lanes::<(S, T)>::splat(simd, T::zero()); VECTORS]);
    // SAFETY: the caller's promise.
    unsafe {
        let (out, mut row) = (out.add(column), terms.values.as_ptr().add(column));
        count!(
            v < VECTORS,
            1,
            if adds {
                sums[v] = Lanes::load(simd, out.add(v * width))
            }
        );
        count!(done < terms.rows, 1, {
            count!(v < VECTORS, 1, sums[v] += Lanes::<(S, T)>::load(simd, row.add(v * width)));
            row = row.wrapping_add(terms.stride);
        });
        count!(v < VECTORS, 1, sums[v].store(out.add(v * width)));
    }
}
