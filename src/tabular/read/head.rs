//! Working out where a file's titles end and its rows start.

use std::collections::HashSet;

use super::header::{Header, Sort, judge};
use super::rows::{Row, usual_length};
use crate::tabular::cell::gaps::Gaps;

/// What stands above a table's rows.
#[derive(Default)]
pub(super) struct Head {
    pub titles: Vec<Row>,
    pub header: Header,
    pub names: Option<Row>,
    /// Whether each row starts with a name of its own, for which the header has no cell. R writes that.
    pub has_row_names: bool,
    /// The cells in a row, and the least that it may have, since the rest have no name.
    pub width: usize,
    pub needed: usize,
    /// For each column, whether it starts with words.
    pub are_wordy: Vec<bool>,
    /// Where the rows start.
    pub line: usize,
}

/// A row that is in the way, and what was expected there.
pub(super) type Unclear<'a> = (&'a Row, String);

/// A file's first rows that are not blank.
struct Top<'a> {
    rows: &'a [Row],
    /// What the user has said of a header.
    stated: Option<bool>,
    separator: u8,
    gaps: &'a Gaps,
    /// The usual number of cells, and how many of them are ever filled.
    usual: usize,
    used: usize,
}

/// What a row is that does not look like the others, and has none of them above it.
enum Odd {
    Title,
    /// A row or a header with gaps, so there may be more above.
    Part,
    /// The header of R, which has no cell for the names of the rows.
    ShortHeader,
    /// The header of NumPy, after a `#`.
    Commented(Row),
    /// It sets the length of a row, and the one below it is refused.
    Misfit,
}

impl Head {
    #[inline]
    pub(super) fn of<'a>(
        rows: &'a [Row],
        stated: Option<bool>,
        separator: u8,
        gaps: &'a Gaps,
    ) -> Result<Self, Unclear<'a>> {
        if rows.is_empty() {
            return Ok(Self {
                header: Header::Denied,
                width: 1,
                needed: 1,
                are_wordy: vec![false],
                ..Self::default()
            });
        }
        let usual = usual_length(rows);
        let used = rows.iter().filter(|row| row.len() == usual).map(Row::used).max().unwrap_or(usual);
        let top = Top { rows, stated, separator, gaps, usual, used };
        let (at, odd) = top.start();
        let (titles, has_row_names) = (&rows[..at], matches!(odd, Odd::ShortHeader));
        let (line, first) = (rows[at].line, if let Odd::Commented(names) = &odd { names } else { &rows[at] });
        if let Some(inner) = table_among(titles) {
            let advice =
                format!("use Csv::skip(1..={}) for the second, or skip the lines below the first", line - 1);
            return Err((inner, format!("one table, but another starts at line {line} ({advice})")));
        }
        let header = match stated {
            Some(true) => Header::Given,
            Some(false) => Header::Denied,
            None if has_row_names => Header::Clear("it is one cell short, and the rows start with their own names"),
            None if !top.fits(first) && has_sort(first, Sort::Word) => Header::Likely("it has words"),
            None => top.judge(first, at).ok_or_else(|| {
                let advice = format!("use Csv::skip({line}..={line}) if it is neither, or else Csv::header(true) or Csv::header(false)");
                (&rows[at], format!("either a header or a row like the others ({advice})"))
            })?,
        };
        let names = header.is_there().then(|| first.clone());
        let (needed, width) = match &names {
            // Separators at the ends of lines make no columns.
            Some(names) if !has_row_names => (names.used(), names.used().max(names.len().min(usual))),
            _ => (used, usual),
        };
        let line = line + usize::from(names.is_some());
        let is_wordy = |column| {
            let cells = rows[at..].iter().filter(|row| row.line >= line).take(20).map(|row| row.cell(column));
            let mut sorts = cells.map(|cell| Sort::among(cell, gaps)).filter(|&sort| sort != Sort::Gap);
            sorts.next() == Some(Sort::Word) && sorts.all(|sort| sort == Sort::Word)
        };
        let are_wordy = (0..width).map(is_wordy).collect();
        Ok(Self { titles: titles.into(), header, names, has_row_names, width, needed, are_wordy, line })
    }
}

#[inline]
fn has_sort(row: &Row, sort: Sort) -> bool {
    row.cells().any(|cell| Sort::of(cell) == sort)
}

