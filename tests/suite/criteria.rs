//! Events that end on a criterion, gradients that are cut short, and what is recorded.

use proptest::prelude::*;
use ravine::analysis::{Recording, Responses, check_gradient};
use ravine::rand::{RngExt, SeedableRng};
use ravine::*;

use crate::layer_kinds::{random_input, random_iterative};
use crate::support::{assert_close, assert_refused, seeded, xor};

/// Its output moves half of the way to its input at each tick, from 0.
fn follower() -> Result<IterativeNet> {
    let output =
        Layer::output("out", 1).activation(Linear).integration(Integration::State).initial_state(0.0);
    let mut net = IterativeNet::new(&Blueprint::chain([Layer::input("in", 1), output.without_bias()]), 6, 1)?;
    net.set_parameters(&[1.0])?;
    net.set_time_step(0.5).map(|()| net)
}

fn towards(goal: f64) -> Event {
    Event::new([goal]).target([goal]).ticks(5).least_ticks(1)
}

fn times(net: &Net, data: &Dataset, criterion: f64) -> Result<Vec<(usize, Option<usize>)>> {
    Ok(Responses::of(net, &SquaredError, data, criterion)?
        .each()
        .iter()
        .map(|own| (own.ticks, own.reaction_time))
        .collect())
}

#[test]
fn an_event_ends_on_the_criterion_after_its_least_time() -> Result<()> {
    let (net, unlimited) = (follower()?, Event::new([1.0]).target([1.0]).ticks(5));
    let data = Dataset::from_sequences(&[
        vec![towards(1.0)],
        vec![towards(1.0).least_ticks(4)],
        vec![unlimited],
        vec![towards(9.0)],
        vec![towards(1.0).grace(4), towards(0.6)],
        vec![Event::new([1.0]).ticks(5).least_ticks(2), towards(9.0), towards(9.0)],
    ])?;
    // The gaps are 1/2, 1/4 and 1/8, and one that equals the criterion does not meet it.
    assert_eq!(
        times(&net, &data, 0.25)?,
        [(3, Some(3)), (4, Some(4)), (5, Some(5)), (5, None), (4, Some(1)), (8, None)]
    );
    let responses = Responses::of(&net, &SquaredError, &data, 0.25)?;
    assert_close(&[responses.accuracy(), responses.each()[0].error], &[4.0 / 6.0, 21.0 / 128.0], 1e-12);
    assert_close(&[responses.each()[4].error], &[0.5 * 0.1375 * 0.1375], 1e-12);
    assert_close(
        &[Adam::new(0.1)?.with_criterion(0.25)?.backward(&net, data.cases())?],
        &[responses.error()],
        1e-12,
    );

    // What an early end saves is left for the later events.
    let limited = data.subset(&[4])?.with_grace(0)?.with_time_limit(4)?;
    assert_eq!([times(&net, &limited, 0.25)?, times(&net, &limited, 0.0)?], [[(4, Some(1))], [(4, None)]]);
    assert_eq!(net.predict_dataset(&limited)?.as_slice(), [0.9375; 2]);
    assert_refused!(limited.with_grace(4), Error::Empty { .. }, "grace");
    Ok(())
}

#[test]
fn a_plain_case_is_judged_at_its_target_ticks() -> Result<()> {
    let (mut net, data) = (follower()?, Dataset::from_pairs(&[([1.0], [1.0]), ([1.0], [0.5])])?);
    assert_eq!(times(&net, &data, 0.1)?, [(6, Some(6)), (6, None)]);
    net.set_target_ticks(2..=6)?;
    assert_eq!(times(&net, &data, 0.1)?, [(4, Some(4)), (6, None)]);
    net.set_target_ticks([2, 6])?;
    assert_refused!(times(&net, &data, 0.1), Error::Unsupported { .. }, "target ticks");
    Ok(())
}

#[test]
fn training_stops_at_the_first_weights_that_meet_the_criterion() -> Result<()> {
    let (data, start) = (xor::<f64>(), |seed| Network::layered(&[2, 8, 1], seed));
    let stop = Stop::criterion(0.2).or_epochs(9_000);
    let prepare = |(): &(), seed| Ok(Trainee::new(start(seed)?, &data, Adam::new(0.05)?, stop));
    for (net, run) in Sweep::new([()], 8, 1).train(prepare, |done, run| Ok((done.net, run?)))?.remove(0) {
        assert!(run.solved() && Responses::of(&net, &SquaredError, &data, 0.2)?.accuracy() == 1.0);
    }
    let epochs = start(1)?.train(&data, &mut Adam::new(0.05)?, stop)?.epochs();
    let solves = |epochs| {
        Ok::<_, Error>(start(1)?.train(&data, &mut Adam::new(0.05)?, stop.or_epochs(epochs))?.solved())
    };
    assert!(solves(epochs)? && !solves(epochs - 1)?);
    Ok(())
}

