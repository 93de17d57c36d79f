//! The training loop, and what it is told and tells.

mod early_stopping;
mod epochs;
mod observer;
#[cfg(feature = "progress")]
mod progress_bar;
mod run;
mod sampled;
mod source;
mod sweep;
mod windows;

pub use early_stopping::EarlyStopping;
pub(crate) use epochs::{Epoch, Training, run};
pub use observer::{Observer, Progress};
#[cfg(feature = "progress")]
pub use progress_bar::ProgressBar;
pub use run::{Curve, Outcome, Run};
pub use sampled::Sampled;
pub use source::{Blocks, Generator, Source};
pub use sweep::Sweep;
#[cfg(feature = "formats")]
pub(crate) use sweep::run_each;
pub use windows::Windows;
