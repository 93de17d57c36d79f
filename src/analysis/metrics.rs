//! Scores of a net's answers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::data::{Dataset, check_finite_row};
use crate::error::{Allowed, Result, not_empty, same_size};
use crate::kernel::PaddedMatrix;
use crate::net::Net;
use crate::real::Real;

/// The share of cases in which every output layer gives the right answer.
///
/// | A layer's targets | It is right if |
/// |---|---|
/// | Choose one unit | Its most active unit is the one with the highest target |
/// | Have several units above 0.5 in some case, or choose none in this one (as with a lone unit) | Every unit is on its target's side of 0.5 |
///
/// In a layer with negative targets, 0 takes the place of 0.5. Each event of a sequence counts as a case. Outputs
/// without a target, and cases with none at all, do not count.
///
/// # Errors
/// If the cases do not fit the net, or none has a target.
pub fn accuracy<T: Real>(net: &Net<T>, dataset: &Dataset<T>) -> Result<f64> {
    same_size("number of targets per case", net.output_count(), dataset.targets.columns)?;
    let outputs = PaddedMatrix::of_matrix(&net.predict_dataset(dataset)?);
    let outputs = outputs.view();
    // `None` for a row with no target so far.
    let mut verdicts = vec![None; outputs.rows()];
    for layer in net.topology().output_nodes() {
        let states_and_targets = |row: usize| {
            let counts = move |&unit: &usize| dataset.has_target(row, unit);
            let (y, d) = (outputs.row(row), dataset.target(row));
            layer.columns.clone().filter(counts).map(move |unit| (y[unit], d[unit]))
        };
        let is_signed = (0..outputs.rows()).flat_map(states_and_targets).any(|(_, d)| d < T::zero());
        let is_on = |value: T| value > T::of(if is_signed { 0.0 } else { 0.5 });
        let has_sets =
            (0..outputs.rows()).any(|row| states_and_targets(row).filter(|&(_, d)| is_on(d)).count() > 1);
        for (row, verdict) in verdicts.iter_mut().enumerate() {
            let pairs = || states_and_targets(row);
            let Some((_, first)) = pairs().next() else { continue };
            let is_right = if has_sets || pairs().all(|(_, d)| d == first) {
                pairs().all(|(y, d)| is_on(y) == is_on(d))
            } else {
                place_of_greatest(pairs().map(|(y, _)| y)) == place_of_greatest(pairs().map(|(_, d)| d))
            };
            *verdict = Some(is_right && verdict.unwrap_or(true));
        }
    }
    let scored = verdicts.iter().flatten().count();
    not_empty("number of cases with a target", scored)?;
    Ok(verdicts.iter().filter(|&&verdict| verdict == Some(true)).count() as f64 / scored as f64)
}

/// The first, among equals.
pub(crate) fn place_of_greatest<T: Real>(values: impl Iterator<Item = T>) -> usize {
    values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

/// How often each true label was given each answer.
///
/// ```
/// use ravine::analysis::Confusion;
///
/// let confusion = Confusion::of(&["cat", "cat", "dog", "dog"], &["cat", "dog", "dog", "dog"])?;
/// assert_eq!((confusion.accuracy(), confusion.count("cat", "dog")), (0.75, 1));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    counts: BTreeMap<(String, String), usize>,
}

impl Confusion {
    /// Compares the true labels with the answers, as text.
    ///
    /// # Errors
    /// Unless there is one answer for each of at least one label.
    pub fn of(actual: &[impl ToString], predicted: &[impl ToString]) -> Result<Self> {
        check_pairs(actual.len(), predicted.len())?;
        let mut counts = BTreeMap::new();
        let pairs = actual.iter().zip(predicted).map(|(a, p)| (a.to_string(), p.to_string()));
        pairs.for_each(|pair| *counts.entry(pair).or_default() += 1);
        Ok(Self { counts })
    }

    /// Every label that was true or given, in order.
    #[inline]
    pub fn labels(&self) -> Vec<&str> {
        let labels: BTreeSet<_> = self.counts.keys().flat_map(|(a, p)| [a.as_str(), p.as_str()]).collect();
        labels.into_iter().collect()
    }

    /// The number of cases of one label that were given one answer.
    pub fn count(&self, actual: &str, predicted: &str) -> usize {
        self.counts.get(&(actual.into(), predicted.into())).copied().unwrap_or(0)
    }

    /// The share of right answers.
    #[inline]
    pub fn accuracy(&self) -> f64 {
        let right: usize = self.counts.iter().filter(|((a, p), _)| a == p).map(|(_, count)| count).sum();
        right as f64 / self.counts.values().sum::<usize>() as f64
    }

    /// The cases that have a label and were given it, and the others that were given it and that have it.
    #[inline]
    fn outcomes(&self, label: &str) -> [f64; 3] {
        [(true, true), (false, true), (true, false)].map(|wanted| {
            let counts = self.counts.iter().filter(|((a, p), _)| (a == label, p == label) == wanted);
            counts.map(|(_, count)| count).sum::<usize>() as f64
        })
    }

