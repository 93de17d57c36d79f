//! Transposing, one square of vectors at a time.

use fearless_simd::prelude::*;

use super::lanes::sealed::Parts;
use super::level::dispatch;
use super::{
    Lanes, Scratch, Strided, StridedMut, Threads, View, ViewMut, Width, count, line, padded, stride_for,
};
use crate::real::Real;

/// `out = viewᵀ`. What it writes of the padding is zero.
#[inline(never)]
pub(crate) fn transpose<T: Real>(out: ViewMut<T>, view: View<T>, threads: Threads) {
    assert!(out.rows == view.columns && out.columns == view.rows && view.rows > 0);
    if threads.if_worth(2 * out.rows * out.columns).count() == 1 {
        // SAFETY: both have padded rows.
        return unsafe { transpose_to(out.values.as_mut_ptr(), out.stride, &view.into()) };
    }
    const BAND: usize = 64;
    let bands = (0..out.rows).step_by(BAND).zip(out.values.chunks_mut(BAND * out.stride));
    threads.for_each(bands, |(first, values)| {
        let band = view.part(0..view.rows, first..view.columns.min(first + BAND));
        transpose(ViewMut::new(values, band.columns, band.rows, out.stride), band, Threads::One);
    });
}

/// `out = viewᵀ`, where each element is one vector.
pub(crate) fn transpose_vectors<T: Real>(out: ViewMut<T>, view: View<T>) {
    #[inline(always)]
    fn copy<S: Simd, T: Real>(simd: S, out: ViewMut<T>, view: View<T>) {
        let width = Lanes::<(S, T)>::LEN;
        assert!(out.rows * width == view.columns && view.rows * width == out.columns);
        // SAFETY: each vector is within the shapes.
        unsafe {
            for row in 0..view.rows {
                let (to, from) =
                    (out.values.as_mut_ptr().add(row * width), view.values.as_ptr().add(row * view.stride));
                count!(
                    column < out.rows,
                    1,
                    Lanes::<(S, T)>::load(simd, from.add(column * width)).store(to.add(column * out.stride))
                );
            }
        }
    }
    dispatch!(simd => copy(simd, out, view));
}

/// Whole cache lines of nets that lie side by side, rearranged so that each net has rows of its own.
pub(crate) struct ByLanes<'a, T> {
    rows: ViewMut<'a, T>,
}

impl<'a, T: Real> ByLanes<'a, T> {
    /// The room that so many values need.
    pub(crate) fn room(len: usize) -> usize {
        line::<T>() * padded::<T>(len / line::<T>())
    }

    /// `view` has no gaps between its rows, or else one line that repeats.
    pub(crate) fn new(view: View<T>, room: &'a mut [T]) -> Self {
        let lines = view.rows * view.columns / line::<T>();
        let mut rows = ViewMut::new(room, line::<T>(), lines, padded::<T>(lines));
        let view = View::new(view.values, lines, line::<T>(), view.stride.min(line::<T>()));
        transpose(rows.reborrow(), view, Threads::One);
        Self { rows }
    }

    /// One net's values.
    pub(crate) fn lane(&mut self, lane: usize, lanes: usize) -> ViewMut<'_, T> {
        let ViewMut { ref mut values, columns, stride, .. } = self.rows;
        ViewMut::new(&mut values[lane * stride..], line::<T>() / lanes, columns, lanes * stride)
    }

    pub(crate) fn copy_to(&self, view: ViewMut<T>) {
        transpose(
            ViewMut::new(view.values, self.rows.columns, line::<T>(), line::<T>()),
            self.rows.as_view(),
            Threads::One,
        );
    }
}

/// Copies a matrix into rows that start `stride` apart.
#[inline(never)]
pub(crate) fn copy_rows<T: Real>(matrix: Strided<T>, values: &mut [T], stride: usize) {
    let (rows, columns) = matrix.shape();
    let height = (rows - rows % line::<T>()).min(64);
    if height == 0 || columns < 4 || matrix.row_stride != 1 {
        return (0..rows).for_each(|row| {
            (0..columns).for_each(|column| values[row * stride + column] = matrix.get(row, column))
        });
    }
    let mut scratch = Scratch::<T>::new(height * stride_for::<T>(columns));
    let band = scratch.values();
    for done in (0..rows).step_by(height) {
        // A column has no padding to read, so the last band moves back to end at the edge.
        let height = padded::<T>(height.min(rows - done));
        let first = done.min(rows - height);
        let part = matrix.part(first..first + height, 0..columns).transposed();
        // SAFETY: these columns are whole lines long, and the band has padded rows.
        unsafe { transpose_to(band.as_mut_ptr(), stride_for::<T>(columns), &part) };
        for (row, from) in (first..first + height).zip(band.chunks(stride_for::<T>(columns))) {
            values[row * stride..][..columns].copy_from_slice(&from[..columns]);
        }
    }
}

