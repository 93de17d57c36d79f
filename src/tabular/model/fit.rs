//! The settings of a table model, and the steps of fitting one.

use std::collections::BTreeSet;
use std::time::Duration;

use super::encode::Encoder;
use super::encode::known::KnownTable;
use super::encode::treatment::Allowance;
use super::learn::{Effort, Outcome, Targets, Task, learn};
use super::{Classifier, LabelScores, QuantityScores, Regressor};
use crate::data::Split;
use crate::error::{Allowed, Error, Result, not_empty, same_size};
use crate::tabular::Table;
use crate::time::{check_clock, now};
use crate::train::Observer;

const LEAST_TO_VALIDATE: usize = 20;

/// How to fit a table model. The default is what [`Classifier::fit`] and [`Regressor::fit`] do.
///
/// ```
/// use ravine::tabular::{Effort, Fit, Table};
///
/// let table = Table::read("size,lot,kind\n1,a,cherry\n2,b,cherry\n8,c,apple\n9,d,apple\n".as_bytes())?;
/// let fit = Fit::default().effort(Effort::Quickest).ignore("lot").class_weight("apple", 2.0);
/// assert_eq!(fit.classifier(&table, "kind")?.score(&table)?, 1.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Fit {
    seed: u64,
    effort: Effort,
    time: Option<Duration>,
    hidden: Option<Vec<usize>>,
    row_weights: Option<Vec<f64>>,
    pub(super) class_weights: Vec<(String, f64)>,
    validation: Option<Table>,
    ignored: Vec<String>,
}

/// The rows to learn from, without those that are empty or have no weight.
pub(super) struct Rows {
    pub table: Table,
    pub known: KnownTable,
    pub weights: Option<Vec<f64>>,
    pub validation: Option<Table>,
    ignored: Vec<usize>,
    deadline: Option<Duration>,
}

impl Fit {
    /// Decides the folds and the training. It is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many nets are trained, and for how long.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Cuts the effort short so as to end in about this time. The result then depends on the machine. Encoding the
    /// table and one round of training always take place.
    #[inline]
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Sets the sizes of each net's hidden layers. They are 64 and 32 by default. With none, the model is additive.
    #[inline]
    pub fn hidden(self, sizes: &[usize]) -> Self {
        Self { hidden: Some(sizes.into()), ..self }
    }

    /// Gives each row a weight, 0 or more. Only their ratios matter, so a row counts as one piece of evidence
    /// even if it stands for thousands. To learn from a few counts, repeat their rows.
    pub fn row_weights(self, weights: impl IntoIterator<Item = f64>) -> Self {
        Self { row_weights: Some(weights.into_iter().collect()), ..self }
    }

    /// Multiplies the weight of one label's rows. The probabilities then lean toward it, and are no longer calibrated.
    #[inline]
    pub fn class_weight(mut self, label: &str, weight: f64) -> Self {
        self.class_weights.push((label.into(), weight));
        self
    }

    /// Judges the training on this table, and not on folds of the training rows. Use it where rows come in groups or
    /// in time, so that random folds would flatter the model. It needs 20 rows or more.
    #[inline]
    pub fn validation(self, table: &Table) -> Self {
        Self { validation: Some(table.clone()), ..self }
    }

    /// Leaves out this column too. A new table need not have it.
    #[inline]
    pub fn ignore(mut self, column: &str) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Learns the labels in the column named `target`.
    ///
    /// # Errors
    /// As for [`Classifier::fit`], or if a setting does not fit the table.
    #[inline]
    pub fn classifier(&self, table: &Table, target: &str) -> Result<Classifier> {
        self.classifier_with(table, target, &mut ())
    }

    /// [`classifier`](Self::classifier) with an observer, as for [`Classifier::fit_with`].
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn classifier_with(
        &self,
        table: &Table,
        target: &str,
        observer: &mut dyn Observer<()>,
    ) -> Result<Classifier> {
        Classifier::learn(self, self.rows(table, target, true)?, observer)
    }

    /// Learns the quantity in the column named `target`.
    ///
    /// # Errors
    /// As for [`Regressor::fit`], or if a setting does not fit the table.
    #[inline]
    pub fn regressor(&self, table: &Table, target: &str) -> Result<Regressor> {
        self.regressor_with(table, target, &mut ())
    }

    /// [`regressor`](Self::regressor) with an observer, as for [`Classifier::fit_with`].
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn regressor_with(
        &self,
        table: &Table,
        target: &str,
        observer: &mut dyn Observer<()>,
    ) -> Result<Regressor> {
        if !self.class_weights.is_empty() {
            return Err(Error::unsupported("Fit::class_weight", "a classifier"));
        }
        Regressor::learn(self, self.rows(table, target, false)?, observer)
    }

    /// Fits a classifier without each of `folds` shares of the rows in turn, and scores it on that share.
    ///
    /// # Errors
    /// As for [`classifier`](Self::classifier), or unless there are at least two folds and as many rows.
    #[inline]
    pub fn cross_validate_classifier(
        &self,
        table: &Table,
        target: &str,
        folds: usize,
    ) -> Result<Vec<LabelScores>> {
        let splits = Split::stratified_folds(&table.column(target)?.texts(), folds, self.seed)?;
        self.each_split(table, splits, |fit, training, test| fit.classifier(training, target)?.evaluate(test))
    }

