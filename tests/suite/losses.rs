//! The losses and their radii.

use ravine::analysis::check_gradient;
use ravine::nalgebra::dmatrix;
use ravine::*;

use crate::support::{assert_close, assert_refused, lone, random_dataset};

#[test]
fn cross_entropy_is_exact_and_finite_at_extreme_total_inputs() -> Result<()> {
    fn check<T: Real>(output: Layer, expected: fn(f64) -> f64) -> Result<()> {
        let mut net = Network::<T>::new(&Blueprint::chain([Layer::input("in", 1), output]), 0)?;
        net.set_parameters(&[1.0, -1.0, 0.0, 0.0].map(T::of))?;
        for x in [-10_000.0, -100.0, 100.0, 10_000.0_f64] {
            let gradient =
                net.gradient(&CrossEntropy, &Dataset::from_pairs(&[([T::of(x)], [T::zero(), T::one()])])?)?;
            let wrong = f64::from(x > 0.0);
            assert_close(&[gradient.error()], &[wrong * expected(x)], 1e-6);
            assert_close(&gradient.parameters(), &[wrong * x, -wrong * x, wrong, -wrong], 1e-6);
        }
        Ok(())
    }
    for output in [Layer::output("out", 2), Layer::output("out", 2).activation(Softmax)] {
        check::<f32>(output.clone(), |x| 2.0 * x)?;
        check::<f64>(output, |x| 2.0 * x)?;
    }
    let (net, signs): (Network, _) =
        (Network::layered(&[1, 1], 0)?, Dataset::from_pairs(&[([0.], [-1.]), ([1.], [1.])])?);
    assert_refused!(
        Adam::new(0.1)?.with_loss(CrossEntropy).backward(&net, signs.cases()),
        Error::Range { actual: -1.0, .. },
        "from 0 to 1"
    );
    assert!(net.error_with(&CrossEntropy, &signs.with_criticalities(&dmatrix![0.; 1.])?)? > 0.0);
    let linear = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)]);
    let (mut net, data): (Network, _) = (Network::new(&linear, 0)?, random_dataset(2, 1, 1));
    assert_refused!(
        net.train(&data, &mut Adam::new(0.1)?.with_loss(CrossEntropy), Stop::epochs(1)),
        Error::Unsupported { .. },
        "cross-entropy",
        "linear"
    );
    Ok(())
}

#[test]
fn a_softmax_over_one_unit_is_not_trained() -> Result<()> {
    let layers = [Layer::input("in", 2), Layer::output("out", 1).activation(Softmax)];
    let (mut net, data) = (Network::new(&Blueprint::chain(layers), 1)?, random_dataset::<f64>(4, 2, 1));
    let run = net.train(&data, &mut Adam::new(0.1)?.with_loss(CrossEntropy), Stop::error_below(0.1));
    assert_refused!(run, Error::Layer { .. }, "\"out\"", "one unit", "Logistic");
    Ok(())
}

#[test]
fn the_radii_move_and_free_targets_and_keep_their_losses_rules() -> Result<()> {
    let mut net: Network = Network::new(&lone(Layer::output("out", 3).activation(Linear)), 0)?;
    net.set_biases("out", &[2.0, 0.4, -1.0])?;
    let zeros = Dataset::from_pairs(&[([0.], [0.; 3])])?;
    // The misses are 1.75, none and 0.75.
    assert_eq!(net.error_with(&Radius::new(SquaredError, 0.25, 0.5)?, &zeros)?, 1.8125);

    let lenient = Radius::new(CrossEntropy, 0.0, 0.1)?;
    assert_refused!(
        net.error_with(&lenient, &zeros),
        Error::Unsupported { .. },
        "cross-entropy with radii 0 and 0.1",
        "linear"
    );
    let mut net: Network = Network::new(&lone(Layer::output("out", 1)), 0)?;
    net.set_biases("out", &[1000.0])?;
    assert_eq!(net.error_with(&lenient, &Dataset::from_pairs(&[([0.], [0.])])?)?, 1000.0);
    let below = Dataset::from_pairs(&[([0.], [-0.5])])?;
    assert_refused!(net.error_with(&lenient, &below), Error::Range { actual: -0.5, .. }, "from 0 to 1");
    assert!(net.error_with(&Radius::new(SquaredError, 0.1, 0.1)?, &below).is_ok());
    assert_refused!(
        DesiredStatePropagation::new(0.1, 0.0)?.backward(&net, below.cases()),
        Error::Range { actual: -0.5, .. },
        "from 0 to 1"
    );
    Ok(())
}

