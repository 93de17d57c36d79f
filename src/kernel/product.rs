//! The one matrix product, which serves the forward pass, the backward pass and the weight gradient.

use std::ptr::slice_from_raw_parts_mut;

use super::tile::Operands;
use super::tiling::Tiling;
use super::{Arena, Catalogue, Factor, Slot, Span, Strided, Threads, View, ViewMut};
use super::{Pair, padded, sparse};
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
///
/// A [`Span`] picks the rows of `out` and `left`. If `left` is transposed it picks those of `left` and `right`, which are
/// summed over.
pub(crate) struct Product {
    out: Slot,
    base: Base,
    /// It is empty if it is given.
    left: Slot,
    right: Slot,
    is_given: bool,
    is_transposed: bool,
    shares_a_slot: bool,
    /// The rows that are taken without a span, and the columns of the left factor before it is transposed.
    whole: Pair,
    operands: Operands,
    tiling: Tiling,
    /// Those for other spans, each at a place that its size decides.
    spare: Vec<Tiling>,
}

impl Product {
    /// # Panics
    /// If the shapes do not agree, or `out` overlaps another slot.
    pub(crate) fn new(kernels: &'static Catalogue, out: Slot, base: Base, left: Left, right: Slot) -> Self {
        let (left, is_given, is_transposed) = match left {
            Left::Slot(slot) => (slot, false, false),
            Left::Transposed(slot) => (slot, false, true),
            Left::Given => (Slot::EMPTY, true, false),
            Left::GivenTransposed => (Slot::EMPTY, true, true),
        };
        let start = if let Base::Slot(slot) = base { slot } else { out };
        let (matrix, spanned) =
            if is_transposed { (out, [left, right, right]) } else { (right, [left, out, start]) };
        let ((units, columns), lanes) = (matrix.shape(), kernels.lanes);
        let cases = spanned.iter().map(|slot| slot.shape().0).fold(usize::MAX, usize::min);
        assert!(
            out.writable && out.is_in(kernels.precision) && (is_given || left.shape().1 == units * lanes)
        );
        assert!([out, start, right].iter().all(|slot| slot.shape().1 == columns));
        assert!(!matches!(base, Base::Slot(_)) || !(is_transposed || out.is_shared_with([&start])));
        let shares_a_slot = out.is_shared_with([&left]);
        assert!(!(out.is_shared_with([&right]) || (shares_a_slot && is_transposed)));

        let ((rows, depth), (a_row_stride, a_column_stride)) = match is_transposed {
            true => ((units, cases), (lanes, left.stride as usize)),
            false => ((cases, units), (left.stride as usize, lanes)),
        };
        let [out_stride, start_stride, b_stride] = [out, start, right].map(|slot| slot.stride as usize);
        let (out, right) = if is_transposed { (out.whole(), right) } else { (out, right.whole()) };
        let operands = Operands {
            out_stride,
            start_stride,
            a_row_stride,
            a_column_stride,
            b_stride,
            depth,
            ..Operands::NONE
        };
        let (tiling, whole, spare) =
            (Tiling::new(kernels, (rows, columns), depth, is_transposed), (cases, units * lanes), Vec::new());
        Self {
            out,
            base,
            left,
            right,
            is_given,
            is_transposed,
            shares_a_slot,
            whole,
            operands,
            tiling,
            spare,
        }
    }

    /// Runs a product whose left factor is not [`Left::Given`]. With `goes_on`, a sum over rows adds to that of an earlier span.
    #[inline(always)]
    pub(crate) fn run<T: Real>(
        &mut self,
        arena: &mut Arena<T>,
        span: Option<&Span>,
        goes_on: bool,
        threads: Threads,
    ) {
        assert!(!self.is_given, "a product lacks its left factor");
        Span::check(span, self.shares_a_slot);
        self.operands.a = arena.locate(&self.left, span).cast_const().cast();
        self.aim(arena, span, goes_on);
        // SAFETY: `new` has checked shapes and overlaps, and `locate` the bounds and the precision.
        unsafe { self.tiling.run(&self.operands, threads) }
    }

    /// Runs with the left factor that was left open: the part of `left` from this row and column on.
    #[inline(always)]
    pub(crate) fn run_with<T: Real>(
        &mut self,
        arena: &mut Arena<T>,
        (left, corner): (&Factor<T>, Pair),
        span: Option<&Span>,
        goes_on: bool,
        threads: Threads,
    ) {
        match left {
            Factor::Dense(left) => self.give(left, corner, span),
            Factor::Sparse(left) => return self.run_sparse(arena, (left, corner), span, goes_on),
        }
        self.aim(arena, span, goes_on);
        // SAFETY: as in `run`. `give` has checked the left factor, and a shared borrow cannot overlap `out`.
        unsafe { self.tiling.run(&self.operands, threads) }
    }

