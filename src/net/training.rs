//! A net's error, its gradient, and its training.

use super::Net;
use crate::data::{Cases, Source};
use crate::loss::{Loss, SquaredError};
use crate::pass::{BackPropagation, Gradient, Request, measure};
use crate::train::{Observer, Optimizer, Run, Stop};
use crate::{Real, Result};

impl<T: Real> Net<T> {
    /// Trains until `stop` says so. Given a `&Dataset`, each epoch is one update from the gradient summed over
    /// all its cases; see [`Source`] for the others.
    ///
    /// The optimizer keeps its state, so ten calls of one epoch give the same bits as one call of ten.
    ///
    /// # Errors
    /// If the cases do not fit the net, if the optimizer has worked on a net of another shape, if a target is
    /// out of its layer's [range](crate::extend::Activation::range), or if the run
    /// [cannot learn](crate::Error::CannotLearn) or [diverges](crate::Error::Diverged). Running out of epochs is an
    /// [`Outcome`](crate::training::Outcome), not an error.
    pub fn train(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
    ) -> Result<Run> {
        optimizer.train(self, &mut source, stop, None)
    }

    /// [`train`](Self::train) with an [`Observer`].
    pub fn train_with(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
        observer: &mut dyn Observer<Self>,
    ) -> Result<Run> {
        optimizer.train(self, &mut source, stop, Some(observer))
    }

    /// The [`SquaredError`], summed over the cases.
    pub fn error<'a>(&self, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        self.error_with(&SquaredError, cases)
    }

    /// Any loss, summed over the cases.
    pub fn error_with<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        Ok(measure(&self.model, &BackPropagation(loss), Request::default(), &cases.into())?.error())
    }

    /// The exact gradient of a loss, summed over the cases, with no dropout.
    ///
    /// ```
    /// use ravine::{Dataset, Network, SquaredError};
    ///
    /// let mut net: Network = Network::layered(&[1, 1], 0)?;
    /// net.set_parameters(&[0.0, 0.0])?;
    /// let gradient = net.gradient(&SquaredError, &Dataset::from_pairs(&[([2.], [1.])])?)?;
    /// // δ = (y − d)·y·(1 − y) = −0.125 is the bias's entry, and δ times the input is the weight's.
    /// assert_eq!(gradient.parameters(), [-0.25, -0.125]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    pub fn gradient<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<Gradient<T>> {
        let request = Request { gradient: true, gains: true, draw: None };
        measure(&self.model, &BackPropagation(loss), request, &cases.into())
    }
}
