//! The gain from a second single-thread rank, on the reading workload and on a sweep.

#[path = "../tests/cluster/mpirun.rs"]
mod mpirun;
mod workloads;

use std::time::Instant;

use ravine::cluster::Cluster;
use ravine::{GradientDescent, Network, Result, Stop, Sweep, tasks};

/// Prints the seconds of a step, and of a sweep.
fn measure(cluster: &Cluster) -> Result<()> {
    let reading =
        workloads::WORKLOADS.into_iter().find(|workload| workload.name == "reading").expect("a workload");
    let own = reading.dataset::<f32>()?.subset(&cluster.part_of(reading.cases).collect::<Vec<_>>())?;
    let (mut net, mut optimizer, mut share) =
        (reading.net()?, cluster.pool(reading.optimizer()?), cluster.share(Some(&own))?);
    net.train(&mut share, &mut optimizer, Stop::epochs(10))?;
    let start = Instant::now();
    net.train(&mut share, &mut optimizer, Stop::epochs(300))?;
    let (step, start, task) = (start.elapsed().as_secs_f64() / 300.0, Instant::now(), tasks::encoder(32)?);
    Sweep::new([0.0, 0.5, 0.9], 20, 1).across(cluster).run(|&momentum, seed| {
        let mut net: Network = Network::layered(&[32, 5, 32], seed)?;
        Ok(net
            .train(
                &task,
                &mut GradientDescent::new(0.1, momentum)?,
                Stop::error_below(5.0).or_epochs(20_000),
            )?
            .epochs())
    })?;
    if cluster.rank() == 0 {
        println!("{step} {}", start.elapsed().as_secs_f64());
    }
    Ok(())
}

fn main() {
    if std::env::args().any(|word| word == "rank") {
        return Cluster::run(measure);
    }
    let mut best = [[f64::INFINITY; 2]; 2];
    for ranks in [1, 2].repeat(4) {
        let output = mpirun::mpirun(ranks, &["rank"]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        for (best, seconds) in
            best[ranks - 1].iter_mut().zip(String::from_utf8_lossy(&output.stdout).split_whitespace())
        {
            *best = best.min(seconds.parse().expect("a time"));
        }
    }
    for (name, one, two) in [("reading step", best[0][0], best[1][0]), ("sweep", best[0][1], best[1][1])] {
        println!(
            "{name}: {:.3} ms on one rank, {:.3} ms on two, {:.2} times",
            1e3 * one,
            1e3 * two,
            one / two
        );
    }
}
