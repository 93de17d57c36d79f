//! Sweeps, in memory and recorded.

use ravine::analysis::Summary;
use ravine::*;

use crate::support::{assert_refused, xor};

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
    assert_refused!(
        Sweep::new([0.3, -1.0, -2.0], 9, 5).run(xor_run),
        Error::Range { actual: -1.0, .. },
        "step size"
    );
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
    assert_refused!(
        Sweep::new([1.0, 2.0], 2, 5).recorded(&path).run(trial),
        Error::Format { .. },
        "other settings"
    );
    std::fs::write(&path, "my notes").unwrap();
    assert_refused!(sweep.recorded(&path).run(trial), Error::Format { .. }, "another kind of file");
    assert_eq!(std::fs::read(&path).unwrap(), b"my notes");
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn results_that_cannot_be_read_back_are_refused_at_the_first() -> Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let (folder, sweep, made) =
        (tempfile::tempdir().unwrap(), Sweep::new([0.1], 10_000, 5), AtomicUsize::new(0));
    let recorded = sweep.recorded(folder.path().join("record"));
    let json = recorded.run(|_, _| Ok(serde_json::json!({ "trial": made.fetch_add(1, Relaxed) })));
    assert_refused!(json, Error::Format { .. }, "JSON");
    assert!(made.into_inner() < 1_000, "at most one for each thread");
    assert_eq!(recorded.run(|_, seed| Ok(seed))?, sweep.run(|_, seed| Ok(seed))?, "and nothing was recorded");
    Ok(())
}
