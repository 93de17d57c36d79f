//! Each setting of a loss or an optimizer has its effect, also when it is changed in mid-run or passes a wrapper.

use std::ops::ControlFlow;

use ravine::nalgebra::dmatrix;
use ravine::training::{Averaging, DesiredStates, Progress, Schedule};
use ravine::*;

use crate::support::{assert_close, assert_refused, biases_after, logistic, lone, random_dataset, xor};

#[test]
fn schedules_rise_and_fall_as_stated() {
    let cosine = Schedule::Cosine { warm_up: 3, updates: 9 };
    let factors = [0, 2, 3, 5, 6, 9, 12].map(|made| cosine.factor(made));
    assert_close(&factors, &[0.25, 0.75, 1.0, 0.75, 0.5, 0.0, 0.0], 1e-15);
    assert_eq!(
        [9, 10, 25].map(|made| Schedule::Steps { every: 10, factor: 0.5 }.factor(made)),
        [1.0, 0.5, 0.25]
    );
}

#[test]
fn averaging_divides_weights_by_ticks_and_cases_and_gains_by_cases() -> Result<()> {
    let fresh = IterativeNet::new(&Blueprint::layered(&[2, 3, 1]), 3, 1)?;
    let data = random_dataset::<f64>(3, 2, 1);
    let gradient = fresh.gradient(&SquaredError, &data)?;
    let moved = |from: &[f64], slopes: &[f64], by: f64| -> Vec<f64> {
        from.iter().zip(slopes).map(|(value, slope)| value - slope / by).collect()
    };
    for (averaging, weights, gains) in [
        (Averaging::None, 1.0, 1.0),
        (Averaging::Ticks, 3.0, 1.0),
        (Averaging::Cases, 3.0, 3.0),
        (Averaging::TicksAndCases, 9.0, 3.0),
    ] {
        let mut net = fresh.clone();
        GradientDescent::new(1.0, 0.0)?
            .with_gain_step(1.0)?
            .with_averaging(averaging)
            .step(&mut net, data.cases())?;
        assert_close(&net.parameters(), &moved(&fresh.parameters(), &gradient.parameters(), weights), 1e-15);
        assert_close(net.gains(), &moved(fresh.gains(), gradient.gains(), gains), 1e-15);
    }
    Ok(())
}

#[test]
fn settings_that_change_in_mid_run_take_effect() -> Result<()> {
    let mut net: Network = Network::new(&Blueprint::layered(&[2, 1]).init(Init::Uniform(0.0)), 0)?;
    let data = Dataset::from_pairs(&[([0., 0.], [1.])])?;
    let mut optimizer = GradientDescent::new(3.0, 0.25)?;
    assert_eq!((optimizer.step_size(), optimizer.momentum()), (3.0, 0.25));
    optimizer.set_momentum(0.0)?;
    let mut bias = 0.0;
    for step_size in [3.0, 1.5, 0.15] {
        net.train(data.blocks(1), &mut optimizer, Stop::epochs(1))?;
        bias += step_size * (1.0 - logistic(bias)).powi(2) * logistic(bias);
        assert_close(net.biases("output")?, &[bias], 1e-15);
        optimizer = match step_size {
            3.0 => optimizer.with_fan_in_steps(),
            _ => optimizer.with_bias_step_factor("output", 0.1)?,
        };
    }
    net.train(random_dataset(3, 2, 1).blocks(2), &mut optimizer, Stop::epochs(1))?;
    assert_eq!((optimizer.state().epochs(), optimizer.state().updates()), (4, 5));

    let mut changed = DeltaBarDelta::new(0.1, 0.9)?;
    changed.set_momentum(0.5)?;
    assert_eq!(biases_after(changed, &[1., 1.])?, biases_after(DeltaBarDelta::new(0.1, 0.5)?, &[1., 1.])?);
    Ok(())
}

