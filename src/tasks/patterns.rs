//! The report's small tasks on binary patterns.

use rand::RngExt;
use rand::seq::index;

use super::{MOST_VALUES, target};
use crate::data::{Dataset, Event};
use crate::error::{Result, within_limit};
use crate::{Random, Real};

fn one_hot<T: Real>(size: usize, on: usize) -> Vec<T> {
    (0..size).map(|unit| T::from(unit == on)).collect()
}

/// The random associations of §3 to §6: `count` different inputs of `bits` bits, each with a random target of
/// as many bits.
///
/// ```
/// use ravine::{Dataset, Random, rand::SeedableRng, tasks};
///
/// let pairs: Dataset = tasks::random_pairs(20, 10, &mut Random::seed_from_u64(1))?;
/// assert_eq!(pairs.targets().shape(), (20, 10));
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// If either number is 0, if there are more than 31 bits, or if there are not that many different inputs.
pub fn random_pairs<T: Real>(count: usize, bits: usize, random: &mut Random) -> Result<Dataset<T>> {
    within_limit("bits in a random pattern", 31, bits as u128)?;
    within_limit("different random patterns", (1 << bits).min(MOST_VALUES / bits.max(1)), count as u128)?;
    let patterns = index::sample(random, 1 << bits, count);
    let pair = |pattern: usize| -> (Vec<T>, Vec<T>) {
        (
            (0..bits).map(|bit| T::from(pattern >> bit & 1 == 1)).collect(),
            (0..bits).map(|_| target(random.random())).collect(),
        )
    };
    Dataset::from_pairs(&patterns.into_iter().map(pair).collect::<Vec<_>>())
}

/// The encoder task of §6 and §7: each of `size` cases turns on one input, and asks for the matching output.
///
/// # Errors
/// If `size` is 0 or more than 16,384.
pub fn encoder<T: Real>(size: usize) -> Result<Dataset<T>> {
    within_limit("size of an encoder task", MOST_VALUES.isqrt(), size as u128)?;
    let pair = |on| (one_hot(size, on), (0..size).map(|unit| target(unit == on)).collect::<Vec<_>>());
    Dataset::from_pairs(&(0..size).map(pair).collect::<Vec<_>>())
}

/// The variable delay of §7.3, for an iterative net with one hidden layer and one output.
///
/// Case `k` (from 1 to `delays`) clamps input `k`. The output must be off at ticks 2 to `k`, and on at tick
/// `k + 1`. The report does not give the "off" targets, but without them the task is trivial.
///
/// # Errors
/// If `delays` is 0 or more than 4,096.
pub fn variable_delay<T: Real>(delays: usize) -> Result<Dataset<T>> {
    within_limit("number of delays", 4096, delays as u128)?;
    let case = |on: usize| {
        let event = || Event::new(one_hot(delays, on));
        let waiting = (on > 0).then(|| event().target([target(false)]).ticks(on));
        [Some(event()), waiting, Some(event().target([target(true)]))]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
    };
    Dataset::from_sequences(&(0..delays).map(case).collect::<Vec<_>>())
}
