//! Cases that count for more or less by their class.

use super::{Loss, Outputs, Targets, wraps};
use crate::error::{Allowed, Error, Result, same_size};
use crate::kernel::{Scratch, ViewMut, padded};
use crate::real::Real;
use crate::topology::Layer;

/// A [`Loss`] in which each case counts by the weight of its class, so that a rare class is not neglected.
///
/// A case's class is the unit with the greatest target, so for cases with several labels use
/// [criticalities](crate::Dataset::with_criticalities) instead. A layer of one unit has two classes: off, and on for a target
/// above ½. The outputs then estimate the odds among the weighted cases, and no longer the true ones.
///
/// ```
/// use ravine::{ClassWeights, CrossEntropy, Dataset, Network};
///
/// let (net, on): (Network, _) = (Network::layered(&[1, 1], 0)?, Dataset::from_pairs(&[([1.], [1.])])?);
/// let weighted = ClassWeights::new(CrossEntropy, &[1.0, 4.0])?;
/// assert_eq!(net.error_with(&weighted, &on)?, 4.0 * net.error_with(&CrossEntropy, &on)?);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ClassWeights<L> {
    loss: L,
    /// One for each class, or one for all.
    weights: Vec<f64>,
    name: String,
}

impl<L: Loss<f64>> ClassWeights<L> {
    /// Takes a weight for each class.
    ///
    /// # Errors
    /// If there are fewer than two, if one is negative, or if all are 0.
    pub fn new(loss: L, weights: &[f64]) -> Result<Self> {
        if weights.len() < 2 {
            return Err(Error::range("number of class weights", "2 or more", weights.len() as f64));
        }
        Allowed::Positive.check("sum of the class weights", weights.iter().sum())?;
        Self::of_any_number(format!("{} with class weights {weights:?}", loss.name()), loss, weights)
    }
}

impl<L> ClassWeights<L> {
    pub(super) fn of_any_number(name: String, loss: L, weights: &[f64]) -> Result<Self> {
        weights
            .iter()
            .try_for_each(|&weight| Allowed::NotNegative.check("weight of a loss", weight).map(drop))?;
        Ok(Self { loss, weights: weights.into(), name })
    }
}

impl<T: Real, L: Loss<T>> Loss<T> for ClassWeights<L> {
    wraps!();

    fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, gradient: ViewMut<T>) -> f64 {
        let (rows, columns) = (gradient.rows(), gradient.columns());
        let mut scratch = Scratch::<T>::new(rows * padded::<T>(columns));
        let mut weighted = ViewMut::new(scratch.values(), rows, columns, padded::<T>(columns));
        for row in 0..rows {
            let class = match targets.values.row(row) {
                _ if self.weights.len() == 1 => 0,
                [only] => usize::from(only.as_f64() > 0.5),
                all => (1..columns).fold(0, |top, unit| if all[unit] > all[top] { unit } else { top }),
            };
            weighted.row_mut(row).fill(T::of(self.weights[class]));
        }
        weighted.multiply_by(targets.criticalities);
        self.loss.evaluate(outputs, Targets { criticalities: weighted.as_view(), ..targets }, gradient)
    }

    fn check(&self, outputs: &[&Layer]) -> Result<()> {
        for layer in outputs.iter().filter(|_| self.weights.len() > 1) {
            let what = format_args!("number of class weights for layer {:?}", layer.name());
            same_size(what, layer.size().max(2), self.weights.len())?;
        }
        super::check_wrapped(&self.loss, outputs)
    }
}
