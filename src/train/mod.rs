//! The training loop, and what it is told and tells.

mod epochs;
mod observer;
mod run;
mod source;
mod stop;
mod sweep;

pub(crate) use epochs::{Epoch, Training, run};
pub use observer::{Observer, Progress};
pub use run::{Curve, Outcome, Run};
pub use source::{Blocks, Generator, Source};
pub use stop::Stop;
pub use sweep::Sweep;
