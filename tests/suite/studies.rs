//! The tools for studying nets: tasks, sweeps, split units and figures.

use ravine::analysis::{Summary, angle};
use ravine::rand::SeedableRng;
use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset, xor};

#[test]
fn tasks_have_their_stated_form() -> Result<()> {
    let random = &mut Random::seed_from_u64(1);
    let all = tasks::random_pairs::<f64>(16, 4, random)?;
    assert!((0..16).all(|a| (0..a).all(|b| all.input(a) != all.input(b))));
    assert_refused(tasks::random_pairs::<f64>(17, 4, random), &["at most 16"]);
    assert_eq!(tasks::encoder::<f64>(3)?.target(1), [tasks::OFF, tasks::ON, tasks::OFF]);

    // With all weights 0 the output is 0.5, so each of the 55 targets is off by 0.4.
    let net: IterativeNet =
        IterativeNet::new(&Blueprint::layered(&[10, 5, 1]).init(Init::Uniform(0.0)), 11, 0)?;
    assert_close(&[net.error(&tasks::variable_delay(10)?)?], &[55.0 * 0.08], 1e-14);
    for track in (0..50).map(|_| tasks::Track::random(random)) {
        assert_eq!(tasks::riser_probability(&track.clean()) > 0.5, track.is_riser());
    }
    Ok(())
}

#[test]
fn a_summary_counts_failures_as_infinite() {
    assert_eq!(Summary::of([4.0, 1.0, 2.0, f64::NAN]).median(), 3.0);
    assert_eq!(Summary::of([Some(1.0), None]).median(), f64::INFINITY);
    assert_eq!(Summary::of([None::<f64>; 2]).to_string(), "all 2 failed");
    assert_close(&[angle(&[1.0, 0.0], &[2.0, 2.0]).unwrap()], &[45.0], 1e-14);
    assert_refused(angle(&[1.0], &[0.0]), &["length of a direction"]);
}

fn xor_run(&step_size: &f64, seed: u64) -> Result<Run> {
    Network::<f64>::layered(&[2, 3, 1], seed)?.train(
        &xor(),
        &mut GradientDescent::new(step_size, 0.9)?,
        Stop::error_below(0.01).or_epochs(400),
    )
}

