//! Different routes to one result.

use ravine::nalgebra::DMatrix;
use ravine::training::{Averaging, Learner};
use ravine::*;

use crate::support::{assert_close, assert_refused, at_every_level, random_dataset, uniform};

#[test]
fn an_iterative_net_equals_its_unrolled_layered_net() -> Result<()> {
    at_every_level(|| {
        const TICKS: usize = 4;
        let sizes = [("hidden", 5), ("output", 2)];
        let links = [("input", "hidden"), ("hidden", "hidden"), ("hidden", "output"), ("output", "hidden")];
        let blueprint =
            Blueprint::layered(&[3, 5, 2]).connect("hidden", "hidden").connect("output", "hidden");
        let mut net: IterativeNet = IterativeNet::new(&blueprint.init(Init::Uniform(1.0)), TICKS, 3)?;
        let gains = [0.7, 1.2, 1.0, 1.9];
        net.set_gains(&gains)?;

        // The states of tick 0 enter as inputs. The last tick's hidden layer reaches no output, so it is left out.
        let at =
            |layer: &str, tick: usize| if layer == "input" { layer.into() } else { format!("{layer}{tick}") };
        let copies = || {
            (1..=TICKS).flat_map(|tick| links.map(|link| (link, tick))).filter(|&((_, to), tick)| match to {
                "hidden" => tick < TICKS,
                _ => tick != TICKS - 1,
            })
        };
        let mut layers =
            vec![Layer::input("input", 3), Layer::input("hidden0", 5), Layer::input("output0", 2)];
        layers.extend((1..TICKS).map(|tick| Layer::hidden(&at("hidden", tick), sizes[0].1)));
        layers.extend((1..TICKS - 1).map(|tick| Layer::hidden(&at("output", tick), sizes[1].1)));
        layers.push(Layer::output(&at("output", TICKS), 2));
        let unrolled = copies().fold(Blueprint::new(layers), |plan, ((from, to), tick)| {
            plan.connect(&at(from, tick - 1), &at(to, tick))
        });
        let mut twin: Network = Network::new(&unrolled, 0)?;
        for ((from, to), tick) in copies() {
            twin.set_weights(
                &at(from, tick - 1),
                &at(to, tick),
                &(net.weights(from, to)? * gains[tick - 1]),
            )?;
            twin.set_biases(
                &at(to, tick),
                &net.biases(to)?.iter().map(|b| b * gains[tick - 1]).collect::<Vec<_>>(),
            )?;
        }

        let (inputs, targets) = (uniform(6, 3, 1), uniform(6, 2, 2));
        let with_start = inputs.clone().resize_horizontally(10, 0.5);
        assert_close(
            net.predict_batch(&inputs)?.as_slice(),
            twin.predict_batch(&with_start)?.as_slice(),
            1e-14,
        );
        let tied = net.gradient(&SquaredError, &Dataset::new(inputs, targets.clone())?)?;
        let apart = twin.gradient(&SquaredError, &Dataset::new(with_start, targets)?)?;
        for (from, to) in links {
            let mut sum = net.weights(from, to)? * 0.0;
            for (_, tick) in copies().filter(|&(link, _)| link == (from, to)) {
                sum += apart.weights(&at(from, tick - 1), &at(to, tick))? * gains[tick - 1];
            }
            assert_close(tied.weights(from, to)?.into_owned().as_slice(), sum.as_slice(), 1e-14);
        }
        Ok(())
    })
}

#[test]
fn single_precision_follows_double() -> Result<()> {
    at_every_level(|| {
        fn trained<T: Real>() -> Result<Vec<T>> {
            let blueprint = Blueprint::layered(&[9, 17, 3]).connect("hidden", "hidden");
            let mut net = IterativeNet::<T>::new(&blueprint, 3, 5)?;
            let mut optimizer = GradientDescent::new(0.05, 0.9)?.with_gain_step(0.01)?;
            net.train(&random_dataset(30, 9, 3), &mut optimizer, Stop::epochs(50))?;
            Ok(net.parameters())
        }
        // Fifty steps of rounding at 6e-8 each, magnified tenfold by the momentum.
        assert_close(&trained::<f32>()?, &trained::<f64>()?, 3e-5);
        Ok(())
    })
}

