//! The models that learn one column of a table from the others.

mod categories;
mod classifier;
mod encoding;
mod fit;
mod known;
#[cfg(feature = "onnx")]
mod onnx;
mod regressor;
mod saving;
mod version_1;

pub use classifier::Classifier;
pub use regressor::Regressor;
