//! Nets that train or answer together do just what each would alone.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;
use ravine::compute::Workspace;
use ravine::extend::{
    Activation, ActivationKind, BackPropagation, Setting, Update, UpdateRule, View, ViewMut,
};
use ravine::nets::Kind;
use ravine::rand::{RngExt, SeedableRng};
use ravine::training::{Averaging, Cases, DesiredStates, Generator, Learner, Schedule, Source};
use ravine::*;

use crate::support::{assert_refused, at_every_level, levels, seeded, uniform, xor};

/// It has a field, a setting and a memory, reads the update's number, and works row by row.
struct Fading(f64);

impl<T: Real> UpdateRule<T> for Fading {
    fn update(
        &self,
        Update { mut weights, gradient, steps, memory: [mut last, ..], settings, number, .. }: Update<T>,
    ) {
        let pace = T::of(self.0 / (1.0 + settings[0] * number as f64));
        for row in 0..gradient.rows() {
            for (at, (weight, last)) in weights.row_mut(row).iter_mut().zip(last.row_mut(row)).enumerate() {
                *weight -= pace
                    * steps.row(row)[at]
                    * (gradient.row(row)[at] + std::mem::replace(last, gradient.row(row)[at]));
            }
        }
    }

    fn memory(&self) -> usize {
        1
    }

    fn settings(&self) -> &[Setting] {
        const { &[Setting { name: "fading", default: 0.01, range: 0.0..1.0 }] }
    }
}

/// The choices that all the nets of a trial have in common.
#[derive(Clone, Copy, Debug)]
struct Design {
    sizes: [usize; 3],
    cases: usize,
    /// One bit for each feature.
    flags: u32,
    rule: u8,
    source: u8,
}

impl Design {
    fn has(&self, flag: u32) -> bool {
        self.flags >> flag & 1 == 1
    }

    fn blueprint(&self, is_iterative: bool) -> Blueprint {
        let [inputs, hidden, outputs] = self.sizes;
        let integration = [Integration::None, Integration::State, Integration::TotalInput]
            [usize::from(is_iterative) * self.cases % 3];
        let layer = Layer::hidden("hidden", hidden).integration(integration);
        let layer = if self.has(0) && self.rule != 4 { layer.activation(Tanh) } else { layer };
        let layers = [
            Layer::input("a", 1),
            Layer::input("b", inputs),
            layer,
            Layer::output("out", outputs),
            Layer::output("more", 1),
        ];
        let up = Connection::new("b", "hidden").wiring(if self.has(1) {
            Wiring::Random(0.8)
        } else {
            Wiring::Full
        });
        let skip = Connection::new("a", "out");
        let all = Blueprint::new(layers)
            .init(Init::Uniform(1.0))
            .connection(up)
            .connect("hidden", "out")
            .connect("hidden", "more");
        let all = all.connection(if self.has(2) { skip.frozen() } else { skip });
        let within = Connection::new("hidden", "hidden");
        if is_iterative { all.connection(if self.has(3) { within.symmetric() } else { within }) } else { all }
    }

    fn dataset<T: Real>(&self, seed: u64, is_iterative: bool) -> Result<Dataset<T>> {
        let (inputs, outputs) = (self.sizes[0] + 1, self.sizes[2] + 1);
        let data = if is_iterative && self.has(4) {
            let values = |len, seed| uniform::<T>(1, len, seed).as_slice().to_vec();
            let event =
                |at: u64| Event::new(values(inputs, seed ^ at)).target(values(outputs, !seed ^ at)).ticks(2);
            Dataset::from_sequences(
                &(0..self.cases as u64)
                    .map(|case| (0..2 + case % 2).map(|at| event(4 * case + at)).collect::<Vec<_>>())
                    .collect::<Vec<_>>(),
            )?
        } else {
            Dataset::new(uniform(self.cases, inputs, seed), uniform(self.cases, outputs, !seed))?
        };
        if self.has(5) && seed.is_multiple_of(3) {
            data.with_weights(uniform(self.cases, 1, seed).as_slice())
        } else {
            Ok(data)
        }
    }

