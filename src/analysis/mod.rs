//! Looking into a net: its gradient, its error surface, its answers, and many runs of it.

mod case_results;
mod gradient_check;
mod metrics;
mod summary;
mod surface;

pub use case_results::{CaseResult, case_results};
pub use gradient_check::{GradientCheck, check_gradient};
#[cfg(feature = "formats")]
pub(crate) use metrics::place_of_greatest;
pub use metrics::{Confusion, accuracy, r_squared, rmse};
pub use summary::Summary;
pub use surface::{angle, cross_section};
