//! One column of a table.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::band::Cell;
use super::cell::gaps::Gaps;
use super::cells::{Cells, Doubt, quoted};
use super::reading::{Evidence, Kind, Reading, Verdict};
use crate::error::{Error, Result};

/// One cell of a row to predict from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number, or a date as seconds since 1970. NaN is a gap.
    Number(f64),
    /// A category, a truth value or a date, as it would stand in the file that the model learned from.
    Text(&'a str),
    /// No value.
    Missing,
}

/// Who decided a column's kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decider {
    Cells,
    /// It was built from numbers or from text.
    Type,
    User,
}

/// A named column of a [`Table`](super::Table). It keeps its cells as they were written.
///
/// If they leave its kind in doubt, the table can still be read. The error comes when the column is used, and names
/// the line and the setting that settles it.
#[derive(Clone)]
pub struct Column {
    pub(super) name: String,
    pub(super) cells: Cells,
    pub(super) gaps: Arc<Gaps>,
    pub(super) verdict: Verdict,
    pub(super) decider: Decider,
}

impl Column {
    #[inline]
    pub(super) fn guessed(name: String, cells: Cells, gaps: Arc<Gaps>) -> Self {
        let verdict = Evidence { cells: &cells, gaps: &gaps }.guess();
        Self { name, cells, gaps, verdict, decider: Decider::Cells }
    }

    #[inline]
    pub(super) fn given(name: String, cells: Cells, reading: Reading) -> Self {
        Self { name, cells, gaps: Arc::new(Gaps::NONE), verdict: Ok((reading, "")), decider: Decider::Type }
    }

    pub(super) fn evidence(&self) -> Evidence<'_> {
        Evidence { cells: &self.cells, gaps: &self.gaps }
    }

    /// The name. A file without a header has `column 1`, `column 2` and so on.
    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub(super) fn reading(&self) -> Result<&Reading> {
        self.verdict.as_ref().map(|(reading, _)| reading).map_err(|doubt| self.error(doubt))
    }

    /// What the column holds.
    ///
    /// # Errors
    /// If that is in doubt: as with a word among numbers, several units, or dates such as `01/02/2024` throughout.
    #[inline]
    pub fn kind(&self) -> Result<Kind> {
        self.reading().map(Reading::kind)
    }

    /// Whether its [`kind`](Self::kind) is numbers. It fails in the same ways.
    #[inline]
    pub fn is_numeric(&self) -> Result<bool> {
        Ok(self.kind()? == Kind::Numbers)
    }

    /// The currency, percent sign or unit that its numbers carry.
    #[inline]
    pub fn unit(&self) -> Option<&str> {
        let Ok((Reading::Numbers(notation), _)) = &self.verdict else { return None };
        Some(notation.unit.as_str()).filter(|unit| !unit.is_empty())
    }

    #[inline]
    pub(super) fn is_gap(&self, cell: &str) -> bool {
        self.verdict.as_ref().map_or(&Reading::Text, |(reading, _)| reading).is_gap(&self.gaps, cell)
    }

    /// For each row, whether it has no value.
    #[inline]
    pub(super) fn gap_flags(&self) -> impl Iterator<Item = bool> {
        let (mut known, mut buffer) = (vec![None; self.cells.source.grid.shape_count()], String::new());
        let has_markers = !self.gaps.stated.is_empty();
        (0..self.cells.len()).map(move |row| {
            let mut is_gap = || self.is_gap(self.cells.text(row, &mut buffer));
            match self.cells.get(row) {
                _ if has_markers => is_gap(),
                Cell::Shaped { shape, .. } => *known[usize::from(shape)].get_or_insert_with(is_gap),
                Cell::Number(_) => false,
                Cell::Text(_) => is_gap(),
            }
        })
    }

    /// The cells as they were written, with `None` for a gap.
    #[inline]
    pub fn texts(&self) -> Vec<Option<Cow<'_, str>>> {
        let text = |row| match self.cells.get(row) {
            Cell::Text(text) => Cow::from(text),
            _ => self.cells.owned_text(row).into(),
        };
        (0..self.cells.len()).map(|row| Some(text(row)).filter(|text| !self.is_gap(text))).collect()
    }

    /// The cells as numbers, with `None` for a gap. `12%` is 12, true is 1, a date is the seconds since 1970, and a
    /// time alone is the seconds since midnight.
    ///
    /// # Errors
    /// If a cell holds anything else, or the column's [`kind`](Self::kind) is in doubt.
    #[inline]
    pub fn numbers(&self) -> Result<Vec<Option<f64>>> {
        let mut numbers = Vec::with_capacity(self.cells.len());
        self.read(|number| numbers.push(Some(number).filter(|number| !number.is_nan())))?;
        Ok(numbers)
    }

    /// As [`numbers`](Self::numbers), with NaN for a gap.
    #[inline]
    pub(super) fn values(&self) -> Result<Vec<f64>> {
        let mut values = Vec::with_capacity(self.cells.len());
        self.read(|value| values.push(value)).map(|()| values)
    }

    pub(super) fn read(&self, take: impl FnMut(f64)) -> Result<()> {
        self.evidence().read(self.reading()?, take).map_err(|doubt| self.error(&doubt))
    }

    /// The same cells, read as a model's column was, unless the user has said otherwise.
    #[inline]
    pub(super) fn as_trained(&self, reading: &Reading, gaps: &Gaps) -> Self {
        let own = self.verdict.as_ref().ok().map(|(own, _)| own.kind());
        let is_settled = match self.decider {
            Decider::User => own == Some(reading.kind()),
            Decider::Type => own == Some(Kind::Numbers),
            Decider::Cells => false,
        };
        let mut column = Self { gaps: Arc::new(self.gaps.and(gaps)), ..self.clone() };
        if let Reading::Truth | Reading::Text = reading {
            // A model can do without a category that it does not know.
            column.verdict = Ok((Reading::Text, ""));
        } else if !is_settled {
            column.verdict = column.evidence().as_trained(reading);
        }
        column
    }

    /// The same column with other rows of its grid. It keeps its kind, since a few categories may all look like
    /// numbers, and a few dates may not show their order.
    #[inline]
    pub(super) fn with_rows(&self, rows: &Arc<[u32]>) -> Self {
        let mut column = self.clone();
        column.cells.rows = Some(rows.clone());
        if let Err(doubt) = &self.verdict {
            let cause = self.cells.grid_row(doubt.row) as u32;
            column.verdict = match rows.iter().position(|&row| row == cause) {
                Some(row) => Err(Doubt { row, ..doubt.clone() }),
                None => column.evidence().guess(),
            };
        }
        column
    }

    /// The error for a gap where a value is needed.
    #[inline]
    pub(super) fn gap_error(&self, row: usize) -> Error {
        let (name, cell) = (quoted(&self.name), self.cells.owned_text(row));
        let mut expected = format!("a value (drop such rows with Table::without_missing({name})");
        if !cell.is_empty() && self.kind().is_ok_and(|kind| kind == Kind::Text) {
            expected += ", or use Csv::usual_gaps(false) if this is a label";
        }
        self.error(&Doubt { row, expected: expected + ")" })
    }

    #[inline]
    pub(super) fn error(&self, doubt: &Doubt) -> Error {
        self.cells.error(&self.name, doubt)
    }
}

impl fmt::Debug for Column {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name)
    }
}
