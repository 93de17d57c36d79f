//! What many runs have in common.

use std::fmt;

/// The spread of one measurement over many runs, some of which may have failed to give it.
///
/// ```
/// use ravine::analysis::Summary;
///
/// let epochs = Summary::of([Some(120.0), None, Some(80.0)]);
/// assert_eq!((epochs.median(), epochs.mean(), epochs.failures()), (120.0, Some(100.0), 1));
/// assert_eq!(epochs.to_string(), "120 (80 to 120, 1 of 3 failed)");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Summary {
    /// In rising order.
    values: Vec<f64>,
    failures: usize,
}

impl Summary {
    /// Takes one value for each run. `None`, a NaN or an infinity is a failure.
    pub fn of(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Self {
        let runs: Vec<Option<f64>> = values.into_iter().map(Into::into).collect();
        let mut values: Vec<f64> = runs.iter().flatten().copied().filter(|value| value.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        Self { failures: runs.len() - values.len(), values }
    }

    /// The number of runs, failed ones included.
    pub fn runs(&self) -> usize {
        self.values.len() + self.failures
    }

    /// The number of failed runs.
    pub fn failures(&self) -> usize {
        self.failures
    }

    /// The values of the other runs, in rising order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The median over all runs, with a failure counted as infinite. Leaving failures out would flatter a
    /// method that is quick or else stuck. Without runs it is infinite too.
    pub fn median(&self) -> f64 {
        let at = |rank: usize| self.values.get(rank).copied().unwrap_or(f64::INFINITY);
        at(self.runs().saturating_sub(1) / 2).midpoint(at(self.runs() / 2))
    }

    /// The mean of the runs that did not fail.
    pub fn mean(&self) -> Option<f64> {
        self.range().map(|_| self.values.iter().sum::<f64>() / self.values.len() as f64)
    }

    /// The least and the greatest value of the runs that did not fail.
    pub fn range(&self) -> Option<(f64, f64)> {
        Some((*self.values.first()?, *self.values.last()?))
    }
}

/// The median, the range and any failures. A precision, as in `{:.1}`, applies to each number.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((least, greatest)) = self.range() else { return write!(f, "all {} failed", self.runs()) };
        for (value, after) in [(self.median(), " ("), (least, " to "), (greatest, "")] {
            value.fmt(f)?;
            f.write_str(after)?;
        }
        if self.failures > 0 {
            write!(f, ", {} of {} failed", self.failures, self.runs())?;
        }
        f.write_str(")")
    }
}
