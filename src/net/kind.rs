//! The two kinds of net, as types.

use std::ops::{Deref, DerefMut};

use super::Net;

/// [`Layered`] or [`Iterative`], for code that takes or returns a net of either kind by value.
pub trait Kind: Send + Sync + 'static + sealed::Sealed {}

/// The kind of a [`Network`](super::Network).
#[derive(Clone, Copy, Debug)]
pub struct Layered;

/// The kind of an [`IterativeNet`](super::IterativeNet).
#[derive(Clone, Copy, Debug)]
pub struct Iterative;

impl Kind for Layered {}
impl Kind for Iterative {}

pub(super) mod sealed {
    pub trait Sealed {
        /// The one value, and whether it is iterative.
        fn get() -> (Self, bool)
        where
            Self: Sized;
    }

    impl Sealed for super::Layered {
        fn get() -> (Self, bool) {
            (Self, false)
        }
    }

    impl Sealed for super::Iterative {
        fn get() -> (Self, bool) {
            (Self, true)
        }
    }
}

impl<T, K: Kind> Deref for Net<T, K> {
    type Target = Net<T>;

    fn deref(&self) -> &Net<T> {
        self
    }
}

impl<T, K: Kind> DerefMut for Net<T, K> {
    fn deref_mut(&mut self) -> &mut Net<T> {
        self
    }
}

impl<T: Clone> ToOwned for Net<T> {
    type Owned = Box<Self>;

    fn to_owned(&self) -> Box<Self> {
        // Nothing leads back from `dyn Kind`, so either marker serves.
        Box::new(Net { model: self.model.clone(), _kind: Layered })
    }
}
