//! Where each epoch's cases come from.

use rand::seq::SliceRandom;

use crate::data::{Cases, Dataset, State};
use crate::error::{Result, not_empty};
use crate::kernel::Rows;
use crate::random::{Purpose, Random, stream};
use crate::real::Real;

/// A supply of cases, in blocks that each get one update.
///
/// | Source | An epoch is |
/// |---|---|
/// | `&dataset`, or `dataset` | one update from all the cases, as in the report |
/// | [`dataset.blocks(n)`](Dataset::blocks) | one update for every `n` cases, in order or [shuffled](Blocks::shuffled) |
/// | [`dataset.sampled(n, seed)`](Dataset::sampled) | the same number of updates, from cases drawn by their weights |
/// | [`dataset.windows(n)`](Dataset::windows) | one update for every `n` ticks of long sequences |
/// | [`Generator`] | one update from fresh cases |
pub trait Source<T: Real = f64> {
    /// Prepares an epoch, and returns its number of blocks. `epoch` counts over the optimizer's whole life,
    /// and the same number should give the same blocks.
    ///
    /// # Errors
    /// An error ends the run, and is returned from it.
    fn start_epoch(&mut self, epoch: u64) -> Result<usize>;

    /// One block of the epoch that was started last.
    fn block(&self, index: usize) -> Cases<'_, T>;

    /// Is told where each block ended, if it [started from a state](Cases::starting_from), so that the next can go on
    /// from there.
    fn carry(&mut self, _ended: &State<T>) {}

    /// Whether every epoch has the same blocks, and no later one can fail. Nets that are [trained together](crate::Trainee::train_all) then need
    /// not ask for them again.
    fn is_constant(&self) -> bool {
        false
    }
}

macro_rules! is_one_block {
    ($($Dataset:ty),*) => {$(
        impl<T: Real> Source<T> for $Dataset {
            fn start_epoch(&mut self, _: u64) -> Result<usize> {
                self.check_counts().map(|()| 1)
            }

            fn block(&self, _: usize) -> Cases<'_, T> {
                self.cases()
            }

            fn is_constant(&self) -> bool {
                true
            }
        }
    )*};
}

is_one_block!(&Dataset<T>, Dataset<T>);

macro_rules! passes_on {
    ($($Pointer:ty),*) => {$(
        impl<T: Real, S: Source<T> + ?Sized> Source<T> for $Pointer {
            fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
                (**self).start_epoch(epoch)
            }

            fn block(&self, index: usize) -> Cases<'_, T> {
                (**self).block(index)
            }

            fn carry(&mut self, ended: &State<T>) {
                (**self).carry(ended);
            }

            fn is_constant(&self) -> bool {
                (**self).is_constant()
            }
        }
    )*};
}

passes_on!(&mut S, Box<S>);

/// A dataset cut into blocks. See [`Dataset::blocks`].
#[derive(Clone, Debug)]
pub struct Blocks<'a, T = f64> {
    pub(crate) dataset: &'a Dataset<T>,
    pub(crate) size: usize,
    seed: Option<u64>,
    order: Vec<usize>,
}

impl<T: Real> Dataset<T> {
    /// Trains on `size` cases at a time, in order. The last block may be shorter. A size of 1 updates after
    /// every case, and a size of 0 is refused when training starts.
    ///
    /// ```
    /// use ravine::{Dataset, GradientDescent, Network, Optimizer, Stop};
    ///
    /// let data = Dataset::from_pairs(&[([0.], [1.]), ([1.], [0.]), ([2.], [0.])])?;
    /// let mut net: Network = Network::layered(&[1, 1], 0)?;
    /// let mut optimizer = GradientDescent::new(0.1, 0.9)?;
    /// net.train(data.blocks(2).shuffled(7), &mut optimizer, Stop::epochs(10))?;
    /// assert_eq!(optimizer.state().updates(), 20);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    pub fn blocks(&self, size: usize) -> Blocks<'_, T> {
        Blocks { dataset: self, size, seed: None, order: Vec::new() }
    }
}

impl<T: Real> Blocks<'_, T> {
    /// Puts the cases in a new order for each epoch.
    pub fn shuffled(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }
}

impl<T: Real> Source<T> for Blocks<'_, T> {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        not_empty("number of cases in a block", self.size)?;
        self.dataset.check_counts()?;
        if let Some(seed) = self.seed {
            self.order.clear();
            self.order.extend(0..self.dataset.len());
            self.order.shuffle(&mut stream(seed, Purpose::Shuffle, epoch));
        }
        Ok(self.dataset.len().div_ceil(self.size))
    }

    fn block(&self, index: usize) -> Cases<'_, T> {
        let first = index * self.size;
        let len = self.size.min(self.dataset.len() - first);
        let chosen = match self.seed {
            Some(_) if len > 1 => Rows::Listed(&self.order[first..first + len]),
            Some(_) => Rows::Run { first: self.order[first], len },
            None => Rows::Run { first, len },
        };
        Cases::new(self.dataset, chosen)
    }
}

/// An endless task, which makes a fresh block of cases for each epoch.
///
/// ```
/// use ravine::rand::RngExt;
/// use ravine::training::Generator;
/// use ravine::{Dataset, GradientDescent, Network, Stop};
///
/// let is_positive = Generator::new(1, |random| {
///     let x: f64 = random.random_range(-1.0..1.0);
///     Dataset::from_pairs(&[([x], [f64::from(x > 0.0)])])
/// });
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// net.train(is_positive, &mut GradientDescent::new(0.1, 0.9)?, Stop::epochs(1_000))?;
/// assert!(net.predict(&[0.5])?[0] > 0.9);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Generator<T, F> {
    seed: u64,
    make: F,
    block: Option<Dataset<T>>,
}

impl<T: Real, F: FnMut(&mut Random) -> Result<Dataset<T>>> Generator<T, F> {
    /// `make` is called once per epoch, with a random stream that `seed` and the epoch's number decide.
    pub fn new(seed: u64, make: F) -> Self {
        Self { seed, make, block: None }
    }
}

impl<T: Real, F: FnMut(&mut Random) -> Result<Dataset<T>>> Source<T> for Generator<T, F> {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        self.block = Some((self.make)(&mut stream(self.seed, Purpose::Cases, epoch))?);
        Ok(1)
    }

    fn block(&self, _: usize) -> Cases<'_, T> {
        self.block.as_ref().expect("an epoch is started before its blocks are read").cases()
    }
}
