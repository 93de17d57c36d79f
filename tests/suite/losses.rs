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
