//! Cross-entropy, the adaptive update rules, dropout, early stopping and splits.

use ravine::nalgebra::dmatrix;
use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset};

#[test]
fn cross_entropy_is_exact_and_finite_at_extreme_total_inputs() -> Result<()> {
    fn check<T: Real>(output: Layer, expected: fn(f64) -> f64) -> Result<()> {
        let mut net = Network::<T>::new(&Blueprint::chain([Layer::input("in", 1), output]), 0)?;
        net.set_parameters(&[1.0, -1.0, 0.0, 0.0].map(T::of))?;
        for x in [-10_000.0, -100.0, 100.0, 10_000.0_f64] {
            let gradient =
                net.gradient(&CrossEntropy, &Dataset::from_pairs(&[([T::of(x)], [T::zero(), T::one()])])?)?;
            let wrong = f64::from(x > 0.0);
            assert_close(&[gradient.error()], &[wrong * expected(x)], 1e-6);
            assert_close(&gradient.parameters(), &[wrong * x, -wrong * x, wrong, -wrong], 1e-6);
        }
        Ok(())
    }
    for output in [Layer::output("out", 2), Layer::output("out", 2).activation(Softmax)] {
        check::<f32>(output.clone(), |x| 2.0 * x)?;
        check::<f64>(output, |x| 2.0 * x)?;
    }
    let (net, signs): (Network, _) =
        (Network::layered(&[1, 1], 0)?, Dataset::from_pairs(&[([0.], [-1.]), ([1.], [1.])])?);
    assert_refused(
        Adam::new(0.1)?.with_loss(CrossEntropy).backward(&net, signs.cases()),
        &["from 0 to 1", "-1"],
    );
    assert!(net.error_with(&CrossEntropy, &signs.with_criticalities(&dmatrix![0.; 1.])?)? > 0.0);
    let linear = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)]);
    let (mut net, data): (Network, _) = (Network::new(&linear, 0)?, random_dataset(2, 1, 1));
    assert_refused(
        net.train(&data, &mut Adam::new(0.1)?.with_loss(CrossEntropy), Stop::epochs(1)),
        &["cross-entropy", "linear"],
    );
    Ok(())
}

/// The bias of a lone linear unit, which starts at 0, after each step towards these targets. Its weight gets no
/// gradient, and must stay at 0.
pub fn biases_after(mut optimizer: impl Optimizer, targets: &[f64]) -> Result<Vec<f64>> {
    let unit = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Linear)]);
    let mut net = Network::new(&unit.init(Init::Uniform(0.0)), 0)?;
    let step = |&target: &f64| {
        optimizer.step(&mut net, Dataset::from_pairs(&[([0.0], [target])])?.cases())?;
        assert_eq!(net.parameters()[0], 0.0);
        Ok(net.parameters()[1])
    };
    targets.iter().map(step).collect()
}

#[test]
fn adam_follows_its_equations() -> Result<()> {
    let (targets, mut expected, mut m, mut v, mut w) = ([2.0, -1.0, 0.5], Vec::new(), 0.0, 0.0, 0.0_f64);
    for (t, target) in (1..).zip(targets) {
        (m, v) = (0.8 * m + 0.2 * (w - target), 0.99 * v + 0.01 * (w - target).powi(2));
        w -= 0.1 * (m / (1.0 - 0.8_f64.powi(t)) / ((v / (1.0 - 0.99_f64.powi(t))).sqrt() + 1e-8) + 0.5 * w);
        expected.push(w);
    }
    assert_close(
        &biases_after(Adam::new(0.1)?.with_betas(0.8, 0.99)?.with_decay(0.5)?, &targets)?,
        &expected,
        1e-14,
    );
    Ok(())
}

#[test]
fn rprop_grows_halves_and_waits() -> Result<()> {
    assert_close(
        &biases_after(Rprop::new(0.1)?, &[9., 9., -9., -9., -9.])?,
        &[0.1, 0.22, 0.22, 0.16, 0.088],
        1e-15,
    );
    Ok(())
}

