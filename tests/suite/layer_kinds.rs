//! Random nets of every kind of layer: gates, products, normalisation, indices and dropout.

use proptest::prelude::*;
use ravine::analysis::check_gradient;
use ravine::compute::{SimdLevel, Workspace};
use ravine::nalgebra::DMatrix;
use ravine::nets::{LayerKind, Role};
use ravine::rand::seq::IndexedRandom;
use ravine::rand::{RngExt, SeedableRng};
use ravine::training::{Averaging, Schedule};
use ravine::*;

use crate::support::{assert_close, levels, seeded};

fn random_hidden(name: &str, size: usize, iterative: bool, random: &mut Random) -> Layer {
    let layer = match random.random_range(0..if iterative { 8 } else { 3 }) {
        0 => Layer::hidden(name, size).activation(Gelu),
        1 => Layer::hidden(name, size),
        2 => Layer::product(name, size),
        3 => Layer::recurrent(name, size).initial_state(0.3),
        4 | 5 => return Layer::gru(name, size).initial_state(random.random()),
        _ => return Layer::lstm(name, size),
    };
    let layer =
        [layer.clone(), layer.clone().without_bias(), layer.fixed_bias(0.2)].choose(random).unwrap().clone();
    if size > 2 && random.random() { layer.normalised() } else { layer }
}

/// Two inputs, one to three hidden layers and an output, with skips and loops. Some layers are frozen.
fn random_net<K: nets::Kind>(
    build: impl Fn(&Blueprint) -> Result<Net<f64, K>>,
    iterative: bool,
    random: &mut Random,
) -> Net<f64, K> {
    let first = [
        Layer::input("l0", 3).dropout(0.3),
        Layer::indices("l0", 7, 2),
        Layer::weighted_indices("l0", 40, 2),
        Layer::input("l0", 1),
    ];
    let mut layers = vec![first.choose(random).unwrap().clone(), Layer::input("l1", 2)];
    for layer in layers.iter_mut().filter(|layer| iterative && layer.kind() == LayerKind::Plain) {
        *layer = [layer.clone(), layer.clone().lagging()].choose(random).unwrap().clone();
    }
    for _ in 0..random.random_range(1..4) {
        let layer = random_hidden(
            &format!("l{}", layers.len()),
            *[1, 2, 3, 5, 8, 9].choose(random).unwrap(),
            iterative,
            random,
        );
        layers.push(layer.dropout(*[0.0, 0.0, 0.25].choose(random).unwrap()));
    }
    layers.push(Layer::output("out", 2).activation(Tanh));
    let mut blueprint = Blueprint::new(layers.clone()).init(Init::Uniform(0.6));
    for (to, layer) in layers.iter().enumerate().skip(2) {
        // The second sender may be any other layer, so it may close a loop.
        let others: Vec<usize> =
            (0..if iterative { layers.len() } else { to }).filter(|&from| from + 1 != to).collect();
        let second = if to == 2 { 0 } else { *others.choose(random).unwrap() };
        let mut connection = Connection::new(layers[second].name(), layer.name());
        if random.random_bool(0.2) {
            connection = connection.wiring(Wiring::Random(0.7));
        }
        if second + 1 < to && random.random_bool(0.2) {
            connection = connection.delayed();
        }
        blueprint = blueprint.connect(layers[to - 1].name(), layer.name()).connection(connection);
    }
    let mut net = build(&blueprint).unwrap();
    if random.random_bool(0.3) {
        net.set_layer_frozen(layers[2..].choose(random).unwrap().name(), true).unwrap();
    }
    net
}

pub fn random_iterative(random: &mut Random) -> IterativeNet {
    let mut net = random_net(|blueprint| IterativeNet::new(blueprint, 5, 1), true, random);
    if random.random() {
        net.set_gains(&[0.7, 1.2, 0.9, 1.1, 1.0]).unwrap();
    }
    net
}

pub fn random_input(net: &Net, random: &mut Random) -> Vec<f64> {
    let mut input = Vec::new();
    for layer in net.layers().filter(|layer| layer.role() == Role::Input) {
        let index = |random: &mut Random| random.random_range(0..=layer.size()) as f64 - 1.0;
        match layer.kind() {
            LayerKind::Indices { count } => input.extend((0..count).map(|_| index(random))),
            LayerKind::WeightedIndices { count } => {
                input.extend((0..count).flat_map(|_| [index(random), random.random()]))
            }
            _ => input.extend((0..layer.size()).map(|_| random.random_range(-1.0..1.0))),
        }
    }
    input
}

