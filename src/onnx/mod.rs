//! Export to ONNX at opset 19, and import.

mod formulas;
mod graph;
mod message;
mod nets;
mod read;

pub(crate) use graph::{DOUBLE, FLOAT, Graph, STRING};
pub(crate) use nets::{add_net, export, export_tick};
pub use read::OnnxModel;
