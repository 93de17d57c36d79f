//! The nets that users hold.

mod cast;
mod common;
mod damage;
mod iterative;
mod layered;
mod predict;
mod sequences;
mod split;
mod ticking;
mod trajectory;
mod unit;

pub use common::Net;
pub use damage::Damage;
pub use iterative::IterativeNet;
pub use layered::Network;
pub use trajectory::Trajectory;
pub use unit::{Unit, UnitMut};

/// Lets a kind of net be used as the [`Net`] that it wraps.
macro_rules! derefs_to_net {
    ($Kind:ident) => {
        impl<T> std::ops::Deref for $Kind<T> {
            type Target = Net<T>;

            fn deref(&self) -> &Net<T> {
                &self.0
            }
        }

        impl<T> AsRef<Net<T>> for $Kind<T> {
            fn as_ref(&self) -> &Net<T> {
                &self.0
            }
        }

        impl<T> std::ops::DerefMut for $Kind<T> {
            fn deref_mut(&mut self) -> &mut Net<T> {
                &mut self.0
            }
        }

        impl<T: Real> std::fmt::Debug for $Kind<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($Kind)).field(&self.0).finish()
            }
        }
    };
}
use derefs_to_net;