/// Each case is its events' inputs and ticks. A plain case has one event of no ticks.
type Script = Vec<Vec<(Vec<f64>, usize)>>;

fn random_script(net: &Net, cases: usize, are_sequences: bool, random: &mut Random) -> Script {
    let mut case = |_| match are_sequences {
        true => (0..random.random_range(5..8))
            .map(|_| (random_input(net, random), random.random_range(1..3)))
            .collect(),
        false => vec![(random_input(net, random), 0)],
    };
    (0..cases).map(&mut case).collect()
}

fn dataset_of(script: &Script) -> Dataset {
    let target = |row: usize| [(row as f64).sin() / 2.0, 0.3];
    if script[0][0].1 == 0 {
        return Dataset::from_pairs(
            &script.iter().map(|case| (&case[0].0[..], target(1))).collect::<Vec<_>>(),
        )
        .unwrap();
    }
    let event = |(row, (input, ticks)): (usize, &(Vec<f64>, usize))| {
        Event::new(input.clone()).target(target(row)).ticks(*ticks)
    };
    Dataset::from_sequences(
        &script.iter().map(|case| case.iter().enumerate().map(event).collect::<Vec<_>>()).collect::<Vec<_>>(),
    )
    .unwrap()
}

/// Runs a check on a layered net, and on an iterative one with plain cases and with sequences.
fn on_random_nets(level: SimdLevel, seed: u64, cases: usize, check: impl Fn(&Net, &Script)) {
    let random = &mut Random::seed_from_u64(seed);
    let (layered, iterative) =
        (random_net(|blueprint| Network::new(blueprint, seed), false, random), random_iterative(random));
    for (net, are_sequences) in [(&*layered, false), (&*iterative, false), (&*iterative, true)] {
        let script = random_script(net, cases, are_sequences, random);
        Workspace::at_level(level).install(|| check(net, &script));
    }
}

