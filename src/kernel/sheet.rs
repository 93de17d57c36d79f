//! A block that owns its values.

use nalgebra::DMatrix;

use super::block::{Block, BlockMut, Strided, stride_for};
use super::buffer::Buffer;
use super::transpose::copy_rows;
use crate::real::Real;

#[derive(Clone)]
pub(crate) struct Sheet<T> {
    values: Buffer<T>,
    rows: usize,
    columns: usize,
}

impl<T: Real> Sheet<T> {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: Buffer::zeros(rows * stride_for::<T>(columns)), rows, columns }
    }

    pub(crate) fn of_matrix(matrix: &DMatrix<T>) -> Self {
        let mut sheet = Self::zeros(matrix.nrows(), matrix.ncols());
        copy_rows(matrix.into(), &mut sheet.values, stride_for::<T>(sheet.columns));
        sheet
    }

    pub(crate) fn to_matrix(&self) -> DMatrix<T> {
        // The rows of the transpose are nalgebra's columns.
        let mut matrix = DMatrix::zeros(self.rows, self.columns);
        copy_rows(Strided::from(self.block()).transposed(), matrix.as_mut_slice(), self.rows);
        matrix
    }

    pub(crate) fn block(&self) -> Block<'_, T> {
        Block::new(&self.values, self.rows, self.columns, stride_for::<T>(self.columns))
    }

    pub(crate) fn block_mut(&mut self) -> BlockMut<'_, T> {
        BlockMut::new(&mut self.values, self.rows, self.columns, stride_for::<T>(self.columns))
    }

    pub(crate) fn row_block(&self, row: usize) -> Block<'_, T> {
        self.block().part(row..row + 1, 0..self.columns)
    }

    pub(crate) fn row_block_mut(&mut self, row: usize) -> BlockMut<'_, T> {
        let stride = stride_for::<T>(self.columns);
        BlockMut::new(&mut self.values[row * stride..][..stride], 1, self.columns, stride)
    }
}
