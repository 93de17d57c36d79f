//! The noisy spectrograms of §2.

use nalgebra::SMatrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{MOST_VALUES, target};
use crate::data::Dataset;
use crate::error::{Result, within_limit};
use crate::{Random, Real};

const FREQUENCIES: usize = 6;
const TIMES: usize = 9;
/// The report does not say how long a track lasts.
const DURATION: usize = 5;

/// A cell's energy is Gaussian, except that negative values become 0.
#[derive(Clone, Copy)]
struct Energy {
    mean: f64,
    deviation: f64,
    /// `Φ(−mean / deviation)`.
    share_at_zero: f64,
}

const SIGNAL: Energy = Energy { mean: 0.4, deviation: 0.15, share_at_zero: 0.003_830_381 };
const BACKGROUND: Energy = Energy { mean: 0.1, deviation: 0.1, share_at_zero: 0.158_655_254 };

/// Energy at 6 frequencies (the rows, lowest first) and 9 times. As a net's input it is read column by column.
pub type Spectrogram = SMatrix<f64, FREQUENCIES, TIMES>;

/// A sound that lasts five time steps. It holds one frequency, or rises to it over its first two steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    riser: bool,
    onset: usize,
    frequency: usize,
}

impl Track {
    /// A riser or not with equal probability, at a uniform onset and final frequency.
    pub fn random(random: &mut Random) -> Self {
        let riser = random.random();
        let onset = random.random_range(0..=TIMES - DURATION);
        Self { riser, onset, frequency: random.random_range(Self::lowest(riser)..FREQUENCIES) }
    }

    fn lowest(riser: bool) -> usize {
        if riser { 2 } else { 0 }
    }

    /// Whether it rises.
    pub fn is_riser(self) -> bool {
        self.riser
    }

    /// Its five cells in order, as `(frequency, time)`.
    pub fn cells(self) -> [(usize, usize); DURATION] {
        std::array::from_fn(|step| {
            (self.frequency - Self::lowest(self.riser).saturating_sub(step), self.onset + step)
        })
    }

    #[inline(always)]
    fn draw(self, mut cell: impl FnMut(Energy) -> f64) -> Spectrogram {
        let mut energies = Spectrogram::zeros();
        energies.as_mut_slice().fill_with(|| cell(BACKGROUND));
        self.cells().into_iter().for_each(|at| energies[at] = cell(SIGNAL));
        energies
    }

    /// 0.4 on the track and 0.1 elsewhere.
    pub fn clean(self) -> Spectrogram {
        self.draw(|energy| energy.mean)
    }

    /// The same with Gaussian noise (0.15 on the track, 0.1 elsewhere), and negative values set to 0.
    pub fn noisy(self, random: &mut Random) -> Spectrogram {
        // With ChaCha, drawing a case would cost several times as much as learning from it.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(random.random());
        self.draw(
            #[inline(always)]
            |Energy { mean, deviation, .. }| {
                (mean + deviation * random.sample::<f64, _>(StandardNormal)).max(0.0)
            },
        )
    }
}

/// The exact probability that a [noisy](Track::noisy) spectrogram holds a riser, by Bayes's rule.
///
/// No classifier is right more often than one that compares this with ½.
#[inline]
pub fn riser_probability(spectrogram: &Spectrogram) -> f64 {
    // How much likelier each cell is on a track than off it.
    let ratios = spectrogram.map(|energy| {
        let exponent = |Energy { mean, deviation, .. }| -0.5 * ((energy - mean) / deviation).powi(2);
        match energy > 0.0 {
            true => {
                (exponent(SIGNAL) - exponent(BACKGROUND)).min(100.0).exp() * BACKGROUND.deviation
                    / SIGNAL.deviation
            }
            false => SIGNAL.share_at_zero / BACKGROUND.share_at_zero,
        }
    });
    let [risers, others] = [true, false].map(|riser| {
        let starts = (0..=TIMES - DURATION)
            .flat_map(|onset| (Track::lowest(riser)..FREQUENCIES).map(move |f| (onset, f)));
        let likelihood = |(onset, frequency)| {
            Track { riser, onset, frequency }.cells().map(|cell| ratios[cell]).iter().product::<f64>()
        };
        starts.clone().map(likelihood).sum::<f64>() / starts.count() as f64
    });
    risers / (risers + others)
}

/// `count` noisy spectrograms of random [`Track`]s: 54 inputs, and targets for "riser" and "not a riser".
///
/// ```
/// use ravine::{Dataset, Random, rand::SeedableRng, tasks};
///
/// let block: Dataset = tasks::spectrograms(25, &mut Random::seed_from_u64(1))?;
/// assert_eq!((block.inputs().shape(), block.targets().shape()), ((25, 54), (25, 2)));
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// If `count` is 0, or more than about 5 million.
pub fn spectrograms<T: Real>(count: usize, random: &mut Random) -> Result<Dataset<T>> {
    within_limit("spectrograms at once", MOST_VALUES / (FREQUENCIES * TIMES), count as u128)?;
    let case = |_| {
        let track = Track::random(random);
        let energies = track.noisy(random);
        let input: [T; FREQUENCIES * TIMES] = std::array::from_fn(|cell| T::of(energies[cell]));
        (input, [target(track.riser), target(!track.riser)])
    };
    Dataset::from_pairs(&(0..count).map(case).collect::<Vec<_>>())
}
