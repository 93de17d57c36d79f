//! The columns that a model was trained on, and finding them again in another table.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, index_below, not_empty, same_size};
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::read::Header;
use crate::tabular::reading::Reading;
use crate::tabular::{Column, Kind, Table};

/// A column of the training table, and how it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Known {
    pub name: String,
    pub reading: Reading,
    pub gaps: Gaps,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownTable {
    /// All but the target.
    pub columns: Vec<Known>,
    pub target: Known,
    /// The target's place among all the columns.
    pub target_place: usize,
    pub has_header: bool,
}

impl Known {
    #[inline]
    fn of(column: &Column, reading: &Reading) -> Self {
        Self { name: column.name.clone(), reading: reading.clone(), gaps: Gaps::clone(&column.gaps) }
    }
}

impl KnownTable {
    /// The target of a classifier is text, whatever it looks like.
    #[inline]
    pub(crate) fn of(table: &Table, target: &str, has_labels: bool, ignored: &[usize]) -> Result<Self> {
        let target_place = table.position(target)?;
        not_empty("number of rows to learn from", table.rows())?;
        not_empty("number of columns besides the target", table.columns.len() - 1)?;
        let others = table.columns.iter().enumerate().filter(|&(at, _)| at != target_place);
        let columns = others
            .map(|(at, column)| {
                // A doubt about a column that is ignored is no error.
                let reading = column
                    .reading()
                    .or_else(|doubt| ignored.contains(&at).then_some(&Reading::Text).ok_or(doubt))?;
                Ok(Known::of(column, reading))
            })
            .collect::<Result<_>>()?;
        let target = &table.columns[target_place];
        let reading = match &target.verdict {
            _ if has_labels => Reading::Text,
            Ok((Reading::Text, _)) => {
                target.evidence().stated(Kind::Numbers).map_err(|doubt| target.error(&doubt))?.0
            }
            _ => target.reading()?.clone(),
        };
        Ok(Self {
            columns,
            target: Known::of(target, &reading),
            target_place,
            has_header: table.header.is_there(),
        })
    }

    /// Checks one that comes from a file.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        index_below("place of the target column", self.columns.len() + 1, self.target_place)
    }

    /// The table as the model sees it: a first row of the model's own names is a header, whatever it looks like.
    #[inline]
    pub(crate) fn headed<'a>(&self, table: &'a Table) -> Result<Cow<'a, Table>> {
        if !self.has_header && matches!(table.header, Header::Likely(_)) {
            let needs =
                "Csv::header(true) or Csv::header(false), since the model learned from a file with no header";
            return Err(Error::unsupported("a file whose first row may be a header", needs));
        }
        let names = self.columns.iter().map(|known| known.name.as_str());
        Ok(table.under(names)?.map_or(Cow::Borrowed(table), Cow::Owned))
    }

    /// The rows of a table that can be scored.
    #[inline]
    pub(crate) fn scored(&self, table: &Table) -> Result<Table> {
        let table = self.headed(table)?;
        table.subset(&table.filled_rows())
    }

    /// Column number `at` of [`columns`](Self::columns), read as it was in training.
    #[inline]
    pub(crate) fn column(&self, table: &Table, at: usize) -> Result<Column> {
        let known = &self.columns[at];
        let found = self.find(table, &known.name, at + usize::from(at >= self.target_place))?;
        Ok(found.as_trained(&known.reading, &known.gaps))
    }

    /// The target column, with no value missing.
    #[inline]
    pub(crate) fn target(&self, table: &Table) -> Result<Column> {
        let found = self.find(table, &self.target.name, self.target_place)?;
        if let Some(row) = found.gap_flags().position(|is_gap| is_gap) {
            return Err(found.gap_error(row));
        }
        Ok(found.as_trained(&self.target.reading, &self.target.gaps))
    }

    /// Without a header on either side, places have to match.
    #[inline]
    fn find<'a>(&self, table: &'a Table, name: &str, place: usize) -> Result<&'a Column> {
        if self.has_header && table.header.is_there() {
            return table.column(name);
        }
        if table.columns.len() == self.columns.len() && place != self.target_place {
            return Ok(&table.columns[place - usize::from(place > self.target_place)]);
        }
        let what = "number of columns, the target included, where there is no header to match";
        same_size(what, self.columns.len() + 1, table.columns.len())?;
        Ok(&table.columns[place])
    }
}
