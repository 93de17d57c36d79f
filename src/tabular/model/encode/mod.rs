//! From a table's columns to a net's inputs.

pub(super) mod categories;
pub(super) mod encoder;
mod identifiers;
pub(super) mod knots;
pub(super) mod known;
mod row;
pub(super) mod treatment;

pub use encoder::Encoder;