#[test]
fn a_case_predicts_the_same_bits_alone_and_in_any_batch() -> Result<()> {
    at_every_level(|| {
        let layers =
            [Layer::input("a", 3), Layer::output("x", 17), Layer::input("b", 30), Layer::output("y", 2)];
        let net = Network::<f32>::new(
            &Blueprint::new(layers).connect("a", "x").connect("x", "y").connect("b", "y"),
            1,
        )?;
        let inputs = uniform::<f32>(333, 33, 1);
        let (outputs, mut output) = (net.predict_batch(&inputs)?, [0.0; 19]);
        assert_eq!(outputs, net.predict_dataset(&Dataset::new(inputs.clone(), outputs.clone())?)?);
        assert_eq!(outputs.columns(17, 2), net.states("y", &inputs)?);
        for (input, expected) in inputs.row_iter().zip(outputs.row_iter()) {
            net.predict_into(input.transpose().as_slice(), &mut output)?;
            assert_eq!(output, expected.transpose().as_slice());
            assert_eq!(net.predict(input.transpose().as_slice())?, output);
        }
        assert_eq!(net.predict_batch(&DMatrix::zeros(0, 33))?.shape(), (0, 19));

        // A wide layer, or a long matrix, has its inputs copied by rows first.
        for (hidden, cases) in [(200, 37), (50, 1100)] {
            let (net, inputs) = (Network::<f32>::layered(&[21, hidden, 3], 1)?, uniform(cases, 21, 1));
            for (input, expected) in inputs.row_iter().zip(net.predict_batch(&inputs)?.row_iter()) {
                assert_eq!(net.predict(input.transpose().as_slice())?, expected.transpose().as_slice());
            }
        }
        Ok(())
    })
}

#[test]
fn a_large_set_gives_the_sum_of_its_cases_gradients() -> Result<()> {
    at_every_level(|| {
        let (net, data) = (Network::layered(&[40, 70, 30], 1)?, random_dataset::<f64>(3001, 40, 30));
        let mut sum = vec![0.0; net.parameter_count()];
        for case in 0..data.len() {
            let gradient = net.gradient(&SquaredError, data.pick(&[case])?)?.parameters();
            sum.iter_mut().zip(gradient).for_each(|(sum, term)| *sum += term);
        }
        let whole = net.gradient(&SquaredError, &data)?;
        assert_close(&whole.parameters(), &sum, 1e-11);
        assert_close(&[whole.error()], &[net.error(&data)?], 1e-12);
        Ok(())
    })
}

#[test]
fn sparse_inputs_give_the_gradient_of_dense_ones() -> Result<()> {
    at_every_level(|| {
        let layers = [Layer::input("a", 70), Layer::input("b", 50), Layer::output("out", 19)];
        let net: Network = Network::new(&Blueprint::new(layers).connect("a", "out").connect("b", "out"), 1)?;
        let mut inputs = uniform::<f64>(400, 120, 1);
        inputs.rows_mut(0, 50).apply(|x| *x = if *x > 0.95 { *x } else { 0.0 });
        // The same 50 cases: once among dense ones, and once in a set of their own, which is stored as sparse.
        let (mixed, first): (_, Vec<usize>) =
            (Dataset::new(inputs, uniform(400, 19, 2))?, (0..50).rev().collect());
        let dense = net.gradient(&SquaredError, mixed.pick(&first)?)?;
        assert_eq!(net.gradient(&SquaredError, &mixed.subset(&first)?)?.parameters(), dense.parameters());
        Ok(())
    })
}

#[test]
fn a_case_of_weight_two_teaches_as_much_as_two_copies() -> Result<()> {
    at_every_level(|| {
        let data = random_dataset::<f64>(3, 4, 2);
        let sets = [data.subset(&[0, 1, 1])?, data.with_weights(&[1.0, 2.0, 0.0])?];
        let optimizer = |desired: bool| -> Result<Box<dyn Optimizer>> {
            Ok(if desired {
                Box::new(DesiredStatePropagation::new(0.3, 0.5)?)
            } else {
                Box::new(GradientDescent::new(0.3, 0.5)?)
            })
        };
        for desired in [false, true] {
            let mut nets = [Network::layered(&[4, 5, 3, 2], 1)?, Network::layered(&[4, 5, 3, 2], 1)?];
            for (net, set) in nets.iter_mut().zip(&sets) {
                net.train(set, &mut optimizer(desired)?, Stop::epochs(5))?;
            }
            assert_close(&nets[0].parameters(), &nets[1].parameters(), 1e-13);
        }
        Ok(())
    })
}

