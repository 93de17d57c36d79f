//! A number as its place among some values from training.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

/// One cell as inputs: `1 − |lean|` for input `at`, and `|lean|` for its neighbour on the side of the sign.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub at: u32,
    pub lean: f32,
}

impl Place {
    pub(crate) fn on(at: usize) -> Self {
        Self { at: at as u32, lean: 0.0 }
    }

    /// The same place, with so many other inputs before its part.
    #[inline(always)]
    pub(crate) fn after(self, inputs: usize) -> Self {
        Self { at: self.at + inputs as u32, ..self }
    }

    #[inline(always)]
    pub(crate) fn neighbour(self) -> u32 {
        self.at + u32::from(self.lean > 0.0) - u32::from(self.lean < 0.0)
    }

    /// The inputs that are not 0.
    #[inline(always)]
    pub(crate) fn entries(self) -> impl Iterator<Item = (u32, f32)> {
        let size = self.lean.abs();
        [(self.at, 1.0 - size), (self.neighbour(), size)].into_iter().take(1 + usize::from(size > 0.0))
    }
}

/// Rising values, each with an input that is 1 there and falls to 0 at its neighbours. One more input marks a gap. A
/// number beyond the ends counts as the end, so no outlier can swamp the net.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Knots {
    pub values: Vec<f64>,
    /// The places of the first and the last that are no outliers.
    pub inner: (usize, usize),
}

/// The rows that the quantiles are taken from, besides the extremes.
const SAMPLE: usize = 1 << 16;

/// The places of at most `pieces + 1` quantiles among some rising values, of which each has a share of the rows.
///
/// A rank is mostly by rows and partly by values, so that one common value does not take them all. `pull`, from 0 to 1,
/// moves them toward the ends, where a few rows often matter most.
pub(crate) fn quantiles(shares: &[f64], pieces: usize, pull: f64) -> Vec<usize> {
    let (last, mut before) = (shares.len() - 1, 0.0);
    if last <= pieces {
        return (0..=last).collect();
    }
    let rank = |(at, share): (usize, &f64)| {
        before += share;
        0.7 * (before - 0.5 * share) + 0.3 * at as f64 / last as f64
    };
    let ranks: Vec<f64> = shares.iter().enumerate().map(rank).collect();
    let quantile = |piece: usize| {
        let even = piece as f64 / pieces as f64;
        let share = (1.0 - pull) * even + pull * (0.5 - 0.5 * (PI * even).cos());
        ranks.partition_point(|&rank| rank < ranks[0] + share * (ranks[last] - ranks[0]) - 1e-12).min(last)
    };
    (0..=pieces).map(quantile).collect()
}

impl Knots {
    /// About `pieces + 1` of them, or `None` if the numbers differ by no more than rounding.
    #[inline]
    pub(crate) fn of(numbers: &[f64], pieces: usize) -> Option<Self> {
        let present = || numbers.iter().copied().filter(|number| !number.is_nan());
        let ends = [present().reduce(f64::min)?, present().reduce(f64::max)?];
        // An odd step does not fall in with a pattern of rows.
        let step = (present().count() / SAMPLE) | 1;
        let mut sorted: Vec<f64> =
            present().step_by(step).chain(ends.into_iter().filter(|_| step > 1)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let are_same = |a: &f64, b: &f64| b.midpoint(-a) <= 1e-13 * a.abs();
        let runs: Vec<&[f64]> = sorted.chunk_by(are_same).collect();
        let (different, last) = (runs.iter().map(|run| run[0]).collect::<Vec<_>>(), runs.len() - 1);
        if last == 0 {
            return None;
        }
        // Values that each recur often may be codes, so it is worth more knots to give each its own.
        let pieces = if last <= 3 * pieces && sorted.len() >= 10 * last { last } else { pieces };
        let shares: Vec<f64> = runs.iter().map(|run| run.len() as f64 / sorted.len() as f64).collect();
        let ((first_inner, last_inner), mut chosen) = (inliers(&different), quantiles(&shares, pieces, 0.3));
        chosen.extend([first_inner, last_inner]);
        chosen.sort_unstable();
        chosen.dedup();
        let place = |at: usize| chosen.partition_point(|&other| other < at);
        Some(Self {
            inner: (place(first_inner), place(last_inner)),
            values: chosen.iter().map(|&at| different[at]).collect(),
        })
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.values.len() + 1
    }

    /// NaN is a gap.
    #[inline(always)]
    pub(crate) fn place(&self, number: f64) -> Place {
        if number.is_nan() {
            return Place::on(self.values.len());
        }
        let above = self.values.partition_point(|&knot| knot <= number);
        let (Some(&low), Some(&high)) = (self.values.get(above.wrapping_sub(1)), self.values.get(above))
        else {
            return Place::on(above.saturating_sub(1));
        };
        // In halves, so that no difference overflows.
        let (rise, fall) = (0.5 * number - 0.5 * low, 0.5 * high - 0.5 * number);
        let (at, lean) = if rise <= fall { (above - 1, rise) } else { (above, -fall) };
        Place { at: at as u32, lean: (lean / (rise + fall).max(f64::MIN_POSITIVE)) as f32 }
    }

    /// Checks some that come from a file.
    #[inline]
    pub(crate) fn are_sound(&self) -> bool {
        self.values.len() > 1 && self.values.is_sorted_by(|a, b| a < b)
    }
}

/// The places of the first and the last value that are not further from the middle ones than those are wide.
#[inline]
fn inliers(different: &[f64]) -> (usize, usize) {
    let last = different.len() - 1;
    let margin = if last < 6 { 0 } else { (last / 50).max(1) };
    let (low, high) = (different[margin], different[last - margin]);
    let (first, end) = (
        different.partition_point(|&x| x < low - (high - low)),
        different.partition_point(|&x| x <= high + (high - low)),
    );
    (first, end - 1)
}
