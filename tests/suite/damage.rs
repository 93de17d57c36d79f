//! Lesions and noise.

use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset, uniform};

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
        assert_refused!(noisy.to_onnx(), Error::Unsupported { .. }, "\"mid\"", "noise");
    }
    assert_refused!(
        net.damaged(Damage::Cut { from, to, share: 1.5 }, 0),
        Error::Range { actual: 1.5, .. },
        "share"
    );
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
fn units_are_removed_from_those_that_are_left() -> Result<()> {
    let mut net: Network = Network::layered(&[2, 40, 1], 1)?;
    for left in [20, 10, 5] {
        net = net.damaged(Damage::RemoveUnits { layer: "hidden", share: 0.5 }, 1)?;
        assert_eq!(net.parameter_count(), 3 * left + 41);
    }
    Ok(())
}

#[test]
fn one_seed_gives_independent_lesions_in_different_places() -> Result<()> {
    type Place = (&'static str, &'static str);
    let mut net: Network = Network::layered(&[40, 40, 40, 40], 1)?;
    net.set_parameters(&[1.0; 3 * 41 * 40])?;
    let places = [("input", "hidden1"), ("hidden2", "output")];
    let kinds: [fn(Place) -> Damage<'static>; 3] = [
        |(from, to)| Damage::Cut { from, to, share: 0.5 },
        |(from, to)| Damage::WeightNoise { from, to, deviation: 1.0 },
        |(layer, _)| Damage::RemoveUnits { layer, share: 0.5 },
    ];
    for kind in kinds {
        let hurt = net.damaged(kind(places[0]), 7)?.damaged(kind(places[1]), 7)?;
        let [first, second] =
            places.map(|(from, to)| hurt.weights(from, to).unwrap().map(|weight| weight < 1.0));
        // Half of them agree by chance, give or take 0.08 for whole units.
        let agreement = first.iter().zip(&second).filter(|(a, b)| a == b).count() as f64 / 1600.0;
        assert_close(&[agreement], &[0.5], 0.25);
    }
    Ok(())
}

#[test]
fn repeated_trials_of_one_case_meet_fresh_noise_from_a_seed() -> Result<()> {
    let linear = |layer: Layer| layer.activation(Linear);
    let layers = [Layer::input("in", 1), linear(Layer::hidden("mid", 1)), linear(Layer::output("out", 1))];
    let mut net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers), 2, 1)?;
    net.set_parameters(&[1.0, 1.0, 0.0, 0.0])?;
    let mut net = net.damaged(Damage::StateNoise { layer: "mid", deviation: 3.0 }, 1)?;
    let plain = Dataset::from_pairs(&[([1.0], [1.0]); 2_000])?;
    let sequences =
        Dataset::from_sequences(&vec![[Event::new([1.0]).target([1.0]).ticks(2).grace(1)]; 2_000])?;
    let outputs = net.predict_batch(&plain.inputs().into_owned())?;
    // With 2,000 draws a standard deviation is good to 1.6%.
    assert_close(&[outputs.variance().sqrt()], &[3.0], 0.06);
    assert_eq!(net.predict(&[1.0])?, [outputs[0]]);
    for data in [&plain, &sequences] {
        assert_eq!(net.predict_dataset(data)?, outputs);
        assert_close(&[net.error(data)?], &[0.5 * outputs.add_scalar(-1.0).norm_squared()], 1e-12);
    }

    let mut optimizer = GradientDescent::new(1e-25, 0.0)?;
    assert_ne!(optimizer.step(&mut net, plain.cases())?, optimizer.step(&mut net, plain.cases())?);
    let trials = [1, 2, 1].map(|seed| {
        net.reseed(seed);
        net.predict(&[1.0]).unwrap()
    });
    assert!(trials[0] != trials[1] && trials[0] == trials[2]);
    Ok(())
}
