//! Resilient propagation, in the form iRPROP⁻ (Igel and Hüsken, 2000).

use super::{Learner, Update, UpdateRule};
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::{Real, Result, lanewise};

/// Back-propagation that uses only the gradient's sign, for training on the whole set.
///
/// Each weight's step starts at `ε`. It grows by 1.2 while the sign holds. When the sign flips it is halved, and
/// the weight waits for one update. It stays between `1e-5·ε` and `500·ε`.
///
/// ```
/// use ravine::{Network, Rprop, Stop, tasks};
///
/// let mut net: Network = Network::layered(&[4, 2, 4], 1)?;
/// assert!(net.train(&tasks::encoder(4)?, &mut Rprop::new(0.1)?, Stop::error_below(0.12).or_epochs(100))?.solved());
/// # Ok::<(), ravine::Error>(())
/// ```
pub type Rprop<T = f64> = Learner<T, RpropRule>;

impl<T: Real> Rprop<T> {
    /// Takes the first step `ε`, commonly 0.1. More settings are on [`Learner`].
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn new(step_size: f64) -> Result<Self> {
        Self::from_rules(BackPropagation(SquaredError), RpropRule, step_size)
    }
}

/// The update rule of [`Rprop`].
pub struct RpropRule;

impl<T: Real> UpdateRule<T> for RpropRule {
    #[inline(never)]
    fn update(&self, update: Update<T>) {
        let Update { weights: mut w, gradient, steps, memory: [mut last_sign, mut factor, ..], .. } = update;
        lanewise!(write = [w, last_sign, factor], read = [gradient, steps], {
            // A zero gradient has no sign, and the product keeps a NaN.
            let sign = gradient.if_above(0.0, 1.0, gradient.if_below(0.0, -1.0, gradient * 0.0));
            let agreement = sign * last_sign;
            let growth = agreement.if_above(0.0, 1.2, agreement.if_below(0.0, 0.5, 1.0));
            factor = (factor.if_above(0.0, factor, 1.0) * growth).max(1e-5).min(500.0);
            last_sign = agreement.if_below(0.0, 0.0, sign);
            w -= steps * factor * last_sign;
        });
    }

    fn memory(&self) -> usize {
        2
    }

    fn reads_number(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "iRPROP"
    }
}