#[test]
fn schedules_clipping_and_bounds_shape_the_step() -> Result<()> {
    let plain = || GradientDescent::new(0.5, 0.0);
    let halving = plain()?.with_schedule(Schedule::Steps { every: 1, factor: 0.5 })?;
    assert_eq!(biases_after(halving, &[8., 8.])?, [4.0, 5.0]);
    assert_eq!(biases_after(plain()?.with_clipping(2.0)?, &[8., 2., -1e100])?, [1.0, 1.5, 0.5]);
    assert_eq!(biases_after(plain()?.with_bounds(-1.0, 3.0)?, &[8., -9.])?, [3.0, -1.0]);
    assert_refused(plain()?.with_schedule(Schedule::Cosine { warm_up: 5, updates: 5 }), &["warm-up"]);
    Ok(())
}

#[test]
fn dropout_keeps_the_mean_and_has_the_right_gradient() -> Result<()> {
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
    assert!(errors[0] != errors[1] && errors.iter().all(|error| (error / 10_000.0 - 2.0 / 3.0).abs() < 0.03));

    // An optimizer that makes no update draws the same masks each time.
    let (mut net, data) =
        (IterativeNet::new(&blueprint.connect("hidden", "hidden"), 3, 1)?, random_dataset::<f64>(5, 1, 1));
    let (weights, mut optimizer) = (net.parameters(), GradientDescent::new(0.1, 0.0)?);
    optimizer.backward(&net, data.cases())?;
    let gradient = optimizer.state().gradient().expect("between the halves").parameters();
    for (index, slope) in gradient.into_iter().enumerate() {
        let mut error_at = |h: f64| {
            net.set_parameters(
                &weights.iter().enumerate().map(|(at, w)| w + h * f64::from(at == index)).collect::<Vec<_>>(),
            )?;
            optimizer.backward(&net, data.cases())
        };
        assert_close(&[(error_at(1e-6)? - error_at(-1e-6)?) / 2e-6], &[slope], 1e-7);
    }
    Ok(())
}

#[test]
fn early_stopping_restores_the_best_net_and_training_goes_on() -> Result<()> {
    let (training, validation) =
        (Dataset::from_pairs(&[([1.], [1.])])?, Dataset::from_pairs(&[([1.], [0.9])])?);
    let (mut net, mut optimizer): (Network, _) = (Network::layered(&[1, 1], 1)?, Adam::new(0.02)?);
    let mut early = EarlyStopping::new(&validation, SquaredError, 5)?;
    let run = net.train_with(&training, &mut optimizer, Stop::epochs(10_000), &mut early)?;
    assert_eq!(
        (run.outcome(), early.best()),
        (Outcome::Stopped, Some((run.epochs() - 5, net.error(&validation)?)))
    );
    net.train(&training, &mut optimizer, Stop::epochs(500))?;
    assert!(net.predict(&[1.])?[0] > 0.95);

    // Another net must not be given the first one's weights.
    let mut other = Network::layered(&[1, 3, 1], 1)?;
    other.train_with(&training, &mut Adam::new(1e-6)?, Stop::epochs(2), &mut early)?;
    assert_eq!(other.layers().len(), 3);
    Ok(())
}

#[test]
fn splits_cover_the_cases_and_share_each_label() -> Result<()> {
    let labels: Vec<usize> = (0..103).map(|case| [0, 0, 0, 1, 2][case % 5]).collect();
    let count = |cases: &[usize], label| cases.iter().filter(|&&case| labels[case] == label).count();
    let folds = Split::stratified_folds(&labels, 4, 1)?;
    let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
    tested.sort_unstable();
    assert!(tested.into_iter().eq(0..103));
    for Split { training, test } in folds.into_iter().chain([Split::stratified(&labels, 0.25, 1)?]) {
        assert!(training.len() + test.len() == 103 && test.iter().all(|case| !training.contains(case)));
        assert!((15..=16).contains(&count(&test, 0)) && count(&test, 1) == 5);
    }
    assert_ne!(Split::random(50, 0.2, 1)?, Split::random(50, 0.2, 2)?);
    assert_eq!(Split::random(2, 0.01, 1)?.test.len(), 1);
    assert_refused(Split::folds(3, 4, 1), &["at least 4, got 3"]);
    assert_eq!(analysis::rmse(&[0.0, 0.0], &[2.0, -2.0])?, 2.0);
    Ok(())
}

