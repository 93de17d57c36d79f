//! Lens's weight files, and what the recorded runs do not reach.

use proptest::prelude::*;
use ravine::lens::GroupType::{Elman, InIntegr, Input, Output, StandardCrit, Unbiased};
use ravine::lens::{
    Algorithm, ExampleSetMode, GroupType, Lens, LensExamples, LensWeights, NetType, Settings,
};
use ravine::training::Source;
use ravine::*;

use crate::formats::gzip;
use crate::lens_runs::recorded;
use crate::support::{assert_close, assert_refused, logistic, seeded};

fn binary(words: &[u32], values: &[f32]) -> Vec<u8> {
    words
        .iter()
        .copied()
        .chain(values.iter().map(|value| value.to_bits()))
        .flat_map(u32::to_be_bytes)
        .collect()
}

#[test]
fn every_form_of_weight_file_is_read() -> Result<()> {
    for file in [
        binary(&[0x5555_5556, 2, 1, 7], &[0.5, -2.0]),
        binary(&[0x5555_5556, 2, 3, 7], &[0.5, 0.0, 1.0, -2.0, 0.0, 1.0]),
        binary(&[0x5555_5555, 2, 8], &[0.5, 0.0, -2.0, 0.0]),
        "1431655766\n2\n2\n7\n0.5 0\n-2 1e-07\n".into(),
        "\u{feff}# old\r\n2\r\n.5\r\n-2".into(),
        "-2 2 5e-1 0 -2 0".into(),
    ] {
        assert_eq!(
            [LensWeights::read(&file[..])?.weights(), LensWeights::read(&gzip(&file)[..])?.weights()],
            [[0.5, -2.0]; 2]
        );
    }
    for (file, words) in [
        (binary(&[0x5555_5556, u32::MAX, 3, 0], &[1.0]), "4294967295 links"),
        (binary(&[0x5555_5556, 1, 0, 0], &[]), "1 to 3"),
        (binary(&[0x5555_5556, 1], &[]), "header"),
        (binary(&[0x5555_5556, 2, 1, 0], &[1.0, f32::NAN]), "link 1"),
        ("1 0.5 0.5".into(), "2 values"),
        ("2\n0.5\n0,5".into(), "line 3"),
        ("".into(), "the end of the file"),
    ] {
        assert_refused!(LensWeights::read(&file[..]), Error::Format { .. }, words);
    }
    let mut other = Network::<f32>::layered(&[6, 4], 1)?;
    assert_refused!(
        recorded("wiring")?.weights("before")?.load_into(&mut other),
        Error::Size { expected: 28, actual: 58, .. }
    );
    Ok(())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_damaged_weight_file_is_refused_or_whole(is_text: bool, at in 0..24_usize, cut in 0..5_usize, damage in prop::collection::vec(any::<u8>(), 0..5)) {
        let mut file = if is_text { "1431655766 2 1 7 0.5 -2.25 \n".into() } else { binary(&[0x5555_5556, 3, 1, 7], &[0.5; 3]) };
        file.splice(at..at + cut, damage);
        if let Ok(weights) = LensWeights::read(&file[..]) {
            prop_assert!(weights.weights().iter().filter(|weight| weight.is_finite()).count() == weights.link_count());
        }
    }
}

#[test]
fn what_we_write_is_what_lens_wrote_and_a_run_goes_on_from_it() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, read) = (folder.path().join("ours.wt"), |path: &_| std::fs::read(path).unwrap());
    let run = recorded("wiring")?;
    LensWeights::of(&*run.net::<f32>("before")?, None)?.save(&path)?;
    assert_eq!(read(path.as_path()), read(&run.folder.join("before.wt")));

    let run = recorded("decay_delta_bar_delta")?;
    let (lens, cases) = (&run.lens, run.lens.cases::<f32>(&run.examples)?);
    let (mut net, mut optimizer) = (run.net("before")?, lens.optimizer()?);
    lens.train(&mut net, &cases, &mut optimizer, 20)?;
    LensWeights::of(&net, Some(&optimizer))?.save_text(&path)?;
    let numbers = |path| {
        String::from_utf8(read(path))
            .unwrap()
            .split_whitespace()
            .map(|word| word.parse().unwrap())
            .collect::<Vec<f64>>()
    };
    assert_close(&numbers(&path), &numbers(&run.folder.join("after-text.wt")), 1e-4);

    let zipped = path.with_extension("wt.gz");
    LensWeights::of(&net, Some(&optimizer))?.save(&zipped)?;
    let (saved, mut again, mut resumed) = (LensWeights::open(&zipped)?, lens.network()?, lens.optimizer()?);
    saved.load_into(&mut again).and(saved.resume(&again, &mut resumed))?;
    lens.train(&mut net, &cases, &mut optimizer, 5).and(lens.train(&mut again, &cases, &mut resumed, 5))?;
    assert_close(&again.parameters(), &net.parameters(), 1e-6);
    assert_eq!((&read(&zipped)[..2], resumed.updates()), (&[0x1f, 0x8b][..], 25));
    assert_refused!(saved.resume(&again, &mut *Adam::new(0.1)?), Error::Unsupported { .. }, "momentum");
    Ok(())
}