#[test]
fn cross_entropy_takes_your_own_activation_by_its_states() -> Result<()> {
    let sine = Layer::output("out", 5).activation(crate::extension::Sine { slope: f64::cos });
    let mut net: Network = Network::new(&lone(sine), 0)?;
    net.set_biases("out", &[0.5; 5])?;
    let error = net.error_with(&CrossEntropy, &Dataset::from_pairs(&[([0.], [1.; 5])])?)?;
    assert_close(&[error], &[-5.0 * 0.5_f64.sin().ln()], 1e-6);
    Ok(())
}

#[test]
fn the_radii_give_cross_entropy_the_right_gradient() -> Result<()> {
    let (net, data) = (Network::layered(&[3, 4, 5], 1)?, random_dataset(9, 3, 5));
    assert!(check_gradient(&net, &Radius::new(CrossEntropy, 0.1, 0.2)?, &data)?.passed());
    Ok(())
}

#[test]
fn huber_and_quantile_losses_have_their_values_and_minima() -> Result<()> {
    let layers = [Layer::input("in", 1), Layer::output("out", 2).activation(Linear)];
    let mut net: Network = Network::new(&Blueprint::chain(layers).init(Init::Uniform(0.0)), 0)?;
    let one = Dataset::from_pairs(&[([0.], [0.5, -4.0])])?;
    assert_eq!(net.error_with(&Huber::new(2.0)?, &one)?, 0.125 + 2.0 * 3.0);
    assert_eq!(net.error_with(&Quantile::new(&[0.25, 0.75])?, &one)?, 0.25 * 0.5 + 0.25 * 4.0);
    assert_refused!(net.error_with(&Quantile::new(&[0.1, 0.5, 0.9])?, &one), Error::Size { .. }, "quantiles");
    assert_refused!(Quantile::new(&[1.0]), Error::Range { .. });

    let spread =
        Dataset::from_pairs(&(0..=100).map(|at| ([0.], [f64::from(at) / 100.0; 2])).collect::<Vec<_>>())?;
    net.train(&spread, &mut Rprop::new(0.1)?.with_loss(Quantile::new(&[0.1, 0.8])?), Stop::epochs(200))?;
    assert_close(&net.predict(&[0.])?, &[0.1, 0.8], 0.011);
    Ok(())
}

#[test]
fn class_weights_equal_weights_on_the_cases() -> Result<()> {
    let layers = [Layer::input("in", 2), Layer::output("out", 3).activation(Softmax)];
    let net: Network = Network::new(&Blueprint::chain(layers), 1)?;
    let data = Dataset::from_labels(dmatrix![0.1, 0.2; 0.9, -1.; 0.4, 0.4], &[2, 0, 2], 3)?;
    let by_class = net.gradient(&ClassWeights::new(CrossEntropy, &[0.5, 9.0, 3.0])?, &data)?;
    let by_case = net.gradient(&CrossEntropy, &data.clone().with_weights(&[3.0, 0.5, 3.0])?)?;
    assert_eq!((by_class.error(), by_class.parameters()), (by_case.error(), by_case.parameters()));
    assert_refused!(
        net.error_with(&ClassWeights::new(CrossEntropy, &[1.0, 2.0])?, &data),
        Error::Size { .. }
    );
    Ok(())
}

#[test]
fn each_output_layer_has_its_own_loss_weight_and_range() -> Result<()> {
    let blueprint = Blueprint::chain([Layer::input("in", 2), Layer::output("odds", 2).activation(Softmax)]);
    let blueprint = blueprint.layer(Layer::output("value", 1).activation(Linear)).connect("in", "value");
    let net: Network = Network::new(&blueprint, 1)?;
    let (data, y) = (Dataset::from_pairs(&[([0.3, 0.7], [0., 1., 20.])])?, net.predict(&[0.3, 0.7])?);
    let first = Losses::default().with("odds", CrossEntropy, 2.0)?;
    let both = first.clone().with("value", SquaredError, 0.5)?;
    assert_close(&[net.error_with(&both, &data)?], &[-2.0 * y[1].ln() + 0.25 * (y[2] - 20.0).powi(2)], 1e-14);
    assert!(check_gradient(&net, &both, &data)?.passed());

    assert_refused!(
        net.error_with(&both, &Dataset::from_pairs(&[([0., 0.], [0., 2., 0.])])?),
        Error::Range { .. },
        "odds"
    );
    assert_refused!(net.error_with(&first, &data), Error::Layer { .. }, "value");
    assert_refused!(
        net.error_with(&both.clone().with("in", SquaredError, 1.0)?, &data),
        Error::Layer { .. },
        "in"
    );
    assert_refused!(
        net.error_with(&first.with("value", CrossEntropy, 1.0)?, &data),
        Error::Unsupported { .. }
    );
    assert_refused!(net.error_with(&Radius::new(both, 0.1, 0.0)?, &data), Error::Unsupported { .. });
    Ok(())
}
