//! A finished figure.

use std::path::Path;

use super::canvas::{Anchor, Canvas, INK, Point, text_width};
use crate::error::{Error, Result};

/// An SVG image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Figure {
    svg: String,
}

impl Figure {
    /// Draws on a white canvas below a title.
    pub(super) fn draw(title: &str, (width, height): Point, draw: impl FnOnce(&mut Canvas)) -> Self {
        let mut canvas = Canvas::new(width.max(text_width(title, 15) + 20.0), height);
        canvas.text(title, (canvas.width / 2.0, 16.0), 15, Anchor::Middle, INK);
        draw(&mut canvas);
        Self { svg: canvas.finish() }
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

/// A number in few characters, to at most so many digits.
pub(super) fn short(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs());
    if is_plain { format!("{}", rounded + 0.0) } else { format!("{rounded:e}") }
}
