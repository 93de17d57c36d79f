//! A left factor that comes from outside the engine's own buffers.

use std::ops::Range;

use nalgebra::DMatrix;

use super::block::{Block, Strided};
use super::sparse::SparseView;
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
        Self::Dense(Strided::new(row, (1, row.len()), (0, 1)))
    }

    pub(crate) fn of_matrix(matrix: &'a DMatrix<T>) -> Self {
        Self::Dense(Strided::new(matrix.as_slice(), matrix.shape(), matrix.strides()))
    }

    #[inline(always)]
    pub(crate) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.part(rows, columns)),
            Self::Sparse(sparse) => Self::Sparse(sparse.part(rows, columns)),
        }
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.transposed()),
            Self::Sparse(sparse) => Self::Sparse(sparse.transposed()),
        }
    }
}

impl<'a, T> From<Block<'a, T>> for Factor<'a, T> {
    #[inline(always)]
    fn from(block: Block<'a, T>) -> Self {
        Self::Dense(block.into())
    }
}
