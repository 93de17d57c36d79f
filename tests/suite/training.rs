//! The training loop, and faults that users of similar libraries have met.

use std::ops::ControlFlow;
use std::time::Duration;

use ravine::nalgebra::DMatrix;
use ravine::training::{Generator, Outcome, Progress, Source};
use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset, uniform, xor};

#[test]
fn the_first_program_solves_nearly_every_seed() -> Result<()> {
    let mut solved = 0;
    for seed in 0..100 {
        let mut net: Network = Network::layered(&[2, 4, 1], seed)?;
        let run = net.train(
            &xor(),
            &mut GradientDescent::new(0.5, 0.9)?,
            Stop::error_below(0.01).or_epochs(2_000),
        )?;
        solved += usize::from(run.solved() && net.error(&xor())? < 0.01);
    }
    assert!(solved >= 98, "{solved} of 100");
    Ok(())
}

#[test]
fn the_epoch_count_is_the_updates_made_before_the_goal_is_met() -> Result<()> {
    let train = |stop: Stop| {
        Network::<f64>::layered(&[2, 4, 1], 7)?.train(&xor(), &mut GradientDescent::new(0.5, 0.9)?, stop)
    };
    let run = train(Stop::error_below(0.01))?;
    let errors: Vec<f64> = run.curve().points().map(|(_, error)| error).collect();
    assert_eq!(errors.iter().position(|&error| error < 0.01), Some(run.epochs()));
    assert_eq!(errors.last(), Some(&run.error()));
    assert_eq!(train(Stop::error_below(0.01).or_epochs(run.epochs()))?, run);
    assert_eq!(train(Stop::error_below(0.01).or_epochs(run.epochs() - 1))?.outcome(), Outcome::OutOfEpochs);
    assert_eq!(train(Stop::never().or_time(Duration::ZERO))?.outcome(), Outcome::OutOfTime);
    assert_eq!(train(Stop::epochs(0))?.error(), errors[0]);
    Ok(())
}

#[test]
fn a_run_in_blocks_is_solved_only_if_the_final_net_is() -> Result<()> {
    for (seed, size) in (0..20).zip([1, 3].into_iter().cycle()) {
        let (mut net, data): (Network, _) = (Network::layered(&[2, 8, 1], seed)?, xor());
        let stop = Stop::error_below(0.05).or_epochs(20_000);
        let run = net.train(data.blocks(size).shuffled(seed), &mut GradientDescent::new(0.5, 0.9)?, stop)?;
        assert!(run.solved() && net.error(&data)? < 0.05);
    }
    Ok(())
}

#[test]
fn many_short_calls_equal_one_long_call() -> Result<()> {
    let data = random_dataset::<f64>(10, 54, 2);
    let fresh = || Generator::new(4, |random| tasks::spectrograms(3, random));
    let sources: [&mut dyn Source; 4] =
        [&mut &data, &mut data.blocks(3), &mut data.blocks(3).shuffled(1), &mut fresh()];
    let mut results = Vec::new();
    for source in sources {
        let mut train = |calls: &[usize]| -> Result<_> {
            let (mut net, mut optimizer) =
                (Network::layered(&[54, 5, 2], 1)?, GradientDescent::new(0.1, 0.9)?);
            for &epochs in calls {
                net.train(&mut *source, &mut optimizer, Stop::error_below(1e-9).or_epochs(epochs))?;
            }
            Ok(net.parameters())
        };
        let whole = train(&[6])?;
        assert_eq!(train(&[1, 1, 0, 3, 1])?, whole);
        assert!(!results.contains(&whole));
        results.push(whole);
    }
    Ok(())
}

#[test]
fn training_goes_on_after_an_early_stop() -> Result<()> {
    let (mut net, mut optimizer): (Network, _) =
        (Network::layered(&[2, 4, 1], 7)?, GradientDescent::new(0.5, 0.9)?);
    let (mut twin, mut twin_optimizer) = (net.clone(), optimizer.clone());
    let first = net.train(&xor(), &mut optimizer, Stop::error_below(0.1))?;
    let mut at_once = |_: &Progress| ControlFlow::Break(());
    assert_eq!(
        net.train_with(&xor(), &mut optimizer, Stop::never(), &mut at_once)?.outcome(),
        Outcome::Stopped
    );
    let second = net.train(&xor(), &mut optimizer, Stop::error_below(0.001))?;
    let whole = twin.train(&xor(), &mut twin_optimizer, Stop::error_below(0.001))?;
    assert_eq!((first.epochs() + 1 + second.epochs(), net.parameters()), (whole.epochs(), twin.parameters()));
    Ok(())
}

