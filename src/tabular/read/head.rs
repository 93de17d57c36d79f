//! Working out a file's titles and header from its first rows.

use std::collections::HashSet;

use super::rows::{Row, usual_length};
use crate::tabular::cell::date::Dates;
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::cell::number::Numeral;

/// What a cell looks like on its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Gap,
    Number,
    /// A number with a unit.
    Amount,
    Date,
    Word,
}

impl Sort {
    #[inline]
    fn among(cell: &str, gaps: &Gaps) -> Self {
        if gaps.among_text(cell) { Self::Gap } else { Self::of(cell) }
    }

    #[inline]
    pub(super) fn of(cell: &str) -> Self {
        match Numeral::of(cell) {
            Some(numeral) if numeral.is_bare() => Self::Number,
            Some(numeral) if numeral.is_amount() => Self::Amount,
            _ if Gaps::default().among_values(cell) => Self::Gap,
            _ if Dates::could_be(cell) => Self::Date,
            _ => Self::Word,
        }
    }
}

/// Whether a table's names are its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Header {
    #[default]
    Given,
    /// The cells show it.
    Clear(&'static str),
    /// It could also be a row.
    Likely(&'static str),
    Unseen(&'static str),
    Denied,
}

impl Header {
    #[inline]
    pub(crate) fn is_there(self) -> bool {
        !matches!(self, Self::Unseen(_) | Self::Denied)
    }
}

/// What stands above a table's rows.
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

impl Head {
    /// `rows` are the first that are not blank, and `stated` is what the user has said of a header.
    #[inline]
    pub(super) fn of<'a>(
        rows: &'a [Row],
        stated: Option<bool>,
        separator: u8,
        gaps: &Gaps,
    ) -> Result<Self, Unclear<'a>> {
        if rows.is_empty() {
            let header = Header::Denied;
            return Ok(Self {
                titles: vec![],
                header,
                names: None,
                has_row_names: false,
                width: 1,
                needed: 1,
                are_wordy: vec![false],
                line: 1,
            });
        }
        let usual = usual_length(rows);
        let used = rows.iter().filter(|row| row.len() == usual).map(Row::used).max().unwrap_or(usual);
        let fits = |row: &Row| row.len() >= used && row.used() <= usual;
        let judge = |first: &Row, at: usize| {
            let mut body: Vec<&Row> = rows[at + 1..].iter().filter(|row| fits(row)).collect();
            let verdict = judge(first, &body, gaps);
            // Files that were joined repeat their header.
            body.retain(|row| !row.cells().eq(first.cells()));
            verdict.or_else(|| judge(first, &body, gaps))
        };
        // A spreadsheet pads a title with empty cells.
        let is_odd =
            |row: &Row| !fits(row) || row.has_hash() || (2 * row.filled() <= used && row.used() < used);
        let mut at = rows.iter().position(|row| !is_odd(row)).unwrap_or(rows.len());
        let below = rows.get(at).and_then(|row| judge(row, at));
        let (mut names, mut has_row_names) = (None, false);

        // Only above a clear header is every odd row surely a title.
        while at > 0 && !matches!(below, Some(Header::Clear(_))) {
            let (row, body) = (&rows[at - 1], &rows[at..]);
            let is_apart = body.first().is_some_and(|next| next.line > row.line + 1);
            let is_note = row.has_hash() && (row.cell(0) == "#" || row.cell(0).starts_with("# "))
                || row.filled() == 1 && used > 2;
            let uncommented =
                if separator == b' ' && row.cell(0) == "#" { row.without_first() } else { row.clone() };
            if stated != Some(false)
                && !row.has_hash()
                && row.len() + 1 == used
                && are_row_names(row, body, used)
            {
                (at, has_row_names) = (at - 1, true);
            } else if row.has_hash()
                && fits(&uncommented)
                && matches!(judge(&uncommented, at - 1), Some(Header::Clear(_)))
            {
                // NumPy puts a `#` before its header.
                (at, names) = (at - 1, (stated != Some(false)).then_some(uncommented));
                at += usize::from(names.is_none());
            } else if fits(row)
                && !(is_note
                    && (is_apart
                        || matches!(below, Some(Header::Likely(_)))
                        || judge(row, at - 1).is_none_or(Header::is_there)))
            {
                at -= 1;
                continue;
            } else if !fits(row) && !row.has_hash() && !is_apart {
                let has_values = body
                    .iter()
                    .flat_map(Row::cells)
                    .any(|cell| !matches!(Sort::of(cell), Sort::Word | Sort::Gap));
                let is_title = Sort::of(row.cell(0)) == Sort::Word
                    && (row.len() == 1 || separator == b' ' && row.len() > used + 1)
                    && has_values;
                // The first row sets the length, so the one below it is refused.
                at -= usize::from(!(is_title || stated == Some(true) && row.len() == 1));
            }
            break;
        }
        let at = at.min(rows.len() - 1);
        let (titles, first) = (&rows[..at], &rows[at]);
        if let Some(inner) = table_among(titles) {
            let advice = format!(
                "use Csv::skip(1..={}) for the second, or skip the lines below the first",
                first.line - 1
            );
            return Err((inner, format!("one table, but another starts at line {} ({advice})", first.line)));
        }
        let header = match stated {
            Some(stated) => if stated { Header::Given } else { Header::Denied },
            None if has_row_names => Header::Clear("it is one cell short, and the rows start with their own names"),
            None if !fits(names.as_ref().unwrap_or(first)) && first.cells().any(|cell| Sort::of(cell) == Sort::Word) => {
                Header::Likely("it has words")
            }
            None => judge(names.as_ref().unwrap_or(first), at).ok_or_else(|| {
                let advice = format!("use Csv::skip({0}..={0}) if it is neither, or else Csv::header(true) or Csv::header(false)", first.line);
                (first, format!("either a header or a row like the others ({advice})"))
            })?,
        };
        let names = names.or_else(|| header.is_there().then(|| first.clone()));
        let (needed, width) = match &names {
            Some(_) if has_row_names => (used, usual),
            // Separators at the ends of lines make no columns.
            Some(names) => (names.used(), names.used().max(names.len().min(usual))),
            None => (used, usual),
        };
        let line = first.line + usize::from(names.is_some());
        let is_wordy = |column| {
            let cells = rows.iter().filter(|row| row.line >= line).take(20).map(|row| row.cell(column));
            let mut sorts = cells.map(|cell| Sort::among(cell, gaps)).filter(|&sort| sort != Sort::Gap);
            sorts.next() == Some(Sort::Word) && sorts.all(|sort| sort == Sort::Word)
        };
        let are_wordy = (0..width).map(is_wordy).collect();
        Ok(Self { titles: titles.into(), header, names, has_row_names, width, needed, are_wordy, line })
    }
}

