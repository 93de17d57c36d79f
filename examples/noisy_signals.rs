//! §2 of the report: telling rising from level tracks in noisy spectrograms.

use clap::Parser;
use ravine::analysis::accuracy;
use ravine::rand::SeedableRng;
use ravine::tasks::spectrograms;
use ravine::{Blueprint, Generator, GradientDescent, Init, Network, Random, Stop};

#[derive(Parser)]
struct Options {
    /// Decides the initial weights and all the cases.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ravine::Result<()> {
    let Options { seed } = Options::parse();
    let mut net: Network = Network::new(&Blueprint::layered(&[54, 24, 2]).init(Init::Uniform(1.0)), seed)?;
    let mut blocks = Generator::new(seed, |random| spectrograms(25, random));
    let mut optimizer = GradientDescent::new(0.005, 0.5)?.with_decay(1e-5)?;
    net.train(&mut blocks, &mut optimizer, Stop::epochs(25))?;
    optimizer.set_step_size(0.07)?;
    optimizer.set_momentum(0.9)?;
    net.train(&mut blocks, &mut optimizer, Stop::epochs(10_000 - 25))?;

    let fresh = spectrograms(20_000, &mut Random::seed_from_u64(seed))?;
    println!("test accuracy: {:.4}", accuracy(&net, &fresh)?);
    Ok(())
}
