//! Predicting a label.

use nalgebra::DMatrix;

use super::categories::{Categories, Spellings};
use super::encoding::Encoding;
use super::fit::{Pipeline, Recipe};
use crate::activation::Softmax;
use crate::analysis::{Confusion, place_of_greatest};
use crate::data::Records;
use crate::error::{Result, check_names, within_limit};
use crate::loss::CrossEntropy;
use crate::net::Network;
use crate::tabular::cells::{Doubt, quoted};
use crate::tabular::{Table, Value};
use crate::topology::Layer;
use crate::train::Observer;
use serde::Serialize;

const MOST_CLASSES: usize = 1_000;

/// A model that predicts one column of a [`Table`], as labels, from all the others.
///
/// It scales numbers, encodes text and fills gaps as the training rows suggest, and finds its columns by name.
/// A category that it has not seen turns on no input. See the [module](crate::tabular) for an example.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(crate) pipeline: Pipeline,
    pub(crate) classes: Vec<String>,
}

impl Classifier {
    /// Learns the column named `target`.
    ///
    /// # Errors
    /// If the target is absent, has a missing value or more than 1,000 labels; if there is no other column; or if
    /// a column is [in doubt](crate::tabular::Column::kind).
    #[inline]
    pub fn fit(table: &Table, target: &str, seed: u64) -> Result<Self> {
        Self::fit_with(table, target, seed, &mut ())
    }

    /// [`fit`](Self::fit) with an [`Observer`], such as a progress bar. It is not shown the net, whose inputs are
    /// scaled and encoded, so early stopping cannot be made to judge it on raw numbers:
    ///
    /// ```compile_fail,E0277
    /// # use ravine::{CrossEntropy, Dataset, EarlyStopping, tabular::{Classifier, Table}};
    /// # fn fit(table: &Table, raw: &Dataset<f32>) -> ravine::Result<Classifier> {
    /// Classifier::fit_with(table, "kind", 1, &mut EarlyStopping::new(raw, CrossEntropy, 5)?)
    /// # }
    /// ```
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn fit_with(table: &Table, target: &str, seed: u64, observer: &mut dyn Observer<()>) -> Result<Self> {
        let filled = table.without_empty_rows()?;
        let table = filled.as_ref().unwrap_or(table);
        let encoding = Encoding::of(table, target, true)?;
        encoding.table.target(table)?;
        let Categories { names, codes, .. } = Categories::of(table.column(target)?);
        let classes: Vec<String> = names.into_iter().map(|(name, _)| name).collect();
        within_limit("different labels (a quantity needs a Regressor)", MOST_CLASSES, classes.len() as u128)?;
        check_names("bytes in the labels", classes.iter())?;
        let numbers = codes.iter().map(|&code| code as usize);
        let targets = Records::one_hot(&numbers.collect::<Vec<_>>(), classes.len())?;
        let output = Layer::output("output", classes.len()).activation(Softmax);
        // A label says less than a quantity does, so the net is held back harder.
        let decay = (1000.0 / codes.len() as f64).powf(1.5);
        let recipe = Recipe { output, loss: CrossEntropy, dropout: 0.2, decay };
        Ok(Self { pipeline: Pipeline::fit(encoding, table, targets, recipe, seed, observer)?, classes })
    }

    /// The labels as they were typed, sorted as text.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The names of the columns that it reads.
    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.pipeline.columns()
    }

    /// The name of the column that it predicts.
    pub fn target(&self) -> &str {
        &self.pipeline.encoding.table.target.name
    }

    /// The net inside.
    pub fn net(&self) -> &Network<f32> {
        &self.pipeline.net
    }

    /// For each row, the probability of each of the [`classes`](Self::classes). Other columns are ignored.
    ///
    /// # Errors
    /// If a column is absent, or one that held numbers in training holds something else.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn probabilities(&self, table: &Table) -> Result<DMatrix<f32>> {
        self.pipeline.outputs(table)
    }

    /// The likeliest label for each row.
    ///
    /// # Errors
    /// As for [`probabilities`](Self::probabilities).
    #[inline]
    pub fn predict(&self, table: &Table) -> Result<Vec<&str>> {
        Ok(self.probabilities(table)?.row_iter().map(|row| self.likeliest(row.iter())).collect())
    }

    /// The likeliest label for one value per [column](Self::columns). It also writes each class's probability.
    /// After a thread's first call, it allocates nothing.
    ///
    /// # Errors
    /// If either length is wrong, or a value is not of its column's kind.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict_row(&self, values: &[Value], probabilities: &mut [f32]) -> Result<&str> {
        self.pipeline.outputs_of_row(|encoding, inputs| encoding.write_row(values, inputs), probabilities)?;
        Ok(self.likeliest(probabilities.iter()))
    }

    /// The likeliest label for a struct or a map, whose fields are found by name. It also writes each class's
    /// probability.
    ///
    /// # Errors
    /// If a field is absent or is not of its column's kind, or `probabilities` has the wrong length.
    pub fn predict_one(&self, row: &impl Serialize, probabilities: &mut [f32]) -> Result<&str> {
        self.pipeline.outputs_of_row(|encoding, inputs| encoding.write_fields(row, inputs), probabilities)?;
        Ok(self.likeliest(probabilities.iter()))
    }

    fn likeliest<'a>(&self, probabilities: impl Iterator<Item = &'a f32>) -> &str {
        &self.classes[place_of_greatest(probabilities.copied())]
    }

    /// Compares the predictions with the table's own target column.
    ///
    /// # Errors
    /// As for [`probabilities`](Self::probabilities), or if a target is absent.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn confusion(&self, table: &Table) -> Result<Confusion> {
        let table = self.pipeline.encoding.table.headed(table)?;
        let filled = table.without_empty_rows()?;
        let table = filled.as_ref().unwrap_or(&table);
        let target = self.pipeline.encoding.table.target(table)?;
        let Categories { names, codes, .. } = Categories::of(&target);
        let spellings = Spellings::new(self.classes.iter().cloned().zip(0..));
        let found: Vec<_> = names.iter().map(|(name, _)| spellings.find(name)).collect();
        if !codes.is_empty() && found.iter().all(Option::is_none) {
            let expected = format!("some label that the model knows, such as {}", quoted(&self.classes[0]));
            return Err(target.error(&Doubt { row: 0, expected }));
        }
        let label =
            |&code: &u32| found[code as usize].map_or(&*names[code as usize].0, |class| &self.classes[class]);
        let actual: Vec<&str> = codes.iter().map(label).collect();
        Confusion::of(&actual, &self.predict(table)?)
    }

    /// The share of the table's rows that it gets right.
    ///
    /// # Errors
    /// As for [`confusion`](Self::confusion).
    #[inline]
    pub fn score(&self, table: &Table) -> Result<f64> {
        Ok(self.confusion(table)?.accuracy())
    }
}
