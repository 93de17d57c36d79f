//! Bad input gets an error that names it, and changes nothing.

use ravine::nalgebra::{DMatrix, dmatrix};
use ravine::*;

use crate::support::{assert_refused, random_dataset, xor};

#[test]
fn bad_data_is_refused() {
    let new = Dataset::<f64>::new;
    assert_refused!(
        new(DMatrix::zeros(3, 2), DMatrix::zeros(4, 1)),
        Error::Size { expected: 3, actual: 4, .. },
        "rows of targets"
    );
    assert_refused!(new(DMatrix::zeros(0, 2), DMatrix::zeros(0, 1)), Error::Empty { .. }, "number of cases");
    assert_refused!(new(DMatrix::zeros(2, 0), DMatrix::zeros(2, 1)), Error::Empty { .. }, "number of inputs");
    assert_refused!(
        new(dmatrix![0., 1.; f64::NAN, 0.], dmatrix![0.; 1.]),
        Error::NotFinite { row: 1, column: 0, .. }
    );
    assert_refused!(
        Dataset::from_pairs(&[([0.], [f64::INFINITY])]),
        Error::NotFinite { row: 0, column: 0, .. },
        "targets, row 0"
    );
    assert_refused!(
        Dataset::from_pairs(&[(vec![0., 1.], [1.]), (vec![0.], [1.])]),
        Error::Size { expected: 2, actual: 1, .. },
        "row 1"
    );
    assert_refused!(
        xor().with_criticalities(&dmatrix![1.; 1.; 1.5; 1.]),
        Error::Range { actual: 1.5, .. },
        "row 2"
    );
    assert_refused!(xor().with_weights(&[1., -1., 1., 1.]), Error::Range { actual: -1.0, .. }, "case 1");
    assert_refused!(xor::<f64>().subset(&[4]), Error::Range { actual: 4.0, .. }, "less than 4, got 4");
    assert_refused!(xor::<f64>().pick(&[]), Error::Empty { .. }, "number of cases");
    let event = || Event::new([0.]).target([1.]);
    assert_refused!(
        Dataset::from_sequences(&[vec![event()], vec![]]),
        Error::Empty { .. },
        "events in case 1"
    );
    assert_refused!(
        Dataset::from_sequences(&[[event().ticks(2).grace(2)]]),
        Error::Range { actual: 2.0, .. },
        "grace time",
        "2 ticks"
    );
    assert_refused!(
        Dataset::from_sequences(&[[event().ticks(usize::MAX), event()]]),
        Error::TooLarge { .. },
        "ticks in a sequence"
    );
    assert_refused!(
        Dataset::from_sequences(&[[Event::new([0.]).partial_target([None])]]),
        Error::Empty { .. },
        "number of targets"
    );
}

