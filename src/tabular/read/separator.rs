//! Working out what parts a file's cells, from its first rows.

use super::csv::Csv;
use super::header::Sort;
use super::rows::{Row, Splitter, usual_length};
use super::text::Text;
use crate::error::Result;
use crate::tabular::cell::number::Numeral;

/// In the order of preference. A tab seldom stands within a cell, and RFC 4180 has the comma.
const MARKS: [u8; 4] = *b"\t,;|";

/// The first rows, as one separator cuts them.
struct Trial {
    separator: u8,
    /// Without what may be comments.
    rows: Vec<Row>,
    width: usize,
    /// The share of the rows that have another length, or quotes out of place, in thousandths.
    flaws: usize,
}

impl Trial {
    #[inline]
    fn new(csv: &Csv, text: &str, separator: u8) -> Self {
        let (mut rows, is_cut_short) = Splitter::new(csv, separator, 1).sample(text);
        let width = usual_length(&rows);
        let is_comment = |row: &Row| row.has_hash() && (row.len() != width || separator == b' ');
        if !rows.iter().all(is_comment) {
            rows.retain(|row| !is_comment(row));
        }
        let flaws = rows.iter().map(|row| usize::from(row.len() != width) + usize::from(row.has_stray_quote));
        let flaws = 1000 * (flaws.sum::<usize>() + usize::from(is_cut_short)) / rows.len().max(1);
        Self { separator, rows, width, flaws }
    }

    #[inline]
    fn splits(&self) -> bool {
        self.flaws < 1000
            && 2 * self.rows.iter().filter(|row| row.len() > 1).count() >= self.rows.len().max(1)
    }

    /// The cells of the usual rows below the first of them, or of that one alone.
    #[inline]
    fn body(&self) -> impl Iterator<Item = &str> {
        let rows = self.rows.iter().filter(|row| row.len() == self.width);
        rows.clone()
            .skip(usize::from(rows.count() > 1 && self.rows[0].len() == self.width))
            .flat_map(Row::cells)
    }

    #[inline]
    fn count(&self, sorts: &[Sort]) -> usize {
        self.body().filter(|cell| sorts.contains(&Sort::of(cell))).count()
    }

    /// The cells that another separator would cut. Prose has a space after its commas, and numbers have their own.
    #[inline]
    fn uncut(&self) -> usize {
        let is_mark = |pair: &[u8]| pair[0] == b'"' || (MARKS.contains(&pair[0]) && pair[1] != b' ');
        let is_uncut = |cell: &&str| cell.as_bytes().windows(2).any(is_mark) && Numeral::of(cell).is_none();
        self.rows.iter().flat_map(Row::cells).filter(is_uncut).count()
    }
}

/// The separator, and the reason for it.
#[inline]
pub(super) fn guess(csv: &Csv, text: &Text) -> Result<(u8, &'static str)> {
    let sample = text.lines();
    // Tabs that only ever follow another separator are there to align the cells.
    let tabs_align =
        || sample.rsplit('\t').skip(1).all(|before| before.is_empty() || before.ends_with([',', ';', '|']));
    let occurs =
        |&mark: &u8| mark == b',' || (sample.as_bytes().contains(&mark) && !(mark == b'\t' && tabs_align()));
    let trials: Vec<Trial> =
        MARKS.into_iter().filter(occurs).map(|mark| Trial::new(csv, sample, mark)).collect();
    let commas = trials.iter().find(|trial| trial.separator == b',').expect("commas are always tried");
    let fewest = trials.iter().filter(|trial| trial.splits()).map(|trial| trial.flaws).min();
    let even: Vec<_> = trials.iter().filter(|trial| trial.splits() && Some(trial.flaws) == fewest).collect();
    let best = if even.len() > 1 {
        even.iter().copied().min_by_key(|trial| trial.uncut())
    } else {
        even.first().copied()
    };

    let lines = Trial::new(csv, sample, 0);
    if best.is_none_or(|best| b",\t".contains(&best.separator))
        && sample.contains([' ', '\t'])
        && let Some(reason) = spaces(&Trial::new(csv, sample, b' '), best, &lines, text)?
    {
        return Ok((b' ', reason));
    }
    let Some(best) = best else { return Ok((b',', "there is one column")) };
    let [first, second, ..] = &best.rows[..] else { return Ok((best.separator, "it parts the only row")) };
    if first.len() == 1 && second.line == first.line + 1 {
        if best.separator == b',' && lines.count(&[Sort::Word]) == 0 {
            return Ok((b';', "there is one column, whose numbers have commas"));
        }
        let has_values = best.count(&[Sort::Number, Sort::Amount, Sort::Date]) > 0;
        if !has_values && !first.starts_with_quote && commas.flaws == 0 && commas.width == 1 {
            return Ok((b',', "there is one name above text, so there is one column"));
        }
    }
    Ok((
        best.separator,
        if even.len() > 1 { "it leaves the fewest cells uncut" } else { "it gives the most even rows" },
    ))
}