#[cfg(feature = "threads")]
#[test]
fn any_number_of_threads_gives_the_same_bits() {
    // Many cases in a small net are shared by parts, and a large net by panels.
    for (sizes, cases) in [([60, 90, 40], 2500), ([700, 800, 9], 70)] {
        let run = || -> Result<_> {
            let (mut net, data) =
                (Network::<f32>::layered(&sizes, 1)?, random_dataset(cases, sizes[0], sizes[2]));
            let run = net.train(&data, &mut GradientDescent::new(1e-4, 0.9)?, Stop::epochs(3))?;
            Ok((net.parameters(), run, net.error(&data)?, net.predict_dataset(&data)?))
        };
        let on = |threads| {
            rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run).unwrap()
        };
        let alone = on(1);
        assert!([2, 3, 8].into_iter().all(|threads| on(threads) == alone));
    }
}

#[test]
fn fixed_and_learned_gains_and_any_number_of_parts_give_one_gradient() -> Result<()> {
    at_every_level(|| {
        // Enough cases to be cut into parts, with wide, weighted targets that have to be gathered.
        let mut net =
            IterativeNet::new(&Blueprint::layered(&[20, 30, 70]).connect("hidden", "hidden"), 3, 1)?;
        net.set_gains(&[0.5, 1.0, 2.0])?;
        let data = random_dataset::<f64>(600, 20, 70)
            .with_criticalities(&uniform(600, 70, 3))?
            .with_weights(&[2.0; 600])?;
        let (whole, all): (_, Vec<usize>) = (net.gradient(&SquaredError, &data)?, (0..600).collect());
        let mut gains = [0.0; 3];
        for cases in all.chunks(20) {
            let part = net.gradient(&SquaredError, data.pick(cases)?)?;
            gains.iter_mut().zip(part.gains()).for_each(|(sum, slope)| *sum += slope);
        }
        assert_close(whole.gains(), &gains, 1e-12);

        let mut optimizer = GradientDescent::new(1.0, 0.0)?;
        optimizer.backward(&net, data.cases())?;
        let fixed = optimizer.state().gradient().expect("between the halves");
        assert_eq!((fixed.parameters(), fixed.gains()), (whole.parameters(), &[0.0; 3][..]));
        Ok(())
    })
}

#[test]
fn sparse_inputs_predict_as_dense_ones_do_over_many_chunks() -> Result<()> {
    at_every_level(|| {
        let inputs = DMatrix::from_fn(500, 90, |case, unit| f64::from(unit == case * 7 % 89));
        let data = Dataset::new(inputs.clone(), uniform(500, 2, 1))?
            .with_names((0..500).map(|case| format!("c{case}")))?;
        let net = Network::layered(&[90, 5, 2], 1)?;
        assert_eq!(net.predict_dataset(&data)?, net.predict_batch(&inputs)?);
        assert_eq!(data.subset(&[7, 3])?.name(1), "c3");
        Ok(())
    })
}

#[test]
fn a_net_is_the_same_in_the_other_precision() -> Result<()> {
    at_every_level(|| {
        let lateral = Connection::new("hidden", "hidden").wiring(Wiring::Others).symmetric();
        let mut net = IterativeNet::<f32>::new(&Blueprint::layered(&[3, 20, 2]).connection(lateral), 3, 1)?
            .damaged(Damage::Cut { from: "input", to: "hidden", share: 0.5 }, 1)?;
        net.set_gains(&[0.5, 2.0, 3.0])?;
        let wide = net.cast::<f64>()?;
        // Three ticks of rounding in f32.
        assert_close(&net.predict(&[1., 0., 1.])?, &wide.predict(&[1., 0., 1.])?, 1e-6);
        assert_eq!(wide.cast::<f32>()?.parameters(), net.parameters());

        let mut huge: Network = Network::layered(&[1, 1], 1)?;
        huge.set_parameters(&[1e300, 0.0])?;
        assert!(huge.cast::<f32>().is_err());
        Ok(())
    })
}

