//! Rows that sum up the others, and lines that are no rows at all.

use super::head::Sort;
use crate::error::{Error, Result};
use crate::tabular::cells::{Doubt, quoted};
use crate::tabular::{Column, Kind};

const TOTALS: [&str; 10] =
    ["total", "totals", "subtotal", "sum", "summe", "gesamt", "insgesamt", "totale", "totaal", "合计"];
const STATISTICS: [&str; 12] = [
    "mean",
    "average",
    "avg",
    "mittelwert",
    "all",
    "overall",
    "median",
    "min",
    "max",
    "std",
    "stdev",
    "count",
];

#[inline]
fn has_word(cell: &str, words: &[&str]) -> bool {
    let is_listed = |word: &str| words.iter().any(|listed| listed.eq_ignore_ascii_case(word));
    cell.len() <= 32 && cell.split([' ', ':', '-', '.', '*']).any(is_listed)
}

/// The rows of sums or means. It takes a word such as `Total` or the last place to suspect a row, and arithmetic to
/// convict it.
#[inline]
pub(super) fn summaries(columns: &[Column]) -> Result<Vec<usize>> {
    let Some(cells) = columns.first().map(|column| &column.cells).filter(|cells| cells.len() > 3) else {
        return Ok(vec![]);
    };
    let last = cells.len() - 1;
    let is_numeric = |column: &&Column| column.kind().is_ok_and(|kind| kind == Kind::Numbers);
    let (numeric, others): (Vec<&Column>, Vec<&Column>) = columns.iter().partition(is_numeric);
    let mut suspects: Vec<(usize, String)> =
        others.iter().take(3).flat_map(|column| labelled(column)).collect();
    suspects.sort();
    suspects.dedup_by_key(|suspect| suspect.0);
    // Statistics stand only at the end. Elsewhere their names are ordinary categories.
    let at_end =
        suspects.iter().rev().zip((0..=last).rev()).take_while(|(suspect, row)| suspect.0 == *row).count();
    let is_total = |label: &str| has_word(label, &TOTALS);
    if suspects[..suspects.len() - at_end].iter().any(|(_, label)| !is_total(label))
        || at_end > last.min(20) / 2
    {
        suspects.retain(|(_, label)| is_total(label));
    }
    if suspects.is_empty() {
        let needed = numeric.len().div_ceil(2).max(2);
        let is_sum = numeric.iter().filter(|column| ends_far_out(column)).count() >= needed
            && agreeing(&numeric, &[last])?[0][0] >= needed;
        return Ok(if is_sum { vec![last] } else { vec![] });
    }
    let rows: Vec<usize> = suspects.iter().map(|suspect| suspect.0).collect();
    let agreeing = agreeing(&numeric, &rows)?;
    let is_proven = |at: usize| agreeing[at][0] > 0 && 3 * agreeing[at][0] >= agreeing[at][1];
    let Some(open) = (0..rows.len()).find(|&at| !is_proven(at)) else { return Ok(rows) };
    let is_tail = rows[0] + rows.len() == last + 1 && rows.len() <= last.min(20) / 2 + 1;
    if is_tail && !numeric.is_empty() && (rows.len() > 1 || is_total(&suspects[open].1)) {
        let line = cells.line(rows[0]).unwrap_or_default();
        let advice =
            format!("use Csv::skip({line}..) if it sums up the others, or else Csv::keep_totals(true)");
        let place = format!("{}, line {line}", cells.source.file);
        return Err(Error::format(
            place,
            format!("a row like the others ({advice})"),
            quoted(&suspects[0].1),
        ));
    }
    Ok((0..rows.len()).filter(|&at| rows[at] == last && is_proven(at)).map(|at| rows[at]).collect())
}

#[inline]
fn labelled(column: &Column) -> Vec<(usize, String)> {
    let (cells, mut buffer) = (&column.cells, String::new());
    let mut is_label = |row| {
        let text = cells.text(row, &mut buffer);
        has_word(text, &TOTALS) || (text.len() <= 12 && has_word(text, &STATISTICS))
    };
    // A table with subtotals has one at its start or its end too, so most need no full search.
    let is_near_end = |&row: &usize| row < 2 || row + 20 > cells.len();
    if !(0..cells.len()).filter(is_near_end).any(&mut is_label) {
        return Vec::new();
    }
    let is_suspect = |&row: &usize| is_label(row);
    (0..cells.len()).filter(is_suspect).map(|row| (row, cells.owned_text(row))).collect()
}

