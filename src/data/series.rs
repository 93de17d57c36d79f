//! Time series as sequences.

use std::ops::Range;

use nalgebra::DMatrix;

use super::{Dataset, Records, Timeline};
use crate::error::{Error, Result, not_empty, within_limit};
use crate::real::Real;

impl<T: Real> Dataset<T> {
    /// One sequence for forecasting: each row of `series` is a tick's input, and its target is the row so many ticks
    /// `ahead`. Learn from it in [`stretches`](Self::stretches) or in [`windows`](Self::windows).
    ///
    /// ```
    /// use ravine::Dataset;
    /// use ravine::nalgebra::{self, dmatrix};
    ///
    /// let data: Dataset = Dataset::from_series(&dmatrix![1.; 2.; 3.; 4.; 5.; 6.], 1)?.stretches(3, 2)?;
    /// assert_eq!(data.inputs(), dmatrix![1.; 2.; 3.; 3.; 4.; 5.]);
    /// assert_eq!((data.len(), data.target(5)), (2, &[6.][..]));
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `ahead` is 0, if the series is no longer than that, or if a value is not finite.
    pub fn from_series(series: &DMatrix<T>, ahead: usize) -> Result<Self> {
        not_empty("number of ticks ahead", ahead)?;
        let (rows, ticks) = (Records::from_matrix("series", series)?, series.nrows().saturating_sub(ahead));
        if ticks == 0 {
            return Err(Error::range(
                "length of the series",
                format!("more than {ahead}"),
                series.nrows() as f64,
            ));
        }
        let [inputs, targets] =
            [0, ahead].map(|first| rows.select(&(first..first + ticks).collect::<Vec<_>>()));
        Self::from_records(inputs, targets)?.stretches(ticks, ticks)
    }

    /// Copies stretches of `length` events as sequences of their own, one every `step` events, and one more if that is
    /// needed to reach the end. A shorter sequence stays whole. Plain cases count as the ticks of one sequence, so a matrix
    /// of inputs and one of targets make a series too.
    ///
    /// Each stretch starts from the net's initial state, so they can be [shuffled](crate::training::Blocks::shuffled).
    ///
    /// # Errors
    /// If `length` or `step` is 0, if plain cases have weights, or past 2³¹ values.
    pub fn stretches(&self, length: usize, step: usize) -> Result<Self> {
        not_empty("number of events in a stretch", length)?;
        not_empty("number of events from one stretch to the next", step)?;
        let wholes: Vec<Range<usize>> = match (&self.timeline, &self.weights) {
            (Some(_), _) => (0..self.len()).map(|case| self.rows_of(case)).collect(),
            (None, None) => std::iter::once(0..self.len()).collect(),
            (None, Some(_)) => {
                return Err(Error::unsupported(
                    "joining weighted cases into sequences",
                    "criticalities in place of the weights",
                ));
            }
        };
        let (mut cases, mut sources) = (Vec::new(), Vec::new());
        for (source, whole) in wholes.into_iter().enumerate() {
            let last = whole.end - length.min(whole.len());
            cases.extend(
                (whole.start..last)
                    .step_by(step)
                    .chain([last])
                    .map(|first| first..first + length.min(whole.len())),
            );
            sources.resize(cases.len(), source);
        }
        let count: u128 = cases.iter().map(|rows| rows.len() as u128).sum();
        within_limit(
            "values in all the stretches",
            1 << 31,
            count * (self.inputs.columns + self.targets.columns) as u128,
        )?;
        let rows: Vec<usize> = cases.iter().cloned().flatten().collect();
        let of_sources = |all: &Vec<T>| sources.iter().map(|&source| all[source]).collect();
        let ones = || Records::filled(rows.len(), self.targets.columns, T::one());
        Ok(Self {
            timeline: Some(Timeline::of_rows(self.timeline.as_ref(), &cases)),
            criticalities: Some(self.criticalities.as_ref().map_or_else(ones, |all| all.select(&rows))),
            weights: self.weights.as_ref().map(of_sources),
            frequencies: self.frequencies.as_ref().filter(|_| self.timeline.is_some()).map(of_sources),
            ..Self::with_any_targets(self.inputs.select(&rows), self.targets.select(&rows))?
        }
        .with_ranges())
    }
}
