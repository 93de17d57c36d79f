//! The inputs that a member trains on: for each part, a linear map of the encoder's.
//!
//! The encoder's inputs are quick to multiply, as few are on. But each would learn only from the rows near its knot.
//! A ramp that rises from one knot to the next and stays up learns from all of them, and weight decay on ramps favours
//! flat curves (Gorishniy, Rubachev and Babenko, 2022).

use std::ops::Range;

use super::recipe::Recipe;
use super::tally::Tally;
use crate::tabular::model::encode::encoder::starts;
use crate::tabular::model::encode::knots::{Knots, Place, quantiles};
use crate::tabular::model::encode::treatment::Part;

/// Values are written so many at a time.
const RUN: usize = 8;

/// One part's map.
pub(super) struct Map {
    /// The encoder's inputs, and the member's.
    pub from: Range<usize>,
    pub to: Range<usize>,
    runs: usize,
    /// For each of the encoder's inputs, the member's where only that one is on.
    rows: Vec<[f32; RUN]>,
}

pub(super) struct Basis {
    pub maps: Vec<Map>,
    pub width: usize,
    /// The variance of each of the member's inputs.
    pub variances: Vec<f32>,
}

/// One of a member's inputs, as its value where each of the encoder's is on. NaN stands for its mean.
type Curve = Vec<f64>;

impl Basis {
    #[inline]
    pub(super) fn new(recipe: &Recipe, parts: &[Part], tally: &Tally, task_pieces: usize) -> Self {
        let most = tally.relevance.iter().fold(1e-12, |most: f64, &relevance| most.max(relevance));
        let pieces = if recipe.knots < 1.0 {
            ((recipe.knots * task_pieces as f64).round() as usize).max(3)
        } else {
            usize::MAX
        };
        // Among very many columns, chance gives the idle ones more to say together than a telling one has.
        let mut ranked = tally.relevance.clone();
        ranked.sort_by(|a, b| b.total_cmp(a));
        let least = ranked
            .get((tally.rows as usize / 12).max(3))
            .filter(|_| recipe.screens)
            .map_or(-1.0, |&first_out| first_out);
        let firsts: Vec<usize> = starts(parts.iter().map(|part| part.width())).collect();
        let curves_of = |((&part, &first), relevance): ((&Part, &usize), &f64)| {
            let (means, size) = (
                &tally.means[first..first + part.width()],
                f64::from(*relevance > least) * (relevance / most + 0.01).powf(recipe.focus),
            );
            let mut curves = curves(recipe, part, means, tally.rows, pieces);
            curves.iter_mut().for_each(|curve| centre(curve, means, size));
            let variances: Vec<f64> = curves.iter().map(|curve| mean_square(curve, means)).collect();
            (curves, variances)
        };
        let (curves, variances): (Vec<_>, Vec<_>) =
            parts.iter().zip(&firsts).zip(&tally.relevance).map(curves_of).unzip();
        // Halfway to a total variance that is the same for every table.
        let scale = recipe.scale * (10.0 / variances.iter().flatten().sum::<f64>().max(1e-3)).powf(0.25);
        let map = |((curves, &first), start): ((&Vec<Curve>, &usize), usize)| {
            let (inputs, runs) = (curves[0].len(), curves.len().div_ceil(RUN));
            let value =
                |input: usize, at: usize| curves.get(at).map_or(0.0, |curve| (scale * curve[input]) as f32);
            let rows = (0..inputs * runs)
                .map(|at| std::array::from_fn(|lane| value(at / runs, at % runs * RUN + lane)))
                .collect();
            Map { from: first..first + inputs, to: start..start + curves.len(), runs, rows }
        };
        let maps: Vec<Map> =
            curves.iter().zip(&firsts).zip(starts(curves.iter().map(Vec::len))).map(map).collect();
        let variances: Vec<f32> =
            variances.iter().flatten().map(|variance| (scale * scale * variance) as f32).collect();
        Self { maps, width: variances.len(), variances }
    }

