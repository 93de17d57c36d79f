//! Cells that stand for no value.

use serde::{Deserialize, Serialize};

const USUAL: [&str; 8] = ["NA", "N/A", "#N/A", "NaN", "null", "?", "\\N", "<NA>"];
/// These could be categories, but they cannot be numbers or dates.
const AMONG_VALUES: [&str; 14] = [
    "None", "nil", "missing", "NaT", "-NaN", "n.a.", "n.a", "(null)", "#NULL!", "#DIV/0!", "#VALUE!",
    "#NUM!", "#REF!", "#NV",
];

/// The markers of gaps. An empty cell is always one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaps {
    /// Whether `NA` and its like are ordinary text.
    pub keeps_usual: bool,
    pub stated: Vec<String>,
}

#[inline]
fn is_among(markers: &[&str], cell: &str) -> bool {
    markers.iter().any(|marker| marker.eq_ignore_ascii_case(cell))
}

impl Gaps {
    /// For text that was given in memory.
    pub(crate) const NONE: Self = Self { keeps_usual: true, stated: Vec::new() };

    #[inline]
    pub(crate) fn among_text(&self, cell: &str) -> bool {
        cell.is_empty()
            // Not sodium, and not a name.
|| (!self.keeps_usual && is_among(&USUAL, cell) && !matches!(cell, "Na" | "Nan"))
            || self.stated.iter().any(|marker| marker == cell)
            || (!self.stated.is_empty() && cell.parse().is_ok_and(|number| self.has_number(number)))
    }

    #[inline]
    pub(crate) fn among_values(&self, cell: &str) -> bool {
        let is_filler = |mark| matches!(mark, '.' | '-' | '*' | '_' | '?' | '–' | '—' | '−' | '…');
        self.among_text(cell)
            || cell.chars().all(is_filler)
            || is_among(&USUAL, cell)
            || is_among(&AMONG_VALUES, cell)
    }

    /// The marker `-9999` also stands for `-9999.0`.
    #[inline]
    pub(crate) fn numbers(&self) -> impl Iterator<Item = f64> {
        self.stated.iter().filter_map(|marker| marker.parse().ok())
    }

    #[inline]
    pub(crate) fn has_number(&self, number: f64) -> bool {
        self.numbers().any(|marker| marker == number)
    }

    /// The usual spellings of the markers among text.
    #[inline]
    pub(crate) fn markers(&self) -> impl Iterator<Item = &str> {
        USUAL.into_iter().filter(|_| !self.keeps_usual).chain(self.stated.iter().map(String::as_str))
    }

    /// The markers of both.
    #[inline]
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self {
            keeps_usual: self.keeps_usual && other.keeps_usual,
            stated: [&self.stated[..], &other.stated].concat(),
        }
    }
}
