//! The loop over epochs.

use std::time::Duration;

use super::{Curve, Observer, Outcome, Progress, Run, Stop};
use crate::error::{Error, Result};
use crate::time::now;

/// What [`run`] needs of a kind of training.
pub(crate) trait Training<M: ?Sized> {
    /// Trains for one epoch, unless it finds the goal already met.
    fn epoch(&mut self, model: &mut M) -> Result<Epoch>;

    /// The error of the next epoch's cases, with no update and no dropout.
    fn measure(&mut self, model: &M) -> Result<f64>;

    /// Whether the next epoch's cases are all right by a criterion.
    fn meets(&mut self, _model: &M, _criterion: f64) -> Result<bool> {
        Err(Error::unsupported("stopping on a criterion", "a net, and cases with targets"))
    }

    /// Checks the model at the end of a run, and hands it to the observer. Returns whether that has changed it.
    fn finish(&mut self, model: &mut M, observer: &mut dyn Observer<M>) -> Result<bool>;
}

/// How an epoch went, with its error.
pub(crate) enum Epoch {
    AlreadySolved(f64),
    /// The error was measured before any weight moved.
    Exact(f64),
    /// The weights moved while the error was being summed, or units were dropped, so it only suggests the final one.
    Running(f64),
}

/// How far a run has come.
pub(crate) struct Course {
    pub stop: Stop,
    deadline: Option<Duration>,
    pub epochs: usize,
    error: f64,
    curve: Curve,
}

#[inline]
pub(crate) fn run<M: ?Sized>(
    model: &mut M,
    training: &mut dyn Training<M>,
    stop: Stop,
    observer: &mut dyn Observer<M>,
) -> Result<Run> {
    stop.check()?;
    observer.start(model)?;
    let mut course = Course::new(stop);
    let outcome = course.go_on(model, training, observer, usize::MAX)?;
    course.finish(outcome.unwrap_or(Outcome::OutOfEpochs), model, training, observer)
}

impl Course {
    pub(super) fn new(stop: Stop) -> Self {
        let deadline = stop.time.map(|limit| now().saturating_add(limit));
        Self { stop, deadline, epochs: 0, error: f64::NAN, curve: Curve::new() }
    }

    /// Notes the error of the epoch that is under way.
    #[inline(always)]
    pub(super) fn record(&mut self, error: f64) {
        self.error = error;
        self.curve.record(self.epochs, error);
    }

    #[inline(always)]
    fn meets_criterion<M: ?Sized>(&self, model: &M, training: &mut dyn Training<M>) -> Result<bool> {
        self.stop.criterion.map_or(Ok(false), |criterion| training.meets(model, criterion))
    }

    /// Trains until the run ends, or for so many epochs.
    #[inline(never)]
    pub(super) fn go_on<M: ?Sized>(
        &mut self,
        model: &mut M,
        training: &mut dyn Training<M>,
        observer: &mut dyn Observer<M>,
        epochs: usize,
    ) -> Result<Option<Outcome>> {
        let (stop, pause) = (self.stop, self.epochs.saturating_add(epochs));
        Ok(Some(loop {
            if stop.epochs == Some(self.epochs) {
                break Outcome::OutOfEpochs;
            }
            if self.deadline.is_some_and(|end| now() >= end) {
                break Outcome::OutOfTime;
            }
            if self.epochs == pause {
                return Ok(None);
            }
            if self.meets_criterion(model, training)? {
                break Outcome::Solved;
            }
            let epoch = training.epoch(model)?;
            let (Epoch::AlreadySolved(error) | Epoch::Exact(error) | Epoch::Running(error)) = epoch;
            self.record(error);
            if let Epoch::AlreadySolved(_) = epoch {
                break Outcome::Solved;
            }
            self.epochs += 1;
            let progress = &Progress { epoch: self.epochs, epoch_limit: stop.epochs, error, model };
            if observer.observe(progress)?.is_break() {
                break Outcome::Stopped;
            }
            if matches!(epoch, Epoch::Running(_))
                && stop.is_solved_by(error)
                && stop.is_solved_by(training.measure(model)?)
            {
                break Outcome::Solved;
            }
        }))
    }

    #[inline(never)]
    pub(super) fn finish<M: ?Sized>(
        mut self,
        mut outcome: Outcome,
        model: &mut M,
        training: &mut dyn Training<M>,
        observer: &mut dyn Observer<M>,
    ) -> Result<Run> {
        let was_changed = training.finish(model, observer)?;
        // "Solved" is said of the weights that the caller gets: the last update, or the observer, may have changed it.
        if self.stop.has_goal() || self.epochs == 0 || was_changed {
            self.record(training.measure(model)?);
            match (self.stop.is_solved_by(self.error) || self.meets_criterion(model, training)?, outcome) {
                (true, _) => outcome = Outcome::Solved,
                (false, Outcome::Solved) => outcome = Outcome::Stopped,
                (false, _) => {}
            }
        }
        Ok(Run { outcome, epochs: self.epochs, error: self.error, curve: self.curve })
    }
}
