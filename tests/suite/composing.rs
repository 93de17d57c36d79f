//! Indices as inputs, frozen layers, and nets that are chained or blended.

use ravine::nalgebra::{DMatrix, dmatrix};
use ravine::nets::PerUnit;
use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset, uniform};

fn embedding(input: Layer) -> Result<Network> {
    Network::new(
        &Blueprint::chain([input, Layer::hidden("h", 20), Layer::output("out", 1)]).init(Init::Uniform(1.0)),
        1,
    )
}

#[test]
fn indices_equal_the_units_that_they_turn_on() -> Result<()> {
    let (mut by_index, mut one_hot) =
        (embedding(Layer::weighted_indices("in", 4, 2))?, embedding(Layer::input("in", 4))?);
    let indices =
        Dataset::new(dmatrix![3., 0.5, 3., 1.; 0., 2., -1., 9.; 1., 1., 0., -1.], dmatrix![0.; 1.; 0.5])?;
    let states =
        Dataset::new(dmatrix![0., 0., 0., 1.5; 2., 0., 0., 0.; -1., 1., 0., 0.], dmatrix![0.; 1.; 0.5])?;
    by_index.train(&indices, &mut Adam::new(0.1)?.with_clipping(0.01)?, Stop::epochs(9))?;
    one_hot.train(&states, &mut Adam::new(0.1)?.with_clipping(0.01)?, Stop::epochs(9))?;
    assert_close(&by_index.parameters(), &one_hot.parameters(), 1e-9);
    Ok(())
}

#[test]
fn a_step_moves_only_the_rows_that_were_on() -> Result<()> {
    let (mut net, mut optimizer) =
        (embedding(Layer::indices("in", 1000, 1))?, Adam::new(0.1)?.with_decay(0.1)?);
    for index in [7, 999, 0] {
        let before = net.weights("in", "h")?.clone_owned();
        optimizer.step(&mut net, Dataset::from_pairs(&[([index as f64], [1.0])])?.cases())?;
        let after = net.weights("in", "h")?;
        assert!((0..1000).filter(|&unit| after.column(unit) != before.column(unit)).eq([index]));
    }
    Ok(())
}

#[test]
fn an_index_that_names_no_unit_is_refused() -> Result<()> {
    let mut net = embedding(Layer::indices("in", 5, 1))?;
    for index in [5.0, -2.0, 0.5, 1e30] {
        let data = Dataset::from_pairs(&[([1.0], [1.0]), ([index], [1.0])])?;
        assert_refused!(net.predict(&[index]), Error::Range { .. }, "below 5");
        assert_refused!(net.predict_batch(&data.inputs()), Error::Range { .. }, "row 1");
        assert_refused!(net.predict_dataset(&data), Error::Range { .. }, "row 1");
        assert_refused!(
            net.train(&data, &mut Adam::new(0.1)?, Stop::epochs(1)),
            Error::Range { .. },
            "row 1"
        );
    }
    assert_refused!(net.predict(&[f64::NAN]), Error::Range { .. });
    Ok(())
}

#[test]
fn a_frozen_layer_keeps_all_its_numbers() -> Result<()> {
    let layers = [Layer::input("in", 3), Layer::hidden("h", 4).normalised(), Layer::output("out", 2)];
    for cases in [1, 5] {
        let (mut net, data) =
            (Network::new(&Blueprint::chain(layers.clone()), 1)?, random_dataset::<f64>(cases, 3, 2));
        let mut optimizer = GradientDescent::new(0.1, 0.9)?.with_decay(0.01)?;
        net.train(&data, &mut optimizer, Stop::epochs(3))?;
        net.set_layer_frozen("h", true)?;
        let before = net.clone();
        net.train(&data, &mut optimizer, Stop::epochs(3))?;
        assert_eq!(net.weights("in", "h")?, before.weights("in", "h")?);
        for which in [PerUnit::Bias, PerUnit::Scale, PerUnit::Shift] {
            assert_eq!(net.per_unit("h", which)?, before.per_unit("h", which)?);
        }
        assert_ne!(net.biases("out")?, before.biases("out")?);
        net.set_layer_frozen("out", true)?;
        assert_refused!(net.train(&data, &mut optimizer, Stop::epochs(1)), Error::CannotLearn { .. });
    }
    Ok(())
}