/// Spaces also stand within names, dates and numbers, so they must make numbers of what would otherwise be text.
#[inline]
fn spaces(
    spaced: &Trial,
    marked: Option<&Trial>,
    lines: &Trial,
    text: &Text,
) -> Result<Option<&'static str>> {
    let (rival, Some(first)) = (marked.unwrap_or(lines), spaced.rows.first()) else { return Ok(None) };
    let separator = marked.map_or(',', |marked| char::from(marked.separator));
    let refuse = |expected: &str, found: &str| Err(text.error(first.line, expected, found));
    let unclear = format!("a clear separator (use Csv::separator(' ') or Csv::separator({separator:?}))");
    let cuts_cells = spaced.body().any(|cell| cell.contains(',') && Numeral::of(cell).is_none());
    let cuts_quotes = marked.is_some_and(|marked| marked.flaws == 0) && spaced.flaws > 0;
    // A phone number under its name.
    let is_padded = |cell: &str| cell.len() > 1 && cell.starts_with('0') && cell.parse::<u64>().is_ok();
    if spaced.width < 2
        || (marked.is_some() && cuts_cells)
        || cuts_quotes
        || (first.len() == 1 && spaced.body().any(is_padded))
    {
        return Ok(None);
    }
    let (numbers, words) = (spaced.count(&[Sort::Number]), spaced.count(&[Sort::Word]));
    let (words_before, body) =
        (rival.count(&[Sort::Word]), spaced.rows.iter().skip_while(|row| row.len() != spaced.width));
    let is_even = body.clone().all(|row| row.len() == spaced.width);
    if words_before == 0 {
        // `640 480` under a name of two words.
        let is_named = first.len() == spaced.width
            && (spaced.width > 2 || first.cells().any(|cell| Sort::of(cell) == Sort::Word));
        let fits_both = is_even && is_named && spaced.width > rival.width && numbers == spaced.body().count();
        return if fits_both { refuse(&unclear, &first.shown()) } else { Ok(None) };
    }
    if numbers > words && (words < words_before || marked.is_none() && spaced.width > 3) {
        // A phone number under a name of two words, or one stray space in place of a tab.
        let is_tabbed = marked.is_some_and(|tabs| tabs.separator == b'\t' && tabs.flaws == 0);
        if is_tabbed && (!is_even || first.len() != spaced.width) {
            return Ok(None);
        }
        if is_tabbed && spaced.width == rival.width + 1 {
            return refuse(&unclear, &first.shown());
        }
        if marked.is_none() || is_even {
            return Ok(Some("runs of spaces part numbers"));
        }
    }
    if marked.is_some_and(|marked| marked.separator == b',' || marked.flaws == 0 && words >= words_before) {
        return Ok(None);
    }
    let is_aligned =
        2 * lines.body().filter(|line| line.matches("  ").count() > 0).count() > lines.rows.len();
    let is_named = first.len() == spaced.width || first.starts_with_quote || first.has_hash() || is_aligned;
    // A word and a whole number, as in `Pixel 7`, make one name.
    let has_numbers = numbers > 0
        && (spaced.width > 2
            || spaced.body().any(|cell| Numeral::of(cell).is_some_and(|n| n.has_fraction())));
    if is_even && is_named && (first.starts_with_quote && first.len() > 1 || has_numbers || is_aligned) {
        return Ok(Some("runs of spaces give even rows"));
    }
    if marked.is_none() && is_aligned && numbers > 0 {
        let found =
            "columns lined up by spaces, with spaces or gaps in their cells: not a table that we read";
        return refuse("cells that a separator parts (quote them, or save the table as CSV)", found);
    }
    Ok(None)
}
