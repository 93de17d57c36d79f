//! Transposing a block, one square of vectors at a time.

use fearless_simd::prelude::*;

use super::block::{Block, BlockMut, padded};
use super::buffer::line;
use super::lanes::Lanes;
use super::level::dispatch;
use super::threads::Threads;
use crate::real::Real;

/// `out = blockᵀ`. What it writes of the padding is zero.
#[inline(never)]
pub(crate) fn transpose<T: Real>(mut out: BlockMut<T>, block: Block<T>, threads: Threads) {
    assert!(out.rows == block.columns && out.columns == block.rows);
    // Shuffling a square costs as much as copying a few of its columns by hand.
    if out.rows <= 2 {
        for column in 0..out.rows {
            let row = &mut out.values[column * out.stride..][..padded::<T>(block.rows)];
            row[padded::<T>(block.rows) - line::<T>()..].fill(T::zero());
            row.iter_mut()
                .zip(block.values[column..].chunks(block.stride))
                .take(block.rows)
                .for_each(|(to, from)| *to = from[0]);
        }
        return;
    }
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
            for i in 0..width {
                if column + i < block.columns {
                    // SAFETY: as above.
                    unsafe { square[i].store(to.add((column + i) * to_stride + row)) };
                }
            }
        }
    }
}
