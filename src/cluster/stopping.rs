//! Early stopping by the validation cases of all ranks.

use std::ops::ControlFlow;

use super::Cluster;
use crate::loss::Loss;
use crate::net::Net;
use crate::train::{EarlyStopping, Observer, Progress};
use crate::{Real, Result};

/// [`EarlyStopping`] that is [pooled](EarlyStopping::pooled).
pub struct PooledStopping<'a, T, L>(EarlyStopping<'a, T, L>, &'a Cluster);

impl<'a, T: Real, L: Loss<T>> EarlyStopping<'a, T, L> {
    /// Sums the validation error over the ranks, for when each holds a [share](Cluster::share) of those cases.
    pub fn pooled(self, cluster: &'a Cluster) -> PooledStopping<'a, T, L> {
        PooledStopping(self, cluster)
    }
}

impl<T: Real, L: Loss<T>> PooledStopping<'_, T, L> {
    /// As [`EarlyStopping::best`].
    pub fn best(&self) -> Option<(usize, f64)> {
        self.0.best()
    }

    fn judge(&mut self, net: &Net<T>, is_start: bool) -> Result<ControlFlow<()>> {
        let error = self.1.sum(&[self.0.error(net)?])?[0];
        Ok(self.0.judge(net, error, is_start))
    }
}

impl<T: Real, L: Loss<T>> Observer<Net<T>> for PooledStopping<'_, T, L> {
    fn start(&mut self, net: &Net<T>) -> Result<()> {
        self.judge(net, true).map(drop)
    }

    fn observe(&mut self, progress: &Progress<Net<T>>) -> Result<ControlFlow<()>> {
        self.judge(progress.model, false)
    }

    fn finish(&mut self, net: &mut Net<T>) -> Result<()> {
        self.0.finish(net)
    }
}