#[test]
fn views_and_slices_in_any_layout_give_the_same_bits() -> Result<()> {
    let layers =
        [Layer::input("in", 5), Layer::hidden("mid", 200), Layer::output("x", 17), Layer::output("y", 2)];
    let net = Network::<f32>::new(&Blueprint::chain(layers), 1)?;
    at_every_level(|| {
        for cases in [0, 1, 15, 16, 37, 1_500] {
            let (whole, mut room) =
                (uniform::<f32>(2 * cases + 3, 11, 1), DMatrix::from_element(2 * cases + 3, 41, 7.0));
            // By columns, within a larger matrix, and then with gaps both ways.
            for steps in [(0, 0), (1, 1)] {
                let inputs = whole.view_with_steps((2, 1), (cases, 5), steps);
                let expected = net.predict_batch(&inputs.into_owned())?;
                room.fill(7.0);
                net.predict_batch_into(&inputs, &mut room.view_with_steps_mut((1, 2), (cases, 19), steps))?;
                assert_eq!(room.view_with_steps((1, 2), (cases, 19), steps), expected);
                assert_eq!(
                    room.iter().filter(|&&value| value != 7.0).count(),
                    cases * 19,
                    "nothing else is written"
                );

                let mut rows = vec![0.0; cases * 19];
                net.predict_rows(inputs.transpose().as_slice(), &mut rows)?;
                assert_eq!(rows, expected.transpose().as_slice());
            }
        }
        assert_refused!(
            net.predict_rows(&[0.0; 9], &mut [0.0; 38]),
            Error::Size { expected: 10, actual: 9, .. }
        );
        assert_refused!(
            net.predict_rows(&[0.0; 10], &mut [0.0; 19]),
            Error::Size { expected: 38, actual: 19, .. }
        );
        let bad = [0., 0., 0., 0., 0., 0., 0., f32::NAN, 0., 0.];
        assert_refused!(net.predict_rows(&bad, &mut [0.0; 38]), Error::NotFinite { row: 1, column: 2, .. });
        Ok(())
    })
}

/// `train` and `step` may fuse the update with the gradient. The two halves never do.
#[test]
fn a_whole_step_gives_the_bits_of_its_two_halves() -> Result<()> {
    // One case, large links with a short last block, a frozen link, and sizes that threads share.
    for (sizes, cases) in
        [([54, 24, 2], 1), ([7, 70, 40], 1), ([301, 130, 3], 1), ([790, 128, 10], 64), ([500, 33, 500], 5)]
    {
        let numbers = |columns, phase: f32| {
            DMatrix::from_fn(cases, columns, |i, j| (phase + (7 * i + j) as f32).sin().abs())
        };
        let data = Dataset::new(numbers(sizes[0], 0.5), numbers(sizes[2], 2.0))?;
        let optimizers: [Learner<f32>; 5] = [
            GradientDescent::new(0.01, 0.9)?.into_any(),
            GradientDescent::new(0.01, 0.9)?.with_decay(0.01)?.with_averaging(Averaging::Cases).into_any(),
            GradientDescent::new(0.1, 0.5)?.with_fan_in_steps().with_bounds(-0.1, 0.1)?.into_any(),
            Adam::new(0.01)?.with_loss(CrossEntropy).into_any(),
            DesiredStatePropagation::new(0.01, 0.9)?.into_any(),
        ];
        for (mut optimizer, is_frozen) in
            optimizers.into_iter().flat_map(|one| [(one.clone(), false), (one, true)])
        {
            let mut net: Network<f32> =
                Network::new(&Blueprint::layered(&sizes).connect("input", "output"), 3)?;
            net.set_frozen("hidden", "output", is_frozen)?;
            let (mut twin, mut by_halves) = (net.clone(), optimizer.clone());
            for _ in 0..4 {
                assert_eq!(optimizer.step(&mut net, data.cases())?, by_halves.backward(&twin, data.cases())?);
                by_halves.update(&mut twin)?;
            }
            assert!(net.parameters() == twin.parameters(), "{sizes:?} with {cases} cases and {optimizer:?}");
        }
    }
    Ok(())
}
