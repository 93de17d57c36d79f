//! Trains a 784-128-10 net on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017).

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use ravine::analysis::accuracy;
use ravine::formats::Idx;
use ravine::{Dataset, GradientDescent, Network, Progress, SimdLevel, Stop};

#[derive(Parser)]
struct Options {
    /// The folder with the four gzipped IDX files, as Debian's dataset-fashion-mnist installs them.
    #[arg(default_value = "/usr/share/datasets/fashion-mnist")]
    folder: PathBuf,
    /// Decides the initial weights and the order of the cases.
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn load(folder: &Path, part: &str) -> ravine::Result<Dataset<f32>> {
    let images = Idx::open(folder.join(format!("{part}-images-idx3-ubyte.gz")))?;
    let labels = Idx::open(folder.join(format!("{part}-labels-idx1-ubyte.gz")))?;
    Dataset::new(images.matrix() / 255.0, labels.one_hot(10)?)
}

fn main() -> ravine::Result<()> {
    let Options { folder, seed } = Options::parse();
    let (training, test) = (load(&folder, "train")?, load(&folder, "t10k")?);

    let mut net = Network::layered(&[784, 128, 10], seed)?;
    let mut optimizer = GradientDescent::new(0.001, 0.9)?;
    let mut report = |now: &Progress<ravine::Net<f32>>| {
        eprintln!("epoch {:2}: error per case {:.4}", now.epoch, now.error / training.len() as f64);
        ControlFlow::Continue(())
    };
    let start = Instant::now();
    net.train_with(training.blocks(64).shuffled(seed), &mut optimizer, Stop::epochs(15), &mut report)?;
    eprintln!("trained in {:.2?} on {}", start.elapsed(), SimdLevel::current());
    println!("test accuracy: {:.4}", accuracy(&net, &test)?);
    Ok(())
}
