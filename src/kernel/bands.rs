//! A large product as many smaller ones, each with a band of the left factor that stays in cache.

use super::Pair;
use super::catalogue::{Catalogue, Registers};
use super::threads::{Threads, even_range, even_ranges};
use super::tile::Operands;
use super::tiling::Tiling;
use super::workspace::Scratch;

/// Well within any second-level cache.
const BAND_BYTES: usize = 200 << 10;
const MOST_DEPTH: usize = 320;

/// With few registers the panels are narrow, and each reads all of the left factor. That is slow if there are many
/// and the factor has left the cache.
pub(super) fn are_needed(kernels: &Catalogue, rows: usize, columns: usize, depth: usize) -> bool {
    kernels.registers != Registers::Many
        && kernels.lanes == 1
        && columns >= 8 * kernels.precision.line()
        && rows.min(depth) >= 32
        && rows * depth * kernels.precision.size() > 2 * BAND_BYTES
}

/// # Safety
/// As for [`Tiling::run`], with a result of this shape.
pub(super) unsafe fn run(
    kernels: &'static Catalogue,
    whole: &Operands,
    (rows, columns): Pair,
    threads: Threads,
) {
    let (size, line) = (kernels.precision.size(), kernels.precision.line());
    let stretches = even_ranges(whole.depth, whole.depth.div_ceil(MOST_DEPTH));
    let bands = (rows * whole.depth.div_ceil(stretches.len()) * size).div_ceil(BAND_BYTES);
    // Each band is cut across too, as often as gives every thread a few pieces.
    let lines = columns.div_ceil(line);
    let threads = threads.if_worth(rows * lines * whole.depth);
    let cuts = (4 * threads.count() - 3).div_ceil(bands).min(lines);
    threads.for_each(0..bands * cuts, |piece| {
        let (band, cut) = (even_range(rows, bands, piece / cuts), even_range(lines, cuts, piece % cuts));
        let shape = (band.len(), columns.min(cut.end * line) - cut.start * line);
        for stretch in stretches.clone() {
            let operands = whole.corner(size, band.start, cut.start * line).stretch(size, stretch);
            // SAFETY: the caller's promise covers the piece, and no other thread writes these lines of `out`.
            unsafe { run_piece(kernels, operands, shape) }
        }
    });
}

/// A transposed band lies in short runs that are far apart, so it is copied together first.
unsafe fn run_piece(kernels: &'static Catalogue, mut operands: Operands, (rows, columns): Pair) {
    let (size, is_transposed) = (kernels.precision.size(), operands.a_row_stride == 1);
    let tiling = Tiling::new(kernels, (rows, columns), operands.depth, is_transposed);
    let words = usize::from(is_transposed) * rows * operands.depth * size / size_of::<f32>();
    let mut scratch = Scratch::<f32>::new(words);
    let copy = scratch.values().as_mut_ptr().cast::<u8>();
    // SAFETY: the caller's promise, and the copy has the band's shape.
    unsafe {
        if is_transposed {
            for k in 0..operands.depth {
                let column = operands.a.add(k * operands.a_column_stride * size);
                copy.add(k * rows * size).copy_from_nonoverlapping(column, rows * size);
            }
            (operands.a, operands.a_column_stride) = (copy, rows);
        }
        tiling.run(&operands, Threads::One);
    }
}
