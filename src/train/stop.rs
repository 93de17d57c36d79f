//! When a run ends.

use std::time::Duration;

use crate::error::{Allowed, Result};

/// The conditions that end a run. The first to hold ends it.
///
/// ```
/// use std::time::Duration;
/// use ravine::Stop;
///
/// let stop = Stop::error_below(0.01).or_epochs(2_000).or_time(Duration::from_secs(60));
/// assert_ne!(stop, Stop::epochs(2_000));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Stop {
    pub(crate) error: Option<f64>,
    pub(crate) criterion: Option<f64>,
    pub(crate) epochs: Option<usize>,
    pub(crate) time: Option<Duration>,
}

impl Stop {
    /// Goes on until an [`Observer`](crate::training::Observer) ends the run.
    pub fn never() -> Self {
        Self { error: None, criterion: None, epochs: None, time: None }
    }

    /// Stops after this many epochs of this call.
    pub fn epochs(epochs: usize) -> Self {
        Self::never().or_epochs(epochs)
    }

    /// Stops, as solved, once the error summed over an epoch's cases is below `error`.
    ///
    /// A net may never get there, so add [`or_epochs`](Self::or_epochs) unless you mean to wait.
    pub fn error_below(error: f64) -> Self {
        Self { error: Some(error), ..Self::never() }
    }

    /// Stops, as solved, once every one of an epoch's cases is [right](crate::analysis::Responses) by a criterion.
    pub fn criterion(criterion: f64) -> Self {
        Self::never().or_criterion(criterion)
    }

    /// Also stops on a [`criterion`](Self::criterion).
    pub fn or_criterion(self, criterion: f64) -> Self {
        Self { criterion: Some(self.criterion.map_or(criterion, |earlier| earlier.max(criterion))), ..self }
    }

    /// Also stops after this many epochs of this call.
    pub fn or_epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(self.epochs.map_or(epochs, |earlier| earlier.min(epochs))), ..self }
    }

    /// Also stops at the first end of an epoch after this much time. Such a run cannot be repeated exactly.
    pub fn or_time(self, time: Duration) -> Self {
        Self { time: Some(self.time.map_or(time, |earlier| earlier.min(time))), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        crate::time::check_clock(self.time)?;
        self.criterion.map(|criterion| Allowed::Positive.check("criterion", criterion)).transpose()?;
        self.error.map_or(Ok(()), |error| Allowed::Positive.check("error to stop below", error).map(drop))
    }

    pub(crate) fn has_goal(&self) -> bool {
        self.error.is_some() || self.criterion.is_some()
    }

    #[inline]
    pub(crate) fn is_solved_by(&self, error: f64) -> bool {
        self.error.is_some_and(|goal| error < goal)
    }
}
