//! From a table's columns to a net's inputs.

use serde::{Deserialize, Serialize};

use super::categories::{Categories, Spellings};
use super::known::{Known, KnownTable};
use crate::data::Records;
use crate::error::{Error, Result, check_names, not_empty, same_size, within_limit};
use crate::tabular::cell::{tidy, truth};
use crate::tabular::cells::{Doubt, NAME, quoted};
use crate::tabular::column::Decider;
use crate::tabular::fields::{Field, each_field};
use crate::tabular::reading::Reading;
use crate::tabular::table::name_key;
use crate::tabular::{Column, Table, Value};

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

    #[inline]
    pub(super) fn undo(self, scaled: f32) -> f64 {
        self.mean + self.spread * f64::from(scaled)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    /// One input, which is 0 where the value is missing. If `flags_missing`, a second input is then 1.
    Number { scale: Scale, flags_missing: bool },
    /// One input per category. `novelty` is the chance that a cell holds a category that has none.
    Categories { spellings: Spellings, count: usize, novelty: f64 },
    /// No input: the column was empty.
    Unused,
}

impl Feature {
    #[inline]
    fn of(column: &Column, known: &mut Known) -> Result<Self> {
        if let Reading::Numbers(_) | Reading::Dates(_) = known.reading {
            let values = column.values()?;
            let missing = values.iter().filter(|number| number.is_nan()).count();
            if let Reading::Numbers(notation) = &mut known.reading {
                notation.takes_truth = values.iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
            }
            // An input that marks one or two gaps would only let the net learn those rows by heart.
            let number = Self::Number { scale: Scale::of(&values), flags_missing: missing >= 3 };
            return Ok(if missing < values.len() { number } else { Self::Unused });
        }
        let Categories { names, spellings, codes } = Categories::of(column);
        // In a column of names, an input for each would only let the net learn the rows by heart.
        let least = if names.len() > 16 { 2 } else { 1 };
        let mut kept: Vec<usize> = (0..names.len()).filter(|&at| names[at].1 >= least).collect();
        kept.sort_by_key(|&at| std::cmp::Reverse(names[at].1));
        kept.truncate(MOST_CATEGORIES);
        kept.sort();
        let familiar: usize = kept.iter().map(|&at| names[at].1).filter(|&count| count > 1).sum();
        let novelty = 1.0 - familiar as f64 / (codes.len() + 1) as f64;
        let renumbered = |(text, number)| Some((text, kept.binary_search(&number).ok()?));
        Ok(Self::Categories {
            spellings: Spellings::new(spellings.0.into_iter().filter_map(renumbered)),
            count: kept.len(),
            novelty,
        })
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Number { flags_missing, .. } => 1 + usize::from(*flags_missing),
            Self::Categories { count, .. } => *count,
            Self::Unused => 0,
        }
    }

    /// Writes a number, or NaN for a gap, into inputs that are zeros. Returns whether it is within reach.
    #[inline]
    fn write_number(&self, number: f64, inputs: &mut [f32]) -> bool {
        let Self::Number { scale, .. } = self else { return true };
        if number.is_nan() {
            inputs[1..].fill(1.0);
        } else {
            inputs[0] = scale.apply(number);
        }
        // Far beyond anything seen in training, but not yet enough to overflow the net's sums.
        inputs[0].abs() < 1e20
    }
}

/// The columns that a model reads, and what they become.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub table: KnownTable,
    pub features: Vec<Feature>,
}

impl Encoding {
    #[inline]
    pub(super) fn of(table: &Table, target: &str, has_labels: bool) -> Result<Self> {
        let mut known = KnownTable::of(table, target, has_labels)?;
        let columns = table.columns.iter().enumerate().filter(|&(at, _)| at != known.target_place);
        let features = columns.zip(&mut known.columns).map(|((_, column), known)| Feature::of(column, known));
        let encoding = Self { features: features.collect::<Result<_>>()?, table: known };
        not_empty("number of inputs, given that a category must recur to count", encoding.width())?;
        let spellings = encoding.features.iter().flat_map(|feature| match feature {
            Feature::Categories { spellings, .. } => &spellings.0[..],
            _ => &[],
        });
        let names = encoding.table.columns.iter().chain([&encoding.table.target]).map(|known| &known.name);
        check_names(
            "bytes in the names of columns and categories",
            names.chain(spellings.map(|(text, _)| text)),
        )?;
        Ok(encoding)
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.features.iter().map(Feature::width).fold(0, usize::saturating_add)
    }

