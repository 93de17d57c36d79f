//! Training that cannot work is refused, and training that blows up is not kept.

use std::ops::ControlFlow;

use ravine::training::{Progress, Schedule};
use ravine::*;

use crate::support::{assert_refused, lone, random_dataset, xor};

fn one_case<T: Real>(input: f64, target: f64) -> Dataset<T> {
    Dataset::from_pairs(&[([T::of(input)], [T::of(target)])]).unwrap()
}

#[test]
fn targets_that_a_layer_cannot_reach_are_refused() -> Result<()> {
    let out = || Layer::output("out", 2);
    for (layer, reached, beyond) in [
        (out(), 1.0, 20.0),
        (out().activation(Tanh), -1.0, -1.5),
        (out().activation(Relu), 60.0, -0.5),
        (out().activation(LeakyRelu::new(0.0)?), 60.0, -0.5),
        (out().activation(Softmax), 0.0, 2.0),
    ] {
        // The linear layer beside it takes any target.
        let blueprint = lone(layer).layer(Layer::output("free", 1).activation(Linear)).connect("in", "free");
        let mut net: Network = Network::new(&blueprint.init(Init::Uniform(1.0)), 1)?;
        let data = |target| Dataset::from_pairs(&[([1.0], [0.5, target, -99.0])]);
        let mut train = |data| net.train(&data, &mut Adam::new(0.1)?, Stop::epochs(1));
        assert_refused!(train(data(beyond)?), Error::Range { actual, .. } if actual == beyond, "layer \"out\"");
        train(data(reached * (1.0 + 1e-7))?)?;
        let both = Dataset::from_pairs(&[reached, beyond].map(|target| ([1.0], [0.5, target, 0.0])))?;
        train(both.with_weights(&[1.0, 0.0])?.subset(&[1, 0])?)?;
        train(data(beyond)?.with_criticalities(&nalgebra::dmatrix![1.0, 0.0, 1.0])?)?;
    }
    let (mut net, optimizer): (Network, _) = (Network::layered(&[1, 8, 1], 1)?, &mut Rprop::new(0.1)?);
    assert_refused!(
        optimizer.step(&mut net, one_case(1.0, 40.0).cases()),
        Error::Range { .. },
        "from 0 to 1"
    );
    assert!(net.error(&one_case(1.0, 40.0))? > 700.0, "the error can still be measured");
    Ok(())
}

#[test]
fn adam_says_that_it_diverged_when_its_squares_overflow() -> Result<()> {
    fn train<T: Real>(data: Dataset<T>) -> Result<Run> {
        let mut net = Network::new(&lone(Layer::output("out", 1).activation(Linear)), 0)?;
        net.train(&data, &mut Adam::new(0.01)?, Stop::epochs(500))
    }
    let stamps = [([1.7e9], [1.7e9]); 20];
    assert_refused!(train::<f32>(Dataset::from_pairs(&stamps)?), Error::Diverged { .. });
    assert_refused!(train::<f32>(one_case(1.0, 1.0).with_weights(&[1e22])?), Error::Diverged { .. });
    assert!(train::<f64>(one_case(1.7e9, 1.7e9))?.error() < 1e-6 * 1.7e9 * 1.7e9);
    Ok(())
}

