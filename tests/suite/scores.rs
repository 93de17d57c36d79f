//! Splits, accuracy and summaries.

use ravine::analysis::{Summary, angle};
use ravine::nalgebra::dmatrix;
use ravine::*;

use crate::support::{assert_close, assert_refused};

#[test]
fn splits_cover_the_cases_and_share_each_label() -> Result<()> {
    let labels: Vec<usize> = (0..103).map(|case| [0, 0, 0, 1, 2][case % 5]).collect();
    let count = |cases: &[usize], label| cases.iter().filter(|&&case| labels[case] == label).count();
    let folds = Split::stratified_folds(&labels, 4, 1)?;
    let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
    tested.sort_unstable();
    assert!(tested.into_iter().eq(0..103));
    for Split { training, test } in folds.into_iter().chain([Split::stratified(&labels, 0.25, 1)?]) {
        assert!(training.len() + test.len() == 103 && test.iter().all(|case| !training.contains(case)));
        assert!((15..=16).contains(&count(&test, 0)) && count(&test, 1) == 5);
    }
    assert_ne!(Split::random(50, 0.2, 1)?, Split::random(50, 0.2, 2)?);
    assert_eq!(Split::random(2, 0.01, 1)?.test.len(), 1);
    assert_refused!(Split::folds(3, 4, 1), Error::Range { actual: 3.0, .. }, "at least 4, got 3");
    assert_eq!(analysis::rmse(&[0.0, 0.0], &[2.0, -2.0])?, 2.0);
    Ok(())
}

#[test]
fn accuracy_leaves_out_the_outputs_that_have_no_target() -> Result<()> {
    let mut net: Network = Network::layered(&[1, 3], 0)?;
    net.set_parameters(&[0., 0., 0., 1., -1., 2.])?;
    let data = Dataset::from_labels(dmatrix![0.; 0.; 0.; 0.; 0.], &[0, 0, 0, 1, 0], 3)?;
    let counted = dmatrix![1., 1., 0.; 1., 1., 1.; 0., 1., 0.; 0., 1., 0.; 0., 0., 0.];
    assert_eq!(analysis::accuracy(&net, &data.with_criticalities(&counted)?)?, 0.5);
    Ok(())
}

#[test]
fn accuracy_needs_every_output_layer_and_every_label_right() -> Result<()> {
    // With no weights, the outputs are the biases.
    let accuracy = |sizes: &[usize], states: [f64; 4], targets: &[[f64; 4]]| {
        let mut blueprint = Blueprint::new([Layer::input("in", 1)]).init(Init::Uniform(0.0));
        for (name, &size) in ["a", "b"].into_iter().zip(sizes) {
            blueprint = blueprint.layer(Layer::output(name, size).activation(Linear)).connect("in", name);
        }
        let mut net = Network::new(&blueprint, 1)?;
        net.set_parameters(&[[0.0; 4], states].concat())?;
        let pairs: Vec<_> = targets.iter().map(|&target| ([0.0], target)).collect();
        analysis::accuracy(&net, &Dataset::from_pairs(&pairs)?)
    };
    let targets = [[1., 0., 1., 0.], [1., 0., 0., 1.], [0., 1., 1., 0.], [1., 0., 0., 0.]];
    assert_eq!(accuracy(&[2, 2], [0.9, 0.1, 0.4, 0.3], &targets)?, 0.5); // the first and the last
    assert_eq!(accuracy(&[4], [0.9, 0.1, 0.8, 0.3], &targets)?, 0.25); // the first
    assert_eq!(accuracy(&[4], [0.4, -0.1, 0.3, -0.3], &[[1., -1., 1., -1.]])?, 1.0);
    assert_eq!(accuracy(&[4], [0.4, 0.1, 0.3, 0.3], &targets[3..])?, 1.0);
    Ok(())
}

#[test]
fn a_summary_counts_failures_as_infinite() {
    assert_eq!(Summary::of([4.0, 1.0, 2.0, f64::NAN]).median(), 3.0);
    assert_eq!(Summary::of([Some(1.0), None]).median(), f64::INFINITY);
    assert_eq!(Summary::of([None::<f64>; 2]).to_string(), "all 2 failed");
    assert_close(&[angle(&[1.0, 0.0], &[2.0, 2.0]).unwrap()], &[45.0], 1e-14);
    assert_refused!(angle(&[1.0], &[0.0]), Error::Range { actual: 0.0, .. }, "length of a direction");
}