#[test]
fn bad_blueprints_are_refused() {
    let build = |blueprint: Blueprint| Network::<f64>::new(&blueprint, 0);
    let plain = || Blueprint::layered(&[2, 3, 4, 1]);
    let skip = |wiring| plain().connection(Connection::new("input", "hidden2").wiring(wiring));
    assert_refused!(build(Blueprint::layered(&[])), Error::Empty { .. }, "input layers");
    assert_refused!(build(Blueprint::layered(&[2])), Error::Empty { .. }, "output layers");
    assert_refused!(build(Blueprint::layered(&[2, 0, 1])), Error::Empty { .. }, "units in layer \"hidden\"");
    assert_refused!(
        build(Blueprint::layered(&[1 << 20, 1 << 20, 1])),
        Error::TooLarge { .. },
        "stored weights"
    );
    assert_refused!(build(Blueprint::layered(&[usize::MAX, usize::MAX])), Error::TooLarge { .. });
    assert_refused!(
        build(plain().connect("hidden2", "hidden1")),
        Error::Loop { .. },
        "loop",
        "hidden1",
        "hidden2"
    );
    assert_refused!(build(plain().connect("output", "output")), Error::Loop { .. }, "loop", "[\"output\"]");
    assert_refused!(
        build(plain().connect("input", "ouput")),
        Error::UnknownLayer { .. },
        "\"ouput\"",
        "\"output\""
    );
    assert_refused!(build(plain().connect("input", "hidden1")), Error::Connection { .. }, "declared twice");
    assert_refused!(build(plain().connect("output", "input")), Error::Connection { .. }, "ends in an input");
    assert_refused!(
        build(plain().layer(Layer::hidden("output", 1))),
        Error::Layer { .. },
        "\"output\" is declared twice"
    );
    assert_refused!(
        build(plain().layer(Layer::hidden("idle", 1)).connect("input", "idle")),
        Error::Layer { .. },
        "\"idle\" has no path to"
    );
    assert_refused!(
        build(plain().layer(Layer::output("deaf", 1))),
        Error::Layer { .. },
        "\"deaf\" has no path from"
    );
    assert_refused!(
        build(plain().layer(Layer::input("odd", 1).activation(Logistic))),
        Error::Layer { .. },
        "\"odd\"",
        "no activation"
    );
    assert_refused!(
        build(plain().connection(Connection::new("hidden1", "output").symmetric())),
        Error::Connection { .. },
        "IterativeNet"
    );
    assert_refused!(build(plain().init(Init::Uniform(f64::NAN))), Error::Range { .. }, "initial weights");
    assert_refused!(
        build(skip(Wiring::Groups(0))),
        Error::Range { actual: 0.0, .. },
        "groups",
        "both 2 and 4"
    );
    assert_refused!(build(skip(Wiring::Groups(4))), Error::Range { actual: 4.0, .. }, "groups");
    assert_refused!(build(skip(Wiring::Random(1.5))), Error::Range { actual: 1.5, .. }, "density");
    assert_refused!(
        build(skip(Wiring::Mask(DMatrix::from_element(2, 4, true)))),
        Error::Size { expected: 4, actual: 2, .. },
        "rows"
    );
    assert_refused!(
        IterativeNet::<f64>::new(&plain(), 2, 0),
        Error::TooFewTicks { needed: 3, actual: 2, .. },
        "\"output\""
    );
    assert_refused!(IterativeNet::<f64>::new(&plain(), usize::MAX, 0), Error::TooLarge { .. });
}

#[test]
fn bad_settings_are_refused() {
    for step in [0.0, -0.1, f64::NAN, f64::INFINITY] {
        assert_refused!(GradientDescent::<f64>::new(step, 0.5), Error::Range { .. }, "step size");
    }
    for momentum in [-0.1, 1.0, f64::NAN] {
        assert_refused!(
            DesiredStatePropagation::<f64>::new(0.1, momentum),
            Error::Range { .. },
            "momentum",
            "less than 1"
        );
    }
    assert_refused!(
        GradientDescent::<f64>::new(0.1, 0.5).unwrap().with_decay(1.0),
        Error::Range { actual: 1.0, .. },
        "decay"
    );
    assert_refused!(
        GradientDescent::<f64>::new(0.1, 0.5).unwrap().with_gain_step(-1.0),
        Error::Range { actual: -1.0, .. },
        "gain step"
    );
}

