//! Formulas over the gates of a layer, which follow each other in a row with no padding between them.

use std::marker::PhantomData;
use std::ptr::null_mut;

use super::lanewise::{Formula, Job, run};
use super::{View, ViewMut, padded};
use crate::real::Real;

/// [`lanewise!`](crate::lanewise) for a formula that writes [`Gate`]s. Those of one row must be named in their order.
macro_rules! gatewise {
    ($($formula:tt)*) => { $crate::lanewise!(@by $crate::kernel::map_gates, [], $($formula)*) };
}
pub(crate) use gatewise;

/// Some columns of a [`ViewMut`]. Its last vector may reach into the next gate, so it cannot be a slice.
pub(crate) struct Gate<'a, T> {
    first: *mut T,
    shape: (usize, usize),
    stride: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Real> ViewMut<'a, T> {
    /// Its first columns as so many gates. It must reach over the last one's padding.
    #[inline(always)]
    pub(crate) fn gates<const COUNT: usize>(self, units: usize) -> [Gate<'a, T>; COUNT] {
        assert!((COUNT - 1) * units + padded::<T>(units) <= padded::<T>(self.columns));
        let (first, shape, stride) = (self.values.as_mut_ptr(), (self.rows, units), self.stride);
        std::array::from_fn(|gate| Gate {
            first: first.wrapping_add(gate * units),
            shape,
            stride,
            borrow: PhantomData,
        })
    }
}

impl<'a, T: Real> View<'a, T> {
    /// As [`ViewMut::gates`].
    #[inline(always)]
    pub(crate) fn gates<const COUNT: usize>(self, units: usize) -> [Self; COUNT] {
        assert!((COUNT - 1) * units + padded::<T>(units) <= padded::<T>(self.columns));
        std::array::from_fn(|gate| Self { values: &self.values[gate * units..], columns: units, ..self })
    }
}

/// A gate's last vector writes back what it found in the next gate. If that has not had its turn, it follows at once.
#[inline(always)]
pub(crate) fn map_gates<T: Real, F: Formula<WRITES, READS>, const WRITES: usize, const READS: usize>(
    formula: F,
    writes: [&mut Gate<'_, T>; WRITES],
    reads: [&View<'_, T>; READS],
) {
    let shape @ (rows, columns) = writes[0].shape;
    assert!(
        writes.iter().all(|gate| gate.shape == shape)
            && reads.iter().all(|view| (view.rows, view.columns) == shape)
    );
    let to = std::array::from_fn(|at| (writes[at].first, writes[at].stride));
    let from = std::array::from_fn(|at| (reads[at].values.as_ptr(), reads[at].stride));
    run::<_, _, WRITES, READS, true>(&Job { formula, rows, columns, to, from, sum: null_mut() });
}
