//! Layers and connections: what users describe, and the checked graph that passes run on.

mod blueprint;
mod connection;
mod constraints;
mod graph;
mod init;
mod kinds;
mod lanes;
mod layer;
mod parts;
mod paths;
mod rules;

pub use blueprint::Blueprint;
pub use connection::{Connection, Wiring};
pub(crate) use graph::{Kind, Parameter, Topology};
pub use init::Init;
pub(crate) use kinds::Biases;
pub use kinds::{LayerKind, PerUnit};
pub use layer::{Integration, Layer, Role};
pub(crate) use parts::{Link, Node};