#[test]
fn an_update_needs_its_own_backward_pass() -> Result<()> {
    let (mut net, mut optimizer): (Network, _) =
        (Network::layered(&[1, 1], 0)?, GradientDescent::new(0.1, 0.0)?);
    let data = Dataset::new(dmatrix![1.], dmatrix![1.])?;
    optimizer.step(&mut net, data.cases())?;
    assert_refused!(optimizer.update(&mut net), Error::Unsupported { .. }, "backward pass");
    optimizer.backward(&net, data.cases())?;
    let mut other = Network::layered(&[1, 40], 0)?;
    assert_refused!(optimizer.update(&mut other), Error::Unsupported { .. }, "the same net");
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn checkpoints_know_the_rules_by_names_that_never_change() -> Result<()> {
    let (net, desired): (Network, _) =
        (Network::layered(&[1, 1], 0)?, DesiredStatePropagation::new(0.1, 0.5)?);
    for (optimizer, names) in [
        (GradientDescent::new(0.1, 0.5)?.into_any(), ["squared error", "momentum"]),
        (desired.clone().into_any(), ["desired states", "momentum"]),
        (desired.with_form(DesiredStates::Slope).into_any(), ["desired states with the slope", "momentum"]),
        (
            DeltaBarDelta::new(0.1, 0.5)?.into_any().with_loss(CrossEntropy),
            ["cross-entropy", "delta-bar-delta"],
        ),
        (Adam::new(0.1)?.into_any(), ["squared error", "Adam"]),
        (Rprop::new(0.1)?.into_any(), ["squared error", "iRPROP"]),
    ] {
        let text = String::from_utf8_lossy(&optimizer.checkpoint_bytes(&net)?).replace('\\', "");
        assert!(text.contains(&format!("\"backward_rule\":{:?}", names[0])), "{text}");
        assert!(text.contains(&format!("\"update_rule\":{:?}", names[1])), "{text}");
    }
    Ok(())
}

#[test]
fn a_rule_takes_only_the_settings_that_it_has() -> Result<()> {
    assert_refused!(Rprop::<f64>::new(0.1)?.with_decay(0.1), Error::Unsupported { .. }, "decay", "iRPROP");
    assert_refused!(Adam::<f64>::new(0.1)?.set_momentum(0.5), Error::Unsupported { .. }, "momentum");
    assert_eq!(Adam::<f64>::new(0.1)?.with_decay(2.0)?.setting("decay"), Some(2.0));
    Ok(())
}

#[test]
fn evaluating_leaves_the_step_that_is_under_way() -> Result<()> {
    let (mut net, mut optimizer): (Network, _) =
        (Network::layered(&[2, 3, 1], 0)?, Adam::new(0.1)?.with_loss(CrossEntropy));
    let (mut twin, other) = (net.clone(), random_dataset(7, 2, 1));
    optimizer.clone().step(&mut twin, xor().cases())?;
    optimizer.backward(&net, xor().cases())?;
    assert_eq!(optimizer.evaluate(&net, other.cases())?, net.error_with(&CrossEntropy, &other)?);
    optimizer.update(&mut net)?;
    assert_eq!(net.parameters(), twin.parameters());
    Ok(())
}

#[test]
fn a_boxed_optimizer_behaves_as_the_one_inside() -> Result<()> {
    let (mut net, data): (Network, _) = (Network::layered(&[1, 1], 0)?, random_dataset(2, 1, 1));
    let mut boxed: Box<dyn Optimizer> = Box::new(GradientDescent::new(0.1, 0.0)?);
    let mut at_three =
        |now: &Progress| if now.epoch == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    net.train_with(&data, &mut boxed, Stop::epochs(9), &mut at_three)?;
    assert_eq!((boxed.state().epochs(), (*boxed).state().updates()), (3, 3));
    Ok(())
}

#[test]
fn a_gradient_that_is_edited_between_the_halves_is_the_one_applied() -> Result<()> {
    let mut net: Network = Network::new(&lone(Layer::output("out", 1)), 0)?;
    let mut optimizer = GradientDescent::new(1.0, 0.0)?;
    optimizer.backward(&net, random_dataset(1, 1, 1).cases())?;
    let gradient = optimizer.state().gradient().expect("between the halves");
    gradient.set_parameters(&[3.0, -4.0])?;
    gradient.scale(2.0);
    assert_eq!(gradient.norm(), 10.0);
    optimizer.update(&mut net)?;
    assert_eq!(net.parameters(), [-6.0, 8.0]);
    Ok(())
}

#[test]
fn schedules_clipping_and_bounds_shape_the_step() -> Result<()> {
    let plain = || GradientDescent::new(0.5, 0.0);
    let halving = plain()?.with_schedule(Schedule::Steps { every: 1, factor: 0.5 })?;
    assert_eq!(biases_after(halving, &[8., 8.])?, [4.0, 5.0]);
    assert_eq!(biases_after(plain()?.with_clipping(2.0)?, &[8., 2., -1e100])?, [1.0, 1.5, 0.5]);
    assert_eq!(biases_after(plain()?.with_bounds(-1.0, 3.0)?, &[8., -9.])?, [3.0, -1.0]);
    assert_refused!(
        plain()?.with_schedule(Schedule::Cosine { warm_up: 5, updates: 5 }),
        Error::Range { actual: 0.0, .. },
        "warm-up"
    );
    Ok(())
}

#[test]
fn a_schedule_starts_when_it_is_given_and_survives_a_checkpoint() -> Result<()> {
    let (data, schedule) = (random_dataset::<f64>(5, 2, 1), Schedule::Cosine { warm_up: 0, updates: 6 });
    let (mut net, mut used) = (Network::layered(&[2, 1], 1)?, GradientDescent::new(0.1, 0.0)?);
    net.train(&data, &mut used, Stop::epochs(10))?;
    let (mut twin, mut used) = (net.clone(), used.with_schedule(schedule)?);
    twin.train(&data, &mut GradientDescent::new(0.1, 0.0)?.with_schedule(schedule)?, Stop::epochs(6))?;
    net.train(&data, &mut used, Stop::epochs(3))?;
    #[cfg(feature = "formats")]
    used.checkpoint_bytes(&net).and_then(|saved| used.resume_from_bytes(&net, &saved))?;
    net.train(&data, &mut used, Stop::epochs(3).or_epochs(7))?;
    assert_eq!((net.parameters(), used.state().updates()), (twin.parameters(), 16));
    Ok(())
}

#[test]
fn a_step_factor_of_zero_holds_values_against_decay_and_bounds() -> Result<()> {
    let mut net: Network = Network::layered(&[3, 2], 1)?;
    net.set_parameters(&[-4.0; 8])?;
    let optimizer = GradientDescent::new(0.1, 0.9)?.with_decay(0.1)?.with_bounds(-1.0, 1.0)?;
    net.train(
        &random_dataset(4, 3, 2),
        &mut optimizer.with_bias_step_factor("output", 0.0)?,
        Stop::epochs(3),
    )?;
    assert_eq!(net.biases("output")?, [-4.0; 2]);
    assert!(net.weights("input", "output")?.amax() < 1.0);
    Ok(())
}
