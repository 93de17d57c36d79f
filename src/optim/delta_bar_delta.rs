//! Delta-bar-delta (Jacobs, 1988), as Lens has it.

use super::learner::Learner;
use super::update::{Update, UpdateRule};
use crate::error::{Allowed, Result};
use crate::lanewise;
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::real::Real;

/// The [`UpdateRule`] that adds to [`Momentum`](crate::Momentum) a factor on each weight's step size.
///
/// The factor starts at 1. It rises by 0.1 when the gradient and the weight's last step have opposite signs, so
/// that the step was downhill. Otherwise it is multiplied by 0.9.
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveRates {
    momentum: f64,
}

impl AdaptiveRates {
    /// Takes `α`.
    ///
    /// # Errors
    /// Unless it is at least 0 and less than 1.
    pub fn new(momentum: f64) -> Result<Self> {
        Ok(Self { momentum: Allowed::ZeroToBelowOne.check("momentum", momentum)? })
    }
}

impl<T: Real> UpdateRule<T> for AdaptiveRates {
    fn update(&self, update: Update<T>) {
        // Memory starts at zero, so it holds the factor less 1.
        let (Update { weights: mut w, gradient, steps, memory: [mut velocity, mut extra, ..], .. }, momentum) =
            (update, self.momentum);
        lanewise!(write = [w, velocity, extra], read = [gradient, steps], given = [momentum], {
            extra = (gradient * velocity).if_below(0.0, extra + 0.1, 0.9 * extra - 0.1);
            velocity = (momentum * velocity - steps * (extra + 1.0) * gradient).flush();
            w += velocity;
        });
    }

    fn memory(&self) -> usize {
        2
    }

    fn settings(&mut self) -> Vec<(&str, &mut f64)> {
        vec![("momentum", &mut self.momentum)]
    }

    fn name(&self) -> &str {
        "delta-bar-delta"
    }
}

impl<T: Real, B> Learner<T, B, AdaptiveRates> {
    /// Changes `α` from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// Unless it is at least 0 and less than 1.
    pub fn set_momentum(&mut self, momentum: f64) -> Result<()> {
        self.update = AdaptiveRates::new(momentum)?;
        Ok(())
    }
}

/// [`BackPropagation`] with [`AdaptiveRates`], for training on the whole set. More settings are on [`Learner`].
pub type DeltaBarDelta<T = f64, L = SquaredError> = Learner<T, BackPropagation<L>, AdaptiveRates>;

impl<T: Real> DeltaBarDelta<T> {
    /// Takes the step size `ε` and the momentum `α`.
    ///
    /// # Errors
    /// Unless `ε` is above 0, and `α` is at least 0 and less than 1.
    pub fn new(step_size: f64, momentum: f64) -> Result<Self> {
        Self::from_rules(BackPropagation(SquaredError), AdaptiveRates::new(momentum)?, step_size)
    }
}