#[test]
fn a_run_in_which_no_weight_could_move_is_refused() -> Result<()> {
    let (mut net, data): (Network, _) = (Network::layered(&[2, 3, 1], 1)?, xor());
    for schedule in [Schedule::Cosine { warm_up: 0, updates: 60 }, Schedule::Steps { every: 1, factor: 0.5 }]
    {
        let mut optimizer = Adam::new(0.1)?.with_schedule(schedule)?;
        net.train(&data, &mut optimizer, Stop::epochs(70))?;
        assert_refused!(
            net.train(&data, &mut optimizer, Stop::epochs(500)),
            Error::CannotLearn { .. },
            "schedule"
        );
        assert!(net.train(&data, &mut optimizer, Stop::error_below(9.0))?.solved());
        assert_refused!(
            net.train(&data, &mut optimizer, Stop::error_below(1e-30)),
            Error::CannotLearn { .. }
        );
        net.train(&data, &mut optimizer.with_schedule(schedule)?, Stop::epochs(1))?;
    }
    let mut tiny = GradientDescent::new(1e-50, 0.9)?;
    assert_refused!(net.cast::<f32>()?.train(&xor(), &mut tiny, Stop::epochs(9)), Error::CannotLearn { .. });

    net.set_frozen("input", "hidden", true)?;
    net.set_frozen("hidden", "output", true)?;
    let mut optimizer = Adam::new(0.1)?.with_bias_step_factor("hidden", 0.0)?;
    net.train(&data, &mut optimizer, Stop::epochs(20))?;
    let mut optimizer = optimizer.with_bias_step_factor("output", 0.0)?;
    assert_refused!(net.train(&data, &mut optimizer, Stop::epochs(1)), Error::CannotLearn { .. }, "frozen");
    Ok(())
}

#[test]
fn cases_of_which_none_counts_are_not_taken_for_solved() -> Result<()> {
    let (mut net, optimizer): (Network, _) = (Network::layered(&[2, 3, 1], 1)?, &mut Adam::new(0.1)?);
    let half = xor().with_criticalities(&nalgebra::dmatrix![1.; 1.; 0.; 0.])?;
    for data in [xor().with_weights(&[0.0; 4])?, half.subset(&[2, 3])?, half.with_weights(&[0., 0., 1., 1.])?]
    {
        assert_refused!(net.train(&data, optimizer, Stop::error_below(0.1)), Error::CannotLearn { .. });
        assert_refused!(
            net.train(data.blocks(2), optimizer, Stop::error_below(0.1)),
            Error::CannotLearn { .. }
        );
        assert_refused!(data.sampled(2, 1), Error::CannotLearn { .. });
    }
    Ok(())
}

#[test]
fn a_run_whose_gradient_never_reaches_the_inputs_is_refused() -> Result<()> {
    let chain = |hidden: Layer, output: Layer| Blueprint::chain([Layer::input("in", 2), hidden, output]);
    let (mid, out) = (|| Layer::hidden("mid", 4), || Layer::output("out", 1));
    let unscaled = Dataset::from_pairs(&[([1.7e9, 3e7], [0.0]), ([1.8e9, 1e7], [1.0])])?;
    let perceptron = chain(mid().activation(Threshold), out());
    for (blueprint, data) in [
        (chain(mid(), out().activation(Threshold)), xor()),
        (chain(mid().activation(Relu), out()).init(Init::Uniform(0.0)), xor()),
        (chain(mid(), out()), unscaled.clone()),
    ] {
        let (mut net, mut optimizer): (Network, _) =
            (Network::new(&blueprint, 1)?, Adam::new(0.1)?.with_decay(0.01)?);
        let run = net.train(&data, &mut optimizer, Stop::error_below(1e-3));
        assert_refused!(run, Error::CannotLearn { .. }, "no gradient");
    }

    // Fixed features are fine, and so is a gradient that needs some steps to get down.
    Network::<f64>::new(&perceptron, 1)?.train(&xor(), &mut Adam::new(0.1)?, Stop::epochs(50))?;
    let mut above = Adam::new(0.1)?.with_step_factor("in", "mid", 0.0)?;
    Network::new(&chain(mid(), out()), 1)?.train(&unscaled, &mut above, Stop::epochs(50))?;
    let mut deep: Network = Network::new(&Blueprint::layered(&[2; 9]).init(Init::Uniform(0.0)), 1)?;
    deep.train(&random_dataset(40, 2, 2), &mut Rprop::new(0.1)?, Stop::epochs(50))?;
    Ok(())
}

fn line(weight: f64) -> Result<Network> {
    let mut net = Network::new(&lone(Layer::output("out", 1).activation(Linear)), 0)?;
    net.set_parameters(&[weight, 0.0]).map(|()| net)
}

