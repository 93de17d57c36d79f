//! The tasks of Plaut, Nowlan and Hinton (1986).
//!
//! Inputs are 0 or 1, except in the spectrograms. Targets are [`OFF`] or [`ON`], which a logistic unit can
//! reach with finite weights.

mod patterns;
mod spectrogram;

pub use patterns::{encoder, random_pairs, variable_delay};
pub use spectrogram::{Spectrogram, Track, riser_probability, spectrograms};

/// The target of a unit that should be off.
pub const OFF: f64 = 0.1;
/// The target of a unit that should be on.
pub const ON: f64 = 0.9;

/// The most values in a generated table.
const MOST_VALUES: usize = 1 << 28;

fn target<T: crate::Real>(on: bool) -> T {
    T::of(if on { ON } else { OFF })
}
