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

/// Reads lines as numbers. It is called with `f32`, `f64` and `usize` alone.
pub(super) fn numbers<N>(lines: &mut [Line]) -> &mut [N] {
    // SAFETY: any bits are a valid number, and a line is aligned for any number.
    unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), lines.len() * line::<N>()) }
}

/// An owned run of values that fills whole cache lines.
#[derive(Clone, Default)]
pub(crate) struct Buffer<T> {
    lines: Vec<Line>,
    values: PhantomData<T>,
}

impl<T: Real> Buffer<T> {
    /// At least `len` zeros.
    pub(crate) fn zeros(len: usize) -> Self {
        Self { lines: vec![Line::ZERO; len.div_ceil(line::<T>())], values: PhantomData }
    }
}

impl<T: Real> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: as in `numbers`.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.lines.len() * line::<T>()) }
    }
}

impl<T: Real> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        numbers(&mut self.lines)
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
