//! Where an axis starts and ends, and where things stand along it.

use std::f64::consts::LN_10;
use std::ops::Range;

/// The range of some values, with a margin, and never empty.
#[inline]
pub(super) fn span(values: impl Iterator<Item = f64>, margin: f64) -> Range<f64> {
    let (least, greatest) =
        values.fold((f64::MAX, f64::MIN), |(least, greatest), v| (least.min(v), greatest.max(v)));
    let margin = (margin * (greatest - least)).max(1e-6 * least.abs().max(greatest.abs()));
    let margin = if margin > 1e-290 { margin } else { 1.0 };
    least - margin..greatest + margin
}

/// Up to eight ticks for a range of natural logarithms, as coarse as leaves at least three.
#[inline]
pub(super) fn round_numbers(logarithms: Range<f64>) -> Vec<f64> {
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
#[inline]
pub(super) fn spread_out(places: &mut [i32], gap: i32, room: Range<i32>) {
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
