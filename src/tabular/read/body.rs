//! Storing the rows below a header.

use super::head::Head;
use super::rows::{Next, Row, Splitter};
use super::text::Text;
use crate::error::{Error, Result};
use crate::tabular::grid::Grid;

/// Lines of one sort, for a note.
#[derive(Default)]
struct Tally {
    count: usize,
    first: usize,
}

impl Tally {
    fn add(&mut self, line: usize) {
        *self = Self { count: self.count + 1, first: if self.count == 0 { line } else { self.first } };
    }

    #[inline]
    fn note(&self, one: &str, many: &str) -> Option<String> {
        match *self {
            Self { count: 0, .. } => None,
            Self { count: 1, first } => Some(format!("line {first} is {one}")),
            Self { count, first } => Some(format!("{count} lines are {many}, the first at line {first}")),
        }
    }
}

pub(super) struct Body<'a> {
    head: &'a Head,
    separator: u8,
    grid: Grid,
    /// Whether there are comments above the header.
    has_comments: bool,
    skipped: Tally,
    comments: Tally,
    repeats: Tally,
    rules: Tally,
    blanks: Tally,
    /// These are kept.
    empties: Tally,
    /// The blank lines since the last row. They count only if another row follows.
    pending: Vec<u32>,
    /// The first row that does not fit, and the line where the run of such rows ends.
    misfit: Option<(Row, usize)>,
}

impl<'a> Body<'a> {
    /// Returns the rows, and notes on the lines that it left out.
    #[inline]
    pub(super) fn read(
        text: &mut Text,
        mut splitter: Splitter,
        head: &'a Head,
        separator: u8,
    ) -> Result<(Grid, Vec<String>)> {
        let [skipped, comments, repeats, rules, blanks, empties] = Default::default();
        let (grid, has_comments) = (Grid::new(head.width), head.titles.iter().any(Row::has_hash));
        let mut body = Self {
            head,
            separator,
            grid,
            has_comments,
            skipped,
            comments,
            repeats,
            rules,
            blanks,
            empties,
            pending: vec![],
            misfit: None,
        };
        let mut row = Row::default();
        loop {
            let mut rest = text.lines();
            let length = rest.len();
            let end = loop {
                match splitter.next(&mut rest, &mut row) {
                    Next::Row if body.misfit.is_some() && body.ends_misfits(&row) => {
                        return Err(body.misfit_error(text, false));
                    }
                    Next::Row if body.misfit.is_none() => body.take(&row)?,
                    Next::Row => {}
                    Next::Skipped => body.skipped.add(row.line),
                    end => break end,
                }
            };
            if end == Next::MisplacedQuote || (text.has_ended && end == Next::OpenQuote) {
                let advice = format!("correct it, or use Csv::skip({0}..={0})", row.line);
                let line = crate::tabular::cells::quoted(rest.lines().next().unwrap_or_default());
                return Err(text.error(row.line, &format!("a closing quote ({advice})"), &line));
            }
            if text.has_ended {
                break;
            }
            text.drop(length - rest.len(), splitter.line);
            text.extend()?;
        }
        if body.misfit.is_some() {
            return Err(body.misfit_error(text, true));
        }
        let notes = [
            body.skipped.note("skipped as stated", "skipped as stated"),
            body.comments.note("a comment", "comments"),
            body.repeats.note("the header again", "the header again"),
            body.rules.note("a rule", "rules"),
            body.empties.note(
                "a row of gaps, with nothing but separators",
                "rows of gaps, with nothing but separators",
            ),
            (body.blanks.count > 0).then(|| format!("blank rows, first at line {}", body.blanks.first)),
        ];
        Ok((body.grid, notes.into_iter().flatten().collect()))
    }

    #[inline]
    fn fits(&self, row: &Row) -> bool {
        row.len() == self.head.width || (row.len() >= self.head.needed && row.used() <= self.head.width)
    }

    #[inline]
    fn take(&mut self, row: &Row) -> Result<()> {
        let (fits, first) = (self.fits(row), row.cell(0));
        let is_hashed = first.starts_with('#') && !row.starts_with_quote;
        let repeats =
            |names: &Row| names.len() > 1 && names.cell(0) == first && names.cells().eq(row.cells());
        if row.line < self.head.line {
            if is_hashed && self.head.names.as_ref().is_none_or(|names| names.line != row.line) {
                self.comments.add(row.line);
            }
        } else if first.is_empty() && !row.starts_with_quote && (!fits || row.len() == 1) && row.used() == 0 {
            self.pending.extend((self.head.width == 1 || self.pending.is_empty()).then_some(row.line as u32));
        } else if is_hashed
            && (!fits
                || first == "#" && self.separator == b' '
                || self.has_comments && first.starts_with("# "))
        {
            self.comments.add(row.line);
        } else if self.head.names.as_ref().is_some_and(repeats) {
            self.repeats.add(row.line);
        } else if self.grid.rows() == 0
            && row.cells().any(|cell| cell.len() > if self.separator == b'|' { 2 } else { 3 })
            && row.cells().all(is_rule)
        {
            self.rules.add(row.line);
        } else if fits {
            if first.is_empty() && row.len() > 1 && row.used() == 0 {
                self.empties.add(row.line);
            }
            self.take_blanks()?;
            self.grid.add_row(Some(row.line as u32))?;
            row.store(&mut self.grid, &self.head.are_wordy);
        } else {
            self.misfit = Some((row.clone(), row.line));
        }
        Ok(())
    }

    /// In a table of one column, a blank line is a row with a gap.
    #[inline]
    fn take_blanks(&mut self) -> Result<()> {
        for line in self.pending.drain(..) {
            if self.head.width == 1 {
                self.grid.add_row(Some(line))?;
            } else if self.grid.rows() > 0 {
                self.blanks.add(line as usize);
            }
        }
        Ok(())
    }

    #[inline]
    fn ends_misfits(&mut self, row: &Row) -> bool {
        let fits = self.fits(row) && row.used() > 0;
        let Some((first, last)) = self.misfit.as_mut() else { return true };
        *last = if fits || row.used() == 0 { *last } else { row.line };
        fits || row.line > first.line + 1000
    }

    #[inline]
    fn misfit_error(&self, text: &Text, is_at_end: bool) -> Error {
        let (row, last) = self.misfit.as_ref().expect("a row that does not fit");
        let (width, separator, line) = (self.head.needed, char::from(self.separator), row.line);
        let advice = if self.grid.rows() == 0 && self.head.names.is_some() && (is_at_end || last - line > 100)
        {
            format!(
                "as line {0} has (correct that, or use Csv::skip(1..={0}) if it is a title)",
                self.head.line - 1
            )
        } else if is_at_end {
            format!("(correct the row, or use Csv::skip({line}..) if the table ends above it)")
        } else {
            format!("(correct the row, or use Csv::skip({line}..={last}) to leave it out)")
        };
        let cells = if width == 1 { "cell" } else { "cells" };
        text.error(
            line,
            &format!("{width} {cells} separated by {separator:?} {advice}"),
            &format!("{}: {}", row.len(), row.shown()),
        )
    }
}

/// As under the header of a query's result, or of a table in Markdown.
#[inline]
fn is_rule(cell: &str) -> bool {
    cell.chars().all(|mark| matches!(mark, '-' | '=' | ':' | '+'))
}
