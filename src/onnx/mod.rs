//! Export to ONNX, at opset 19.

mod graph;
mod nets;
mod proto;

pub(crate) use graph::Graph;
pub(crate) use nets::{add_net, export};
pub(crate) use proto::{DOUBLE, FLOAT, STRING};
