//! Dropout masks and noise on states. They are drawn per row, so they do not depend on how the cases are cut into chunks.

use std::collections::HashMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::kernel::ViewMut;
use crate::program::Program;
use crate::real::Real;

/// A stream that these numbers decide. ChaCha would cost more to start than a row costs to compute.
fn stream_of(keys: impl IntoIterator<Item = u64>) -> Xoshiro256PlusPlus {
    let mix = |hash: u64, key: u64| (hash ^ key).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    Xoshiro256PlusPlus::seed_from_u64(keys.into_iter().fold(1, mix))
}

/// Writes 0 for each dropped unit, and `1 / (1 − rate)` for the others, so that the mean is unchanged.
#[inline(never)]
pub(super) fn draw_mask<T: Real>(mut mask: ViewMut<T>, rate: f64, keys: [u64; 4], first_case: usize) {
    let limit = (rate * 65_536.0) as u16;
    let kept = T::of(65_536.0 / (65_536.0 - f64::from(limit)));
    for row in 0..mask.rows() {
        let mut random = stream_of(keys.into_iter().chain([(first_case + row) as u64]));
        for units in mask.row_mut(row).chunks_mut(64) {
            // Drawn first, so that the comparisons can be made by vectors.
            let mut draws = [[0; 2]; 64];
            random.fill_bytes(draws[..units.len()].as_flattened_mut());
            for (unit, draw) in units.iter_mut().zip(draws) {
                *unit = if u16::from_le_bytes(draw) >= limit { kept } else { T::zero() };
            }
        }
    }
}

/// Adds Gaussian noise. Prediction has no generator to advance, so a row's own values pick its draws, together with
/// the number of its trial.
#[inline(never)]
pub(super) fn add_noise<T: Real>(
    mut states: ViewMut<T>,
    deviation: f64,
    keys: [u64; 3],
    trial: impl Fn(usize) -> u64,
) {
    for position in 0..states.rows() {
        let row = states.row_mut(position);
        let trial = Some(trial(position)).filter(|&trial| trial > 0);
        let own = row.iter().map(|state| state.as_f64().to_bits()).chain(trial);
        let mut random = stream_of(keys.into_iter().chain(own));
        row.iter_mut().for_each(|state| *state += T::of(deviation * random.sample::<f64, _>(StandardNormal)));
    }
}

/// For each case, how many before it have the same inputs. It is empty for a net without noise.
#[inline]
pub(crate) fn repeats(program: &Program, cases: usize, inputs: &dyn Fn(usize) -> Vec<f64>) -> Vec<usize> {
    fn count(cases: usize, inputs: &dyn Fn(usize) -> Vec<f64>) -> Vec<usize> {
        let mut seen = HashMap::new();
        let hashes = (0..cases).map(|case| stream_of(inputs(case).into_iter().map(f64::to_bits)).next_u64());
        hashes.map(|hash| *seen.entry(hash).and_modify(|count| *count += 1).or_insert(0)).collect()
    }
    if program.is_noisy { count(cases, inputs) } else { Vec::new() }
}
