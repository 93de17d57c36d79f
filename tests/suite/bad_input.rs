//! Bad input gets an error that names it, and changes nothing.

use ravine::nalgebra::{DMatrix, dmatrix};
use ravine::*;

use crate::support::{assert_refused, random_dataset, xor};

#[test]
fn bad_data_is_refused() {
    let new = Dataset::<f64>::new;
    assert_refused(
        new(DMatrix::zeros(3, 2), DMatrix::zeros(4, 1)),
        &["rows of targets", "expected 3, got 4"],
    );
    assert_refused(new(DMatrix::zeros(0, 2), DMatrix::zeros(0, 1)), &["number of cases"]);
    assert_refused(new(DMatrix::zeros(2, 0), DMatrix::zeros(2, 1)), &["number of inputs"]);
    assert_refused(
        new(dmatrix![0., 1.; f64::NAN, 0.], dmatrix![0.; 1.]),
        &["inputs, row 1, column 0", "NaN"],
    );
    assert_refused(Dataset::from_pairs(&[([0.], [f64::INFINITY])]), &["targets, row 0", "inf"]);
    assert_refused(
        Dataset::from_pairs(&[(vec![0., 1.], [1.]), (vec![0.], [1.])]),
        &["row 1", "expected 2, got 1"],
    );
    assert_refused(xor().with_criticalities(&dmatrix![1.; 1.; 1.5; 1.]), &["row 2", "1.5"]);
    assert_refused(xor().with_weights(&[1., -1., 1., 1.]), &["case 1", "-1"]);
    assert_refused(xor::<f64>().subset(&[4]), &["less than 4, got 4"]);
    assert_refused(xor::<f64>().pick(&[]), &["number of cases"]);
    let event = || Event::new([0.]).target([1.]);
    assert_refused(Dataset::from_sequences(&[vec![event()], vec![]]), &["events in case 1"]);
    assert_refused(Dataset::from_sequences(&[[event().ticks(2).grace(2)]]), &["grace time", "2 ticks"]);
    assert_refused(
        Dataset::from_sequences(&[[event().ticks(usize::MAX), event()]]),
        &["ticks in a sequence"],
    );
    assert_refused(Dataset::from_sequences(&[[Event::new([0.])]]), &["number of targets"]);
}

#[test]
fn bad_blueprints_are_refused() {
    let refused = |blueprint: Blueprint, words| assert_refused(Network::<f64>::new(&blueprint, 0), words);
    let plain = || Blueprint::layered(&[2, 3, 4, 1]);
    let skip = |wiring| plain().connection(Connection::new("input", "hidden2").wiring(wiring));
    refused(Blueprint::layered(&[]), &["input layers"]);
    refused(Blueprint::layered(&[2]), &["output layers"]);
    refused(Blueprint::layered(&[2, 0, 1]), &["units in layer \"hidden\""]);
    refused(Blueprint::layered(&[1 << 20, 1 << 20, 1]), &["stored weights", "at most"]);
    refused(Blueprint::layered(&[usize::MAX, usize::MAX]), &["at most"]);
    refused(plain().connect("hidden2", "hidden1"), &["loop", "hidden1", "hidden2"]);
    refused(plain().connect("output", "output"), &["loop", "[\"output\"]"]);
    refused(plain().connect("input", "ouput"), &["\"ouput\"", "\"output\""]);
    refused(plain().connect("input", "hidden1"), &["declared twice"]);
    refused(plain().connect("output", "input"), &["ends in an input"]);
    refused(plain().layer(Layer::hidden("output", 1)), &["\"output\" is declared twice"]);
    refused(plain().layer(Layer::hidden("idle", 1)).connect("input", "idle"), &["\"idle\" has no path to"]);
    refused(plain().layer(Layer::output("deaf", 1)), &["\"deaf\" has no path from"]);
    refused(plain().layer(Layer::input("odd", 1).activation(Logistic)), &["\"odd\"", "no activation"]);
    refused(plain().connection(Connection::new("hidden1", "output").symmetric()), &["IterativeNet"]);
    refused(plain().init(Init::Uniform(f64::NAN)), &["initial weights"]);
    refused(skip(Wiring::Groups(0)), &["groups", "both 2 and 4"]);
    refused(skip(Wiring::Groups(4)), &["groups", "got 4"]);
    refused(skip(Wiring::Random(1.5)), &["density", "1.5"]);
    refused(skip(Wiring::Mask(DMatrix::from_element(2, 4, true))), &["rows", "expected 4, got 2"]);
    assert_refused(IterativeNet::<f64>::new(&plain(), 2, 0), &["needs 3 ticks", "\"output\"", "got 2"]);
    assert_refused(IterativeNet::<f64>::new(&plain(), usize::MAX, 0), &["at most"]);
}

