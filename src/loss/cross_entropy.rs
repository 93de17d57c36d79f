//! Cross-entropy, binary and categorical.

use super::{Loss, Outputs, Targets, evaluates_by_tally};
use crate::activation::ActivationKind;
use crate::kernel::{Tally, View, ViewMut, tallied};
use crate::{Real, lanewise};

/// The loss for outputs that are probabilities, in nats. Targets must lie from 0 to 1.
///
/// | Output layer | Form | `E` |
/// |---|---|---|
/// | [`Softmax`](crate::Softmax) | categorical | `−Σ d·ln y` |
/// | [`Logistic`](crate::Logistic), or your own with states from 0 to 1 | binary | `−Σ (d·ln y + (1 − d)·ln(1 − y))` |
///
/// For the two built-in activations it is computed from the total inputs, so it is exact and finite however
/// saturated a unit is. For others, and for [integrated states](crate::Integration::State), 1e-7 is added
/// within each logarithm. The remaining built-in activations are refused.
///
/// ```
/// use ravine::{CrossEntropy, Dataset, Network};
///
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// net.set_parameters(&[-1000.0, 0.0])?;
/// assert_eq!(net.error_with(&CrossEntropy, &Dataset::from_pairs(&[([1.], [1.])])?)?, 1000.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CrossEntropy;

const MARGIN: f64 = 1e-7;

impl<T: Real> Loss<T> for CrossEntropy {
    evaluates_by_tally!();

    fn can_tally(&self) -> bool {
        true
    }

    #[inline(never)]
    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        mut gradient: ViewMut<T>,
        tally: Option<&mut Tally>,
    ) -> f64 {
        let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
        match (outputs.activation == ActivationKind::Softmax, outputs.total_inputs) {
            (false, Some(x)) => tallied!(tally, write = [gradient], read = [x, y, d, c], {
                gradient += (c * (y - d)).flush();
                c * (x.max(0.0) - d * x + (1.0 + (-x.abs()).exp()).ln())
            }),
            (false, None) => tallied!(tally, write = [gradient], read = [y, d, c], {
                let (on, off) = (y + MARGIN, 1.0 - y + MARGIN);
                gradient += c * ((1.0 - d) / off - d / on);
                -c * (d * on.ln() + (1.0 - d) * off.ln())
            }),
            (true, Some(x)) => categorical(x, y, targets, gradient),
            (true, None) => tallied!(tally, write = [gradient], read = [y, d, c], {
                gradient -= c * d / (y + MARGIN);
                -c * d * (y + MARGIN).ln()
            }),
        }
    }

    fn fuses_with(&self, activation: ActivationKind) -> bool {
        matches!(activation, ActivationKind::Logistic | ActivationKind::Softmax)
    }

    fn suits(&self, activation: ActivationKind) -> bool {
        matches!(activation, ActivationKind::Logistic | ActivationKind::Softmax | ActivationKind::Custom)
    }

    fn target_range(&self) -> (f64, f64) {
        (0.0, 1.0)
    }

    fn name(&self) -> &str {
        "cross-entropy"
    }
}

/// [`CrossEntropy`] less that of the targets with themselves, which is the Kullback–Leibler divergence.
///
/// Its gradient is the same. But it is 0 where the outputs equal the targets, also for those between 0 and 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Divergence;

impl<T: Real> Loss<T> for Divergence {
    fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, gradient: ViewMut<T>) -> f64 {
        let (d, c, is_binary) =
            (targets.values, targets.criticalities, outputs.activation != ActivationKind::Softmax);
        let has_soft_targets = lanewise!(write = [], read = [d], { (d * (1.0 - d)).abs() }) > 0.0;
        let (offs, error) = (f64::from(is_binary), CrossEntropy.evaluate(outputs, targets, gradient));
        if !has_soft_targets {
            return error;
        }
        error
            + lanewise!(write = [], read = [d, c], given = [offs], {
                c * (d * d.max(1e-30).ln() + offs * (1.0 - d) * (1.0 - d).max(1e-30).ln())
            })
    }

    fn fuses_with(&self, activation: ActivationKind) -> bool {
        Loss::<T>::fuses_with(&CrossEntropy, activation)
    }

    fn suits(&self, activation: ActivationKind) -> bool {
        Loss::<T>::suits(&CrossEntropy, activation)
    }

    fn target_range(&self) -> (f64, f64) {
        (0.0, 1.0)
    }

    fn name(&self) -> &str {
        "divergence"
    }
}

fn categorical<T: Real>(x: View<T>, y: View<T>, targets: Targets<T>, mut gradient: ViewMut<T>) -> f64 {
    let mut error = 0.0;
    for row in 0..x.rows() {
        let (x, y, gradient) = (x.row(row), y.row(row), gradient.row_mut(row));
        let wanted =
            || targets.values.row(row).iter().zip(targets.criticalities.row(row)).map(|(&d, &c)| c * d);
        // ln y_j = x_j − x_top + ln y_top, and the most active unit's state is never near 0.
        let (x_top, y_top) =
            x.iter().zip(y).fold((x[0], y[0]), |top, (&x, &y)| if x > top.0 { (x, y) } else { top });
        let add = |sums: (T, T), (cd, &x): (T, &T)| (sums.0 + cd, sums.1 + cd * (x_top - x));
        let (total, shortfall) = wanted().zip(x).fold((T::zero(), T::zero()), add);
        error += (shortfall - total * y_top.ln()).as_f64();
        gradient.iter_mut().zip(y).zip(wanted()).for_each(|((slope, &y), cd)| *slope += total * y - cd);
    }
    error
}
