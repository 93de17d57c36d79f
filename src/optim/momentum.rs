//! The report's update rule (Eq. 7), with weight decay (§2).

use super::{Learner, Setting, Update, UpdateRule};
use crate::kernel::{Buffer, Lanes, Operand, Routine, View, Width};
use crate::loss::SquaredError;
use crate::pass::BackPropagation;
use crate::{Real, Result, lanewise};

/// The report's learning procedure: back-propagation, with a velocity for each weight.
///
/// ```text
/// Δw(t) = −ε·∂E/∂w + α·Δw(t − 1)        w ← w + Δw(t) − h·w
/// ```
///
/// The gradient is summed over the cases of a step, so the more cases a step has, the smaller `ε` must be.
/// Unlike in most libraries, `ε` is inside the velocity, so changing it does not rescale what has built up.
/// The [decay](Learner::with_decay) `h`, from 0 to below 1, is outside it and is not scaled by `ε`. It spares the
/// weights whose step is 0.
///
/// ```
/// use ravine::GradientDescent;
///
/// let mut optimizer: GradientDescent = GradientDescent::new(0.005, 0.5)?.with_decay(1e-5)?;
/// optimizer.set_momentum(0.9)?;
/// assert!(optimizer.set_momentum(1.0).is_err());
/// # Ok::<(), ravine::Error>(())
/// ```
pub type GradientDescent<T = f64> = Learner<T, GradientDescentRule>;

impl<T: Real> GradientDescent<T> {
    /// Takes the step size `ε` and the momentum `α`. More settings are on [`Learner`].
    ///
    /// # Errors
    /// Unless `ε` is above 0, and `α` is at least 0 and less than 1.
    pub fn new(step_size: f64, momentum: f64) -> Result<Self> {
        let mut learner = Self::from_rules(BackPropagation(SquaredError), GradientDescentRule, step_size)?;
        learner.set_momentum(momentum).map(|()| learner)
    }
}

/// The update rule of [`GradientDescent`].
pub struct GradientDescentRule;

/// Eq. 7. Returns the weight and its velocity.
#[inline(always)]
fn descend<W: Width, S: Operand<W>>(
    (w, velocity): (Lanes<W>, Lanes<W>),
    (gradient, steps): (Lanes<W>, Lanes<W>),
    momentum: S,
    decay: Option<S>,
) -> (Lanes<W>, Lanes<W>) {
    let velocity = (-steps).mul_add(gradient, velocity * momentum).flush();
    match decay {
        Some(decay) => ((w + steps.if_above(0.0, (-w).mul_add(decay, velocity), velocity)).flush(), velocity),
        None => (w + velocity, velocity),
    }
}

/// The settings are named under `given` if they are numbers, and under `read` if they are views.
macro_rules! descend {
    ($update:ident, $momentum:ident, $decay:ident, read = [$($read:ident),*], given = [$($given:ident),*]) => {
        let Update { weights: mut w, gradient, steps, memory: [mut velocity, ..], settings, .. } = $update;
        if settings[1] > 0.0 {
            lanewise!(write = [w, velocity], read = [gradient, steps $(, $read)*], given = [$($given),*], {
                (w, velocity) = descend((w, velocity), (gradient, steps), $momentum, Some($decay));
            });
        } else {
            lanewise!(write = [w, velocity], read = [gradient, steps $(, $read)*], given = [$($given),*], {
                (w, velocity) = descend((w, velocity), (gradient, steps), $momentum, None);
            });
        }
    };
}

/// The rule without decay, for a link and one case. Each weight's gradient is then a single product, and is never stored.
pub(super) struct OneCase<'a, T> {
    pub weights: &'a mut [T],
    pub velocities: &'a mut [T],
    pub sent: &'a [T],
    pub deltas: View<'a, T>,
    pub step: T,
    pub momentum: f64,
}

impl<T: Real> Routine<T> for OneCase<'_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(self, zero: Lanes<W>) {
        let (deltas, stride) =
            (zero.vectors_of_row(self.deltas, 0), self.deltas.values_and_stride().1 / Lanes::<W>::LEN);
        let (weights, velocities) = (zero.vectors_mut(self.weights), zero.vectors_mut(self.velocities));
        let (steps, momentum) = (zero.all(self.step), zero.constant(self.momentum));
        macro_rules! rows {
            ($deltas:expr, $stride:expr) => {{
                let (deltas, rows) =
                    ($deltas, weights.chunks_exact_mut($stride).zip(velocities.chunks_exact_mut($stride)));
                for ((weights, velocities), &sent) in rows.zip(self.sent) {
                    for ((w, velocity), &delta) in weights.iter_mut().zip(velocities).zip(deltas) {
                        (*w, *velocity) =
                            descend((*w, *velocity), (zero.all(sent) * delta, steps), momentum, None);
                    }
                }
            }};
        }
        // For a narrow layer, an inner loop would cost as much as the stores.
        match *deltas {
            [only] => rows!(&[only], stride),
            [first, second] if stride == 2 => rows!(&[first, second], 2),
            _ => rows!(deltas, stride),
        }
    }
}

/// The same rule for nets side by side, with a row of each one's momentum and a row of its decay. All have a decay, or
/// none has.
pub(super) struct ByLane<'a, T>(pub &'a [Buffer<T>; 2]);

impl<T: Real> UpdateRule<T> for ByLane<'_, T> {
    fn update(&self, update: Update<T>) {
        let [momentum, decay] =
            self.0.each_ref().map(|row| View::new(row, update.steps.rows(), update.steps.columns(), 0));
        descend!(update, momentum, decay, read = [momentum, decay], given = []);
    }
}

impl<T: Real> UpdateRule<T> for GradientDescentRule {
    #[inline(never)]
    fn update(&self, update: Update<T>) {
        let (momentum, decay) = (update.settings[0], update.settings[1]);
        descend!(update, momentum, decay, read = [], given = [momentum, decay]);
    }

    fn memory(&self) -> usize {
        1
    }

    fn settings(&self) -> &[Setting] {
        const { &[Setting::share("momentum", 0.0), Setting::share("decay", 0.0)] }
    }

    fn reads_number(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "momentum"
    }
}
