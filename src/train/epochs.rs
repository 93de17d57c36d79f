//! The loop over epochs.

use std::time::Instant;

use super::observer::{Observer, Progress};
use super::run::{Curve, Outcome, Run};
use super::source::Source;
use crate::error::{Error, Result, not_empty};
use crate::kernel::first_not_finite;
use crate::net::Net;
use crate::optim::{Optimizer, Stop};
use crate::pass::check_cases;
use crate::real::Real;

impl<T: Real> Net<T> {
    /// Trains until `stop` says so. Given a `&Dataset`, each epoch is one update from the gradient summed over
    /// all its cases; see [`Source`] for the others.
    ///
    /// The optimizer keeps its state, so ten calls of one epoch give the same bits as one call of ten.
    ///
    /// # Errors
    /// If the cases do not fit the net, if the optimizer has worked on a net of another shape, or if the run
    /// [diverges](Error::Diverged). Running out of epochs is an [`Outcome`], not an error.
    pub fn train(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
    ) -> Result<Run> {
        let mut training = NetTraining::start(self, &mut source, optimizer, stop, false)?;
        training.run(self, &mut ())
    }

    /// [`train`](Self::train) with an [`Observer`].
    ///
    /// # Errors
    /// As for `train`, or the observer's.
    pub fn train_with(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
        observer: &mut dyn Observer<Self>,
    ) -> Result<Run> {
        let mut training = NetTraining::start(self, &mut source, optimizer, stop, true)?;
        training.run(self, observer)
    }
}

/// What [`run`] needs of a kind of training.
pub(crate) trait Training<M: ?Sized> {
    /// Trains for one epoch, unless it finds the goal already met.
    fn epoch(&mut self, model: &mut M) -> Result<Epoch>;

    /// The error of the next epoch's cases, with no update and no dropout.
    fn measure(&mut self, model: &M) -> Result<f64>;

    /// Checks the model at the end of a run, and hands it to the observer. Returns whether that has changed it.
    fn finish(&mut self, model: &mut M, observer: &mut dyn Observer<M>) -> Result<bool>;

    /// Whether the run ends, given this process's wish.
    fn should_end(&mut self, wish: bool) -> bool {
        wish
    }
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
        if started.is_some_and(|(start, limit)| training.should_end(start.elapsed() >= limit)) {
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
        if training.should_end(observer.observe(progress)?.is_break()) {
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

struct NetTraining<'a, T> {
    source: &'a mut dyn Source<T>,
    optimizer: &'a mut dyn Optimizer<T>,
    stop: Stop,
    /// The blocks of the first epoch, until that is run.
    prepared: Option<usize>,
    has_dropout: bool,
}

impl<'a, T: Real> NetTraining<'a, T> {
    fn start(
        net: &Net<T>,
        source: &'a mut dyn Source<T>,
        optimizer: &'a mut dyn Optimizer<T>,
        stop: Stop,
        observed: bool,
    ) -> Result<Self> {
        let has_dropout = net.layers().any(|layer| layer.dropout > 0.0);
        let mut training = Self { source, optimizer, stop, prepared: None, has_dropout };
        let blocks = training.start_epoch()?;
        training.optimizer.start(net, stop, blocks, observed)?;
        Ok(Self { prepared: Some(blocks), ..training })
    }

    fn run(&mut self, net: &mut Net<T>, observer: &mut dyn Observer<Net<T>>) -> Result<Run> {
        let stop = self.stop;
        let result = run(net, self, stop, observer).and_then(|run| {
            let first = run.curve.points().next().map_or(f64::INFINITY, |point| point.1);
            if run.error > 1e6 * first.max(1.0) { Err(self.diverged()) } else { Ok(run) }
        });
        let result = net.model.note(result);
        if let Err(Error::Diverged { .. }) = result {
            // The observer may hold better weights. The divergence is the error that matters.
            let _ = observer.finish(net);
        }
        result
    }

    fn backward(&mut self, net: &Net<T>, block: usize) -> Result<f64> {
        let error = self.optimizer.backward(net, self.source.block(block))?;
        self.optimizer.state().ended().inspect(|ended| self.source.carry(ended));
        Ok(error)
    }

    fn diverged(&mut self) -> Error {
        Error::Diverged { updates: self.optimizer.state().updates }
    }

    #[inline]
    fn start_epoch(&mut self) -> Result<usize> {
        if let Some(blocks) = self.prepared.take() {
            return Ok(blocks);
        }
        let blocks = self.source.start_epoch(self.optimizer.state().epochs)?;
        not_empty("number of blocks in an epoch", blocks)?;
        Ok(blocks)
    }
}

impl<T: Real> Training<Net<T>> for NetTraining<'_, T> {
    fn epoch(&mut self, net: &mut Net<T>) -> Result<Epoch> {
        let blocks = self.start_epoch()?;
        if blocks > 1 {
            // A bad case in a late block must not leave the net half trained. A state is known only in its turn.
            let mut known =
                (0..blocks).map(|block| self.source.block(block)).filter(|cases| cases.state.is_none());
            known.try_for_each(|cases| check_cases(&net.model, cases).map(drop))?;
        }
        let (mut error, is_exact) = (0.0, blocks == 1 && !self.has_dropout);
        for block in 0..blocks {
            error += self.backward(net, block)?;
            if is_exact && self.stop.is_solved_by(error) {
                return Ok(Epoch::AlreadySolved(error));
            }
            self.optimizer.update(net)?;
        }
        let state = self.optimizer.state();
        state.epochs += 1;
        state.reach.check(net.layers().len())?;
        Ok(if is_exact { Epoch::Exact(error) } else { Epoch::Running(error) })
    }

    fn should_end(&mut self, wish: bool) -> bool {
        self.optimizer.should_end(wish)
    }

    fn measure(&mut self, net: &Net<T>) -> Result<f64> {
        let blocks = self.start_epoch()?;
        self.optimizer.state().is_measuring = true;
        let error = (0..blocks).map(|block| self.backward(net, block)).sum();
        self.optimizer.state().is_measuring = false;
        error
    }

    fn finish(&mut self, net: &mut Net<T>, observer: &mut dyn Observer<Net<T>>) -> Result<bool> {
        // Saturated units can keep the error finite when a weight is not.
        let gains_finite = net.model.clock().gains().iter().all(|&gain| T::of(gain).is_finite());
        if !gains_finite || first_not_finite(net.model.parameters()).is_some() {
            return Err(self.diverged());
        }
        let before = net.model.revision();
        observer.finish(net).map(|()| net.model.revision() != before)
    }
}
