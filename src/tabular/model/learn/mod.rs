//! From a coded table to one net.
//!
//! No one net suits every table. Some have sharp steps and no noise, some a few telling columns among many, and some
//! are smooth. So there are three `recipe`s. Each sees the inputs through its own `basis`, and trains a `member` for
//! each fold of the rows. The rows that were held out decide when a recipe has trained enough (`team`), and how much it
//! counts (`blend`). As every basis is linear in the encoder's inputs, all the members `fold` into one net.

mod basis;
mod blend;
mod fold;
mod member;
mod recipe;
mod tally;
mod targets;
mod team;

pub use recipe::Effort;
pub(super) use targets::Targets;
pub(super) use team::{Outcome, Task, learn};
