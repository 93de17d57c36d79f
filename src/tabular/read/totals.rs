//! Rows that sum up the others, and lines that are no rows at all.

use std::collections::BTreeMap;

use super::header::Sort;
use crate::error::{Error, Result};
use crate::tabular::Column;
use crate::tabular::band::Cell;
use crate::tabular::cells::{Doubt, quoted};

const TOTALS: [&str; 15] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "insgesamt",
    "totale",
    "totaal",
    "razem",
    "итого",
    "всего",
    "合计",
    "合計",
];
const MEANS: [&str; 6] = ["mean", "average", "avg", "mittelwert", "all", "overall"];
const STATISTICS: [&str; 7] = ["median", "min", "max", "std", "sd", "stdev", "count"];

/// What a row's label claims.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Label {
    Total,
    /// Such as `North total`, or `Total Recall`.
    HasTotal,
    Mean,
    Statistic,
}

impl Label {
    #[inline]
    fn of(cell: &str) -> Option<Self> {
        let cell = Some(cell).filter(|cell| cell.len() <= 40)?.to_lowercase();
        let words: Vec<&str> = cell
            .split([' ', ':', '-', '.', '*'])
            .filter(|word| !["", "grand", "sub"].contains(word))
            .collect();
        match words[..] {
            [word] if TOTALS.contains(&word) => Some(Self::Total),
            [word] if MEANS.contains(&word) => Some(Self::Mean),
            [word] if STATISTICS.contains(&word) => Some(Self::Statistic),
            _ => words.iter().any(|word| TOTALS.contains(word)).then_some(Self::HasTotal),
        }
    }
}

/// In how many columns a row has a number, and in how many that is the sum or the mean of other rows.
#[derive(Clone, Copy, Default)]
struct Agreement {
    numbers: usize,
    sums: usize,
    means: usize,
}

/// The rows of sums or means. It takes a word such as `Total` or the last place to suspect a row, and arithmetic to
/// convict it.
#[inline]
pub(super) fn summaries(columns: &[Column]) -> Result<Vec<usize>> {
    let Some(cells) = columns.first().map(|column| &column.cells).filter(|cells| cells.len() > 2) else {
        return Ok(vec![]);
    };
    let last = cells.len() - 1;
    let refuse = |row: usize, what: &str| {
        let (line, cell) = (cells.line(row).unwrap_or_default(), quoted(&cells.owned_text(row)));
        let expected = format!(
            "a row like the others (use Csv::skip({line}..) if it is {what}, or else Csv::keep_totals(true))"
        );
        Err(Error::format(format!("{}, line {line}", cells.source.file), expected, cell))
    };
    if is_remark(columns, last) {
        return refuse(last, "a footer");
    }
    let (numeric, others): (Vec<&Column>, Vec<&Column>) =
        columns.iter().partition(|column| column.is_numeric().unwrap_or(false));
    let mut suspects: BTreeMap<usize, Label> =
        others.iter().take(3).rev().flat_map(|column| labelled(column)).collect();
    // Statistics stand only at the end, and not alone. Elsewhere their names are ordinary categories.
    let tail = suspects.keys().rev().zip((2..=last).rev()).take_while(|&(&row, place)| row == place).count();
    let are_categories = suspects.iter().any(|(&row, &label)| label >= Label::Mean && row + tail <= last);
    if are_categories || suspects.values().all(|&label| label == Label::Statistic) {
        suspects.retain(|_, label| *label < Label::Mean);
    }
    if suspects.is_empty() {
        return Ok(ends_with_sums(&numeric, &others)?.then_some(last).into_iter().collect());
    }
    let rows: Vec<usize> = suspects.keys().copied().collect();
    let is_proven = |(label, Agreement { numbers, sums, means }): (&Label, Agreement)| {
        (*label != Label::Statistic)
            && (sums > 0 && 2 * (sums + means) >= numbers || *label >= Label::Mean && 3 * means > 2 * numbers)
    };
    let proven: Vec<bool> = suspects.values().zip(agreements(&numeric, &rows)?).map(is_proven).collect();
    let is_tail = rows[0] + rows.len() == last + 1 && !numeric.is_empty() && last > 2;
    if !proven.contains(&false) {
        Ok(rows)
    } else if is_tail && (proven.contains(&true) || suspects.values().any(|&label| label == Label::Total)) {
        refuse(rows[0], "a summary")
    } else {
        Ok(rows
            .into_iter()
            .zip(proven)
            .filter(|&(row, is_proven)| row == last && is_proven)
            .map(|(row, _)| row)
            .collect())
    }
}

