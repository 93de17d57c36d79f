//! Finite numbers stored row by row, ready for the kernels.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView, Dyn};

use crate::error::{Error, Result, index_below, same_size, within_limit};
use crate::kernel::{Strided, View, copy_rows, first_not_finite, line, padded, stride_for};
use crate::real::Real;

/// Rows are not padded, but a spare cache line at the end lets the last be read by vectors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Records<T> {
    values: Vec<T>,
    pub rows: usize,
    pub columns: usize,
    stride: usize,
}

impl<T: Real> Records<T> {
    pub(crate) fn filled(rows: usize, columns: usize, value: T) -> Self {
        let stride =
            if columns == padded::<T>(columns) && columns > 0 { stride_for::<T>(columns) } else { columns };
        Self { values: vec![value; rows * stride + line::<T>()], rows, columns, stride }
    }

    pub(crate) fn checked(self, what: &str) -> Result<Self> {
        match first_not_finite(&self.values) {
            None => Ok(self),
            Some(at) => Err(not_finite(what, at / self.stride, at % self.stride, self.values[at])),
        }
    }

    /// The first row sets the width.
    pub(crate) fn from_rows<'a>(what: &str, rows: impl Iterator<Item = &'a [T]> + Clone) -> Result<Self> {
        let columns = rows.clone().next().map_or(0, <[T]>::len);
        let mut count = 0;
        for row in rows.clone() {
            same_size(format_args!("number of {what} in row {count}"), columns, row.len())?;
            count += 1;
        }
        let mut table = Self::filled(count, columns, T::zero());
        rows.enumerate().for_each(|(number, row)| table.row_mut(number).copy_from_slice(row));
        table.checked(what)
    }

    pub(crate) fn from_matrix(what: &str, matrix: &DMatrix<T>) -> Result<Self> {
        let mut table = Self::filled(matrix.nrows(), matrix.ncols(), T::zero());
        copy_rows(Strided::of_matrix(matrix), &mut table.values, table.stride);
        table.checked(what)
    }

    /// One row per label, with a 1 in that label's column.
    pub(crate) fn one_hot(labels: &[usize], classes: usize) -> Result<Self> {
        within_limit("cases times classes", 1 << 31, labels.len().max(1) as u128 * classes as u128)?;
        let mut table = Self::filled(labels.len(), classes, T::zero());
        for (case, &label) in labels.iter().enumerate() {
            index_below(format_args!("label of case {case}"), classes, label)?;
            table.row_mut(case)[label] = T::one();
        }
        Ok(table)
    }

    pub(crate) fn cast<U: Real>(&self, what: &str) -> Result<Records<U>> {
        let mut cast = Records::filled(self.rows, self.columns, U::zero());
        for row in 0..self.rows {
            cast.row_mut(row).iter_mut().zip(self.row(row)).for_each(|(to, from)| *to = U::of(from.as_f64()));
        }
        cast.checked(what)
    }

    /// The listed rows, which may repeat.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::filled(rows.len(), self.columns, T::zero());
        for (to, &from) in rows.iter().enumerate() {
            selected.row_mut(to).copy_from_slice(self.row(from));
        }
        selected
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.stride..][..self.columns]
    }

    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, T> {
        self.run(0..self.rows)
    }

    #[inline(always)]
    pub(crate) fn run(&self, rows: Range<usize>) -> View<'_, T> {
        View::new(&self.values[rows.start * self.stride..], rows.len(), self.columns, self.stride)
    }

    /// The first row, `rows` times over.
    #[inline(always)]
    pub(crate) fn repeated(&self, rows: usize) -> View<'_, T> {
        View::new(&self.values, rows, self.columns, 0)
    }

    pub(crate) fn matrix(&self) -> DMatrixView<'_, T, Dyn, Dyn> {
        DMatrixView::from_slice_with_strides(&self.values, self.rows, self.columns, self.stride, 1)
    }
}

fn not_finite<T: Real>(what: &str, row: usize, column: usize, value: T) -> Error {
    Error::NotFinite { what: what.into(), row, column, value: value.as_f64() }
}

pub(crate) fn check_finite<T: Real>(what: &str, matrix: &DMatrix<T>) -> Result<()> {
    first_not_finite(matrix.as_slice())
        .map_or(Ok(()), |_| check_finite_strided(what, Strided::of_matrix(matrix)))
}

#[inline(always)]
pub(crate) fn check_finite_row<T: Real>(what: &str, row: &[T]) -> Result<()> {
    first_not_finite(row).map_or(Ok(()), |at| Err(not_finite(what, 0, at, row[at])))
}

pub(crate) fn check_finite_strided<T: Real>(what: &str, matrix: Strided<T>) -> Result<()> {
    let (rows, columns) = matrix.shape();
    let mut places = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let first = places.find(|&(row, column)| !matrix.get(row, column).is_finite());
    first.map_or(Ok(()), |(row, column)| Err(not_finite(what, row, column, matrix.get(row, column))))
}
