//! Both uses of a cluster: one net trained on shared-out cases, and a sweep. Start it with `mpirun -n 2`.

use ravine::analysis::{Summary, accuracy};
use ravine::cluster::Cluster;
use ravine::rand::SeedableRng;
use ravine::tasks::{encoder, spectrograms};
use ravine::{
    Adam, CrossEntropy, Dataset, EarlyStopping, GradientDescent, Network, Random, Result, Stop, Sweep,
};

fn train_one_net(cluster: &Cluster) -> Result<()> {
    // Each rank makes only its own cases, and all scale them alike.
    let random = &mut Random::seed_from_u64(cluster.rank() as u64);
    let own = spectrograms::<f32>(cluster.part_of(100_000).len(), random)?;
    let mut inputs = own.inputs().into_owned();
    cluster.standardize(&mut inputs)?;
    let own = Dataset::new(inputs, own.targets().into())?;
    let cases: Vec<usize> = (0..own.len()).collect();
    let (held_out, kept) = cases.split_at(own.len() / 10);
    let (training, validation) = (own.subset(kept)?, own.subset(held_out)?);

    let mut net = Network::layered(&[54, 100, 2], 1)?;
    let mut optimizer = cluster.pool(Adam::new(0.01)?.with_loss(CrossEntropy));
    let mut early = EarlyStopping::new(&validation, CrossEntropy, 3)?.pooled(cluster);
    let blocks = cluster.share(Some(&training))?.blocks(500).shuffled(1);
    let run = net.train_with(blocks, &mut optimizer, Stop::epochs(40), &mut early)?;

    let sums =
        cluster.sum(&[accuracy(&net, &validation)? * validation.len() as f64, validation.len() as f64])?;
    if cluster.rank() == 0 {
        println!(
            "{} ranks, {} epochs: validation accuracy {:.4}",
            cluster.size(),
            run.epochs(),
            sums[0] / sums[1]
        );
    }
    Ok(())
}

fn sweep(cluster: &Cluster) -> Result<()> {
    let (task, sweep) = (encoder(8)?, Sweep::new([0.0, 0.5, 0.9], 100, 1));
    // Add `.recorded("file")` to let a killed sweep go on where it stopped.
    let results = sweep.across(cluster).run(|&momentum, seed| {
        let mut net: Network = Network::layered(&[8, 3, 8], seed)?;
        let run = net.train(
            &task,
            &mut GradientDescent::new(0.3, momentum)?,
            Stop::error_below(0.3).or_epochs(20_000),
        )?;
        Ok(run.epochs_to_solve())
    })?;
    for (momentum, epochs) in sweep.settings().iter().zip(results).filter(|_| cluster.rank() == 0) {
        println!("momentum {momentum}: {:.0} epochs", Summary::of(epochs));
    }
    Ok(())
}

fn main() {
    Cluster::run(|cluster| {
        train_one_net(cluster)?;
        sweep(cluster)
    });
}
