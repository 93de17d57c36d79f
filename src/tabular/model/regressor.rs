//! Predicting a quantity.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::fit::{Rows, scaled_weights};
use super::intervals::Errors;
use super::learn::Targets;
use super::pipeline::{Pipeline, shows_pipeline};
use super::{Fit, HeldOut, QuantityScores};
use crate::analysis::{mae, r_squared, rmse};
use crate::error::{Allowed, Error, Result};
use crate::tabular::{Table, Value};
use crate::train::Observer;

/// A quantity is `mean + spread · output`. A constant has a spread of 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub mean: f64,
    pub spread: f64,
}

/// A model that predicts one column of a [`Table`], in its own units, from all the others.
///
/// It treats its inputs as a [`Classifier`](super::Classifier) does. It does not carry a trend beyond the training
/// rows: an answer stays near their range, and keeps their sign if they have only one.
///
/// ```
/// use ravine::tabular::{Regressor, Table, Value};
///
/// let sides = || (10..60).map(f64::from);
/// let table = Table::default().with_numbers("side", sides())?.with_numbers("area", sides().map(|side| side * side))?;
/// let model = Regressor::fit(&table, "area", 1)?;
/// assert!((model.predict_row(&[Value::Number(30.5)])? - 930.25).abs() < 30.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(crate) pipeline: Pipeline,
    pub(crate) scale: Scale,
    /// The least and the greatest answer.
    pub(crate) bounds: (f64, f64),
    pub(crate) errors: Errors,
}

/// The mean and the standard deviation, and the bounds of an answer.
#[inline]
fn scale_of(values: &[f64]) -> (Scale, (f64, f64)) {
    let (least, most) =
        values.iter().fold((f64::MAX, f64::MIN), |(least, most), x| (x.min(least), x.max(most)));
    // In units of half the range, so that no sum overflows.
    let (count, middle, half) = (values.len() as f64, least.midpoint(most), most.midpoint(-least));
    let scaled = || values.iter().map(|x| if half > 0.0 { (x - middle) / half } else { 0.0 });
    let mean = scaled().sum::<f64>() / count;
    let variance = scaled().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
    let below = |least: f64| (least - 0.2 * half).max(if least >= 0.0 { 0.5 * least } else { f64::MIN });
    (Scale { mean: middle + mean * half, spread: variance.sqrt() * half }, (below(least), -below(-most)))
}

/// The range that wild values are drawn into for training, since a single one would outweigh all the other rows. It
/// reaches three times as far from the median as all but the most extreme few lie.
#[inline]
fn tame_range(values: &[f64]) -> (f64, f64) {
    let (mut sorted, last) = (values.to_vec(), values.len() - 1);
    sorted.sort_unstable_by(f64::total_cmp);
    let (median, extreme) = (sorted[last / 2], (last / 500).max(1).min(last));
    let reach = 3.0 * (median - sorted[extreme]).max(sorted[last - extreme] - median);
    if reach > 0.0 && last >= 20 { (median - reach, median + reach) } else { (f64::MIN, f64::MAX) }
}

impl Regressor {
    /// Learns the column named `target`. [`Fit`] has more settings.
    ///
    /// # Errors
    /// If the target is absent or is not a number in every row; if there is no other column; or if a column is
    /// [in doubt](crate::tabular::Column::kind).
    #[inline]
    pub fn fit(table: &Table, target: &str, seed: u64) -> Result<Self> {
        Self::fit_with(table, target, seed, &mut ())
    }

    /// [`fit`](Self::fit) with an [`Observer`], as for [`Classifier::fit_with`](super::Classifier::fit_with).
    #[inline]
    pub fn fit_with(table: &Table, target: &str, seed: u64, observer: &mut dyn Observer<()>) -> Result<Self> {
        Fit::default().seed(seed).regressor_with(table, target, observer)
    }

    #[inline]
    pub(super) fn learn(fit: &Fit, rows: Rows, observer: &mut dyn Observer<()>) -> Result<Self> {
        let mut values = rows.known.target(&rows.table)?.values()?;
        let (least, most) = tame_range(&values);
        let tame = |value: &f64| value.clamp(least, most);
        let (scale @ Scale { mean, spread }, bounds) = scale_of(&values.iter().map(tame).collect::<Vec<_>>());
        let count = values.len();
        if let Some(table) = &rows.validation {
            values.extend(rows.known.target(table)?.values()?);
        }
        let scaled = |value: f64| {
            if spread > 0.0 {
                (2.0 * (value.midpoint(-mean) / spread)).clamp(-1e15, 1e15) as f32
            } else {
                0.0
            }
        };
        let weights = scaled_weights(&rows, values.len(), None);
        let tamed = Targets { classes: None, values: values.iter().map(tame).map(scaled).collect(), weights };
        let (encoder, outcome) = fit.learn(rows, &tamed, observer)?;
        let (constant, targets) = (
            tamed.constant_answer(count),
            Targets { values: values.into_iter().map(scaled).collect(), ..tamed },
        );
        let held_out = HeldOut::of(&outcome, &targets, &constant, |loss| spread * loss.sqrt());
        let errors = Errors::of(
            outcome
                .answers
                .iter()
                .zip(&outcome.held)
                .map(|(&answer, &row)| (answer, targets.values[row]))
                .collect(),
        );
        Ok(Self { pipeline: Pipeline { encoder, net: outcome.net, held_out }, scale, bounds, errors })
    }

