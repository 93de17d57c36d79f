//! Real MPI jobs. Without arguments this program starts them, and with a scenario's name it is one of their ranks.

mod mpirun;
mod unbuffered;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use mpirun::mpirun;
use ravine::cluster::Cluster;
use ravine::nalgebra::DMatrix;
use ravine::training::{Averaging, Observer, Outcome, Progress};
use ravine::*;

const CASES: usize = 41;

/// Unequal shares. Of three ranks, the middle one has nothing.
fn shares(ranks: usize) -> Vec<Vec<usize>> {
    let ends = [&[0, CASES][..], &[0, 29, CASES], &[0, 13, 13, CASES]][ranks - 1];
    ends.windows(2).map(|pair| (pair[0]..pair[1]).collect()).collect()
}

fn raw_inputs() -> DMatrix<f64> {
    DMatrix::from_fn(CASES, 4, |case, unit| {
        if unit == 3 { 0.1 } else { 100.0 + 30.0 * ((case * (unit + 2)) as f64).sin() }
    })
}

fn dataset(inputs: DMatrix<f64>, cases: &[usize]) -> Option<Dataset> {
    Dataset::new(inputs, DMatrix::from_fn(cases.len(), 2, |row, unit| ((cases[row] + unit) % 3) as f64 / 2.0))
        .ok()
}

fn own_cases(cluster: &Cluster) -> Result<Option<Dataset>> {
    let cases = &shares(cluster.size())[cluster.rank()];
    let mut inputs = raw_inputs().select_rows(cases);
    cluster.standardize(&mut inputs)?;
    Ok(dataset(inputs, cases))
}

fn fresh(seed: u64) -> Result<(IterativeNet, Adam)> {
    let net = IterativeNet::new(&Blueprint::layered(&[4, 6, 2]).connect("hidden", "hidden"), 3, seed)?;
    Ok((net, Adam::new(0.01)?.with_gain_step(0.01)?.with_averaging(Averaging::Cases)))
}

fn assert_same(ours: &IterativeNet, theirs: &IterativeNet) {
    let values = |net: &IterativeNet| [net.parameters(), net.gains().into()].concat();
    assert!(values(ours).iter().zip(values(theirs)).all(|(a, b)| (a - b).abs() < 1e-9));
}

/// The same blocks in one process, with nothing from the cluster module.
fn alone(ranks: usize, block: usize, epochs: usize) -> Result<(IterativeNet, Dataset)> {
    let mut inputs = raw_inputs();
    for mut column in inputs.column_iter_mut() {
        let (mean, deviation) = (column.mean(), column.variance().sqrt());
        column.apply(|x| *x = if deviation > 1e-6 { (*x - mean) / deviation } else { 0.0 });
    }
    let (all, (mut net, mut optimizer)) = (dataset(inputs, &shares(1)[0]).unwrap(), fresh(1)?);
    let step = |index| {
        shares(ranks).iter().filter_map(|share| share.chunks(block).nth(index)).flatten().copied().collect()
    };
    let steps: Vec<Vec<usize>> = (0..).map(step).take_while(|cases: &Vec<_>| !cases.is_empty()).collect();
    for cases in steps.iter().cycle().take(epochs * steps.len()) {
        optimizer.step(&mut net, all.pick(cases)?)?;
    }
    Ok((net, all))
}

