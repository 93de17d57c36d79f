//! Looking into a net: checking its gradient, and scoring its answers.

mod gradient_check;
mod metrics;

pub use gradient_check::{GradientCheck, check_gradient};
pub use metrics::accuracy;