    /// The length of the buffer that [`write`](Self::write) needs.
    pub(super) fn room(&self) -> usize {
        self.width + RUN
    }

    #[inline(always)]
    pub(super) fn write(&self, places: &[Place], inputs: &mut [f32]) {
        for (map, place) in self.maps.iter().zip(places) {
            let row = |at: u32| &map.rows[(at as usize - map.from.start) * map.runs..][..map.runs];
            let (runs, share) = (inputs[map.to.start..].as_chunks_mut::<RUN>().0, place.lean.abs());
            for ((run, near), far) in runs.iter_mut().zip(row(place.at)).zip(row(place.neighbour())) {
                *run = std::array::from_fn(|lane| near[lane] + share * (far[lane] - near[lane]));
            }
        }
    }
}

impl Map {
    /// The member's inputs where only this one of the part's is on.
    #[inline]
    pub(super) fn row(&self, input: usize) -> &[f32] {
        &self.rows[input * self.runs..].as_flattened()[..self.to.len()]
    }
}

#[inline]
fn curves(recipe: &Recipe, part: Part, means: &[f64], rows: f64, pieces: usize) -> Vec<Curve> {
    // An input that marks one or two rows would only let the net learn them by heart.
    let last = means.len() - 1;
    let marks_last = means[last] * rows > 2.5;
    let flag = |at: usize| {
        (0..=last)
            .map(|input| if input == last && !marks_last { f64::NAN } else { f64::from(input == at) })
            .collect()
    };
    let mut curves: Vec<Curve> = match part {
        Part::Nominal(2) if !marks_last => vec![flag(0)],
        Part::Nominal(count) => (0..count).map(flag).collect(),
        Part::Ordered(knots) if last == 2 => vec![ramp(knots, 0, 1, 1.0)],
        Part::Ordered(knots) => {
            let mut kept = quantiles(&means[..last], pieces, 0.6);
            kept.extend([knots.inner.0, knots.inner.1]);
            kept.sort_unstable();
            kept.dedup();
            let ramps = kept.windows(2).map(|pair| ramp(knots, pair[0], pair[1], recipe.ramp.into()));
            ramps.chain((recipe.line > 0.0).then(|| line(knots, means, recipe.line.into()))).collect()
        }
    };
    curves.extend(marks_last.then(|| flag(last)));
    curves
}

/// It rises from 0 to `size` between two knots.
#[inline]
fn ramp(knots: &Knots, low: usize, high: usize, size: f64) -> Curve {
    let (low, high) = (knots.values[low], knots.values[high]);
    let height =
        |knot: &f64| if *knot >= high { 1.0 } else { (knot.midpoint(-low) / high.midpoint(-low)).max(0.0) };
    knots.values.iter().map(|knot| size * height(knot)).chain([f64::NAN]).collect()
}

/// The number itself, without its outliers, over its standard deviation or a tenth of its range if that is more.
#[inline]
fn line(knots: &Knots, means: &[f64], size: f64) -> Curve {
    let mut line = ramp(knots, knots.inner.0, knots.inner.1, 1.0);
    centre(&mut line, means, 1.0);
    let size = size / mean_square(&line, means).sqrt().max(0.1);
    line.into_iter().map(|value| size * value).collect()
}

#[inline]
fn centre(curve: &mut Curve, means: &[f64], size: f64) {
    let defined = || curve.iter().zip(means).filter(|(value, _)| !value.is_nan());
    let mean = defined().map(|(value, mean)| value * mean).sum::<f64>()
        / defined().map(|(_, mean)| mean).sum::<f64>().max(1e-30);
    curve.iter_mut().for_each(|value| *value = if value.is_nan() { 0.0 } else { size * (*value - mean) });
}

#[inline]
fn mean_square(curve: &Curve, means: &[f64]) -> f64 {
    curve.iter().zip(means).map(|(value, mean)| value * value * mean).sum()
}
