//! Borrowed two-dimensional views, with their bounds checked once.

use std::ops::Range;

use nalgebra::{DMatrixView, Dyn, U1};

use crate::real::{Precision, Real};

#[inline(always)]
pub(crate) const fn padded<T>(columns: usize) -> usize {
    Precision::of::<T>().padded(columns)
}

#[inline(always)]
pub(crate) const fn stride_for<T>(columns: usize) -> usize {
    Precision::of::<T>().stride_for(columns)
}

#[inline(always)]
#[track_caller]
fn assert_reaches(len: usize, rows: usize, stride: usize, last_row: usize) {
    let end = rows.wrapping_sub(1).checked_mul(stride).and_then(|start| start.checked_add(last_row));
    assert!(end.is_some_and(|end| end <= len) || rows == 0, "a view does not fit its slice");
}

/// A table of values that the engine lends to an activation, a loss or a rule.
///
/// For a layer's values there is one row per case and one column per unit. Compute on views with
/// [`lanewise!`](crate::lanewise), or row by row with plain slices.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub(super) values: &'a [T],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl<'a, T: Real> View<'a, T> {
    pub(crate) const EMPTY: Self = Self { values: &[], rows: 0, columns: 0, stride: 0 };

    /// With a `stride` of 0, one row stands for all. Padding may hold anything, the next row included.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(values: &'a [T], rows: usize, columns: usize, stride: usize) -> Self {
        assert_reaches(values.len(), rows, stride, padded::<T>(columns));
        Self { values, rows, columns, stride }
    }

    /// Whole cache lines, as one row.
    #[inline(always)]
    pub(crate) fn flat(values: &'a [T]) -> Self {
        Self::packed(values, 1, values.len())
    }

    /// Rows of whole cache lines, which fill the slice.
    #[inline(always)]
    pub(crate) fn packed(values: &'a [T], rows: usize, columns: usize) -> Self {
        assert!(rows.checked_mul(columns) == Some(values.len()) && columns == padded::<T>(columns));
        Self { values, rows, columns, stride: columns }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    #[track_caller]
    pub fn row(&self, row: usize) -> &'a [T] {
        assert!(row < self.rows, "row {row} of a view of {}", self.rows);
        &self.values[row * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub(crate) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let values = &self.values[rows.start * self.stride + columns.start..];
        Self::new(values, rows.len(), columns.len(), self.stride)
    }

    #[inline(always)]
    pub(crate) fn values_and_stride(&self) -> (&'a [T], usize) {
        (self.values, self.stride)
    }

    /// The transpose as a matrix view, which is how nalgebra's column-major order reads the same memory.
    pub(crate) fn as_transposed_matrix(self) -> DMatrixView<'a, T> {
        let Self { values, rows, columns, stride } = self;
        DMatrixView::from_slice_with_strides_generic(values, Dyn(columns), Dyn(rows), U1, Dyn(stride))
    }
}

/// A [`View`] that can be written.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    pub(super) values: &'a mut [T],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl<'a, T: Real> ViewMut<'a, T> {
    pub(crate) const fn empty() -> Self {
        Self { values: &mut [], rows: 0, columns: 0, stride: 0 }
    }

    /// Whole cache lines, as one row.
    #[inline(always)]
    pub(crate) fn flat(values: &'a mut [T]) -> Self {
        let len = values.len();
        Self::packed(values, 1, len)
    }

    /// As [`View::packed`].
    #[inline(always)]
    pub(crate) fn packed(values: &'a mut [T], rows: usize, columns: usize) -> Self {
        View::packed(values, rows, columns);
        Self { values, rows, columns, stride: columns }
    }

    /// Kernels may overwrite each row's padding.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn new(values: &'a mut [T], rows: usize, columns: usize, stride: usize) -> Self {
        assert!(stride >= padded::<T>(columns), "the padded rows of a view overlap");
        assert_reaches(values.len(), rows, stride, padded::<T>(columns));
        Self { values, rows, columns, stride }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    #[track_caller]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        assert!(row < self.rows, "row {row} of a view of {}", self.rows);
        &mut self.values[row * self.stride..][..self.columns]
    }

    /// Fills the whole slice, padding and all, so it is for views that have their slice to themselves.
    #[inline(always)]
    pub(crate) fn fill(&mut self, value: T) {
        self.values.fill(value);
    }

    /// The same values, to read.
    #[inline(always)]
    pub fn as_view(&self) -> View<'_, T> {
        View { values: self.values, rows: self.rows, columns: self.columns, stride: self.stride }
    }

    /// The same values for a shorter time, to pass on without giving up `self`.
    #[inline(always)]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { values: self.values, rows: self.rows, columns: self.columns, stride: self.stride }
    }

    #[inline(always)]
    pub(crate) fn into_view(self) -> View<'a, T> {
        View { values: self.values, rows: self.rows, columns: self.columns, stride: self.stride }
    }
}