fn random_sequences(net: &Net, random: &mut Random) -> Vec<Vec<Event>> {
    let event = |random: &mut Random| Event::new(random_input(net, random)).target([random.random(), -0.3]);
    (0..random.random_range(1..5))
        .map(|_| (0..random.random_range(6..10)).map(|_| event(random)).collect())
        .collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    /// The oracle takes each tick of each case on its own, from the state at which its window starts.
    #[test]
    fn each_error_goes_back_so_many_ticks(seed: u64, back in 1..8_usize) {
        let random = &mut Random::seed_from_u64(seed);
        let net = random_iterative(random);
        let (sequences, mut optimizer) = (random_sequences(&net, random), Adam::new(0.1).unwrap().with_ticks_back(back).unwrap());
        let data = Dataset::from_sequences(&sequences).unwrap();
        let ran = optimizer.backward(&net, data.cases());
        if format!("{ran:?}").contains("this short") || optimizer.clone().with_ticks_back(99).unwrap().backward(&net, data.cases()).unwrap() != net.error(&data).unwrap() {
            return Ok(());
        }
        let mut expected = vec![0.0; net.parameter_count()];
        for (case, tick) in (0..data.len()).flat_map(|case| (0..sequences[case].len()).map(move |tick| (case, tick))) {
            let (first, row, mut state) = ((tick + 1).saturating_sub(back), data.rows_of(case).start, State::default());
            (0..first).for_each(|earlier| net.tick(&mut state, data.input(row + earlier), &mut [0.0; 2]).unwrap());
            let window = (first..tick).map(|earlier| Event::new(data.input(row + earlier))).chain([sequences[case][tick].clone()]);
            let window = Dataset::from_sequences(&[Vec::from_iter(window)]).unwrap();
            let own = net.gradient(&SquaredError, window.cases().starting_from(&state)).unwrap().parameters();
            expected.iter_mut().zip(own).for_each(|(sum, slope)| *sum += slope);
        }
        assert_close(&[ran.unwrap()], &[net.error(&data).unwrap()], 1e-12);
        assert_close(&optimizer.gradient().unwrap().parameters(), &expected, 1e-11);
    }

    #[test]
    fn cases_end_as_they_would_alone_and_keep_an_exact_gradient(seed: u64, criterion in 0.3..1.2, limit in 5..45_usize, is_one_event: bool) {
        let random = &mut Random::seed_from_u64(seed);
        let net = random_iterative(random);
        let data = Dataset::from_sequences(&random_sequences(&net, random)).unwrap();
        let (least, data) = (1 + seed as usize % 3, if is_one_event { data.stretches(1, 1).unwrap() } else { data });
        let most = if is_one_event { 10 + seed as usize % 40 } else { 3 };
        let data = data.with_ticks(most).unwrap().with_least_ticks(least).unwrap().with_time_limit(limit).unwrap();
        let responses = Responses::of(&net, &SquaredError, &data, criterion).unwrap();
        for (case, response) in responses.each().iter().enumerate() {
            let (mut state, mut outputs, mut is_right) = (State::default(), [0.0; 2], true);
            for row in data.rows_of(case) {
                let mut is_met = true;
                for tick in 1..=most.min(limit - state.ticks()) {
                    net.tick(&mut state, data.input(row), &mut outputs).unwrap();
                    is_met = outputs.iter().zip(data.target(row)).all(|(y, d)| (y - d).abs() < criterion);
                    if is_met && tick >= least {
                        break;
                    }
                }
                is_right &= is_met;
            }
            prop_assert_eq!((response.ticks, response.is_right()), (state.ticks(), is_right));
            assert_close(&response.outputs, &outputs, 1e-12);
        }
        prop_assert!(check_gradient(&net, &SquaredError, responses.cases()).unwrap().passed());
    }
}

#[cfg(feature = "formats")]
#[test]
fn results_are_tidy_and_names_stay_text() -> Result<()> {
    let (net, folder) = (follower()?, tempfile::tempdir().unwrap());
    let data =
        Dataset::from_sequences(&[vec![Event::new([1.0]), towards(1.0)], vec![towards(9.0).ticks(1)]])?;
    let responses = Responses::of(&net, &SquaredError, &data.with_names(["a \"b\", c", "=1+1"])?, 0.3)?;
    let (path, read) = (folder.path().join("results.csv"), |path| std::fs::read_to_string(path).unwrap());
    responses.save_csv(&path)?;
    let expected = r#"case,name,frequency,error,ticks,right,reaction_time
0,"a ""b"", c",1.0,0.03125,2,TRUE,1
1,"'=1+1",1.0,10.125,1,FALSE,NA
"#;
    assert_eq!(read(&path), expected);
    Recording::of(&net, responses.cases(), &["out"])?.save_csv(&path)?;
    let expected = r#"case,name,event,tick,layer,unit,state,target
0,"a ""b"", c",0,1,"out",0,0.5,NA
0,"a ""b"", c",1,2,"out",0,0.75,1.0
1,"'=1+1",0,1,"out",0,4.5,9.0
"#;
    assert_eq!(read(&path), expected);
    Ok(())
}
