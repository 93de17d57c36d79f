//! Learning rules: which way the weights should move, and how far.

mod adam;
#[cfg(feature = "formats")]
mod checkpoint;
mod delta_bar_delta;
mod desired;
mod fused;
mod lanes;
mod learner;
mod momentum;
mod reach;
mod rows;
mod rprop;
mod schedule;
mod split;
mod state;
mod steps;
mod update;
#[cfg(feature = "formats")]
mod velocities;

pub use adam::Adam;
pub use delta_bar_delta::DeltaBarDelta;
pub use desired::{DesiredStatePropagation, DesiredStates};
pub(crate) use lanes::{Calls, LaneOptimizer};
pub use learner::Learner;
pub use momentum::GradientDescent;
pub use rprop::Rprop;
pub use schedule::Schedule;
pub use state::OptimizerState;
pub use steps::Averaging;
pub use update::{Setting, Update, UpdateRule};
#[cfg(feature = "formats")]
pub(crate) use velocities::DecayInVelocity;
