//! Layers and connections: what users describe, and the checked graph that passes run on.

mod blueprint;
mod connection;
mod constraints;
mod graph;
mod init;
mod lanes;
mod layer;
mod parts;
mod paths;

pub use blueprint::Blueprint;
pub use connection::{Connection, Wiring};
pub(crate) use graph::{Kind, Parameter, Topology};
pub use init::Init;
pub use layer::{Integration, Layer, Role};
pub(crate) use parts::{Link, Node};
