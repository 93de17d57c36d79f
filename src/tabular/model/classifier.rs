//! Predicting a label.

use std::fmt;

use nalgebra::DMatrix;
use serde::Serialize;

use super::encode::categories::{Categories, Spellings};
use super::encode::known::KnownTable;
use super::fit::{Rows, scaled_weights};
use super::learn::Targets;
use super::pipeline::{Pipeline, shows_pipeline};
use super::{Fit, HeldOut, LabelScores};
use crate::analysis::{Confusion, auc, log_loss, place_of_greatest};
use crate::error::{Allowed, Error, Result, check_names, within_limit};
use crate::tabular::cell::tidy;
use crate::tabular::cells::{Doubt, quoted};
use crate::tabular::{Table, Value};
use crate::train::Observer;

const MOST_CLASSES: usize = 1_000;

/// A model that predicts one column of a [`Table`], as labels, from all the others.
///
/// Its probabilities are calibrated on rows that it held out. Printing it shows what each column became, and its
/// held-out loss. See the [module](crate::tabular) for an example.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) pipeline: Pipeline,
    pub(crate) classes: Vec<String>,
}

/// A table's labels, as numbers of classes. Those that the model does not know come after its own.
struct Labels {
    names: Vec<String>,
    numbers: Vec<usize>,
}

impl Labels {
    #[inline]
    fn of(table: &Table, known: &KnownTable, classes: &[String]) -> Result<Self> {
        let target = known.target(table)?;
        let Categories { names: own, codes, .. } = Categories::of(&target);
        let (spellings, mut names) = (Spellings::new(classes.iter().cloned().zip(0..)), classes.to_vec());
        let mut number = |(name, _): (String, _)| {
            spellings.find(&name).unwrap_or_else(|| (names.len(), names.push(name)).0)
        };
        let found: Vec<usize> = own.into_iter().map(&mut number).collect();
        if !codes.is_empty() && found.iter().all(|&number| number >= classes.len()) {
            let expected = format!("some label that the model knows, such as {}", quoted(&classes[0]));
            return Err(target.error(&Doubt { row: 0, expected }));
        }
        Ok(Self { names, numbers: codes.into_iter().map(|code| found[code as usize]).collect() })
    }

    /// `probabilities` goes row by row.
    #[inline]
    fn log_loss(&self, probabilities: &[f32], classes: usize) -> Result<f64> {
        let right =
            |(row, &number): (&[f32], &usize)| row.get(number).map_or(0.0, |&p| f64::from(p).min(1.0));
        log_loss(&probabilities.chunks_exact(classes).zip(&self.numbers).map(right).collect::<Vec<_>>())
    }
}

impl Classifier {
    /// Learns the column named `target`. [`Fit`] has more settings.
    ///
    /// # Errors
    /// If the target is absent, has a missing value or more than 1,000 labels; if there is no other column; or if
    /// a column is [in doubt](crate::tabular::Column::kind).
    #[inline]
    pub fn fit(table: &Table, target: &str, seed: u64) -> Result<Self> {
        Self::fit_with(table, target, seed, &mut ())
    }

    /// [`fit`](Self::fit) with an [`Observer`], such as a progress bar. It hears of 24 rounds with their held-out
    /// loss, and may end the training. It is not shown the nets, whose inputs are encoded, so early
    /// stopping cannot be made to judge it on raw numbers:
    ///
    /// ```compile_fail,E0277
    /// # use ravine::{CrossEntropy, Dataset, EarlyStopping, tabular::{Classifier, Table}};
    /// # fn fit(table: &Table, raw: &Dataset<f32>) -> ravine::Result<Classifier> {
    /// Classifier::fit_with(table, "kind", 1, &mut EarlyStopping::new(raw, CrossEntropy, 5)?)
    /// # }
    /// ```
    #[inline]
    pub fn fit_with(table: &Table, target: &str, seed: u64, observer: &mut dyn Observer<()>) -> Result<Self> {
        Fit::default().seed(seed).classifier_with(table, target, observer)
    }