/// A spreadsheet pads `Source: …` with empty cells.
#[inline]
fn is_remark(columns: &[Column], row: usize) -> bool {
    let (cells, text) = (&columns[0].cells, columns[0].cells.owned_text(row));
    let is_apart =
        cells.line(row) > cells.line(row - 1).map(|line| line + 1) || cells.get(row - 1) == Cell::EMPTY;
    columns.len() > 1
        && columns[1..].iter().all(|column| column.cells.get(row) == Cell::EMPTY)
        && Sort::of(&text) == Sort::Word
        && (text.contains(": ") && !cells.owned_text(0).contains(": ")
            || is_apart && text.matches(' ').count() > 1)
}

#[inline]
fn labelled(column: &Column) -> Vec<(usize, Label)> {
    let (cells, mut buffer) = (&column.cells, String::new());
    let mut labelled = |row| Some((row, Label::of(cells.text(row, &mut buffer))?));
    // A table with subtotals has one at its start or its end too, so most need no full search.
    let has_any =
        (0..2).chain(cells.len().saturating_sub(20)..cells.len()).any(|row| labelled(row).is_some());
    (0..if has_any { cells.len() } else { 0 }).filter_map(labelled).collect()
}

/// Without a label that we know, it takes more rows or more columns to rule out chance.
#[inline]
fn ends_with_sums(numeric: &[&Column], others: &[&Column]) -> Result<bool> {
    let Some(last) = numeric.first().map(|column| column.cells.len() - 1) else { return Ok(false) };
    let is_empty = |column: &&Column| column.cells.get(last) == Cell::EMPTY;
    let filled = numeric.iter().filter(|column| !is_empty(column)).count();
    let needed = match (others.iter().chain(numeric).any(is_empty), others.is_empty(), last) {
        (_, _, ..3) | (false, true, ..8) => return Ok(false),
        (true, ..) | (_, false, 8..) => 1,
        _ => 2,
    };
    let needed = filled.div_ceil(2).max(needed);
    Ok(numeric.iter().filter(|column| ends_far_out(column)).count() >= needed
        && agreements(numeric, &[last])?[0].sums >= needed)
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

/// For each of the sorted `rows`, against all other rows or those since the one before.
#[inline]
fn agreements(columns: &[&Column], rows: &[usize]) -> Result<Vec<Agreement>> {
    let mut counts = vec![Agreement::default(); rows.len()];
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
            // Fractions may have been rounded, both in the parts and in the result.
            let is_near = |exact: f64, scale: f64| {
                (claim - exact).abs() <= if exact.fract() == 0.0 { 0.0 } else { 2e-3 * scale }
            };
            let groups = || [run, all].into_iter().filter(|&(_, count)| count > 1.0);
            count.numbers += usize::from(!claim.is_nan());
            count.sums += usize::from(groups().any(|(sum, _)| is_near(sum, sum.abs())));
            count.means += usize::from(
                groups().any(|(sum, count)| is_near(sum / count, (most - least).min(sum.abs() / count))),
            );
        }
    }
    Ok(counts)
}

/// A word among numbers is seldom a gap if the rest of its row has no value either: it is a line of units, a remark
/// or another header. Then the advice is to skip it.
#[inline]
pub(super) fn blame_lines(columns: &mut [Column]) {
    let mut blamed = BTreeMap::new();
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
    let is_unit = columns
        .iter()
        .all(|column| !column.cells.owned_text(row).contains(|c: char| c == '#' || c.is_ascii_digit()));
    if sorts(row).any(|sort| !matches!(sort, Sort::Word | Sort::Gap))
        || !(in_doubt > 1 || is_remark || row == 0 && is_unit)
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
        (1..20, end) if words == columns.len() && last + 1 < cells.len() && 2 * row < cells.len() => {
            format!("use Csv::skip(1..={}) if it is the header, or else Csv::skip({line}..={end})", line - 1)
        }
        _ if last + 1 == cells.len() => format!("use Csv::skip({line}..) if the table ends above it"),
        (_, last) => format!(
            "use Csv::skip({line}..={last}) to leave it out, or Csv::skip({line}..) if another table starts"
        ),
    })
}
