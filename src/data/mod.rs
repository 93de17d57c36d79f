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
mod timeline;
mod times;
mod windows;

pub use cases::Cases;
pub use dataset::Dataset;
pub(crate) use records::{Records, check_finite, check_finite_row, check_finite_strided};
pub use sequence::Event;
#[cfg(feature = "formats")]
pub(crate) use sequence::EventRows;
pub use split::Split;
pub use state::State;
pub(crate) use timeline::{Span, Timeline};

pub use sampled::Sampled;
pub use source::{Blocks, Generator, Source};
pub use windows::Windows;
