//! What is to be learned, and the loss of an answer.

use crate::analysis::LEAST_PROBABILITY;

pub(crate) struct Targets {
    /// The number of classes, or `None` for a quantity.
    pub classes: Option<usize>,
    /// Each row's class, or its quantity in standard deviations from the mean.
    pub values: Vec<f32>,
    /// Their mean over the training rows is 1.
    pub weights: Option<Vec<f32>>,
}

impl Targets {
    #[inline]
    pub(crate) fn outputs(&self) -> usize {
        self.classes.unwrap_or(1)
    }

    /// The right value of one output.
    #[inline(always)]
    pub(crate) fn output(&self, row: usize, output: usize) -> f32 {
        if self.classes.is_some() { f32::from(self.values[row] as usize == output) } else { self.values[row] }
    }

    #[inline(always)]
    pub(super) fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The share of each class among the first `rows`, or the quantity's mean.
    #[inline]
    pub(crate) fn means(&self, rows: usize) -> Vec<f64> {
        let (mut sums, mut total) = (vec![0.0; self.outputs()], 0.0);
        for (row, &value) in self.values[..rows].iter().enumerate() {
            let (at, amount) = if self.classes.is_some() { (value as usize, 1.0) } else { (0, value) };
            sums[at] += f64::from(self.weight(row) * amount);
            total += f64::from(self.weight(row));
        }
        sums.into_iter().map(|sum| sum / total).collect()
    }

    /// The total inputs of the outputs that give those means.
    #[inline]
    pub(crate) fn constant_answer(&self, rows: usize) -> Vec<f32> {
        let total_input = |mean: f64| if self.classes.is_some() { mean.max(1e-12).ln() } else { mean };
        self.means(rows).into_iter().map(|mean| total_input(mean) as f32).collect()
    }

    /// The outputs that say most about a row: at most three, and one fewer than the classes.
    #[inline]
    pub(crate) fn chief_outputs(&self) -> Vec<usize> {
        let (means, mut outputs) = (self.means(self.values.len()), (0..self.outputs()).collect::<Vec<_>>());
        outputs.sort_by(|&a, &b| means[b].total_cmp(&means[a]));
        outputs.truncate(self.classes.map_or(1, |classes| (classes - 1).min(3)));
        outputs
    }

    /// The weighted mean of the log loss or of the squared error. `answers` has the outputs' total inputs, row by row.
    #[inline]
    pub(crate) fn loss(&self, rows: &[usize], answers: &[f32]) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (&row, answer) in rows.iter().zip(answers.chunks_exact(self.outputs())) {
            let loss = if self.classes.is_some() {
                let right = answer[self.values[row] as usize];
                let odds: f32 = answer
                    .iter()
                    .map(|&other| if other == right { 1.0 } else { (other - right).exp() })
                    .sum();
                odds.min(1.0 / LEAST_PROBABILITY as f32).ln()
            } else {
                (answer[0] - self.values[row]).powi(2)
            };
            (sum, total) = (sum + f64::from(self.weight(row) * loss), total + f64::from(self.weight(row)));
        }
        sum / total
    }

    /// How much likelier so many rows are under the second loss than under the first, in nats.
    #[inline]
    pub(super) fn evidence(&self, rows: f64, worse: f64, better: f64) -> f64 {
        rows * if self.classes.is_some() { worse - better } else { 0.5 * (worse / better.max(1e-30)).ln() }
    }
}