    /// The same for a regressor. It fails in the same ways.
    #[inline]
    pub fn cross_validate_regressor(
        &self,
        table: &Table,
        target: &str,
        folds: usize,
    ) -> Result<Vec<QuantityScores>> {
        let splits = Split::folds(table.rows(), folds, self.seed)?;
        self.each_split(table, splits, |fit, training, test| fit.regressor(training, target)?.evaluate(test))
    }

    fn each_split<S>(
        &self,
        table: &Table,
        splits: Vec<Split>,
        score: impl Fn(&Self, &Table, &Table) -> Result<S>,
    ) -> Result<Vec<S>> {
        self.check_weights(table)?;
        let one = |Split { training, test }| {
            let fit = Self { row_weights: self.weights_of(&training), ..self.clone() };
            score(&fit, &table.subset(&training)?, &table.subset(&test)?)
        };
        splits.into_iter().map(one).collect()
    }

    #[inline]
    fn weights_of(&self, rows: &[usize]) -> Option<Vec<f64>> {
        self.row_weights.as_ref().map(|weights| rows.iter().map(|&row| weights[row]).collect())
    }

    #[inline]
    fn check_weights(&self, table: &Table) -> Result<()> {
        let Some(weights) = &self.row_weights else { return Ok(()) };
        same_size("number of row weights", table.rows(), weights.len())?;
        weights.iter().zip(0..).try_for_each(|(&weight, row)| {
            Allowed::NotNegative.check(format_args!("weight of row {row}"), weight).map(drop)
        })
    }

    #[inline]
    fn rows(&self, table: &Table, target: &str, has_labels: bool) -> Result<Rows> {
        check_clock(self.time)?;
        let deadline = self.time.and_then(|time| now().checked_add(time));
        self.check_weights(table)?;
        self.hidden
            .iter()
            .flatten()
            .try_for_each(|&units| not_empty("number of units in a hidden layer", units))?;
        let mut ignored =
            self.ignored.iter().map(|name| table.position(name)).collect::<Result<BTreeSet<_>>>()?;
        ignored.remove(&table.position(target)?);
        let ignored = Vec::from_iter(ignored);
        let mut rows = table.filled_rows();
        rows.retain(|&row| self.row_weights.as_ref().is_none_or(|weights| weights[row] > 0.0));
        let table = if rows.len() < table.rows() { table.subset(&rows)? } else { table.clone() };
        let known = KnownTable::of(&table, target, has_labels, &ignored)?;
        let validation = self.validation.as_ref().map(|table| known.scored(table)).transpose()?;
        if let Some(few @ ..LEAST_TO_VALIDATE) = validation.as_ref().map(Table::rows) {
            return Err(Error::range(
                "number of rows for validation",
                format!("{LEAST_TO_VALIDATE} or more"),
                few as f64,
            ));
        }
        Ok(Rows { table, known, weights: self.weights_of(&rows), validation, ignored, deadline })
    }

    /// `targets` has the training rows' and then those for validation.
    #[inline]
    pub(super) fn learn(
        &self,
        rows: Rows,
        targets: &Targets,
        observer: &mut dyn Observer<()>,
    ) -> Result<(Encoder, Outcome)> {
        let Rows { table, known, validation, ignored, deadline, .. } = rows;
        let (training_rows, used) = (table.rows(), known.columns.len() - ignored.len());
        let &Self { effort, seed, .. } = self;
        let (pieces, categories) =
            (effort.pieces(training_rows, used), effort.categories(training_rows, used, targets.outputs()));
        let allowance = Allowance { pieces, categories, keeps_identifiers: used == 1, targets };
        let (encoder, mut coded) = Encoder::fit(&table, known, &ignored, allowance)?;
        if let Some(more) = validation.map(|table| encoder.coded(&table)).transpose()? {
            coded.rows += more.rows;
            coded.places.extend(more.places);
        }
        let (parts, constant, hidden) =
            (encoder.parts().collect(), targets.constant_answer(training_rows), self.hidden.as_deref());
        let task = Task {
            coded: &coded,
            targets,
            training_rows,
            parts,
            pieces,
            constant,
            effort,
            hidden,
            seed,
            deadline,
        };
        let outcome = learn(&task, observer)?;
        Ok((encoder, outcome))
    }
}

/// The weights of `count` rows, scaled so that those for training have a mean of 1. `factor` gives any further weight
/// of a row, and is all the weight of the rows for validation.
#[inline]
pub(super) fn scaled_weights(
    rows: &Rows,
    count: usize,
    factor: Option<&dyn Fn(usize) -> f64>,
) -> Option<Vec<f32>> {
    rows.weights.as_ref().map(drop).or(factor.map(drop))?;
    let own = rows.weights.as_deref().unwrap_or(&[]);
    let most = own.iter().copied().reduce(f64::max).unwrap_or(1.0);
    let weight = |row: usize| {
        own.get(row).map_or(1.0, |weight| weight / most) * factor.map_or(1.0, |factor| factor(row))
    };
    let mean = (0..rows.table.rows()).map(weight).sum::<f64>() / rows.table.rows() as f64;
    Some((0..count).map(|row| ((weight(row) / mean) as f32).max(1e-20)).collect())
}
