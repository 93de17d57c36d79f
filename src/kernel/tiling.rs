//! How a product is covered with tiles, and how threads share them.

use super::catalogue::{Catalogue, Registers};
use super::threads::{Threads, even_ranges};
use super::tile::{Kernel, Operands, Patch};
use super::{Pair, bands, narrow};

/// The longest stretch of a sum that is taken at once. Normally a panel of `b` has to stay in cache for the next rows.
///
/// A lone row reads `b` only once. But each of its panels fetches the start of the next, and with AVX2, whose panels
/// are short, it pays to use that while it is still near, unless `b` is small or comes from memory.
fn most_depth(registers: Registers, rows: usize, vectors: usize, depth: usize) -> usize {
    let has_panels = rows == 1 && vectors > registers.most_vectors(1) && registers != Registers::Many;
    if has_panels && (1 << 12..1 << 16).contains(&(vectors * depth)) { 64 } else { 800 }
}

/// How to cover a result of one shape with tiles.
///
/// It uses two neighbouring widths and two neighbouring heights, since a very small tile at the edge would
/// wait on the latency of its few sums.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    pub(super) kernels: &'static Catalogue,
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) depth: usize,
    /// It is 0 for a product that is taken in bands.
    most_depth: usize,
    patches: [Option<Patch>; 5],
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

impl Tiling {
    pub(super) fn new(
        kernels: &'static Catalogue,
        (rows, columns): Pair,
        depth: usize,
        is_transposed: bool,
    ) -> Self {
        assert!(rows > 0 && columns > 0 && depth > 0 && u32::try_from(rows.max(columns)).is_ok());
        let &Catalogue { registers, width, .. } = kernels;
        let (mut patches, mut count) = ([None; 5], 0);
        // Heights count rows, and widths vectors.
        let mut add = |kernel: Kernel, down: Pieces, across: Pieces| {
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
        let has_extras = registers != Registers::Basic && kernels.lanes == 1;
        let is_narrow = has_extras
            && (1..=width / 4).contains(&rest)
            && rows.min(depth) >= if is_transposed { width + width / 4 } else { narrow::BANDS * width };
        let vectors = columns.div_ceil(width) - usize::from(is_narrow);
        if depth == 1 && has_extras {
            two_sizes(vectors, 4).for_each(|across| add((kernels.outer)(across.size), row_by_row, across));
        } else {
            for across in two_sizes(vectors, kernels.most_vectors(rows)) {
                for down in two_sizes(rows, kernels.most_rows(across.size)) {
                    add((kernels.tile)(down.size, across.size), down, across);
                }
            }
        }
        if is_narrow {
            add((kernels.narrow)(rest), row_by_row, Pieces { first: vectors, size: 1, count: 1 });
        }
        let has_bands = bands::are_needed(kernels, rows, columns, depth);
        let most_depth = if has_bands { 0 } else { most_depth(registers, rows, vectors, depth) };
        Self { kernels, rows, columns, depth, most_depth, patches }
    }

    /// # Safety
    /// `out` and `start` must reach over this shape with its padding, `a` over its rows, and `b` over its
    /// padded columns, both to the depth that the tiling was made for. One of the strides of `a` must be 1,
    /// unless it has a single row.
    #[inline(always)]
    pub(super) unsafe fn run(&self, operands: &Operands, threads: Threads) {
        if threads != Threads::One || operands.depth > self.most_depth {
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
    unsafe fn run_large(&self, whole: &Operands, threads: Threads) {
        if self.most_depth == 0 {
            // SAFETY: the caller's promise.
            return unsafe { bands::run(self.kernels, whole, (self.rows, self.columns), threads) };
        }
        let work = self.rows * self.columns.div_ceil(self.kernels.precision.line()) * whole.depth;
        let count = whole.depth.div_ceil(self.most_depth);
        if count == 1 && threads.if_worth(work).count() == 1 {
            // SAFETY: the caller's promise.
            return unsafe { self.run(whole, Threads::One) };
        }
        for stretch in even_ranges(whole.depth, count) {
            // SAFETY: the caller's promise covers each stretch, and each is deep enough for the narrow kernel.
            unsafe {
                self.share(
                    &whole.stretch(self.kernels.precision.size(), stretch),
                    threads.if_worth(work / count),
                )
            }
        }
    }

    /// Hands out columns of tiles, so that each thread reads its own part of `b`.
    unsafe fn share(&self, operands: &Operands, threads: Threads) {
        let patches = || self.patches.iter().flatten();
        let mut panels = patches().flat_map(|patch| {
            let column = move |n| patch.first_column + n * patch.tile_columns;
            let panel = move |n| Patch { first_column: column(n), tiles_across: 1, ..*patch };
            (0..patch.tiles_across).map(panel)
        });
        let panels = (0..patches().map(|patch| patch.tiles_across).sum()).map(|_: u32| panels.next());
        threads.for_each(panels, |panel| {
            // SAFETY: the caller's promise, and no other thread has this part of `out`.
            panel.inspect(|panel| unsafe { (panel.kernel)(operands, panel) });
        });
    }
}