#[test]
fn a_refused_call_leaves_the_net_as_it_was() -> Result<()> {
    let lateral = Connection::new("hidden", "hidden").wiring(Wiring::Others).symmetric();
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[2, 2, 1]).connection(lateral), 3, 0)?;
    let (before, data, once) = (net.parameters(), xor(), Stop::epochs(1));
    let optimizer = &mut GradientDescent::new(0.1, 0.5)?;

    assert_refused!(net.predict(&[1.0]), Error::Size { expected: 2, actual: 1, .. }, "inputs");
    assert_refused!(net.predict(&[1.0, f64::NAN]), Error::NotFinite { row: 0, column: 1, .. });
    assert_refused!(
        net.predict_into(&[1.0, 0.0], &mut [0.0; 2]),
        Error::Size { expected: 1, actual: 2, .. },
        "outputs"
    );
    assert_refused!(
        net.predict_batch(&dmatrix![0., 0.; 0., f64::INFINITY]),
        Error::NotFinite { row: 1, column: 1, .. }
    );
    assert_refused!(
        net.train(&random_dataset(4, 3, 1), optimizer, once),
        Error::Size { expected: 2, actual: 3, .. },
        "inputs"
    );
    assert_refused!(
        net.train(&random_dataset(4, 2, 5), optimizer, once),
        Error::Size { expected: 1, actual: 5, .. },
        "targets"
    );
    assert_refused!(net.train(data.blocks(0), optimizer, once), Error::Empty { .. }, "cases in a block");
    assert_refused!(
        net.train(&data, optimizer, Stop::error_below(f64::NAN)),
        Error::Range { .. },
        "error to stop below"
    );
    assert_refused!(
        net.train(&data, &mut DesiredStatePropagation::new(0.1, 0.5)?, once),
        Error::Unsupported { .. },
        "layered"
    );
    assert_refused!(
        net.train(&data, &mut optimizer.clone().with_step_factor("input", "output", 2.0)?, once),
        Error::Connection { .. },
        "does not exist"
    );
    let event = |ticks| [Event::new([0., 1.]).target([1.]).ticks(ticks)];
    let late = Dataset::from_sequences(&[event(3), event(1)])?;
    assert_refused!(
        net.train(late.blocks(1), optimizer, once),
        Error::TooFewTicks { needed: 2, actual: 1, .. }
    );
    assert_refused!(optimizer.update(&mut net), Error::Unsupported { .. }, "backward pass");
    assert_refused!(
        net.set_weights("hidden", "hidden", &dmatrix![0., 1.; 2., 0.]),
        Error::Connection { .. },
        "symmetric"
    );
    assert_refused!(
        net.set_weights("hidden", "hidden", &dmatrix![0., 1.; 1., 5.]),
        Error::Connection { .. },
        "does not join"
    );
    assert_refused!(net.set_biases("input", &[0., 0.]), Error::Layer { .. }, "input layer");
    assert_refused!(net.set_parameters(&[0.0; 3]), Error::Size { expected: 10, actual: 3, .. });
    assert_refused!(
        net.unit_mut("hidden", 0)?.set_incoming("input", 2, 1.0),
        Error::Range { actual: 2.0, .. },
        "less than 2, got 2"
    );
    assert_refused!(net.set_gains(&[1.0, f64::NAN, 1.0]), Error::Range { .. }, "tick 2");
    assert_refused!(net.set_target_ticks([1]), Error::TooFewTicks { needed: 2, actual: 1, .. });
    assert_refused!(net.set_target_ticks([4]), Error::Range { actual: 4.0, .. }, "1 to 3");
    assert_eq!((net.parameters(), net.gains(), net.target_ticks()), (before, &[1.0; 3][..], vec![3]));

    net.train(&data, optimizer, once)?;
    assert_refused!(
        Network::layered(&[2, 3, 1], 0)?.train(&data, optimizer, once),
        Error::Unsupported { .. },
        "an optimizer of its own"
    );
    assert_refused!(Network::layered(&[2, 1], 0)?.error(&late), Error::Unsupported { .. }, "IterativeNet");
    Ok(())
}

#[test]
fn too_many_states_over_all_ticks_are_refused() {
    let wide = IterativeNet::<f32>::new(&Blueprint::layered(&[1, 1_000, 1]), 100_000, 0);
    assert_refused!(wide, Error::TooLarge { .. }, "states of one case");
}

#[test]
fn an_infinite_input_is_found_in_any_row_of_a_batch() -> Result<()> {
    let net: Network = Network::layered(&[2, 3, 1], 0)?;
    for row in 0..5 {
        let mut inputs = ravine::nalgebra::DMatrix::zeros(5, 2);
        inputs[(row, 1)] = f64::INFINITY;
        assert_refused!(net.predict_batch(&inputs), Error::NotFinite { row: found, column: 1, .. } if found == row);
    }
    Ok(())
}
