//! Finite numbers stored row by row, ready for the kernels.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView, Dyn};

use crate::error::{Error, Result, same_size};
use crate::kernel::{Block, first_not_finite, line};
use crate::real::Real;

/// Rows follow each other without padding. A spare cache line at the end lets the last be read by vectors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table<T> {
    values: Vec<T>,
    rows: usize,
    columns: usize,
}

impl<T: Real> Table<T> {
    fn new(what: &str, mut values: Vec<T>, rows: usize, columns: usize) -> Result<Self> {
        if let Some(at) = first_not_finite(&values) {
            return Err(not_finite(what, at / columns, at % columns, values[at]));
        }
        values.resize(rows * columns + line::<T>(), T::zero());
        Ok(Self { values, rows, columns })
    }

    pub(crate) fn filled(rows: usize, columns: usize, value: T) -> Self {
        Self { values: vec![value; rows * columns + line::<T>()], rows, columns }
    }

    /// The first row sets the width.
    pub(crate) fn from_rows<'a>(what: &str, rows: impl Iterator<Item = &'a [T]> + Clone) -> Result<Self> {
        let columns = rows.clone().next().map_or(0, <[T]>::len);
        let mut count = 0;
        for row in rows.clone() {
            same_size(format_args!("number of {what} in row {count}"), columns, row.len())?;
            count += 1;
        }
        let mut values = Vec::with_capacity(count * columns + line::<T>());
        rows.for_each(|row| values.extend_from_slice(row));
        Self::new(what, values, count, columns)
    }

    #[inline(never)]
    pub(crate) fn from_matrix(what: &str, matrix: &DMatrix<T>) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        let mut values = vec![T::zero(); rows * columns + line::<T>()];
        // A few rows at a time, so that the rows being written stay in cache.
        for first in (0..rows).step_by(64) {
            for (column, from) in matrix.as_slice().chunks_exact(rows).enumerate() {
                for row in first..rows.min(first + 64) {
                    values[row * columns + column] = from[row];
                }
            }
        }
        Self::new(what, values, rows, columns)
    }

    /// The listed rows, which may repeat.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::filled(rows.len(), self.columns, T::zero());
        for (to, &from) in rows.iter().enumerate() {
            selected.row_mut(to).copy_from_slice(self.row(from));
        }
        selected
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub(crate) fn block(&self) -> Block<'_, T> {
        self.run(0..self.rows)
    }

    #[inline(always)]
    pub(crate) fn run(&self, rows: Range<usize>) -> Block<'_, T> {
        Block::new(&self.values[rows.start * self.columns..], rows.len(), self.columns, self.columns)
    }

    /// The first row, `rows` times over.
    #[inline(always)]
    pub(crate) fn repeated(&self, rows: usize) -> Block<'_, T> {
        Block::new(&self.values, rows, self.columns, 0)
    }

    pub(crate) fn view(&self) -> DMatrixView<'_, T, Dyn, Dyn> {
        DMatrixView::from_slice_with_strides(&self.values, self.rows, self.columns, self.columns, 1)
    }
}

fn not_finite<T: Real>(what: &str, row: usize, column: usize, value: T) -> Error {
    Error::NotFinite { what: what.into(), row, column, value: value.as_f64() }
}

pub(crate) fn check_finite<T: Real>(what: &str, matrix: &DMatrix<T>) -> Result<()> {
    match first_not_finite(matrix.as_slice()) {
        None => Ok(()),
        Some(at) => Err(not_finite(what, at % matrix.nrows(), at / matrix.nrows(), matrix[at])),
    }
}

#[inline(always)]
pub(crate) fn check_finite_row<T: Real>(what: &str, row: &[T]) -> Result<()> {
    match first_not_finite(row) {
        None => Ok(()),
        Some(at) => Err(not_finite(what, 0, at, row[at])),
    }
}
