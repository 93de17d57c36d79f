//! Cutting text into rows of cells.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

/// One row of a file that is not blank.
pub(super) struct Row {
    pub line: u64,
    record: StringRecord,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.record.len()
    }

    #[inline]
    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub(super) fn cell(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or("").trim()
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
}

/// Takes out the spaces and tabs before cells, which would hide a quote from the CSV parser. Where the separator is a
/// space, each run of them becomes one space, and the `#` that NumPy puts before a header goes too.
#[inline]
pub(super) fn unindented(text: &str, separator: u8) -> Cow<'_, str> {
    #[derive(Clone, Copy, PartialEq)]
    enum Place {
        BeforeCell,
        Plain,
        InQuotes,
        AfterQuotes,
    }
    let (separator, is_spaced) = (char::from(separator), separator == b' ');
    let is_blank = |letter| letter == ' ' || (letter == '\t' && separator != '\t');
    if !is_spaced && !text.match_indices('"').any(|(at, _)| text[..at].ends_with(is_blank)) {
        return text.into();
    }
    let (mut kept, mut place) = (String::with_capacity(text.len()), Place::BeforeCell);
    for mut letter in text.strip_prefix("# ").filter(|_| is_spaced).unwrap_or(text).chars() {
        if is_spaced && place != Place::InQuotes && is_blank(letter) {
            letter = ' ';
        }
        if (place, letter) == (Place::BeforeCell, '\n') && kept.ends_with(' ') {
            kept.pop();
        }
        place = match (place, letter) {
            (Place::BeforeCell, _) if is_blank(letter) => continue,
            (Place::BeforeCell | Place::AfterQuotes, '"') => Place::InQuotes,
            (Place::InQuotes, '"') => Place::AfterQuotes,
            (Place::InQuotes, _) => Place::InQuotes,
            _ if letter == '\n' || letter == separator => Place::BeforeCell,
            _ => Place::Plain,
        };
        kept.push(letter);
    }
    kept.into()
}

/// `text` is [`unindented`], and ends its lines with `\n` alone.
#[inline]
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    let reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // The text is valid and the lengths are flexible, so no record is an error.
    let rows = reader.into_records().flatten().map(|record| {
        // The parser gives the place where it began to look, which is before any blank lines.
        let (line, byte) =
            record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let blank_lines = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        Row { line: line + blank_lines as u64, record }
    });
    rows.filter(|row| row.used() > 0)
}
