//! Some rows of one column of a grid.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use foldhash::fast::RandomState;

use super::band::{Cell, Slot, TEXT};
use super::grid::Grid;
use super::notation::Marks;
use crate::error::Error;

/// Of the cells that are kept as text, a column's [samples](Cells::samples) have this many from the start, and as many
/// that are evenly spread.
const TEXT_SAMPLES: usize = 2000;

/// Stands for the column's name in a [`Doubt`].
pub(super) const NAME: char = '\0';

/// A grid, with what is known of the file that it came from.
pub(super) struct Source {
    pub grid: Grid,
    pub file: String,
    pub marks: Marks,
}

/// Cloning it, or taking some of its rows, copies no cells.
#[derive(Clone)]
pub(super) struct Cells {
    pub source: Arc<Source>,
    column: usize,
    /// The grid's rows, unless they are all there in order.
    pub rows: Option<Arc<[u32]>>,
}

/// One text of a column, with the row where it first stands.
pub(super) struct Sample {
    pub row: usize,
    pub text: String,
    pub count: usize,
}

/// What keeps a cell from being read. It becomes an error when its column is used.
#[derive(Clone)]
pub(super) struct Doubt {
    pub row: usize,
    pub expected: String,
}

impl Source {
    #[inline]
    pub(super) fn in_memory(grid: Grid) -> Arc<Self> {
        Arc::new(Self { grid: grid.finished(), file: String::new(), marks: Marks::default() })
    }
}

impl Cells {
    #[inline]
    pub(super) fn new(source: &Arc<Source>, column: usize) -> Self {
        Self { source: source.clone(), column, rows: None }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.source.grid.rows(), |rows| rows.len())
    }

    #[inline(always)]
    pub(super) fn grid_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row] as usize)
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Cell<'_> {
        let (band, at) = self.source.grid.locate(self.grid_row(row));
        self.source.grid.run(band, self.column).slot(at).cell()
    }

    /// Gives `take` each row and its cell, until it returns `None`. Then that row is the error.
    #[inline(always)]
    pub(super) fn each<'a>(
        &'a self,
        mut take: impl FnMut(usize, Slot<'a>) -> Option<()>,
    ) -> Result<(), usize> {
        let (grid, length, mut row) = (&self.source.grid, self.len(), 0);
        while row < length {
            let (band, first) = grid.locate(self.grid_row(row));
            let run = grid.run(band, self.column);
            let count = if self.rows.is_some() { 1 } else { grid.band_rows().min(length - row) };
            for at in 0..count {
                take(row + at, run.slot(first + at)).ok_or(row + at)?;
            }
            row += count;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn text<'a>(&'a self, row: usize, buffer: &'a mut String) -> &'a str {
        self.source.grid.text(self.get(row), buffer)
    }

    #[inline]
    pub(super) fn owned_text(&self, row: usize) -> String {
        self.text(row, &mut String::new()).into()
    }

    #[inline]
    pub(super) fn line(&self, row: usize) -> Option<usize> {
        self.source.grid.line(self.grid_row(row))
    }

    /// The first cell of each shape that is no gap, some that are kept as text, and the first that was given as a number.
    pub(super) fn samples(&self, is_gap: impl Fn(&str) -> bool) -> Vec<Sample> {
        let shapes = self.source.grid.shape_count();
        let (mut seen, mut samples) = (vec![false; shapes + 1], Vec::new());
        let (mut buffer, mut texts, mut met) = (String::new(), HashSet::<_, RandomState>::default(), 0_usize);
        let step = self.len().div_ceil(TEXT_SAMPLES).next_power_of_two();
        let mut sample = |row, seen: Option<&mut bool>| {
            let text = self.text(row, &mut buffer);
            // Other cells in the shape of a marker such as -9999 may be values.
            let is_gap = is_gap(text);
            seen.into_iter()
                .for_each(|seen| *seen = !(is_gap && text.contains(|digit: char| digit.is_ascii_digit())));
            samples.extend((!is_gap).then(|| Sample { row, text: text.into(), count: 1 }));
        };
        let _ = self.each(|row, slot| {
            if slot.tag < TEXT {
                let seen = &mut seen[usize::from(slot.tag).min(shapes)];
                if !*seen {
                    sample(row, Some(seen));
                }
            } else {
                met += 1;
                if (met <= TEXT_SAMPLES || met & (step - 1) == 0) && texts.insert(slot.cell()) {
                    sample(row, None);
                }
            }
            Some(())
        });
        samples
    }

    /// The different cells in the order of their first rows, and each row's place among them.
    #[inline]
    pub(super) fn distinct(&self) -> (Vec<Sample>, Vec<u32>) {
        let (mut places, mut samples) = (HashMap::<_, _, RandomState>::default(), Vec::new());
        let mut codes = Vec::with_capacity(self.len());
        let _ = self.each(|row, slot| {
            let place = *places.entry(slot.cell()).or_insert_with(|| {
                samples.push(Sample { row, text: self.owned_text(row), count: 0 });
                samples.len() as u32 - 1
            });
            samples[place as usize].count += 1;
            codes.push(place);
            Some(())
        });
        (samples, codes)
    }

    /// At most `count` rows, evenly spread.
    #[inline]
    pub(super) fn spread(&self, count: usize) -> Self {
        let rows = (0..self.len()).step_by(self.len().div_ceil(count).max(1));
        Self { rows: Some(rows.map(|row| self.grid_row(row) as u32).collect()), ..self.clone() }
    }

    #[inline]
    pub(super) fn error(&self, name: &str, Doubt { row, expected }: &Doubt) -> Error {
        let place = match self.line(*row) {
            Some(line) => format!("{}, line {line}, column {name:?}", self.source.file),
            None => format!("row {row}, column {name:?}"),
        };
        Error::format(place, expected.replace(NAME, &format!("{name:?}")), quoted(&self.owned_text(*row)))
    }
}

/// The start of a user's text, for a message.
#[inline]
pub(super) fn quoted(text: &str) -> String {
    text.char_indices().nth(60).map_or_else(|| format!("{text:?}"), |(end, _)| format!("{:?}…", &text[..end]))
}