#[test]
fn a_long_curve_is_thinned_evenly() -> Result<()> {
    let (mut net, mut errors): (Network, _) = (Network::layered(&[2, 2, 1], 7)?, Vec::new());
    let mut keep = |now: &Progress| {
        errors.push(now.error);
        ControlFlow::Continue(())
    };
    let run =
        net.train_with(&xor(), &mut GradientDescent::new(0.1, 0.5)?, Stop::epochs(20_000), &mut keep)?;
    assert!(run.curve().points().eq(errors.into_iter().enumerate().step_by(8)));
    Ok(())
}

#[test]
fn a_diverging_run_ends_as_diverged() -> Result<()> {
    let linear = Blueprint::chain([Layer::input("in", 2), Layer::output("out", 1).activation(Linear)]);
    let result = Network::<f64>::new(&linear, 1)?.train(
        &xor(),
        &mut GradientDescent::new(100.0, 0.9)?,
        Stop::error_below(0.01),
    );
    assert!(matches!(result, Err(Error::Diverged { .. })));

    // Here the weights overflow, and the saturated output then hits its target exactly.
    let mut net = Network::<f32>::layered(&[1, 1], 1)?;
    net.set_parameters(&[0.0, 0.0])?;
    let data = Dataset::from_pairs(&[([1e30], [1.0])])?;
    assert_refused!(
        net.train(&data, &mut GradientDescent::new(1e30, 0.0)?, Stop::error_below(0.01)),
        Error::Diverged { .. },
        "diverged"
    );
    Ok(())
}

#[test]
fn constant_columns_train() -> Result<()> {
    let data = Dataset::new(DMatrix::from_element(8, 3, 2.0), DMatrix::from_element(8, 2, 0.25))?;
    let mut net: Network = Network::layered(&[3, 2, 2], 1)?;
    assert!(
        net.train(&data, &mut GradientDescent::new(0.1, 0.5)?, Stop::error_below(1e-6).or_epochs(2_000))?
            .solved()
    );
    Ok(())
}

#[test]
fn frozen_weights_stay_and_thaw() -> Result<()> {
    let (mut net, data): (Network, _) = (Network::layered(&[2, 3, 3, 1], 1)?, xor());
    let mut optimizer = GradientDescent::new(0.5, 0.9)?.with_decay(0.01)?;
    let weights = |net: &Net| -> Vec<DMatrix<f64>> {
        net.connections().map(|(a, b)| net.weights(a, b).unwrap().into()).collect()
    };
    for frozen in [false, true, false] {
        net.set_frozen("hidden1", "hidden2", frozen)?;
        let before = weights(&net);
        net.train(&data, &mut optimizer, Stop::epochs(3))?;
        let moved: Vec<bool> = weights(&net).iter().zip(&before).map(|(now, then)| now != then).collect();
        assert_eq!(moved, [true, !frozen, true]);
    }
    Ok(())
}

#[test]
fn nets_are_shared_between_threads() -> Result<()> {
    fn shareable<V: Send + Sync + Clone>(value: V) -> V {
        value
    }
    let net = shareable(IterativeNet::<f32>::new(&Blueprint::layered(&[3, 4, 2]), 2, 1)?);
    shareable((Network::<f64>::layered(&[1, 1], 1)?, xor::<f32>(), GradientDescent::<f64>::new(0.1, 0.1)?));
    fn sendable(_: impl Send) {}
    sendable(EarlyStopping::new(&xor::<f32>(), SquaredError, 1)?);
    let inputs = uniform(5, 3, 1);
    let answers = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| net.predict_batch(&inputs).unwrap())).map(|t| t.join().unwrap())
    });
    assert_eq!(answers, [net.predict_batch(&inputs)?, net.predict_batch(&inputs)?]);
    Ok(())
}

#[test]
fn a_large_layer_trains_on_a_small_stack() {
    let train = || {
        let (mut net, data) = (Network::<f64>::layered(&[784, 512, 10], 1)?, random_dataset(32, 784, 10));
        let before = net.error(&data)?;
        net.train(&data, &mut GradientDescent::new(0.001, 0.5)?, Stop::epochs(3))?;
        Ok::<_, Error>(net.error(&data)? < before)
    };
    assert!(std::thread::Builder::new().stack_size(128 << 10).spawn(train).unwrap().join().unwrap().unwrap());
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
