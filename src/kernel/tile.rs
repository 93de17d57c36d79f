//! The register tile: the inner loop of every dense product.

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::level::with_token;
use super::narrow;
use super::threads::{Threads, even_ranges};
use crate::real::Real;

const MOST_DEPTH: usize = 800;

/// `out = start + a·b`, as raw parts. A null `start` stands for zeros.
#[derive(Clone, Copy)]
pub(super) struct Operands<T> {
    pub out: *mut T,
    pub out_stride: usize,
    pub start: *const T,
    pub start_stride: usize,
    pub a: *const T,
    pub a_row_stride: usize,
    pub a_column_stride: usize,
    pub b: *const T,
    pub b_stride: usize,
    pub depth: usize,
}

// SAFETY: threads that share a product read the same factors and write different parts of `out`.
unsafe impl<T: Sync> Sync for Operands<T> {}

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

/// A rectangle of the result that tiles of one size cover.
#[derive(Clone, Copy)]
struct Patch<T> {
    kernel: unsafe fn(&Operands<T>, &Patch<T>),
    first_row: u32,
    tiles_down: u32,
    first_column: u32,
    tiles_across: u32,
    tile_columns: u32,
}

/// How to cover a result of one shape with tiles, at the level that was current when it was made.
///
/// It uses two neighbouring widths and two neighbouring heights, since a very small tile at the edge would
/// wait on the latency of its few sums.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<T> {
    pub(super) rows: usize,
    pub(super) columns: usize,
    patches: [Option<Patch<T>>; 5],
}

/// Cuts `len` into pieces of at most `most`, as `(first, size, count)` for each size that occurs.
fn two_sizes(len: usize, most: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let count = len.div_ceil(most);
    let (size, larger) = (len / count.max(1), len % count.max(1));
    [(0, size + 1, larger), (larger * (size + 1), size, count - larger)]
        .into_iter()
        .filter(|piece| piece.2 > 0)
}

impl<T: Real> Tiling<T> {
    #[inline(never)]
    pub(crate) fn new(rows: usize, columns: usize, depth: usize) -> Self {
        assert!(rows > 0 && columns > 0 && u32::try_from(rows.max(columns)).is_ok());
        with_token!(simd => Self::for_level(simd, rows, columns, depth))
    }

    fn for_level<S: Simd>(_: S, rows: usize, columns: usize, depth: usize) -> Self {
        let width = Lanes::<(S, T)>::LEN;
        let rest = columns % width;
        let narrow = ((1..=width / 4).contains(&rest) && rows >= narrow::BANDS * width && depth >= 2 * width).then(|| Patch {
            kernel: with_constant!(rest, [1 2 3 4], COLUMNS => match const { COLUMNS <= Lanes::<(S, T)>::LEN / 4 } {
                true => cover_narrow::<S, T, COLUMNS>,
                false => unreachable!("no kernel has this size"),
            }),
            first_row: 0,
            tiles_down: rows as u32,
            first_column: (columns - rest) as u32,
            tiles_across: 1,
            tile_columns: rest as u32,
        });
        let vectors = columns.div_ceil(width) - usize::from(narrow.is_some());
        let patches = two_sizes(vectors, most_vectors::<S>(rows)).flat_map(|(first, vectors, across)| {
            two_sizes(rows, most_rows::<S>(vectors)).map(move |(first_row, height, down)| Patch {
                kernel: with_constant!(vectors, [1 2 3 4 5 6 7 8], VECTORS => kernel::<S, T, VECTORS>(height)),
                first_row: first_row as u32,
                tiles_down: down as u32,
                first_column: (first * width) as u32,
                tiles_across: across as u32,
                tile_columns: (vectors * width) as u32,
            })
        });
        let mut patches = patches.chain(narrow);
        Self { rows, columns, patches: std::array::from_fn(|_| patches.next()) }
    }

    /// # Safety
    /// `out` and `start` must reach over this shape with its padding, `a` over its rows, and `b` over its
    /// padded columns, both to the depth that the tiling was made for. One of the strides of `a` must be 1,
    /// unless it has a single row.
    #[inline(always)]
    pub(super) unsafe fn run(&self, operands: &Operands<T>, threads: Threads) {
        if threads == Threads::All || operands.depth > MOST_DEPTH {
            // SAFETY: the caller's promise.
            return unsafe { self.run_large(operands, threads) };
        }
        for patch in &self.patches {
            let Some(patch) = patch else { break };
            // SAFETY: the caller's promise.
            unsafe { (patch.kernel)(operands, patch) }
        }
    }