#[track_caller]
fn assert_slope(slope: f64, error_at: impl Fn(f64) -> f64) {
    let differences = [1e-5, 1e-7].map(|h| (error_at(h) - error_at(-h)) / (2.0 * h));
    assert!(
        differences.iter().any(|numeric| (slope - numeric).abs() < 1e-6 * slope.abs().max(1.0)),
        "{slope} against {differences:?}"
    );
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn gradients_match_differences(level in levels(), seed: u64, cases in 1..4_usize) {
        on_random_nets(level, seed, cases, |net, script| {
            let check = check_gradient(net, &SquaredError, &dataset_of(script)).unwrap();
            assert!(check.passed(), "{check} in {net:?}");
        });
    }

    #[test]
    fn slopes_of_the_inputs_match_differences(level in levels(), seed: u64, cases in 1..4_usize) {
        on_random_nets(level, seed, cases, |net, script| {
            let (data, kind) = (dataset_of(script), net.layer("l0").unwrap().kind());
            let gradient = net.gradient_with_inputs(&SquaredError, &data).unwrap();
            let events = (0..cases).flat_map(|case| (0..script[case].len()).map(move |event| (case, event)));
            for ((case, event), slopes) in events.zip(gradient.inputs().unwrap().row_iter()) {
                for (column, &slope) in slopes.iter().enumerate() {
                    match (kind, column) {
                        (LayerKind::Indices { .. }, 0 | 1) | (LayerKind::WeightedIndices { .. }, 0 | 2) => assert_eq!(slope, 0.0),
                        _ => assert_slope(slope, |h| {
                            let mut moved = script.clone();
                            moved[case][event].0[column] += h;
                            net.error(&dataset_of(&moved)).unwrap()
                        }),
                    }
                }
            }
        });
    }

    /// Until an update, an optimizer drops the same units each time.
    #[test]
    fn gradients_under_dropout_match_differences(level in levels(), seed: u64) {
        on_random_nets(level, seed, 3, |net, script| {
            let (data, mut optimizer) = (dataset_of(script), Adam::new(0.1).unwrap());
            optimizer.backward(net, data.cases()).unwrap();
            let slopes = optimizer.state().gradient().unwrap().parameters();
            assert_slope(slopes.iter().map(|slope| slope.abs()).sum(), |h| {
                let (mut moved, signs) = (net.to_owned(), slopes.iter().map(|&slope| f64::from(slope > 0.0) - f64::from(slope < 0.0)));
                moved.set_parameters(&net.parameters().iter().zip(signs).map(|(w, sign)| w + h * sign).collect::<Vec<_>>()).unwrap();
                optimizer.clone().backward(&moved, data.cases()).unwrap()
            });
        });
    }

    /// So many cases take several chunks and parts, whose plans go tick by tick.
    #[test]
    fn many_cases_sum_to_what_each_gives_alone(level in levels(), seed: u64) {
        on_random_nets(level, seed, if seed.is_multiple_of(8) { 2_000 } else { 130 }, |net, script| {
            let (data, mut sum) = (dataset_of(script), vec![0.0; net.parameter_count()]);
            let outputs = net.predict_dataset(&data).unwrap();
            for case in 0..data.len() {
                let alone = data.subset(&[case]).unwrap();
                sum.iter_mut().zip(net.gradient(&SquaredError, &alone).unwrap().parameters()).for_each(|(sum, slope)| *sum += slope);
                assert_eq!(net.predict_dataset(&alone).unwrap(), outputs.rows_range(data.rows_of(case)));
            }
            assert_close(&net.gradient(&SquaredError, &data).unwrap().parameters(), &sum, 1e-9);
        });
    }

    #[test]
    fn ticks_and_windows_follow_the_whole_sequence(seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        let net = random_iterative(random);
        let script = random_script(&net, 3, true, random);
        let (data, mut state, mut output) = (dataset_of(&script), State::default(), [0.0; 2]);
        let whole: DMatrix<f64> = net.predict_dataset(&data).unwrap();
        for (row, (input, ticks)) in script[0].iter().enumerate() {
            (0..*ticks).for_each(|_| net.tick(&mut state, input, &mut output).unwrap());
            prop_assert_eq!(output, [whole[(row, 0)], whole[(row, 1)]]);
            #[cfg(feature = "formats")]
            {
                state = State::from_bytes(&state.to_bytes()).unwrap();
            }
        }
        let mut optimizer = Adam::new(0.1).unwrap();
        let in_windows = net.clone().train(data.windows(4).unwrap(), &mut optimizer, Stop::epochs(0)).unwrap().error();
        assert_close(&[in_windows], &[net.error(&data).unwrap()], 1e-12);
    }

    #[cfg(feature = "formats")]
    #[test]
    fn a_saved_run_resumes_exactly(seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        let mut net = random_iterative(random);
        let data = dataset_of(&random_script(&net, 5, true, random));
        let adam = Adam::new(0.01).unwrap().with_clipping(1.0).unwrap().with_fan_in_steps().with_averaging(Averaging::Cases);
        let mut optimizer = adam.with_schedule(Schedule::Cosine { warm_up: 2, updates: 20 }).unwrap();
        net.train(data.blocks(2).shuffled(1), &mut optimizer, Stop::epochs(2)).unwrap();
        let saved = optimizer.checkpoint_bytes(&net).unwrap();
        let (mut again, mut resumed) = (IterativeNet::from_bytes(&saved).unwrap(), Adam::new(1.0).unwrap());
        resumed.resume_from_bytes(&again, &saved).unwrap();
        net.train(data.blocks(2).shuffled(1), &mut optimizer, Stop::epochs(2)).unwrap();
        again.train(data.blocks(2).shuffled(1), &mut resumed, Stop::epochs(2)).unwrap();
        prop_assert!(again.to_bytes() == net.to_bytes());
    }
}

#[test]
fn gated_nets_side_by_side_have_the_bits_of_each_alone() -> Result<()> {
    let layers = [
        Layer::input("in", 2),
        Layer::gru("a", 3),
        Layer::lstm("b", 2),
        Layer::product("c", 2),
        Layer::output("out", 2).activation(Tanh),
    ];
    let blueprint = Blueprint::chain(layers).connect("a", "c");
    let data = dataset_of(&random_script(
        &IterativeNet::new(&blueprint, 1, 0)?,
        3,
        true,
        &mut Random::seed_from_u64(1),
    ));
    let trainee = |seed| {
        Ok(Trainee::new(IterativeNet::new(&blueprint, 1, seed)?, &data, Adam::new(0.05)?, Stop::epochs(300)))
    };
    let mut together = (0..32).map(trainee).collect::<Result<Vec<_>>>()?;
    Trainee::train_all(&mut together).into_iter().try_for_each(|run| run.map(drop))?;
    for (seed, done) in (0..).zip(together) {
        let mut alone = trainee(seed)?;
        alone.net.train(&data, &mut alone.optimizer, alone.stop)?;
        assert_eq!(done.net.parameters(), alone.net.parameters());
    }
    Ok(())
}
