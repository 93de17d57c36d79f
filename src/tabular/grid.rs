//! Cells as they were written, in ten bytes each or fewer.
//!
//! A short cell is kept as its digits and the tag of its [`Shape`]. A table has few shapes, so a number takes little
//! more room than an `f64`, and yet no text is lost. What a column holds can be told from one cell of each shape.
//! Other cells are kept as text.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::band::{Band, Cell, NUMBER, OpenBand, Run, packed};
use super::cell::number::Numeral;
use super::cell::tidy;
use super::shape::{PLAIN_KEYS, Shape, plain};
use crate::error::{Result, within_limit};

const MOST_BYTES: usize = (1 << 31) - 1;
const MOST_CELLS: usize = 1 << 28;
const MOST_ROWS: usize = 1 << 27;
const MOST_SHAPES: usize = 1 << 14;

/// Rows are written and columns are read. To suit both, the rows are cut into [`Band`]s.
pub(super) struct Grid {
    width: usize,
    rows: usize,
    /// A band has 2 to this power of rows.
    height: u32,
    bands: Vec<Band>,
    bytes: usize,
    open: OpenBand,
    shapes: Vec<Shape>,
    tags: HashMap<Shape, u16, RandomState>,
    /// The tags by the keys of [`plain`], or 0.
    plain_tags: Vec<u16>,
    /// A row with its line in the file, wherever that does not follow from the row before.
    lines: Vec<(u32, u32)>,
}

impl Grid {
    #[inline]
    pub(super) fn new(width: usize) -> Self {
        let (shapes, tags) = (vec![Shape::EMPTY], [(Shape::EMPTY, 0)].into_iter().collect());
        let height = ((1 << 15) / width.max(1)).clamp(16, 256).ilog2();
        let (bands, open, plain_tags, lines) = Default::default();
        Self { width, rows: 0, height, bands, bytes: 0, open, shapes, tags, plain_tags, lines }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub(super) fn shape_count(&self) -> usize {
        self.shapes.len()
    }

    /// Adds a row of empty cells, which the `set` methods then fill.
    #[inline(always)]
    pub(super) fn add_row(&mut self, line: Option<u32>) -> Result<()> {
        if self.rows.trailing_zeros() >= self.height {
            self.close_band();
            within_limit("rows in a table", MOST_ROWS, self.rows as u128 + 1)?;
            within_limit("cells in a table", MOST_CELLS, self.rows as u128 * self.width as u128)?;
        }
        self.open.slots.resize(self.open.slots.len() + self.width, 0);
        let expected = self.lines.last().map(|&(row, line)| line + (self.rows as u32 - row));
        if let Some(line) = line.filter(|_| line != expected) {
            self.lines.push((self.rows as u32, line));
        }
        self.rows += 1;
        // What is still growing may take three times its size.
        let bytes = self.bytes + 3 * (self.open.texts.len() + size_of_val(&self.lines[..]));
        within_limit("bytes that a table takes in memory", MOST_BYTES, bytes as u128)
    }

    #[inline]
    fn close_band(&mut self) {
        if !self.open.slots.is_empty() {
            let band = self.open.close(self.width);
            self.bytes += band.size();
            self.bands.push(band);
        }
    }

    /// It can be read only after this, and written only before.
    #[inline]
    pub(super) fn finished(mut self) -> Self {
        self.close_band();
        Self { open: OpenBand::default(), tags: HashMap::default(), plain_tags: Vec::new(), ..self }
    }

    #[inline(always)]
    fn set(&mut self, column: usize, tag: u16, word: u64) {
        self.open.set(self.open.slots.len() - self.width + column, tag, word);
    }

    /// NaN leaves the cell empty.
    #[inline]
    pub(super) fn set_number(&mut self, column: usize, number: f64) {
        if !number.is_nan() {
            self.set(column, NUMBER, (number + 0.0).to_bits());
        }
    }

    /// Sets a row from `text`, in which one byte follows each cell, and some padding the last. The cells of wordy
    /// columns are not taken apart.
    #[inline]
    pub(super) fn set_row(&mut self, text: &str, ends: &[u32], are_wordy: &[bool]) {
        let (bytes, ends) = (text.as_bytes(), &ends[..ends.len().min(self.width)]);
        let is_ascii = are_wordy.contains(&true) && text.is_ascii();
        let (first, mut column) = (self.open.slots.len() - self.width, 0);
        while column < ends.len() {
            let mut start = column.checked_sub(1).map_or(0, |left| ends[left] as usize + 1);
            if !are_wordy[column] {
                let slots = &mut self.open.slots[first + column..];
                column += set_plain(
                    bytes,
                    &mut start,
                    ends[column..].iter().zip(&are_wordy[column..]),
                    &self.plain_tags,
                    slots,
                );
            }
            let Some(end) = ends.get(column).map(|&end| end as usize) else { break };
            if !are_wordy[column] {
                self.set_unusual(
                    column,
                    &text[start..end],
                    plain(&bytes[start..], end - start).map(|(key, _)| key),
                );
            } else if is_ascii && bytes[start] > b' ' && bytes[end.saturating_sub(1)] > b' ' {
                self.set_whole(column, &text[start..end]);
            } else {
                self.set_whole(column, &tidy(&text[start..end]));
            }
            column += 1;
        }
    }

    #[inline]
    fn set_unusual(&mut self, column: usize, cell: &str, key: Option<usize>) {
        let tag = self.set_text(column, cell);
        if let Some((key, tag)) = key.zip(tag) {
            self.plain_tags.resize(PLAIN_KEYS, 0);
            self.plain_tags[key] = tag;
        }
    }

    /// Returns the tag of the cell's shape, if it has one.
    #[inline]
    pub(super) fn set_text(&mut self, column: usize, cell: &str) -> Option<u16> {
        let cell = &*tidy(cell);
        let Some((shape, digits)) = Shape::of(cell) else {
            match overlong_fraction(cell) {
                Some(number) => self.set_number(column, number),
                None => self.set_whole(column, cell),
            }
            return None;
        };
        let tag = self.tags.get(&shape).copied().or_else(|| {
            (self.shapes.len() < MOST_SHAPES).then(|| {
                self.shapes.push(shape);
                *self.tags.entry(shape).or_insert(self.shapes.len() as u16 - 1)
            })
        });
        match tag {
            Some(tag) => self.set(column, tag, digits),
            None => self.set_whole(column, cell),
        }
        tag
    }

    /// Keeps a [`tidy`] cell as text, which is quickest for words.
    #[inline(always)]
    pub(super) fn set_whole(&mut self, column: usize, cell: &str) {
        if !cell.is_empty() {
            self.open.set_text(self.open.slots.len() - self.width + column, cell);
        }
    }

    pub(super) fn band_rows(&self) -> usize {
        1 << self.height
    }

    /// A row's band, and its place there.
    #[inline(always)]
    pub(super) fn locate(&self, row: usize) -> (usize, usize) {
        (row >> self.height, row & ((1 << self.height) - 1))
    }

    #[inline(always)]
    pub(super) fn run(&self, band: usize, column: usize) -> Run<'_> {
        self.bands[band].run(column)
    }

