//! Prediction intervals, from the errors on rows that were held out.

use serde::{Deserialize, Serialize};

const LEAST_IN_GROUP: usize = 200;
const MOST_GROUPS: usize = 8;
const MOST_KEPT: usize = 400;

/// Errors often grow with the answer, so they are grouped by it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Errors(Vec<Group>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Group {
    least_answer: f32,
    /// Evenly spaced quantiles of the target less the answer.
    errors: Vec<f32>,
}

impl Errors {
    /// From pairs of an answer and its target.
    #[inline]
    pub(super) fn of(mut pairs: Vec<(f32, f32)>) -> Self {
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Equal answers cannot be told apart later.
        let differ = pairs.first().map(|pair| pair.0) != pairs.last().map(|pair| pair.0);
        let groups = if differ { (pairs.len() / LEAST_IN_GROUP).clamp(1, MOST_GROUPS) } else { 1 };
        let group = |pairs: &[(f32, f32)]| {
            let mut errors: Vec<f32> = pairs.iter().map(|(answer, target)| target - answer).collect();
            errors.sort_by(f32::total_cmp);
            let kept = errors.len().min(MOST_KEPT);
            let errors = (1..=kept)
                .map(|at| errors[(at * (errors.len() + 1) / (kept + 1)).clamp(1, errors.len()) - 1])
                .collect();
            Group { least_answer: pairs[0].0, errors }
        };
        Self(pairs.chunks(pairs.len().div_ceil(groups).max(1)).map(group).collect())
    }

    /// What to add to an answer for the ends of its interval. `None` if there are too few errors for that coverage.
    #[inline]
    pub(super) fn margins(&self, answer: f32, coverage: f64) -> Option<(f32, f32)> {
        let errors = &self
            .0
            .get(self.0.partition_point(|group| group.least_answer <= answer).saturating_sub(1))?
            .errors;
        // A new error is as likely to fall in any one of the gaps between these, or beyond either end.
        let outside = 0.5 * (1.0 - coverage) * (errors.len() + 1) as f64;
        let rank = (outside.round() as usize).checked_sub(1).filter(|&rank| rank < errors.len())?;
        Some((errors[rank], errors[errors.len() - 1 - rank]))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
