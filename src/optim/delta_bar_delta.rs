//! Delta-bar-delta (Jacobs, 1988), as Lens has it.

use super::{Learner, Setting, Update, UpdateRule};
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::{Real, Result, lanewise};

/// [`GradientDescent`](crate::GradientDescent) with a factor on each weight's step size, for training on the whole set.
///
/// The factor starts at 1. It rises by 0.1 when the gradient and the weight's last step have opposite signs, so
/// that the step was downhill. Otherwise it is multiplied by 0.9. As in Lens, 0 counts as positive, and the
/// [decay](Learner::with_decay) `h` is inside the velocity:
///
/// ```text
/// Δw(t) = −factor·ε·∂E/∂w + α·Δw(t − 1) − h·w
/// ```
pub type DeltaBarDelta<T = f64> = Learner<T, DeltaBarDeltaRule>;

impl<T: Real> DeltaBarDelta<T> {
    /// Takes the step size `ε` and the momentum `α`. More settings are on [`Learner`].
    ///
    /// # Errors
    /// Unless `ε` is above 0, and `α` is at least 0 and less than 1.
    pub fn new(step_size: f64, momentum: f64) -> Result<Self> {
        let mut learner = Self::from_rules(BackPropagation(SquaredError), DeltaBarDeltaRule, step_size)?;
        learner.set_momentum(momentum).map(|()| learner)
    }
}

/// The update rule of [`DeltaBarDelta`].
pub struct DeltaBarDeltaRule;

impl<T: Real> UpdateRule<T> for DeltaBarDeltaRule {
    #[inline(never)]
    fn update(&self, update: Update<T>) {
        // Memory starts at zero, so it holds the factor less 1.
        let Update { weights: mut w, gradient, steps, memory: [mut velocity, mut extra, ..], .. } = update;
        let (momentum, decay) = (update.settings[0], update.settings[1]);
        lanewise!(write = [w, velocity, extra], read = [gradient, steps], given = [momentum, decay], {
            let (more, less) = (extra + 0.1, 0.9 * extra - 0.1);
            extra = gradient.if_below(
                0.0,
                velocity.if_below(0.0, less, more),
                velocity.if_below(0.0, more, less),
            );
            let pull = steps.if_above(0.0, decay * w, 0.0);
            velocity = (momentum * velocity - steps * (extra + 1.0) * gradient - pull).flush();
            w += velocity;
        });
    }

    fn memory(&self) -> usize {
        2
    }

    fn settings(&self) -> &[Setting] {
        const { &[Setting::share("momentum", 0.0), Setting::share("decay", 0.0)] }
    }

    fn reads_number(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "delta-bar-delta"
    }
}
