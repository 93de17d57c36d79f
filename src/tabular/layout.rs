//! Working out a file's separator, its titles and its header from its first rows.

use std::collections::HashSet;

use super::number::{Readings, is_missing};
use super::rows::{Row, rows, unindented};

/// The rows that the guesses rest on.
pub(super) const SAMPLE: usize = 200;

/// The most common number of cells, and how many rows have it. A longer row wins a tie, since titles are short.
#[inline]
pub(super) fn usual_length(rows: &[Row]) -> (usize, usize) {
    let count = |row: &Row| (row.len(), rows.iter().filter(|other| other.len() == row.len()).count());
    rows.iter().map(count).max_by_key(|&(len, count)| (count, len)).unwrap_or((0, 0))
}

/// The separator, or the rival of spaces if both fit.
#[inline]
pub(super) fn separator(text: &str) -> Result<u8, u8> {
    // Enough lines for a sample, even if some cells take several.
    let start = &text[..text.split_inclusive('\n').take(10 * SAMPLE).map(str::len).sum()];
    let sample = |separator| rows(&unindented(start, separator), separator).take(SAMPLE).collect::<Vec<_>>();
    let separator = marked_separator(start, |separator| usual_length(&sample(separator)));
    let (marked, spaced) = (sample(separator), sample(b' '));

    // Spaces also stand within names and numbers, so they must give even rows that cut no other separator's cells.
    let ([_, marked_body @ ..], [first, body @ ..]) = (&marked[..], &spaced[..]) else {
        return Ok(separator);
    };
    let (width, marked_width) = (first.len(), usual_length(&marked).0);
    if width == 1
        || body.iter().any(|row| row.len() != width)
        || words(&spaced).any(|word| word.contains(char::from(separator)))
    {
        return Ok(separator);
    }
    let has_numbers = body.iter().flat_map(Row::cells).any(|cell| Readings::of(cell).is_number());
    match (words(marked_body).count(), words(body).count()) {
        // `640 480` under a name of two words.
        (0, 0) if has_numbers && width > marked_width && first.cells().any(is_word) => Err(separator),
        // A phone number under a name of two words, or one stray space in place of a tab.
        (before, after) if after < before && separator == b'\t' && width == marked_width + 1 => {
            Err(separator)
        }
        (before, after) if after < before || (marked_width == 1 && width > 2 && has_numbers && after > 0) => {
            Ok(b' ')
        }
        _ => Ok(separator),
    }
}

/// The mark that gives the most rows of one length. A comma loses a tie, as it may be a decimal mark.
fn marked_separator(text: &str, usual_length: impl Fn(u8) -> (usize, usize)) -> u8 {
    // One name above numbers with commas in them is a single column.
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).take(SAMPLE);
    if lines.next().is_some_and(|first| is_word(first) && !first.contains([',', '|', '\t']))
        && lines.all(|line| !is_word(line))
    {
        return b';';
    }
    // Tabs that only ever follow another separator are there to align the cells.
    let tabs_align =
        text.rsplit('\t').skip(1).all(|before| before.is_empty() || before.ends_with([',', '|', ';']));
    let marks = [b',', b'|', b';'].into_iter().chain((!tabs_align).then_some(b'\t'));
    let splitting = marks.map(|mark| (usual_length(mark), mark)).filter(|&((len, _), _)| len > 1);
    splitting.max_by_key(|&((_, count), _)| count).map_or(b',', |(_, mark)| mark)
}

#[inline]
fn words(rows: &[Row]) -> impl Iterator<Item = &str> {
    rows.iter().flat_map(Row::cells).filter(|cell| is_word(cell))
}

#[inline]
fn is_word(cell: &str) -> bool {
    !is_missing(cell) && !Readings::of(cell).is_number()
}

/// Whether `first` names the columns of `body`, or `None` if that cannot be told.
#[inline]
pub(super) fn is_header(first: &Row, body: &[Row]) -> Option<bool> {
    if body.is_empty() {
        return Some(first.cells().all(|cell| cell.is_empty() || is_word(cell)));
    }
    // Rising years above columns that hold no years are names.
    let year = |cell: &str| cell.parse::<u16>().ok().filter(|year| (1700..2200).contains(year));
    let numeric = || first.cells().enumerate().filter(|(_, cell)| Readings::of(cell).is_number());
    let is_name = |(column, cell)| {
        year(cell).is_some() && 2 * body.iter().filter_map(|row| year(row.cell(column))).count() < body.len()
    };
    if numeric().count() >= 2
        && numeric().all(is_name)
        && numeric().map(|(_, cell)| year(cell)).is_sorted_by(|a, b| a < b)
    {
        return Some(true);
    }
    // A word above numbers speaks for a header, and a number above them against it.
    let (mut words, mut numbers, mut counts_columns) = (0, 0, true);
    let (mut repeats, mut stands_out) = (false, false);
    for (column, cell) in first.cells().enumerate().filter(|(_, cell)| !is_missing(cell)) {
        let below: Vec<&str> =
            body.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell)).collect();
        if let Some(number) = Readings::of(cell).point.or(Readings::of(cell).comma) {
            counts_columns &= number == numbers as f64;
            numbers += 1;
        } else if 2 * below.iter().filter(|cell| is_word(cell)).count() < below.len() {
            words += 1;
        } else if below.contains(&cell) {
            repeats = true;
        } else {
            stands_out |= below.len() >= 8 * below.iter().collect::<HashSet<_>>().len().max(1);
        }
    }
    match (words, numbers) {
        (0, 0) => Some(!repeats),
        (_, 0) if !repeats || words > 1 => Some(true),
        // Names such as pandas writes: 0, 1, 2 and so on.
        (_, 4..) if counts_columns => Some(true),
        (0, _) => (!stands_out).then_some(false),
        _ => (words > numbers).then_some(true),
    }
}

/// How many rows at the top are titles. `header` is what the user has said.
#[inline]
pub(super) fn titles(rows: &[Row], header: Option<bool>) -> usize {
    let width = usual_length(rows).0;
    // A spreadsheet pads a title with empty cells. Only above a header can that be told from a row with gaps.
    let most_used = rows.iter().map(Row::used).max().unwrap_or(0).min(width);
    let is_sparse =
        |row: &&Row| row.len() < most_used || (2 * row.filled() <= most_used && row.used() < most_used);
    let sparse = rows.iter().take_while(is_sparse).count();
    if let Some((first, body)) = rows[sparse..].split_first()
        && header != Some(false)
        && first.cells().any(is_word)
        && is_header(first, body) == Some(true)
    {
        return sparse;
    }
    rows.iter().take_while(|row| row.len() == 1 && width > 1 && is_word(row.cell(0))).count()
}
