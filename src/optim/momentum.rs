//! The report's update rule (Eq. 7), with weight decay (§2).

use super::learner::Learner;
use super::update::{Update, UpdateRule};
use crate::error::{Allowed, Result};
use crate::lanewise;
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::real::Real;

/// The [`UpdateRule`] that gives each weight a velocity.
///
/// ```text
/// Δw(t) = −ε·∂E/∂w + α·Δw(t − 1)        w ← w + Δw(t) − h·w
/// ```
///
/// Unlike in most libraries, `ε` is inside the velocity, so changing it does not rescale what has built up.
/// The decay `h` is outside it, is not scaled by `ε`, and applies to biases too. It spares those whose step is 0.
#[derive(Clone, Copy, Debug)]
pub struct Momentum {
    momentum: f64,
    decay: f64,
}

impl Momentum {
    /// Takes `α`. There is no decay.
    ///
    /// # Errors
    /// Unless `α` is at least 0 and less than 1.
    pub fn new(momentum: f64) -> Result<Self> {
        Ok(Self { momentum: Allowed::ZeroToBelowOne.check("momentum", momentum)?, decay: 0.0 })
    }
}

impl<T: Real> UpdateRule<T> for Momentum {
    fn update(&self, update: Update<T>) {
        let Update { weights: mut w, gradient, steps, memory: [mut velocity, ..], .. } = update;
        let Self { momentum, decay } = *self;
        lanewise!(write = [w, velocity], read = [gradient, steps], given = [momentum, decay], {
            velocity = (-steps).mul_add(gradient, momentum * velocity).flush();
            w = match decay > 0.0 {
                true => (w + steps.if_above(0.0, w.mul_add(-decay, velocity), velocity)).flush(),
                false => w + velocity,
            };
        });
    }

    fn memory(&self) -> usize {
        1
    }

    fn settings(&mut self) -> Vec<(&str, &mut f64)> {
        vec![("momentum", &mut self.momentum), ("decay", &mut self.decay)]
    }

    fn name(&self) -> &str {
        "momentum"
    }
}

impl<T: Real, B> Learner<T, B, Momentum> {
    /// `α`.
    pub fn momentum(&self) -> f64 {
        self.update.momentum
    }

    /// Changes `α` from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// Unless it is at least 0 and less than 1.
    pub fn set_momentum(&mut self, momentum: f64) -> Result<()> {
        self.update.momentum = Momentum::new(momentum)?.momentum;
        Ok(())
    }

    /// Shrinks every weight by the share `h` at each update, so that idle weights fade.
    ///
    /// # Errors
    /// Unless it is at least 0 and less than 1.
    pub fn with_decay(mut self, decay: f64) -> Result<Self> {
        self.update.decay = Allowed::ZeroToBelowOne.check("weight decay", decay)?;
        Ok(self)
    }
}

/// The report's learning procedure: [`BackPropagation`] with [`Momentum`]. More settings are on [`Learner`].
///
/// The gradient is summed over the cases of a step, so the more cases a step has, the smaller `ε` must be.
///
/// ```
/// use ravine::GradientDescent;
///
/// let mut optimizer: GradientDescent = GradientDescent::new(0.005, 0.5)?.with_decay(1e-5)?;
/// optimizer.set_momentum(0.9)?;
/// assert!(optimizer.set_momentum(1.0).is_err());
/// # Ok::<(), ravine::Error>(())
/// ```
pub type GradientDescent<T = f64, L = SquaredError> = Learner<T, BackPropagation<L>, Momentum>;

impl<T: Real> GradientDescent<T> {
    /// Takes the step size `ε` and the momentum `α`.
    ///
    /// # Errors
    /// Unless `ε` is above 0, and `α` is at least 0 and less than 1.
    pub fn new(step_size: f64, momentum: f64) -> Result<Self> {
        Self::from_rules(BackPropagation(SquaredError), Momentum::new(momentum)?, step_size)
    }
}
