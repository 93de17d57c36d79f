//! Dropout.

use ravine::nalgebra::dmatrix;
use ravine::*;

use crate::support::{assert_close, at_every_level, random_dataset};

#[test]
fn dropout_keeps_the_mean_and_has_the_right_gradient() -> Result<()> {
    at_every_level(|| {
        let hidden = Layer::hidden("hidden", 8).dropout(0.25);
        let blueprint =
            Blueprint::chain([Layer::input("in", 1), hidden, Layer::output("out", 1).activation(Linear)]);
        let mut net: Network = Network::new(&blueprint.clone().init(Init::Uniform(0.0)), 1)?;
        net.set_weights("hidden", "out", &dmatrix![1., 1., 1., 1., 1., 1., 1., 1.])?;
        let fours = Dataset::from_pairs(&[([0.], [4.]); 20_000])?;
        assert_eq!(net.error(&fours)?, 0.0);
        // Each unit sends 0.5 / 0.75 or 0, so the output's variance is 8 · 0.25 · (1/3). The sample is good to 1%.
        let mut optimizer = GradientDescent::new(1e-12, 0.0)?;
        let errors = [optimizer.step(&mut net, fours.cases())?, optimizer.step(&mut net, fours.cases())?];
        assert!(
            errors[0] != errors[1] && errors.iter().all(|error| (error / 10_000.0 - 2.0 / 3.0).abs() < 0.03)
        );

        // An optimizer that makes no update draws the same masks each time.
        let (mut net, data) = (
            IterativeNet::new(&blueprint.connect("hidden", "hidden"), 3, 1)?,
            random_dataset::<f64>(5, 1, 1),
        );
        let (weights, mut optimizer) = (net.parameters(), GradientDescent::new(0.1, 0.0)?);
        optimizer.backward(&net, data.cases())?;
        let gradient = optimizer.state().gradient().expect("between the halves").parameters();
        for (index, slope) in gradient.into_iter().enumerate() {
            let mut error_at = |h: f64| {
                net.set_parameters(
                    &weights
                        .iter()
                        .enumerate()
                        .map(|(at, w)| w + h * f64::from(at == index))
                        .collect::<Vec<_>>(),
                )?;
                optimizer.backward(&net, data.cases())
            };
            assert_close(&[(error_at(1e-6)? - error_at(-1e-6)?) / 2e-6], &[slope], 1e-7);
        }
        Ok(())
    })
}

#[test]
fn a_goal_is_judged_without_dropout() -> Result<()> {
    at_every_level(|| {
        let layers = [Layer::input("in", 3), Layer::hidden("mid", 8).dropout(0.5), Layer::output("out", 2)];
        let (mut net, data) = (Network::new(&Blueprint::chain(layers), 1)?, random_dataset::<f64>(20, 3, 2));
        let stop = Stop::error_below(1.001 * net.error(&data)?).or_epochs(3);
        let run = net.train(&data, &mut GradientDescent::new(1e-9, 0.0)?, stop)?;
        assert_eq!((run.solved(), run.error()), (true, net.error(&data)?));
        Ok(())
    })
}

#[test]
fn dropout_reaches_a_carried_state() -> Result<()> {
    at_every_level(|| {
        // With one tick per window, all that the output hears is carried.
        let layers = [Layer::input("in", 1), Layer::hidden("mid", 8).dropout(0.5), Layer::output("out", 1)];
        let net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers), 2, 1)?;
        let data = Dataset::from_sequences(&[[Event::new([1.0]).target([1.0])]])?;
        let dropped =
            GradientDescent::new(0.1, 0.0)?.backward(&net, data.cases().starting_from(&State::default()))?;
        assert_ne!(dropped, net.error(data.cases().starting_from(&State::default()))?);
        Ok(())
    })
}

#[test]
fn each_case_drops_its_own_units() -> Result<()> {
    at_every_level(|| {
        let layers = [Layer::input("in", 1), Layer::hidden("mid", 40).dropout(0.5), Layer::output("out", 1)];
        let (net, mut optimizer): (Network, _) =
            (Network::new(&Blueprint::chain(layers), 1)?, Adam::new(0.1)?);
        let mut silent = |cases: usize| -> Result<usize> {
            optimizer.backward(&net, Dataset::from_pairs(&vec![([1.], [1.]); cases])?.cases())?;
            let gradient = optimizer.state().gradient().expect("between the halves");
            Ok(gradient.weights("mid", "out")?.iter().filter(|&&slope| slope == 0.0).count())
        };
        assert!((8..=32).contains(&silent(1)?) && silent(30)? == 0);
        Ok(())
    })
}
