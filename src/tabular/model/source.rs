//! The table models as Rust, with their encoding.

use super::encode::knots::Knots;
use super::encode::known::Known;
use super::encode::treatment::{Aspect, Text, Treatment};
use super::pipeline::Pipeline;
use super::{Classifier, Regressor};
use crate::error::Result;
use crate::source::{Source, add_prediction};

const VALUE: &str = "#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// A number, or a date in seconds since 1970.
    Number(f64),
    /// A category, or a word for a truth value.
    Text(&'a str),
    /// A gap.
    Missing,
}";

#[inline]
fn add_numbers(
    source: &mut Source,
    (at, known): (usize, &Known),
    parts: &[(Aspect, Knots)],
    mut first: usize,
) {
    let markers: Vec<f64> = known.gaps.numbers().filter(|marker| marker.is_finite()).collect();
    source.line(format_args!("    let number = as_number(row[{at}], &{markers:?}).ok_or({at}_usize)?;"));
    for (aspect, knots) in parts {
        let value =
            aspect.period().map_or("number".into(), |period| format!("within_period(number, {period:?})"));
        let value = aspect.grain().map_or(value.clone(), |grain| format!("floor({value} / {grain:?})"));
        let place = if *aspect == Aspect::Code { "at_code" } else { "at_knots" };
        let values = source.array(format_args!("Of column {:?}.", known.name), "f64", &knots.values);
        source.line(format_args!("    {place}(&mut inputs[{first}..], &{values}, {value});"));
        first += knots.width();
    }
}

#[inline]
fn add_text(source: &mut Source, (at, known): (usize, &Known), text: &Text, mut first: usize) {
    let (about, Text { common, effects, .. }) = (format!("Of column {:?}.", known.name), text);
    let spellings = source.array(&about, "(&str, usize)", &text.spellings_and_gaps(known).0);
    source.line(format_args!("    let category = as_category(row[{at}], &{spellings}).ok_or({at}_usize)?;"));
    source.line(format_args!("    inputs[{first} + category.min({common})] = 1.0;"));
    first += common + 1;
    for effect in effects {
        let (values, knots) =
            (source.array(&about, "f32", &effect.values), source.array(&about, "f64", &effect.knots.values));
        source.line(format_args!("    at_knots(&mut inputs[{first}..], &{knots}, {values}.get(category).copied().unwrap_or(0.0).into());"));
        first += effect.knots.width();
    }
}

impl Pipeline {
    /// The file so far, with a function `outputs`.
    #[inline]
    fn source(&self) -> Result<Source> {
        let (mut source, columns, width) =
            (Source::default(), &self.encoder.table.columns, self.net.input_count());
        let names = source.array(
            "The columns.",
            "&str",
            &columns.iter().map(|known| &known.name).collect::<Vec<_>>(),
        );
        source.item(
            "The columns of a row, in order.",
            format_args!("pub static COLUMNS: &[&str; {}] = &{names};", columns.len()),
        );
        source.item("One cell of a row.", VALUE);
        source.item(
            "A value for each of the `COLUMNS`.",
            format_args!("pub type Row<'a> = [Value<'a>; {}];", columns.len()),
        );
        source.line(format_args!(
            "\n#[allow(unused, clippy::all)]\nfn outputs(row: &Row) -> Result<[f32; {}], usize> {{",
            self.net.output_count()
        ));
        source.line(format_args!("    let mut inputs = [0.0; {width}];"));
        let mut first = 0;
        for (column, treatment) in columns.iter().enumerate().zip(&self.encoder.treatments) {
            match treatment {
                Treatment::LeftOut(_) => {}
                Treatment::Numbers(parts) => add_numbers(&mut source, column, parts, first),
                Treatment::Text(text) => add_text(&mut source, column, text, first),
            }
            first += treatment.width();
        }
        source.line("    Ok(net(&inputs))\n}");
        add_prediction(&mut source, &self.net.model, "fn net").map(|()| source)
    }
}

impl Classifier {
    /// A module of Rust that needs only `core` and allocates nothing.
    ///
    /// Its `predict` and `probabilities` take a `Value` for each of its `COLUMNS`. They fail with the number of a column
    /// whose value is of the wrong kind. Text is matched as it was spelled in training, or in another letter case.
    ///
    /// # Errors
    /// If a model from a file has a net that [cannot be exported](crate::Net::to_rust).
    #[inline]
    pub fn to_rust(&self) -> Result<String> {
        let (mut source, count) = (self.pipeline.source()?, self.classes.len());
        let classes = source.array("The classes.", "&str", &self.classes);
        source.item(
            "The labels, in the order of their probabilities.",
            format_args!("pub static CLASSES: &[&str; {count}] = &{classes};"),
        );
        let start = format!(
            "pub fn probabilities(row: &Row) -> Result<[f32; {count}], usize> {{\n    outputs(row)\n}}"
        );
        source.item("Each class's probability, or else the column whose value is of the wrong kind.", start);
        source.item(
            "The likeliest label. It fails in the same way.",
            "pub fn predict(row: &Row) -> Result<&'static str, usize> {",
        );
        source.line("    let odds = outputs(row)?;");
        source.line("    Ok(CLASSES[(0..odds.len()).fold(0, |best, at| if odds[at] > odds[best] { at } else { best })])\n}");
        Ok(source.finish())
    }
}

impl Regressor {
    /// A module of Rust with a `predict`, as in [`Classifier::to_rust`].
    ///
    /// # Errors
    /// As there.
    #[inline]
    pub fn to_rust(&self) -> Result<String> {
        let (mut source, (mean, spread)) = (self.pipeline.source()?, (self.scale.mean, self.scale.spread));
        let [least, most] = [self.bounds.0, self.bounds.1].map(|bound| bound.clamp(f64::MIN, f64::MAX));
        source.item(
            "The answer, or else the column whose value is of the wrong kind.",
            "pub fn predict(row: &Row) -> Result<f64, usize> {",
        );
        source.line(format_args!(
            "    Ok(({mean:?} + {spread:?} * f64::from(outputs(row)?[0])).max({least:?}).min({most:?}))\n}}"
        ));
        Ok(source.finish())
    }
}
