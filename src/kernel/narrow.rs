//! The last few columns of a product, with rows across the lanes.
//!
//! A layer of 100 units leaves 4 columns for its last vector, and an output layer may have only one. A tile would
//! spend a whole vector on each row of those. The sums here run in the same order as a tile's, so the bits agree.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::tile::Operands;
use super::transpose::transposed;
use crate::real::Real;

/// Two vectors of rows at a time, for twice as many independent sums.
pub(super) const BANDS: usize = 2;

/// Computes `COLUMNS` columns from `column` on, for all `rows`.
///
/// # Safety
/// As for a tile. There must be at least one vector of rows and one of depth, and one of the strides of `a`
/// must be 1.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "constant ranges keep the squares in registers")]
pub(super) unsafe fn columns<S: Simd, T: Real, const COLUMNS: usize>(
    simd: S,
    operands: &Operands<T>,
    rows: usize,
    column: usize,
) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    let &Operands { out, out_stride, start, start_stride, depth, .. } = operands;
    let &Operands { a, a_row_stride, a_column_stride, b, b_stride, .. } = operands;
    // SAFETY: the caller's promise. The last band and the last square move back to end at the edge.
    unsafe {
        macro_rules! square {
            ($first:expr, $stride:expr) => {{
                let mut square = [zero; 16];
                for i in 0..width {
                    square[i] = Lanes::load(simd, $first.add(i * $stride));
                }
                transposed(square)
            }};
        }
        for done in (0..rows).step_by(BANDS * width) {
            let first = done.min(rows.saturating_sub(BANDS * width));
            let mut sums = [[zero; COLUMNS]; BANDS];
            macro_rules! add {
                ($band:expr, $k:expr, $a:expr) => {
                    for j in 0..COLUMNS {
                        sums[$band][j] = $a
                            .mul_add(Lanes::splat(simd, *b.add($k * b_stride + column + j)), sums[$band][j]);
                    }
                };
            }
            macro_rules! each_band {
                ($band:ident, $row:ident => $work:block) => {{
                    let ($band, $row) = (0, first);
                    $work
                    let ($band, $row) = (1, (first + width).min(rows - width));
                    $work
                }};
            }
            if !start.is_null() {
                each_band!(band, row => {
                    sums[band].copy_from_slice(&square!(start.add(row * start_stride + column), start_stride)[..COLUMNS]);
                });
            }
            if a_row_stride == 1 {
                for k in 0..depth {
                    each_band!(band, row => {
                        let values = Lanes::<(S, T)>::load(simd, a.add(row + k * a_column_stride));
                        add!(band, k, values);
                    });
                }
            } else {
                let whole = depth - depth % width;
                for k in (0..whole).step_by(width) {
                    each_band!(band, row => {
                        let square = square!(a.add(row * a_row_stride + k), a_row_stride);
                        for i in 0..width {
                            add!(band, k + i, square[i]);
                        }
                    });
                }
                if whole < depth {
                    each_band!(band, row => {
                        let square = square!(a.add(row * a_row_stride + depth - width), a_row_stride);
                        for k in whole..depth {
                            add!(band, k, square[(k + width - depth) % 16]);
                        }
                    });
                }
            }
            each_band!(band, row => {
                let mut square = [zero; 16];
                square[..COLUMNS].copy_from_slice(&sums[band]);
                let square = transposed(square);
                for i in 0..width {
                    if row + i >= done {
                        square[i].store(out.add((row + i) * out_stride + column));
                    }
                }
            });
        }
    }
}