    fn optimizer<T: Real>(&self, random: &mut Random, is_iterative: bool) -> Result<Learner<T>> {
        let step = random.random_range(0.01..0.2) / self.cases as f64;
        let own = if self.has(6) { random.random_range(0.0..0.9) } else { 0.5 };
        let mut learner = match self.rule {
            0 => Adam::new(step)?.with_decay(own)?.into_any(),
            1 => Rprop::new(step)?.with_loss(Radius::new(SquaredError, 0.1, 0.0)?).into_any(),
            2 => DeltaBarDelta::new(step, own)?.with_loss(CrossEntropy).into_any(),
            3 => Learner::from_rules(BackPropagation(SquaredError), Fading(own), step)?.into_any(),
            4 if !is_iterative => {
                DesiredStatePropagation::new(step, own)?.with_form(DesiredStates::Slope).into_any()
            }
            _ => GradientDescent::new(step, own)?.with_decay(own / 100.0)?.into_any(),
        };
        learner = if self.has(7) { learner.with_fan_in_steps().with_bounds(-0.9, 0.9)? } else { learner };
        learner = if self.has(8) { learner.with_averaging(Averaging::Cases) } else { learner };
        let schedule = if self.has(9) && random.random() {
            Schedule::Steps { every: 5, factor: 0.9 }
        } else {
            Schedule::Constant
        };
        learner.with_schedule(schedule)?.with_gain_step(if random.random() { step } else { 0.0 })
    }

    /// Trains them all twice, and compares each with a copy that is trained alone.
    fn check<T: Real, K: Kind + Clone>(
        self,
        build: impl Fn(u64) -> Result<Net<T, K>>,
        is_iterative: bool,
    ) -> Result<()> {
        let data = (0..37).map(|seed| self.dataset::<T>(seed, is_iterative)).collect::<Result<Vec<_>>>()?;
        let trainee = |seed: usize| {
            let (random, data) = (&mut Random::seed_from_u64(seed as u64), &data[seed]);
            let source: Box<dyn Source<T> + Send> = match self.source {
                0 => Box::new(data.blocks(3).shuffled(seed as u64)),
                1 => Box::new(Generator::new(seed as u64, move |random| {
                    self.dataset(random.random(), is_iterative)
                })),
                _ => Box::new(data),
            };
            let net = build(seed as u64)?;
            let stop = Stop::error_below(net.error(data)? * random.random_range(0.4..1.0))
                .or_epochs(random.random_range(0..50));
            Ok(Trainee::new(net, source, self.optimizer(random, is_iterative)?, stop))
        };
        let [mut together, mut alone] =
            [(); 2].map(|()| (0..data.len()).map(trainee).collect::<Result<Vec<_>>>().unwrap());
        for _ in 0..2 {
            let runs = Trainee::train_all(&mut together);
            for ((own, other), run) in alone.iter_mut().zip(&together).zip(runs) {
                let expected = own.net.train(&mut own.cases, &mut own.optimizer, own.stop);
                assert_eq!(
                    format!("{run:?} {:?}", other.optimizer),
                    format!("{expected:?} {:?}", own.optimizer)
                );
                assert_eq!(other.net.parameters(), own.net.parameters());
                assert_eq!(other.net.error(&data[0])?, own.net.error(&data[0])?);
            }
        }

        let group = Group::new(together.into_iter().map(|trainee| trainee.net))?;
        let inputs = uniform::<T>(alone.len(), self.sizes[0] + 1, 1);
        let (first, each) =
            (group.predict(inputs.row(0).transpose().as_slice())?, group.predict_each(&inputs)?);
        let (all, errors) = (group.predict_batch(&inputs)?, group.errors(&CrossEntropy, &data[0])?);
        for (at, Trainee { net, .. }) in alone.iter().enumerate() {
            let expected = net.predict_batch(&inputs)?;
            assert!(
                all[at] == expected && first.row(at) == expected.row(0) && each.row(at) == expected.row(at)
            );
            assert_eq!(errors[at], net.error_with(&CrossEntropy, &data[0])?);
        }
        Ok(())
    }

    fn check_in<T: Real>(self) -> Result<()> {
        if self.has(10) {
            self.check(|seed| IterativeNet::<T>::new(&self.blueprint(true), 3, seed), true)
        } else {
            self.check(|seed| Network::<T>::new(&self.blueprint(false), seed), false)
        }
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn each_has_the_bits_that_it_has_alone(
        sizes in (1..5_usize, 1..7_usize, prop_oneof![4 => 1..5_usize, 1 => 17..20_usize]),
        cases in prop_oneof![9 => 1..9_usize, 1 => 125..130_usize],
        (flags, rule, source, level) in (any::<u32>(), 0..7_u8, 0..4_u8, levels()),
    ) {
        let design = Design { sizes: sizes.into(), cases, flags, rule, source };
        Workspace::at_level(level).install(|| if design.has(11) { design.check_in::<f32>() } else { design.check_in::<f64>() }).unwrap();
    }
}

#[cfg(feature = "threads")]
#[test]
fn lanes_are_used_and_refilled() -> Result<()> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl UpdateRule<f32> for Counted {
        fn update(&self, _: Update<f32>) {
            CALLS.fetch_add(1, Relaxed);
        }

        fn reads_number(&self) -> bool {
            false
        }
    }
    // Without refilling, each long run would hold up all the lanes.
    let trainee = |seed: u64| {
        let learner = Learner::from_rules(BackPropagation(SquaredError), Counted, 0.1)?;
        Ok(Trainee::new(
            Network::layered(&[2, 4, 1], seed)?,
            xor(),
            learner,
            Stop::epochs([470, 30, 30, 30][seed as usize % 4]),
        ))
    };
    let mut all = (0..400).map(trainee).collect::<Result<Vec<_>>>()?;
    rayon_core::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap()
        .install(|| Trainee::train_all(&mut all));
    let updates: u64 = all.iter().map(|trainee| trainee.optimizer.updates()).sum();
    let lanes = [(compute::SimdLevel::Avx512, 16), (compute::SimdLevel::Avx2, 8)]
        .into_iter()
        .find(|own| own.0 == compute::SimdLevel::current());
    assert_eq!(updates, 56_000);
    assert!(CALLS.load(Relaxed) < 2 * 56_000 / lanes.map_or(4, |own| own.1), "{CALLS:?}");
    Ok(())
}

