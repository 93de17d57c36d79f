//! From a table's columns to a net's inputs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::column::{Column, Value, place_among};
use super::number::is_missing;
use super::table::Table;
use crate::data::Records;
use crate::error::{Allowed, Error, Result, check_names, index_below, not_empty, same_size, within_limit};

/// The most categories of one column that get an input.
const MOST_CATEGORIES: usize = 256;
const MOST_VALUES: usize = 1 << 30;

/// `(value − mean) / spread`. A constant column has a spread of 0, and scales to 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub mean: f64,
    pub spread: f64,
}

impl Scale {
    /// The spread is the standard deviation, or an eighth of the range if that is more, so that a rare value
    /// does not become an enormous input. NaNs are missing values.
    #[inline]
    pub(super) fn of(numbers: &[f64]) -> Self {
        let present = || numbers.iter().copied().filter(|number| !number.is_nan());
        let (least, greatest) =
            present().fold((f64::MAX, f64::MIN), |(least, most), x| (x.min(least), x.max(most)));
        if least >= greatest {
            return Self { mean: if least == greatest { least } else { 0.0 }, spread: 0.0 };
        }
        // In units of half the range, so that no sum overflows.
        let (count, middle, half) =
            (present().count() as f64, least.midpoint(greatest), greatest.midpoint(-least));
        let mean = present().map(|x| (x - middle) / half).sum::<f64>() / count;
        let variance = present().map(|x| ((x - middle) / half - mean).powi(2)).sum::<f64>() / count;
        Self { mean: middle + mean * half, spread: variance.sqrt().max(0.25) * half }
    }

    /// The inverse of the spread, or 0.
    pub(crate) fn factor(self) -> f64 {
        if self.spread > 0.0 { 1.0 / self.spread } else { 0.0 }
    }

    #[inline]
    pub(super) fn apply(self, value: f64) -> f32 {
        ((value - self.mean) * self.factor()) as f32
    }

    pub(super) fn undo(self, scaled: f32) -> f64 {
        self.mean + self.spread * f64::from(scaled)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    /// One input, which is 0 where the value is missing. If `flags_missing`, a second input is then 1.
    Number { scale: Scale, flags_missing: bool },
    /// One input per category, in sorted order. The empty string stands for a missing value.
    Categories(Vec<String>),
}

impl Feature {
    #[inline]
    fn of(column: &Column) -> Result<Self> {
        if column.is_numeric()? {
            let missing = column.numbers.iter().filter(|number| number.is_nan()).count();
            return Ok(Self::Number {
                scale: Scale::of(&column.numbers),
                // An input that marks one or two gaps would only let the net learn those rows by heart.
                flags_missing: (3..column.numbers.len()).contains(&missing),
            });
        }
        let mut counts = BTreeMap::<_, usize>::new();
        column.categories().into_iter().for_each(|text| *counts.entry(text).or_default() += 1);
        // In a column of names, an input for each would only let the net learn the rows by heart.
        let least = if counts.len() > 16 { 2 } else { 1 };
        let mut kept: Vec<_> = counts.into_iter().filter(|&(_, count)| count >= least).collect();
        kept.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut categories: Vec<String> =
            kept.into_iter().take(MOST_CATEGORIES).map(|(text, _)| text.into()).collect();
        categories.sort();
        Ok(Self::Categories(categories))
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Number { flags_missing, .. } => 1 + usize::from(*flags_missing),
            Self::Categories(categories) => categories.len(),
        }
    }

    /// Writes into inputs that are zeros. Returns `false` if the value is of the wrong kind or out of range.
    #[inline]
    fn write(&self, value: Value, inputs: &mut [f32]) -> bool {
        match (self, value) {
            (Self::Number { scale, .. }, Value::Number(number)) => inputs[0] = scale.apply(number),
            (Self::Number { .. }, Value::Missing) => inputs[1..].fill(1.0),
            (Self::Number { .. }, Value::Text(_)) | (Self::Categories(_), Value::Number(_)) => return false,
            (Self::Categories(categories), Value::Text(_) | Value::Missing) => {
                let text = if let Value::Text(text) = value { text } else { "" };
                place_among(categories, text).inspect(|&at| inputs[at] = 1.0);
            }
        }
        // Far beyond anything seen in training, but not yet enough to overflow the net's sums.
        inputs.first().is_none_or(|input| input.abs() < 1e20)
    }
}

/// The columns that a model reads, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub columns: Vec<(String, Feature)>,
    pub target: String,
    /// The target's place among all the columns.
    target_position: usize,
    is_unnamed: bool,
    /// If so, a later `1.234` is as likely to be a thousand as one.
    #[serde(default)]
    had_decimal_commas: bool,
}