fn small(settings: Settings) -> Lens {
    Lens::new(settings)
        .add_group("in", 2, &[Input])
        .add_group("out", 1, &[Output, Unbiased])
        .connect_groups(&["in", "out"])
}

#[test]
fn biases_that_are_connected_late_keep_their_place_in_a_file() -> Result<()> {
    let late = Connection::new("bias", "out").init(Init::Around { mean: -2.0, range: 0.0 }).frozen();
    let net = small(Settings::default()).connection(late).network::<f32>()?;
    let mut net = Network::<f32>::from_bytes(&net.to_bytes())?;
    assert_eq!(net.biases("out")?, [-2.0]);
    LensWeights::read(&b"3 1 2 3"[..])?.load_into(&mut net)?;
    net.train(
        Dataset::from_pairs(&[([0.0, 0.0], [0.0])])?,
        &mut GradientDescent::new(1.0, 0.0)?,
        Stop::epochs(1),
    )?;
    assert_eq!(net.parameters(), [1.0, 2.0, 3.0]);
    let mut bare = small(Settings::default()).network::<f32>()?;
    assert_eq!(bare.parameter_count(), 2);
    assert_refused!(bare.set_biases("out", &[1.0]), Error::Layer { .. }, "no biases");
    Ok(())
}

#[test]
fn a_change_of_settings_keeps_the_velocities() -> Result<()> {
    let mut lens = small(Settings { algorithm: Algorithm::Steepest, ..Settings::default() });
    let cases = lens.cases::<f64>(&LensExamples::read(&b"I:1 0 T:1;"[..])?)?;
    let (mut net, mut optimizer) = (lens.network()?, lens.optimizer()?);
    let before = net.parameters()[0];
    lens.train(&mut net, &cases, &mut optimizer, 1)?;
    let (after, settings) = (net.parameters()[0], lens.settings.clone());
    lens.settings =
        Settings { algorithm: Algorithm::DeltaBarDelta, learning_rate: 1e-20, weight_decay: 0.1, ..settings };
    lens.train(&mut net, &cases, &mut optimizer, 1)?;
    assert_close(&net.parameters()[..1], &[0.9 * after + 0.9 * (after - before)], 1e-12);
    lens.settings.pseudo_example_freq = true;
    let stale = small(Settings::default()).cases(&LensExamples::read(&b"freq:2 I:1 0 T:1;"[..])?)?;
    assert_refused!(lens.test(&net, &stale), Error::Unsupported { .. }, "pseudo_example_freq");
    Ok(())
}

#[test]
fn batches_run_on_past_the_end() -> Result<()> {
    // Each case adds its own digit to the error of a net that answers 0.
    let examples = LensExamples::read(&b"freq:0 T:1; freq:1 T:10; freq:3 T:100;"[..])?;
    let errors = |example_set_mode, batch_size, batches: u64| -> Result<Vec<f64>> {
        let lens =
            Lens::new(Settings { example_set_mode, batch_size, rand_range: 0.0, ..Settings::default() });
        let lens = lens
            .add_group("in", 1, &[Input])
            .add_group("out", 1, &[Output, GroupType::Linear])
            .connect_groups(&["in", "out"]);
        let (net, cases) = (lens.network::<f64>()?, lens.cases(&examples)?);
        let mut source = lens.prepare(&cases, &mut lens.optimizer()?, 1)?.0;
        (0..batches)
            .map(|batch| {
                source.start_epoch(batch).and_then(|_| net.error_with(&lens.loss()?, source.block(0)))
            })
            .collect()
    };
    assert_eq!(errors(ExampleSetMode::Ordered, 2, 3)?, [101.0, 10_001.0, 10_100.0]);
    let permuted = errors(ExampleSetMode::Permuted, 1, 30)?;
    assert!(
        permuted.chunks(3).all(|round| round.iter().sum::<f64>() == 10_101.0)
            && permuted.chunks(3).any(|round| *round != permuted[..3])
    );
    let share = |mode, error| {
        Ok::<_, Error>(errors(mode, 1, 2_000)?.iter().filter(|&&own| own == error).count() as f64 / 2e3)
    };
    assert_close(
        &[share(ExampleSetMode::Randomized, 1.0)?, share(ExampleSetMode::Probabilistic, 100.0)?],
        &[1.0 / 3.0, 0.25],
        0.04,
    );
    Ok(())
}