    #[inline]
    pub(super) fn learn(fit: &Fit, mut rows: Rows, observer: &mut dyn Observer<()>) -> Result<Self> {
        rows.known.target(&rows.table)?;
        let Categories { names, codes, spellings } =
            Categories::of(&rows.table.columns[rows.known.target_place]);
        let classes: Vec<String> = names.into_iter().map(|(name, _)| name).collect();
        within_limit("different labels (a quantity needs a Regressor)", MOST_CLASSES, classes.len() as u128)?;
        check_names("bytes in the labels", classes.iter())?;
        let mut values: Vec<f32> = codes.into_iter().map(|code| code as f32).collect();
        if let Some(table) = &mut rows.validation {
            // No training can help with a label that it does not have.
            let Labels { numbers, .. } = Labels::of(table, &rows.known, &classes)?;
            let kept: Vec<usize> = (0..numbers.len()).filter(|&row| numbers[row] < classes.len()).collect();
            values.extend(kept.iter().map(|&row| numbers[row] as f32));
            *table = table.subset(&kept)?;
        }
        let mut factors = vec![1.0; classes.len()];
        for (label, weight) in &fit.class_weights {
            let absent = || Error::Column {
                name: rows.known.target.name.clone(),
                problem: format!("has no label {label:?} to give a weight"),
            };
            factors[spellings.find(&tidy(label)).ok_or_else(absent)?] =
                Allowed::Positive.check(format_args!("weight of {label:?}"), *weight)?;
        }
        let factor = |row: usize| factors[values[row] as usize];
        let weights = scaled_weights(&rows, values.len(), (!fit.class_weights.is_empty()).then_some(&factor));
        let targets = Targets { classes: Some(classes.len()), values, weights };
        let constant = targets.constant_answer(rows.table.rows());
        let (encoder, outcome) = fit.learn(rows, &targets, observer)?;
        let held_out = HeldOut::of(&outcome, &targets, &constant, |loss| loss);
        Ok(Self { pipeline: Pipeline { encoder, net: outcome.net, held_out }, classes })
    }

    /// The labels as they were typed, sorted as text.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    shows_pipeline!();

