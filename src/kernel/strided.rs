//! A caller's matrix as it lies, in any layout and with no padding.

use std::marker::PhantomData;
use std::ops::Range;

use nalgebra::{Dim, Matrix, Storage, StorageMut};

use super::{Pair, View, count};
use crate::real::Real;

/// A matrix that is read one value at a time, so its transpose is free.
///
/// It holds a pointer, because what lies between its rows or columns may be someone else's to write.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a, T> {
    pub(super) first: *const T,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it stands for a borrow of numbers.
unsafe impl<T: Real> Send for Strided<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Real> Sync for Strided<'_, T> {}

impl<'a, T: Real> Strided<'a, T> {
    #[inline(always)]
    fn new(first: *const T, (rows, columns): Pair, (row_stride, column_stride): Pair) -> Self {
        Self { first, rows, columns, row_stride, column_stride, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn of_rows(values: &'a [T], rows: usize, columns: usize) -> Self {
        assert!(rows.checked_mul(columns) == Some(values.len()));
        Self::new(values.as_ptr(), (rows, columns), (columns, 1))
    }

    pub(crate) fn of_matrix<R: Dim, C: Dim>(matrix: &'a Matrix<T, R, C, impl Storage<T, R, C>>) -> Self {
        Self::new(matrix.data.ptr(), matrix.shape(), matrix.strides())
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize, column: usize) -> T {
        assert!(row < self.rows && column < self.columns);
        // SAFETY: every value within the shape is borrowed.
        unsafe { *self.first.add(row * self.row_stride + column * self.column_stride) }
    }

    /// Its only row.
    #[inline(always)]
    pub(crate) fn as_row(&self) -> &'a [T] {
        assert!((self.rows, self.column_stride) == (1, 1));
        // SAFETY: every value within the shape is borrowed.
        unsafe { std::slice::from_raw_parts(self.first, self.columns) }
    }

    /// Copies every value, with these strides along rows and columns.
    #[inline]
    pub(crate) fn copy_to(self, to: &mut [T], (down, across): Pair) {
        let Self { first, rows, columns, row_stride, column_stride, .. } = self;
        assert!(rows > 0 && columns > 0 && (rows - 1) * down + (columns - 1) * across < to.len());
        // SAFETY: every value within the shape is borrowed, and the last place has been checked.
        unsafe {
            for row in 0..rows {
                let (to, from) = (to.as_mut_ptr().add(row * down), first.add(row * row_stride));
                count!(column < columns, 1, *to.add(column * across) = *from.add(column * column_stride));
            }
        }
    }

    #[inline(always)]
    pub(crate) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let first =
            self.first.wrapping_add(rows.start * self.row_stride + columns.start * self.column_stride);
        Self { first, rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        Self::new(self.first, (self.columns, self.rows), (self.column_stride, self.row_stride))
    }
}

impl<'a, T: Real> From<View<'a, T>> for Strided<'a, T> {
    #[inline(always)]
    fn from(view: View<'a, T>) -> Self {
        Self::new(view.values.as_ptr(), (view.rows, view.columns), (view.stride, 1))
    }
}

/// A [`Strided`] matrix that nothing else can reach, so that it may be written.
pub(crate) struct StridedMut<'a, T>(pub(super) Strided<'a, T>);

impl<'a, T: Real> StridedMut<'a, T> {
    pub(crate) fn of_rows(values: &'a mut [T], rows: usize, columns: usize) -> Self {
        assert!(rows.checked_mul(columns) == Some(values.len()));
        Self(Strided::new(values.as_mut_ptr(), (rows, columns), (columns, 1)))
    }

    pub(crate) fn of_matrix<R: Dim, C: Dim>(
        matrix: &'a mut Matrix<T, R, C, impl StorageMut<T, R, C>>,
    ) -> Self {
        let (shape, strides) = (matrix.shape(), matrix.strides());
        Self(Strided::new(matrix.data.ptr_mut(), shape, strides))
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    /// Takes one lane of a view of nets side by side.
    #[inline]
    pub(crate) fn copy_from_lane(&mut self, view: View<T>, lane: usize, lanes: usize) {
        let Strided { first, rows, columns, row_stride, column_stride, .. } = self.0;
        assert!(lane < lanes && (view.rows, view.columns) == (rows, columns * lanes));
        // SAFETY: every value within the shape is ours to write, and the view reaches over its own.
        unsafe {
            for row in 0..rows {
                let (to, from) = (
                    first.cast_mut().add(row * row_stride),
                    view.values.as_ptr().add(row * view.stride + lane),
                );
                count!(column < columns, 1, *to.add(column * column_stride) = *from.add(column * lanes));
            }
        }
    }

    /// Gives away the first rows, as to a thread.
    pub(crate) fn split_off_rows(&mut self, rows: usize) -> Self {
        let whole = self.0;
        self.0 = whole.part(rows..whole.rows, 0..whole.columns);
        Self(whole.part(0..rows, 0..whole.columns))
    }

    pub(crate) fn part(&mut self, rows: Range<usize>, columns: Range<usize>) -> StridedMut<'_, T> {
        StridedMut(self.0.part(rows, columns))
    }
}
