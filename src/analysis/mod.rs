//! Looking into a net: its gradient, its error surface, its answers, and many runs of it.

mod case_results;
mod gradient_check;
mod metrics;
mod recording;
mod responses;
mod summary;
mod surface;
#[cfg(feature = "formats")]
mod tidy;

pub use case_results::{CaseResult, case_results};
pub use gradient_check::{GradientCheck, check_gradient};
pub use metrics::{Confusion, accuracy, auc, log_loss, mae, r_squared, rmse};
#[cfg(feature = "formats")]
pub(crate) use metrics::{LEAST_PROBABILITY, place_of_greatest};
pub use recording::{Reading, Recording};
pub use responses::{Response, Responses};
pub use summary::Summary;
pub use surface::{angle, cross_section};
