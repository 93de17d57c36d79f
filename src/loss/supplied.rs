//! Gradients that come from outside the net.

use super::{Loss, Outputs, Targets};
use crate::kernel::ViewMut;
use crate::{Real, lanewise};

/// A [`Loss`] for any objective that you can differentiate yourself: each "target" is `∂E/∂y` for its output.
///
/// Predict, work out those slopes, and make them the targets of a step. The error that it reports is `Σ y·∂E/∂y`, which
/// has the right gradient but says nothing of your objective. [`Net::backward_from`](crate::Net::backward_from) is the
/// short way for plain cases.
#[derive(Clone, Copy, Debug, Default)]
pub struct SuppliedGradient;

impl<T: Real> Loss<T> for SuppliedGradient {
    fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, mut gradient: ViewMut<T>) -> f64 {
        let (y, slopes, c) = (outputs.states, targets.values, targets.criticalities);
        lanewise!(write = [gradient], read = [y, slopes, c], {
            gradient += c * slopes;
            c * slopes * y
        })
    }

    fn targets_are_states(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "a supplied gradient"
    }
}
