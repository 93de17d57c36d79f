//! Matrices as pictures, side by side.

use nalgebra::{DMatrix, Dim, Matrix, RawStorage};

use super::canvas::{Anchor, Canvas, INK, Point, text_width};
use super::figure::{Figure, short};
use crate::data::check_finite;
use crate::error::{Result, not_empty, within_limit};
use crate::real::Real;

const MOST_CELLS: usize = 1 << 20;
const WIDTH: f64 = 760.0;
const GAP: f64 = 10.0;

/// Named matrices, drawn in a grid on one scale, with row 0 of each at the top.
///
/// ```
/// use ravine::{Network, plot::Panels};
///
/// let net: Network = Network::layered(&[4, 2, 4], 1)?;
/// let panels = Panels::new("Weights", "sending unit", "receiving unit")
///     .panel("to hidden", &net.weights("input", "hidden")?)
///     .panel("to output", &net.weights("hidden", "output")?);
/// assert!(panels.hinton()?.svg().contains("to hidden"));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Panels {
    title: String,
    axes: String,
    panels: Vec<(String, DMatrix<f64>)>,
    columns: Option<usize>,
}

impl Panels {
    /// No panels yet. `across` and `down` say what a matrix's columns and rows are.
    pub fn new(title: &str, across: &str, down: &str) -> Self {
        let axes = format!("Across: {across}. Down: {down}.");
        Self { title: title.into(), axes, panels: Vec::new(), columns: None }
    }

    /// Adds a matrix or a view of one. The name may be empty.
    pub fn panel<T: Real, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
        mut self,
        name: &str,
        values: &Matrix<T, R, C, S>,
    ) -> Self {
        let values =
            DMatrix::from_iterator(values.nrows(), values.ncols(), values.iter().map(|value| value.as_f64()));
        self.panels.push((name.into(), values));
        self
    }

    /// Sets how many panels stand in a row. By default the grid is about square.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// A Hinton diagram: one square per value, white if positive and black if negative, with its area in
    /// proportion to the magnitude.
    ///
    /// # Errors
    /// If there are no values or more than 2²⁰, or if one is not finite.
    #[inline]
    pub fn hinton(&self) -> Result<Figure> {
        let (least, greatest) = self.range()?;
        let largest = greatest.max(-least).max(f64::MIN_POSITIVE);
        let key = format!("White is positive, black negative. A full square is {}.", short(largest, 3));
        let side = |value: f64| 0.94 * (value.abs() / largest).sqrt();
        Ok(self.draw(&key, &|value| Square { side: side(value), grey: if value > 0.0 { 255 } else { 0 } }))
    }

    /// An activity map: one grey cell per value, from black for the least (or for 0) to white for the greatest.
    /// If some values are negative, 0 is the middle grey.
    ///
    /// # Errors
    /// As for [`hinton`](Self::hinton).
    #[inline]
    pub fn activity(&self) -> Result<Figure> {
        let (least, greatest) = self.range()?;
        let white = greatest.max(-least).max(f64::MIN_POSITIVE);
        let black = if least < 0.0 { -white } else { 0.0 };
        let key = format!("Black is {}, white is {}.", short(black, 3), short(white, 3));
        let grey = |value: f64| (255.0 * (value - black) / (white - black)).round() as u8;
        Ok(self.draw(&key, &|value| Square { side: 1.0, grey: grey(value) }))
    }

    fn range(&self) -> Result<(f64, f64)> {
        let values = || self.panels.iter().flat_map(|panel| panel.1.iter().copied());
        not_empty("number of values to draw", values().count())?;
        within_limit("values in one figure", MOST_CELLS, values().count() as u128)?;
        self.panels.iter().try_for_each(|(name, values)| check_finite(&format!("panel {name:?}"), values))?;
        Ok((values().fold(0.0, f64::min), values().fold(0.0, f64::max)))
    }

    #[inline]
    fn draw(&self, key: &str, square: &dyn Fn(f64) -> Square) -> Figure {
        let most =
            |size: fn(&(String, DMatrix<f64>)) -> f64| self.panels.iter().map(size).fold(0.0, f64::max);
        let (across, down) = (most(|panel| panel.1.ncols() as f64), most(|panel| panel.1.nrows() as f64));
        let name_width = most(|panel| text_width(&panel.0, 11));
        let count = self.panels.len();
        let columns = self.columns.unwrap_or((count as f64).sqrt().ceil() as usize).clamp(1, count);
        let cell = ((WIDTH / columns as f64 - GAP) / across).min(320.0 / down).floor().clamp(2.0, 18.0);
        let name_height = if name_width > 0.0 { 16.0 } else { 0.0 };
        // From one panel to the next, across and down.
        let pitch = ((across * cell).max(name_width) + GAP, down * cell + name_height + GAP);
        let (width, bottom) = (columns as f64 * pitch.0, 34.0 + count.div_ceil(columns) as f64 * pitch.1);
        let widest = (width + GAP).max(text_width(&self.axes, 12)).max(text_width(key, 12));

        Figure::draw(&self.title, (widest, bottom + 38.0), |canvas| {
            let middle = canvas.width / 2.0;
            for (number, (name, values)) in self.panels.iter().enumerate() {
                let centre = middle - width / 2.0 + ((number % columns) as f64 + 0.5) * pitch.0;
                let top = 34.0 + name_height + (number / columns) as f64 * pitch.1;
                canvas.text(name, (centre, top - 8.0), 11, Anchor::Middle, INK);
                draw_panel(canvas, &values.map(square), (centre, top), cell);
            }
            canvas.text(&self.axes, (middle, bottom + 6.0), 12, Anchor::Middle, INK);
            canvas.text(key, (middle, bottom + 24.0), 12, Anchor::Middle, INK);
        })
    }
}

/// How one value is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Square {
    /// As a share of its cell's side.
    side: f64,
    grey: u8,
}

/// Draws one matrix on a grey ground, given the middle of its top edge and the side of a cell.
#[inline]
fn draw_panel(canvas: &mut Canvas, squares: &DMatrix<Square>, (centre, top): Point, cell: f64) {
    let (width, height) = (squares.ncols() as f64 * cell, squares.nrows() as f64 * cell);
    // Cells that start on whole pixels meet without seams.
    let left = (centre - width / 2.0).round();
    canvas.rectangle((left - 1.0, top - 1.0), (width + 2.0, height + 2.0), 0x969696);
    for (column, squares) in squares.column_iter().enumerate() {
        for (row, &Square { side, grey }) in squares.iter().enumerate() {
            let place = |cells: usize| cell * (cells as f64 + (1.0 - side) / 2.0);
            let corner = (left + place(column), top + place(row));
            canvas.rectangle(corner, (cell * side, cell * side), u32::from(grey) * 0x010101);
        }
    }
}