#[test]
fn times_from_code_replace_only_those_of_the_set() -> Result<()> {
    let lens = small(Settings {
        net_type: NetType::Continuous,
        intervals: 9,
        ticks: 2,
        test_group_crit: 0.99,
        ..Settings::default()
    });
    let examples = LensExamples::read(&b"max:1; I:1 T:1; [min:2] I:1 T:1;"[..])?
        .with_max_time(4.0)?
        .with_min_time(3.0)?;
    let responses =
        lens.test(&lens.iterative_net::<f32>()?, &lens.cases(&examples.with_grace_time(2.0)?)?)?;
    assert_eq!(
        Vec::from_iter(responses.each().iter().map(|own| (own.ticks, own.error > 0.0))),
        [(6, true), (4, false)]
    );
    Ok(())
}

#[test]
fn the_group_criterion_ends_a_run_only_where_lens_has_one() -> Result<()> {
    for (types, is_solved) in [(&[Output][..], false), (&[Output, StandardCrit], true)] {
        let lens = Lens::new(Settings { train_group_crit: 0.2, ..Settings::default() });
        let lens =
            lens.add_group("in", 1, &[Input]).add_group("out", 1, types).connect_groups(&["in", "out"]);
        let cases = lens.cases::<f32>(&LensExamples::read(&b"I:1 T:1;"[..])?)?;
        assert_eq!(lens.train(&mut lens.network()?, &cases, &mut lens.optimizer()?, 99)?.solved(), is_solved);
    }
    Ok(())
}

#[test]
fn what_would_run_otherwise_than_in_lens_is_refused() {
    let base = || small(Settings::default());
    for (lens, words) in [
        (base().connect_groups(&["out", "out"]), "order of the groups"),
        (base().add_group("late", 1, &[Elman]).elman_connect("out", "late"), "before it"),
        (base().elman_connect("out", "in"), "type Elman"),
        (base().add_group("slow", 1, &[InIntegr]), "continuous"),
        (base().add_group("both", 1, &[Input, Output]), "no other type"),
        (base().add_group("two", 1, &[GroupType::Tanh, GroupType::Linear]), "exclude"),
        (base().connect_groups(&["in", "otu"]), "otu"),
    ] {
        assert_refused!(lens.iterative_net::<f32>(), _, words);
    }
    assert_refused!(
        small(Settings { intervals: 2, ..Settings::default() }).network::<f32>(),
        _,
        "iterative_net"
    );
}

#[test]
fn one_case_moves_a_net_without_biases_by_the_learning_rate() -> Result<()> {
    let lens = small(Settings { algorithm: Algorithm::Steepest, rand_range: 0.0, ..Settings::default() });
    let (mut net, cases) = (lens.network::<f64>()?, lens.cases(&LensExamples::read(&b"I:1 0 T:1;"[..])?)?);
    lens.train(&mut net, &cases, &mut lens.optimizer()?, 2)?;
    assert_close(&net.parameters(), &[0.05 + 0.1 * (1.0 - logistic(0.05)), 0.0], 1e-12);
    Ok(())
}

#[test]
fn an_event_without_targets_ends_at_its_least_time_in_training_too() -> Result<()> {
    let lens = small(Settings {
        net_type: NetType::Continuous,
        intervals: 4,
        ticks: 5,
        test_group_crit: 0.0,
        ..Settings::default()
    });
    let cases = lens.cases::<f64>(&LensExamples::read(&b"max:2; 2 I:1 T:- I:0 T:1;"[..])?)?;
    let (mut net, mut optimizer) = (lens.iterative_net()?, lens.optimizer()?);
    let responses = lens.test(&net, &cases)?;
    assert_eq!(
        (responses.each()[0].ticks, lens.train(&mut net, &cases, &mut optimizer, 1)?.error()),
        (11, responses.error())
    );
    Ok(())
}

#[test]
fn the_place_in_the_examples_outlasts_a_stop_a_new_batch_size_and_a_checkpoint() -> Result<()> {
    let settings = Settings {
        batch_size: 1,
        criterion: 2.0,
        learning_rate: 1e-20,
        rand_range: 0.0,
        ..Settings::default()
    };
    let mut lens = Lens::new(settings)
        .add_group("in", 1, &[Input])
        .add_group("out", 1, &[Output, GroupType::Linear])
        .connect_groups(&["in", "out"]);
    let cases = lens.cases::<f64>(&LensExamples::read(&b"T:1; T:10; T:100; T:1000;"[..])?)?;
    let (mut net, mut optimizer, mut resumed) = (lens.network()?, lens.optimizer()?, lens.optimizer()?);
    assert_eq!(lens.train(&mut net, &cases, &mut optimizer, 9)?.epochs(), 1);
    resumed.resume_from_bytes(&net, &optimizer.with_ticks_back(1)?.checkpoint_bytes(&net)?)?;
    (lens.settings.batch_size, lens.settings.criterion) = (2, 0.0);
    assert_eq!(lens.train(&mut net, &cases, &mut resumed, 1)?.error(), 10_100.0);
    Ok(())
}