fn training(cluster: &Cluster) -> Result<()> {
    let own = own_cases(cluster)?;
    for block in [CASES, 5] {
        let (mut net, optimizer) = fresh(1)?;
        net.train(
            cluster.share(own.as_ref())?.blocks(block),
            &mut cluster.pool(optimizer),
            Stop::epochs(100),
        )?;
        assert_same(&net, &alone(cluster.size(), block, 100)?.0);
    }

    // A share is shuffled whichever is asked for first.
    let train_on = |share| -> Result<Vec<f64>> {
        let (mut net, optimizer) = fresh(1)?;
        net.train(share, &mut cluster.pool(optimizer), Stop::epochs(2))?;
        Ok(net.parameters())
    };
    let share = || cluster.share(own.as_ref());
    let shuffled = train_on(share()?.blocks(5).shuffled(1))?;
    assert_eq!(train_on(share()?.shuffled(1).blocks(5))?, shuffled);
    assert_ne!(train_on(share()?.blocks(5))?, shuffled);

    // A goal, an observer on one rank, and early stopping each end all ranks at one epoch.
    let (share, (reference, all)) = (cluster.share(own.as_ref())?, alone(1, CASES, 30)?);
    let train = |stop: Stop, observer: &mut dyn Observer| -> Result<usize> {
        let (mut net, optimizer) = fresh(1)?;
        Ok(net.train_with(share.clone(), &mut cluster.pool(optimizer), stop, observer)?.epochs())
    };
    assert_eq!(train(Stop::error_below(reference.error(&all)? + 1e-9), &mut ())?, 30);
    let mut last_rank = |now: &Progress| match now.epoch == 7 && cluster.rank() + 1 == cluster.size() {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    };
    assert_eq!(train(Stop::never(), &mut last_rank)?, 7);
    let (mut net, optimizer) = fresh(1)?;
    let (mut pooled, stop) = (cluster.pool(optimizer), Stop::epochs(30));
    match cluster.rank() {
        0 => net.train_with(share.clone(), &mut pooled, stop, &mut ())?,
        _ => net.train(share.clone(), &mut pooled, stop)?,
    };
    assert_same(&net, &reference);
    let short = Stop::never().or_time(Duration::from_millis(20));
    assert_eq!(net.train(share.clone(), &mut pooled, short)?.outcome(), Outcome::OutOfTime);
    match cluster.rank() {
        0 => {
            net.train_with(share.clone(), &mut pooled, stop, &mut EarlyStopping::new(&all, CrossEntropy, 2)?)?
        }
        _ => net.train(share.clone(), &mut pooled, stop)?,
    };
    let (mut net, mut optimizer) = fresh(1)?;
    let expected = net.train_with(
        &all,
        &mut optimizer,
        Stop::epochs(500),
        &mut EarlyStopping::new(&all, CrossEntropy, 2)?,
    )?;
    let mut early = EarlyStopping::new(share.cases(), CrossEntropy, 2)?.pooled(cluster);
    assert_eq!(train(Stop::epochs(500), &mut early)?, expected.epochs());
    Ok(())
}

fn kill_this_rank() {
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -9 {}", std::process::id())])
        .status()
        .unwrap();
    std::thread::sleep(Duration::from_secs(60));
}

fn resumable(cluster: &Cluster, checkpoint: &Path, kill: bool) -> Result<()> {
    let (own, (mut net, mut optimizer)) = (own_cases(cluster)?, fresh(1)?);
    if !kill {
        net = IterativeNet::load(checkpoint)?;
        optimizer.resume(&net, checkpoint)?;
        assert!((50..=60).contains(&optimizer.state().epochs()));
    }
    let (mut optimizer, mut blocks) = (cluster.pool(optimizer), cluster.share(own.as_ref())?.blocks(5));
    while optimizer.state().epochs() < 100 {
        net.train(&mut blocks, &mut optimizer, Stop::epochs(10))?;
        if cluster.rank() == 0 {
            optimizer.save_checkpoint(&net, checkpoint)?;
        }
        if kill && optimizer.state().epochs() == 60 && cluster.rank() + 1 == cluster.size() {
            kill_this_rank();
        }
    }
    assert_same(&net, &alone(cluster.size(), 5, 100)?.0);
    Ok(())
}

fn trial(&step_size: &f64, seed: u64) -> Result<(Run, f64)> {
    let mut net = Network::<f32>::layered(&[4, 2, 4], seed)?;
    let run = net.train(
        &tasks::encoder(4)?,
        &mut GradientDescent::new(step_size, 0.9)?,
        Stop::error_below(0.1).or_epochs(3_000),
    )?;
    Ok((run, f64::INFINITY))
}

fn sweep(cluster: &Cluster, record: &Path, kill: bool) -> Result<()> {
    let (sweep, made) = (Sweep::new([0.05, 0.5], 20, 1), std::sync::atomic::AtomicU32::new(0));
    let results = sweep.across(cluster).recorded(record).run(|setting, seed| {
        made.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if kill && (*setting, seed) == (0.5, sweep.seed_of(10)) {
            kill_this_rank();
        }
        trial(setting, seed)
    })?;
    assert!(results == sweep.run(trial)?);
    // Trial 30 was handed out, so at least 25 had been recorded.
    assert!((1.0..=15.0).contains(&cluster.sum(&[made.into_inner().into()])?[0]));
    Ok(())
}

