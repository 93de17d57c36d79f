//! The one forward pass and the one backward pass, for both kinds of net.
//!
//! A net's [program](crate::program) is translated, for a *chunk* of so many cases, to a *plan*: a list of steps in
//! *stages*. Each step fills some rows of one value, and its stage says which, in turn. `forward` and `backward` write
//! the plan, and `run` spells out its steps.

mod backward;
mod cache;
mod carried;
mod checks;
mod chunks;
mod criterion;
mod execute;
mod factors;
mod feed;
mod forward;
mod gradient;
mod inputs;
mod lane_cost;
mod lanes;
mod lookup;
mod noise;
mod plan;
mod planner;
mod rule;
mod run;
mod slopes;
mod slots;
mod steps;
mod summing;
mod ticks;
mod truncated;

pub(crate) use cache::Cache;
pub(crate) use carried::{Carried, check_state, prepare_state};
pub(crate) use checks::{
    check_cases, check_inputs, check_rule, check_targets, check_ticks_back, check_window, check_without_past,
    target_range,
};
pub(crate) use chunks::{chunks, for_each_chunk, threads_for_chunks, work};
pub(crate) use criterion::{are_all_right, may_end_early, run_to_criterion};
pub(crate) use execute::forward;
pub(crate) use factors::{Factors, Leaves, can_leave_factors, plan_factors, with_factors};
pub(crate) use feed::{Feed, with_feed};
pub use gradient::Gradient;
pub(crate) use gradient::RowsOn;
pub(crate) use inputs::measure_with_inputs;
pub(crate) use lane_cost::{Work, cost_in_nets};
pub(crate) use lanes::{LaneCases, LaneSums, Shape, Sheet};
pub(crate) use lookup::{check_dataset_indices, check_indices, index_columns};
pub(crate) use noise::repeats;
pub use rule::{BackPropagation, BackwardRule, BackwardStep, Feedback, Votes};
pub(crate) use slots::States;
pub(crate) use summing::{Request, measure, sum_over};
use ticks::Ticks;
