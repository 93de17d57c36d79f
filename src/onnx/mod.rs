//! Export to ONNX, at opset 19.

mod formulas;
mod graph;
mod message;
mod nets;

pub(crate) use graph::{DOUBLE, FLOAT, Graph, STRING};
pub(crate) use nets::{add_net, export, export_tick};
