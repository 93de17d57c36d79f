//! Running until the states are still.

use ravine::*;

use crate::support::assert_refused;

#[test]
fn settling_gives_its_time_or_none() -> Result<()> {
    let output =
        Layer::output("out", 1).activation(Linear).integration(Integration::State).initial_state(0.0);
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::chain([Layer::input("in", 1), output]), 1, 0)?;
    net.set_parameters(&[1.0, 0.0])?;
    net.set_time_step(0.5)?;
    // The changes are 1/2, 1/4, 1/8 and 1/16.
    assert_eq!(net.settle(&[1.0], 0.1, 10)?, (Some(4), vec![0.9375]));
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
