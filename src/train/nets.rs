//! A net's epoch: a step for each block of cases.

use super::{Epoch, Observer, Optimizer, Run, Stop, Training, run};
use crate::data::Source;
use crate::error::{Error, Result, not_empty};
use crate::kernel::first_not_finite;
use crate::net::Net;
use crate::pass::{are_all_right, check_cases};
use crate::real::Real;

#[inline(never)]
pub(crate) fn train_net<T: Real>(
    net: &mut Net<T>,
    source: &mut dyn Source<T>,
    optimizer: &mut dyn Optimizer<T>,
    stop: Stop,
    observer: Option<&mut dyn Observer<Net<T>>>,
) -> Result<Run> {
    if stop.has_goal() {
        optimizer.state().check_goal(&net.model)?;
    }
    if stop.epochs != Some(0)
        && let Err(refusal) = optimizer.state().start_run(&net.model)
    {
        // A net that meets its goal has nothing to learn.
        let idle = stop.has_goal().then(|| train_net(net, source, optimizer, stop.or_epochs(0), None));
        return idle.and_then(Result::ok).filter(Run::solved).ok_or(refusal);
    }
    let mut nobody = ();
    let observer = observer.map_or(&mut nobody as &mut dyn Observer<Net<T>>, |observer| observer);
    let mut training = NetTraining::new(net, source, optimizer, stop, Place::default());
    let result = run(net, &mut training, stop, observer);
    training.conclude(net, result, observer)
}

pub(super) struct NetTraining<'a, T> {
    source: &'a mut dyn Source<T>,
    optimizer: &'a mut dyn Optimizer<T>,
    stop: Stop,
    has_dropout: bool,
    pub place: Place,
}

/// How far an epoch has come, so that it can be taken up there.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// Those of the latest epoch.
    pub blocks: usize,
    /// If it has begun: the next block, and the error of those before it.
    pub next: Option<(usize, f64)>,
}

impl<'a, T: Real> NetTraining<'a, T> {
    pub(super) fn new(
        net: &Net<T>,
        source: &'a mut dyn Source<T>,
        optimizer: &'a mut dyn Optimizer<T>,
        stop: Stop,
        place: Place,
    ) -> Self {
        Self { source, optimizer, stop, has_dropout: net.layers().any(|layer| layer.dropout > 0.0), place }
    }

    /// Judges the weights at the end of a run.
    pub(super) fn conclude(
        &mut self,
        net: &mut Net<T>,
        result: Result<Run>,
        observer: &mut dyn Observer<Net<T>>,
    ) -> Result<Run> {
        let result = result.and_then(|run| {
            let first = run.curve.points().next().map_or(run.error, |point| point.1);
            let is_spoilt = net.model.judge([first, run.error], || self.error_of_zeros());
            if is_spoilt && run.error >= first { Err(self.diverged()) } else { Ok(run) }
        });
        let result = net.model.note(result);
        if let Err(Error::Diverged { .. }) = result {
            // The observer may hold better weights. The divergence is the error that matters.
            let _ = observer.finish(net);
        }
        result
    }

    #[inline]
    fn start_epoch(&mut self) -> Result<usize> {
        let blocks = self.source.start_epoch(self.optimizer.state().epochs())?;
        self.place.blocks = blocks;
        not_empty("number of blocks in an epoch", blocks).map(|()| blocks)
    }

    /// Starts an epoch of training.
    #[inline]
    pub(super) fn begin(&mut self, net: &Net<T>) -> Result<(usize, f64)> {
        if let blocks @ 2.. = self.start_epoch()? {
            // A bad case in a late block must not leave the net half trained. A state is known only in its turn.
            let mut known =
                (0..blocks).map(|block| self.source.block(block)).filter(|cases| cases.state.is_none());
            known.try_for_each(|cases| check_cases(&net.model, &cases).map(drop))?;
        }
        Ok((0, 0.0))
    }

    #[inline]
    fn carry(&mut self) {
        self.optimizer.state().ended().inspect(|ended| self.source.carry(ended));
    }

    fn error_of_zeros(&self) -> f64 {
        (0..self.place.blocks).map(|block| self.source.block(block).error_of_zeros()).sum()
    }

    fn diverged(&mut self) -> Error {
        Error::Diverged { updates: self.optimizer.state().updates() }
    }
}

impl<T: Real> Training<Net<T>> for NetTraining<'_, T> {
    fn epoch(&mut self, net: &mut Net<T>) -> Result<Epoch> {
        let (first, mut error) = self.place.next.take().map_or_else(|| self.begin(net), Ok)?;
        let is_exact = self.place.blocks == 1 && !self.has_dropout;
        let goal = self.stop.error.filter(|_| is_exact).unwrap_or(f64::NEG_INFINITY);
        for block in first..self.place.blocks {
            let cases = self.source.block(block);
            error += self.optimizer.step_above(net, cases, goal)?;
            if error < goal {
                return Ok(Epoch::AlreadySolved(error));
            }
            if cases.state.is_some() {
                self.carry();
            }
        }
        // An observer may be about to save the net.
        net.model.judge([error; 2], || self.error_of_zeros());
        self.optimizer.state().end_epoch(&net.model)?;
        Ok(if is_exact { Epoch::Exact(error) } else { Epoch::Running(error) })
    }

    fn measure(&mut self, net: &Net<T>) -> Result<f64> {
        let mut error = 0.0;
        for block in 0..self.start_epoch()? {
            error += self.optimizer.evaluate(net, self.source.block(block))?;
            self.carry();
        }
        Ok(error)
    }

    fn meets(&mut self, net: &Net<T>, criterion: f64) -> Result<bool> {
        for block in 0..self.start_epoch()? {
            if !are_all_right(&net.model, &self.source.block(block), criterion)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn finish(&mut self, net: &mut Net<T>, observer: &mut dyn Observer<Net<T>>) -> Result<bool> {
        // Saturated units can keep the error finite when a weight is not.
        let gains_are_finite = net.model.clock().gains.iter().all(|&gain| T::of(gain).is_finite());
        if !gains_are_finite || first_not_finite(net.model.parameters()).is_some() {
            return Err(self.diverged());
        }
        let before = net.model.revision();
        observer.finish(net).map(|()| net.model.revision() != before)
    }
}
