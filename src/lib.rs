#![doc = include_str!("../README.md")]

mod activation;
pub mod analysis;
mod cell;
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
#[cfg(feature = "formats")]
pub mod lens;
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
mod source;
pub mod sparse;
#[cfg(feature = "formats")]
pub mod tabular;
pub mod tasks;
mod time;
mod topology;
mod train;

pub use activation::{
    Elu, Gelu, LeakyRelu, Linear, Logistic, Relu, Silu, Softmax, Softplus, Tanh, Threshold,
};
pub use data::{Dataset, Event, Split, State};
pub use error::{Error, Result};
pub use loss::{
    ClassWeights, CrossEntropy, Divergence, Huber, Losses, Quantile, Radius, SquaredError, SuppliedGradient,
};
pub use net::{Damage, Group, IterativeNet, Net, Network, Unit};
pub use optim::{Adam, DeltaBarDelta, DesiredStatePropagation, GradientDescent, Rprop};
pub use random::Random;
pub use real::Real;
pub use topology::{Blueprint, Connection, Init, Integration, Layer, Wiring};
pub use train::{EarlyStopping, Optimizer, Run, Stop, Sweep, Trainee};
pub use {nalgebra, rand};

/// More control over a run: where its cases come from, its optimizer's settings and state, and watching it.
pub mod training {
    pub use crate::data::{Blocks, Cases, Generator, Sampled, Source, Windows};
    pub use crate::optim::{Averaging, DesiredStates, Learner, OptimizerState, Schedule};
    pub use crate::pass::Gradient;
    #[cfg(feature = "progress")]
    pub use crate::train::ProgressBar;
    #[cfg(feature = "formats")]
    pub use crate::train::RecordedSweep;
    pub use crate::train::{Curve, Observer, Outcome, Progress};
}

/// The types that a net's methods take and return.
pub mod nets {
    pub use crate::net::{Iterative, Kind, Layered, Trajectory, UnitMut};
    pub use crate::topology::{LayerKind, PerUnit, Role};
}

/// The four traits for an activation, a loss or a rule of your own, and what [`lanewise!`] formulas work on.
pub mod extend {
    pub use crate::activation::{Activation, ActivationKind};
    pub use crate::kernel::{Lanes, Operand, View, ViewMut, Width};
    pub use crate::loss::{Loss, Outputs, Targets};
    #[cfg(feature = "formats")]
    pub use crate::net::Activations;
    pub use crate::optim::{Setting, Update, UpdateRule};
    pub use crate::pass::{BackPropagation, BackwardRule, BackwardStep, Feedback, Votes};
}

/// Where nets run: working memory, vector instructions, the clock and interrupts.
pub mod compute {
    pub use crate::kernel::{Interrupt, SimdLevel, Workspace};
    pub use crate::time::set_clock;
}

/// What [`lanewise!`] expands to.
#[doc(hidden)]
pub mod expansion {
    pub use crate::instances::INSTANCES;
    pub use crate::kernel::{Formula, Term, map};
}

/// The programs in the docs, as tests.
#[cfg(all(doctest, feature = "onnx"))]
#[doc = include_str!("../docs/guide.md")]
#[doc = include_str!("../docs/deploying.md")]
#[doc = include_str!("../docs/lens.md")]
#[doc = include_str!("../docs/tables.md")]
#[doc = include_str!("../docs/table-models.md")]
mod docs {}
