//! The nets that users hold.

mod common;
mod damage;
mod export;
mod group;
mod iterative;
mod kind;
mod layered;
mod predict;
#[cfg(feature = "formats")]
mod saving;
mod sequences;
mod split;
mod ticking;
mod training;
mod trajectory;
mod unit;

pub use common::Net;
pub use damage::Damage;
pub use group::Group;
pub use iterative::IterativeNet;
pub use kind::{Iterative, Kind, Layered};
pub use layered::Network;
#[cfg(feature = "formats")]
pub use saving::Activations;
pub(crate) use split::spread;
pub use trajectory::Trajectory;
pub use unit::{Unit, UnitMut};
