#![doc = include_str!("../README.md")]

mod activation;
pub mod analysis;
mod data;
mod error;
#[cfg(feature = "formats")]
pub mod formats;
mod instances;
mod kernel;
mod loss;
mod net;
mod optim;
mod pass;
#[cfg(feature = "plot")]
pub mod plot;
mod random;
mod real;
pub mod sparse;
pub mod tasks;
mod topology;
mod train;

pub use activation::{Activation, Linear, Logistic, Threshold};
pub use data::{Cases, Dataset, Event};
pub use error::{Error, Result};
pub use kernel::{Block, BlockMut, Lanes, SimdLevel, Width};
pub use loss::{Loss, Outputs, SquaredError, Targets};
pub use net::{IterativeNet, Net, Network, Trajectory, Unit, UnitMut};
pub use optim::{
    Averaging, BackPropagation, DesiredStatePropagation, DesiredStates, GradientDescent, Learner, Momentum,
    Optimizer, OptimizerState, Update, UpdateRule,
};
pub use pass::{BackwardRule, BackwardStep, Feedback, Gradient, Votes};
pub use random::Random;
pub use real::Real;
pub use topology::{Blueprint, Connection, Init, Integration, Layer, Role, Wiring};
pub use train::{Blocks, Curve, Generator, Observer, Outcome, Progress, Run, Source, Stop, Sweep};
pub use {nalgebra, rand};

/// What [`lanewise!`] expands to.
#[doc(hidden)]
pub mod expansion {
    pub use crate::kernel::{Formula, Term, map};
}