    shows_pipeline!();

    #[inline]
    fn answer(&self, output: f32) -> f64 {
        (self.scale.mean + self.scale.spread * f64::from(output)).max(self.bounds.0).min(self.bounds.1)
    }

    #[inline]
    fn answers(&self, outputs: &[f32]) -> Vec<f64> {
        outputs.iter().map(|&output| self.answer(output)).collect()
    }

    /// The prediction for each row. Other columns are ignored.
    ///
    /// # Errors
    /// If a column is absent, cannot be read as it was in training, or holds nothing that is recognised.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(self.answers(&self.pipeline.outputs(table)?))
    }

    /// The prediction for one value per [column](Self::columns). After a thread's first call, it allocates nothing.
    ///
    /// # Errors
    /// If the length is wrong, or a value is not of its column's kind.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict_row(&self, values: &[Value]) -> Result<f64> {
        let mut output = [0.0];
        self.pipeline
            .outputs_of_row(|mut take| self.encoder().place_values(values, &mut take), &mut output)?;
        Ok(self.answer(output[0]))
    }

    /// The prediction for a struct or a map, whose fields are found by name.
    ///
    /// # Errors
    /// If a field is absent or is not of its column's kind.
    pub fn predict_one(&self, row: &impl Serialize) -> Result<f64> {
        let mut output = [0.0];
        self.pipeline.outputs_of_row(|mut take| self.encoder().place_fields(row, &mut take), &mut output)?;
        Ok(self.answer(output[0]))
    }

    /// For each row, the ends of an interval that holds the true value with the probability `coverage`, such as 0.9.
    /// They come from the errors on held-out rows with similar answers, so they hold for rows like those in training.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict), or unless `coverage` is above 0 and below 1, and enough rows were
    /// [held out](Self::held_out) to tell: about `1 / (1 − coverage)`. More than 0.995 is never told.
    #[inline]
    pub fn intervals(&self, table: &Table, coverage: f64) -> Result<Vec<(f64, f64)>> {
        Allowed::Positive.check("coverage", Allowed::ZeroToBelowOne.check("coverage", coverage)?)?;
        let needs = if self.errors.is_empty() {
            "a model that held rows out"
        } else {
            "more rows to learn from, or less coverage"
        };
        let interval = |output: f32| {
            let (below, above) = self
                .errors
                .margins(output, coverage)
                .ok_or_else(|| Error::unsupported("an interval", needs))?;
            Ok((self.answer(output + below), self.answer(output + above)))
        };
        self.pipeline.outputs(table)?.into_iter().map(interval).collect()
    }

    #[inline]
    fn with_targets(&self, table: &Table) -> Result<(Table, Vec<f64>)> {
        let table = self.encoder().table.scored(table)?;
        let targets = self.encoder().table.target(&table)?.values()?;
        Ok((table, targets))
    }

    /// Compares the predictions with the table's own target column.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict), or if a target is absent.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn evaluate(&self, table: &Table) -> Result<QuantityScores> {
        let (table, actual) = self.with_targets(table)?;
        let predicted = self.predict(&table)?;
        Ok(QuantityScores {
            rmse: rmse(&actual, &predicted)?,
            constant_rmse: scale_of(&actual).0.spread,
            mae: mae(&actual, &predicted)?,
            r_squared: r_squared(&actual, &predicted)?,
        })
    }

    /// The [`R²`](r_squared) from [`evaluate`](Self::evaluate). It fails in the same ways.
    #[inline]
    pub fn score(&self, table: &Table) -> Result<f64> {
        Ok(self.evaluate(table)?.r_squared)
    }

    /// How much the RMSE grows when each column is shuffled, as for
    /// [`Classifier::importance`](super::Classifier::importance).
    #[inline]
    pub fn importance(&self, table: &Table, seed: u64) -> Result<Vec<(&str, f64)>> {
        let (table, actual) = self.with_targets(table)?;
        self.pipeline.importance(&table, seed, &|outputs| rmse(&actual, &self.answers(outputs)))
    }
}

impl fmt::Display for Regressor {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a regressor for ")?;
        self.pipeline.report(f, "RMSE")
    }
}
