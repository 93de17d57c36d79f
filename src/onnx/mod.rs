//! Export to ONNX, at opset 19.

mod graph;
mod nets;
mod proto;
mod tables;
