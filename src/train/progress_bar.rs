//! A progress bar on standard error.

use std::io::{IsTerminal, Write, stderr};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::observer::{Observer, Progress};
use crate::error::Result;

/// An [`Observer`] that shows the epoch, the error and the time left. It appears once a run has lasted half a
/// second, and by default only on a terminal.
#[derive(Default)]
pub struct ProgressBar {
    /// `None` for standard error.
    screen: Option<Box<dyn Write + Send + Sync>>,
    /// When the run started, and how long after that to draw next.
    times: Option<(Instant, Duration)>,
    /// The epoch at which to look at the clock next, since that can take longer than an epoch.
    next_look: usize,
    is_shown: bool,
}

impl ProgressBar {
    /// One that is drawn on this, such as a notebook's output, whether or not it is a terminal.
    pub fn on(screen: impl Write + Send + Sync + 'static) -> Self {
        Self { screen: Some(Box::new(screen)), ..Self::default() }
    }

    fn draw(&mut self, line: &str) {
        let mut stderr = stderr();
        let screen: &mut dyn Write = self.screen.as_deref_mut().map_or(&mut stderr, |screen| screen);
        _ = screen.write_all(line.as_bytes()).and_then(|()| screen.flush());
    }
}

impl<M: ?Sized> Observer<M> for ProgressBar {
    fn start(&mut self, _: &M) -> Result<()> {
        let is_seen = self.screen.is_some() || stderr().is_terminal();
        (self.times, self.next_look) = (is_seen.then(|| (Instant::now(), Duration::from_millis(500))), 0);
        Ok(())
    }

    fn observe(
        &mut self,
        &Progress { epoch, epoch_limit, error, .. }: &Progress<M>,
    ) -> Result<ControlFlow<()>> {
        let Some((start, next)) = self.times.filter(|_| epoch >= self.next_look) else {
            return Ok(ControlFlow::Continue(()));
        };
        let took = start.elapsed();
        // That is in about 10 ms, or once as many epochs again have passed.
        self.next_look = epoch + (epoch as f64 * (0.01 / took.as_secs_f64()).min(1.0)) as usize;
        if took >= next {
            let bar = epoch_limit.map(|limit| epoch as f64 / limit as f64).map_or(String::new(), |share| {
                let left = took.as_secs_f64() * (1.0 / share - 1.0);
                format!("{:░<30} {left:.0} s left, ", "█".repeat((30.0 * share) as usize))
            });
            self.draw(&format!("\r{:79}", format!("{bar}epoch {epoch}, error {error:.4e}")));
            (self.times, self.is_shown) = (Some((start, took + Duration::from_millis(100))), true);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(&mut self, _: &mut M) -> Result<()> {
        if std::mem::take(&mut self.is_shown) {
            self.draw(&format!("\r{:79}\r", ""));
        }
        Ok(())
    }
}

impl std::fmt::Debug for ProgressBar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ProgressBar").field("is_shown", &self.is_shown).finish_non_exhaustive()
    }
}