/// Copies a view into a caller's matrix.
#[inline(never)]
pub(crate) fn copy_out<T: Real>(view: View<T>, StridedMut(out): StridedMut<T>) {
    let (rows, columns) = out.shape();
    assert!((view.rows, view.columns) == (rows, columns));
    let at = |row: usize, column: usize| {
        out.first.cast_mut().wrapping_add(row * out.row_stride + column * out.column_stride)
    };
    // SAFETY: `out` is ours to write, and every write is within its shape.
    unsafe {
        if out.row_stride == 1 && rows >= line::<T>() {
            // A column has no padding to write, so the last line moves back to end at the edge.
            let whole = rows - rows % line::<T>();
            for rows in [0..whole, rows - line::<T>()..rows].into_iter().take(1 + usize::from(whole < rows)) {
                let to = at(rows.start, 0);
                transpose_to(to, out.column_stride, &Strided::from(view).part(rows, 0..columns));
            }
        } else if out.column_stride == 1 {
            (0..rows).for_each(|row| at(row, 0).copy_from_nonoverlapping(view.row(row).as_ptr(), columns));
        } else {
            (0..rows).for_each(|row| {
                view.row(row).iter().enumerate().for_each(|(column, &value)| *at(row, column) = value)
            });
        }
    }
}

/// # Safety
/// `from` must be stored by rows, and readable to the end of each row's last cache line. Likewise, `to` must be
/// writable for as many rows as `from` has columns.
#[inline(never)]
unsafe fn transpose_to<T: Real>(to: *mut T, to_stride: usize, from: &Strided<T>) {
    dispatch!(simd => by_squares(simd, to, to_stride, *from));
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "a constant range keeps the square in registers")]
fn by_squares<S: Simd, T: Real>(simd: S, to: *mut T, to_stride: usize, view: Strided<T>) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    // Shuffling a square costs as much as copying a few of its columns one value at a time.
    if view.columns <= 2 {
        for column in 0..view.columns {
            // SAFETY: `to` has this row, with room for `view.rows` values and their padding.
            unsafe {
                let row = to.add(column * to_stride);
                zero.store(row.add((view.rows - 1) / width * width));
                (0..view.rows).for_each(|i| *row.add(i) = *view.first.add(i * view.row_stride + column));
            }
        }
        return;
    }
    for column in (0..view.columns).step_by(width) {
        for row in (0..view.rows).step_by(width) {
            let mut square = [zero; 16];
            for i in 0..width {
                if row + i < view.rows {
                    // SAFETY: the vector starts within a row, so it ends within that row's padding.
                    square[i] =
                        unsafe { Lanes::load(simd, view.first.add((row + i) * view.row_stride + column)) };
                }
            }
            let square = transposed(square);
            for i in 0..width {
                if column + i < view.columns {
                    // SAFETY: as above.
                    unsafe { square[i].store(to.add((column + i) * to_stride + row)) };
                }
            }
        }
    }
}

/// 128 bits, which is half of a vector in AVX2.
type Half<W> = <<W as Parts>::Vector as SimdBase<<W as Parts>::Simd>>::Block;

/// Transposes the square that the first vectors make.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant ranges keep the squares in registers")]
pub(super) fn transposed<W: Width>(square: [Lanes<W>; 16]) -> [Lanes<W>; 16] {
    let (simd, width) = (square[0].0.token(), Lanes::<W>::LEN);
    let mut result = square;
    // Transposes the part with this corner, in vectors of the given type.
    macro_rules! part {
        ($Vector:ty, $row:expr, $column:expr) => {{
            let (side, mut part) = (<$Vector>::LEN, [<$Vector>::splat(simd, square[0].0[0]); 16]);
            for i in 0..side {
                part[i] = <$Vector>::from_slice(simd, &square[$row + i].0.as_slice()[$column..][..side]);
            }
            let part = shuffled(part);
            for i in 0..side {
                part[i].store_slice(&mut result[$column + i].0.as_mut_slice()[$row..][..side]);
            }
        }};
    }
    // AVX2 is slow to shuffle between the halves of a vector, so there each quarter of the square goes alone.
    if size_of::<W::Vector>() == 32 {
        part!(Half<W>, 0, 0);
        part!(Half<W>, width / 2, 0);
        part!(Half<W>, 0, width / 2);
        part!(Half<W>, width / 2, width / 2);
    } else {
        part!(W::Vector, 0, 0);
    }
    result
}

/// A perfect shuffle moves one bit from the row number to the column number, and enough of them transpose.
#[inline(always)]
fn shuffled<S: Simd, V: SimdBase<S>>(mut square: [V; 16]) -> [V; 16] {
    macro_rules! shuffle {
        ($($least_width:literal)*) => {$(
            if V::LEN >= $least_width {
                let before = square;
                for i in 0..V::LEN / 2 {
                    (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
                }
            }
        )*};
    }
    shuffle!(2 4 8 16);
    square
}
