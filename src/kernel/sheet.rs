//! A block that owns its values.

use nalgebra::DMatrix;

use super::block::{Block, BlockMut, stride_for};
use super::buffer::{Buffer, with_scratch};
use super::threads::Threads;
use super::transpose::transpose;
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
        copy_rows(matrix, &mut sheet.values, stride_for::<T>(sheet.columns));
        sheet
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

/// Copies a matrix, which nalgebra stores by columns, into rows that start `stride` apart.
#[inline(never)]
pub(crate) fn copy_rows<T: Real>(matrix: &DMatrix<T>, values: &mut [T], stride: usize) {
    const BAND: usize = 64;
    let ((rows, columns), from) = (matrix.shape(), matrix.as_slice());
    // Whole bands by vectors. The last column has no padding to read, so the rest go one value at a time.
    let whole = if columns >= 4 { rows - rows % BAND } else { 0 };
    with_scratch(whole.min(BAND) * stride_for::<T>(columns), |band: &mut [T]| {
        for first in (0..whole).step_by(BAND) {
            let mut band = BlockMut::new(band, BAND, columns, stride_for::<T>(columns));
            transpose(band.reborrow(), Block::new(&from[first..], columns, BAND, rows), Threads::One);
            (0..BAND).for_each(|row| {
                values[(first + row) * stride..][..columns].copy_from_slice(band.row_mut(row))
            });
        }
    });
    for row in whole..rows {
        (0..columns).for_each(|column| values[row * stride + column] = from[column * rows + row]);
    }
}
