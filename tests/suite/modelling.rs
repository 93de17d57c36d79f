//! Carried state, settling, sampling and damage.

use proptest::prelude::*;
use ravine::analysis::{case_results, check_gradient};
use ravine::rand::SeedableRng;
use ravine::*;

use crate::gradients::{random_iterative, random_sequences};
use crate::modern::biases_after;
use crate::support::{assert_close, assert_refused, random_dataset, seeded, uniform};

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn ticks_windows_and_whole_sequences_agree(seed: u64, window in 1..7_usize) {
        let random = &mut Random::seed_from_u64(seed);
        let net = random_iterative(random);
        let data = random_sequences(&net, random);
        let mut windows = data.windows(window).unwrap();
        let pieces = (0..windows.start_epoch(0).unwrap()).map(|block| net.error(windows.block(block)).unwrap());
        assert_close(&[pieces.sum::<f64>()], &[net.error(&data).unwrap()], 1e-12);

        let (name, whole) = (net.layers().last().unwrap().name(), net.trajectory_of(&data, 1).unwrap());
        let at_ends = whole.states(name).unwrap().select_rows(&[1, 5, 7, 12]);
        assert_close(net.dataset_states(name, &data).unwrap().rows(2, 4).into_owned().as_slice(), at_ends.as_slice(), 1e-12);
    }

    #[test]
    fn the_gradient_after_a_carried_state_matches_differences(seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        let (net, state) = (random_iterative(random), State::default());
        let data = random_sequences(&net, random);
        net.error(data.cases().continuing(&state)).unwrap();
        let check = check_gradient(&net, &Radius::new(SquaredError, 0.1, 0.05).unwrap(), data.cases().continuing(&state)).unwrap();
        prop_assert!(check.passed(), "{check} in {net:?}");
        prop_assert_eq!(state.ticks(), 12);
    }
}

#[test]
fn the_radii_give_cross_entropy_the_right_gradient() -> Result<()> {
    let (net, data) = (Network::layered(&[3, 4, 5], 1)?, random_dataset(9, 3, 5));
    assert!(check_gradient(&net, &Radius::new(CrossEntropy, 0.1, 0.2)?, &data)?.passed());
    Ok(())
}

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
    assert_refused(wider.tick(&mut state, &[1.0], &mut [0.0; 2]), &["a reset"]);
    Ok(())
}

#[test]
fn events_take_values_by_layer_and_results_come_by_name() -> Result<()> {
    let layers = [Layer::input("a", 1), Layer::input("b", 2), Layer::output("x", 1), Layer::output("y", 1)];
    let blueprint = Blueprint::new(layers).connect("a", "x").connect("b", "y").init(Init::Uniform(0.0));
    let net: IterativeNet = IterativeNet::new(&blueprint, 1, 0)?;
    let event = net.event(&[("y", &[1.0]), ("b", &[2.0, 3.0])])?.ticks(2);
    let data = Dataset::from_sequences(&[[event]])?.with_names(["only"])?.with_weights(&[5.0])?;
    let result = case_results(&net, &SquaredError, &data)?.remove(0);
    assert_eq!(
        (data.input(0), &result.name[..], result.error, result.outputs),
        (&[0., 2., 3.][..], "only", 0.25, vec![0.5; 2])
    );
    assert_refused(net.event(&[("b", &[1.0])]), &["\"b\"", "expected 2, got 1"]);
    Ok(())
}

#[test]
fn sampling_follows_the_weights_and_does_not_count_them_twice() -> Result<()> {
    let pairs: Vec<_> = (0..9_000).map(|case| ([0.0], [f64::from(case % 2)])).collect();
    let data = Dataset::from_pairs(&pairs)?.with_weights(&[1.0, 3.0].repeat(4_500))?;
    let unit = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)]);
    let mut net = Network::new(&unit.init(Init::Uniform(0.0)), 0)?;
    // One step of this size lands on the mean target, which is 0.75 give or take 0.005.
    net.train(data.sampled(9_000, 1)?, &mut GradientDescent::new(1.0 / 9_000.0, 0.0)?, Stop::epochs(1))?;
    assert_close(&net.predict(&[0.0])?, &[0.75], 0.02);
    Ok(())
}

#[test]
fn delta_bar_delta_raises_and_lowers_its_factor() -> Result<()> {
    // The factors are 0.9, 1 and 0.9, and the gradients −10, −9.1 and 11.81 + 0.45.
    let expected = [0.9, 0.9 + 1.36, 2.26 + 0.68 - 0.09 * 12.26];
    assert_close(&biases_after(DeltaBarDelta::new(0.1, 0.5)?, &[10., 10., -10.])?, &expected, 1e-14);
    Ok(())
}

