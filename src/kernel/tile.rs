//! The register tile: the inner loop of every dense product.

use std::ops::Range;
use std::ptr::{null, null_mut};

use fearless_simd::prelude::*;

use super::count;
use super::lanes::Lanes;
use super::narrow;
use crate::real::Real;

/// `out = start + a·b`, as raw parts. A null `start` stands for zeros. Only a kernel knows the type of the values.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Operands<T = u8> {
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

impl Operands {
    pub(super) const NONE: Self = Self {
        out: null_mut(),
        out_stride: 0,
        start: null(),
        start_stride: 0,
        a: null(),
        a_row_stride: 0,
        a_column_stride: 0,
        b: null(),
        b_stride: 0,
        depth: 0,
    };

    /// One part of the sum, which goes on from the parts before it. `size` is that of a value.
    pub(super) fn stretch(&self, size: usize, depths: Range<usize>) -> Self {
        let (start, start_stride) = match depths.start {
            0 => (self.start, self.start_stride),
            _ => (self.out.cast_const(), self.out_stride),
        };
        let a = self.a.wrapping_add(depths.start * self.a_column_stride * size);
        let b = self.b.wrapping_add(depths.start * self.b_stride * size);
        Self { start, start_stride, a, b, depth: depths.len(), ..*self }
    }

    /// The part of the product from this row and column on.
    pub(super) fn corner(&self, size: usize, row: usize, column: usize) -> Self {
        let start_offset = if self.start.is_null() { 0 } else { row * self.start_stride + column };
        Self {
            out: self.out.wrapping_add((row * self.out_stride + column) * size),
            start: self.start.wrapping_add(start_offset * size),
            a: self.a.wrapping_add(row * self.a_row_stride * size),
            b: self.b.wrapping_add(column * size),
            ..*self
        }
    }

    #[inline(always)]
    fn typed<T: Real>(&self) -> &Operands<T> {
        // SAFETY: the layout is C's, and only what the pointers point to differs.
        unsafe { &*(&raw const *self).cast() }
    }
}

// SAFETY: threads that share a product read the same factors and write different parts of `out`.
unsafe impl Sync for Operands {}
// SAFETY: a product that keeps its operands sets their addresses anew for each run.
unsafe impl Send for Operands {}

/// Computes one patch of a product.
///
/// # Safety
/// The processor must have the level that it was compiled for, and the operands must reach over the patch in its
/// precision.
pub(super) type Kernel = unsafe fn(&Operands, &Patch);

/// A rectangle of the result that tiles of one size cover.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub kernel: Kernel,
    pub first_row: u32,
    pub tiles_down: u32,
    pub first_column: u32,
    pub tiles_across: u32,
    pub tile_columns: u32,
}

/// Compiles the work for the instructions of `S`, and runs it with that level's token. The processor must have it.
macro_rules! at_level {
    ($simd:ident => $work:expr) => {{
        // A token has no bytes, and the promise of a `Kernel`'s caller is all that it stands for.
        let $simd: S = std::mem::zeroed();
        $simd.vectorize(
            #[inline(always)]
            move || $work,
        )
    }};
}

/// Each sum runs in order of depth, so no result depends on the tiling. With `LANES`, each value of `a` is a whole
/// vector, so that every lane has a product of its own.
pub(super) unsafe fn cover<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize, const LANES: bool>(
    operands: &Operands,
    patch: &Patch,
) {
    let operands = operands.typed::<T>();
    // SAFETY: the promise of a `Kernel`'s caller.
    unsafe {
        at_level!(simd => {
            let (mut column, mut tile, mut across) = (patch.first_column as usize, 0, patch.tiles_across);
            // For a lone case, setting up the loop below would cost as much as the sums.
            if const { ROWS == 1 } && (across, patch.tiles_down, patch.first_row) == (1, 1, 0) {
                return one_tile::<S, T, ROWS, VECTORS, LANES>(simd, operands, 0, column);
            }
            // One flat loop, because the compiler would prepare every address for nested ones in advance.
            loop {
                let row = patch.first_row as usize + tile as usize * ROWS;
                one_tile::<S, T, ROWS, VECTORS, LANES>(simd, operands, row, column);
                tile += 1;
                if tile == patch.tiles_down {
                    (column, tile, across) = (column + VECTORS * Lanes::<(S, T)>::LEN, 0, across - 1);
                    if across == 0 {
                        break;
                    }
                }
            }
        });
    }
}

