//! The models that learn one column of a table from the others.
//!
//! `encode` turns a table's columns into a net's inputs, and `learn` turns those into a net.

mod classifier;
mod encode;
mod fit;
mod intervals;
mod learn;
#[cfg(feature = "onnx")]
mod onnx;
mod pipeline;
mod regressor;
mod saving;
mod scores;
mod source;
mod version_1;

pub use classifier::Classifier;
pub use encode::Encoder;
pub use fit::Fit;
pub use learn::Effort;
pub use regressor::Regressor;
pub use scores::{HeldOut, LabelScores, QuantityScores};
