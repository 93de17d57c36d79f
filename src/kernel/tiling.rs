//! How a product is covered with tiles, and how threads share them.

use fearless_simd::prelude::*;

use super::buffer::line;
use super::lanes::Lanes;
use super::level::with_token;
use super::narrow;
use super::threads::{Threads, even_ranges};
use super::tile::{Kernel, Operands, Patch, cover, cover_narrow, cover_outer};
use crate::real::Real;

/// AVX-512 and NEON have 32 vector registers. The others have 16.
const fn many_registers<S: Simd>() -> bool {
    Lanes::<(S, f32)>::LEN == 16 || cfg!(target_arch = "aarch64")
}

/// The widest panel, in vectors. A lone row needs eight independent sums to hide their latency.
const fn most_vectors<S: Simd>(rows: usize) -> usize {
    match rows {
        1 => 8,
        _ if many_registers::<S>() => 4,
        _ => 2,
    }
}

/// The tallest tile that leaves registers for a row of `b` and one value of `a`.
const fn most_rows<S: Simd>(vectors: usize) -> usize {
    match (vectors, many_registers::<S>()) {
        (1, _) | (2, true) => 10,
        (3, true) => 8,
        (2, false) | (4, true) => 6,
        _ => 1,
    }
}

/// The longest stretch of a sum that is taken at once. Normally a panel of `b` has to stay in cache for the next rows.
///
/// A lone row reads `b` only once. But each of its panels fetches the start of the next, and with AVX2, whose panels
/// are short, it pays to use that while it is still near, unless `b` is small or comes from memory.
fn most_depth<S: Simd>(rows: usize, vectors: usize, depth: usize) -> usize {
    let has_panels = rows == 1 && vectors > most_vectors::<S>(1) && !many_registers::<S>();
    if has_panels && (1 << 12..1 << 16).contains(&(vectors * depth)) { 64 } else { 800 }
}

/// Calls `$call` with a run-time number as the constant `$name`.
macro_rules! with_constant {
    ($value:expr, [$($case:literal)*], $name:ident => $call:expr) => {
        match $value {
            $($case => {
                const $name: usize = $case;
                $call
            })*
            _ => unreachable!("no kernel has this size"),
        }
    };
}
pub(super) use with_constant;

/// How to cover a result of one shape with tiles, at the level that was current when it was made.
///
/// It uses two neighbouring widths and two neighbouring heights, since a very small tile at the edge would
/// wait on the latency of its few sums.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<T> {
    rows: usize,
    columns: usize,
    most_depth: usize,
    patches: [Option<Patch<T>>; 5],
}

/// Neighbouring pieces of one size.
#[derive(Clone, Copy)]
struct Pieces {
    first: usize,
    size: usize,
    count: usize,
}

/// Cuts `len` into pieces of at most `most`, whose sizes differ by at most one.
fn two_sizes(len: usize, most: usize) -> impl Iterator<Item = Pieces> {
    let count = len.div_ceil(most);
    let (size, larger) = (len / count.max(1), len % count.max(1));
    let smaller = Pieces { first: larger * (size + 1), size, count: count - larger };
    [Pieces { first: 0, size: size + 1, count: larger }, smaller]
        .into_iter()
        .filter(|pieces| pieces.count > 0)
}

impl<T: Real> Tiling<T> {
    #[inline(never)]
    pub(crate) fn new(rows: usize, columns: usize, depth: usize) -> Self {
        assert!(rows > 0 && columns > 0 && u32::try_from(rows.max(columns)).is_ok());
        with_token!(simd => Self::for_level(simd, rows, columns, depth))
    }

