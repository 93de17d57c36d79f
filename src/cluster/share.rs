//! One rank's share of the cases.

use nalgebra::DMatrix;

use super::Cluster;
use crate::data::{Blocks, Cases, Dataset, Source, check_finite};
use crate::error::{Result, not_empty, same_size};
use crate::real::Real;

/// The [`Source`] of one rank's cases. See [`Cluster::share`].
#[derive(Clone, Debug)]
pub struct Share<'a, T = f64> {
    own: Option<Blocks<'a, T>>,
    /// What this rank steps on when it has no cases left. A lone case of weight 0 counts for nothing.
    placeholder: Dataset<T>,
    rank: u64,
    block_size: usize,
    most_cases: usize,
    own_blocks: usize,
}

impl Cluster {
    /// Takes this rank's cases, of which there may be none. Shares need not be equal.
    ///
    /// An epoch is one update from the cases of all ranks, unless the share is cut into [`blocks`](Share::blocks).
    ///
    /// # Errors
    /// If no rank has cases, or their widths differ.
    pub fn share<'a, T: Real>(&self, dataset: Option<&'a Dataset<T>>) -> Result<Share<'a, T>> {
        self.agree("the point at which the cases are shared", ())?;
        let own = dataset.map_or([0; 3], |data| [data.len(), data.inputs.columns, data.targets.columns]);
        let [most_cases, inputs, targets] =
            own.map(|own| self.gather(own as u64).into_iter().max().unwrap_or(0) as usize);
        not_empty("number of cases on all ranks together", most_cases)?;
        if dataset.is_some() {
            same_size("number of inputs, as on another rank", inputs, own[1])?;
            same_size("number of targets, as on another rank", targets, own[2])?;
        }
        let placeholder = Dataset::new(DMatrix::zeros(1, inputs), DMatrix::zeros(1, targets))?
            .with_criticalities(&DMatrix::zeros(1, targets))?
            .with_weights(&[T::zero()])?;
        Ok(Share {
            own: dataset.map(|dataset| dataset.blocks(most_cases)),
            placeholder,
            rank: self.rank() as u64,
            block_size: most_cases,
            most_cases,
            own_blocks: 0,
        })
    }

    /// Scales each column of this rank's rows to a mean of 0 and a standard deviation of 1 over the rows of all ranks.
    /// Returns each column's mean and deviation. A constant column becomes 0, and has a deviation of 0.
    ///
    /// # Errors
    /// If no rank has rows, their widths differ, or a value is not finite.
    pub fn standardize<T: Real>(&self, rows: &mut DMatrix<T>) -> Result<Vec<(f64, f64)>> {
        check_finite("rows to scale", rows)?;
        let count = self.sum(&[rows.nrows() as f64])?[0];
        not_empty("number of rows on all ranks together", count as usize)?;
        let mean_of = |term: &dyn Fn(usize, f64) -> f64| {
            let columns = rows.column_iter().enumerate();
            let own = columns.map(|(at, column)| column.iter().map(|x| term(at, x.as_f64()) / count).sum());
            self.sum(&own.collect::<Vec<_>>())
        };
        let rough = mean_of(&|_, x| x)?;
        // A second pass takes out the first one's rounding, which would give a constant column a spread.
        let means: Vec<f64> =
            mean_of(&|at, x| x - rough[at])?.iter().zip(&rough).map(|(rest, mean)| mean + rest).collect();
        let deviations = mean_of(&|at, x| (x - means[at]).powi(2))?.into_iter().map(f64::sqrt);
        let scales: Vec<(f64, f64)> = means.iter().copied().zip(deviations).collect();
        for (mut column, &(mean, deviation)) in rows.column_iter_mut().zip(&scales) {
            column.apply(|x| *x = T::of(if deviation > 0.0 { (x.as_f64() - mean) / deviation } else { 0.0 }));
        }
        Ok(scales)
    }
}

impl<T: Real> Share<'_, T> {
    /// Takes `size` cases from *each* rank for an update, as long as that rank has any left.
    pub fn blocks(mut self, size: usize) -> Self {
        self.own.iter_mut().for_each(|blocks| blocks.size = size);
        Self { block_size: size, ..self }
    }

    /// Puts each rank's cases in a new order for each epoch.
    pub fn shuffled(self, seed: u64) -> Self {
        Self { own: self.own.map(|blocks| blocks.shuffled(seed ^ self.rank.rotate_right(20))), ..self }
    }

    /// All of this rank's cases, as for [validation](crate::EarlyStopping::pooled). If it has none, their error is 0.
    pub fn cases(&self) -> Cases<'_, T> {
        self.own.as_ref().map_or(&self.placeholder, |blocks| blocks.dataset).cases()
    }
}

impl<T: Real> Source<T> for Share<'_, T> {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        not_empty("number of cases in a block", self.block_size)?;
        self.own_blocks = self.own.as_mut().map_or(Ok(0), |blocks| blocks.start_epoch(epoch))?;
        Ok(self.most_cases.div_ceil(self.block_size))
    }

    fn block(&self, index: usize) -> Cases<'_, T> {
        let own = self.own.as_ref().filter(|_| index < self.own_blocks);
        own.map_or(self.placeholder.cases(), |blocks| blocks.block(index))
    }
}
