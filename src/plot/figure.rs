//! A finished figure, and the canvas that figures are drawn on.

use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::{Error, Result};

/// plotters rounds to whole pixels, so we draw this many times larger than we show.
pub(super) const ZOOM: i32 = 4;
pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);

type Point = (i32, i32);
pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// An SVG image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure {
    svg: String,
}

impl Figure {
    /// Draws on a white canvas below a title. The size is in pixels as shown.
    pub(super) fn draw(
        title: &str,
        (width, height): Point,
        draw: impl FnOnce(&Canvas) -> Drawn,
    ) -> Result<Self> {
        let width = width.max(text_width(title, 15) + 20);
        let (mut svg, size) = (String::new(), ((width * ZOOM) as u32, (height * ZOOM) as u32));
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        (canvas.fill(&WHITE))
            .and_then(|()| write(&canvas, title, (width * ZOOM / 2, 16 * ZOOM), 15, HPos::Center, INK))
            .and_then(|()| draw(&canvas))
            .and_then(|()| canvas.present())
            .map_err(|error| Error::io("a figure", std::io::Error::other(error.to_string())))?;
        drop(canvas);
        let drawn = format!("width=\"{}\" height=\"{}\"", size.0, size.1);
        Ok(Self { svg: svg.replacen(&drawn, &format!("width=\"{width}\" height=\"{height}\""), 1) })
    }

    /// The SVG source, which can go straight into an HTML page.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// Writes an SVG file.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        std::fs::write(&path, &self.svg).map_err(|source| Error::io(path.as_ref().display(), source))
    }
}

pub(super) fn font(size: i32, colour: RGBColor) -> TextStyle<'static> {
    // plotters divides a font's size by 1.24 when it writes SVG.
    ("sans-serif", f64::from(size * ZOOM) * 1.24).into_font().color(&colour)
}

/// A generous guess at a text's width, as shown.
pub(super) fn text_width(text: &str, size: i32) -> i32 {
    text.chars().count().min(500) as i32 * size * 3 / 5
}

/// plotters escapes markup, but XML also has characters that no escape can express.
pub(super) fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

#[inline]
pub(super) fn write(canvas: &Canvas, text: &str, at: Point, size: i32, align: HPos, ink: RGBColor) -> Drawn {
    canvas.draw_text(&printable(text), &font(size, ink).pos(Pos::new(align, VPos::Center)), at)
}

/// A number in few characters, to at most so many digits.
pub(super) fn short(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs());
    if is_plain { format!("{}", rounded + 0.0) } else { format!("{rounded:e}") }
}
