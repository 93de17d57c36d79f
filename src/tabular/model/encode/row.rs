//! One row from values in memory, as the inputs that are not 0.

use serde::Serialize;

use super::encoder::{Encoder, starts};
use super::knots::Place;
use super::known::Known;
use super::treatment::Treatment;
use crate::error::{Error, Result, same_size};
use crate::tabular::Value;
use crate::tabular::cell::{tidy, truth};
use crate::tabular::fields::{Field, each_field, too_many};
use crate::tabular::reading::Reading;
use crate::tabular::table::name_key;

impl Encoder {
    /// From one value for each column.
    pub(crate) fn place_values(&self, values: &[Value], take: &mut impl FnMut(Place)) -> Result<()> {
        same_size("number of values in the row", self.treatments.len(), values.len())?;
        let firsts = starts(self.treatments.iter().map(Treatment::width));
        let mut columns = self.table.columns.iter().zip(&self.treatments).zip(firsts).zip(values);
        columns
            .try_for_each(|(((known, treatment), first), &value)| place(known, treatment, value, first, take))
    }

    /// From the fields of a struct.
    pub(crate) fn place_fields(&self, row: &impl Serialize, take: &mut impl FnMut(Place)) -> Result<()> {
        let (columns, mut found) = (&self.table.columns, vec![None; self.treatments.len()]);
        let (firsts, mut next) =
            (starts(self.treatments.iter().map(Treatment::width)).collect::<Vec<_>>(), 0);
        let is_used = |at: &usize| !matches!(self.treatments[*at], Treatment::LeftOut(_));
        each_field(row, &mut |name, field| {
            let exact = (next..columns.len()).chain(0..next).find(|&at| columns[at].name == name);
            let alike = || {
                (0..columns.len())
                    .find(|&at| found[at].is_none() && name_key(&columns[at].name) == name_key(name))
            };
            let Some(at) = exact.or_else(alike).filter(is_used) else { return Ok(()) };
            let (is_text, shown, mut places) =
                (columns[at].reading == Reading::Text, &mut String::new(), Vec::new());
            let value = match field {
                Field::Number(number) if is_text => Value::Text({
                    *shown = number.to_string();
                    shown
                }),
                Field::Number(number) => Value::Number(number),
                Field::Numeral(text) if !is_text => Value::Number(text.parse().unwrap_or(f64::INFINITY)),
                Field::Truth(value) => Value::Text(if value { "true" } else { "false" }),
                Field::Numeral(text) | Field::Text(text) | Field::Shown(text) => Value::Text(text),
                Field::Missing => Value::Missing,
                Field::Many => return Err(too_many(name)),
            };
            place(&columns[at], &self.treatments[at], value, firsts[at], &mut |place| places.push(place))?;
            (found[at], next) = (Some(places), at + 1);
            Ok(())
        })?;
        for at in (0..columns.len()).filter(is_used) {
            let absent =
                || Error::Column { name: columns[at].name.clone(), problem: "is not in the row".into() };
            found[at].take().ok_or_else(absent)?.into_iter().for_each(&mut *take);
        }
        Ok(())
    }
}

fn place(
    known: &Known,
    treatment: &Treatment,
    value: Value,
    first: usize,
    take: &mut impl FnMut(Place),
) -> Result<()> {
    let refusal = |holds: &str| Error::Column {
        name: known.name.clone(),
        problem: format!("takes {holds}, got {value:?}"),
    };
    let text = if let Value::Text(text) = value { Some(tidy(text)) } else { None };
    match treatment {
        Treatment::LeftOut(_) => {}
        Treatment::Text(own) => {
            let text = match value {
                Value::Number(0.0) if known.reading == Reading::Truth => "0",
                Value::Number(1.0) if known.reading == Reading::Truth => "1",
                Value::Number(number) if !number.is_nan() => return Err(refusal("text")),
                _ => text.as_deref().unwrap_or(""),
            };
            own.place(
                own.spellings.find_or_gap(text, |cell| known.reading.is_gap(&known.gaps, cell)),
                first,
                take,
            );
        }
        Treatment::Numbers(parts) => {
            let number = match (value, text, &known.reading) {
                (Value::Number(number), ..) if known.gaps.has_number(number) => Some(f64::NAN),
                (Value::Number(number), ..) => Some(number).filter(|number| !number.is_infinite()),
                (_, None, _) => Some(f64::NAN),
                (_, Some(text), _) if known.gaps.among_values(&text) => Some(f64::NAN),
                (_, Some(text), Reading::Dates(dates)) => dates.reader().seconds(&text),
                (_, Some(text), Reading::Numbers(notation)) if notation.takes_truth => {
                    truth(&text).map(f64::from)
                }
                _ => None,
            };
            let holds = if let Reading::Dates(_) = known.reading {
                "dates like those in training"
            } else {
                "finite numbers"
            };
            Treatment::place_number(parts, number.ok_or_else(|| refusal(holds))?, first, take);
        }
    }
    Ok(())
}
