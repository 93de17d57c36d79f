//! Learning rules: which way the weights should move, and how far.

mod adam;
mod backprop;
mod core;
mod delta_bar_delta;
mod desired;
mod learner;
mod momentum;
mod optimizer;
mod reach;
mod rprop;
mod schedule;
mod split;
mod state;
mod steps;
mod stop;
mod update;

#[cfg(feature = "formats")]
pub(crate) use self::core::{Core, Settings};
pub use adam::{Adam, AdaptiveMoments};
pub use delta_bar_delta::{AdaptiveRates, DeltaBarDelta};
pub use desired::{DesiredStatePropagation, DesiredStates};
pub use learner::Learner;
pub use momentum::{GradientDescent, Momentum};
pub use optimizer::Optimizer;
pub use rprop::{Resilient, Rprop};
pub use schedule::Schedule;
pub use state::OptimizerState;
pub use steps::Averaging;
pub use stop::Stop;
pub use update::{Update, UpdateRule};
