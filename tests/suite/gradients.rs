//! The backward pass against central differences, on random topologies.

use proptest::prelude::*;
use ravine::analysis::{GradientCheck, check_gradient};
use ravine::compute::Workspace;
use ravine::nalgebra::DMatrix;
use ravine::nets::Role;
use ravine::rand::seq::IndexedRandom;
use ravine::rand::{RngExt, SeedableRng};
use ravine::training::Cases;
use ravine::*;

use crate::support::{levels, seeded, uniform};

/// One or two inputs, up to three hidden layers and one or two outputs, in that order.
fn random_layers(random: &mut Random, iterative: bool) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (role, counts) in
        [(Layer::input as fn(&str, usize) -> Layer, 1..3), (Layer::hidden, 0..4), (Layer::output, 1..3)]
    {
        for _ in 0..random.random_range(counts) {
            let mut layer = role(&format!("l{}", layers.len()), *[1, 1, 2, 3, 4, 9].choose(random).unwrap());
            if layer.role() != Role::Input {
                layer = match random.random_range(0..12) {
                    0 => layer.activation(Linear),
                    1 => layer.activation(Tanh),
                    2 => layer.activation(Relu),
                    3 => layer.activation(LeakyRelu::new(0.1).unwrap()),
                    4 | 5 if layer.size() > 1 => layer.activation(Softmax),
                    6 => layer.activation(Gelu),
                    7 => layer.activation(Silu),
                    8 => layer.activation(Elu::default()),
                    9 => layer.activation(Softplus),
                    _ => layer,
                };
            }
            if layer.role() != Role::Input && iterative {
                let integration =
                    [Integration::None, Integration::TotalInput, Integration::State].choose(random);
                layer = layer.integration(*integration.unwrap()).initial_state(random.random());
            }
            layers.push(layer);
        }
    }
    layers
}

/// A backbone that puts every layer on a path, plus random skips and, if iterative, loops.
pub fn random_blueprint(random: &mut Random, iterative: bool) -> Blueprint {
    let layers = random_layers(random, iterative);
    let first = layers.iter().position(|layer| layer.role() != Role::Input).unwrap();
    let mut blueprint = Blueprint::new(layers.clone()).init(Init::Uniform(0.8));
    for (i, j) in (first..layers.len()).flat_map(|j| (0..=j).map(move |i| (i, j))) {
        let backbone = i + 1 == j || (i < first && j == first);
        if !(backbone || (random.random_bool(0.4) && (i < j || iterative))) {
            continue;
        }
        let (from, to) = (&layers[i], &layers[j]);
        let symmetric = iterative && i >= first && random.random_bool(0.3);
        let mut connection =
            Connection::new(from.name(), to.name()).wiring(match random.random_range(0..6) {
                0 => Wiring::Random(0.6),
                1 if i == j => Wiring::Others,
                2 if i < j => Wiring::Mask(DMatrix::from_fn(to.size(), from.size(), |_, _| random.random())),
                3 if from.size() % 2 == 0 && to.size() % 2 == 0 => Wiring::Groups(2),
                _ => Wiring::Full,
            });
        if i < j && random.random_bool(0.3) {
            connection = connection.immediate();
        }
        if random.random_bool(0.1) {
            connection = connection.frozen();
        }
        if symmetric {
            connection = connection.symmetric();
        } else if iterative && first <= i && i < j && random.random_bool(0.3) {
            blueprint = blueprint.connect(to.name(), from.name());
        }
        blueprint = blueprint.connection(connection);
    }
    blueprint
}

pub fn random_iterative(random: &mut Random) -> IterativeNet {
    let mut net = IterativeNet::new(&random_blueprint(random, true), 6, random.random()).unwrap();
    net.set_gains(&[(); 6].map(|()| random.random_range(0.5..1.5))).unwrap();
    // At a longer step, a lagging state comes so near 1 that rounding swamps the differences of ln(1 − y).
    net.set_time_step(random.random_range(0.1..0.5)).unwrap();
    net.set_target_ticks((1..=6).filter(|&tick| tick == 6 || random.random())).unwrap();
    net
}

