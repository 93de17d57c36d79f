//! Back-propagation of an error (§1.3).

use super::learner::Learner;
use crate::data::Cases;
use crate::error::Result;
use crate::loss::{Loss, SquaredError};
use crate::net::Net;
use crate::pass::{BackwardRule, BackwardStep, Gains, Gradient};
use crate::real::Real;
use crate::topology::Layer;

/// The [`BackwardRule`] that finds the exact gradient of a [`Loss`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BackPropagation<L = SquaredError>(pub L);

impl<T: Real, L: Loss<T>> BackwardRule<T> for BackPropagation<L> {
    fn step(&self, step: &mut BackwardStep<T>) -> f64 {
        // An output may also feed other units, and their share of the signal always needs the slope.
        if step.fuses(&self.0) {
            if step.receives {
                step.apply_slope();
            }
            return step.add_loss(&self.0);
        }
        let error = step.add_loss(&self.0);
        step.apply_slope();
        error
    }

    fn suits(&self, output: &Layer) -> bool {
        self.0.suits(output.activation_kind())
    }

    fn target_range(&self) -> (f64, f64) {
        self.0.target_range()
    }

    fn name(&self) -> &str {
        self.0.name()
    }
}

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
        self.model.error(&BackPropagation(loss), cases.into())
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
        let (rule, cases) = (BackPropagation(loss), cases.into());
        let ticks = self.model.check_task(&rule, cases)?;
        let mut gradient = Gradient::zeros(&self.model);
        self.model.gradient(&rule, Gains::Learned, None, cases, ticks, &mut gradient);
        Ok(gradient)
    }
}
