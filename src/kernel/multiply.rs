//! Products that are not part of a plan.

use std::ops::Range;

use super::{
    Arena, Base, Catalogue, Factor, Left, Product, Scratch, Slot, Space, Strided, Threads, View, ViewMut,
};
use crate::real::Real;

fn product_for<T: Real>(rows: usize, stride: usize, left: Left, right: View<T>) -> Product {
    let kernels = Catalogue::current::<T>();
    let out = Slot::new(kernels.precision, Space::Scratch, 0, (rows, right.columns), stride);
    let right = Slot::new(kernels.precision, Space::Parameters, 0, (right.rows, right.columns), right.stride);
    Product::new(kernels, out, Base::Zero, left, right)
}

/// `out = left·right`.
#[inline(never)]
pub(crate) fn multiply<T: Real>(out: ViewMut<T>, left: Factor<T>, right: View<T>, threads: Threads) {
    assert!(out.columns == right.columns);
    let mut product = product_for(out.rows, out.stride, Left::Given, right);
    product.run_with(
        &mut Arena::new([out.values, &mut []], [right.values, &[]]),
        (&left, (0, 0)),
        None,
        false,
        threads,
    );
}

/// Lends some rows of `leftᵀ·right`, at most `height` at a time and in the same memory, so that they stay in cache.
/// Each block comes with its first row. It has the stride of `right`, and zeros for padding.
#[inline(never)]
pub(crate) fn multiply_by_blocks<T: Real>(
    (left, right): (Strided<T>, View<T>),
    rows: Range<usize>,
    height: usize,
    take: &mut dyn FnMut(usize, &mut [T]),
) {
    let mut scratch = Scratch::<T>::new(height * right.stride);
    let (block, mut product) =
        (scratch.values(), product_for(height, right.stride, Left::GivenTransposed, right));
    block.fill(T::zero());
    for first in rows.clone().step_by(height) {
        let own = height.min(rows.end - first);
        if own < height {
            product = product_for(own, right.stride, Left::GivenTransposed, right);
        }
        let arena = &mut Arena::new([block, &mut []], [right.values, &[]]);
        product.run_with(arena, (&Factor::Dense(left), (0, first)), None, false, Threads::One);
        take(first, &mut block[..own * right.stride]);
    }
}
