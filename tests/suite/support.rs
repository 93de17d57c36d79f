//! Data and assertions that several tests use.

use proptest::test_runner::{Config, RngSeed};
use ravine::compute::{SimdLevel, Workspace};
use ravine::nalgebra::DMatrix;
use ravine::rand::{RngExt, SeedableRng};
use ravine::*;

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

/// Asserts that a call failed with this variant. Any words must be in its message, to tell what it is about.
macro_rules! assert_refused {
    ($result:expr, $variant:pat $(if $guard:expr)? $(, $word:expr)* $(,)?) => {{
        let error = $result.err().expect("the call should fail");
        assert!(matches!(error, $variant $(if $guard)?), "another variant: {error}");
        $(assert!(error.to_string().contains($word), "{:?} is not in: {error}", $word);)*
    }};
}
pub(crate) use assert_refused;

/// The bias of a lone linear unit, which starts at 0, after each step towards these targets. Its weight gets no
/// gradient, and must stay at 0.
pub fn biases_after(mut optimizer: impl Optimizer, targets: &[f64]) -> Result<Vec<f64>> {
    let unit = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)]);
    let mut net = Network::new(&unit.init(Init::Uniform(0.0)), 0)?;
    let step = |&target: &f64| {
        optimizer.step(&mut net, Dataset::from_pairs(&[([0.0], [target])])?.cases())?;
        assert_eq!(net.parameters()[0], 0.0);
        Ok(net.parameters()[1])
    };
    targets.iter().map(step).collect()
}

pub fn lone(output: Layer) -> Blueprint {
    Blueprint::chain([Layer::input("in", 1), output]).init(Init::Uniform(0.0))
}

/// Runs a test at each SIMD level that the processor has.
pub fn at_every_level<E>(test: impl Fn() -> Result<(), E>) -> Result<(), E> {
    SimdLevel::available().into_iter().try_for_each(|level| Workspace::at_level(level).install(&test))
}

/// Each case of a property test runs at one of the levels.
pub fn levels() -> proptest::sample::Select<SimdLevel> {
    proptest::sample::select(SimdLevel::available())
}