    fn for_level<S: Simd>(_: S, rows: usize, columns: usize, depth: usize) -> Self {
        let width = Lanes::<(S, T)>::LEN;
        let (mut patches, mut count) = ([None; 5], 0);
        // Heights count rows, and widths vectors.
        let mut add = |kernel: Kernel<T>, down: Pieces, across: Pieces| {
            patches[count] = Some(Patch {
                kernel,
                first_row: down.first as u32,
                tiles_down: down.count as u32,
                first_column: (across.first * width) as u32,
                tiles_across: across.count as u32,
                tile_columns: (across.size * width) as u32,
            });
            count += 1;
        };
        let (rest, row_by_row) = (columns % width, Pieces { first: 0, size: 1, count: rows });
        let is_narrow =
            (1..=width / 4).contains(&rest) && rows >= narrow::BANDS * width && depth >= 2 * width;
        let vectors = columns.div_ceil(width) - usize::from(is_narrow);
        if depth == 1 {
            for across in two_sizes(vectors, 4) {
                add(
                    with_constant!(across.size, [1 2 3 4], VECTORS => cover_outer::<S, T, VECTORS>),
                    row_by_row,
                    across,
                );
            }
        } else {
            for across in two_sizes(vectors, most_vectors::<S>(rows)) {
                for down in two_sizes(rows, most_rows::<S>(across.size)) {
                    add(
                        with_constant!(across.size, [1 2 3 4 5 6 7 8], VECTORS => kernel::<S, T, VECTORS>(down.size)),
                        down,
                        across,
                    );
                }
            }
        }
        if is_narrow {
            add(narrow_kernel::<S, T>(rest), row_by_row, Pieces { first: vectors, size: 1, count: 1 });
        }
        Self { rows, columns, most_depth: most_depth::<S>(rows, vectors, depth), patches }
    }

    /// # Safety
    /// `out` and `start` must reach over this shape with its padding, `a` over its rows, and `b` over its
    /// padded columns, both to the depth that the tiling was made for. One of the strides of `a` must be 1,
    /// unless it has a single row.
    #[inline(always)]
    pub(super) unsafe fn run(&self, operands: &Operands<T>, threads: Threads) {
        if threads == Threads::All || operands.depth > self.most_depth {
            // SAFETY: the caller's promise.
            return unsafe { self.run_large(operands, threads) };
        }
        for patch in &self.patches {
            let Some(patch) = patch else { break };
            // SAFETY: the caller's promise.
            unsafe { (patch.kernel)(operands, patch) }
        }
    }

    /// Takes a long sum in stretches, each starting from the last.
    #[inline(never)]
    unsafe fn run_large(&self, whole: &Operands<T>, threads: Threads) {
        let work = self.rows * self.columns.div_ceil(line::<T>()) * whole.depth;
        let count = whole.depth.div_ceil(self.most_depth);
        for stretch in even_ranges(whole.depth, count) {
            // SAFETY: the caller's promise covers each stretch, and each is deep enough for the narrow kernel.
            unsafe { self.share(&whole.stretch(stretch), threads.if_worth(work / count)) }
        }
    }

    /// Hands out columns of tiles, so that each thread reads its own part of `b`.
    unsafe fn share(&self, operands: &Operands<T>, threads: Threads) {
        let patches = || self.patches.iter().flatten();
        let mut panels = patches().flat_map(|patch| {
            let panel = move |n| Patch {
                first_column: patch.first_column + n * patch.tile_columns,
                tiles_across: 1,
                ..*patch
            };
            (0..patch.tiles_across).map(panel)
        });
        let panels = (0..patches().map(|patch| patch.tiles_across).sum()).map(|_: u32| panels.next());
        threads.for_each(panels, |panel| {
            // SAFETY: the caller's promise, and no other thread has this part of `out`.
            panel.inspect(|panel| unsafe { (panel.kernel)(operands, panel) });
        });
    }
}

fn kernel<S: Simd, T: Real, const VECTORS: usize>(height: usize) -> Kernel<T> {
    with_constant!(height, [1 2 3 4 5 6 7 8 9 10], ROWS => match const { ROWS <= most_rows::<S>(VECTORS) } {
        true => cover::<S, T, ROWS, VECTORS>,
        false => unreachable!("no kernel has this size"),
    })
}

fn narrow_kernel<S: Simd, T: Real>(columns: usize) -> Kernel<T> {
    with_constant!(columns, [1 2 3 4], COLUMNS => match const { COLUMNS <= Lanes::<(S, T)>::LEN / 4 } {
        true => cover_narrow::<S, T, COLUMNS>,
        false => unreachable!("no kernel has this size"),
    })
}