#[test]
fn a_goal_is_judged_without_dropout() -> Result<()> {
    let layers = [Layer::input("in", 3), Layer::hidden("mid", 8).dropout(0.5), Layer::output("out", 2)];
    let (mut net, data) = (Network::new(&Blueprint::chain(layers), 1)?, random_dataset::<f64>(20, 3, 2));
    let stop = Stop::error_below(1.001 * net.error(&data)?).or_epochs(3);
    let run = net.train(&data, &mut GradientDescent::new(1e-9, 0.0)?, stop)?;
    assert_eq!((run.solved(), run.error()), (true, net.error(&data)?));
    Ok(())
}

#[test]
fn dropout_reaches_a_carried_state() -> Result<()> {
    // With one tick per window, all that the output hears is carried.
    let layers = [Layer::input("in", 1), Layer::hidden("mid", 8).dropout(0.5), Layer::output("out", 1)];
    let net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers), 2, 1)?;
    let data = Dataset::from_sequences(&[[Event::new([1.0]).target([1.0])]])?;
    let dropped =
        GradientDescent::new(0.1, 0.0)?.backward(&net, data.cases().continuing(&State::default()))?;
    assert_ne!(dropped, net.error(data.cases().continuing(&State::default()))?);
    Ok(())
}

#[test]
fn accuracy_leaves_out_the_outputs_that_have_no_target() -> Result<()> {
    let mut net: Network = Network::layered(&[1, 3], 0)?;
    net.set_parameters(&[0., 0., 0., 1., -1., 2.])?;
    let data = Dataset::from_labels(dmatrix![0.; 0.; 0.; 0.; 0.], &[0, 0, 0, 1, 0], 3)?;
    let counted = dmatrix![1., 1., 0.; 1., 1., 1.; 0., 1., 0.; 0., 1., 0.; 0., 0., 0.];
    assert_eq!(analysis::accuracy(&net, &data.with_criticalities(&counted)?)?, 0.5);
    Ok(())
}

#[test]
fn each_case_drops_its_own_units() -> Result<()> {
    let layers = [Layer::input("in", 1), Layer::hidden("mid", 40).dropout(0.5), Layer::output("out", 1)];
    let (net, mut optimizer): (Network, _) = (Network::new(&Blueprint::chain(layers), 1)?, Adam::new(0.1)?);
    let mut silent = |cases: usize| -> Result<usize> {
        optimizer.backward(&net, Dataset::from_pairs(&vec![([1.], [1.]); cases])?.cases())?;
        let gradient = optimizer.state().gradient().expect("between the halves");
        Ok(gradient.weights("mid", "out")?.iter().filter(|&&slope| slope == 0.0).count())
    };
    assert!((8..=32).contains(&silent(1)?) && silent(30)? == 0);
    Ok(())
}

