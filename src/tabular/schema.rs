//! How a table was read, for people to check.

use std::collections::BTreeSet;
use std::fmt;

use super::cells::quoted;
use super::column::{Column, Decider};
use super::read::Header;
use super::reading::Reading;
use super::table::Table;

/// What was decided about a file as a whole.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub file: String,
    pub encoding: &'static str,
    pub separator: u8,
    /// Why that is the separator.
    pub reason: &'static str,
    pub header_line: Option<usize>,
}

pub(super) struct Schema<'a>(pub &'a Table);

impl fmt::Display for Schema<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(table) = self;
        let size = format!("{} rows, {} columns", table.rows(), table.columns.len());
        match &table.form {
            Some(Form { file, encoding, separator, reason, header_line }) => {
                writeln!(
                    f,
                    "{file}: {size}, {encoding}\nseparator: {:?} ({reason})",
                    char::from(*separator)
                )?;
                let reason = match table.header {
                    Header::Given | Header::Denied => "as stated",
                    Header::Clear(reason) | Header::Likely(reason) | Header::Unseen(reason) => reason,
                };
                write!(
                    f,
                    "header: {} ({reason})",
                    header_line.map_or("none".into(), |line| format!("line {line}"))
                )?;
            }
            None => write!(f, "{size}")?,
        }
        table.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))?;
        let lines: Vec<_> = table.columns.iter().map(|column| (column.name(), description(column))).collect();
        write_aligned(f, &lines)
    }
}

/// A line for each name, with what is said of it.
#[inline]
pub(super) fn write_aligned(f: &mut fmt::Formatter<'_>, lines: &[(&str, String)]) -> fmt::Result {
    let width = lines.iter().map(|(name, _)| name.chars().count() + 2).max().unwrap_or(0).min(32);
    lines.iter().try_for_each(|(name, text)| write!(f, "\n  {:width$}  {text}", quoted(name)))
}

#[inline]
fn description(column: &Column) -> String {
    let (reading, reason) = match &column.verdict {
        Ok(verdict) => verdict,
        Err(doubt) => return format!("unclear: {}", column.error(doubt)),
    };
    let (mut gaps, mut markers, mut example) = (0, BTreeSet::new(), None);
    for (row, is_gap) in column.gap_flags().enumerate() {
        gaps += usize::from(is_gap);
        if is_gap && markers.len() < 5 {
            markers.insert(column.cells.owned_text(row));
        } else if !is_gap && example.is_none() {
            example = Some(column.cells.owned_text(row));
        }
    }
    let mut text = match reading {
        _ if example.is_none() => "empty".into(),
        Reading::Numbers(notation) => {
            let has_marks = || !column.cells.samples(|cell| !cell.contains([',', '.'])).is_empty();
            let unit = column.unit().map(|unit| format!(" in {}", quoted(unit))).unwrap_or_default();
            format!(
                "numbers{unit}{}",
                if notation.mark == Some(',') && has_marks() { " with decimal commas" } else { "" }
            )
        }
        Reading::Dates(dates) => dates.to_string(),
        Reading::Truth => "truth values".into(),
        Reading::Text => "text".into(),
    };
    let reason = if column.decider == Decider::User { "as stated" } else { reason };
    text.extend((!reason.is_empty()).then(|| format!(" ({reason})")));
    text.extend(example.map(|example| format!(", such as {}", quoted(&example))));
    let markers = markers.iter().map(|marker| quoted(marker)).collect::<Vec<_>>().join(", ");
    text.extend(
        (gaps > 0).then(|| format!("; {gaps} {} ({markers})", if gaps == 1 { "gap" } else { "gaps" })),
    );
    text
}
