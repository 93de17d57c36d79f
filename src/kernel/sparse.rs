//! Products whose left factor is mostly zeros, as one-hot and word-reading inputs are.

use std::ops::Range;

use fearless_simd::Simd;

use super::catalogue::{Registers, with_constant};
use super::count;
use super::level::dispatch;
use super::threads::even_ranges;
use super::{Factor, Lanes, View, ViewMut};
use crate::real::Real;

/// Some rows of a table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rows<'a> {
    Run { first: usize, len: usize },
    Listed(&'a [usize]),
}

impl Rows<'_> {
    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Run { len, .. } => len,
            Self::Listed(rows) => rows.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, position: usize) -> usize {
        match self {
            Self::Run { first, .. } => first + position,
            Self::Listed(rows) => rows[position],
        }
    }

    #[inline(always)]
    pub(crate) fn part(self, positions: Range<usize>) -> Self {
        match self {
            Self::Run { first, .. } => Self::Run { first: first + positions.start, len: positions.len() },
            Self::Listed(rows) => Self::Listed(&rows[positions]),
        }
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.len()).map(move |position| self.get(position))
    }
}

/// The non-zero values of a table, row by row, each with its column.
#[derive(Clone, Debug)]
pub(crate) struct SparseMatrix<T> {
    starts: Vec<usize>,
    entries: Vec<(u32, T)>,
    columns: usize,
}

impl<T: Real> SparseMatrix<T> {
    /// The sparse form of `dense`, if products are faster with it.
    pub(crate) fn if_faster(dense: View<T>) -> Option<Self> {
        // A kept value costs about as much as six dense ones, and a row's loop as much as twenty.
        let most = dense.rows * dense.columns.saturating_sub(20) / 6;
        let mut kept = 0;
        for row in 0..dense.rows {
            kept += dense.row(row).iter().filter(|value| !value.is_zero()).count();
            if kept >= most {
                return None;
            }
        }
        let mut sparse = Self::new(dense.columns);
        for row in 0..dense.rows {
            sparse.push_row(dense.row(row).iter().copied().enumerate().filter(|(_, value)| !value.is_zero()));
        }
        Some(sparse)
    }

    /// No rows yet.
    pub(crate) fn new(columns: usize) -> Self {
        Self { starts: vec![0], entries: Vec::new(), columns }
    }

    #[inline]
    pub(crate) fn push_row(&mut self, entries: impl Iterator<Item = (usize, T)>) {
        self.entries.extend(entries.map(|(column, value)| (column as u32, value)));
        self.starts.push(self.entries.len());
    }

    pub(crate) fn followed_by(mut self, other: &Self) -> Self {
        self.starts.extend(other.starts[1..].iter().map(|start| start + self.entries.len()));
        self.entries.extend_from_slice(&other.entries);
        self
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.starts.len() - 1, self.columns)
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, T)> {
        let entries = &self.entries[self.starts[row]..self.starts[row + 1]];
        entries.iter().map(|&(column, value)| (column as usize, value))
    }

    pub(crate) fn all(&self) -> Factor<'_, T> {
        self.rows(Rows::Run { first: 0, len: self.shape().0 })
    }

    pub(crate) fn rows<'a>(&'a self, rows: Rows<'a>) -> Factor<'a, T> {
        let Self { starts, entries, columns } = self;
        Factor::Sparse(SparseView {
            starts,
            entries,
            rows,
            first_column: 0,
            columns: *columns,
            transposed: false,
        })
    }
}

#[cfg(feature = "formats")]
impl<'a, T> Factor<'a, T> {
    /// One sparse row in borrowed memory. `starts` has 0 and the number of its entries.
    pub(crate) fn of_entries(starts: &'a [usize; 2], entries: &'a [(u32, T)], columns: usize) -> Self {
        let rows = Rows::Run { first: 0, len: 1 };
        Self::Sparse(SparseView { starts, entries, rows, first_column: 0, columns, transposed: false })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SparseView<'a, T> {
    starts: &'a [usize],
    entries: &'a [(u32, T)],
    pub(super) rows: Rows<'a>,
    first_column: usize,
    columns: usize,
    transposed: bool,
}

impl<T: Real> SparseView<'_, T> {
    #[inline]
    pub(super) fn entries(&self, position: usize) -> &[(u32, T)] {
        let row = self.rows.get(position);
        &self.entries[self.starts[row]..self.starts[row + 1]]
    }

