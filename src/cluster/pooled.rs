//! Data-parallel training.

use std::ops::{Deref, DerefMut};

use super::Cluster;
use crate::data::Cases;
use crate::error::{Error, Result};
use crate::loss::Loss;
use crate::net::Net;
use crate::optim::{Optimizer, OptimizerState, Stop};
use crate::real::Real;
use crate::train::EarlyStopping;

/// An [`Optimizer`] that sums its gradient and its error over all ranks. See [`Cluster::pool`].
///
/// It dereferences to the optimizer inside, so that one rank can save its checkpoints, and all can resume from them.
pub struct Pooled<'a, O> {
    cluster: &'a Cluster,
    optimizer: O,
    /// The topology on which the ranks were last compared.
    checked: Option<u64>,
    /// Whether any rank has a clock or an observer. If none has, they need not ask each other after an epoch.
    may_end: bool,
    /// The two ends of the all-reduce: the error, the number of cases, the gains' gradient, and the weights'.
    own: Vec<f64>,
    sums: Vec<f64>,
}

impl Cluster {
    /// Wraps an optimizer so that each step learns from the cases of all ranks, with one all-reduce.
    ///
    /// Every rank must start with the same net and the same settings. Training checks that, and they then stay alike.
    pub fn pool<O>(&self, optimizer: O) -> Pooled<'_, O> {
        Pooled { cluster: self, optimizer, checked: None, may_end: true, own: Vec::new(), sums: Vec::new() }
    }
}

impl<O> Pooled<'_, O> {
    /// Checks that all ranks would make the same update from the same gradient.
    fn compare<T: Real>(&mut self, net: &Net<T>) -> Result<()>
    where
        O: Optimizer<T>,
    {
        self.cluster.agree("the net", net.to_bytes())?;
        self.cluster.agree("the optimizer's settings", self.optimizer.describe())?;
        let state = self.optimizer.state();
        let memory = state
            .memory
            .iter()
            .flat_map(|memory| net.topology().gather(memory))
            .map(|value| value.as_f64().to_bits());
        self.cluster
            .agree("the optimizer's state", (state.epochs, state.updates, memory.collect::<Vec<_>>()))?;
        self.cluster.agree_on_level()?;
        self.checked = Some(net.model.id());
        Ok(())
    }
}

impl<T: Real, O: Optimizer<T>> Optimizer<T> for Pooled<'_, O> {
    fn start(&mut self, net: &Net<T>, stop: Stop, blocks: usize, observed: bool) -> Result<()> {
        self.optimizer.start(net, stop, blocks, observed)?;
        self.compare(net)?;
        self.cluster.agree("the stop rule", format!("{stop:?}"))?;
        self.cluster.agree("the blocks per epoch (see Cluster::share)", blocks)?;
        self.may_end = stop.time.is_some() || self.cluster.gather(observed.into()).contains(&1);
        Ok(())
    }

    fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        if self.checked != Some(net.model.id()) {
            self.compare(net)?;
        }
        // Divergence on one rank is passed on as a NaN, so that all ranks return it.
        let error = match self.optimizer.backward(net, cases) {
            Err(Error::Diverged { .. }) => f64::NAN,
            other => other?,
        };
        let state = self.optimizer.state();
        let without = || Error::Unsupported {
            what: "pooling".into(),
            needs: "an optimizer that keeps its gradient in its state",
        };
        let gradient = state.gradient.as_mut().ok_or_else(without)?;
        self.own.clear();
        self.own.extend([error, cases.len() as f64]);
        self.own.extend(&gradient.sum.gains);
        self.own.extend(gradient.sum.values.iter().map(|slope| slope.as_f64()));
        if cases.dataset.is_placeholder {
            self.own.fill(0.0);
        }
        self.sums.resize(self.own.len(), 0.0);
        self.cluster.add_up(&self.own, &mut self.sums);

        let [error, count, slopes @ ..] = &self.sums[..] else { unreachable!("two numbers were added") };
        let (gains, slopes) = slopes.split_at(gradient.sum.gains.len());
        gradient.sum.gains.copy_from_slice(gains);
        gradient.sum.values.iter_mut().zip(slopes).for_each(|(own, &sum)| *own = T::of(sum));
        (gradient.sum.error, gradient.cases, state.pending) = (*error, *count as usize, error.is_finite());
        if error.is_finite() { Ok(*error) } else { Err(Error::Diverged { updates: state.updates }) }
    }

    fn update(&mut self, net: &mut Net<T>) -> Result<()> {
        self.optimizer.update(net)
    }

    fn state(&mut self) -> &mut OptimizerState<T> {
        self.optimizer.state()
    }

    fn describe(&mut self) -> String {
        self.optimizer.describe()
    }

    fn should_end(&mut self, wish: bool) -> bool {
        self.may_end && self.cluster.gather(wish.into()).contains(&1)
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

impl<'a, T: Real, L: Loss<T>> EarlyStopping<'a, T, L> {
    /// Sums the validation error over the ranks, for when each holds a [share](Cluster::share) of those cases.
    pub fn pooled(mut self, cluster: &'a Cluster) -> Self {
        self.pool = Some(Box::new(|error| Ok(cluster.sum(&[error])?[0])));
        self
    }
}
