//! From a coded table to one net.
//!
//! No one net suits every table. Some have sharp steps and no noise, some a few telling columns among many, and some
//! are smooth. So there are three `recipe`s. Each sees the inputs through its own `basis`, and trains a `member` for
//! each of the rows' `folds`. The rows that were held out decide when a recipe has trained enough (`team`), and how much it
//! counts (`blend`). As every basis is linear in the encoder's inputs, all the members `join` into one net.

mod basis;
mod blend;
mod folds;
mod join;
mod member;
mod recipe;
mod tally;
mod targets;
mod team;

pub use recipe::Effort;
pub(super) use targets::Targets;
pub(super) use team::{Outcome, Task, learn};
