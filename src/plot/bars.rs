//! Horizontal bars, each beside its name.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::chart::COLOURS;
use super::figure::{Figure, INK, ZOOM, short, text_width, write};
use crate::error::{Allowed, Result, not_empty};

const MOST_BARS: usize = 25;
const LONGEST_NAME: usize = 40;
/// In pixels as shown: the room for all bars across, and for each one down.
const WIDTH: i32 = 280;
const ROW: i32 = 20;

/// A bar for each of the first 25 columns from a table model's `importance`, or for any other named numbers.
///
/// # Errors
/// If there are none, or one is not finite.
#[inline]
pub fn importance(title: &str, bars: &[(&str, f64)]) -> Result<Figure> {
    not_empty("number of bars", bars.len())?;
    bars.iter().try_for_each(|&(name, value)| {
        Allowed::Finite.check(format_args!("the bar {name:?}"), value).map(drop)
    })?;
    let (bars, rest) = bars.split_at(bars.len().min(MOST_BARS));
    let shortened = |name: &str| {
        name.char_indices().nth(LONGEST_NAME).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]))
    };
    let names: Vec<String> = bars.iter().map(|(name, _)| shortened(name)).collect();
    let left = names.iter().map(|name| text_width(name, 12)).max().unwrap_or(0) + 20;
    let (least, most) =
        bars.iter().fold((0.0, 0.0), |(least, most), bar| (bar.1.min(least), bar.1.max(most)));
    let across = |value: f64| {
        left * ZOOM
            + (f64::from(WIDTH * ZOOM) * (value.midpoint(-least) / f64::midpoint(most, -least).max(1e-300)))
                as i32
    };
    let down = |row: usize| (46 + ROW * row as i32) * ZOOM;
    let height = down(bars.len() + usize::from(!rest.is_empty())) / ZOOM;
    Figure::draw(title, (left + WIDTH + 70, height), |canvas| {
        for (row, (name, &(_, value))) in names.iter().zip(bars).enumerate() {
            let (middle, half) = (down(row), (ROW / 2 - 3) * ZOOM);
            write(canvas, name, ((left - 8) * ZOOM, middle), 12, HPos::Right, INK)?;
            let corners = [(across(value.min(0.0)), middle - half), (across(value.max(0.0)), middle + half)];
            canvas.draw(&Rectangle::new(corners, COLOURS[usize::from(value < 0.0)].filled()))?;
            write(canvas, &short(value, 3), (corners[1].0 + 5 * ZOOM, middle), 11, HPos::Left, INK)?;
        }
        let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
        more.map_or(Ok(()), |more| write(canvas, &more, (left * ZOOM, down(bars.len())), 11, HPos::Left, INK))
    })
}