impl Encoding {
    #[inline]
    pub(super) fn of(table: &Table, target: &str) -> Result<Self> {
        let target_position = table.position(target)?;
        not_empty("number of rows to learn from", table.rows())?;
        not_empty("number of columns besides the target", table.columns.len() - 1)?;
        let others = table.columns.iter().enumerate().filter(|&(at, _)| at != target_position);
        let columns = others
            .map(|(_, column)| Ok((column.name.clone(), Feature::of(column)?)))
            .collect::<Result<_>>()?;
        let encoding = Self {
            columns,
            target: table.columns[target_position].name.clone(),
            target_position,
            is_unnamed: table.is_unnamed,
            had_decimal_commas: table.columns.iter().any(|column| column.decimal_mark == Some(',')),
        };
        not_empty("number of inputs, given that a category must recur to count", encoding.width())?;
        let names = encoding.columns.iter().flat_map(|(name, feature)| match feature {
            Feature::Categories(categories) => categories.iter().chain([name]),
            Feature::Number { .. } => [].iter().chain([name]),
        });
        check_names("bytes in the names of columns and categories", names.chain([&encoding.target]))?;
        Ok(encoding)
    }

    pub(crate) fn width(&self) -> usize {
        self.columns.iter().map(|(_, feature)| feature.width()).sum()
    }

    /// Checks an encoding that comes from a file.
    #[inline]
    pub(crate) fn check(&self, inputs: usize) -> Result<()> {
        index_below("place of the target column", self.columns.len() + 1, self.target_position)?;
        same_size("number of inputs of the saved net", self.width(), inputs)
    }

    /// Column number `at` of the training table. Without a header on either side, places have to match.
    #[inline]
    fn find<'a>(&self, table: &'a Table, name: &str, at: usize) -> Result<&'a Column> {
        if !(self.is_unnamed || table.is_unnamed) {
            return table.column(name);
        }
        if table.columns.len() == self.columns.len() && at != self.target_position {
            return Ok(&table.columns[at - usize::from(at > self.target_position)]);
        }
        let what = "number of columns, the target included, where there is no header to match";
        same_size(what, self.columns.len() + 1, table.columns.len())?;
        Ok(&table.columns[at])
    }

    /// The target column, with no value missing.
    #[inline]
    pub(super) fn target<'a>(&self, table: &'a Table) -> Result<&'a Column> {
        let target = self.find(table, &self.target, self.target_position)?;
        target.check_complete()?;
        Ok(target)
    }

    #[inline]
    pub(super) fn inputs(&self, table: &Table) -> Result<Records<f32>> {
        within_limit("rows times inputs", MOST_VALUES, table.rows() as u128 * self.width() as u128)?;
        let (mut inputs, mut first) = (Records::filled(table.rows(), self.width(), 0.0), 0);
        for (at, (name, feature)) in self.columns.iter().enumerate() {
            let column = self.find(table, name, at + usize::from(at >= self.target_position))?;
            let is_number = matches!(feature, Feature::Number { .. });
            if is_number {
                column.check_numbers()?;
            }
            if is_number && self.had_decimal_commas {
                column.check_no_mark_is_assumed()?;
            }
            for (row, &number) in column.numbers.iter().enumerate() {
                let text = if is_number { None } else { column.text(row) };
                let value = if is_number && !number.is_nan() {
                    Value::Number(number)
                } else {
                    text.as_deref().map_or(Value::Missing, Value::Text)
                };
                if !feature.write(value, &mut inputs.row_mut(row)[first..first + feature.width()]) {
                    return Err(column.error(row, "a number within reach of those in training"));
                }
            }
            first += feature.width();
        }
        Ok(inputs)
    }

    /// One row, with a value for each of `columns`.
    #[inline]
    pub(super) fn write_row(&self, values: &[Value], mut inputs: &mut [f32]) -> Result<()> {
        same_size("number of values in the row", self.columns.len(), values.len())?;
        inputs.fill(0.0);
        for ((name, feature), &value) in self.columns.iter().zip(values) {
            if let Value::Number(number) = value {
                Allowed::Finite.check(format_args!("column {name:?}"), number)?;
            }
            // As in a file.
            let value = match value {
                Value::Text(text) if is_missing(text.trim()) => Value::Missing,
                Value::Text(text) => Value::Text(text.trim()),
                other => other,
            };
            let own = inputs.split_off_mut(..feature.width()).expect("room for every feature");
            if !feature.write(value, own) {
                let is_number = matches!(feature, Feature::Number { .. });
                let holds = if is_number { "numbers like those in training" } else { "text" };
                let problem = format!("takes {holds}, got {value:?}");
                return Err(Error::Column { name: name.clone(), problem });
            }
        }
        Ok(())
    }
}