#[test]
fn bad_settings_are_refused() {
    for step in [0.0, -0.1, f64::NAN, f64::INFINITY] {
        assert_refused(GradientDescent::<f64>::new(step, 0.5), &["step size"]);
    }
    for momentum in [-0.1, 1.0, f64::NAN] {
        assert_refused(DesiredStatePropagation::<f64>::new(0.1, momentum), &["momentum", "less than 1"]);
    }
    assert_refused(GradientDescent::<f64>::new(0.1, 0.5).unwrap().with_decay(1.0), &["decay"]);
    assert_refused(GradientDescent::<f64>::new(0.1, 0.5).unwrap().with_gain_step(-1.0), &["gain step"]);
}

#[test]
fn a_refused_call_leaves_the_net_as_it_was() -> Result<()> {
    let lateral = Connection::new("hidden", "hidden").wiring(Wiring::Others).symmetric();
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[2, 2, 1]).connection(lateral), 3, 0)?;
    let (before, data, once) = (net.parameters(), xor(), Stop::epochs(1));
    let optimizer = &mut GradientDescent::new(0.1, 0.5)?;

    assert_refused(net.predict(&[1.0]), &["inputs", "expected 2, got 1"]);
    assert_refused(net.predict(&[1.0, f64::NAN]), &["column 1", "NaN"]);
    assert_refused(net.predict_into(&[1.0, 0.0], &mut [0.0; 2]), &["outputs", "expected 1, got 2"]);
    assert_refused(net.predict_batch(&dmatrix![0., 0.; 0., f64::INFINITY]), &["row 1, column 1"]);
    assert_refused(net.train(&random_dataset(4, 3, 1), optimizer, once), &["inputs", "expected 2, got 3"]);
    assert_refused(net.train(&random_dataset(4, 2, 5), optimizer, once), &["targets", "expected 1, got 5"]);
    assert_refused(net.train(data.blocks(0), optimizer, once), &["cases in a block"]);
    assert_refused(net.train(&data, optimizer, Stop::error_below(f64::NAN)), &["error to stop below"]);
    assert_refused(net.train(&data, &mut DesiredStatePropagation::new(0.1, 0.5)?, once), &["layered"]);
    assert_refused(
        net.train(&data, &mut optimizer.clone().with_step_factor("input", "output", 2.0)?, once),
        &["does not exist"],
    );
    let event = |ticks| [Event::new([0., 1.]).target([1.]).ticks(ticks)];
    let late = Dataset::from_sequences(&[event(3), event(1)])?;
    assert_refused(net.train(late.blocks(1), optimizer, once), &["needs 2 ticks"]);
    assert_refused(optimizer.update(&mut net), &["backward pass"]);
    assert_refused(net.set_weights("hidden", "hidden", &dmatrix![0., 1.; 2., 0.]), &["symmetric"]);
    assert_refused(net.set_weights("hidden", "hidden", &dmatrix![0., 1.; 1., 5.]), &["does not join"]);
    assert_refused(net.set_biases("input", &[0., 0.]), &["input layer"]);
    assert_refused(net.set_parameters(&[0.0; 3]), &["expected 10, got 3"]);
    assert_refused(net.unit_mut("hidden", 0)?.set_incoming("input", 2, 1.0), &["less than 2, got 2"]);
    assert_refused(net.set_gains(&[1.0, f64::NAN, 1.0]), &["tick 2"]);
    assert_refused(net.set_target_ticks([1]), &["needs 2 ticks"]);
    assert_refused(net.set_target_ticks([4]), &["1 to 3", "got 4"]);
    assert_eq!((net.parameters(), net.gains(), net.target_ticks()), (before, &[1.0; 3][..], vec![3]));

    net.train(&data, optimizer, once)?;
    assert_refused(
        Network::layered(&[2, 3, 1], 0)?.train(&data, optimizer, once),
        &["an optimizer of its own"],
    );
    assert_refused(Network::layered(&[2, 1], 0)?.error(&late), &["IterativeNet"]);
    Ok(())
}

#[test]
fn too_many_states_over_all_ticks_are_refused() {
    let wide = IterativeNet::<f32>::new(&Blueprint::layered(&[1, 1_000, 1]), 100_000, 0);
    assert_refused(wide, &["states of one case"]);
}

#[test]
fn an_infinite_input_is_found_in_any_row_of_a_batch() -> Result<()> {
    let net: Network = Network::layered(&[2, 3, 1], 0)?;
    for row in 0..5 {
        let mut inputs = ravine::nalgebra::DMatrix::zeros(5, 2);
        inputs[(row, 1)] = f64::INFINITY;
        assert_refused(net.predict_batch(&inputs), &[&format!("row {row}, column 1")]);
    }
    Ok(())
}