/// Results of several pieces each, which are sent while trials are still being handed out. Then nets that are
/// trained together.
fn long_results(cluster: &Cluster) -> Result<()> {
    let sweep = Sweep::new([0, (1 << 22) - 5, 9_000_000], 6, 1);
    let trial = |&len: &usize, seed: u64| Ok(seed.to_string()[..1].repeat(len));
    assert!(sweep.across(cluster).run(trial)? == sweep.run(trial)?);

    let (many, stop) = (Sweep::new([0.5, 0.9], 70, 1), Stop::error_below(0.1).or_epochs(300));
    let prepare = |&momentum: &f64, seed| {
        let (net, optimizer): (Network, _) =
            (Network::layered(&[4, 2, 4], seed)?, GradientDescent::new(0.5, momentum)?);
        Ok(Trainee::new(net, tasks::encoder(4)?, optimizer, stop))
    };
    assert!(many.across(cluster).train(prepare, |_, run| run)? == many.train(prepare, |_, run| run)?);
    Ok(())
}

fn fault(cluster: &Cluster, kind: &str) -> Result<()> {
    let (own, odd) = (own_cases(cluster)?.unwrap(), |name| kind == name && cluster.rank() == 1);
    let (mut net, mut optimizer) = fresh(odd("net").into())?;
    optimizer.set_step_size(if odd("settings") { 0.02 } else { 0.01 })?;
    match kind {
        "error" if odd(kind) => return net.predict(&[]).map(drop),
        "panic" if odd(kind) => panic!("on purpose"),
        "early" if odd(kind) => return Ok(()),
        "trial" => return Sweep::new([0.1, -1.0], 9, 1).across(cluster).run(trial).map(drop),
        "sweep" => return Sweep::new([0.1], 9, odd(kind).into()).across(cluster).run(trial).map(drop),
        _ => {}
    }
    let stop = Stop::epochs(if odd("stop") { 5 } else { 9 });
    net.train_with(
        own.blocks(if kind == "blocks" { 5 } else { CASES }),
        &mut cluster.pool(optimizer),
        stop,
        &mut (),
    )
    .map(drop)
}

/// Runs a job, which must succeed, or else fail promptly with these words.
fn job(ranks: usize, arguments: &[&str], failure: Option<&str>) {
    let (start, output) = (Instant::now(), mpirun(ranks, arguments));
    let message = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() == failure.is_none() && message.contains(failure.unwrap_or("")),
        "{arguments:?}: {message}"
    );
    assert!(!message.contains("time limit"), "{arguments:?} hung");
    println!("{} on {ranks} ranks ... ok in {:.1?}", arguments.join(" "), start.elapsed());
}

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["training"] => return Cluster::run(training),
        ["long_results"] => return Cluster::run(long_results),
        ["resumable", path, kill] => {
            return Cluster::run(|cluster| resumable(cluster, Path::new(path), kill == "kill"));
        }
        ["sweep", path, kill] => {
            return Cluster::run(|cluster| sweep(cluster, Path::new(path), kill == "kill"));
        }
        ["fault", kind] => return Cluster::run(|cluster| fault(cluster, kind)),
        _ => {}
    }
    for ranks in 1..=3 {
        job(ranks, &["training"], None);
        job(ranks, &["long_results"], None);
        for scenario in ["resumable", "sweep"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file").display().to_string();
            job(ranks, &[scenario, &path, "kill"], Some("signal 9"));
            job(ranks, &[scenario, &path, "finish"], None);
        }
    }
    for (kind, words) in [
        ("net", "differ in the net"),
        ("settings", "differ in the optimizer's settings"),
        ("stop", "differ in the stop rule"),
        ("sweep", "differ in the sweep's settings"),
        ("blocks", "Cluster::share"),
        ("error", "rank 1 of 2 ends the job: number of inputs"),
        ("panic", "rank 1 of 2 ends the job: it panicked"),
        ("early", "has finished"),
        ("trial", "step size"),
    ] {
        job(2, &["fault", kind], Some(words));
    }
}
