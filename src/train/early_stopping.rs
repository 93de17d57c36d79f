//! Stopping when the error on held-out cases has stopped falling.

use std::ops::ControlFlow;

use super::observer::{Observer, Progress};
use crate::data::Cases;
use crate::error::{Result, not_empty};
use crate::loss::Loss;
use crate::net::Net;
use crate::real::Real;

/// An [`Observer`] that ends a run after `patience` epochs without a new lowest error on validation cases.
/// Whatever its [`Outcome`](crate::training::Outcome), the net is then set back to its best epoch, or to its start if no epoch
/// was better. So is a net that has [diverged](crate::Error::Diverged).
///
/// ```
/// use ravine::{Adam, Dataset, EarlyStopping, Network, SquaredError, Stop};
///
/// let training = Dataset::from_pairs(&[([1.], [1.])])?;
/// let validation = Dataset::from_pairs(&[([1.], [0.9])])?;
/// let mut net: Network = Network::layered(&[1, 1], 1)?;
/// let mut early = EarlyStopping::new(&validation, SquaredError, 5)?;
/// net.train_with(&training, &mut Adam::new(0.02)?, Stop::epochs(10_000), &mut early)?;
/// assert!((net.predict(&[1.])?[0] - 0.9).abs() < 0.01);
/// assert_eq!(early.best().map(|(_, error)| error), Some(net.error(&validation)?));
/// # Ok::<(), ravine::Error>(())
/// ```
pub struct EarlyStopping<'a, T, L> {
    validation: Cases<'a, T>,
    loss: L,
    patience: usize,
    epochs: usize,
    waited: usize,
    best: Option<(usize, f64, Box<Net<T>>)>,
}

impl<'a, T: Real, L: Loss<T>> EarlyStopping<'a, T, L> {
    /// Watches `loss` on the validation cases.
    ///
    /// # Errors
    /// If `patience` is 0.
    pub fn new(validation: impl Into<Cases<'a, T>>, loss: L, patience: usize) -> Result<Self> {
        not_empty("epochs of patience", patience)?;
        Ok(Self { validation: validation.into(), loss, patience, epochs: 0, waited: 0, best: None })
    }

    /// The best epoch, counted over all that this observer has seen, and its validation error.
    pub fn best(&self) -> Option<(usize, f64)> {
        self.best.as_ref().map(|best| (best.0, best.1))
    }

    pub(crate) fn error(&self, net: &Net<T>) -> Result<f64> {
        net.error_with(&self.loss, self.validation)
    }

    /// Takes the net's error at the start of a run, or else after an epoch.
    pub(crate) fn judge(&mut self, net: &Net<T>, error: f64, is_start: bool) -> ControlFlow<()> {
        (self.epochs, self.waited) =
            if is_start { (self.epochs, 0) } else { (self.epochs + 1, self.waited + 1) };
        // The best net of an earlier run counts only if this run goes on from it.
        self.best.take_if(|best| {
            is_start && (best.2.model.id() != net.model.id() || best.2.parameters() != net.parameters())
        });
        if error < self.best().map_or(f64::INFINITY, |best| best.1) {
            (self.best, self.waited) = (Some((self.epochs, error, net.to_owned())), 0);
        }
        if self.waited < self.patience { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

impl<T: Real, L: Loss<T>> Observer<Net<T>> for EarlyStopping<'_, T, L> {
    fn start(&mut self, net: &Net<T>) -> Result<()> {
        self.error(net).map(|error| _ = self.judge(net, error, true))
    }

    fn observe(&mut self, progress: &Progress<Net<T>>) -> Result<ControlFlow<()>> {
        self.error(progress.model).map(|error| self.judge(progress.model, error, false))
    }

    fn finish(&mut self, net: &mut Net<T>) -> Result<()> {
        self.best.iter().for_each(|best| net.model.restore(&best.2.model));
        Ok(())
    }
}