#[test]
fn two_chained_nets_learn_as_one() -> Result<()> {
    let (mut whole, data): (Network, _) = (Network::layered(&[3, 4, 2], 1)?, random_dataset(5, 3, 2));
    let (mut lower, mut upper) = (Network::layered(&[3, 4], 0)?, Network::layered(&[4, 2], 0)?);
    lower.set_weights("input", "output", &whole.weights("input", "hidden")?.clone_owned())?;
    upper.set_weights("input", "output", &whole.weights("hidden", "output")?.clone_owned())?;
    let (inputs, [mut for_lower, mut for_upper]) =
        (data.inputs().clone_owned(), [Adam::new(0.1)?, Adam::new(0.1)?]);
    for _ in 0..5 {
        let middle = lower.predict_batch(&inputs)?;
        let gradient = upper.backward_from(&middle, &(upper.predict_batch(&middle)? - data.targets()))?;
        for_upper.apply(&mut upper, &gradient)?;
        let gradient = lower.backward_from(&inputs, gradient.inputs()?)?;
        assert_refused!(for_upper.apply(&mut upper, &gradient), Error::Unsupported { .. });
        for_lower.apply(&mut lower, &gradient)?;
    }
    whole.train(&data, &mut Adam::new(0.1)?, Stop::epochs(5))?;
    assert_close(lower.biases("output")?, whole.biases("hidden")?, 1e-12);
    assert_close(upper.biases("output")?, whole.biases("output")?, 1e-12);
    Ok(())
}

#[test]
fn supplied_slopes_are_for_the_tick_that_is_predicted() -> Result<()> {
    let mut net: IterativeNet =
        IterativeNet::new(&Blueprint::layered(&[2, 3, 1]).connect("hidden", "hidden"), 4, 1)?;
    let (inputs, slopes) = (uniform(3, 2, 1), DMatrix::repeat(3, 1, -5.0));
    let at_the_last = net.backward_from(&inputs, &slopes)?.parameters();
    net.set_target_ticks(2..=4)?;
    assert_eq!(net.backward_from(&inputs, &slopes)?.parameters(), at_the_last);
    Ok(())
}

#[test]
fn a_net_blends_toward_another() -> Result<()> {
    let (mut target, learner): (Network, Network) =
        (Network::layered(&[2, 3, 1], 1)?, Network::layered(&[2, 3, 1], 2)?);
    let between: Vec<_> = target
        .parameters()
        .iter()
        .zip(learner.parameters())
        .map(|(own, goal)| 0.75 * own + 0.25 * goal)
        .collect();
    target.blend_toward(&learner, 0.25)?;
    assert_close(&target.parameters(), &between, 1e-15);
    target.blend_toward(&learner, 1.0)?;
    assert_eq!(target.parameters(), learner.parameters());
    assert_refused!(target.blend_toward(&Network::layered(&[2, 4, 1], 1)?, 0.5), Error::Unsupported { .. });
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn divergence_follows_the_weights_through_apply_and_blend() -> Result<()> {
    let sound: Network = Network::new(&crate::support::lone(Layer::output("out", 1).activation(Linear)), 1)?;
    let (mut net, mut optimizer, data) =
        (sound.clone(), GradientDescent::new(1e3, 0.0)?, random_dataset(3, 1, 1));
    let mut step = |_| {
        let gradient = net.gradient(&SquaredError, &data)?;
        optimizer.apply(&mut net, &gradient)
    };
    assert_refused!((0..1000).try_for_each(&mut step), Error::Diverged { .. });
    let (folder, mut follower) = (tempfile::tempdir().unwrap(), sound.clone());
    follower.blend_toward(&net, 0.01)?;
    for spoilt in [&net, &follower] {
        assert_refused!(spoilt.save(folder.path().join("net")), Error::Unsupported { .. }, "diverged");
    }
    net.blend_toward(&sound, 1.0)?;
    net.save(folder.path().join("net"))
}

#[test]
fn a_loss_that_measures_nothing_cannot_call_a_run_solved() -> Result<()> {
    let (mut net, data): (Network, _) = (Network::layered(&[1, 1], 1)?, random_dataset(3, 1, 1));
    let (stop, nothing) =
        (Stop::error_below(0.1).or_epochs(1), Losses::default().with("output", SquaredError, 0.0)?);
    assert_refused!(
        net.train(&data, &mut Adam::new(0.1)?.with_loss(SuppliedGradient), stop),
        Error::Unsupported { .. }
    );
    assert_refused!(net.train(&data, &mut Adam::new(0.1)?.with_loss(nothing), stop), Error::Range { .. });
    Ok(())
}