/// The last few columns. The patch has one tile for each row.
pub(super) unsafe fn cover_narrow<S: Simd, T: Real, const COLUMNS: usize>(
    operands: &Operands,
    patch: &Patch,
) {
    let operands = operands.typed::<T>();
    let (rows, column) = (patch.tiles_down as usize, patch.first_column as usize);
    // SAFETY: as in `cover`.
    unsafe {
        at_level!(simd => narrow::columns::<S, T, COLUMNS>(simd, operands, rows, column));
    }
}

/// A product of depth 1, such as one case's gradient, has nothing to keep in registers. Its time goes on stores, so
/// it is written in the order of memory.
pub(super) unsafe fn cover_outer<S: Simd, T: Real, const VECTORS: usize>(operands: &Operands, patch: &Patch) {
    let operands = operands.typed::<T>();
    // SAFETY: as in `cover`.
    unsafe {
        at_level!(simd => {
            let (operands, first) = (Operands { depth: 1, ..*operands }, patch.first_column as usize);
            let (rows, across) = (0..patch.tiles_down as usize, patch.tiles_across as usize);
            // For a narrow layer, an inner loop would cost as much as the stores.
            if across == 1 {
                for row in rows {
                    one_tile::<S, T, 1, VECTORS, false>(simd, &operands, row, first);
                }
                return;
            }
            for row in rows {
                for tile in 0..across {
                    let column = first + tile * VECTORS * Lanes::<(S, T)>::LEN;
                    one_tile::<S, T, 1, VECTORS, false>(simd, &operands, row, column);
                }
            }
        });
    }
}

#[inline(always)]
unsafe fn one_tile<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize, const LANES: bool>(
    simd: S,
    operands: &Operands<T>,
    row: usize,
    column: usize,
) {
    let width = Lanes::<(S, T)>::LEN;
    let zero = Lanes::<(S, T)>::splat(simd, T::zero());
    let mut sums = [[zero; VECTORS]; ROWS];
    // SAFETY: the caller's promise covers every offset, and every slot has a row.
    unsafe {
        std::hint::assert_unchecked(operands.depth > 0);
        if !operands.start.is_null() {
            let mut start = operands.start.add(row * operands.start_stride + column);
            count!(r < ROWS, 1, {
                count!(v < VECTORS, 1, sums[r][v] = Lanes::load(simd, start.add(v * width)));
                start = start.wrapping_add(operands.start_stride);
            });
        }
        // Five rows can be reached from one pointer with no arithmetic.
        let (a, mut b) = (operands.a.add(row * operands.a_row_stride), operands.b.add(column));
        let mut a = [a, a.wrapping_add(5 * operands.a_row_stride)];
        count!(k < operands.depth, 1, {
            let mut b_row = [zero; VECTORS];
            count!(v < VECTORS, 1, b_row[v] = Lanes::load(simd, b.add(v * width)));
            count!(r < ROWS, 1, {
                let a = a[r / 5].add(r % 5 * operands.a_row_stride);
                let a_value = if LANES { Lanes::<(S, T)>::load(simd, a) } else { Lanes::splat(simd, *a) };
                count!(v < VECTORS, 1, sums[r][v] = a_value.mul_add(b_row[v], sums[r][v]));
            });
            count!(i < const { ROWS.div_ceil(5) }, 1, {
                a[i] = a[i].wrapping_add(operands.a_column_stride);
                a[i] = if ROWS > 2 { opaque(a[i]) } else { a[i] };
            });
            b = b.wrapping_add(operands.b_stride);
        });
        let (mut out, out_stride) =
            (operands.out.add(row * operands.out_stride + column), operands.out_stride);
        count!(r < ROWS, 1, {
            count!(v < VECTORS, 1, sums[r][v].store(out.add(v * width)));
            out = out.wrapping_add(out_stride);
        });
    }
}

/// Hides how a pointer moves. Otherwise the compiler reaches each row by adding to the last, and the loop waits on that.
#[inline(always)]
#[allow(unused_mut, reason = "other processors have no such fault")]
fn opaque<T>(mut pointer: *const T) -> *const T {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a comment.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) pointer, options(pure, readonly, nostack, preserves_flags));
    }
    pointer
}
