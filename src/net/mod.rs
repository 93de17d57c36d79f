//! The nets that users hold.

mod common;
mod damage;
mod iterative;
mod kind;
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
pub use kind::{Iterative, Kind, Layered};
pub use layered::Network;
pub use trajectory::Trajectory;
pub use unit::{Unit, UnitMut};
