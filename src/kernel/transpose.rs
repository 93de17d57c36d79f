//! Transposing a block, one square of vectors at a time.

use fearless_simd::prelude::*;

use super::block::{Block, BlockMut};
use super::lanes::{Lanes, Width};
use super::level::dispatch;
use super::threads::Threads;
use crate::real::Real;

/// `out = blockᵀ`. What it writes of the padding is zero.
#[inline(never)]
pub(crate) fn transpose<T: Real>(mut out: BlockMut<T>, block: Block<T>, threads: Threads) {
    assert!(out.rows == block.columns && out.columns == block.rows && block.rows > 0);
    if threads.if_worth(2 * out.rows * out.columns).count() == 1 {
        return dispatch!(simd => by_squares(simd, &mut out, block));
    }
    const BAND: usize = 64;
    let bands = (0..out.rows).step_by(BAND).zip(out.values.chunks_mut(BAND * out.stride));
    threads.for_each(bands, |(first, values)| {
        let band = block.part(0..block.rows, first..block.columns.min(first + BAND));
        transpose(BlockMut::new(values, band.columns, band.rows, out.stride), band, Threads::One);
    });
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "a constant range keeps the square in registers")]
fn by_squares<S: Simd, T: Real>(simd: S, out: &mut BlockMut<T>, block: Block<T>) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    let (to, to_stride) = (out.values.as_mut_ptr(), out.stride);
    // Shuffling a square costs as much as copying a few of its columns one value at a time.
    if block.columns <= 2 {
        for column in 0..block.columns {
            // SAFETY: `out` has this row, with room for `block.rows` values and their padding.
            unsafe {
                let row = to.add(column * to_stride);
                zero.store(row.add((block.rows - 1) / width * width));
                (0..block.rows)
                    .for_each(|i| *row.add(i) = *block.values.get_unchecked(i * block.stride + column));
            }
        }
        return;
    }
    for column in (0..block.columns).step_by(width) {
        for row in (0..block.rows).step_by(width) {
            let mut square = [zero; 16];
            for i in 0..width {
                if row + i < block.rows {
                    // SAFETY: the vector starts within a row, so it ends within that row's padding.
                    square[i] = unsafe {
                        Lanes::load(simd, block.values.as_ptr().add((row + i) * block.stride + column))
                    };
                }
            }
            let square = transposed(square);
            for i in 0..width {
                if column + i < block.columns {
                    // SAFETY: as above.
                    unsafe { square[i].store(to.add((column + i) * to_stride + row)) };
                }
            }
        }
    }
}

/// Transposes the square that the first vectors make.
#[inline(always)]
pub(super) fn transposed<W: Width>(mut square: [Lanes<W>; 16]) -> [Lanes<W>; 16] {
    let width = Lanes::<W>::LEN;
    // A perfect shuffle moves one bit from the row number to the column number.
    macro_rules! shuffle {
        ($($least_width:literal)*) => {$(
            if width >= $least_width {
                let before = square;
                for i in 0..width / 2 {
                    (square[2 * i].0, square[2 * i + 1].0) = before[i].0.interleave(before[i + width / 2].0);
                }
            }
        )*};
    }
    shuffle!(2 4 8 16);
    square
}