#[test]
fn what_is_cut_stays_cut() -> Result<()> {
    let within = Connection::new("hidden", "hidden").wiring(Wiring::Others).symmetric();
    let (mut net, data) = (
        IterativeNet::new(&Blueprint::layered(&[5, 10, 3]).connection(within), 3, 1)?,
        random_dataset::<f64>(6, 5, 3),
    );
    let mut optimizer = GradientDescent::new(0.5, 0.9)?;
    net.train(&data, &mut optimizer, Stop::epochs(5))?;
    let cut = Damage::Cut { from: "hidden", to: "hidden", share: 0.2 };
    assert_eq!(net.damaged(cut, 1)?.parameter_count(), net.parameter_count() - 9);
    assert_ne!(
        net.damaged(cut, 1)?.weights("hidden", "hidden")?,
        net.damaged(cut, 2)?.weights("hidden", "hidden")?
    );

    let mut hurt = net.damaged(cut, 1)?.damaged(Damage::RemoveUnits { layer: "hidden", share: 0.3 }, 1)?;
    let zeros = |net: &Net| {
        net.connections().map(|(a, b)| net.weights(a, b).unwrap().map(|w| w == 0.0)).collect::<Vec<_>>()
    };
    let before = zeros(&hurt);
    assert_eq!((0..10).filter(|&unit| hurt.unit("hidden", unit).unwrap().fan_in() == 0).count(), 3);
    hurt.train(&data, &mut optimizer, Stop::epochs(5))?;
    #[cfg(feature = "formats")]
    let mut hurt = IterativeNet::from_bytes(&hurt.to_bytes())?;
    hurt.train(&data, &mut optimizer, Stop::epochs(5))?;
    assert_eq!(zeros(&hurt), before);
    Ok(())
}

#[test]
fn noise_and_scaling_have_their_stated_size() -> Result<()> {
    let linear = [
        Layer::input("in", 1),
        Layer::hidden("mid", 2_000).activation(Linear),
        Layer::output("out", 1).activation(Linear),
    ];
    let net: Network = Network::new(&Blueprint::chain(linear), 1)?;
    let (from, to, inputs) = ("mid", "out", uniform(2_000, 1, 1));
    assert_eq!(
        net.damaged(Damage::ScaleWeights { from, to, factor: 0.5 }, 0)?.weights(from, to)?,
        net.weights(from, to)? * 0.5
    );
    // With 2,000 draws a standard deviation is good to 1.6%.
    let noisy = net.damaged(Damage::WeightNoise { from, to, deviation: 3.0 }, 1)?;
    assert_close(&[(noisy.weights(from, to)? - net.weights(from, to)?).variance().sqrt()], &[3.0], 0.06);
    let noisy = net.damaged(Damage::StateNoise { layer: "mid", deviation: 3.0 }, 1)?;
    let outputs = noisy.predict_batch(&inputs)?;
    assert_close(
        &[(&outputs - net.predict_batch(&inputs)?).variance().sqrt()],
        &[3.0 * net.weights(from, to)?.norm()],
        0.06,
    );
    assert_eq!(noisy.predict(&[inputs[7]])?, [outputs[7]]);
    #[cfg(feature = "onnx")]
    {
        assert_eq!(Network::from_bytes(&noisy.to_bytes())?.predict_batch(&inputs)?, outputs);
        assert_refused(noisy.to_onnx(), &["\"mid\"", "noise"]);
    }
    assert_refused(net.damaged(Damage::Cut { from, to, share: 1.5 }, 0), &["share", "1.5"]);
    Ok(())
}

/// Many short sequences and a few long ones, with an event of two ticks and then events of one.
fn uneven_sequences(net: &Net) -> Result<Dataset> {
    let event = |seed: usize| {
        let values = |count| uniform(1, count, seed as u64).as_slice().to_vec();
        Event::new(values(net.input_count())).target(values(net.output_count()))
    };
    let sequence = |case: usize| {
        let events = if case.is_multiple_of(50) { 40 + case } else { 1 + case % 7 };
        (0..events).map(|at| event(31 * case + at).ticks(if at == 0 { 2 } else { 1 })).collect::<Vec<_>>()
    };
    Dataset::from_sequences(&(0..300).map(sequence).collect::<Vec<_>>())
}

