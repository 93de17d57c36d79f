//! A progress bar on standard error.

use std::io::{IsTerminal, Write, stderr};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::observer::{Observer, Progress};
use crate::error::Result;

/// An [`Observer`] that shows the epoch, the error and the time left. It appears once a run has lasted half a
/// second, and only on a terminal.
#[derive(Debug, Default)]
pub struct ProgressBar {
    /// When the run started, and how long after that to draw next.
    times: Option<(Instant, Duration)>,
    is_shown: bool,
}

impl<M: ?Sized> Observer<M> for ProgressBar {
    fn start(&mut self, _: &M) -> Result<()> {
        self.times = stderr().is_terminal().then(|| (Instant::now(), Duration::from_millis(500)));
        Ok(())
    }

    fn observe(&mut self, progress: &Progress<M>) -> Result<ControlFlow<()>> {
        if let Some((start, next)) = self.times.as_mut().filter(|(start, next)| start.elapsed() >= *next) {
            let (&Progress { epoch, epoch_limit, error, .. }, took) = (progress, start.elapsed());
            let bar = epoch_limit.map(|limit| epoch as f64 / limit as f64).map_or(String::new(), |share| {
                let left = took.as_secs_f64() * (1.0 / share - 1.0);
                format!("{:░<30} {left:.0} s left, ", "█".repeat((30.0 * share) as usize))
            });
            let _ = write!(stderr(), "\r{:79}", format!("{bar}epoch {epoch}, error {error:.4e}"));
            (*next, self.is_shown) = (took + Duration::from_millis(100), true);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(&mut self, _: &mut M) -> Result<()> {
        if std::mem::take(&mut self.is_shown) {
            let _ = write!(stderr(), "\r{:79}\r", "");
        }
        Ok(())
    }
}
