//! Cases to learn from.

mod cases;
mod dataset;
mod sequence;
mod table;

pub use cases::Cases;
pub use dataset::Dataset;
pub use sequence::Event;
pub(crate) use sequence::{MOST_TICKS, Timeline};
pub(crate) use table::{Table, check_finite, check_finite_row};