    #[inline(never)]
    pub(super) fn get(&self, position: usize, column: usize) -> T {
        let entry =
            self.entries(position).iter().find(|entry| entry.0 as usize == self.first_column + column);
        entry.map_or(T::zero(), |entry| entry.1)
    }

    #[inline(always)]
    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let (rows, columns) = if self.transposed { (columns, rows) } else { (rows, columns) };
        let first_column = self.first_column + columns.start;
        Self { rows: self.rows.part(rows), first_column, columns: columns.len(), ..self }
    }

    #[inline(always)]
    pub(super) fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }
}

/// `out += a·b`.
#[inline(never)]
pub(super) fn add_product<T: Real>(mut out: ViewMut<T>, a: SparseView<T>, b: View<T>) {
    let shape = if a.transposed { (b.rows, out.rows) } else { (out.rows, b.rows) };
    assert!(shape == (a.rows.len(), a.columns) && b.columns == out.columns);
    dispatch!(simd => by_panels(simd, &mut out, &a, b));
}

#[inline(always)]
fn by_panels<S: Simd, T: Real>(simd: S, out: &mut ViewMut<T>, a: &SparseView<T>, b: View<T>) {
    let (vectors, most) =
        (out.columns.div_ceil(Lanes::<(S, T)>::LEN), const { Registers::of::<S>().most_vectors(1) });
    for range in even_ranges(vectors, vectors.div_ceil(most)) {
        let column = range.start * Lanes::<(S, T)>::LEN;
        with_constant!(range.len(), [1 2 3 4 5 6 7 8], VECTORS => if const { VECTORS <= Registers::of::<S>().most_vectors(1) } {
            panel::<S, T, VECTORS>(simd, out, a, b, column)
        });
    }
}

/// Keeps one row in registers: a row of `out` that gathers rows of `b`, or, for the transpose, a row of `b`
/// that is scattered over rows of `out`.
#[inline(always)]
fn panel<S: Simd, T: Real, const VECTORS: usize>(
    simd: S,
    out: &mut ViewMut<T>,
    a: &SparseView<T>,
    b: View<T>,
    column: usize,
) {
    let (width, out_stride) = (Lanes::<(S, T)>::LEN, out.stride);
    let (out, b_first) =
        (out.values.as_mut_ptr().wrapping_add(column), b.values.as_ptr().wrapping_add(column));
    let mut held = [Lanes::<(S, T)>::splat(simd, T::of(0.0)); VECTORS];
    // SAFETY: `add_product` has matched the view's rows and columns with the rows of `out` and `b`, each entry is
    // checked to be within the view, and the panel lies within the padded rows.
    unsafe {
        count!(position < a.rows.len(), 1, {
            let own =
                if a.transposed { b_first.add(position * b.stride) } else { out.add(position * out_stride) };
            count!(v < VECTORS, 1, held[v] = Lanes::load(simd, own.add(v * width)));
            for &(at, value) in a.entries(position) {
                let (at, value) = ((at as usize).wrapping_sub(a.first_column), Lanes::splat(simd, value));
                if at < a.columns && a.transposed {
                    let sum = |v: usize| out.add(at * out_stride + v * width);
                    count!(v < VECTORS, 1, value.mul_add(held[v], Lanes::load(simd, sum(v))).store(sum(v)));
                } else if at < a.columns {
                    let term = |v: usize| b_first.add(at * b.stride + v * width);
                    count!(v < VECTORS, 1, held[v] = value.mul_add(Lanes::load(simd, term(v)), held[v]));
                }
            }
            if !a.transposed {
                count!(v < VECTORS, 1, held[v].store(own.cast_mut().add(v * width)));
            }
        });
    }
}
