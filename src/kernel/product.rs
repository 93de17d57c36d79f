//! The one matrix product, which serves the forward pass, the backward pass and the weight gradient.

use super::tile::Operands;
use super::tiling::Tiling;
use super::{Apart, Arena, Catalogue, Factor, Slot, Space, Strided, Threads, View, ViewMut};
use super::{Pair, bands, sparse};
use crate::real::Real;

/// What a product is added to.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Base {
    Zero,
    Existing,
    Slot(Slot),
}

/// The left factor.
#[derive(Clone, Copy)]
pub(crate) enum Left {
    Slot(Slot),
    Transposed(Slot),
    /// Comes with each run.
    Given,
    GivenTransposed,
}

/// `out = base + left·right`, checked and tiled once to be run many times.
///
/// Each element is one running sum in order of depth. So the bits depend neither on the threads nor on which
/// other rows are in the product, and a sparse left factor gives the same result as a dense one. For nets side by
/// side, each element of all three matrices is a vector.
pub(crate) struct Product {
    out: Slot,
    base: Base,
    left: Left,
    right: Slot,
    /// The shape of a left factor that is given, before it is transposed.
    given: Pair,
    /// Those of a left factor in a slot.
    strides: Pair,
    kernels: &'static Catalogue,
    /// `None` for a product that is taken in bands.
    tiling: Option<Tiling>,
}

impl Product {
    /// # Panics
    /// If the shapes do not agree, or `out` overlaps another slot.
    pub(crate) fn new(kernels: &'static Catalogue, out: Slot, base: Base, left: Left, right: Slot) -> Self {
        let ((rows, columns), depth) = (out.shape(), right.shape().0);
        let fits = |slot: Slot, shape| slot.shape() == shape && slot.is_apart_from(&out);
        assert!(out.writable && out.is_in(kernels.precision) && fits(right, (depth, columns)));
        assert!(match base {
            Base::Slot(slot) => fits(slot, (rows, columns)),
            Base::Zero | Base::Existing => true,
        });
        assert!(match left {
            Left::Slot(slot) => fits(slot, (rows, depth * kernels.lanes)),
            Left::Transposed(slot) => fits(slot, (depth, rows * kernels.lanes)),
            Left::Given | Left::GivenTransposed => true,
        });
        let tiling = (!bands::are_needed(kernels, rows, columns, depth))
            .then(|| Tiling::new(kernels, rows, columns, depth));
        let given = if let Left::GivenTransposed = left {
            (depth, rows * kernels.lanes)
        } else {
            (rows, depth * kernels.lanes)
        };
        let strides = match left {
            Left::Slot(slot) => (slot.stride as usize, kernels.lanes),
            Left::Transposed(slot) => (kernels.lanes, slot.stride as usize),
            Left::Given | Left::GivenTransposed => (0, 0),
        };
        Self { out, base, left, right, given, strides, kernels, tiling }
    }

    /// Runs a product whose left factor is not [`Left::Given`].
    #[inline(always)]
    pub(crate) fn run<T: Real>(&self, arena: &mut Arena<T>, threads: Threads) {
        let (Left::Slot(slot) | Left::Transposed(slot)) = &self.left else {
            panic!("a product lacks its left factor")
        };
        let left = (arena.locate(slot).cast_const(), self.strides);
        // SAFETY: `new` has checked the slot's shape and that it is apart from `out`, and `locate` its bounds.
        unsafe { self.multiply(arena, left, threads) }
    }

    /// Runs with the left factor that was left open: the part of `left` from this row and column on.
    #[inline(never)]
    pub(crate) fn run_with<T: Real>(
        &self,
        arena: &mut Arena<T>,
        left: &Factor<T>,
        corner: Pair,
        threads: Threads,
    ) {
        let (is_transposed, lanes) = (matches!(self.left, Left::GivenTransposed), self.kernels.lanes);
        let ends = (corner.0.saturating_add(self.given.0), corner.1.saturating_add(self.given.1));
        let &Factor::Dense(Strided { first, rows, columns, row_stride, column_stride, .. }) = left else {
            let Factor::Sparse(left) = left.part(corner.0..ends.0, corner.1..ends.1) else { return };
            return self.run_sparse(arena, if is_transposed { left.transposed() } else { left });
        };
        assert!(ends.0 <= rows && ends.1 <= columns && (column_stride == 1 || (row_stride, lanes) == (1, 1)));
        let (first, across) =
            (first.wrapping_add(corner.0 * row_stride + corner.1 * column_stride), column_stride * lanes);
        let strides = if is_transposed { (across, row_stride) } else { (row_stride, across) };
        // SAFETY: the part is within the shape, and a shared borrow cannot overlap what the arena may write.
        unsafe { self.multiply(arena, (first, strides), threads) }
    }

    #[inline(never)]
    fn run_sparse<T: Real>(&self, arena: &mut Arena<T>, left: sparse::SparseView<T>) {
        let base = if let Base::Slot(slot) = self.base { slot } else { Slot::EMPTY };
        let ([mut out], [base, right]) = arena.borrow(&Apart::new(&[self.out], &[base, self.right]));
        match self.base {
            Base::Zero => out.fill(T::zero()),
            Base::Slot(_) => out.copy_from(base),
            Base::Existing => {}
        }
        sparse::add_product(out, left, right);
    }

    /// # Safety
    /// The left factor, given as its first value and its two strides, must be readable at its shape.
    #[inline(always)]
    unsafe fn multiply<T: Real>(&self, arena: &mut Arena<T>, left: (*const T, Pair), threads: Threads) {
        let (out, out_stride) = (arena.locate(&self.out), self.out.stride as usize);
        let (start, start_stride) = match &self.base {
            Base::Zero => (std::ptr::null(), 0),
            Base::Existing => (out.cast_const(), out_stride),
            Base::Slot(slot) => (arena.locate(slot).cast_const(), slot.stride as usize),
        };
        let (a, (a_row_stride, a_column_stride)) = left;
        let (b, b_stride, depth) =
            (arena.locate(&self.right).cast_const(), self.right.stride as usize, self.right.shape().0);
        let (out, start, a, b) = (out.cast(), start.cast(), a.cast(), b.cast());
        let operands = Operands {
            out,
            out_stride,
            start,
            start_stride,
            a,
            a_row_stride,
            a_column_stride,
            b,
            b_stride,
            depth,
        };
        // SAFETY: `new` has checked shapes and overlaps, and `locate` the bounds and the precision.
        unsafe {
            match &self.tiling {
                Some(tiling) => tiling.run(&operands, threads),
                None => bands::run(self.kernels, &operands, self.out.shape(), threads),
            }
        }
    }
}

/// `out = left·right`, for a product that is run once.
#[inline(never)]
pub(crate) fn multiply<T: Real>(out: ViewMut<T>, left: Factor<T>, right: View<T>, threads: Threads) {
    let kernels = Catalogue::current::<T>();
    let out_slot = Slot::new(kernels.precision, Space::Scratch, 0, (out.rows, out.columns), out.stride);
    let right_slot =
        Slot::new(kernels.precision, Space::Parameters, 0, (right.rows, right.columns), right.stride);
    let arena = &mut Arena::new([out.values, &mut []], [right.values, &[]]);
    Product::new(kernels, out_slot, Base::Zero, Left::Given, right_slot).run_with(
        arena,
        &left,
        (0, 0),
        threads,
    );
}
