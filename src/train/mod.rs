//! The training loop, and what it is told and tells.

mod early_stopping;
mod epochs;
mod member;
pub(crate) mod nets;
mod observer;
mod optimizer;
mod pack;
pub(crate) mod pool;
#[cfg(feature = "progress")]
mod progress_bar;
#[cfg(feature = "formats")]
pub(crate) mod recorded;
mod run;
mod stop;
pub(crate) mod sweep;
mod trainee;

pub use early_stopping::EarlyStopping;
pub(crate) use epochs::{Epoch, Training, run};
pub use observer::{Observer, Progress};
pub use optimizer::Optimizer;
#[cfg(feature = "progress")]
pub use progress_bar::ProgressBar;
#[cfg(feature = "formats")]
pub use recorded::RecordedSweep;
pub use run::{Curve, Outcome, Run};
pub use stop::Stop;
pub use sweep::Sweep;
pub use trainee::Trainee;
