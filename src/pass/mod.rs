//! The one forward pass and the one backward pass, for both kinds of net.
//!
//! A net is compiled, for a *chunk* of so many cases and ticks, to a flat list of steps. Each step fills one
//! *slot*: one quantity of one layer at one tick, with a row per case. A layered net is a single tick in which
//! no connection has a delay. `forward` and `backward` write the list, and `execute` runs it.

mod backward;
mod cache;
mod chunks;
mod continuing;
mod execute;
mod feed;
mod forward;
mod gradient;
mod model;
mod noise;
mod plan;
mod rule;
mod slots;
mod summing;

pub(crate) use feed::Feed;
pub(crate) use gradient::Gains;
pub use gradient::Gradient;
pub(crate) use model::Model;
pub(crate) use noise::repeats;
pub use rule::{BackwardRule, BackwardStep, Feedback, Votes};
pub(crate) use slots::States;