#[test]
fn sequences_of_very_different_lengths_run_as_they_would_alone() -> Result<()> {
    let blueprint = Blueprint::layered(&[3, 40, 2]).connect("hidden", "hidden").connect("input", "output");
    let net = IterativeNet::new(&blueprint, 2, 1)?;
    let data = uneven_sequences(&net)?;
    let (whole, outputs) = (net.gradient(&SquaredError, &data)?, net.predict_dataset(&data)?);
    let (mut slopes, mut error) = (vec![0.0; net.parameter_count()], 0.0);
    for case in 0..data.len() {
        let alone = net.gradient(&SquaredError, data.pick(&[case])?)?;
        slopes.iter_mut().zip(alone.parameters()).for_each(|(sum, slope)| *sum += slope);
        error += alone.error();
        let (mut state, mut output) = (State::default(), [0.0; 2]);
        net.tick(&mut state, data.input(data.rows_of(case).start), &mut output)?;
        for row in data.rows_of(case) {
            net.tick(&mut state, data.input(row), &mut output)?;
            assert_eq!(output, [outputs[(row, 0)], outputs[(row, 1)]]);
        }
    }
    assert_close(&whole.parameters(), &slopes, 1e-12);
    assert_close(&[whole.error(), net.error(&data)?], &[error; 2], 1e-12);
    Ok(())
}

#[test]
fn cases_that_are_due_different_gains_do_not_go_on_side_by_side() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 1]), 4, 1)?;
    let data = Dataset::from_sequences(&[2, 5].map(|ticks| [Event::new([1.0]).target([1.0]).ticks(ticks)]))?;
    for (gains, goes_on) in [([1., 2., 3., 3.], true), ([1., 2., 3., 4.], false)] {
        let state = State::default();
        net.set_gains(&gains)?;
        net.error(data.cases().continuing(&state))?;
        assert_eq!(net.error(data.cases().continuing(&state)).is_ok(), goes_on);
    }
    Ok(())
}

#[test]
fn noise_on_states_is_new_at_each_tick_however_the_ticks_are_run() -> Result<()> {
    let layers = [Layer::input("in", 1), Layer::hidden("mid", 3), Layer::output("out", 1)];
    let net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers), 5, 1)?;
    let net = net.damaged(Damage::StateNoise { layer: "mid", deviation: 1.0 }, 1)?;
    let (mut state, mut outputs) = (State::default(), [0.0; 5]);
    outputs.chunks_mut(1).try_for_each(|output| net.tick(&mut state, &[1.0], output))?;
    assert_eq!(net.trajectory(&[1.0])?.states("out")?.as_slice()[1..], outputs);
    assert!(outputs.windows(2).all(|pair| pair[0] != pair[1]));
    Ok(())
}

#[test]
fn a_short_cut_does_not_hide_the_long_way() -> Result<()> {
    let deep = Blueprint::layered(&[1, 3, 3, 3, 1]);
    let two_inputs = deep.clone().layer(Layer::input("late", 1)).connect("late", "output");
    assert_refused(IterativeNet::<f64>::new(&two_inputs, 3, 1), &["\"input\" needs 4 ticks", "\"output\""]);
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
fn units_are_removed_from_those_that_are_left() -> Result<()> {
    let mut net: Network = Network::layered(&[2, 40, 1], 1)?;
    for left in [20, 10, 5] {
        net = net.damaged(Damage::RemoveUnits { layer: "hidden", share: 0.5 }, 1)?;
        assert_eq!(net.parameter_count(), 3 * left + 41);
    }
    Ok(())
}

#[test]
fn what_the_error_cannot_reach_in_time_is_refused() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 3, 1]), 2, 1)?;
    let (scored, optimizer) = (Event::new([1.0]).target([1.0]), &mut Adam::new(0.1)?);
    let early = Dataset::from_sequences(&[[scored.clone(), Event::new([0.0]).ticks(3)]])?;
    assert_refused(net.train(&early, optimizer, Stop::epochs(1)), &["needs 2 ticks", "got 1"]);
    assert_refused(net.predict_dataset(&Dataset::from_sequences(&[[scored.clone()]])?), &["needs 2 ticks"]);

    let long = Dataset::from_sequences(&[[scored.ticks(5)]])?;
    assert_refused(net.train(long.windows(1)?, optimizer, Stop::epochs(1)), &["\"input\"", "immediate"]);
    net.train(long.windows(2)?, optimizer, Stop::epochs(1))?;
    net.set_frozen("input", "hidden", true)?;
    net.train(long.windows(1)?, optimizer, Stop::epochs(1))?;
    assert_eq!(optimizer.state().updates(), 3 + 5);
    Ok(())
}
