//! Adam (Kingma and Ba, 2015), with decoupled weight decay (Loshchilov and Hutter, 2019).

use super::learner::Learner;
use super::update::{Update, UpdateRule};
use crate::error::{Allowed, Result};
use crate::lanewise;
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::real::Real;

/// The [`UpdateRule`] that divides each weight's mean gradient by its root mean square.
///
/// ```text
/// m ← β₁·m + (1 − β₁)·g        v ← β₂·v + (1 − β₂)·g²        w ← w − ε·(m̂ / (√v̂ + 1e-8) + λ·w)
/// ```
///
/// The hats correct for starting at zero. The defaults are `β₁ = 0.9`, `β₂ = 0.999` and `λ = 0`.
#[derive(Clone, Copy, Debug)]
pub struct AdaptiveMoments {
    first: f64,
    second: f64,
    decay: f64,
}

impl Default for AdaptiveMoments {
    fn default() -> Self {
        Self { first: 0.9, second: 0.999, decay: 0.0 }
    }
}

impl<T: Real> UpdateRule<T> for AdaptiveMoments {
    fn update(&self, update: Update<T>) {
        let Update { weights: mut w, gradient: g, steps, memory: [mut m, mut v, ..], number, .. } = update;
        let Self { first, second, decay } = *self;
        // The corrections for starting at zero, both moved into the denominator.
        let [first_share, second_share] = [first, second].map(|beta| 1.0 - beta.powf(number as f64));
        let (scale, floor) = (first_share / second_share.sqrt(), first_share * 1e-8);
        lanewise!(write = [w, m, v], read = [g, steps], given = [first, second, scale, floor, decay], {
            m = g.mul_add(1.0 - first, first * m).flush();
            v = (g * g).mul_add(1.0 - second, second * v).flush();
            // If `g²` has overflowed, `0·v` is NaN. The run then diverges, where the weight would silently stand still.
            let pace = v.mul_add(0.0, m) / v.sqrt().mul_add(scale, floor);
            w = (-steps).mul_add(w.mul_add(decay, pace), w).flush();
        });
    }

    fn memory(&self) -> usize {
        2
    }

    fn settings(&mut self) -> Vec<(&str, &mut f64)> {
        vec![("beta1", &mut self.first), ("beta2", &mut self.second), ("decay", &mut self.decay)]
    }

    fn name(&self) -> &str {
        "Adam"
    }
}

impl<T: Real, B> Learner<T, B, AdaptiveMoments> {
    /// Sets `β₁` and `β₂`.
    ///
    /// # Errors
    /// Unless each is at least 0 and less than 1.
    pub fn with_betas(mut self, first: f64, second: f64) -> Result<Self> {
        self.update.first = Allowed::ZeroToBelowOne.check("β₁", first)?;
        self.update.second = Allowed::ZeroToBelowOne.check("β₂", second)?;
        Ok(self)
    }

    /// Sets the decay `λ`, which is scaled by the step size and applies to biases too.
    ///
    /// # Errors
    /// If it is negative.
    pub fn with_decay(mut self, decay: f64) -> Result<Self> {
        self.update.decay = Allowed::NotNegative.check("weight decay", decay)?;
        Ok(self)
    }
}

/// [`BackPropagation`] with [`AdaptiveMoments`]. More settings are on [`Learner`].
///
/// Its steps do not depend on the gradient's scale, so one step size suits any number of cases per step.
///
/// ```
/// use ravine::{Adam, CrossEntropy, Network, Stop, tasks};
///
/// let (mut net, data): (Network, _) = (Network::layered(&[8, 8, 8], 1)?, tasks::encoder(8)?);
/// net.train(&data, &mut Adam::new(0.05)?.with_loss(CrossEntropy), Stop::epochs(500))?;
/// assert_eq!(ravine::analysis::accuracy(&net, &data)?, 1.0);
/// # Ok::<(), ravine::Error>(())
/// ```
pub type Adam<T = f64, L = SquaredError> = Learner<T, BackPropagation<L>, AdaptiveMoments>;

impl<T: Real> Adam<T> {
    /// Takes the step size `ε`, commonly 0.001 to 0.01.
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn new(step_size: f64) -> Result<Self> {
        Self::from_rules(BackPropagation(SquaredError), AdaptiveMoments::default(), step_size)
    }
}
