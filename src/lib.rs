#![doc = include_str!("../README.md")]

mod activation;
pub mod analysis;
#[cfg(feature = "mpi")]
pub mod cluster;
mod data;
mod error;
#[cfg(feature = "formats")]
pub mod formats;
mod instances;
mod kernel;
#[cfg(feature = "formats")]
mod lasting;
mod loss;
mod model;
mod net;
#[cfg(feature = "onnx")]
mod onnx;
mod optim;
mod pass;
#[cfg(feature = "plot")]
pub mod plot;
mod program;
mod random;
mod real;
#[cfg(feature = "formats")]
mod save;
pub mod sparse;
#[cfg(feature = "formats")]
pub mod tabular;
pub mod tasks;
mod topology;
mod train;

pub use activation::{
    Activation, ActivationKind, LeakyRelu, Linear, Logistic, Relu, Softmax, Tanh, Threshold,
};
pub use data::{Cases, Dataset, Event, Split, State};
pub use error::{Error, Result};
pub use kernel::{Lanes, View, ViewMut, Width};
#[cfg(feature = "formats")]
pub use lasting::RecordedSweep;
pub use loss::{CrossEntropy, Loss, Outputs, Radius, SquaredError, Targets};
#[cfg(feature = "formats")]
pub use net::Activations;
pub use net::{Damage, Iterative, IterativeNet, Kind, Layered, Net, Network, Trajectory, Unit, UnitMut};
pub use optim::{
    Adam, AdaptiveMoments, AdaptiveRates, Averaging, DeltaBarDelta, DesiredStatePropagation, DesiredStates,
    GradientDescent, Learner, Momentum, Optimizer, OptimizerState, Resilient, Rprop, Schedule, Stop, Update,
    UpdateRule,
};
pub use pass::{BackPropagation, BackwardRule, BackwardStep, Feedback, Gradient, Votes};
pub use random::Random;
pub use real::Real;
pub use topology::{Blueprint, Connection, Init, Integration, Layer, Role, Wiring};
#[cfg(feature = "progress")]
pub use train::ProgressBar;
pub use train::{
    Blocks, Curve, EarlyStopping, Generator, Observer, Outcome, Progress, Run, Sampled, Source, Sweep,
    Windows,
};
pub use {nalgebra, rand};

/// Where nets run: working memory and vector instructions.
pub mod compute {
    pub use crate::kernel::{SimdLevel, Workspace};
}

/// What [`lanewise!`] expands to.
#[doc(hidden)]
pub mod expansion {
    pub use crate::kernel::{Formula, Term, map};
}

/// The programs in the docs, as tests.
#[cfg(all(doctest, feature = "formats"))]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/lens.md")]
#[doc = include_str!("../docs/tables.md")]
mod docs {}