impl Top<'_> {
    #[inline]
    fn fits(&self, row: &Row) -> bool {
        row.len() >= self.used && row.used() <= self.usual
    }

    /// Whether `first`, in place of row number `at`, is a header.
    #[inline]
    fn judge(&self, first: &Row, at: usize) -> Option<Header> {
        judge(
            first,
            &self.rows[at + 1..].iter().filter(|row| self.fits(row)).take(200).collect::<Vec<_>>(),
            self.gaps,
        )
    }

    /// The number of titles, and what the next row is.
    #[inline]
    fn start(&self) -> (usize, Odd) {
        // A spreadsheet pads a title with empty cells.
        let is_sparse = |row: &Row| 2 * row.filled() <= self.used && row.used() < self.used;
        let usual = self.rows.iter().position(|row| self.fits(row) && !row.has_hash() && !is_sparse(row));
        let below = usual.and_then(|at| self.judge(&self.rows[at], at));
        // Only above a clear header is every odd row surely a title.
        if let (Some(at), Some(Header::Clear(_))) = (usual, below) {
            return (at, Odd::Part);
        }
        let end = usual.unwrap_or(self.rows.len());
        for at in (end.saturating_sub(200)..end).rev() {
            match self.odd(at, below) {
                Odd::Part => {}
                Odd::Title => return ((at + 1).min(self.rows.len() - 1), Odd::Part),
                other => return (at, other),
            }
        }
        (0, Odd::Part)
    }

    /// `below` is the verdict on the first usual row.
    #[inline]
    fn odd(&self, at: usize, below: Option<Header>) -> Odd {
        let (row, body) = (&self.rows[at], &self.rows[at + 1..]);
        let is_apart = body.first().is_some_and(|next| next.line > row.line + 1);
        let bare =
            if self.separator == b' ' && row.cell(0) == "#" { row.without_first() } else { row.clone() };
        if row.has_hash() && self.fits(&bare) && matches!(self.judge(&bare, at), Some(Header::Clear(_))) {
            return if self.stated == Some(false) { Odd::Title } else { Odd::Commented(bare) };
        }
        if self.fits(row) {
            let is_comment = row.has_hash() && row.cell(0).split(' ').next() == Some("#");
            let heads = || {
                matches!(below, Some(Header::Likely(_))) || self.judge(row, at).is_none_or(Header::is_there)
            };
            let is_title = (is_comment || row.filled() == 1 && self.used > 2) && (is_apart || heads());
            return if is_title { Odd::Title } else { Odd::Part };
        }
        if self.stated != Some(false)
            && !row.has_hash()
            && row.len() + 1 == self.used
            && self.are_row_names(row, body)
        {
            return Odd::ShortHeader;
        }
        let is_phrase = row.len() == 1 || (self.separator == b' ' && row.len() > self.used + 1);
        let has_values =
            body.iter().flat_map(Row::cells).any(|cell| !matches!(Sort::of(cell), Sort::Word | Sort::Gap));
        let is_title =
            is_phrase && (self.stated == Some(true) || has_values && Sort::of(row.cell(0)) == Sort::Word);
        if is_title || is_apart || row.has_hash() { Odd::Title } else { Odd::Misfit }
    }

    #[inline]
    fn are_row_names(&self, header: &Row, body: &[Row]) -> bool {
        let body: Vec<&Row> = body.iter().filter(|row| row.len() >= self.used).collect();
        let all = |test: &dyn Fn(&Row) -> bool| body.iter().all(|row| test(row));
        let counts = |from: usize| body.iter().zip(from..).all(|(row, at)| row.cell(0).parse() == Ok(at));
        // Between commas, a header may as well have lost a name, or a number have a decimal comma.
        let is_plain = self.separator != b','
            || all(&|row| !has_sort(&row.without_first(), Sort::Word))
                && !all(&|row| row.cells().rev().take(2).all(|cell| cell.parse::<i64>().is_ok()));
        let are_names = all(&|row| row.starts_with_quote)
            || (is_plain && all(&|row| Sort::of(row.cell(0)) == Sort::Word));
        has_sort(header, Sort::Word)
            && body.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == body.len()
            && (header.starts_with_quote || (header.len() > 1 && !all(&|row| !has_sort(row, Sort::Number))))
            && (are_names || (counts(0) || counts(1)) && (body.len() > 1 || self.separator != b','))
    }
}

/// The first of two titles in a row that have as many cells, and numbers in the same column.
#[inline]
fn table_among(titles: &[Row]) -> Option<&Row> {
    let is_value = |row: &Row, column| {
        !row.has_hash() && matches!(Sort::of(row.cell(column)), Sort::Number | Sort::Amount)
    };
    let is_table = |rows: &&[Row]| {
        rows.iter().all(|row| row.used() == rows[0].used())
            && (0..rows[0].used()).any(|column| rows.iter().all(|row| is_value(row, column)))
    };
    titles.windows(2).find(is_table).map(|rows| &rows[0])
}
