//! Cases to learn from.

mod cases;
mod dataset;
#[cfg(feature = "formats")]
mod fann;
mod records;
mod sampled;
mod sequence;
mod series;
mod source;
mod split;
mod state;
mod windows;

pub use cases::Cases;
pub use dataset::Dataset;
pub(crate) use records::{Records, check_finite, check_finite_row, check_finite_strided};
pub use sequence::Event;
#[cfg(feature = "formats")]
pub(crate) use sequence::EventRows;
pub(crate) use sequence::Timeline;
pub use split::Split;
pub use state::State;

pub use sampled::Sampled;
pub use source::{Blocks, Generator, Source};
pub use windows::Windows;