#[test]
fn a_sweep_equals_its_runs_made_one_by_one() -> Result<()> {
    let sweep = Sweep::new([0.3, 1.0], 9, 5);
    let alone = |setting| (0..9).map(|run| xor_run(setting, sweep.seed_of(run))).collect::<Result<Vec<_>>>();
    assert_eq!(sweep.run(xor_run)?, [alone(&0.3)?, alone(&1.0)?]);
    assert_refused(Sweep::new([0.3, -1.0, -2.0], 9, 5).run(xor_run), &["step size", "-1"]);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_sweep_and_its_results_survive_serialising() -> Result<()> {
    let sweep = Sweep::new([0.3], 3, 5);
    let runs = sweep.run(xor_run)?;
    let all = (Summary::of(runs[0].iter().map(Run::epochs_to_solve)), sweep, runs);
    assert_eq!(all, serde_json::from_str(&serde_json::to_string(&all).unwrap()).unwrap());
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn a_recorded_sweep_resumes_from_wherever_it_was_cut() -> Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let (folder, sweep, made) =
        (tempfile::tempdir().unwrap(), Sweep::new([1.0, f64::INFINITY], 2, 5), AtomicUsize::new(0));
    let (path, trial) = (folder.path().join("record"), |&setting: &f64, seed: u64| {
        made.fetch_add(1, Relaxed);
        Ok(setting / seed as f64)
    });
    let expected = sweep.run(trial)?;
    assert_eq!(sweep.recorded(&path).run(trial)?, expected);
    let whole = std::fs::read(&path).unwrap();
    for cut in 0..=whole.len() {
        std::fs::write(&path, &whole[..cut]).unwrap();
        made.store(0, Relaxed);
        assert_eq!(
            [sweep.recorded(&path).run(trial)?, sweep.recorded(&path).run(trial)?],
            [&expected[..], &expected[..]]
        );
        // The header and each whole entry end in a zero.
        assert_eq!(
            made.load(Relaxed),
            4 - whole[..cut].iter().filter(|&&byte| byte == 0).count().saturating_sub(1)
        );
    }
    assert_refused(Sweep::new([1.0, 2.0], 2, 5).recorded(&path).run(trial), &["other settings"]);
    std::fs::write(&path, "my notes").unwrap();
    assert_refused(sweep.recorded(&path).run(trial), &["another kind of file"]);
    assert_eq!(std::fs::read(&path).unwrap(), b"my notes");
    Ok(())
}

#[test]
fn a_net_split_in_mid_run_goes_on_as_the_whole_one_does() -> Result<()> {
    let skip = Connection::new("hidden1", "output").wiring(Wiring::Random(0.5));
    let mut net = Network::new(&Blueprint::layered(&[3, 4, 5, 2]).connection(skip), 1)?;
    let (data, mut optimizer) =
        (random_dataset::<f64>(6, 3, 2), GradientDescent::new(0.3, 0.9)?.with_decay(0.001)?);
    net.train(&data, &mut optimizer, Stop::epochs(10))?;
    let (mut split, mut split_optimizer) = optimizer.split_units(&net, "hidden1", 3)?;
    net.train(&data, &mut optimizer, Stop::epochs(50))?;
    split.train(&data, &mut split_optimizer, Stop::epochs(50))?;
    assert_close(split.predict_dataset(&data)?.as_slice(), net.predict_dataset(&data)?.as_slice(), 1e-12);
    assert_refused(net.split_units("output", 2), &["not hidden"]);
    assert_refused(net.split_units("hidden1", usize::MAX), &["at most"]);
    Ok(())
}

#[cfg(feature = "plot")]
#[test]
fn names_stay_text_in_figures() -> Result<()> {
    use ravine::plot::{Chart, Panels};
    let name = "</text><script>alert(\"&\")</script>\u{1}";
    let panels = Panels::new(name, name, name).panel(name, &nalgebra::dmatrix![1.0, -2.0]);
    let chart = Chart::new(name, name, name).line(name, [(1.0, 1.0)]).mark(name, (1.0, 1.0));
    for figure in [panels.hinton()?, panels.activity()?, chart.figure()?, chart.logarithmic().figure()?] {
        assert!(
            figure.svg().contains("&lt;script&gt;")
                && !figure.svg().contains("<script")
                && !figure.svg().contains('\u{1}')
        );
    }
    assert_refused(Chart::new("", "", "").figure(), &["points"]);
    assert_refused(Chart::new("", "", "").line("loss", [(0.0, f64::NAN)]).figure(), &["\"loss\"", "NaN"]);
    assert_refused(Chart::new("", "", "").line("loss", [(-1e301, 0.0)]).figure(), &["\"loss\"", "to 1e300"]);
    assert_refused(Panels::new("", "", "").hinton(), &["values"]);
    Ok(())
}

#[cfg(feature = "plot")]
#[test]
fn a_plateau_on_a_logarithmic_chart_has_labels() -> Result<()> {
    let chart = ravine::plot::Chart::new("", "", "").line("", [(0.0, 0.5009), (9.0, 0.5001)]);
    assert!(chart.logarithmic().figure()?.svg().contains("0.5004"));
    Ok(())
}

#[test]
fn a_split_that_would_not_be_exact_is_refused() -> Result<()> {
    let (net, plain): (Network, _) = (Network::layered(&[2, 3, 1], 1)?, GradientDescent::new(0.1, 0.9)?);
    for optimizer in [plain.clone().with_clipping(1.0)?, plain.clone().with_bounds(-1.0, 1.0)?] {
        assert_refused(optimizer.split_units(&net, "hidden", 2), &["clipping, bounds"]);
    }
    let layers = [Layer::input("in", 2), Layer::hidden("mid", 3).dropout(0.5), Layer::output("out", 1)];
    assert_refused(plain.split_units(&Network::new(&Blueprint::chain(layers), 1)?, "mid", 2), &["dropout"]);
    Ok(())
}
