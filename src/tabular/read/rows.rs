//! Cutting text into rows of cells. All that is within quotes is left to the `csv` crate's parser.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr, memchr2};

use super::csv::Csv;
use crate::tabular::cells::quoted;
use crate::tabular::grid::Grid;
use crate::tabular::shape::PADDING;

/// Lets a row be read in whole words. It holds no separator.
const FILLER: &str = match str::from_utf8(&[b'\n'; 64]) {
    Ok(filler) => filler,
    Err(_) => unreachable!(),
};

#[derive(Clone, Default)]
pub(super) struct Row {
    pub line: usize,
    /// The cells, with one byte after each, and then a filler.
    text: String,
    ends: Vec<u32>,
    pub starts_with_quote: bool,
    /// Whether a quoted cell goes on after its closing quote. Such a cell stays as it was typed.
    pub has_stray_quote: bool,
}

impl Row {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub(super) fn store(&self, grid: &mut Grid, are_wordy: &[bool]) {
        grid.set_row(&self.text, &self.ends, are_wordy);
    }

    /// Appends text without quotes, and marks its separators. It finds them 64 bytes at a time, since the processor
    /// cannot foresee where a cell ends.
    #[inline(always)]
    fn append(&mut self, plain: &str, separator: u8) {
        const ONES: u64 = u64::MAX / 255;
        let start = self.text.len();
        self.text.push_str(plain);
        self.text.push_str(FILLER);
        let bytes = &self.text.as_bytes()[start..];
        for first in (0..plain.len()).step_by(64) {
            let words = bytes[first..first + 64].as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            let mut marks = words.rev().fold(0, |marks, word| {
                let differences = word ^ (u64::from(separator) * ONES);
                let equal = !(differences | ((differences & (0x7f * ONES)) + 0x7f * ONES)) >> 7 & ONES;
                marks << 8 | equal.wrapping_mul(0x0102_0408_1020_4080) >> 56
            });
            self.ends.extend((0..marks.count_ones()).map(|_| {
                let at = marks.trailing_zeros();
                marks &= marks - 1;
                (start + first) as u32 + at
            }));
        }
        self.text.truncate(start + plain.len());
    }

    /// As [`append`](Self::append), where any run of spaces and tabs is one separator.
    #[inline]
    fn append_spaced(&mut self, plain: &str) {
        for (at, word) in plain.split([' ', '\t']).enumerate() {
            if at > 0 && self.text.len() > self.cell_start() {
                self.end_cell();
            }
            self.text.push_str(word);
        }
    }

    #[inline]
    fn cell_start(&self) -> usize {
        self.ends.last().map_or(0, |&end| end as usize + 1)
    }

    #[inline]
    fn end_cell(&mut self) {
        self.ends.push(self.text.len() as u32);
        self.text.push(' ');
    }