    /// For each row, the probability of each of the [`classes`](Self::classes). Other columns are ignored.
    ///
    /// # Errors
    /// If a column is absent, cannot be read as it was in training, or holds nothing that is recognised.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn probabilities(&self, table: &Table) -> Result<DMatrix<f32>> {
        let outputs = self.pipeline.outputs(table)?;
        Ok(DMatrix::from_row_slice(outputs.len() / self.classes.len(), self.classes.len(), &outputs))
    }

    /// The likeliest label for each row.
    ///
    /// # Errors
    /// As for [`probabilities`](Self::probabilities).
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict(&self, table: &Table) -> Result<Vec<&str>> {
        Ok(self
            .pipeline
            .outputs(table)?
            .chunks_exact(self.classes.len())
            .map(|row| self.likeliest(row))
            .collect())
    }

    /// The likeliest label for one value per [column](Self::columns). It also writes each class's probability.
    /// After a thread's first call, it allocates nothing.
    ///
    /// # Errors
    /// If either length is wrong, or a value is not of its column's kind.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict_row(&self, values: &[Value], probabilities: &mut [f32]) -> Result<&str> {
        self.pipeline
            .outputs_of_row(|mut take| self.encoder().place_values(values, &mut take), probabilities)?;
        Ok(self.likeliest(probabilities))
    }

    /// The likeliest label for a struct or a map, whose fields are found by name. It also writes each class's
    /// probability.
    ///
    /// # Errors
    /// If a field is absent or is not of its column's kind, or `probabilities` has the wrong length.
    pub fn predict_one(&self, row: &impl Serialize, probabilities: &mut [f32]) -> Result<&str> {
        self.pipeline
            .outputs_of_row(|mut take| self.encoder().place_fields(row, &mut take), probabilities)?;
        Ok(self.likeliest(probabilities))
    }

    #[inline]
    fn likeliest(&self, probabilities: &[f32]) -> &str {
        &self.classes[place_of_greatest(probabilities.iter().copied())]
    }

    #[inline]
    fn labelled(&self, table: &Table) -> Result<(Table, Labels)> {
        let table = self.encoder().table.scored(table)?;
        let labels = Labels::of(&table, &self.encoder().table, &self.classes)?;
        Ok((table, labels))
    }

    /// Compares the probabilities with the table's own target column.
    ///
    /// # Errors
    /// As for [`probabilities`](Self::probabilities), if a target is absent, or if none is a label that it knows.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn evaluate(&self, table: &Table) -> Result<LabelScores> {
        let ((table, labels), classes) = (self.labelled(table)?, self.classes.len());
        let (outputs, mut counts) = (self.pipeline.outputs(&table)?, vec![0.0; labels.names.len()]);
        labels.numbers.iter().for_each(|&number| counts[number] += 1.0);
        let against_rest = |class: usize| {
            let scores: Vec<f64> = outputs.iter().skip(class).step_by(classes).map(|&p| p.into()).collect();
            auc(&labels.numbers.iter().map(|&number| number == class).collect::<Vec<_>>(), &scores).ok()
        };
        let areas: Vec<f64> =
            (0..classes).filter(|&class| counts[class] > 0.0).filter_map(against_rest).collect();
        let (actual, predicted): (Vec<_>, Vec<_>) =
            (labels.numbers.iter().zip(outputs.chunks_exact(classes)))
                .map(|(&number, row)| (&labels.names[number], self.likeliest(row)))
                .unzip();
        Ok(LabelScores {
            log_loss: labels.log_loss(&outputs, classes)?,
            constant_log_loss: log_loss(
                &labels.numbers.iter().map(|&at| counts[at] / table.rows() as f64).collect::<Vec<_>>(),
            )?,
            auc: (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64),
            confusion: Confusion::of(&actual, &predicted)?,
        })
    }

    /// The counts of right and wrong answers from [`evaluate`](Self::evaluate). It fails in the same ways.
    #[inline]
    pub fn confusion(&self, table: &Table) -> Result<Confusion> {
        Ok(self.evaluate(table)?.confusion)
    }

    /// The share of the table's rows that it gets right. It fails as [`evaluate`](Self::evaluate) does.
    #[inline]
    pub fn score(&self, table: &Table) -> Result<f64> {
        Ok(self.confusion(table)?.accuracy())
    }

    /// How much the log loss grows when each column is shuffled among the table's rows, the most first. Use rows that
    /// it has not learned from. Columns that say the same share their importance. It fails as
    /// [`evaluate`](Self::evaluate) does.
    #[inline]
    pub fn importance(&self, table: &Table, seed: u64) -> Result<Vec<(&str, f64)>> {
        let (table, labels) = self.labelled(table)?;
        self.pipeline.importance(&table, seed, &|outputs| labels.log_loss(outputs, self.classes.len()))
    }

    /// Up to ten pairs of a probability that it gave, and how often that came true. They are equal if it can be
    /// believed. With two classes they are of the rarer one, and otherwise of each row's likeliest. It fails as
    /// [`evaluate`](Self::evaluate) does.
    #[inline]
    pub fn calibration(&self, table: &Table) -> Result<Vec<(f64, f64)>> {
        let (table, Labels { numbers, .. }) = self.labelled(table)?;
        let rarer = usize::from(2 * numbers.iter().filter(|&&number| number == 1).count() <= numbers.len());
        let claim = |(row, &number): (&[f32], &usize)| {
            let class = if row.len() == 2 { rarer } else { place_of_greatest(row.iter().copied()) };
            (f64::from(row[class]), f64::from(number == class))
        };
        let mut claims: Vec<_> = self
            .pipeline
            .outputs(&table)?
            .chunks_exact(self.classes.len())
            .zip(&numbers)
            .map(claim)
            .collect();
        claims.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mean = |group: &[(f64, f64)]| {
            group.iter().fold((0.0, 0.0), |mean, own| {
                (mean.0 + own.0 / group.len() as f64, mean.1 + own.1 / group.len() as f64)
            })
        };
        Ok(claims.chunks(claims.len().div_ceil((claims.len() / 20).clamp(1, 10)).max(1)).map(mean).collect())
    }
}

impl fmt::Display for Classifier {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a classifier of {} labels for ", self.classes.len())?;
        self.pipeline.report(f, "log loss")
    }
}
