//! Recurrent and gated layers.

use ravine::nalgebra::DMatrix;
use ravine::nets::PerUnit;
use ravine::*;

use crate::support::{assert_close, assert_refused, at_every_level, uniform};

/// The expected values are from this, with `M` as `torch.nn.GRU` and as `torch.nn.LSTM`, in doubles:
///
/// ```python
/// rnn, linear, norm = M(2, 3, 2), torch.nn.Linear(3, 3), torch.nn.LayerNorm(3)
/// for k, p in enumerate([*rnn.parameters(), *linear.parameters(), *norm.parameters()]):
///     p.data = torch.sin(k + torch.arange(p.numel()) * 1.0).reshape(p.shape)
/// x = torch.cos(torch.arange(8) * 1.0).reshape(4, 2).requires_grad_()
/// y = norm(linear(rnn(x)[0]))
/// (0.5 * (y**2).sum()).backward()
/// print(y[3], x.grad[0, 0], rnn.weight_hh_l0.grad[4, 1], rnn.bias_hh_l1.grad[7], norm.weight.grad[2])
/// ```
#[test]
fn stacked_gates_and_normalisation_agree_with_pytorch() -> Result<()> {
    let check = |gated: fn(&str, usize) -> Layer, expected: [f64; 7]| {
        let out = Layer::output("out", 3).activation(Linear).normalised();
        let mut net: IterativeNet = IterativeNet::new(
            &Blueprint::chain([Layer::input("in", 2), gated("a", 3), gated("b", 3), out]),
            1,
            0,
        )?;
        let sine = |k: usize, at: usize| ((k + at) as f64).sin();
        for (k, from, to) in [(0, "in", "a"), (1, "a", "a"), (4, "a", "b"), (5, "b", "b"), (8, "b", "out")] {
            let (rows, columns) = net.weights(from, to)?.shape();
            net.set_weights(from, to, &DMatrix::from_fn(rows, columns, |j, i| sine(k, j * columns + i)))?;
        }
        let biases = [PerUnit::Bias, PerUnit::SecondBias];
        for (k, layer, vectors) in [
            (2, "a", &biases[..]),
            (6, "b", &biases),
            (9, "out", &[PerUnit::Bias, PerUnit::Scale, PerUnit::Shift]),
        ] {
            for (k, &which) in (k..).zip(vectors) {
                let values: Vec<_> = (0..net.per_unit(layer, which)?.len()).map(|at| sine(k, at)).collect();
                net.set_per_unit(layer, which, &values)?;
            }
        }
        let inputs = DMatrix::from_fn(4, 2, |tick, unit| ((2 * tick + unit) as f64).cos());
        let data = Dataset::new(inputs, DMatrix::zeros(4, 3))?.stretches(4, 4)?;
        let (y, gradient) = (net.predict_dataset(&data)?, net.gradient_with_inputs(&SquaredError, &data)?);
        let slopes = [
            gradient.inputs()?[(0, 0)],
            gradient.weights("a", "a")?[(4, 1)],
            gradient.per_unit("b", PerUnit::SecondBias)?[7],
            gradient.per_unit("out", PerUnit::Scale)?[2],
        ];
        assert_close(&y.row(3).iter().copied().chain(slopes).collect::<Vec<_>>(), &expected, 1e-9);
        assert_close(net.cast::<f32>()?.predict(&[1.0, 0.5])?.as_slice(), &net.predict(&[1.0, 0.5])?, 1e-5);
        Ok::<_, Error>(())
    };
    at_every_level(|| {
        check(
            Layer::gru,
            [
                -1.6708000635,
                -0.5196942435,
                1.0727361078,
                -0.2527145835,
                0.0304326159,
                -0.3715265646,
                -4.8166460448,
            ],
        )?;
        check(
            Layer::lstm,
            [
                -1.6802447448,
                -0.4834555731,
                1.0626066025,
                0.1738107440,
                0.0064565045,
                -0.0114274722,
                -4.5242899280,
            ],
        )
    })
}

#[test]
fn a_recurrent_net_has_no_lag_through_its_other_layers() -> Result<()> {
    let noise = uniform::<f64>(200, 1, 1);
    let copy = Dataset::new(noise.clone(), noise)?.stretches(20, 20)?;
    for (seed, remembering) in (0..).zip([Layer::recurrent, Layer::gru, Layer::lstm]) {
        // The last hidden layer is declared after the output that it feeds.
        let blueprint = Blueprint::chain([
            Layer::input("in", 1),
            Layer::hidden("before", 4).activation(Tanh),
            remembering("h", 8),
        ])
        .layer(Layer::output("out", 1).activation(Linear))
        .layer(Layer::hidden("after", 4).activation(Tanh))
        .connect("h", "after")
        .connect("after", "out");
        let run =
            IterativeNet::new(&blueprint, 1, seed)?.train(&copy, &mut Adam::new(0.02)?, Stop::epochs(300))?;
        // Answering the mean gives about 8.
        assert!(run.error() < 0.1, "{}", run.error());
    }
    Ok(())
}

