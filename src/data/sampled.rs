//! Cases drawn as often as they occur.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::source::Source;
use crate::data::{Cases, Dataset};
use crate::error::{Allowed, Error, Result, not_empty, same_size};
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
    /// Says how often each case occurs. Unlike a [weight](Self::with_weights), that scales no error, and counts only
    /// where cases are [sampled](Self::sampled).
    ///
    /// # Errors
    /// Unless there is one frequency per case, finite and not negative.
    pub fn with_frequencies(self, frequencies: &[T]) -> Result<Self> {
        same_size("number of frequencies", self.len(), frequencies.len())?;
        for (case, frequency) in frequencies.iter().enumerate() {
            Allowed::NotNegative.check(format_args!("frequency of case {case}"), frequency.as_f64())?;
        }
        Ok(Self { frequencies: Some(frequencies.to_vec()), ..self })
    }

    /// The [frequency](Self::with_frequencies) of a case, or else its weight.
    ///
    /// # Panics
    /// If there is no such case.
    #[track_caller]
    pub fn frequency(&self, case: usize) -> T {
        self.frequencies.as_ref().map_or_else(|| self.weight(case), |frequencies| frequencies[case])
    }

    /// For drawing cases by their frequencies.
    pub(crate) fn chances(&self) -> Result<WeightedIndex<f64>> {
        WeightedIndex::new((0..self.len()).map(|case| self.frequency(case).as_f64() / self.len() as f64))
            .map_err(|_| Error::CannotLearn {
                why: "the cases' weights or frequencies are too small to draw by",
            })
    }

    /// Trains on `size` cases at a time, drawn with replacement in proportion to their
    /// [frequencies](Self::with_frequencies). If they have none, their [weights](Self::with_weights) serve, and then do not
    /// scale the error. An epoch has as many draws as the dataset has cases.
    ///
    /// # Errors
    /// If `size` is 0, or all the weights are.
    pub fn sampled(&self, size: usize, seed: u64) -> Result<Sampled<'_, T>> {
        not_empty("number of cases in a block", size)?;
        self.check_counts()?;
        Ok(Sampled { dataset: self, size, seed, chances: self.chances()?, drawn: Vec::new() })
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
        Cases { weighted: self.dataset.frequencies.is_some(), ..Cases::new(self.dataset, chosen) }
    }
}
