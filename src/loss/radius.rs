//! Lens's target radius and zero-error radius.

use super::{Loss, Outputs, Targets, check_wrapped, evaluates_by_tally, wraps};
use crate::error::{Allowed, Result};
use crate::kernel::{Scratch, Tally, ViewMut, padded};
use crate::topology::Layer;
use crate::{Real, lanewise};

/// A [`Loss`] that is content with outputs near their targets, so that weights need not grow without end.
///
/// ```
/// use ravine::{Dataset, Network, Radius, SquaredError};
///
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// net.set_parameters(&[0.0, 0.0])?; // the output is 0.5
/// let on = Dataset::from_pairs(&[([1.], [1.])])?;
/// assert_eq!(net.error_with(&Radius::new(SquaredError, 0.25, 0.0)?, &on)?, 0.5 * 0.25 * 0.25);
/// assert_eq!(net.error_with(&Radius::new(SquaredError, 0.0, 0.6)?, &on)?, 0.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Radius<L> {
    loss: L,
    target: f64,
    zero_error: f64,
    /// What is left of the criticality of a target that is near enough.
    near: f64,
    name: String,
}

impl<L: Loss<f64>> Radius<L> {
    /// Each target moves by `target_radius` towards its output. An output within either radius of its target gives
    /// no error and no gradient.
    ///
    /// # Errors
    /// If a radius is negative.
    pub fn new(loss: L, target_radius: f64, zero_error_radius: f64) -> Result<Self> {
        let target = Allowed::NotNegative.check("target radius", target_radius)?;
        let zero_error = Allowed::NotNegative.check("zero-error radius", zero_error_radius)?;
        let name = format!("{} with radii {target} and {zero_error}", loss.name());
        Ok(Self { name, loss, target, zero_error, near: 0.0 })
    }

    /// A target that is near enough becomes the output, and still counts. That matters only within a softmax.
    #[cfg(feature = "formats")]
    pub(crate) fn counting_near_targets(self) -> Self {
        Self { near: 1.0, ..self }
    }
}

impl<T: Real, L: Loss<T>> Loss<T> for Radius<L> {
    evaluates_by_tally!();
    wraps!();

    fn can_tally(&self) -> bool {
        self.loss.can_tally()
    }

    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        gradient: ViewMut<T>,
        tally: Option<&mut Tally>,
    ) -> f64 {
        let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
        let (stride, shift, free) = (padded::<T>(y.columns()), self.target, self.target.max(self.zero_error));
        let mut scratch = Scratch::<T>::new(2 * y.rows() * stride);
        let room = scratch.values();
        let halves: [_; 2] = room.split_at_mut(y.rows() * stride).into();
        let [mut moved, mut counted] = halves.map(|half| ViewMut::new(half, y.rows(), y.columns(), stride));
        let near = self.near;
        lanewise!(write = [moved, counted], read = [y, d, c], given = [shift, free, near], {
            moved = (y - d).abs().if_below(free, y, y.max(d - shift).min(d + shift));
            counted = (y - d).abs().if_below(free, near * c, c);
        });
        let targets = Targets { values: moved.as_view(), criticalities: counted.as_view() };
        self.loss.tally(outputs, targets, gradient, tally)
    }

    fn check(&self, outputs: &[&Layer]) -> Result<()> {
        check_wrapped(&self.loss, outputs)
    }
}