/// Whether the last number is larger than the first ones, as a sum would be.
#[inline]
fn ends_far_out(column: &Column) -> bool {
    let last = column.cells.len() as u32 - 1;
    let values = column.with_rows(&(0..last.min(30)).chain([last]).collect()).values().unwrap_or_default();
    values
        .split_last()
        .is_some_and(|(last, first)| !last.is_nan() && !first.iter().any(|x| x.abs() >= last.abs()))
}

/// For each of the sorted `rows`: in how many columns it is the sum or the mean of all other rows, or of those since
/// the one before, and in how many it has a number.
#[inline]
fn agreeing(columns: &[&Column], rows: &[usize]) -> Result<Vec<[usize; 2]>> {
    let mut counts = vec![[0; 2]; rows.len()];
    for column in columns {
        // Sums with their counts: of the rows since the last suspect, and of all.
        let (mut run, mut all, mut claims, mut row) = ((0.0, 0.0), (0.0, 0.0), Vec::new(), 0);
        let (mut least, mut most) = (f64::MAX, f64::MIN);
        column.read(|value| {
            if rows.get(claims.len()) == Some(&row) {
                claims.push((value, std::mem::take(&mut run)));
            } else if !value.is_nan() {
                (run, all) = ((run.0 + value, run.1 + 1.0), (all.0 + value, all.1 + 1.0));
                (least, most) = (least.min(value), most.max(value));
            }
            row += 1;
        })?;
        for (&(claim, run), count) in claims.iter().zip(&mut counts).filter(|_| least < most) {
            // Both the parts and the result may have been rounded.
            let is_near = |exact: f64, scale: f64| (claim - exact).abs() <= 2e-3 * scale;
            let agrees = |(sum, count): (f64, f64)| {
                count > 1.0
                    && (is_near(sum, sum.abs())
                        || is_near(sum / count, (most - least).min(sum.abs() / count)))
            };
            *count =
                [count[0] + usize::from(agrees(run) || agrees(all)), count[1] + usize::from(!claim.is_nan())];
        }
    }
    Ok(counts)
}

/// A word among numbers is seldom a gap if the rest of its row has no value either: it is a line of units, a remark
/// or another header. Then the advice is to skip it.
#[inline]
pub(super) fn blame_lines(columns: &mut [Column]) {
    let mut blamed = std::collections::BTreeMap::new();
    for at in 0..columns.len() {
        let Err(Doubt { row, .. }) = columns[at].verdict else { continue };
        if blamed.len() < 20 && !blamed.contains_key(&row) {
            blamed.insert(row, line_advice(columns, row));
        }
        if let Some(Some(advice)) = blamed.get(&row) {
            columns[at].verdict = Err(Doubt { row, expected: format!("a row like the others ({advice})") });
        }
    }
}

#[inline]
fn line_advice(columns: &[Column], row: usize) -> Option<String> {
    let sorts = |row| columns.iter().map(move |column| Sort::of(&column.cells.owned_text(row)));
    let (cells, words) = (&columns[0].cells, sorts(row).filter(|&sort| sort == Sort::Word).count());
    let (line, in_doubt) =
        (cells.line(row)?, columns.iter().filter(|column| column.verdict.is_err()).count());
    let is_remark = words == 1 && sorts(row).skip(1).all(|sort| sort == Sort::Gap) && columns.len() > 1;
    if sorts(row).any(|sort| !matches!(sort, Sort::Word | Sort::Gap))
        || !(in_doubt > 1 || is_remark || row == 0)
    {
        return None;
    }
    let is_wordy = |row: &usize| sorts(*row).all(|sort| matches!(sort, Sort::Word | Sort::Gap));
    let last = (row..cells.len()).take(100).take_while(is_wordy).last()?;
    Some(match (row, cells.line(last)?) {
        (0, last) => format!(
            "use Csv::skip({line}..={last}) if it holds units, or Csv::skip(1..={}) if it is the header",
            line - 1
        ),
        _ if last + 1 == cells.len() => format!("use Csv::skip({line}..) if the table ends above it"),
        (_, last) => format!(
            "use Csv::skip({line}..={last}) to leave it out, or Csv::skip({line}..) if another table starts"
        ),
    })
}
