//! Adam (Kingma and Ba, 2015), with decoupled weight decay (Loshchilov and Hutter, 2019).

use super::{Learner, Setting, Update, UpdateRule};
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::{Real, Result, lanewise};

/// Back-propagation that divides each weight's mean gradient by its root mean square.
///
/// ```text
/// m ← β₁·m + (1 − β₁)·g        v ← β₂·v + (1 − β₂)·g²        w ← w − ε·(m̂ / (√v̂ + 1e-8) + λ·w)
/// ```
///
/// The hats correct for starting at zero. The defaults are `β₁ = 0.9`, `β₂ = 0.999` and a
/// [decay](Learner::with_decay) of `λ = 0`. Its steps do not depend on the gradient's scale, so one step size suits
/// any number of cases per step.
///
/// ```
/// use ravine::{Adam, CrossEntropy, Network, Stop, tasks};
///
/// let (mut net, data): (Network, _) = (Network::layered(&[8, 8, 8], 1)?, tasks::encoder(8)?);
/// net.train(&data, &mut Adam::new(0.05)?.with_loss(CrossEntropy), Stop::epochs(500))?;
/// assert_eq!(ravine::analysis::accuracy(&net, &data)?, 1.0);
/// # Ok::<(), ravine::Error>(())
/// ```
pub type Adam<T = f64> = Learner<T, AdamRule>;

impl<T: Real> Adam<T> {
    /// Takes the step size `ε`, commonly 0.001 to 0.01. More settings are on [`Learner`].
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn new(step_size: f64) -> Result<Self> {
        Self::from_rules(BackPropagation(SquaredError), AdamRule, step_size)
    }

    /// Sets `β₁` and `β₂`.
    ///
    /// # Errors
    /// Unless each is at least 0 and less than 1.
    pub fn with_betas(mut self, first: f64, second: f64) -> Result<Self> {
        self.set("beta1", first)?;
        self.set("beta2", second).map(|()| self)
    }
}

/// The update rule of [`Adam`].
pub struct AdamRule;

impl<T: Real> UpdateRule<T> for AdamRule {
    #[inline(never)]
    fn update(&self, update: Update<T>) {
        let Update { weights: mut w, gradient: g, steps, memory: [mut m, mut v, ..], number, .. } = update;
        let [first, second, decay] = [0, 1, 2].map(|place| update.settings[place]);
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

    fn settings(&self) -> &[Setting] {
        const {
            &[
                Setting::share("beta1", 0.9),
                Setting::share("beta2", 0.999),
                Setting { name: "decay", default: 0.0, range: 0.0..f64::INFINITY },
            ]
        }
    }

    fn name(&self) -> &str {
        "Adam"
    }
}
