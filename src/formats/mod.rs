//! Reading data files. See also [`Table`](crate::tabular::Table) for CSV, and
//! [`Dataset::open_fann`](crate::Dataset::open_fann).
//!
//! Every reader takes a path or any [`Read`](std::io::Read), plain or gzipped, and refuses more than 2 GiB
//! after unpacking. Sizes that a file claims are checked against what it holds before anything is allocated.

mod idx;
mod lens;

pub use idx::Idx;
pub use lens::{LensExamples, LensWeights};

#[cfg(feature = "onnx")]
pub use crate::onnx::OnnxModel;
