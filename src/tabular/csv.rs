//! Reading CSV and TSV files.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::column::{Cells, Column, Origin};
use super::layout::{self, SAMPLE};
use super::number::Readings;
use super::rows::{Row, rows, unindented};
use super::table::Table;
use crate::error::{Error, Result, within_limit};
use crate::files::Content;

const MOST_COLUMNS: usize = 1 << 16;

/// The form of a CSV or TSV file. Whatever is not stated is worked out, as `docs/tables.md` describes.
///
/// ```
/// use ravine::tabular::Csv;
///
/// let table = Csv::default().header(true).decimal_mark(',').read("2023;2024\n1.234;5\n".as_bytes())?;
/// assert_eq!(table.column("2023")?.numbers()?, [Some(1234.0)]);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Csv {
    separator: Option<char>,
    header: Option<bool>,
    decimal_mark: Option<char>,
}

impl Csv {
    /// States the ASCII character between cells. A space stands for any run of spaces and tabs.
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// States whether the first row, after any titles, names the columns.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// States the decimal mark, `.` or `,`.
    pub fn decimal_mark(self, decimal_mark: char) -> Self {
        Self { decimal_mark: Some(decimal_mark), ..self }
    }

    /// Reads a file.
    ///
    /// # Errors
    /// As for [`Table::open`]. There may be at most 65,536 columns.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Table> {
        self.parse(&Content::open(path.as_ref())?)
    }

    /// Reads a stream. It fails in the same ways.
    pub fn read(self, reader: impl Read) -> Result<Table> {
        self.parse(&Content::read("the table", reader)?)
    }

    #[cfg_attr(not(debug_assertions), inline)]
    fn parse(self, content: &Content) -> Result<Table> {
        let is_ascii = self.separator.is_none_or(|letter| letter.is_ascii());
        if !is_ascii || !matches!(self.decimal_mark, None | Some('.' | ',')) {
            let needs = "an ASCII separator, and '.' or ',' as the mark";
            return Err(Error::unsupported(format!("{self:?}"), needs));
        }
        let text = content.text()?;
        let has_returns = text.contains('\r');
        let text = if has_returns { Cow::from(text.replace("\r\n", "\n").replace('\r', "\n")) } else { text };
        // Excel's way to state the separator. The end of that line stays, so that the others keep their numbers.
        let (stated, text) = match text.as_bytes() {
            [b's', b'e', b'p', b'=', separator, b'\n', ..] => (Some(*separator), &text[5..]),
            _ => (None, &*text),
        };
        let stated = self.separator.map(|letter| letter as u8).or(stated);
        let separator = stated.map_or_else(|| layout::separator(text), Ok).map_err(|rival| {
            let both = format!("cells that fit both ' ' and {:?}", char::from(rival));
            content.error("a clear separator (set it with Csv::separator)", both)
        })?;
        let text = unindented(text, separator);
        let mut rows = rows(&text, separator);
        let mut sample: Vec<Row> = rows.by_ref().take(SAMPLE).collect();
        let longest = sample.iter().map(Row::len).max().unwrap_or(0);
        within_limit("columns in a table", MOST_COLUMNS, longest as u128)?;

        let mut reader = Reader { form: self, content, separator, notes: Vec::new() };
        let (header, width) = reader.take_head(&mut sample)?;
        let (cells, lines) = reader.body(sample.into_iter().chain(rows), width)?;
        let columns = reader.columns(header.as_ref(), cells, lines)?;
        Ok(Table { columns, is_unnamed: header.is_none(), notes: reader.notes })
    }
}

/// One file as it is read, with notes on what has been left out or guessed.
struct Reader<'a> {
    form: Csv,
    content: &'a Content,
    separator: u8,
    notes: Vec<String>,
}

