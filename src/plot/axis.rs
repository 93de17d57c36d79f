//! Where an axis starts and ends, and where things stand along it.

use std::f64::consts::LN_10;
use std::ops::Range;

/// A scale from values to pixels, and the values that are labelled along it.
pub(super) struct Axis {
    /// The values at its ends, or their natural logarithms.
    ends: Range<f64>,
    is_logarithmic: bool,
    pub pixels: Range<f64>,
    pub ticks: Vec<f64>,
}

impl Axis {
    /// Holds the values with a margin, which is a share of their range.
    pub fn linear(values: &[f64], margin: f64, most_ticks: usize, pixels: Range<f64>) -> Self {
        let ends = span(values, margin);
        Self { ticks: multiples(&ends, most_ticks), ends, is_logarithmic: false, pixels }
    }

    /// A narrow range looks the same on a linear axis, and may hold no round number. It gives `None`.
    pub fn logarithmic(values: &[f64], margin: f64, pixels: Range<f64>) -> Option<Self> {
        let ends = span(&Vec::from_iter(values.iter().map(|value| value.ln())), margin);
        (ends.end - ends.start > 0.05).then(|| Self {
            ticks: round_numbers(&ends),
            ends,
            is_logarithmic: true,
            pixels,
        })
    }

    pub fn pixel(&self, value: f64) -> f64 {
        let Self { ends, pixels, .. } = self;
        let value = if self.is_logarithmic { value.ln() } else { value };
        pixels.start + (pixels.end - pixels.start) * ((value - ends.start) / (ends.end - ends.start))
    }
}

/// The range of some values, with a margin, and never empty.
fn span(values: &[f64], margin: f64) -> Range<f64> {
    let (least, greatest) =
        values.iter().fold((f64::MAX, f64::MIN), |(least, greatest), &v| (least.min(v), greatest.max(v)));
    let margin = (margin * (greatest - least)).max(1e-6 * least.abs().max(greatest.abs()));
    let margin = if margin > 1e-290 { margin } else { 1.0 };
    least - margin..greatest + margin
}

/// The multiples in a range of the finest step that has no more than `most` there. A step is 1, 2 or 5 times a
/// power of ten.
fn multiples(range: &Range<f64>, most: usize) -> Vec<f64> {
    let decade = 10_f64.powf(((range.end - range.start) / most as f64).log10().floor());
    let ticks = |lead: f64| {
        let step = lead * decade;
        ((range.start / step).ceil() as i64..=(range.end / step).floor() as i64)
            .map(|n| n as f64 * step)
            .collect()
    };
    [1.0, 2.0, 5.0, 10.0, 20.0]
        .into_iter()
        .map(ticks)
        .find(|ticks: &Vec<_>| ticks.len() <= most)
        .unwrap_or_default()
}

/// Up to eight ticks for a range of natural logarithms, as coarse as leaves at least three.
fn round_numbers(logarithms: &Range<f64>) -> Vec<f64> {
    let decades = (logarithms.start / LN_10).floor() as i32..=(logarithms.end / LN_10).ceil() as i32;
    let mut ticks = Vec::new();
    for leads in [vec![100], vec![100, 200, 500], (100..1000).step_by(100).collect(), (100..1000).collect()] {
        let all = decades
            .clone()
            .flat_map(|decade| leads.iter().map(move |&lead| f64::from(lead) * 10_f64.powi(decade - 2)));
        ticks = all.filter(|tick| logarithms.contains(&tick.ln())).collect();
        if ticks.len() >= 3 {
            break;
        }
    }
    ticks.iter().copied().step_by(ticks.len().div_ceil(8).max(1)).collect()
}

/// Moves sorted places as little as keeps them `gap` apart and within `room`.
pub(super) fn spread_out(places: &mut [f64], gap: f64, room: Range<f64>) {
    let (mut least, mut most) = (room.start, room.end);
    for place in places.iter_mut() {
        *place = least.max(*place);
        least = *place + gap;
    }
    for place in places.iter_mut().rev() {
        *place = most.min(*place);
        most = *place - gap;
    }
}
