//! Running until the states are still.

use ravine::*;

use crate::support::{assert_close, assert_refused, logistic, lone};

#[test]
fn settling_gives_its_time_or_none() -> Result<()> {
    let output =
        Layer::output("out", 1).activation(Linear).integration(Integration::State).initial_state(0.0);
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::chain([Layer::input("in", 1), output]), 1, 0)?;
    net.set_parameters(&[1.0, 0.0])?;
    net.set_time_step(0.5)?;
    // The ticks start 1, 1/2, 1/4, 1/8 and 1/16 from the goal.
    assert_eq!(net.settle(&[1.0], 0.1, 10)?, (Some(5), vec![0.96875]));
    assert_eq!(net.settle(&[1.0], 0.1, 3)?, (None, vec![0.875]));
    net.set_ticks(2)?;
    assert_eq!((net.predict(&[1.0])?, net.target_ticks()), (vec![0.75], vec![2]));

    let mut state = State::default();
    net.tick(&mut state, &[1.0], &mut [0.0])?;
    let wider: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 2]), 1, 0)?;
    assert_refused!(wider.tick(&mut state, &[1.0], &mut [0.0; 2]), Error::Unsupported { .. }, "a reset");
    Ok(())
}

#[test]
fn a_short_cut_does_not_hide_the_long_way() -> Result<()> {
    let deep = Blueprint::layered(&[1, 3, 3, 3, 1]);
    let two_inputs = deep.clone().layer(Layer::input("late", 1)).connect("late", "output");
    assert_refused!(
        IterativeNet::<f64>::new(&two_inputs, 3, 1),
        Error::TooFewTicks { needed: 4, actual: 3, .. },
        "\"input\" needs 4 ticks",
        "\"output\""
    );
    // No change is as large as this tolerance, so the net has settled as soon as it may.
    let dense =
        ["hidden2", "hidden3", "output"].iter().fold(deep.clone(), |dense, to| dense.connect("input", to));
    let dense = dense.connect("hidden1", "output").connect("hidden2", "output");
    for (blueprint, input) in [(two_inputs, &[1.0, 1.0][..]), (dense, &[1.0])] {
        assert_eq!(IterativeNet::new(&blueprint, 4, 1)?.settle(input, 2.0, 50)?.0, Some(4));
    }
    Ok(())
}

#[test]
fn where_a_net_settles_does_not_depend_on_the_time_step() -> Result<()> {
    for integration in [Integration::TotalInput, Integration::State] {
        let slow =
            [Layer::hidden("mid", 2), Layer::output("out", 1)].map(|layer| layer.integration(integration));
        let blueprint = Blueprint::chain([Layer::input("in", 1)].into_iter().chain(slow));
        let mut net: IterativeNet = IterativeNet::new(&blueprint, 2, 1)?;
        // At first the two hidden units cancel, so the output has nowhere to go.
        net.set_parameters(&[4.0, -4.0, 5.0, -5.0, 0.0, 0.0, 0.0])?;
        let mut times = Vec::new();
        for time_step in [0.2, 0.05, 0.001] {
            net.set_time_step(time_step)?;
            let (ticks, outputs) = net.settle(&[1.0], 0.01, 100_000)?;
            assert_close(&outputs, &[logistic(5.0 * (logistic(4.0) - logistic(-4.0)))], 0.015);
            times.push(ticks.expect("it settles") as f64 * time_step);
        }
        // A coarse step is off by about its own size.
        assert_close(&times, &[times[2]; 3], 0.15);
    }
    Ok(())
}

#[test]
fn a_net_has_not_settled_while_its_gain_is_yet_to_change() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&lone(Layer::output("out", 1).activation(Linear)), 5, 0)?;
    net.set_parameters(&[1.0, 0.0])?;
    net.set_gains(&[1.0, 1.0, 1.0, 1.0, 3.0])?;
    assert_eq!(net.settle(&[1.0], 0.01, 20)?, (Some(6), vec![3.0]));
    Ok(())
}