/// After ten epochs it fails, or gives cases of another number, width or range.
struct Fickle(Dataset, u64);

impl Source for Fickle {
    fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
        let sized =
            |cases, inputs, scale| Dataset::new(uniform(cases, inputs, 1), uniform(cases, 1, 2) * scale);
        match (epoch, self.1) {
            (10, 0) => self.0 = sized(0, 2, 1.0)?,
            (10, 1) => self.0 = sized(3, 2, 1.0)?,
            (10, 2) => self.0 = sized(4, 3, 1.0)?,
            (10, 3) => self.0 = sized(4, 2, 2.0)?,
            _ => {}
        }
        Ok(if (epoch, self.1) == (10, 4) { 3 } else { 2 })
    }

    fn block(&self, _: usize) -> Cases<'_> {
        self.0.cases()
    }
}

#[test]
fn one_that_fails_does_not_touch_the_others() -> Result<()> {
    // Linear outputs can diverge, and the others have a range.
    for (output, failing) in [(Layer::output("out", 1).activation(Linear), 5), (Layer::output("out", 1), 3)] {
        let blueprint =
            Blueprint::chain([Layer::input("in", 2), Layer::hidden("mid", 3).activation(Linear), output]);
        let trainee = |seed: u64| {
            let schedule = Schedule::Cosine { warm_up: 50, updates: 500 };
            let optimizer = GradientDescent::new(if seed % 9 == 5 { 200.0 } else { 0.02 }, 0.9)?
                .with_schedule(schedule)?;
            Ok(Trainee::new(
                Network::new(&blueprint, seed)?,
                Fickle(xor(), seed % 9),
                optimizer,
                Stop::epochs(30),
            ))
        };
        let mut all = (0..45).map(trainee).collect::<Result<Vec<_>>>()?;
        for (seed, run) in Trainee::train_all(&mut all).into_iter().enumerate() {
            let Trainee { mut net, cases, mut optimizer, stop, .. } = trainee(seed as u64)?;
            let expected = net.train(cases, &mut optimizer, stop);
            assert_eq!(
                format!("{run:?} {:?}", all[seed].net.parameters()),
                format!("{expected:?} {:?}", net.parameters())
            );
            assert_eq!(run.is_err(), [0, 2, failing].contains(&(seed % 9)), "{seed}");
        }
    }
    Ok(())
}

#[test]
fn an_activation_that_claims_a_built_in_kind_keeps_its_own_formula() -> Result<()> {
    struct Steeper;
    impl<T: Real> Activation<T> for Steeper {
        fn kind(&self) -> ActivationKind {
            ActivationKind::Logistic
        }

        fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
            lanewise!(write = [y], read = [x], { y = (2.0 * x).logistic() });
        }

        fn backward(&self, _: View<T>, _: View<T>, _: ViewMut<T>) {}
    }
    let prepare = |(): &(), seed: u64| {
        let output = if seed.is_multiple_of(2) {
            Layer::output("out", 1).activation(Steeper)
        } else {
            Layer::output("out", 1)
        };
        let net: Network = Network::new(&Blueprint::chain([Layer::input("in", 2), output]), seed)?;
        Ok(Trainee::new(net, xor(), GradientDescent::new(0.1, 0.5)?, Stop::epochs(50)))
    };
    let sweep = Sweep::new([()], 40, 1);
    let alone = sweep.run(|(), seed| {
        prepare(&(), seed).and_then(|mut own| own.net.train(own.cases, &mut own.optimizer, own.stop))
    })?;
    assert_eq!(sweep.train(prepare, |_, run| run)?, alone);
    Ok(())
}

