//! A large product as many smaller ones, each with a band of the left factor that stays in cache.

use std::ops::Range;

use super::buffer::line;
use super::level::SimdLevel;
use super::threads::{Threads, even_ranges};
use super::tile::Operands;
use super::tiling::Tiling;
use super::workspace::with_scratch;
use crate::real::Real;

/// Well within any second-level cache.
const BAND_BYTES: usize = 200 << 10;
const MOST_DEPTH: usize = 320;

/// With few registers the panels are narrow, and each reads all of the left factor. That is slow if there are many
/// and the factor has left the cache.
pub(super) fn are_needed<T>(rows: usize, columns: usize, depth: usize) -> bool {
    matches!(SimdLevel::current(), SimdLevel::Portable | SimdLevel::Avx2)
        && columns >= 8 * line::<T>()
        && rows.min(depth) >= 32
        && rows * depth * size_of::<T>() > 2 * BAND_BYTES
}

/// # Safety
/// As for [`Tiling::run`], with a result of this shape.
#[inline(never)]
pub(super) unsafe fn run<T: Real>(whole: &Operands<T>, (rows, columns): (usize, usize), threads: Threads) {
    let stretches = even_ranges(whole.depth, whole.depth.div_ceil(MOST_DEPTH));
    let bands = (rows * whole.depth.div_ceil(stretches.len()) * size_of::<T>()).div_ceil(BAND_BYTES);
    // Each band is cut across too, as often as gives every thread a few pieces.
    let lines = columns.div_ceil(line::<T>());
    let threads = threads.if_worth(rows * lines * whole.depth);
    let cuts = (4 * threads.count() - 3).div_ceil(bands).min(lines);
    let pieces = even_ranges(rows, bands)
        .flat_map(|band| even_ranges(lines, cuts).map(move |cut| (band.clone(), cut)));
    let mut pieces =
        pieces.map(|(band, cut)| (band, cut.start * line::<T>()..columns.min(cut.end * line::<T>())));
    threads.for_each((0..bands * cuts).map(|_| pieces.next()), |piece| {
        let (band, cut): (Range<usize>, Range<usize>) = piece.expect("as many pieces as were counted");
        for stretch in stretches.clone() {
            let operands = whole.corner(band.start, cut.start).stretch(stretch);
            // SAFETY: the caller's promise covers the piece, and no other thread writes these lines of `out`.
            unsafe { run_piece(operands, (band.len(), cut.len())) }
        }
    });
}

/// A transposed band lies in short runs that are far apart, so it is copied together first.
unsafe fn run_piece<T: Real>(mut operands: Operands<T>, (rows, columns): (usize, usize)) {
    let tiling = Tiling::new(rows, columns, operands.depth);
    let is_transposed = operands.a_row_stride == 1;
    with_scratch(usize::from(is_transposed) * rows * operands.depth, |copy: &mut [T]| {
        // SAFETY: the caller's promise, and the copy has the band's shape.
        unsafe {
            if is_transposed {
                for (k, to) in copy.chunks_exact_mut(rows).enumerate() {
                    to.copy_from_slice(std::slice::from_raw_parts(
                        operands.a.add(k * operands.a_column_stride),
                        rows,
                    ));
                }
                (operands.a, operands.a_column_stride) = (copy.as_ptr(), rows);
            }
            tiling.run(&operands, Threads::One);
        }
    });
}