    #[inline(always)]
    fn give<T: Real>(&mut self, left: &Strided<T>, corner: Pair, span: Option<&Span>) {
        let (&Strided { first, rows, columns, row_stride, column_stride, .. }, lanes) =
            (left, self.tiling.kernels.lanes);
        assert!(corner.0 <= rows && span.map_or(self.whole.0, Span::rows) <= rows - corner.0);
        assert!(corner.1 <= columns && self.whole.1 <= columns - corner.1);
        assert!(self.is_given && (column_stride == 1 || (row_stride, lanes) == (1, 1)));
        let (across, operands) = (column_stride * lanes, &mut self.operands);
        operands.a = first.wrapping_add(corner.0 * row_stride + corner.1 * column_stride).cast();
        (operands.a_row_stride, operands.a_column_stride) =
            if self.is_transposed { (across, row_stride) } else { (row_stride, across) };
    }

    /// Sets all the operands but the left factor, and the tiling.
    #[inline(always)]
    fn aim<T: Real>(&mut self, arena: &mut Arena<T>, span: Option<&Span>, goes_on: bool) {
        let operands = &mut self.operands;
        operands.out = arena.locate(&self.out, span).cast();
        operands.b = arena.locate(&self.right, span).cast_const().cast();
        operands.start = match &self.base {
            Base::Slot(slot) => arena.locate(slot, span).cast_const().cast(),
            Base::Zero if !(goes_on && self.is_transposed) => std::ptr::null(),
            _ => operands.out,
        };
        let cases = span.map_or(self.whole.0, Span::rows);
        if cases != if self.is_transposed { self.tiling.depth } else { self.tiling.rows } {
            self.retile(cases);
        }
    }

    #[inline(never)]
    fn retile(&mut self, cases: usize) {
        const SPARE: usize = 32;
        let Tiling { kernels, rows, columns, depth, .. } = self.tiling;
        let (rows, depth) = if self.is_transposed { (rows, cases) } else { (cases, depth) };
        self.spare.resize(SPARE, self.tiling);
        let kept = &mut self.spare[cases % SPARE];
        if (kept.rows, kept.depth) != (rows, depth) {
            *kept = Tiling::new(kernels, (rows, columns), depth, self.is_transposed);
        }
        (self.tiling, self.operands.depth) = (*kept, depth);
    }

    #[inline(never)]
    fn run_sparse<T: Real>(
        &self,
        arena: &mut Arena<T>,
        (left, corner): (&sparse::SparseView<T>, Pair),
        span: Option<&Span>,
        goes_on: bool,
    ) {
        let (cases, units) = (span.map_or(self.whole.0, Span::rows), self.whole.1);
        let ((out, right), left) = (
            self.begin(arena, span, goes_on),
            left.part(corner.0..corner.0 + cases, corner.1..corner.1 + units),
        );
        sparse::add_product(out, if self.is_transposed { left.transposed() } else { left }, right);
    }

    /// Writes the base, and lends `out` and `right`, for a caller that adds the product itself.
    #[inline(never)]
    pub(crate) fn begin<'a, T: Real>(
        &self,
        arena: &'a mut Arena<T>,
        span: Option<&Span>,
        goes_on: bool,
    ) -> (ViewMut<'a, T>, View<'a, T>) {
        let (cases, units) = (span.map_or(self.whole.0, Span::rows), self.whole.1);
        let ((out_rows, right_rows), columns) =
            (if self.is_transposed { (units, cases) } else { (cases, units) }, self.tiling.columns);
        let view = |slot: &Slot, rows: usize| {
            let stride = slot.stride as usize;
            (
                slice_from_raw_parts_mut(
                    arena.locate(slot, span),
                    (rows - 1) * stride + padded::<T>(columns),
                ),
                stride,
            )
        };
        // SAFETY: as in `run`.
        let (mut out, read) = unsafe {
            let (values, stride) = view(&self.out, out_rows);
            let read = |slot, rows| {
                let (values, stride) = view(slot, rows);
                View::new(&*values, rows, columns, stride)
            };
            (ViewMut::new(&mut *values, out_rows, columns, stride), read)
        };
        match &self.base {
            Base::Slot(slot) => out.copy_from(read(slot, out_rows)),
            Base::Zero if !(goes_on && self.is_transposed) => out.fill(T::zero()),
            _ => {}
        }
        (out, read(&self.right, right_rows))
    }
}