#[test]
fn accuracy_needs_every_output_layer_and_every_label_right() -> Result<()> {
    // With no weights, the outputs are the biases.
    let accuracy = |sizes: &[usize], states: [f64; 4], targets: &[[f64; 4]]| {
        let mut blueprint = Blueprint::new([Layer::input("in", 1)]).init(Init::Uniform(0.0));
        for (name, &size) in ["a", "b"].into_iter().zip(sizes) {
            blueprint = blueprint.layer(Layer::output(name, size).activation(Linear)).connect("in", name);
        }
        let mut net = Network::new(&blueprint, 1)?;
        net.set_parameters(&[[0.0; 4], states].concat())?;
        let pairs: Vec<_> = targets.iter().map(|&target| ([0.0], target)).collect();
        analysis::accuracy(&net, &Dataset::from_pairs(&pairs)?)
    };
    let targets = [[1., 0., 1., 0.], [1., 0., 0., 1.], [0., 1., 1., 0.], [1., 0., 0., 0.]];
    assert_eq!(accuracy(&[2, 2], [0.9, 0.1, 0.4, 0.3], &targets)?, 0.5); // the first and the last
    assert_eq!(accuracy(&[4], [0.9, 0.1, 0.8, 0.3], &targets)?, 0.25); // the first
    assert_eq!(accuracy(&[4], [0.4, -0.1, 0.3, -0.3], &[[1., -1., 1., -1.]])?, 1.0);
    assert_eq!(accuracy(&[4], [0.4, 0.1, 0.3, 0.3], &targets[3..])?, 1.0);
    Ok(())
}

#[test]
fn a_schedule_starts_when_it_is_given_and_survives_a_checkpoint() -> Result<()> {
    let (data, schedule) = (random_dataset::<f64>(5, 2, 1), Schedule::Cosine { warm_up: 0, updates: 6 });
    let (mut net, mut used) = (Network::layered(&[2, 1], 1)?, GradientDescent::new(0.1, 0.0)?);
    net.train(&data, &mut used, Stop::epochs(10))?;
    let (mut twin, mut used) = (net.clone(), used.with_schedule(schedule)?);
    twin.train(&data, &mut GradientDescent::new(0.1, 0.0)?.with_schedule(schedule)?, Stop::epochs(6))?;
    net.train(&data, &mut used, Stop::epochs(3))?;
    #[cfg(feature = "formats")]
    used.resume_from_bytes(&net, &used.checkpoint_bytes(&net)?)?;
    net.train(&data, &mut used, Stop::epochs(3).or_epochs(7))?;
    assert_eq!((net.parameters(), used.state().updates()), (twin.parameters(), 16));
    Ok(())
}

#[test]
fn early_stopping_keeps_the_first_weights_if_training_only_harms() -> Result<()> {
    let [training, validation] = [1.0, 0.0].map(|target| Dataset::from_pairs(&[([1.0], [target])]).unwrap());
    let mut net: Network = Network::layered(&[1, 1], 1)?;
    let (before, mut early) = (net.clone(), EarlyStopping::new(&validation, SquaredError, 3)?);
    let run = net.train_with(&training, &mut Adam::new(0.1)?, Stop::never(), &mut early)?;
    assert_eq!((run.epochs(), early.best()), (3, Some((0, before.error(&validation)?))));
    assert_eq!(net.parameters(), before.parameters());
    Ok(())
}

#[test]
fn a_softmax_over_one_unit_is_not_trained() -> Result<()> {
    let layers = [Layer::input("in", 2), Layer::output("out", 1).activation(Softmax)];
    let (mut net, data) = (Network::new(&Blueprint::chain(layers), 1)?, random_dataset::<f64>(4, 2, 1));
    let run = net.train(&data, &mut Adam::new(0.1)?.with_loss(CrossEntropy), Stop::error_below(0.1));
    assert_refused(run, &["\"out\"", "one unit", "Logistic"]);
    Ok(())
}

#[test]
fn a_step_factor_of_zero_holds_values_against_decay_and_bounds() -> Result<()> {
    let mut net: Network = Network::layered(&[3, 2], 1)?;
    net.set_parameters(&[-4.0; 8])?;
    let optimizer = GradientDescent::new(0.1, 0.9)?.with_decay(0.1)?.with_bounds(-1.0, 1.0)?;
    net.train(
        &random_dataset(4, 3, 2),
        &mut optimizer.with_bias_step_factor("output", 0.0)?,
        Stop::epochs(3),
    )?;
    assert_eq!(net.biases("output")?, [-4.0; 2]);
    assert!(net.weights("input", "output")?.amax() < 1.0);
    Ok(())
}
