//! One column of a table.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use super::number::{Readings, is_missing, is_quantity};
use crate::error::{Error, Result};

const CLEAR_MARK: &str = "a number whose decimal mark is clear (set it with Csv::decimal_mark)";

/// One cell of a row to predict from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A finite number.
    Number(f64),
    /// A category. As in a file, spaces around it do not count, and `NA` and the like are missing.
    Text(&'a str),
    /// No value.
    Missing,
}

#[inline]
fn spelling_key(text: &str) -> String {
    let is_word = text.chars().count() > 2 || text.eq_ignore_ascii_case("no");
    if is_word { text.to_lowercase() } else { text.into() }
}

/// The place of `text` among sorted categories: of itself, or else of the only one that differs in letter case
/// alone or is the same number, as `2009.0` is `2009`.
#[inline]
pub(super) fn place_among(categories: &[String], text: &str) -> Option<usize> {
    fn lowered(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase)
    }
    categories.binary_search_by(|category| category.as_str().cmp(text)).ok().or_else(|| {
        let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e15);
        let is_alike = |category: &str| match number {
            Some(number) => category.parse() == Ok(number),
            None => lowered(category).eq(lowered(text)),
        };
        let mut alike = (0..categories.len()).filter(|&at| is_alike(&categories[at]));
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// Many short strings in one allocation.
#[derive(Clone, Default)]
pub(super) struct Cells {
    text: String,
    ends: Vec<usize>,
}

impl Cells {
    #[inline]
    pub(super) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
    }

    pub(super) fn get(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[row]]
    }

    #[inline]
    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.ends.len()).map(|row| self.get(row))
    }
}

impl<'a> FromIterator<&'a str> for Cells {
    fn from_iter<I: IntoIterator<Item = &'a str>>(cells: I) -> Self {
        let mut all = Self::default();
        cells.into_iter().for_each(|cell| all.push(cell));
        all
    }
}

/// Where a table's rows came from, for messages.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    pub file: String,
    /// Each row's line. Empty for a table that was built in memory.
    pub lines: Vec<u64>,
}

/// A named column of a [`Table`](super::Table). It keeps its cells as they were written.
#[derive(Clone)]
pub struct Column {
    pub(super) name: String,
    /// `None` if the column was given as numbers.
    pub(super) cells: Option<Cells>,
    /// Each cell as a number, or NaN if it is none.
    pub(super) numbers: Vec<f64>,
    /// The one that the user stated or the file proved.
    pub(super) decimal_mark: Option<char>,
    /// Whether the user has said that it holds categories.
    pub(super) is_text: bool,
    pub(super) origin: std::sync::Arc<Origin>,
}

impl Column {
    /// One that was not read from a file. With cells, it holds categories.
    #[inline]
    pub(super) fn given(name: &str, cells: Option<Cells>, numbers: Vec<f64>) -> Self {
        let (is_text, origin) = (cells.is_some(), Default::default());
        Self { name: name.into(), cells, numbers, decimal_mark: Some('.'), is_text, origin }
    }

    /// The name. A file without a header has `column 1`, `column 2` and so on.
    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub(super) fn text(&self, row: usize) -> Option<Cow<'_, str>> {
        match &self.cells {
            Some(cells) => Some(cells.get(row)).filter(|cell| !is_missing(cell)).map(Cow::from),
            None => (!self.numbers[row].is_nan()).then(|| self.numbers[row].to_string().into()),
        }
    }

    /// The cells as text, with `None` where one is missing.
    #[inline]
    pub fn texts(&self) -> Vec<Option<Cow<'_, str>>> {
        (0..self.numbers.len()).map(|row| self.text(row)).collect()
    }

    /// The cells as categories, with `""` where one is missing. Words that differ only in letter case take their
    /// most common spelling. Codes of one or two letters do not, since `Aa` and `AA` may well differ.
    #[inline]
    pub(super) fn categories(&self) -> Vec<Cow<'_, str>> {
        let texts: Vec<Cow<str>> = self.texts().into_iter().map(Option::unwrap_or_default).collect();
        let (mut counts, mut usual) = (BTreeMap::<&Cow<str>, usize>::new(), BTreeMap::new());
        texts.iter().for_each(|text| *counts.entry(text).or_default() += 1);
        for (&text, &count) in &counts {
            let best = usual.entry(spelling_key(text)).or_insert((count, text));
            *best = (count, text).max(*best);
        }
        texts.iter().map(|text| usual[&spelling_key(text)].1.clone()).collect()
    }

    /// The cells as numbers, with `None` where one is missing.
    ///
    /// # Errors
    /// If a cell holds anything else.
    #[inline]
    pub fn numbers(&self) -> Result<Vec<Option<f64>>> {
        self.check_numbers()?;
        Ok(self.numbers.iter().map(|&number| Some(number).filter(|number| !number.is_nan())).collect())
    }

    #[inline]
    fn words(&self) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        let rows = (0..self.numbers.len()).filter(|&row| self.numbers[row].is_nan());
        rows.filter_map(|row| Some((row, self.text(row)?)))
    }

    #[inline]
    pub(super) fn check_numbers(&self) -> Result<()> {
        let Some((row, word)) = self.words().next() else { return Ok(()) };
        let expected = match Readings::of(&word) {
            Readings { point: Some(_), comma: Some(_) } => CLEAR_MARK,
            readings if readings.is_number() => "a number with the same decimal mark as the rest",
            _ => "a plain number (correct the cell, or mark the column with Table::mark_as_text)",
        };
        Err(self.error(row, expected))
    }

    /// Checks that no cell was read with a decimal point for want of any evidence, as `1.234` may be.
    #[inline]
    pub(super) fn check_no_mark_is_assumed(&self) -> Result<()> {
        let Some(cells) = self.cells.as_ref().filter(|_| self.decimal_mark.is_none()) else { return Ok(()) };
        let is_unclear = |cell: Readings| cell.proof().is_none() && cell.point != cell.comma;
        let unclear = cells.iter().map(Readings::of).position(is_unclear);
        unclear.map_or(Ok(()), |row| Err(self.error(row, CLEAR_MARK)))
    }

    /// Whether the column holds numbers, and not categories.
    ///
    /// # Errors
    /// If at least half of its values look like numbers, but not all are plain ones. One stray word, or a unit in
    /// every cell, is more likely a mistake than a set of categories.
    #[inline]
    pub fn is_numeric(&self) -> Result<bool> {
        if self.is_text {
            return Ok(false);
        }
        let (mut numbers, mut words) = (self.numbers.iter().filter(|number| !number.is_nan()).count(), 0);
        self.words().for_each(|(_, word)| *if is_quantity(&word) { &mut numbers } else { &mut words } += 1);
        if numbers >= words { self.check_numbers().map(|()| true) } else { Ok(false) }
    }

    /// Checks that no cell is missing.
    #[inline]
    pub(super) fn check_complete(&self) -> Result<()> {
        let gap = (0..self.numbers.len()).find(|&row| self.numbers[row].is_nan() && self.text(row).is_none());
        gap.map_or(Ok(()), |row| Err(self.error(row, "a value (drop such rows with Table::without_missing)")))
    }

    #[inline]
    pub(super) fn error(&self, row: usize, expected: &str) -> Error {
        let place = match self.origin.lines.get(row) {
            Some(line) => format!("{}, line {line}, column {:?}", self.origin.file, self.name),
            None => format!("row {row}, column {:?}", self.name),
        };
        let cell = self.cells.as_ref().map(|cells| format!("{:.60?}", cells.get(row)));
        Error::format(place, expected, cell.unwrap_or_else(|| self.numbers[row].to_string()))
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)
    }
}