#[test]
fn an_error_that_explodes_is_divergence_before_it_overflows() -> Result<()> {
    let run = line(1.0)?.train(&one_case(1.0, 2.0), &mut GradientDescent::new(1.5, 0.0)?, Stop::epochs(50));
    assert_refused!(run, Error::Diverged { updates: 50 });
    Ok(())
}

#[test]
fn divergence_does_not_depend_on_how_a_run_is_cut_into_calls() -> Result<()> {
    for epochs in [1, 5] {
        let (mut net, data) = (line(1.0)?, one_case(1.0, 2.0));
        let call = |_| net.train(&data, &mut GradientDescent::new(1.5, 0.0)?, Stop::epochs(epochs)).map(drop);
        assert_refused!((0..30 / epochs).try_for_each(call), Error::Diverged { .. });
    }

    // Adam's first step throws a nearly perfect net far off, but not beyond the scale of its targets.
    let (mut net, data, mut optimizer) = (line(2.0 + 1e-9)?, one_case(1e5, 2e5), Adam::new(0.01)?);
    (0..100).try_for_each(|_| net.train(&data, &mut optimizer, Stop::epochs(2)).map(drop))
}

#[cfg(feature = "formats")]
#[test]
fn a_diverged_net_cannot_replace_a_good_file() -> Result<()> {
    let (folder, data) = (tempfile::tempdir().unwrap(), one_case(1.0, 2.0));
    let (path, steep) = (folder.path().join("net"), GradientDescent::new(1.5, 0.0)?);
    line(2.0)?.save(&path)?;
    let (mut trained, mut stepped, mut optimizer) = (line(1.0)?, line(1.0)?, steep.clone());
    assert_refused!(trained.train(&data, &mut steep.clone(), Stop::never()), Error::Diverged { .. });
    while optimizer.step(&mut stepped, data.cases()).is_ok() {}
    // Neither a few sound updates nor an error that is still finite make a net fit to keep.
    let (mut patched, mut finite) = (line(1.0)?, line(1.0)?);
    assert_refused!(patched.train(&data, &mut steep.clone(), Stop::epochs(50)), Error::Diverged { .. });
    patched.train(&data, &mut GradientDescent::new(0.1, 0.0)?, Stop::epochs(3))?;
    (0..30).try_for_each(|_| steep.clone().step(&mut finite, data.cases()).map(drop))?;
    for net in [&trained, &stepped, &trained.cast()?, &patched, &finite] {
        assert!(net.parameters().iter().all(|weight| weight.is_finite()));
        assert_refused!(net.save(&path), Error::Unsupported { .. }, "diverged");
        assert_refused!(optimizer.save_checkpoint(net, &path), Error::Unsupported { .. }, "diverged");
    }
    assert_eq!(Network::<f64>::load(&path)?.parameters(), [2.0, 0.0]);
    patched.train(&data, &mut GradientDescent::new(0.4, 0.0)?, Stop::epochs(50))?;
    patched.save(&path)?;
    let mut saver = |now: &Progress| {
        if now.model.save(&path).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let run = line(1.0)?.train_with(&data, &mut steep.clone(), Stop::never(), &mut saver);
    // The error is 4ⁿ / 2 after n updates, and the limit is a million times the square of the target.
    assert_refused!(run, Error::Diverged { updates: 13 });
    trained.set_parameters(&[3.0, 0.0])?;
    trained.save(&path)
}

#[test]
fn early_stopping_puts_its_best_net_back_after_divergence() -> Result<()> {
    let (mut net, data) = (line(1.0)?, one_case(1.0, 2.0));
    let mut early = EarlyStopping::new(&data, SquaredError, 10_000)?;
    let run = net.train_with(&data, &mut GradientDescent::new(1.5, 0.0)?, Stop::never(), &mut early);
    assert_refused!(run, Error::Diverged { .. });
    assert_eq!(net.parameters(), [1.0, 0.0]);
    Ok(())
}
