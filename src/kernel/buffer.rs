//! Memory that starts on a cache line.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::real::Real;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Line([u8; 64]);

impl Line {
    pub(super) const ZERO: Self = Self([0; 64]);
}

/// How many values fill a cache line, which is also the widest vector.
pub(crate) const fn line<T>() -> usize {
    size_of::<Line>() / size_of::<T>()
}

/// A type for which any bits are a value, and a line is aligned.
pub(crate) trait Number {}
impl<T: Real> Number for T {}
impl Number for usize {}
impl Number for (u32, f32) {}

/// An owned run of values that fills whole cache lines.
#[derive(Clone)]
pub(crate) struct Buffer<N>(pub(super) Vec<Line>, pub(super) PhantomData<N>);

impl<N> Default for Buffer<N> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<N> Buffer<N> {
    /// At least `len` zeros.
    pub(crate) fn zeros(len: usize) -> Self {
        Self(vec![Line::ZERO; len.div_ceil(line::<N>())], PhantomData)
    }
}

impl<N: Number> Deref for Buffer<N> {
    type Target = [N];

    #[inline]
    fn deref(&self) -> &[N] {
        // SAFETY: what it is to be a `Number`.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * line::<N>()) }
    }
}

impl<N: Number> DerefMut for Buffer<N> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [N] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * line::<N>()) }
    }
}

/// Starts fetching values that will soon be needed, so that the waits for several can overlap.
#[inline(always)]
#[allow(unused_variables, reason = "other processors have no stable way to ask")]
pub(crate) fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for values in values.chunks(line::<T>()) {
        // SAFETY: every x86-64 has the instruction, and it reads nothing.
        unsafe { std::arch::x86_64::_mm_prefetch(values.as_ptr().cast(), std::arch::x86_64::_MM_HINT_T1) }
    }
}

/// The same memory as values of another precision.
#[inline(always)]
pub(crate) fn reinterpret<T: Real, U: Real>(values: &mut [T]) -> &mut [U] {
    assert!(values.as_ptr().cast::<U>().is_aligned());
    // SAFETY: any bits are a valid number, and the alignment has been checked.
    unsafe {
        std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values) / size_of::<U>())
    }
}
