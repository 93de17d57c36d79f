//! The element-wise formulas that several parts of the engine need, so that each is compiled once.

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

    /// Copies the listed rows of a table. A row that it does not have gives zeros.
    #[inline(never)]
    pub(crate) fn gather(&mut self, table: View<T>, rows: &[usize]) {
        assert!((self.rows, self.columns) == (rows.len(), table.columns));
        let (mut to, stride) = (self.values.as_mut_ptr(), self.stride);
        // SAFETY: each vector starts within a row of both views.
        dispatch!(simd => unsafe {
            for &row in rows {
                let (from, is_there) = (table.values.as_ptr().wrapping_add(row.wrapping_mul(table.stride)), row < table.rows);
                count!(column < table.columns, width_of::<_, T>(simd), {
                    let zero = Lanes::<(_, T)>::splat(simd, T::zero());
                    let values = if is_there { Lanes::load(simd, from.add(column)) } else { zero };
                    values.store(to.add(column));
                });
                to = to.wrapping_add(stride);
            }
        });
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