#[inline]
fn are_row_names(header: &Row, body: &[Row], width: usize) -> bool {
    let body: Vec<&Row> = body.iter().filter(|row| row.len() >= width).collect();
    let counts = |from: usize| body.iter().enumerate().all(|(at, row)| row.cell(0).parse() == Ok(from + at));
    let are_names = || body.iter().all(|row| row.starts_with_quote || Sort::of(row.cell(0)) == Sort::Word);
    let has_values = || body.iter().any(|row| row.cells().any(|cell| Sort::of(cell) == Sort::Number));
    header.cells().any(|cell| Sort::of(cell) == Sort::Word)
        && body.iter().map(|row| row.cell(0)).collect::<HashSet<_>>().len() == body.len()
        && (header.starts_with_quote || (header.len() > 1 && has_values()))
        && (are_names() || counts(0) || counts(1))
}

/// The first of three titles in a row that have numbers in the same column, and more than a name and a value.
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

/// Whether `first` names the columns of `body`, or `None` if the signs disagree.
#[inline]
fn judge(first: &Row, body: &[&Row], gaps: &Gaps) -> Option<Header> {
    let sort = |cell: &str| Sort::among(cell, gaps);
    // Words above values, values above their like, and words that recur below or that stand out from a few others.
    let (mut names, mut values, mut repeats, mut stand_out) = (0, Vec::new(), 0, 0);
    let mut are_alone = true;
    for (column, cell) in first.cells().enumerate() {
        let below: Vec<(&str, Sort)> =
            (body.iter().map(|row| row.cell(column)).take(40_000_usize.div_ceil(first.len()).max(4)))
                .map(|cell| (cell, sort(cell)))
                .filter(|&(_, sort)| sort != Sort::Gap)
                .collect();
        let prevails = |sort| 2 * below.iter().filter(|other| other.1 == sort).count() > below.len();
        let usual = [Sort::Number, Sort::Amount, Sort::Date].into_iter().find(|&sort| prevails(sort));
        match (sort(cell), usual) {
            (Sort::Gap, _) => {}
            (Sort::Word, Some(_)) | (Sort::Date, Some(Sort::Number | Sort::Amount)) => names += 1,
            (Sort::Amount, Some(Sort::Number)) if below.len() > 1 => names += 1,
            (Sort::Number, Some(Sort::Date)) => names += 1,
            _ if usual.is_none() && below.iter().any(|other| other.0 == cell) => repeats += 1,
            (Sort::Word, None) => {
                stand_out += usize::from(
                    below.len() >= 8 * below.iter().map(|other| other.0).collect::<HashSet<_>>().len().max(1),
                );
            }
            (Sort::Number, None)
                if is_year(cell) && !below.is_empty() && below.iter().all(|other| other.1 == Sort::Word) =>
            {
                names += 1
            }
            _ => {
                // A year above no years, or a whole number above fractions.
                let is_alike = |other: &&(&str, Sort)| {
                    if is_year(cell) { is_year(other.0) } else { !other.0.contains(['.', ',']) }
                };
                are_alone &= 2 * below.iter().filter(is_alike).count() < below.len();
                values.push(cell);
            }
        }
    }
    let whole: Vec<i64> = values.iter().filter_map(|cell| cell.parse().ok()).collect();
    let steps: HashSet<i64> = whole.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    let rise = whole.len() == values.len() && steps.iter().all(|&step| step > 0);
    let are_years = rise && are_alone && values.iter().all(|cell| is_year(cell));
    let are_series = rise && steps.len() == 1 && (whole.len() > 2 || whole[0] == 0);
    let starts_with_word = matches!(sort(first.cell(0)), Sort::Word | Sort::Gap);
    match (names, values.len()) {
        (0, 0) if repeats == 0 => Some(Header::Likely("no cell of it recurs below")),
        (0, 0) => (stand_out <= repeats).then_some(Header::Unseen("a cell of the first row recurs below")),
        (_, 0) => (names >= repeats.max(1) + usize::from(repeats > 0))
            .then_some(Header::Clear("it has words above values")),
        (_, count) if are_years && count + names > 1 => {
            Some(Header::Clear("it has years above other numbers"))
        }
        (1.., _) if are_series => Some(Header::Clear("it has words and numbered columns")),
        (0, count) if are_series && (count > 2 && are_alone || stand_out > 0) => {
            Some(Header::Likely("it counts up evenly, unlike the rows"))
        }
        (0, _) if are_years && starts_with_word && body.len() > 2 => {
            Some(Header::Likely("it has a year above other numbers"))
        }
        (0, _) => (stand_out == 0 || repeats > 0)
            .then_some(Header::Unseen("the first row has values like the others")),
        (_, count) => {
            (names > count && starts_with_word).then_some(Header::Clear("it has words above values"))
        }
    }
}

#[inline]
fn is_year(cell: &str) -> bool {
    cell.parse::<u16>().is_ok_and(|year| (1700..2200).contains(&year))
}
