//! The settings for reading a file, and the steps of it.

use std::collections::HashSet;
use std::io::Read;
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;

use super::body::Body;
use super::head::Head;
use super::header::Header;
use super::rows::{Row, Splitter};
use super::text::Text;
use super::{foreign, separator, totals};
use crate::error::{Error, Result, within_limit};
use crate::files::Stream;
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::cell::number::Numeral;
use crate::tabular::cell::tidy;
use crate::tabular::cells::{Cells, Source};
use crate::tabular::notation::Marks;
use crate::tabular::schema::Form;
use crate::tabular::{Column, Table};

const MOST_COLUMNS: usize = 1 << 16;

/// The form of a CSV or TSV file. Whatever is not stated is worked out, as `docs/tables.md` describes. A column's
/// kind is stated on the [`Table`], which keeps the cells as they were written.
///
/// ```
/// use ravine::tabular::Csv;
///
/// let csv = Csv::default().header(true).decimal_mark(',').skip(2..=2).gap("-99");
/// let table = csv.read("2023;2024\nkg;kg\n1.234;5\n-99;6\n".as_bytes())?;
/// assert_eq!(table.column("2023")?.numbers()?, [Some(1234.0), None]);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Csv {
    separator: Option<char>,
    header: Option<bool>,
    decimal_mark: Option<char>,
    encoding: Option<String>,
    skipped: Vec<(Bound<usize>, Bound<usize>)>,
    comment: Option<String>,
    gaps: Gaps,
    keeps_totals: bool,
}

impl Csv {
    /// States the ASCII character between cells. A space stands for any run of spaces and tabs.
    #[inline]
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// States whether the first row, after any titles, names the columns.
    #[inline]
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// States the decimal mark, `.` or `,`.
    #[inline]
    pub fn decimal_mark(self, decimal_mark: char) -> Self {
        Self { decimal_mark: Some(decimal_mark), ..self }
    }

    /// States the encoding, by a name that browsers know, such as `windows-1252` or `shift_jis`. Otherwise it is
    /// UTF-8. A byte-order mark has the last word.
    #[inline]
    pub fn encoding(self, name: &str) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// Leaves out these lines too. They count from 1, as in an editor: `1..=3` for a title, or `40..` for a footer.
    pub fn skip(mut self, lines: impl RangeBounds<usize>) -> Self {
        self.skipped.push((lines.start_bound().cloned(), lines.end_bound().cloned()));
        self
    }

    /// Leaves out the lines that start with `mark`.
    #[inline]
    pub fn comment(self, mark: &str) -> Self {
        Self { comment: Some(mark.into()), ..self }
    }

    /// Adds a marker for a missing value, such as `unknown` or `-9999`.
    #[inline]
    pub fn gap(mut self, marker: &str) -> Self {
        self.gaps.stated.push(tidy(marker).into());
        self
    }

    /// States whether `NA`, `null` and their like are gaps among text, as they are by default. Among numbers and
    /// dates they can be nothing else.
    #[inline]
    pub fn usual_gaps(mut self, are_gaps: bool) -> Self {
        self.gaps.keeps_usual = !are_gaps;
        self
    }

    /// States whether to keep rows that look like the totals of the others. By default they are left out and noted.
    pub fn keep_totals(self, keeps_totals: bool) -> Self {
        Self { keeps_totals, ..self }
    }

