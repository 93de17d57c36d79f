//! A matrix that owns its values, laid out for the kernels.

use nalgebra::DMatrix;

use super::{Buffer, Strided, View, ViewMut, copy_rows, stride_for};
use crate::real::Real;

#[derive(Clone)]
pub(crate) struct PaddedMatrix<T> {
    values: Buffer<T>,
    rows: usize,
    columns: usize,
}

impl<T: Real> PaddedMatrix<T> {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: Buffer::zeros(rows * stride_for::<T>(columns)), rows, columns }
    }

    pub(crate) fn of_matrix(matrix: &DMatrix<T>) -> Self {
        let mut padded = Self::zeros(matrix.nrows(), matrix.ncols());
        copy_rows(Strided::of_matrix(matrix), &mut padded.values, stride_for::<T>(padded.columns));
        padded
    }

    pub(crate) fn view(&self) -> View<'_, T> {
        View::new(&self.values, self.rows, self.columns, stride_for::<T>(self.columns))
    }

    pub(crate) fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(&mut self.values, self.rows, self.columns, stride_for::<T>(self.columns))
    }

    pub(crate) fn row_view(&self, row: usize) -> View<'_, T> {
        self.view().part(row..row + 1, 0..self.columns)
    }

    pub(crate) fn row_view_mut(&mut self, row: usize) -> ViewMut<'_, T> {
        let stride = stride_for::<T>(self.columns);
        ViewMut::new(&mut self.values[row * stride..][..stride], 1, self.columns, stride)
    }
}
