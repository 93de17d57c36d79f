#![doc = include_str!("../README.md")]

mod activation;
pub mod analysis;
#[cfg(feature = "mpi")]
pub mod cluster;
mod data;
mod error;
#[cfg(feature = "formats")]
mod files;
#[cfg(feature = "formats")]
pub mod formats;
mod instances;
mod kernel;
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
pub mod sparse;
#[cfg(feature = "formats")]
pub mod tabular;
pub mod tasks;
mod topology;
mod train;

pub use activation::{
    Activation, ActivationKind, LeakyRelu, Linear, Logistic, Relu, Softmax, Tanh, Threshold,
};
pub use data::{Blocks, Cases, Dataset, Event, Generator, Sampled, Source, Split, State, Windows};
pub use error::{Error, Result};
pub use kernel::{Lanes, View, ViewMut, Width};
pub use loss::{CrossEntropy, Loss, Outputs, Radius, SquaredError, Targets};
#[cfg(feature = "formats")]
pub use net::Activations;
pub use net::{Damage, Iterative, IterativeNet, Kind, Layered, Net, Network, Trajectory, Unit, UnitMut};
pub use optim::{
    Adam, Averaging, DeltaBarDelta, DesiredStatePropagation, DesiredStates, GradientDescent, Learner,
    OptimizerState, Rprop, Schedule, Setting, Update, UpdateRule,
};
pub use pass::{BackPropagation, BackwardRule, BackwardStep, Feedback, Gradient, Votes};
pub use random::Random;
pub use real::Real;
pub use topology::{Blueprint, Connection, Init, Integration, Layer, Role, Wiring};
#[cfg(feature = "progress")]
pub use train::ProgressBar;
#[cfg(feature = "formats")]
pub use train::RecordedSweep;
pub use train::{Curve, EarlyStopping, Observer, Optimizer, Outcome, Progress, Run, Stop, Sweep};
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