    /// Reads a file.
    ///
    /// # Errors
    /// As for [`Table::open`], or if a setting is not valid.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.parse(Stream::open(path.as_ref())?)
    }

    /// Reads a stream. It fails in the same ways.
    pub fn read(&self, reader: impl Read) -> Result<Table> {
        self.parse(Stream::new("the table", reader)?)
    }

    /// Whether the line with this number, which starts `line`, is no part of the table.
    #[inline(always)]
    pub(super) fn leaves_out(&self, number: usize, line: &str) -> bool {
        self.skipped.iter().any(|lines| lines.contains(&number))
            || self
                .comment
                .as_ref()
                .is_some_and(|mark| line.trim_start_matches([' ', '\t']).starts_with(mark))
            || (number == 1 && separator_line(line).is_some())
    }

    #[inline]
    fn checked_encoding(&self) -> Result<&'static encoding_rs::Encoding> {
        let refuse = |needs| Error::unsupported(format!("{self:?}"), needs);
        if self.separator.is_some_and(|mark| !mark.is_ascii() || "\"\r\n".contains(mark)) {
            return Err(refuse("an ASCII separator that is no quote or line end"));
        } else if !matches!(self.decimal_mark, None | Some('.' | ',')) {
            return Err(refuse("'.' or ',' as the decimal mark"));
        } else if self.comment.as_deref() == Some("")
            || self.skipped.iter().any(|lines| lines.0 == Bound::Included(0))
        {
            return Err(refuse("a comment mark that is not empty, and lines that count from 1"));
        }
        encoding_rs::Encoding::for_label_no_replacement(
            self.encoding.as_deref().unwrap_or("utf-8").as_bytes(),
        )
        .ok_or_else(|| refuse("the name of an encoding, such as windows-1252"))
    }

    #[cfg_attr(not(debug_assertions), inline)]
    fn parse(&self, stream: Stream) -> Result<Table> {
        let (file, mut text) = (stream.name.clone(), Text::new(stream, self.checked_encoding()?));
        // Enough rows to guess from, even if they are long or come after many that are skipped.
        let has_sample = |text: &str| {
            let rows = text
                .lines()
                .zip(1..)
                .filter(|&(line, at)| !line.starts_with('#') && !self.leaves_out(at, line));
            rows.take(100).count() >= if text.len() < 1 << 20 { 100 } else { 4 } || text.len() > 1 << 23
        };
        while !text.has_ended && !has_sample(text.lines()) {
            text.extend()?;
        }
        let (separator, reason) = match (self.separator, separator_line(text.lines())) {
            (Some(stated), _) => (stated as u8, "as stated"),
            (None, Some(own)) => (own, "as the first line says"),
            (None, None) => match foreign::textual(text.lines())
                .filter(|_| self.skipped.is_empty() && self.comment.is_none())
            {
                Some(what) => return Err(Error::format(file, "a table as CSV or TSV", what)),
                None => separator::guess(self, &text)?,
            },
        };
        let (sample, _) = Splitter::new(self, separator, 1).sample(text.lines());
        within_limit(
            "columns in a table",
            MOST_COLUMNS,
            sample.iter().map(Row::len).max().unwrap_or(0) as u128,
        )?;
        let head = Head::of(&sample, self.header, separator, &self.gaps)
            .map_err(|(row, expected)| text.error(row.line, &expected, &row.shown()))?;
        let usual =
            [(b',', '.'), (b';', ',')].into_iter().find(|pair| pair.0 == separator).map(|pair| pair.1);
        let marks = Marks { stated: self.decimal_mark, shown: shown_mark(&sample, &head, usual), usual };
        drop(sample);

        let (grid, left_out) = Body::read(&mut text, Splitter::new(self, separator, 1), &head, separator)?;
        if grid.rows() == 0 {
            let advice = if head.header.is_there() {
                " below the header (use Csv::header(false) if it is one)"
            } else {
                ""
            };
            return Err(Error::format(file, format!("rows{advice}"), "none"));
        }
        let titles = head.titles.iter().filter(|title| !title.has_hash());
        let mut notes: Vec<_> =
            titles.map(|title| format!("line {} is a title: {}", title.line, title.shown())).collect();
        let header_line = head.names.as_ref().map(|names| names.line);
        notes.extend(
            header_line
                .filter(|_| matches!(head.header, Header::Likely(_)))
                .map(|line| format!("line {line} is taken for the header")),
        );
        let is_all_text = matches!(head.header, Header::Unseen(_)) && !head.are_wordy.contains(&false);
        notes.extend(is_all_text.then(|| format!("line {} is taken for a row", head.line)));
        notes.extend(left_out);
        let form = Form { file: file.clone(), encoding: text.encoding(), separator, reason, header_line };
        let columns =
            self.columns(&Arc::new(Source { grid: grid.finished(), file, marks }), &head, &mut notes);
        self.without_totals(Table { columns, header: head.header, form: Some(form), notes })
    }

    /// Names the columns, and leaves out those that are empty or that only number the rows.
    #[inline]
    fn columns(&self, source: &Arc<Source>, head: &Head, notes: &mut Vec<String>) -> Vec<Column> {
        let (gaps, first) = (Arc::new(self.gaps.clone()), usize::from(head.has_row_names));
        notes.extend(
            head.has_row_names.then(|| "the first column is not in the header, and names the rows".into()),
        );
        let given = |at: usize| head.names.as_ref().map(|names| tidy(names.cell(at - first)));
        let all: HashSet<_> = (first..head.width).filter_map(given).collect();
        let (mut columns, mut taken) = (Vec::with_capacity(head.width), HashSet::new());
        for at in first..head.width {
            let (cells, given) = (Cells::new(source, at), given(at));
            let is_nameless = given.as_ref().map_or(at >= head.needed, |name| name.is_empty());
            if is_nameless && cells.samples(str::is_empty).is_empty() {
                continue;
            }
            let wanted =
                given.filter(|_| !is_nameless).map_or_else(|| format!("column {}", at + 1), String::from);
            let is_free =
                |name: &String| !taken.contains(name) && (*name == wanted || !all.contains(name.as_str()));
            let others =
                [2, at + 1].into_iter().chain(head.width..).map(|count| format!("{wanted} ({count})"));
            let name = [wanted.clone()].into_iter().chain(others).find(is_free).expect("names without end");
            let column = Column::guessed(name.clone(), cells, gaps.clone());
            if at == 0 && is_nameless && head.width > 1 && is_whole(&column) {
                notes.push("the first column has no name and numbers the rows".into());
                continue;
            }
            notes.extend((name != wanted).then(|| format!("{wanted:?} is there again, as {name:?}")));
            taken.insert(name);
            columns.push(column);
        }
        columns
    }

    #[inline]
    fn without_totals(&self, mut table: Table) -> Result<Table> {
        let summaries = if self.keeps_totals { vec![] } else { totals::summaries(&table.columns)? };
        if let Some(line) = summaries.first().and_then(|&row| table.columns[0].cells.line(row)) {
            let others = if summaries.len() > 1 {
                format!(", and so do {} more", summaries.len() - 1)
            } else {
                String::new()
            };
            table.notes.push(format!(
                "line {line} sums up other rows{others} (Csv::keep_totals(true) keeps such rows)"
            ));
            table = table.subset(
                &(0..table.rows()).filter(|row| summaries.binary_search(row).is_err()).collect::<Vec<_>>(),
            )?;
            // Its label may have made text of a column.
            table.columns.iter_mut().for_each(|column| column.verdict = column.evidence().guess());
        }
        totals::blame_lines(&mut table.columns);
        Ok(table)
    }
}