#[test]
fn a_sweep_trains_as_it_runs() -> Result<()> {
    let (sweep, stop) = (Sweep::new([2, 4, 3], 21, 5), Stop::error_below(0.05).or_epochs(400));
    let prepare = |&hidden: &usize, seed| {
        Ok(Trainee::new(
            Network::<f32>::layered(&[2, hidden, 1], seed)?,
            xor(),
            GradientDescent::new(0.5, 0.9)?,
            stop,
        ))
    };
    let alone = sweep.run(|hidden, seed| {
        prepare(hidden, seed).and_then(|mut own| own.net.train(own.cases, &mut own.optimizer, stop))
    })?;
    assert_eq!(sweep.train(prepare, |_, run| run)?, alone);
    assert_refused!(Sweep::new([2, 0], 30, 1).train(prepare, |_, run| run), Error::Empty { .. });
    #[cfg(feature = "formats")]
    {
        let folder = tempfile::tempdir().unwrap();
        let recorded = sweep.recorded(folder.path().join("record"));
        assert!(recorded.train(|&hidden, seed| prepare(&(hidden % 3), seed), |_, run| run).is_err());
        let resumed = recorded
            .train(|hidden, seed| prepare(&if *hidden == 2 { 0 } else { *hidden }, seed), |_, run| run)?;
        assert_eq!([&resumed[0], &resumed[2]], [&alone[0], &alone[2]]);
    }
    Ok(())
}

#[test]
fn a_group_follows_new_parameters_and_refuses_what_does_not_fit() -> Result<()> {
    let nets = |hidden: fn(u64) -> usize| {
        (0..20).map(move |seed| Network::<f32>::layered(&[2, hidden(seed), 1], seed).unwrap())
    };
    for mut group in [Group::new(nets(|_| 3))?, Group::new(nets(|seed| 3 + seed as usize % 2))?] {
        group.set_parameters(2, &group.nets()[8].parameters())?;
        at_every_level(|| {
            let answers = group.predict(&[1., 0.])?;
            assert_eq!([answers[2], answers[3]], [answers[8], group.nets()[3].predict(&[1., 0.])?[0]]);
            Ok::<_, Error>(())
        })?;
        assert_refused!(group.set_parameters(20, &[0.; 13]), Error::Range { .. });
        assert_refused!(group.predict(&[1., f32::NAN]), Error::NotFinite { .. });
        assert_refused!(group.predict(&[1.]), Error::Size { .. });
        assert_refused!(group.predict_each(&uniform(3, 2, 1)), Error::Size { .. }, "one per net");
        assert_refused!(
            group.errors(&CrossEntropy, &Dataset::from_pairs(&[([0., 0.], [2.])])?),
            Error::Range { .. }
        );
    }
    assert_refused!(Group::<f32>::new([]), Error::Empty { .. });
    assert_refused!(
        Group::<f32>::new([Network::layered(&[2, 1], 0)?, Network::layered(&[3, 1], 0)?]),
        Error::Size { .. },
        "net 1"
    );
    Ok(())
}

#[test]
fn an_interrupt_ends_every_run_and_leaves_each_whole() -> Result<()> {
    struct Raises<'a>(&'a Dataset<f32>, &'a compute::Interrupt);
    impl training::Source<f32> for Raises<'_> {
        fn start_epoch(&mut self, epoch: u64) -> Result<usize> {
            (epoch == 500).then(|| self.1.raise());
            Ok(1)
        }

        fn block(&self, _: usize) -> training::Cases<'_, f32> {
            self.0.cases()
        }
    }
    let (data, interrupt) = (tasks::encoder(4)?, compute::Interrupt::default());
    let start = |seed| Ok::<_, Error>((Network::layered(&[4, 2, 4], seed)?, GradientDescent::new(0.5, 0.9)?));
    let trainee = |seed| {
        start(seed)
            .map(|(net, optimizer)| Trainee::new(net, Raises(&data, &interrupt), optimizer, Stop::never()))
    };
    let mut all = (0..40).map(trainee).collect::<Result<Vec<_>>>()?;
    assert!(
        interrupt
            .watch(|| Trainee::train_all(&mut all))
            .iter()
            .all(|run| matches!(run, Err(Error::Interrupted)))
    );
    for (seed, Trainee { net, optimizer, .. }) in (0..).zip(&all) {
        let (mut alone, mut own) = start(seed)?;
        alone.train(&data, &mut own, Stop::epochs(optimizer.updates() as usize))?;
        assert_eq!(net.parameters(), alone.parameters());
    }
    Ok(())
}