#[test]
fn sequences_need_no_targets_to_be_predicted() -> Result<()> {
    let net: IterativeNet = IterativeNet::new(
        &Blueprint::chain([Layer::input("in", 1), Layer::gru("h", 2), Layer::output("out", 1)]),
        1,
        0,
    )?;
    let bare = Dataset::from_sequences(&[[Event::new([1.0]), Event::new([0.5])]])?;
    let scored = Dataset::from_sequences(&[[Event::new([1.0]), Event::new([0.5]).target([1.0])]])?;
    assert_eq!(net.predict_dataset(&bare)?, net.predict_dataset(&scored)?);
    assert_eq!(net.trajectory_of(&bare, 0)?.ticks(), 2);
    assert_refused!(net.error(&bare), Error::Size { .. }, "targets");
    assert_refused!(
        net.clone().train(&bare, &mut Adam::new(0.1)?, Stop::epochs(1)),
        Error::CannotLearn { .. }
    );
    // A gate would turn an infinity into 1.
    assert_refused!(net.predict(&[f64::INFINITY]), Error::NotFinite { .. });
    Ok(())
}

#[test]
fn a_removed_unit_loses_the_weights_of_all_its_gates() -> Result<()> {
    let net: IterativeNet = IterativeNet::new(
        &Blueprint::chain([Layer::input("in", 2), Layer::lstm("h", 4), Layer::output("out", 1)]),
        1,
        0,
    )?;
    let hurt = net.damaged(Damage::RemoveUnits { layer: "h", share: 0.25 }, 1)?;
    assert_eq!(net.parameter_count() - hurt.parameter_count(), 4 * 2 + 4 * (4 * 4 - 3 * 3) + 1);
    Ok(())
}

#[test]
fn layers_that_make_no_sense_are_refused() {
    let around = |layer| Blueprint::chain([Layer::input("in", 2), layer, Layer::output("out", 1)]);
    for layer in [
        Layer::gru("h", 2).activation(Relu),
        Layer::lstm("h", 2).normalised(),
        Layer::product("h", 2),
        Layer::hidden("h", 1).normalised(),
    ] {
        assert_refused!(IterativeNet::<f64>::new(&around(layer), 3, 0), Error::Layer { .. });
    }
    assert_refused!(
        Network::<f64>::new(&around(Layer::recurrent("h", 2)), 0),
        Error::Layer { .. },
        "IterativeNet"
    );
    let symmetric = around(Layer::gru("h", 2)).connection(Connection::new("h", "h").symmetric());
    assert_refused!(IterativeNet::<f64>::new(&symmetric, 1, 0), Error::Connection { .. });
}

#[test]
fn a_sequence_that_has_ended_moves_its_embeddings_no_more() -> Result<()> {
    let layers = [Layer::indices("word", 3, 1), Layer::gru("h", 2), Layer::output("out", 1)];
    let (mut net, mut optimizer) = (IterativeNet::new(&Blueprint::chain(layers), 1, 1)?, Adam::new(0.1)?);
    let sentence =
        |words: &[f64]| words.iter().map(|&word| Event::new([word]).target([1.0])).collect::<Vec<_>>();
    let mut after_one = net.clone();
    after_one.train(
        Dataset::from_sequences(&[sentence(&[0., 1.]), sentence(&[2.; 2])])?,
        &mut optimizer.clone(),
        Stop::epochs(1),
    )?;
    net.train(
        Dataset::from_sequences(&[sentence(&[0., 1.]), sentence(&[2.; 8])])?.windows(2)?,
        &mut optimizer,
        Stop::epochs(1),
    )?;
    assert_eq!(net.weights("word", "h")?.column(1), after_one.weights("word", "h")?.column(1));
    assert_eq!(net.event(&[])?, Event::new([-1.0]).partial_target([None]));
    Ok(())
}

#[test]
fn rows_that_were_never_made_sequences_are_refused() -> Result<()> {
    let layers = [Layer::input("in", 1), Layer::gru("h", 2), Layer::output("out", 1)];
    let (mut net, rows) = (
        IterativeNet::<f64>::new(&Blueprint::chain(layers), 1, 1)?,
        Dataset::new(uniform(9, 1, 1), uniform(9, 1, 2))?,
    );
    assert_refused!(
        net.train(&rows, &mut Adam::new(0.1)?, Stop::epochs(1)),
        Error::Layer { .. },
        "stretches"
    );
    Ok(())
}

#[test]
fn a_rule_of_ones_own_sees_gated_layers_at_every_tick() -> Result<()> {
    /// Counts the hidden rows, and lets no signal through them.
    struct Count;

    impl extend::BackwardRule<f64> for Count {
        fn step(&self, step: &mut extend::BackwardStep<f64>) -> f64 {
            step.add_loss(&SquaredError);
            let rows = if step.layer.name() == "h" { step.signal.rows() } else { 0 };
            (0..rows).for_each(|row| step.signal.row_mut(row).fill(0.0));
            rows as f64
        }
    }
    let blueprint =
        Blueprint::chain([Layer::input("in", 1), Layer::gru("h", 2)]).layer(Layer::output("out", 1));
    let net = IterativeNet::new(&blueprint.connection(Connection::new("h", "out").delayed()), 2, 1)?;
    let data = Dataset::from_sequences(&[3, 6].map(|ticks| vec![Event::new([1.0]).target([1.0]); ticks]))?;
    let mut optimizer = Adam::new(0.1)?.with_backward_rule(Count);
    assert_eq!(optimizer.backward(&net, data.cases())?, 9.0);
    assert_eq!(optimizer.gradient().unwrap().weights("in", "h")?.amax(), 0.0);
    Ok(())
}