pub fn random_cases(net: &Net, random: &mut Random) -> Dataset {
    let (cases, outputs) = (random.random_range(1..6), net.output_count());
    let mut data =
        Dataset::new(uniform(cases, net.input_count(), random.random()), uniform(cases, outputs, 1)).unwrap();
    if random.random() {
        data = data
            .with_criticalities(&uniform::<f64>(cases, outputs, 2).map(|c| if c < 0.3 { 0.0 } else { c }))
            .unwrap();
    }
    if random.random() { data.with_weights(uniform(cases, 1, 3).as_slice()).unwrap() } else { data }
}

/// Sequences of 5 to 12 ticks, so that some end before the gains do and some after.
pub fn random_sequences(net: &Net, random: &mut Random) -> Dataset {
    let mut event = |ticks: usize, scored: bool| {
        let mut values = |count| (0..count).map(|_| random.random()).collect::<Vec<f64>>();
        let event = Event::new(values(net.input_count())).ticks(ticks);
        if scored { event.target(values(net.output_count())).grace(ticks / 2) } else { event }
    };
    let cases = [
        vec![event(2, false), event(3, true)],
        vec![event(1, true), event(4, true), event(2, false), event(5, true)],
        vec![event(7, true)],
    ];
    Dataset::from_sequences(&cases).unwrap().with_weights(&[0.5, 1.0, 2.0]).unwrap()
}

/// Checks squared error, cross-entropy if the outputs are probabilities, and a loss for each output. Returns the worst.
fn check_losses<'a>(net: &Net, cases: impl Into<Cases<'a>> + Copy) -> Result<GradientCheck> {
    let mut each = Losses::default();
    for (number, layer) in net.layers().enumerate().filter(|(_, layer)| layer.role() == Role::Output) {
        let (name, ramp) = (layer.name(), |count| (1..=count).map(|at| at as f64 / 20.0).collect::<Vec<_>>());
        each = match (number + layer.size()) % 4 {
            0 => each.with(name, Huber::new(0.3)?, 0.7)?,
            1 => each.with(name, Quantile::new(&ramp(layer.size()))?, 1.5)?,
            2 => each.with(name, ClassWeights::new(SquaredError, &ramp(layer.size().max(2)))?, 1.0)?,
            _ => each.with(name, SuppliedGradient, 2.0)?,
        };
    }
    let (squared, each) = (check_gradient(net, &SquaredError, cases)?, check_gradient(net, &each, cases)?);
    let mut others = check_gradient(net, &CrossEntropy, cases).into_iter().chain([each]);
    Ok(others.find(|check| !check.passed()).unwrap_or(squared))
}

proptest! {
    #![proptest_config(seeded(900))]

    #[test]
    fn layered_gradients_match_differences(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let net = Network::new(&random_blueprint(random, false), seed).unwrap();
            let check = check_losses(&net, &random_cases(&net, random)).unwrap();
            prop_assert!(check.passed(), "{check} in {net:?}");
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn iterative_gradients_match_differences(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let net = random_iterative(random);
            let check = check_losses(&net, &random_cases(&net, random)).unwrap();
            prop_assert!(check.passed(), "{check} in {net:?}");
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn gradients_of_sequences_match_differences(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let net = random_iterative(random);
            let data = random_sequences(&net, random);
            for chosen in [&[0, 1, 2][..], &[2]] {
                let check = check_losses(&net, data.pick(chosen).unwrap()).unwrap();
                prop_assert!(check.passed(), "{check} in {net:?}");
            }
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn sequences_do_not_affect_each_other(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let random = &mut Random::seed_from_u64(seed);
            let net = random_iterative(random);
            let data = random_sequences(&net, random);
            let apart: f64 = (0..3).map(|case| net.error(&data.subset(&[case]).unwrap()).unwrap()).sum();
            prop_assert!((net.error(&data).unwrap() - apart).abs() < 1e-12 * apart.max(1.0));
            Ok::<_, TestCaseError>(())
        })?;
    }
}
