//! Losses for numbers, on which an outlier has a bounded pull.

use super::{Loss, Outputs, Targets, evaluates_by_tally};
use crate::error::{Allowed, Error, Result, not_empty, same_size};
use crate::kernel::{Scratch, Tally, View, ViewMut, padded, tallied};
use crate::real::Real;
use crate::topology::Layer;

/// Huber's (1964) loss: `½(y − d)²` within `δ` of the target, and `δ·(|y − d| − ½δ)` beyond.
///
/// ```
/// use ravine::{Dataset, Huber, Network};
///
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// net.set_parameters(&[0.0, 0.0])?; // the output is 0.5
/// assert_eq!(net.error_with(&Huber::new(1.0)?, &Dataset::from_pairs(&[([1.], [10.5])])?)?, 9.5);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Huber {
    delta: f64,
    name: String,
}

impl Huber {
    /// Takes `δ`, in the units of the targets.
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn new(delta: f64) -> Result<Self> {
        Ok(Self {
            delta: Allowed::Positive.check("δ of Huber's loss", delta)?,
            name: format!("Huber({delta})"),
        })
    }
}

impl<T: Real> Loss<T> for Huber {
    evaluates_by_tally!();

    fn can_tally(&self) -> bool {
        true
    }

    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        mut gradient: ViewMut<T>,
        tally: Option<&mut Tally>,
    ) -> f64 {
        let (y, d, c, delta) = (outputs.states, targets.values, targets.criticalities, self.delta);
        tallied!(tally, write = [gradient], read = [y, d, c], given = [delta], {
            let slope = (y - d).max(-delta).min(delta);
            gradient += c * slope;
            c * slope * (y - d - 0.5 * slope)
        })
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// The pinball loss, which is least when an output is the `q`-quantile of its targets: `q·(d − y)` below the target,
/// and `(1 − q)·(y − d)` above. At `q = ½` it is half the absolute error.
///
/// For an interval, give a layer two units with the same target, and take `Quantile::new(&[0.05, 0.95])`.
#[derive(Clone, Debug)]
pub struct Quantile {
    shares: Vec<f64>,
    name: String,
}

impl Quantile {
    /// Takes one `q` for all the units of a layer, or one for each.
    ///
    /// # Errors
    /// Unless each is between 0 and 1.
    pub fn new(shares: &[f64]) -> Result<Self> {
        not_empty("number of quantiles", shares.len())?;
        match shares.iter().find(|&&share| !(share > 0.0 && share < 1.0)) {
            Some(&share) => Err(Error::range("quantile", "more than 0 and less than 1", share)),
            None => Ok(Self { shares: shares.into(), name: format!("quantiles {shares:?}") }),
        }
    }
}

impl<T: Real> Loss<T> for Quantile {
    evaluates_by_tally!();

    fn can_tally(&self) -> bool {
        self.shares.len() == 1
    }

    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        mut gradient: ViewMut<T>,
        tally: Option<&mut Tally>,
    ) -> f64 {
        let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
        let mut row = Scratch::<T>::new(padded::<T>(y.columns()));
        row.values()
            .iter_mut()
            .zip(self.shares.iter().cycle())
            .for_each(|(place, &share)| *place = T::of(share));
        let q = View::new(row.values(), y.rows(), y.columns(), 0);
        tallied!(tally, write = [gradient], read = [y, d, c, q], {
            let slope = c * y.if_above(d, 1.0 - q, -q);
            gradient += slope;
            slope * (y - d)
        })
    }

    fn check(&self, outputs: &[&Layer]) -> Result<()> {
        outputs.iter().filter(|_| self.shares.len() > 1).try_for_each(|layer| {
            same_size(
                format_args!("number of quantiles for layer {:?}", layer.name()),
                layer.size(),
                self.shares.len(),
            )
        })
    }

    fn name(&self) -> &str {
        &self.name
    }
}
