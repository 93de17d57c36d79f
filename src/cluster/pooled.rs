//! Data-parallel training.

use std::ops::{ControlFlow, Deref, DerefMut};
use std::time::Instant;

use super::Cluster;
use crate::data::{Cases, Source};
use crate::net::Net;
use crate::optim::OptimizerState;
use crate::pass::Gradient;
use crate::train::nets::train_net;
use crate::train::{Observer, Optimizer, Outcome, Progress, Run, Stop};
use crate::{Error, Real, Result};

/// An [`Optimizer`] that sums its gradient and its error over all ranks. See [`Cluster::pool`].
///
/// It dereferences to the optimizer inside, so that one rank can save its checkpoints, and all can resume from them.
pub struct Pooled<'a, O> {
    cluster: &'a Cluster,
    optimizer: O,
    /// The model on which the ranks were last compared.
    checked: Option<u64>,
    /// The two ends of the all-reduce: the error, the number of cases, the gains' gradient, and the weights'.
    own: Vec<f64>,
    sums: Vec<f64>,
}

impl Cluster {
    /// Wraps an optimizer so that each step learns from the cases of all ranks, with one all-reduce.
    ///
    /// Every rank must start with the same net and the same settings. Training checks that, and they then stay alike.
    pub fn pool<O>(&self, optimizer: O) -> Pooled<'_, O> {
        Pooled { cluster: self, optimizer, checked: None, own: Vec::new(), sums: Vec::new() }
    }
}

impl<O> Pooled<'_, O> {
    /// Checks that all ranks would make the same update from the same gradient.
    fn compare<T: Real>(&mut self, net: &Net<T>) -> Result<()>
    where
        O: Optimizer<T>,
    {
        self.cluster.agree("the net", net.to_bytes())?;
        self.cluster
            .agree("the optimizer's settings or state", self.optimizer.state().checkpoint_bytes(net)?)?;
        self.cluster.agree_on_level()?;
        self.checked = Some(net.model.id());
        Ok(())
    }
}

impl<T: Real, O: Optimizer<T>> Optimizer<T> for Pooled<'_, O> {
    fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        if self.checked != Some(net.model.id()) {
            self.compare(net)?;
        }
        let (error, gains) = (or_nan(self.optimizer.backward(net, cases))?, net.model.clock().gains.len());
        let state = self.optimizer.state();
        self.own.clear();
        if cases.dataset.len() > 1 || !cases.dataset.weight(0).is_zero() {
            self.own.extend([error, cases.len() as f64]);
            if let Some(Gradient { sum, .. }) = state.gradient() {
                self.own.extend(&sum.gains);
                self.own.extend(sum.values.iter().map(|slope| slope.as_f64()));
            }
        }
        self.own.resize(2 + gains + net.topology().len, 0.0);
        self.sums.resize(self.own.len(), 0.0);
        self.cluster.add_up(&self.own, &mut self.sums);

        let (totals, slopes) = self.sums.split_at(2);
        if let Some(gradient) = state.gradient() {
            gradient.sum.gains.copy_from_slice(&slopes[..gains]);
            gradient.sum.values.iter_mut().zip(&slopes[gains..]).for_each(|(own, &sum)| *own = T::of(sum));
            gradient.find_rows_on();
            (gradient.sum.error, gradient.cases) = (totals[0], totals[1] as usize);
        }
        state.finite(totals[0])
    }

    fn update(&mut self, net: &mut Net<T>) -> Result<()> {
        self.optimizer.update(net)
    }

    fn state(&mut self) -> &mut OptimizerState<T> {
        self.optimizer.state()
    }

    fn evaluate(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        let error = self.cluster.sum(&[or_nan(self.optimizer.evaluate(net, cases))?])?[0];
        self.state().finite(error)
    }

    fn train(
        &mut self,
        net: &mut Net<T>,
        source: &mut dyn Source<T>,
        stop: Stop,
        observer: Option<&mut dyn Observer<Net<T>>>,
    ) -> Result<Run> {
        let cluster = self.cluster;
        self.compare(net)?;
        cluster.agree("the stop rule", format!("{stop:?}"))?;
        if stop.criterion.is_some() {
            return Err(Error::unsupported(
                "stopping on a criterion",
                "one process; on a cluster, stop at an error",
            ));
        }
        cluster
            .agree("the blocks per epoch (see Cluster::share)", source.start_epoch(self.state().epochs())?)?;
        // Without a clock or an observer on any rank, they need not ask each other after an epoch.
        if stop.time.is_none() && !cluster.gather(observer.is_some().into()).contains(&1) {
            return train_net(net, source, self, stop, None);
        }
        let mut vote = Vote { cluster, observer, stop, started: Instant::now(), is_out_of_time: false };
        let mut run = train_net(net, source, self, Stop { time: None, ..stop }, Some(&mut vote))?;
        if vote.is_out_of_time && run.outcome == Outcome::Stopped {
            run.outcome = Outcome::OutOfTime;
        }
        Ok(run)
    }
}

/// Divergence on one rank is passed on as a NaN, so that all ranks return it.
fn or_nan(error: Result<f64>) -> Result<f64> {
    if let Err(Error::Diverged { .. }) = error { Ok(f64::NAN) } else { error }
}

/// Ends a run on all ranks once the clock or the observer of any wishes it.
struct Vote<'a, 'b, T> {
    cluster: &'a Cluster,
    observer: Option<&'a mut (dyn Observer<Net<T>> + 'b)>,
    stop: Stop,
    started: Instant,
    is_out_of_time: bool,
}

impl<T: Real> Observer<Net<T>> for Vote<'_, '_, T> {
    fn start(&mut self, net: &Net<T>) -> Result<()> {
        self.observer.as_mut().map_or(Ok(()), |observer| observer.start(net))
    }

    fn observe(&mut self, progress: &Progress<Net<T>>) -> Result<ControlFlow<()>> {
        let wish = self.observer.as_mut().map(|observer| observer.observe(progress)).transpose()?;
        let is_late = self.stop.time.is_some_and(|time| self.started.elapsed() >= time);
        let votes = self
            .cluster
            .gather(if wish == Some(ControlFlow::Break(())) { 2 } else { is_late.into() })
            .into_iter()
            .max();
        self.is_out_of_time = votes == Some(1);
        Ok(if votes == Some(0) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    }

    fn finish(&mut self, net: &mut Net<T>) -> Result<()> {
        let before = net.model.revision();
        self.observer.as_mut().map_or(Ok(()), |observer| observer.finish(net))?;
        // A changed net is measured again, and all ranks must take part in that.
        if self.cluster.gather((net.model.revision() != before).into()).contains(&1) {
            net.model.edit_parameters(|_, _, _| {});
        }
        Ok(())
    }
}

impl<O> Deref for Pooled<'_, O> {
    type Target = O;

    fn deref(&self) -> &O {
        &self.optimizer
    }
}

impl<O> DerefMut for Pooled<'_, O> {
    fn deref_mut(&mut self) -> &mut O {
        &mut self.optimizer
    }
}
