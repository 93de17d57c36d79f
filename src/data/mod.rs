//! Cases to learn from.

mod cases;
mod dataset;
mod records;
mod sequence;
mod split;
mod state;

pub use cases::Cases;
pub use dataset::Dataset;
pub(crate) use records::{Records, check_finite, check_finite_row, check_finite_strided};
pub use sequence::Event;
#[cfg(feature = "formats")]
pub(crate) use sequence::EventRows;
pub(crate) use sequence::Timeline;
pub use split::Split;
pub use state::State;