impl Reader<'_> {
    fn refuse(&self, row: &Row, expected: &str, found: String) -> Error {
        Error::format(format!("{}, line {}", self.content.name, row.line), expected, found)
    }

    /// Takes the titles and any header off the first rows. Returns the header and the number of columns.
    #[inline]
    fn take_head(&mut self, sample: &mut Vec<Row>) -> Result<(Option<Row>, usize)> {
        let stated = self.form.header;
        let titles = sample.drain(..layout::titles(sample, stated));
        self.notes.extend(titles.map(|row| format!("line {} is a title: {:.60?}", row.line, row.cell(0))));
        let (first, body) =
            sample.split_first().ok_or_else(|| self.content.error("rows of a table", "none"))?;
        let has_header = stated.or_else(|| layout::is_header(first, body)).ok_or_else(|| {
            let expected =
                "either a header or a row like the others (correct it, or say which it is with Csv::header)";
            self.refuse(first, expected, format!("{:?}", first.cells().take(12).collect::<Vec<_>>()))
        })?;
        if !has_header {
            return Ok((None, layout::usual_length(sample).0));
        }
        if stated.is_none() && !body.iter().flat_map(Row::cells).any(|cell| Readings::of(cell).is_number()) {
            self.notes.push(format!("line {} is taken for the header", first.line));
        }
        // Separators at the ends of lines make no columns.
        let width = first.used().max(body.iter().map(Row::used).max().unwrap_or(0).min(first.len()));
        Ok((Some(sample.remove(0)), width))
    }

    /// Each column's cells, and each row's line.
    #[inline]
    fn body(&mut self, rows: impl Iterator<Item = Row>, width: usize) -> Result<(Vec<Cells>, Vec<u64>)> {
        let (mut cells, mut lines) = (vec![Cells::default(); width], Vec::new());
        let (mut next_line, mut first_blank) = (0, None);
        for row in rows {
            self.check_row(&row, width)?;
            cells.iter_mut().zip(row.cells()).for_each(|(column, cell)| column.push(cell));
            if !lines.is_empty() && row.line > next_line {
                first_blank.get_or_insert(next_line);
            }
            next_line = row.line + 1 + row.cells().map(|cell| cell.matches('\n').count() as u64).sum::<u64>();
            lines.push(row.line);
        }
        if lines.is_empty() {
            return Err(self.content.error("rows below the header", "none"));
        }
        self.notes.extend(first_blank.map(|first| format!("blank rows, first at line {first}")));
        Ok((cells, lines))
    }

    #[inline]
    fn check_row(&self, row: &Row, width: usize) -> Result<()> {
        let separator = char::from(self.separator);
        if row.len() < width || row.used() > width {
            let found = format!("{}, starting with {:.60?}", row.len(), row.cell(0));
            return Err(self.refuse(row, &format!("{width} cells separated by {separator:?}"), found));
        }
        // An unclosed quote swallows the lines below it.
        let holds_rows =
            |cell: &&str| cell.lines().skip(1).any(|line| line.split(separator).count() >= width.max(2));
        row.cells().find(holds_rows).map_or(Ok(()), |long| {
            Err(self.refuse(row, "a closing quote", format!("other rows within the cell {long:.60?}")))
        })
    }

    /// Names the columns, and leaves out those that are empty or that only number the rows.
    #[inline]
    fn columns(&mut self, header: Option<&Row>, cells: Vec<Cells>, lines: Vec<u64>) -> Result<Vec<Column>> {
        let origin = Arc::new(Origin { file: self.content.name.clone(), lines });
        let (width, numbers) = (cells.len(), self.numbers(&cells));
        let (mut columns, mut names) = (Vec::new(), HashSet::new());
        for (at, (cells, (decimal_mark, numbers))) in cells.into_iter().zip(numbers).enumerate() {
            let given = header.map(|header| header.cell(at));
            if given.map_or(at + 1 == width, str::is_empty) && cells.iter().all(str::is_empty) {
                continue;
            }
            if (at, given) == (0, Some(""))
                && numbers.iter().all(|n| n.fract() == 0.0)
                && cells.iter().collect::<HashSet<_>>().len() == numbers.len()
            {
                self.notes.push("the first column has no name and numbers the rows".into());
                continue;
            }
            let name = given
                .filter(|name| !name.is_empty())
                .map_or_else(|| format!("column {}", at + 1), String::from);
            if !names.insert(name.clone()) {
                let problem = format!("is in the header of {} twice", origin.file);
                return Err(Error::Column { name, problem });
            }
            let origin = origin.clone();
            columns.push(Column { name, cells: Some(cells), numbers, decimal_mark, is_text: false, origin });
        }
        Ok(columns)
    }

    /// Each column's decimal mark, and its cells as numbers or NaN. The mark is the one that most of its cells prove,
    /// or else the one that the whole file proves.
    #[inline]
    fn numbers(&self, columns: &[Cells]) -> Vec<(Option<char>, Vec<f64>)> {
        let readings: Vec<Vec<Readings>> =
            columns.iter().map(|cells| cells.iter().map(Readings::of).collect()).collect();
        let proofs = |column: &[Readings]| {
            ['.', ','].map(|mark| column.iter().filter(|cell| cell.proof() == Some(mark)).count())
        };
        let own: Vec<Option<char>> = (readings.iter().map(|column| match proofs(column) {
            [0, 0] => None,
            // Words with a few numbers among them prove nothing.
            _ if 2 * column.iter().filter(|cell| cell.is_number()).count() < column.len().min(20) => None,
            [points, commas] => Some(if points >= commas { '.' } else { ',' }),
        }))
        .collect();
        let common = match ['.', ','].map(|mark| own.contains(&Some(mark))) {
            [true, false] => Some('.'),
            [false, true] => Some(','),
            _ => None,
        };
        let read = |mark: Option<char>, cell: Readings| match (mark, cell.point, cell.comma) {
            (Some('.'), point, _) => point,
            (Some(_), _, comma) => comma,
            // With nothing to go on, 1.234 is small, except between semicolons. 1,234 stays unclear.
            (None, Some(point), Some(comma)) => {
                (point == comma || (point.abs() < comma.abs() && self.separator != b';')).then_some(point)
            }
            (None, point, comma) => point.or(comma),
        };
        let column = |(cells, own): (Vec<Readings>, Option<char>)| {
            let mark = self.form.decimal_mark.or(own).or(common);
            (mark, cells.into_iter().map(|cell| read(mark, cell).unwrap_or(f64::NAN)).collect())
        };
        readings.into_iter().zip(own).map(column).collect()
    }
}
