//! Learning rules: which way the weights should move, and how far.

mod backprop;
mod desired;
mod learner;
mod momentum;
mod optimizer;
mod split;
mod state;
mod steps;
mod update;

pub use backprop::BackPropagation;
pub use desired::{DesiredStatePropagation, DesiredStates};
pub use learner::Learner;
pub use momentum::{GradientDescent, Momentum};
pub use optimizer::Optimizer;
pub use state::OptimizerState;
pub use steps::Averaging;
pub use update::{Update, UpdateRule};