    #[inline]
    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    #[inline]
    pub(super) fn cell(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        self.text[column.checked_sub(1).map_or(0, |left| self.ends[left] as usize + 1)..end as usize]
            .trim_start_matches('\u{feff}')
            .trim()
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub(super) fn used(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    #[inline]
    pub(super) fn filled(&self) -> usize {
        self.cells().filter(|cell| !cell.is_empty()).count()
    }

    /// Whether it may be a comment.
    #[inline]
    pub(super) fn has_hash(&self) -> bool {
        !self.starts_with_quote && self.text.trim_start().starts_with('#')
    }

    #[inline]
    pub(super) fn without_first(&self) -> Self {
        let first = self.ends.first().map_or(0, |end| end + 1);
        let ends = self.ends.iter().skip(1).map(|end| end - first).collect();
        Self { text: self.text[first as usize..].into(), ends, ..*self }
    }

    /// For a message.
    #[inline]
    pub(super) fn shown(&self) -> String {
        quoted(self.text.trim_end_matches([',', ';', '\t', ' ', '\n']))
    }
}

/// What stands at the start of a text.
#[derive(PartialEq)]
pub(super) enum Next {
    Row,
    /// A line that the user has said to leave out.
    Skipped,
    Nothing,
    /// A row with a quote that the text does not close.
    OpenQuote,
    /// A row with a quote that seems to be closed only by one that opens a cell further down.
    MisplacedQuote,
}

pub(super) struct Splitter<'a> {
    csv: &'a Csv,
    separator: u8,
    /// Where the next row starts.
    pub line: usize,
    parser: Reader,
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    #[inline]
    pub(super) fn new(csv: &'a Csv, separator: u8, line: usize) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        Self { csv, separator, line, parser, unquoted: Vec::new() }
    }

    /// Takes the first row off `text`, whose lines all end with `\n`.
    #[inline]
    pub(super) fn next(&mut self, text: &mut &str, row: &mut Row) -> Next {
        if text.is_empty() {
            return Next::Nothing;
        }
        (row.line, row.starts_with_quote, row.has_stray_quote) = (self.line, false, false);
        if self.csv.leaves_out(self.line, text) {
            (*text, self.line) = (text.split_once('\n').map_or("", |(_, rest)| rest), self.line + 1);
            return Next::Skipped;
        }
        row.text.clear();
        row.ends.clear();
        let (mut rest, mut lines, is_spaced) = (*text, 1, self.separator == b' ');
        loop {
            let stop = memchr2(b'\n', b'"', rest.as_bytes()).expect("every line has an end");
            let plain = take(&mut rest, stop);
            if is_spaced {
                row.append_spaced(plain);
            } else if !plain.is_empty() {
                row.append(plain, self.separator);
            }
            let start = row.cell_start();
            if let Some(next) = rest.strip_prefix('\n') {
                if !is_spaced || row.text.len() > start || row.ends.is_empty() {
                    row.end_cell();
                }
                rest = next;
                break;
            }
            // A quote within a cell is a letter like any other. Spaces before one would hide it from the parser.
            if !row.text.as_bytes()[start..].trim_ascii().is_empty() {
                row.text.push_str(take(&mut rest, 1));
                continue;
            }
            row.starts_with_quote |= row.ends.is_empty();
            let Some((length, cell)) = self.quoted(rest) else { return Next::OpenQuote };
            let typed = take(&mut rest, length);
            let inner_lines = memchr(b'\n', typed.as_bytes()).map_or(0, |_| typed.matches('\n').count());
            if cell.is_none() && inner_lines > 0 {
                return Next::MisplacedQuote;
            }
            (lines, row.has_stray_quote) = (lines + inner_lines, row.has_stray_quote || cell.is_none());
            row.text.push_str(cell.unwrap_or(typed));
            row.ends.push(row.text.len() as u32);
            row.text.push(char::from(self.separator));
            if take(&mut rest, 1) == "\n" {
                break;
            }
        }
        row.text.push_str(&FILLER[..PADDING]);
        (*text, self.line) = (rest, self.line + lines);
        Next::Row
    }

    /// The length of the quoted cell that starts `text`, and its content if its quotes are in order.
    #[inline]
    fn quoted(&mut self, text: &str) -> Option<(usize, Option<&str>)> {
        if self.unquoted.len() < text.len() {
            self.unquoted.resize(text.len(), 0);
        }
        self.parser.reset();
        let (result, read, written) = self.parser.read_field(text.as_bytes(), &mut self.unquoted);
        let ReadFieldResult::Field { .. } = result else { return None };
        let typed = &text[..read - 1];
        let after = typed.len() - typed.trim_ascii_end().len();
        let cell = str::from_utf8(&self.unquoted[..written.saturating_sub(after)]).ok()?;
        let quotes = memchr::memchr_iter(b'"', cell.as_bytes()).count();
        let is_in_order = typed.trim_ascii_end().ends_with('"') && typed.len() == written + 2 + quotes;
        Some((typed.len(), is_in_order.then_some(cell)))
    }

    /// The first rows of `text` that are not blank, and whether a quote ended them.
    #[inline]
    pub(super) fn sample(mut self, mut text: &str) -> (Vec<Row>, bool) {
        let (mut rows, mut row, mut counted) = (Vec::new(), Row::default(), 0);
        while counted < 200 {
            match self.next(&mut text, &mut row) {
                Next::Row if row.used() > 0 => {
                    counted += usize::from(!row.has_hash());
                    rows.push(row.clone());
                }
                Next::Row | Next::Skipped => {}
                end => return (rows, end == Next::MisplacedQuote),
            }
        }
        (rows, false)
    }
}

#[inline(always)]
fn take<'a>(text: &mut &'a str, bytes: usize) -> &'a str {
    let (first, rest) = text.split_at(bytes);
    *text = rest;
    first
}

/// The most common number of cells among rows that are no comments. Later rows win a tie, as titles come first.
#[inline]
pub(super) fn usual_length(rows: &[Row]) -> usize {
    let has_others = rows.iter().any(|row| !row.has_hash());
    let lengths: Vec<usize> =
        rows.iter().filter(|row| !(has_others && row.has_hash())).map(Row::len).collect();
    let count = |length: &usize| (lengths.iter().filter(|other| *other == length).count(), *length > 1);
    lengths.iter().copied().max_by_key(count).unwrap_or(0)
}
