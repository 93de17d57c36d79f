//! Back-propagation of an error (§1.3).

use super::learner::Learner;
use crate::data::Cases;
use crate::error::Result;
use crate::loss::{Loss, SquaredError};
use crate::net::Net;
use crate::pass::{BackPropagation, Gradient, Request, measure};
use crate::real::Real;

impl<T: Real, L, U> Learner<T, BackPropagation<L>, U> {
    /// Descends another loss.
    pub fn with_loss<M: Loss<T>>(self, loss: M) -> Learner<T, BackPropagation<M>, U> {
        Learner { backward: BackPropagation(loss), update: self.update, core: self.core.unfitted() }
    }
}

impl<T: Real> Net<T> {
    /// The [`SquaredError`], summed over the cases.
    ///
    /// # Errors
    /// If the cases do not fit the net.
    pub fn error<'a>(&self, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        self.error_with(&SquaredError, cases)
    }

    /// Any loss, summed over the cases.
    ///
    /// # Errors
    /// If the cases do not fit the net.
    pub fn error_with<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        Ok(measure(&self.model, &BackPropagation(loss), Request::Error, cases.into())?.error())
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
    ///
    /// # Errors
    /// If the cases do not fit the net.
    pub fn gradient<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<Gradient<T>> {
        measure(
            &self.model,
            &BackPropagation(loss),
            Request::Gradient { with_gains: true, draw: None },
            cases.into(),
        )
    }
}
