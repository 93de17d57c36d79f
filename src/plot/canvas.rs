//! The few shapes that figures are made of, as SVG. Lengths are in pixels, and y grows downwards.

use std::fmt::{Arguments, Write};

pub(super) type Point = (f64, f64);
/// Red, green and blue, as `0xrrggbb`.
pub(super) type Colour = u32;

pub(super) const INK: Colour = 0x222222;

/// Which part of a text stands at its point.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle, of a text that runs upwards.
    Upright,
}

#[derive(Clone, Copy)]
pub(super) enum Pen {
    Thin,
    Thick,
    Dotted,
}

pub(super) struct Canvas {
    svg: String,
    pub width: f64,
    pub height: f64,
}

impl Canvas {
    /// A white canvas.
    pub fn new(width: f64, height: f64) -> Self {
        let mut canvas = Self { svg: String::new(), width, height };
        canvas.add(format_args!(
            r#"<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" {}>"#,
            r#"xmlns="http://www.w3.org/2000/svg""#
        ));
        canvas.rectangle((0.0, 0.0), (width, height), 0xffffff);
        canvas
    }

    fn add(&mut self, element: Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.svg, "{element}");
    }

    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, fill: Colour) {
        self.add(format_args!(
            r##"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="#{fill:06x}"/>"##
        ));
    }

    pub fn dot(&mut self, (x, y): Point, radius: f64, fill: Colour, opacity: f64) {
        self.add(format_args!(
            r##"<circle cx="{x:.2}" cy="{y:.2}" r="{radius}" fill="#{fill:06x}" opacity="{opacity}"/>"##
        ));
    }

    pub fn line(&mut self, points: &[Point], pen: Pen, colour: Colour) {
        let points: String = points.iter().map(|(x, y)| format!("{x:.2},{y:.2} ")).collect();
        let style = match pen {
            Pen::Thin => "",
            Pen::Thick => r#" stroke-width="2" stroke-linejoin="round""#,
            Pen::Dotted => r#" stroke-dasharray="3 4""#,
        };
        self.add(format_args!(
            r##"<polyline points="{points}" fill="none" stroke="#{colour:06x}"{style}/>"##
        ));
    }

    pub fn text(&mut self, text: &str, (x, y): Point, size: u8, anchor: Anchor, fill: Colour) {
        let place = match anchor {
            Anchor::Start => String::new(),
            Anchor::Middle => r#" text-anchor="middle""#.into(),
            Anchor::End => r#" text-anchor="end""#.into(),
            Anchor::Upright => format!(r#" text-anchor="middle" transform="rotate(270 {x:.2} {y:.2})""#),
        };
        self.add(format_args!(
            r##"<text x="{x:.2}" y="{y:.2}" dy="0.35em" font-size="{size}" fill="#{fill:06x}"{place}>{}</text>"##,
            escape(text)
        ));
    }

    pub fn finish(self) -> String {
        self.svg + "</svg>\n"
    }
}

/// A generous guess at a text's width.
pub(super) fn text_width(text: &str, size: u8) -> f64 {
    (text.chars().count().min(500) * usize::from(size) * 3 / 5) as f64
}

/// XML has characters that no escape can express. Those become spaces.
fn escape(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
