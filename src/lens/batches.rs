//! Batches that run on past the end of the examples.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::seq::SliceRandom;

use super::{ExampleSetMode as Mode, Settings};
use crate::data::{Cases, Dataset, Source};
use crate::error::{Result, within_limit};
use crate::kernel::Rows;
use crate::random::{Purpose, stream};
use crate::real::Real;

/// An epoch is one batch.
pub(super) struct Batches<'a, T> {
    dataset: &'a Dataset<T>,
    size: usize,
    mode: Mode,
    seed: u64,
    chances: Option<WeightedIndex<f64>>,
    /// The latest time round the examples that was permuted, and their order in it.
    round: (Option<u64>, Vec<usize>),
    batch: Vec<usize>,
}

impl<'a, T: Real> Batches<'a, T> {
    pub(super) fn new(dataset: &'a Dataset<T>, settings: &Settings) -> Result<Self> {
        let Settings { batch_size, example_set_mode: mode, seed, .. } = *settings;
        within_limit("examples in a batch", 1 << 28, batch_size as u128)?;
        dataset.check_counts()?;
        let chances = (mode == Mode::Probabilistic).then(|| dataset.chances()).transpose()?;
        let size = if batch_size == 0 { dataset.len() } else { batch_size };
        Ok(Self { dataset, size, mode, seed, chances, round: (None, Vec::new()), batch: Vec::new() })
    }

    fn permuted(&mut self, round: u64) -> &[usize] {
        if self.round.0.replace(round) != Some(round) {
            self.round.1.clear();
            self.round.1.extend(0..self.dataset.len());
            self.round.1.shuffle(&mut stream(self.seed, Purpose::Shuffle, round));
        }
        &self.round.1
    }
}

impl<T: Real> Source<T> for Batches<'_, T> {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        let (count, size, mut random) = (self.dataset.len() as u64, self.size as u64, None);
        self.batch.clear();
        for place in (0..size).map(|at| epoch.wrapping_mul(size).wrapping_add(at)) {
            let case = match self.mode {
                Mode::Ordered => (place % count) as usize,
                Mode::Permuted => self.permuted(place / count)[(place % count) as usize],
                Mode::Randomized | Mode::Probabilistic => {
                    let random = random.get_or_insert_with(|| stream(self.seed, Purpose::Shuffle, epoch));
                    match &self.chances {
                        Some(chances) => random.sample(chances),
                        None => random.random_range(0..count) as usize,
                    }
                }
            };
            self.batch.push(case);
        }
        Ok(1)
    }

    fn block(&self, _: usize) -> Cases<'_, T> {
        let (first, len) = (self.batch[0], self.size);
        let is_run = self.batch.iter().copied().eq(first..first + len);
        let chosen = if is_run { Rows::Run { first, len } } else { Rows::Listed(&self.batch) };
        // Weights that stand in for frequencies must not count twice.
        let weighted = self.chances.is_none() || self.dataset.frequencies.is_some();
        Cases { weighted, ..Cases::new(self.dataset, chosen) }
    }
}
