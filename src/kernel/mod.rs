//! Aligned memory, products and element-wise formulas: all of the crate's SIMD, and all of its `unsafe`.
//!
//! Every kernel is written once, for any vector width and both precisions. Values lie in [`Block`]s, whose
//! rows are padded to whole cache lines, so no kernel needs a partial load or store.
//!
//! Loads and stores in the inner loops skip their bounds checks (`docs/performance.md` has the gain). They
//! rely on one fact, asserted whenever a [`Block`], [`BlockMut`] or [`Strided`] is made: its slice reaches
//! to the end of its last padded row.

#![allow(unsafe_code)]

mod arena;
mod block;
mod buffer;
mod factor;
mod lanes;
mod lanewise;
mod level;
mod math;
mod narrow;
mod product;
mod sparse;
pub(crate) mod threads;
mod tile;
mod transpose;

pub(crate) use arena::{Arena, Slot, Space};
pub use block::{Block, BlockMut};
pub(crate) use block::{Strided, padded, stride_for};
pub(crate) use buffer::{Buffer, line, with_indices, with_scratch};
pub(crate) use factor::Factor;
pub use lanes::{Lanes, Width};
pub(crate) use lanewise::first_not_finite;
pub use lanewise::{Formula, Term, map};
pub use level::SimdLevel;
pub(crate) use product::{Base, Left, Product};
pub(crate) use sparse::{Rows, SparseMatrix};
pub(crate) use threads::Threads;
pub(crate) use transpose::transpose;

#[cfg(test)]
mod tests;