    /// Checks an encoding that comes from a file.
    #[inline]
    pub(crate) fn check(&self, inputs: usize) -> Result<()> {
        self.table.check()?;
        same_size("number of saved features", self.table.columns.len(), self.features.len())?;
        for feature in &self.features {
            if let Feature::Categories { spellings, count, .. } = feature {
                spellings
                    .0
                    .iter()
                    .try_for_each(|&(_, number)| crate::error::index_below("category", *count, number))?;
            }
        }
        same_size("number of inputs of the saved net", self.width(), inputs)
    }

    #[inline]
    pub(super) fn inputs(&self, table: &Table) -> Result<Records<f32>> {
        let table = self.table.headed(table)?;
        within_limit("rows times inputs", MOST_VALUES, table.rows() as u128 * self.width() as u128)?;
        let (mut inputs, mut first) = (Records::filled(table.rows(), self.width(), 0.0), 0);
        for (at, feature) in self.features.iter().enumerate().filter(|(_, feature)| feature.width() > 0) {
            let (column, own) = (self.table.column(&table, at)?, first..first + feature.width());
            if let Feature::Categories { spellings, novelty, .. } = feature {
                for (row, number) in
                    categories(&column, &self.table.columns[at], spellings, *novelty)?.enumerate()
                {
                    number.inspect(|number| inputs.row_mut(row)[first + number] = 1.0);
                }
            } else {
                for (row, number) in column.values()?.into_iter().enumerate() {
                    if !feature.write_number(number, &mut inputs.row_mut(row)[own.clone()]) {
                        return Err(column.error(&Doubt {
                            row,
                            expected: "a number within reach of those in training".into(),
                        }));
                    }
                }
            }
            first = own.end;
        }
        Ok(inputs)
    }

    /// One row, with a value for each column.
    #[inline]
    pub(super) fn write_row(&self, values: &[Value], mut inputs: &mut [f32]) -> Result<()> {
        same_size("number of values in the row", self.features.len(), values.len())?;
        inputs.fill(0.0);
        for (at, (feature, &value)) in self.features.iter().zip(values).enumerate() {
            self.write(at, value, inputs.split_off_mut(..feature.width()).expect("room for every feature"))?;
        }
        Ok(())
    }

    /// One row from a struct's fields.
    pub(super) fn write_fields(&self, row: &impl Serialize, inputs: &mut [f32]) -> Result<()> {
        inputs.fill(0.0);
        let (columns, mut found) = (&self.table.columns, vec![false; self.features.len()]);
        each_field(row, &mut |name, field| {
            let exact = columns.iter().position(|known| known.name == name);
            let alike = || {
                columns
                    .iter()
                    .position(|known| name_key(&known.name) == name_key(name))
                    .filter(|&at| !found[at])
            };
            let Some(at) = exact.or_else(alike) else { return Ok(()) };
            let (is_text, shown);
            is_text = columns[at].reading == Reading::Text;
            let value = match field {
                Field::Number(number) if is_text => {
                    shown = number.to_string();
                    Value::Text(&shown)
                }
                Field::Number(number) => Value::Number(number),
                Field::Numeral(text) if !is_text => Value::Number(text.parse().unwrap_or(f64::INFINITY)),
                Field::Truth(value) => Value::Text(if value { "true" } else { "false" }),
                Field::Numeral(text) | Field::Text(text) | Field::Shown(text) => Value::Text(text),
                Field::Missing => Value::Missing,
            };
            found[at] = true;
            let first: usize = self.features[..at].iter().map(Feature::width).sum();
            let own = &mut inputs[first..first + self.features[at].width()];
            own.fill(0.0);
            self.write(at, value, own)
        })?;
        let absent = (0..found.len()).find(|&at| !found[at] && self.features[at].width() > 0);
        absent.map_or(Ok(()), |at| {
            Err(Error::Column { name: columns[at].name.clone(), problem: "is not in the row".into() })
        })
    }

