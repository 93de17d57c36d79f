//! Whole nets at every SIMD level against plain loops.

use ravine::compute::{SimdLevel, Workspace};
use ravine::nalgebra::DMatrix;
use ravine::*;

use crate::support::{at_every_level, random_dataset};

/// The error, and its gradient in the order of `Net::parameters`, straight from the report's Eqs. 1 to 6.
fn by_plain_loops(parameters: &[f64], [a, b, c]: [usize; 3], data: &Dataset) -> (f64, Vec<f64>) {
    let (first, second, biases) = (0, a * b, a * b + b * c);
    let layer = |below: &[f64], size: usize, weights: usize, biases: usize| -> Vec<f64> {
        let total =
            |j: usize| (0..below.len()).map(|i| parameters[weights + i * size + j] * below[i]).sum::<f64>();
        (0..size).map(|j| 1.0 / (1.0 + (-total(j) - parameters[biases + j]).exp())).collect()
    };
    let (mut error, mut gradient) = (0.0, vec![0.0; parameters.len()]);
    for case in 0..data.len() {
        let hidden = layer(data.input(case), b, first, biases);
        let mut sent = vec![0.0; b];
        for (k, (y, d)) in layer(&hidden, c, second, biases + b).iter().zip(data.target(case)).enumerate() {
            let delta = (y - d) * y * (1.0 - y);
            error += 0.5 * (y - d) * (y - d);
            gradient[biases + b + k] += delta;
            for j in 0..b {
                gradient[second + j * c + k] += delta * hidden[j];
                sent[j] += delta * parameters[second + j * c + k];
            }
        }
        for j in 0..b {
            let delta = sent[j] * hidden[j] * (1.0 - hidden[j]);
            gradient[biases + j] += delta;
            (0..a).for_each(|i| gradient[first + i * b + j] += delta * data.input(case)[i]);
        }
    }
    (error, gradient)
}

fn check<T: Real>(sizes: [usize; 3], cases: usize, tolerance: f64) -> Result<()> {
    fn data<T: Real>(sizes: [usize; 3], cases: usize) -> Result<Dataset<T>> {
        let eighths =
            |columns| DMatrix::from_fn(cases, columns, |i, j| T::of(((i * 5 + j * 3) % 8) as f64 / 8.0));
        Dataset::new(eighths(sizes[0]), eighths(sizes[2]))
    }
    let net = Network::<T>::new(&Blueprint::layered(&sizes).init(Init::Uniform(0.5)), 1)?;
    let parameters: Vec<f64> = net.parameters().into_iter().map(T::as_f64).collect();
    let (error, expected) = by_plain_loops(&parameters, sizes, &data(sizes, cases)?);
    let gradient = net.gradient(&SquaredError, &data(sizes, cases)?)?;
    let ours = gradient.parameters().into_iter().map(T::as_f64).chain([gradient.error()]);
    for (ours, plain) in ours.zip(expected.into_iter().chain([error])) {
        assert!(
            (ours - plain).abs() < tolerance * plain.abs().max(1.0),
            "{sizes:?} on {}",
            SimdLevel::current()
        );
    }
    Ok(())
}

#[test]
fn every_level_agrees_with_plain_loops() -> Result<()> {
    at_every_level(|| {
        for width in [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65] {
            for (sizes, cases) in [([width, 5, width], 1), ([3, width, 2], 17), ([width; 3], width)] {
                // A few dozen roundings in each sum.
                check::<f32>(sizes, cases, 5e-6)?;
                check::<f64>(sizes, cases, 1e-14)?;
            }
        }
        Ok(())
    })
}

#[test]
fn a_workspace_sets_the_level_of_its_helpers_and_of_nothing_else() -> Result<()> {
    let (outside, lowest) = (SimdLevel::current(), *SimdLevel::available().last().unwrap());
    let trials =
        || Sweep::new([()], 64, 1).run(|(), _| Ok((SimdLevel::current(), random_dataset::<f32>(99, 99, 1))));
    assert!(Workspace::at_level(lowest).install(trials)?[0].iter().all(|trial| trial.0 == lowest));
    assert!(
        std::panic::catch_unwind(|| Workspace::at_level(lowest).install(|| panic!("on purpose"))).is_err()
    );
    assert!(trials()?[0].iter().all(|trial| trial.0 == outside));
    assert_eq!(
        Workspace::at_level(lowest).install(|| Workspace::default().install(SimdLevel::current)),
        lowest
    );
    Ok(())
}
