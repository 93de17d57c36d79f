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

/// The place that an optimizer has come to, in a set of examples that goes round and round.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Bookmark {
    /// The batch of this epoch starts at this place, and those after it have this size.
    epoch: u64,
    place: u64,
    size: u64,
    examples: u64,
}

impl Bookmark {
    fn place_at(&self, epoch: u64) -> u64 {
        self.place.wrapping_add(epoch.wrapping_sub(self.epoch).wrapping_mul(self.size))
    }
}

/// An epoch is one batch.
pub(super) struct Batches<'a, T> {
    dataset: &'a Dataset<T>,
    start: Bookmark,
    mode: Mode,
    seed: u64,
    chances: Option<WeightedIndex<f64>>,
    /// The latest time round the examples that was permuted, and their order in it.
    round: (Option<u64>, Vec<usize>),
    batch: Vec<usize>,
}

impl<'a, T: Real> Batches<'a, T> {
    /// They go on from the bookmark at this epoch. A set of another size starts at its first example.
    pub(super) fn new(
        dataset: &'a Dataset<T>,
        settings: &Settings,
        (bookmark, epoch): (&mut Option<Bookmark>, u64),
    ) -> Result<Self> {
        let Settings { batch_size, example_set_mode: mode, seed, .. } = *settings;
        within_limit("examples in a batch", 1 << 28, batch_size as u128)?;
        dataset.check_counts()?;
        let chances = (mode == Mode::Probabilistic).then(|| dataset.chances()).transpose()?;
        let (examples, place) = (dataset.len() as u64, bookmark.map_or(0, |old| old.place_at(epoch)));
        let is_same_set = bookmark.is_some_and(|old| old.examples == examples);
        let place = if is_same_set { place } else { place.checked_next_multiple_of(examples).unwrap_or(0) };
        let size = if batch_size == 0 { examples } else { batch_size as u64 };
        let start = *bookmark.insert(Bookmark { epoch, place, size, examples });
        Ok(Self { dataset, start, mode, seed, chances, round: (None, Vec::new()), batch: Vec::new() })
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
        let (count, first, mut random) = (self.start.examples, self.start.place_at(epoch), None);
        self.batch.clear();
        for place in (0..self.start.size).map(|at| first.wrapping_add(at)) {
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
        let (first, len) = (self.batch[0], self.batch.len());
        let is_run = self.batch.iter().copied().eq(first..first + len);
        let chosen = if is_run { Rows::Run { first, len } } else { Rows::Listed(&self.batch) };
        // Weights that stand in for frequencies must not count twice.
        let weighted = self.chances.is_none() || self.dataset.frequencies.is_some();
        Cases { weighted, ..Cases::new(self.dataset, chosen) }
    }
}
