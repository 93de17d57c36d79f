//! Horizontal bars, each beside its name.

use super::canvas::{Anchor, INK, text_width};
use super::chart::COLOURS;
use super::figure::{Figure, short};
use crate::error::{Allowed, Result, not_empty};

const MOST_BARS: usize = 25;
const LONGEST_NAME: usize = 40;
/// In pixels: the room for all bars across, and for each one down.
const WIDTH: f64 = 280.0;
const ROW: f64 = 20.0;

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
    let left = names.iter().map(|name| text_width(name, 12)).fold(0.0, f64::max) + 20.0;
    let (least, most) =
        bars.iter().fold((0.0, 0.0), |(least, most), bar| (bar.1.min(least), bar.1.max(most)));
    let across =
        |value: f64| left + WIDTH * (value.midpoint(-least) / f64::midpoint(most, -least).max(1e-300));
    let down = |row: usize| 46.0 + ROW * row as f64;
    let height = down(bars.len() + usize::from(!rest.is_empty()));
    Ok(Figure::draw(title, (left + WIDTH + 70.0, height), |canvas| {
        for (row, (name, &(_, value))) in names.iter().zip(bars).enumerate() {
            let (start, end, thickness) = (across(value.min(0.0)), across(value.max(0.0)), ROW - 6.0);
            let colour = COLOURS[usize::from(value < 0.0)];
            canvas.text(name, (left - 8.0, down(row)), 12, Anchor::End, INK);
            canvas.rectangle((start, down(row) - thickness / 2.0), (end - start, thickness), colour);
            canvas.text(&short(value, 3), (end + 5.0, down(row)), 11, Anchor::Start, INK);
        }
        if !rest.is_empty() {
            canvas.text(
                &format!("and {} more", rest.len()),
                (left, down(bars.len())),
                11,
                Anchor::Start,
                INK,
            );
        }
    }))
}