    /// A cell's text, which is put together in `buffer` if need be.
    #[inline]
    pub(super) fn text<'a>(&self, cell: Cell<'a>, buffer: &'a mut String) -> &'a str {
        buffer.clear();
        match cell {
            Cell::Text(text) => return text,
            Cell::Shaped { shape, digits } => self.shapes[usize::from(shape)].write(digits, buffer),
            Cell::Number(bits) => *buffer = f64::from_bits(bits).to_string(),
        }
        buffer
    }

    #[inline]
    pub(super) fn line(&self, row: usize) -> Option<usize> {
        let (first, line) =
            *self.lines[..self.lines.partition_point(|jump| jump.0 as usize <= row)].last()?;
        Some(line as usize + row - first as usize)
    }
}

/// Sets cells for as long as they are plain numbers of known shapes, and returns how many were. Most of the time goes
/// here, so it has the registers to itself.
#[inline(never)]
fn set_plain<'a>(
    text: &[u8],
    next: &mut usize,
    ends: impl Iterator<Item = (&'a u32, &'a bool)>,
    tags: &[u16],
    slots: &mut [u128],
) -> usize {
    let (mut start, mut count) = (*next, 0);
    for ((&end, &is_wordy), slot) in ends.zip(slots) {
        let end = end as usize;
        let found =
            plain(&text[start..], end - start).and_then(|(key, digits)| Some((*tags.get(key)?, digits)));
        let (Some((tag @ 1.., digits)), false) = (found, is_wordy) else { break };
        (*slot, start, count) = (packed(tag, digits), end + 1, count + 1);
    }
    *next = start;
    count
}

/// A fraction with more digits than any `f64` needs, as `%.30f` writes, is kept as a number.
#[inline]
fn overlong_fraction(cell: &str) -> Option<f64> {
    let number = cell.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Numeral::of(cell)?.has_fraction().then_some(number)
}
