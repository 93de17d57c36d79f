//! Predicting a quantity.

use super::encoding::{Encoding, Scale};
use super::fit::{Pipeline, Recipe};
use crate::activation::Linear;
use crate::analysis::r_squared;
use crate::data::Records;
use crate::error::Result;
use crate::loss::SquaredError;
use crate::net::Network;
use crate::tabular::{Table, Value};
use crate::topology::Layer;
use crate::train::Observer;
use serde::Serialize;

/// A model that predicts one column of a [`Table`], in its own units, from all the others.
///
/// It treats its inputs as a [`Classifier`](super::Classifier) does.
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
}

impl Regressor {
    /// Learns the column named `target`.
    ///
    /// # Errors
    /// If the target is absent or is not a number in every row; if there is no other column; or if a column
    /// is [in doubt](crate::tabular::Column::kind).
    #[inline]
    pub fn fit(table: &Table, target: &str, seed: u64) -> Result<Self> {
        Self::fit_with(table, target, seed, &mut ())
    }

    /// [`fit`](Self::fit) with an [`Observer`], such as a progress bar. It is not shown the net, whose inputs are
    /// scaled and encoded.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn fit_with(table: &Table, target: &str, seed: u64, observer: &mut dyn Observer<()>) -> Result<Self> {
        let filled = table.without_empty_rows()?;
        let table = filled.as_ref().unwrap_or(table);
        let encoding = Encoding::of(table, target, false)?;
        let values = &encoding.table.target(table)?.values()?;
        let (scale, mut scaled) = (Scale::of(values), Records::filled(values.len(), 1, 0.0));
        values.iter().enumerate().for_each(|(row, &value)| scaled.row_mut(row)[0] = scale.apply(value));
        let output = Layer::output("output", 1).activation(Linear);
        let recipe = Recipe { output, loss: SquaredError, dropout: 0.1, decay: 500.0 / values.len() as f64 };
        Ok(Self { pipeline: Pipeline::fit(encoding, table, scaled, recipe, seed, observer)?, scale })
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

    /// The prediction for each row. Other columns are ignored.
    ///
    /// # Errors
    /// If a column is absent, or one that held numbers in training holds something else.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>> {
        Ok(self.pipeline.outputs(table)?.iter().map(|&output| self.scale.undo(output)).collect())
    }

    /// The prediction for one value per [column](Self::columns). After a thread's first call, it allocates nothing.
    ///
    /// # Errors
    /// If the length is wrong, or a value is not of its column's kind.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn predict_row(&self, values: &[Value]) -> Result<f64> {
        let mut output = [0.0];
        self.pipeline.outputs_of_row(|encoding, inputs| encoding.write_row(values, inputs), &mut output)?;
        Ok(self.scale.undo(output[0]))
    }

    /// The prediction for a struct or a map, whose fields are found by name.
    ///
    /// # Errors
    /// If a field is absent or is not of its column's kind.
    pub fn predict_one(&self, row: &impl Serialize) -> Result<f64> {
        let mut output = [0.0];
        self.pipeline.outputs_of_row(|encoding, inputs| encoding.write_fields(row, inputs), &mut output)?;
        Ok(self.scale.undo(output[0]))
    }

    /// The [`R²`](r_squared) of the predictions against the table's own target column.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict), or if a target is absent.
    #[inline]
    pub fn score(&self, table: &Table) -> Result<f64> {
        let table = self.pipeline.encoding.table.headed(table)?;
        let filled = table.without_empty_rows()?;
        let table = filled.as_ref().unwrap_or(&table);
        r_squared(&self.pipeline.encoding.table.target(table)?.values()?, &self.predict(table)?)
    }
}
