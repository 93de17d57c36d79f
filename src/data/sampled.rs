//! Cases drawn as often as they occur.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::source::Source;
use crate::data::{Cases, Dataset};
use crate::error::{Error, Result, not_empty};
use crate::kernel::Rows;
use crate::random::{Purpose, stream};
use crate::real::Real;

/// Blocks of cases drawn by their weights. See [`Dataset::sampled`].
#[derive(Clone, Debug)]
pub struct Sampled<'a, T = f64> {
    dataset: &'a Dataset<T>,
    size: usize,
    seed: u64,
    chances: WeightedIndex<f64>,
    drawn: Vec<usize>,
}

impl<T: Real> Dataset<T> {
    /// Trains on `size` cases at a time, drawn with replacement in proportion to their
    /// [weights](Self::with_weights). The weights then do not scale the error. An epoch has as many draws as the
    /// dataset has cases.
    ///
    /// # Errors
    /// If `size` is 0, or all the weights are.
    pub fn sampled(&self, size: usize, seed: u64) -> Result<Sampled<'_, T>> {
        not_empty("number of cases in a block", size)?;
        self.check_counts()?;
        let chances =
            WeightedIndex::new((0..self.len()).map(|case| self.weight(case).as_f64() / self.len() as f64));
        let chances =
            chances.map_err(|_| Error::CannotLearn { why: "the cases' weights are too small to draw by" })?;
        Ok(Sampled { dataset: self, size, seed, chances, drawn: Vec::new() })
    }
}

impl<T: Real> Source<T> for Sampled<'_, T> {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        self.drawn.clear();
        let draws = (&self.chances).sample_iter(stream(self.seed, Purpose::Shuffle, epoch));
        self.drawn.extend(draws.take(self.dataset.len()));
        Ok(self.drawn.len().div_ceil(self.size))
    }

    fn block(&self, index: usize) -> Cases<'_, T> {
        let rest = &self.drawn[index * self.size..];
        let chosen = Rows::Listed(&rest[..self.size.min(rest.len())]);
        Cases { weighted: false, ..Cases::new(self.dataset, chosen) }
    }
}
