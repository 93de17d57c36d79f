//! What some rows show of each input, before any net has seen them.

use super::targets::Targets;
use crate::tabular::model::encode::encoder::{Coded, starts};
use crate::tabular::model::encode::treatment::Part;

const MOST_ROWS: usize = 1 << 16;
/// A number's knots are pooled into so many groups to judge its relevance.
const GROUPS: f64 = 16.0;

pub(super) struct Tally {
    pub rows: f64,
    /// Each input's mean.
    pub means: Vec<f64>,
    /// For each part, the share of the targets' variance that it explains alone, less what chance would.
    pub relevance: Vec<f64>,
}

impl Tally {
    #[inline]
    pub(super) fn of(coded: &Coded, parts: &[Part], targets: &Targets, rows: &[usize]) -> Self {
        let (width, outputs) = (parts.iter().map(|part| part.width()).sum(), targets.outputs());
        // For each input: its sum, the rows that are nearest to it, and the sums of their targets.
        let (mut masses, mut counts, mut sums) =
            (vec![0.0; width], vec![0.0; width], vec![0.0; width * outputs]);
        let (mut total, mut squares, mut all) = (0.0, 0.0, vec![0.0; outputs]);
        for &row in rows.iter().step_by((rows.len() / MOST_ROWS) | 1) {
            let (weight, value) = (f64::from(targets.weight(row)), f64::from(targets.values[row]));
            let (output, amount) =
                if targets.classes.is_some() { (value as usize, weight) } else { (0, weight * value) };
            (total, squares, all[output]) =
                (total + weight, squares + amount * amount / weight, all[output] + amount);
            for place in coded.row(row) {
                let (at, share) = (place.at as usize, weight * f64::from(place.lean.abs()));
                masses[at] += weight - share;
                masses[place.neighbour() as usize] += share;
                counts[at] += weight;
                sums[at * outputs + output] += amount;
            }
        }
        let variation = squares - all.iter().map(|sum| sum * sum).sum::<f64>() / total;
        // From here on the sums are of differences from the mean.
        for (sums, count) in sums.chunks_exact_mut(outputs).zip(&counts) {
            sums.iter_mut().zip(&all).for_each(|(sum, all)| *sum -= count * all / total);
        }
        let relevance = |(&part, first): (&Part, usize)| {
            let (counts, sums) = (&counts[first..first + part.width()], &sums[first * outputs..]);
            let share = |(explained, freedom): (f64, f64)| explained / variation.max(1e-30) - freedom / total;
            let by_groups = share(between_groups(part, counts, sums, outputs));
            by_groups
                .max(if let Part::Ordered(_) = part {
                    share((by_trend(counts, sums, outputs), 1.0))
                } else {
                    0.0
                })
                .max(0.0)
        };
        let relevance =
            parts.iter().zip(starts(parts.iter().map(|part| part.width()))).map(relevance).collect();
        Self { rows: total, means: masses.into_iter().map(|mass| mass / total).collect(), relevance }
    }
}

/// The sum of squares between a part's groups, and its degrees of freedom.
#[inline]
fn between_groups(part: Part, counts: &[f64], sums: &[f64], outputs: usize) -> (f64, f64) {
    let enough = if let Part::Ordered(_) = part { counts.iter().sum::<f64>() / GROUPS } else { 0.0 };
    let (mut explained, mut groups, mut count, mut group) = (0.0, 0.0, 0.0, vec![0.0; outputs]);
    for (at, (own, sums)) in counts.iter().zip(sums.chunks_exact(outputs)).enumerate() {
        count += own;
        group.iter_mut().zip(sums).for_each(|(group, sum)| *group += sum);
        // The ends and the gaps are groups of their own.
        if count > 0.0 && (count >= enough || at == 0 || at + 3 >= counts.len() || counts[at + 1] >= enough) {
            explained += group.iter_mut().map(|sum| std::mem::take(sum).powi(2)).sum::<f64>()
                / std::mem::take(&mut count);
            groups += 1.0;
        }
    }
    (explained, groups - 1.0)
}

/// The sum of squares that a line through the knots' places explains.
#[inline]
fn by_trend(counts: &[f64], sums: &[f64], outputs: usize) -> f64 {
    let knots = || counts[..counts.len() - 1].iter().enumerate().map(|(at, &count)| (at as f64, count));
    let middle = knots().map(|(at, count)| at * count).sum::<f64>()
        / knots().map(|(_, count)| count).sum::<f64>().max(1e-30);
    let spread: f64 = knots().map(|(at, count)| count * (at - middle).powi(2)).sum();
    let slope = |output: usize| {
        knots().map(|(at, _)| (at - middle) * sums[at as usize * outputs + output]).sum::<f64>()
    };
    (0..outputs).map(|output| slope(output).powi(2)).sum::<f64>() / spread.max(1e-9)
}