    /// The share of the cases that were given a label which have it. It is 0 if none was.
    #[inline]
    pub fn precision(&self, label: &str) -> f64 {
        let [right, false_alarms, _] = self.outcomes(label);
        right / (right + false_alarms).max(1.0)
    }

    /// The share of the cases that have a label which were given it. It is 0 if none has.
    #[inline]
    pub fn recall(&self, label: &str) -> f64 {
        let [right, _, missed] = self.outcomes(label);
        right / (right + missed).max(1.0)
    }

    /// The harmonic mean of a label's precision and recall.
    #[inline]
    pub fn f1(&self, label: &str) -> f64 {
        let [right, false_alarms, missed] = self.outcomes(label);
        2.0 * right / (2.0 * right + false_alarms + missed).max(1.0)
    }
}

/// A table with one row per true label and one column per answer.
impl fmt::Display for Confusion {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.labels();
        let digits = self.counts.values().map(|count| count.to_string().len());
        let cells = labels.iter().map(|label| label.chars().count()).chain(digits);
        let width = cells.max().unwrap_or(0).min(40) + 1;
        write!(f, "{:width$}", "")?;
        labels.iter().try_for_each(|answer| write!(f, "{answer:>width$}"))?;
        for label in &labels {
            write!(f, "\n{label:width$}")?;
            labels.iter().try_for_each(|answer| write!(f, "{:>width$}", self.count(label, answer)))?;
        }
        Ok(())
    }
}

#[inline]
fn check_pairs(actual: usize, predicted: usize) -> Result<()> {
    not_empty("number of cases to score", actual)?;
    same_size("number of predictions", actual, predicted)
}

/// The root mean square of the differences.
///
/// # Errors
/// Unless there is one prediction for each of at least one value, and all are finite.
#[inline]
pub fn rmse(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    check_pairs(actual.len(), predicted.len())?;
    check_finite_row("actual values", actual)?;
    check_finite_row("predictions", predicted)?;
    Ok(actual.iter().zip(predicted).fold(0.0, |sum: f64, (a, p)| sum.hypot(a - p))
        / (actual.len() as f64).sqrt())
}

/// `R²`, the share of the variance that is explained. If all values are equal, it is 1 for exact predictions and
/// 0 otherwise.
///
/// ```
/// assert_eq!(ravine::analysis::r_squared(&[1.0, 3.0], &[1.5, 2.5])?, 0.75);
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// As for [`rmse`].
#[inline]
pub fn r_squared(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    let missed = rmse(actual, predicted)?;
    if actual.iter().all(|&value| value == actual[0]) {
        return Ok(f64::from(missed == 0.0));
    }
    let mean = actual.iter().map(|value| value / actual.len() as f64).sum();
    Ok(1.0 - (missed / rmse(actual, &vec![mean; actual.len()])?).powi(2))
}

/// The mean size of the differences.
///
/// # Errors
/// As for [`rmse`].
#[inline]
pub fn mae(actual: &[f64], predicted: &[f64]) -> Result<f64> {
    rmse(actual, predicted)?;
    Ok(actual.iter().zip(predicted).map(|(a, p)| (a - p).abs() / actual.len() as f64).sum())
}

pub(crate) const LEAST_PROBABILITY: f64 = 1e-6;

/// The mean of `−ln p`, where `p` is the probability that each case's true label was given. One below 10⁻⁶ counts as
/// that, so that one case cannot decide the mean.
///
/// ```
/// assert_eq!(ravine::analysis::log_loss(&[0.5, 0.5])?, 2_f64.ln());
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// Unless there is at least one, and all are from 0 to 1.
#[inline]
pub fn log_loss(probabilities: &[f64]) -> Result<f64> {
    not_empty("number of cases to score", probabilities.len())?;
    let loss = |&p: &f64| Ok(-Allowed::ZeroToOne.check("a probability", p)?.max(LEAST_PROBABILITY).ln());
    Ok(probabilities.iter().map(loss).sum::<Result<f64>>()? / probabilities.len() as f64)
}

/// The area under the ROC curve: the chance that a positive case has a higher score than a negative one. A tie counts
/// half.
///
/// ```
/// assert_eq!(ravine::analysis::auc(&[false, true, false, true], &[0.1, 0.4, 0.4, 0.8])?, 0.875);
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// Unless there is one finite score for each case, and there are cases of both kinds.
#[inline]
pub fn auc(is_positive: &[bool], scores: &[f64]) -> Result<f64> {
    check_pairs(is_positive.len(), scores.len())?;
    check_finite_row("scores", scores)?;
    let mut cases: Vec<(f64, bool)> = scores.iter().copied().zip(is_positive.iter().copied()).collect();
    cases.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0, 0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let own = tied.iter().filter(|case| case.1).count();
        wins += own as f64 * (negatives as f64 + 0.5 * (tied.len() - own) as f64);
        (positives, negatives) = (positives + own, negatives + tied.len() - own);
    }
    not_empty("number of positive cases", positives).and(not_empty("number of negative cases", negatives))?;
    Ok(wins / (positives as f64 * negatives as f64))
}
