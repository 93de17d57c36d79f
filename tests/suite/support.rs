//! Data and assertions that several tests use.

use proptest::test_runner::{Config, RngSeed};
use ravine::nalgebra::DMatrix;
use ravine::rand::{RngExt, SeedableRng};
use ravine::{Dataset, Random, Real};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1986), failure_persistence: None, ..Config::default() }
}

pub fn uniform<T: Real>(rows: usize, columns: usize, seed: u64) -> DMatrix<T> {
    let mut random = Random::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |_, _| T::of(random.random()))
}

pub fn random_dataset<T: Real>(cases: usize, inputs: usize, targets: usize) -> Dataset<T> {
    Dataset::new(uniform(cases, inputs, 1), uniform(cases, targets, 2)).unwrap()
}

pub fn xor<T: Real>() -> Dataset<T> {
    let pairs = [([0., 0.], [0.]), ([0., 1.], [1.]), ([1., 0.], [1.]), ([1., 1.], [0.])];
    Dataset::from_pairs(&pairs.map(|(input, target)| (input.map(T::of), target.map(T::of)))).unwrap()
}

pub fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[track_caller]
pub fn assert_close<A: Real, B: Real>(actual: &[A], expected: &[B], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (index, (a, e)) in actual.iter().zip(expected).enumerate() {
        let (a, e) = (a.as_f64(), e.as_f64());
        assert!((a - e).abs() <= tolerance * e.abs().max(1.0), "entry {index}: {a} against {e}");
    }
}

/// Asserts that a call failed, with all of these words in its message.
#[track_caller]
pub fn assert_refused<V>(result: ravine::Result<V>, words: &[&str]) {
    let message = result.err().expect("the call should fail").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}