    /// Takes a long sum in stretches, each starting from the last, so that a panel of `b` stays in cache.
    #[inline(never)]
    unsafe fn run_large(&self, whole: &Operands<T>, threads: Threads) {
        for stretch in even_ranges(whole.depth, whole.depth.div_ceil(MOST_DEPTH)) {
            let mut operands = Operands {
                a: whole.a.wrapping_add(stretch.start * whole.a_column_stride),
                b: whole.b.wrapping_add(stretch.start * whole.b_stride),
                depth: stretch.len(),
                ..*whole
            };
            if stretch.start > 0 {
                (operands.start, operands.start_stride) = (whole.out, whole.out_stride);
            }
            // SAFETY: the caller's promise covers each stretch, and each is deep enough for the narrow kernel.
            unsafe { self.share(&operands, threads) }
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
        let work = self.rows * self.columns.div_ceil(super::line::<T>()) * operands.depth;
        threads.if_worth(work).for_each(panels, |panel| {
            // SAFETY: the caller's promise, and no other thread has this part of `out`.
            panel.inspect(|panel| unsafe { (panel.kernel)(operands, panel) });
        });
    }
}

fn kernel<S: Simd, T: Real, const VECTORS: usize>(height: usize) -> unsafe fn(&Operands<T>, &Patch<T>) {
    with_constant!(height, [1 2 3 4 5 6 7 8 9 10], ROWS => match const { ROWS <= most_rows::<S>(VECTORS) } {
        true => cover::<S, T, ROWS, VECTORS>,
        false => unreachable!("no kernel has this size"),
    })
}

/// The patch has one tile for each row.
unsafe fn cover_narrow<S: Simd, T: Real, const COLUMNS: usize>(operands: &Operands<T>, patch: &Patch<T>) {
    // SAFETY: as in `cover`, and the caller's promise.
    unsafe {
        let simd: S = std::mem::zeroed();
        simd.vectorize(
            #[inline(always)]
            move || {
                narrow::columns::<S, T, COLUMNS>(
                    simd,
                    operands,
                    patch.tiles_down as usize,
                    patch.first_column as usize,
                )
            },
        );
    }
}

/// Each sum runs in order of depth, so no result depends on the tiling.
unsafe fn cover<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    operands: &Operands<T>,
    patch: &Patch<T>,
) {
    // SAFETY: a token has no bytes, and `Tiling::for_level` held one when it chose this function.
    let simd: S = unsafe { std::mem::zeroed() };
    simd.vectorize(
        #[inline(always)]
        move || {
            let (mut column, mut tile, mut across) = (patch.first_column as usize, 0, patch.tiles_across);
            // For a lone case, setting up the loop below would cost as much as the sums.
            if ROWS == 1 && (across, patch.tiles_down, patch.first_row) == (1, 1, 0) {
                // SAFETY: the caller's promise.
                return unsafe { one_tile::<S, T, ROWS, VECTORS>(simd, operands, 0, column) };
            }
            // One flat loop, because the compiler would prepare every address for nested ones in advance.
            while across > 0 {
                let row = patch.first_row as usize + tile as usize * ROWS;
                // SAFETY: the caller's promise.
                unsafe { one_tile::<S, T, ROWS, VECTORS>(simd, operands, row, column) }
                tile += 1;
                if tile == patch.tiles_down {
                    (column, tile, across) = (column + VECTORS * Lanes::<(S, T)>::LEN, 0, across - 1);
                }
            }
        },
    );
}

#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices are the tile's coordinates")]
unsafe fn one_tile<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    operands: &Operands<T>,
    row: usize,
    column: usize,
) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    let mut sums = [[zero; VECTORS]; ROWS];
    // SAFETY: the caller's promise covers every offset.
    unsafe {
        if !operands.start.is_null() {
            let mut start = operands.start.add(row * operands.start_stride + column);
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    sums[r][v] = Lanes::load(simd, start.add(v * width));
                }
                start = start.wrapping_add(operands.start_stride);
            }
        }
        let (mut a, mut b) = (operands.a.add(row * operands.a_row_stride), operands.b.add(column));
        for _ in 0..operands.depth {
            let mut b_row = [zero; VECTORS];
            for v in 0..VECTORS {
                b_row[v] = Lanes::load(simd, b.add(v * width));
            }
            for r in 0..ROWS {
                let a_value = Lanes::<(S, T)>::splat(simd, *a.add(r * operands.a_row_stride));
                for v in 0..VECTORS {
                    sums[r][v] = a_value.mul_add(b_row[v], sums[r][v]);
                }
            }
            (a, b) = (a.wrapping_add(operands.a_column_stride), b.wrapping_add(operands.b_stride));
        }
        let (mut out, out_stride) =
            (operands.out.add(row * operands.out_stride + column), operands.out_stride);
        for r in 0..ROWS {
            for v in 0..VECTORS {
                sums[r][v].store(out.add(v * width));
            }
            out = out.wrapping_add(out_stride);
        }
    }
}