    #[inline]
    fn write(&self, at: usize, value: Value, inputs: &mut [f32]) -> Result<()> {
        let (known, feature) = (&self.table.columns[at], &self.features[at]);
        let refusal = |holds: &str| Error::Column {
            name: known.name.clone(),
            problem: format!("takes {holds}, got {value:?}"),
        };
        let text = if let Value::Text(text) = value { Some(tidy(text)) } else { None };
        if let Feature::Categories { spellings, .. } = feature {
            let text =
                match value {
                    Value::Number(number) if number.is_nan() => "",
                    Value::Number(number @ (0.0 | 1.0)) if known.reading == Reading::Truth => {
                        if number == 0.0 { "0" } else { "1" }
                    }
                    Value::Number(_) => return Err(refusal("text")),
                    _ => text.as_deref().unwrap_or(""),
                };
            category(known, spellings, text, |_| false).inspect(|&number| inputs[number] = 1.0);
            return Ok(());
        }
        let number = match (value, text, &known.reading) {
            _ if *feature == Feature::Unused => return Ok(()),
            (Value::Number(number), ..) => Some(number),
            (_, None, _) => Some(f64::NAN),
            (_, Some(text), _) if known.gaps.among_values(&text) => Some(f64::NAN),
            (_, Some(text), Reading::Dates(dates)) => dates.reader().seconds(&text),
            (_, Some(text), Reading::Numbers(notation)) if notation.takes_truth => {
                truth(&text).map(f64::from)
            }
            _ => None,
        };
        let number = number.map(|number| if known.gaps.has_number(number) { f64::NAN } else { number });
        let holds = if let Reading::Dates(_) = known.reading {
            "dates like those in training"
        } else {
            "numbers like those in training"
        };
        number.filter(|&number| feature.write_number(number, inputs)).map(drop).ok_or_else(|| refusal(holds))
    }
}

/// A category that is spelled like a gap, as `NA` may be, is that category.
fn category(
    known: &Known,
    spellings: &Spellings,
    text: &str,
    is_gap: impl Fn(&str) -> bool,
) -> Option<usize> {
    let is_gap = || is_gap(text) || known.reading.is_gap(&known.gaps, text);
    spellings.exact(text).or_else(|| if is_gap() { spellings.exact("") } else { spellings.find(text) })
}

/// Each row's category. It is an error if none is known, unless chance could explain that.
#[inline]
fn categories(
    column: &Column,
    known: &Known,
    spellings: &Spellings,
    novelty: f64,
) -> Result<impl Iterator<Item = Option<usize>>> {
    let (samples, codes) = column.cells.distinct();
    let is_gap = |text: &str| known.reading.is_gap(&column.gaps, text);
    let numbers: Vec<_> =
        samples.iter().map(|sample| category(known, spellings, &sample.text, is_gap)).collect();
    let values = || {
        samples.iter().zip(&numbers).filter(|(sample, _)| {
            !is_gap(&sample.text) || spellings.exact(&sample.text).is_some() && !sample.text.is_empty()
        })
    };
    let count: usize = values().map(|(sample, _)| sample.count).sum();
    let is_unlikely = known.reading == Reading::Truth || (count > 1 && novelty.powf(count as f64) < 1e-3);
    if let Some((first, _)) = values().next().filter(|_| is_unlikely && column.decider != Decider::User)
        && values().all(|(_, number)| number.is_none())
    {
        let some: Vec<_> = spellings
            .0
            .iter()
            .filter(|(text, _)| !text.is_empty())
            .take(4)
            .map(|(text, _)| quoted(text))
            .collect();
        let advice = format!("if they are all new, use Table::mark_as_text({NAME})");
        return Err(column.error(&Doubt {
            row: first.row,
            expected: format!("some cell as in training, such as {} ({advice})", some.join(" or ")),
        }));
    }
    Ok(codes.into_iter().map(move |code| numbers[code as usize]))
}
