//! Layers' formulas that take several values at once: gates, and normalisation.
//!
//! A layer holds its own as it holds its activation, so a program has the code of only those that it uses.

mod gru;
mod lstm;
mod normalise;

use std::any::Any;

pub(crate) use gru::Gru;
pub(crate) use lstm::Lstm;
pub(crate) use normalise::{Normalise, VARIANCE_FLOOR};

use crate::kernel::{View, ViewMut};
use crate::real::Real;

/// Each implementation names the views that it takes. The others are empty.
pub(crate) trait Cell<T>: Sync {
    fn forward(&self, writes: [ViewMut<T>; 3], reads: [View<T>; 3]);

    fn backward(&self, writes: [ViewMut<T>; 3], reads: [View<T>; 3]);
}

/// One cell in both precisions.
#[derive(Clone, Copy)]
pub(crate) struct AnyCell(&'static dyn Cell<f32>, &'static dyn Cell<f64>);

impl AnyCell {
    #[inline]
    pub(crate) fn new<C: Cell<f32> + Cell<f64>>(cell: &'static C) -> Self {
        Self(cell, cell)
    }

    #[inline(always)]
    pub(crate) fn get<T: Real>(&self) -> &'static dyn Cell<T> {
        let either: &dyn Any = if size_of::<T>() == size_of::<f32>() { &self.0 } else { &self.1 };
        *either.downcast_ref().expect("a Real is f32 or f64")
    }
}
