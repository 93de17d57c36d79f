//! Small cases whose numbers can be followed by hand.

use ravine::nalgebra::dmatrix;
use ravine::training::{Averaging, DesiredStates};
use ravine::*;

use crate::support::{assert_close, logistic, random_dataset};

fn one_linear_unit() -> Blueprint {
    Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)])
}

#[test]
fn momentum_keeps_its_velocity_and_decay_stays_outside_it() -> Result<()> {
    let (mut net, data): (Network, _) =
        (Network::new(&one_linear_unit(), 0)?, Dataset::from_pairs(&[([2.], [1.])])?);
    net.set_parameters(&[1.0, 0.5])?;
    let mut optimizer = GradientDescent::new(0.1, 0.5)?.with_decay(0.01)?;

    // y − d = 1.5, so the gradient is (3, 1.5) and Δw = (−0.3, −0.15). Decay takes (0.01, 0.005).
    assert_eq!(optimizer.step(&mut net, data.cases())?, 1.125);
    assert_close(&net.parameters(), &[0.69, 0.345], 1e-15);

    // y − d = 0.725, so Δw = −0.2·(1.45, 0.725) + 0.9·(−0.3, −0.15) = (−0.56, −0.28).
    optimizer.set_step_size(0.2)?;
    optimizer.set_momentum(0.9)?;
    optimizer.step(&mut net, data.cases())?;
    assert_close(&net.parameters(), &[0.69 - 0.56 - 0.0069, 0.345 - 0.28 - 0.00345], 1e-15);
    Ok(())
}

#[test]
fn desired_states_follow_the_votes() -> Result<()> {
    let data = Dataset::from_pairs(&[([1.], [1., 0.])])?.with_criticalities(&dmatrix![1.0, 0.5])?;
    for (form, slope) in
        [(DesiredStates::Printed, (|_| 1.0) as fn(f64) -> f64), (DesiredStates::Slope, |y| y * (1.0 - y))]
    {
        let mut net: Network = Network::new(&Blueprint::layered(&[1, 3, 2]).init(Init::Uniform(0.0)), 0)?;
        net.set_weights("hidden", "output", &dmatrix![3., -1., 0.; 2., 4., 0.])?;
        DesiredStatePropagation::new(1.0, 0.0)?.with_form(form).step(&mut net, data.cases())?;

        // The hidden states are all 0.5. Votes (3, −1) give d = 1 and c = 0.5; (−1, −2) give d = 0 and c = 1;
        // and with no votes c = 0.
        let hidden = [0.5 * 0.5, -0.5 * 1.0, 0.0].map(|push| push * slope(0.5));
        assert_close(net.biases("hidden")?, &hidden, 1e-15);
        assert_close(&net.unit("input", 0)?.outgoing("hidden")?, &hidden, 1e-15);
        let (first, second) = (logistic(1.0), logistic(3.0));
        let output = [(1.0 - first) * slope(first), -second * 0.5 * slope(second)];
        assert_close(net.biases("output")?, &output, 1e-15);
        assert_close(
            &net.unit("hidden", 0)?.outgoing("output")?,
            &[3.0 + 0.5 * output[0], 2.0 + 0.5 * output[1]],
            1e-15,
        );
    }
    Ok(())
}

#[test]
fn tied_weights_move_by_their_mean_gradient_and_gains_by_their_own() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&one_linear_unit().connect("out", "out"), 2, 0)?;
    net.set_parameters(&[1.0, 2.0, 0.0])?; // from the input, from itself, the bias
    let data = Dataset::from_pairs(&[([1.], [4.])])?;
    assert_eq!(net.trajectory(&[1.])?.states("out")?.as_slice(), [0.5, 2.0, 5.0]);

    // δ is 1 at tick 2 and 2 at tick 1. The gradient is (3, 3, 3), and for the gains (2·2, 1·5).
    GradientDescent::new(0.1, 0.9)?.with_gain_step(0.01)?.with_decay(0.5)?.step(&mut net, data.cases())?;
    assert_close(&net.parameters(), &[0.5 - 0.15, 1.0 - 0.15, -0.15], 1e-15);
    assert_close(net.gains(), &[0.96, 0.95], 1e-15);
    Ok(())
}

