//! Sequences, windows and carried state.

use proptest::prelude::*;
use ravine::analysis::{case_results, check_gradient};
use ravine::compute::Workspace;
use ravine::rand::SeedableRng;
use ravine::training::Source;
use ravine::*;

use crate::gradients::{random_iterative, random_sequences};
use crate::support::{assert_close, assert_refused, levels, random_dataset, seeded, uniform};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn ticks_windows_and_whole_sequences_agree(level in levels(), seed: u64, window in 1..7_usize) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let net = random_iterative(random);
            let data = random_sequences(&net, random);
            let mut windows = data.windows(window).unwrap();
            let mut state = State::default();
            let pieces = (0..windows.start_epoch(0).unwrap()).map(|block| {
                let error = net.error(windows.block(block)).unwrap();
                net.advance(&mut state, windows.block(block)).unwrap();
                windows.carry(&state);
                error
            });
            assert_close(&[pieces.sum::<f64>()], &[net.error(&data).unwrap()], 1e-12);

            let (name, whole) = (net.layers().last().unwrap().name(), net.trajectory_of(&data, 1).unwrap());
            let at_ends = whole.states(name).unwrap().select_rows(&[1, 5, 7, 12]);
            assert_close(net.dataset_states(name, &data).unwrap().rows(2, 4).into_owned().as_slice(), at_ends.as_slice(), 1e-12);
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn the_gradient_after_a_carried_state_matches_differences(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let (net, mut state) = (random_iterative(random), State::default());
            let data = random_sequences(&net, random);
            net.advance(&mut state, &data).unwrap();
            let check = check_gradient(&net, &Radius::new(SquaredError, 0.1, 0.05).unwrap(), data.cases().starting_from(&state)).unwrap();
            prop_assert!(check.passed(), "{check} in {net:?}");
            prop_assert_eq!(state.ticks(), 12);
            Ok::<_, TestCaseError>(())
        })?;
    }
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
    assert_refused!(net.event(&[("b", &[1.0])]), Error::Size { expected: 2, actual: 1, .. }, "\"b\"");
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
        let mut state = State::default();
        net.set_gains(&gains)?;
        net.advance(&mut state, &data)?;
        assert_eq!(net.error(data.cases().starting_from(&state)).is_ok(), goes_on);
    }
    Ok(())
}

#[test]
fn what_the_error_cannot_reach_in_time_is_refused() -> Result<()> {
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 3, 1]), 2, 1)?;
    let (scored, optimizer) = (Event::new([1.0]).target([1.0]), &mut Adam::new(0.1)?);
    let early = Dataset::from_sequences(&[[scored.clone(), Event::new([0.0]).ticks(3)]])?;
    assert_refused!(
        net.train(&early, optimizer, Stop::epochs(1)),
        Error::TooFewTicks { needed: 2, actual: 1, .. }
    );
    assert_refused!(
        net.predict_dataset(&Dataset::from_sequences(&[[scored.clone()]])?),
        Error::TooFewTicks { needed: 2, actual: 1, .. }
    );

    let long = Dataset::from_sequences(&[[scored.ticks(5)]])?;
    assert_refused!(
        net.train(long.windows(1)?, optimizer, Stop::epochs(1)),
        Error::Connection { .. },
        "\"input\"",
        "immediate"
    );
    net.train(long.windows(2)?, optimizer, Stop::epochs(1))?;
    net.set_frozen("input", "hidden", true)?;
    net.train(long.windows(1)?, optimizer, Stop::epochs(1))?;
    assert_eq!(optimizer.state().updates(), 3 + 5);
    Ok(())
}

#[test]
fn an_endless_event_is_refused_by_every_call_and_a_long_stream_is_not() -> Result<()> {
    let net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 1]), 1, 1)?;
    let event = Event::new([1.0]).target([1.0]);
    let endless = Dataset::from_sequences(&[[event.clone().ticks(1_000_000_000)]])?;
    assert_refused!(net.error(&endless), Error::TooLarge { limit: 100_000, .. });
    assert_refused!(net.predict_dataset(&endless), Error::TooLarge { limit: 100_000, .. });
    assert_refused!(analysis::accuracy(&net, &endless), Error::TooLarge { limit: 100_000, .. });
    assert_refused!(endless.windows(10), Error::TooLarge { limit: 100_000, .. });
    assert_eq!(
        net.predict_dataset(&Dataset::from_sequences(&[vec![event.ticks(3); 40_000]])?)?.nrows(),
        40_000
    );
    Ok(())
}

#[test]
fn asking_for_an_error_leaves_the_state_and_a_step_says_where_it_ended() -> Result<()> {
    // Enough cases for several chunks and parts.
    let net = IterativeNet::new(&Blueprint::layered(&[30, 60, 2]).connect("hidden", "hidden"), 3, 1)?;
    let (data, mut state) = (random_dataset::<f64>(700, 30, 2), State::default());
    net.advance(&mut state, &data)?;
    let error = net.error(data.cases().starting_from(&state))?;
    net.gradient(&SquaredError, data.cases().starting_from(&state))?;
    assert_eq!((net.error(data.cases().starting_from(&state))?, state.ticks()), (error, 3));

    let mut optimizer = Adam::new(0.1)?;
    optimizer.backward(&net, data.cases().starting_from(&state))?;
    let ended = optimizer.state().ended().expect("it started from a state").clone();
    net.advance(&mut state, &data)?;
    assert_eq!(ended.ticks(), 6);
    assert_eq!(
        net.error(data.cases().starting_from(&ended))?,
        net.error(data.cases().starting_from(&state))?
    );
    Ok(())
}

#[test]
fn training_carries_the_state_between_windows_and_a_loop_that_forgets_to_is_refused() -> Result<()> {
    let mut net = IterativeNet::new(&Blueprint::layered(&[3, 40, 2]).connect("hidden", "hidden"), 2, 1)?;
    let data = uneven_sequences(&net)?;
    let (whole, mut windows) = (net.error(&data)?, data.windows(7)?);
    let run = net.train(&mut windows, &mut GradientDescent::new(1e-25, 0.0)?, Stop::epochs(2))?;
    assert_close(&[run.error()], &[whole], 1e-12);
    windows.start_epoch(0)?;
    assert_refused!(net.error(windows.block(1)), Error::Unsupported { .. }, "carry");
    Ok(())
}

#[test]
fn many_uneven_sequences_give_the_sum_of_their_own_gradients() -> Result<()> {
    let net: IterativeNet =
        IterativeNet::new(&Blueprint::layered(&[3, 40, 2]).connect("hidden", "hidden"), 2, 1)?;
    let event = |case: usize| Event::new([case as f64 / 300.0, 0.5, 0.1]).target([0.2, (case % 2) as f64]);
    let data = Dataset::from_sequences(
        &(0..300).map(|case| vec![event(case); 3 + 200 / (1 + case * 7 % 300)]).collect::<Vec<_>>(),
    )?;
    let mut sum = vec![0.0; net.parameter_count()];
    for case in 0..300 {
        let own = net.gradient(&SquaredError, data.pick(&[case])?)?.parameters();
        sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
    }
    assert_close(&net.gradient(&SquaredError, &data)?.parameters(), &sum, 1e-10);
    Ok(())
}