/// Excel's way to state the separator.
#[inline]
fn separator_line(text: &str) -> Option<u8> {
    let [b's', b'e', b'p', b'=', separator, b'\n', ..] = text.as_bytes() else { return None };
    Some(*separator).filter(|separator| !b"\"\n".contains(separator))
}

/// The decimal mark that the first rows prove. One that does not go with the separator needs most of a column.
#[inline]
fn shown_mark(sample: &[Row], head: &Head, usual: Option<char>) -> Option<char> {
    let rows: Vec<&Row> = sample
        .iter()
        .filter(|row| row.line >= head.line)
        .take(20_000_usize.div_ceil(head.width.max(1)))
        .collect();
    let proves = |mark: char, column: usize| {
        let cells =
            rows.iter().map(|row| row.cell(column)).filter(|cell| !Gaps::default().among_values(cell));
        let numerals: Vec<Numeral> = cells.clone().filter_map(Numeral::of).collect();
        let proofs = numerals.iter().filter(|numeral| numeral.proof() == Some(mark)).count();
        let is_enough =
            proofs > 0 && mark == '.' && usual != Some(',') || 2 * proofs > numerals.len() || proofs >= 10;
        is_enough && 2 * numerals.len() > cells.count()
    };
    match ['.', ','].map(|mark| (0..head.width).any(|column| proves(mark, column))) {
        [true, false] => Some('.'),
        [false, true] => Some(','),
        _ => None,
    }
}

#[inline]
fn is_whole(column: &Column) -> bool {
    let (is_plain, mut are_whole) =
        (column.is_numeric().is_ok_and(|is_numeric| is_numeric) && column.unit().is_none(), true);
    is_plain && column.read(|number| are_whole &= number.fract() == 0.0).is_ok() && are_whole
}
