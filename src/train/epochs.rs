//! The loop over epochs.

use std::time::Instant;

use super::{Curve, Observer, Outcome, Progress, Run, Stop};
use crate::error::Result;

/// What [`run`] needs of a kind of training.
pub(crate) trait Training<M: ?Sized> {
    /// Trains for one epoch, unless it finds the goal already met.
    fn epoch(&mut self, model: &mut M) -> Result<Epoch>;

    /// The error of the next epoch's cases, with no update and no dropout.
    fn measure(&mut self, model: &M) -> Result<f64>;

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

#[inline(never)]
pub(crate) fn run<M: ?Sized>(
    model: &mut M,
    training: &mut dyn Training<M>,
    stop: Stop,
    observer: &mut dyn Observer<M>,
) -> Result<Run> {
    stop.check()?;
    observer.start(model)?;
    let started = stop.time.map(|limit| (Instant::now(), limit));
    let (mut epochs, mut error, mut curve) = (0, f64::NAN, Curve::new());
    let mut outcome = loop {
        if stop.epochs == Some(epochs) {
            break Outcome::OutOfEpochs;
        }
        if started.is_some_and(|(start, limit)| start.elapsed() >= limit) {
            break Outcome::OutOfTime;
        }
        let epoch = training.epoch(model)?;
        let (Epoch::AlreadySolved(measured) | Epoch::Exact(measured) | Epoch::Running(measured)) = epoch;
        error = measured;
        curve.record(epochs, error);
        if let Epoch::AlreadySolved(_) = epoch {
            break Outcome::Solved;
        }
        epochs += 1;
        let progress = &Progress { epoch: epochs, epoch_limit: stop.epochs, error, model };
        if observer.observe(progress)?.is_break() {
            break Outcome::Stopped;
        }
        if matches!(epoch, Epoch::Running(_))
            && stop.is_solved_by(error)
            && stop.is_solved_by(training.measure(model)?)
        {
            break Outcome::Solved;
        }
    };
    let was_changed = training.finish(model, observer)?;
    // "Solved" is said of the weights that the caller gets: the last update, or the observer, may have changed it.
    if stop.error.is_some() || epochs == 0 || was_changed {
        error = training.measure(model)?;
        curve.record(epochs, error);
        match (stop.is_solved_by(error), outcome) {
            (true, _) => outcome = Outcome::Solved,
            (false, Outcome::Solved) => outcome = Outcome::Stopped,
            (false, _) => {}
        }
    }
    Ok(Run { outcome, epochs, error, curve })
}
