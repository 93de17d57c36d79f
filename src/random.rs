//! Seeded random streams.

use rand::SeedableRng;

/// The generator behind every draw in this crate. It gives the same numbers on every platform.
///
/// Its methods come from the traits in [`rand::prelude`].
pub type Random = rand::rngs::ChaCha8Rng;

/// What a stream is for, so that one seed used for several things gives unrelated draws.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Weights,
    Wiring,
    Shuffle,
    Cases,
    Trials,
    Split,
    Damage,
    #[cfg(feature = "plot")]
    Directions = 100,
}

/// Stream number `index` of a seed. Numbering streams by epoch leaves no generator state to save.
pub(crate) fn stream(seed: u64, purpose: Purpose, index: u64) -> Random {
    let mut key = [0; 32];
    key[..8].copy_from_slice(&seed.to_le_bytes());
    key[8] = purpose as u8;
    let mut random = Random::from_seed(key);
    random.set_stream(index);
    random
}