#[test]
fn integrating_units_move_a_share_of_the_way() -> Result<()> {
    let f = logistic(2.0);
    for (integration, expected) in [
        (Integration::TotalInput, [0.5, logistic(0.5), logistic(0.875)]),
        (Integration::State, [0.5, 0.375 + 0.25 * f, 0.281_25 + 0.4375 * f]),
    ] {
        let blueprint =
            Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).integration(integration)]);
        let mut net: IterativeNet = IterativeNet::new(&blueprint, 2, 0)?;
        net.set_parameters(&[2.0, 0.0])?;
        net.set_time_step(0.25)?;
        assert_close(net.trajectory(&[1.])?.states("out")?.as_slice(), &expected, 1e-15);
    }
    Ok(())
}

#[test]
fn a_sequence_is_scored_only_where_it_has_targets() -> Result<()> {
    // The unit adds up its inputs, from 0.5: 1.5, 3.5, 5.5, 7.5. The last gain, 1, holds after tick 1.
    let mut net: IterativeNet = IterativeNet::new(&one_linear_unit().connect("out", "out"), 1, 0)?;
    net.set_parameters(&[1.0, 1.0, 0.0])?;
    let data =
        Dataset::from_sequences(&[[Event::new([1.]), Event::new([2.]).target([4.5]).ticks(3).grace(1)]])?;
    assert_eq!(net.trajectory_of(&data, 0)?.states("out")?.as_slice(), [0.5, 1.5, 3.5, 5.5, 7.5]);
    assert_eq!(net.error(&data)?, 0.5 * (1.0 + 9.0));
    Ok(())
}

#[test]
fn steps_divide_by_real_fan_in_and_take_their_factors() -> Result<()> {
    let mask = Wiring::Mask(dmatrix![true, true, true; false, true, false]);
    let blueprint =
        Blueprint::layered(&[3, 4, 2]).connection(Connection::new("input", "output").wiring(mask));
    let (before, data): (Network, _) = (Network::new(&blueprint, 1)?, random_dataset(5, 3, 2));
    assert_eq!([before.unit("output", 0)?.fan_in(), before.unit("output", 1)?.fan_in()], [7, 5]);

    let mut optimizer =
        (GradientDescent::new(2.0, 0.0)?.with_fan_in_steps().with_averaging(Averaging::Cases))
            .with_step_factor("input", "hidden", 0.5)?
            .with_bias_step_factor("output", 3.0)?;
    let mut net = before.clone();
    optimizer.step(&mut net, data.cases())?;
    let steps = [
        &[0.5 / 3.0; 12][..],
        &[1.0 / 7.0, 0.2].repeat(4),
        &[1.0 / 7.0, 1.0 / 7.0, 0.2, 1.0 / 7.0],
        &[1.0 / 3.0; 4],
        &[3.0 / 7.0, 0.6],
    ];
    let gradient = before.gradient(&SquaredError, &data)?.parameters();
    let expected: Vec<f64> = (before.parameters().iter().zip(gradient).zip(steps.concat()))
        .map(|((weight, slope), step)| weight - 2.0 * step * slope / 5.0)
        .collect();
    assert_close(&net.parameters(), &expected, 1e-15);
    Ok(())
}

#[test]
fn threshold_units_are_on_above_zero() -> Result<()> {
    let mut net: Network = Network::new(
        &Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Threshold)]),
        0,
    )?;
    net.set_parameters(&[1.0, 0.0])?;
    assert_eq!(net.predict_batch(&dmatrix![-1.; 0.; 1e-9])?, dmatrix![0.; 0.; 1.]);
    Ok(())
}

#[test]
fn a_trajectory_holds_states_that_come_too_late_to_reach_an_output() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 1, 1]), 3, 0)?;
    net.set_parameters(&[1.0, 1.0, 0.0, 0.0])?;
    net.set_gains(&[1.0, 2.0, 3.0])?;
    assert_close(
        net.trajectory(&[1.])?.states("hidden")?.as_slice(),
        &[0.0, 1.0, 2.0, 3.0].map(logistic),
        1e-15,
    );
    Ok(())
}
