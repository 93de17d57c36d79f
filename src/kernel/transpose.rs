//! Transposing, one square of vectors at a time.

use fearless_simd::prelude::*;

use super::buffer::line;
use super::lanes::sealed::Parts;
use super::lanes::{Lanes, Width};
use super::level::dispatch;
use super::threads::Threads;
use super::view::{Strided, View, ViewMut, padded, stride_for};
use super::workspace::with_scratch;
use crate::real::Real;

/// `out = viewᵀ`. What it writes of the padding is zero.
#[inline(never)]
pub(crate) fn transpose<T: Real>(mut out: ViewMut<T>, view: View<T>, threads: Threads) {
    assert!(out.rows == view.columns && out.columns == view.rows && view.rows > 0);
    if threads.if_worth(2 * out.rows * out.columns).count() == 1 {
        return dispatch!(simd => by_squares(simd, &mut out, view));
    }
    const BAND: usize = 64;
    let bands = (0..out.rows).step_by(BAND).zip(out.values.chunks_mut(BAND * out.stride));
    threads.for_each(bands, |(first, values)| {
        let band = view.part(0..view.rows, first..view.columns.min(first + BAND));
        transpose(ViewMut::new(values, band.columns, band.rows, out.stride), band, Threads::One);
    });
}

/// Copies a matrix that is stored by columns, as nalgebra's are, into rows that start `stride` apart.
#[inline(never)]
pub(crate) fn copy_rows<T: Real>(matrix: Strided<T>, values: &mut [T], stride: usize) {
    let Strided { values: from, rows, columns, row_stride, column_stride } = matrix;
    assert_eq!(row_stride, 1);
    let height = (rows - rows % line::<T>()).min(64);
    if height == 0 || columns < 4 {
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
            values[row * stride + column] = from[column * column_stride + row];
        }
        return;
    }
    with_scratch(height * stride_for::<T>(columns), |band: &mut [T]| {
        for done in (0..rows).step_by(height) {
            // A column has no padding to read, so the last band moves back to end at the edge.
            let height = padded::<T>(height.min(rows - done));
            let first = done.min(rows - height);
            let mut band = ViewMut::new(band, height, columns, stride_for::<T>(columns));
            transpose(
                band.reborrow(),
                View::new(&from[first..], columns, height, column_stride),
                Threads::One,
            );
            for row in 0..height {
                values[(first + row) * stride..][..columns].copy_from_slice(band.row_mut(row));
            }
        }
    });
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "a constant range keeps the square in registers")]
fn by_squares<S: Simd, T: Real>(simd: S, out: &mut ViewMut<T>, view: View<T>) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    let (to, to_stride) = (out.values.as_mut_ptr(), out.stride);
    // Shuffling a square costs as much as copying a few of its columns one value at a time.
    if view.columns <= 2 {
        for column in 0..view.columns {
            // SAFETY: `out` has this row, with room for `view.rows` values and their padding.
            unsafe {
                let row = to.add(column * to_stride);
                zero.store(row.add((view.rows - 1) / width * width));
                (0..view.rows)
                    .for_each(|i| *row.add(i) = *view.values.get_unchecked(i * view.stride + column));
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
                    square[i] = unsafe {
                        Lanes::load(simd, view.values.as_ptr().add((row + i) * view.stride + column))
                    };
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
