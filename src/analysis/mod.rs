//! Looking into a net: its gradient, its error surface, its answers, and many runs of it.

mod gradient_check;
mod metrics;
mod summary;
mod surface;

pub use gradient_check::{GradientCheck, check_gradient};
pub use metrics::accuracy;
pub use summary::Summary;
pub use surface::{angle, cross_section};
