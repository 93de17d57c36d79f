//! A left factor that comes from outside the engine's own buffers.

use std::ops::Range;

use super::sparse::SparseView;
use super::{Pair, Scratch, Strided, View, ViewMut, copy_rows, line, stride_for};
use crate::real::Real;

/// The left factor of a product.
#[derive(Clone, Copy)]
pub(crate) enum Factor<'a, T> {
    Dense(Strided<'a, T>),
    Sparse(SparseView<'a, T>),
}

impl<'a, T: Real> Factor<'a, T> {
    #[inline(always)]
    pub(crate) fn of_row(row: &'a [T]) -> Self {
        Self::Dense(Strided::of_rows(row, 1, row.len()))
    }

    #[inline(always)]
    pub(crate) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.part(rows, columns)),
            Self::Sparse(sparse) => Self::Sparse(sparse.part(rows, columns)),
        }
    }

    pub(crate) fn rows(self) -> usize {
        match self {
            Self::Dense(dense) => dense.rows,
            Self::Sparse(sparse) => sparse.rows.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize, column: usize) -> T {
        match self {
            Self::Dense(dense) => dense.get(row, column),
            Self::Sparse(sparse) => sparse.get(row, column),
        }
    }

    /// Copies the part that starts at this row and column.
    #[inline(never)]
    pub(crate) fn copy_to(&self, mut out: ViewMut<T>, (first, left): Pair) {
        for row in 0..out.rows() {
            let values = out.row_mut(row);
            match self {
                Self::Dense(dense) if dense.column_stride == 1 => values.copy_from_slice(
                    dense.part(first + row..first + row + 1, left..left + values.len()).as_row(),
                ),
                _ => (left..).zip(values).for_each(|(column, value)| *value = self.get(first + row, column)),
            }
        }
    }

    /// The stored values of a row, each after its column.
    pub(crate) fn row(self, row: usize) -> Vec<f64> {
        let entries: Vec<_> = match self {
            Self::Dense(dense) => (0..dense.columns).map(|at| (at, dense.get(row, at))).collect(),
            Self::Sparse(sparse) => {
                sparse.entries(row).iter().map(|&(at, value)| (at as usize, value)).collect()
            }
        };
        entries.into_iter().flat_map(|(column, value)| [column as f64, value.as_f64()]).collect()
    }

    /// The same values in the layout that is quickest for products with so many `receivers`.
    ///
    /// In a matrix stored by columns, a tile touches a cache line in each, and it does so again for every few
    /// receivers. A copy by rows pays if they are many, or if each column is on a page of its own. A product cannot
    /// read a matrix that is stored by neither.
    #[inline(always)]
    pub(crate) fn arranged_for(self, receivers: usize, copy: &'a mut Option<Scratch<T>>) -> Self {
        const PAGE: usize = 4096;
        let Self::Dense(matrix @ Strided { rows, columns, row_stride, column_stride, .. }) = self else {
            return self;
        };
        let pays =
            rows >= line::<T>() && receivers >= if column_stride * size_of::<T>() >= PAGE { 48 } else { 192 };
        if column_stride == 1 || (row_stride == 1 && !pays) {
            return self;
        }
        let stride = stride_for::<T>(columns);
        let copy = copy.insert(Scratch::new(rows * stride)).values();
        copy_rows(matrix, copy, stride);
        View::new(copy, rows, columns, stride).into()
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.transposed()),
            Self::Sparse(sparse) => Self::Sparse(sparse.transposed()),
        }
    }
}

impl<'a, T: Real> From<View<'a, T>> for Factor<'a, T> {
    #[inline(always)]
    fn from(view: View<'a, T>) -> Self {
        Self::Dense(view.into())
    }
}
