//! Memory that starts on a cache line: owned buffers, and each thread's scratch space.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::real::Real;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// How many values fill a cache line, which is also the widest vector.
pub(crate) const fn line<T>() -> usize {
    size_of::<Line>() / size_of::<T>()
}

/// Reads lines as numbers. This module calls it with `f32`, `f64` and `usize` alone.
fn numbers<N>(lines: &mut [Line]) -> &mut [N] {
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
        Self { lines: vec![Line([0; 64]); len.div_ceil(line::<T>())], values: PhantomData }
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

thread_local! {
    /// A stack, so that calls can nest: each level of nesting gets its own allocation back.
    static SCRATCH: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
fn lend<N, R>(len: usize, work: impl FnOnce(&mut [N]) -> R) -> R {
    if len == 0 {
        return work(&mut []);
    }
    // `try_with`, because a net may be used while the thread's locals are being dropped.
    let mut lines = SCRATCH.try_with(|stack| stack.borrow_mut().pop()).ok().flatten().unwrap_or_default();
    if lines.len() * line::<N>() < len {
        lines = vec![Line([0; 64]); len.div_ceil(line::<N>())];
    }
    let result = work(&mut numbers(&mut lines)[..len]);
    let _ = SCRATCH.try_with(|stack| stack.borrow_mut().push(lines));
    result
}

/// Lends `len` values of arbitrary content. It allocates only when the thread needs more than ever before.
#[inline(always)]
pub(crate) fn with_scratch<T: Real, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    lend(len, work)
}

/// [`with_scratch`] for indices.
#[inline(always)]
pub(crate) fn with_indices<R>(len: usize, work: impl FnOnce(&mut [usize]) -> R) -> R {
    lend(len, work)
}
