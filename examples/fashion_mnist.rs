//! Trains a 784-128-10 net on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017).

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Parser;
use ravine::analysis::accuracy;
use ravine::compute::SimdLevel;
use ravine::formats::Idx;
use ravine::training::{ProgressBar, Schedule};
use ravine::{Adam, Blueprint, CrossEntropy, Dataset, Layer, Network, Relu, Softmax, Stop};

const EPOCHS: usize = 7;
const BLOCK: usize = 128;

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
    // Inputs with a mean near 0 train faster.
    Dataset::from_labels(images.matrix::<f32>().map(|pixel| pixel / 255.0 - 0.3), &labels.labels()?, 10)
}

fn main() -> ravine::Result<()> {
    let Options { folder, seed } = Options::parse();
    let (training, test) = (load(&folder, "train")?, load(&folder, "t10k")?);

    let hidden = Layer::hidden("hidden", 128).activation(Relu);
    let layers = [Layer::input("pixels", 784), hidden, Layer::output("class", 10).activation(Softmax)];
    let mut net = Network::new(&Blueprint::chain(layers), seed)?;

    let updates = (EPOCHS * training.len().div_ceil(BLOCK)) as u64;
    let schedule = Schedule::Cosine { warm_up: updates / 20, updates };
    let mut optimizer = Adam::new(0.004)?.with_loss(CrossEntropy).with_schedule(schedule)?;
    let (blocks, start) = (training.blocks(BLOCK).shuffled(seed), Instant::now());
    net.train_with(blocks, &mut optimizer, Stop::epochs(EPOCHS), &mut ProgressBar::default())?;
    eprintln!("trained in {:.2} s on {}", start.elapsed().as_secs_f64(), SimdLevel::current());
    println!("test accuracy: {:.4}", accuracy(&net, &test)?);
    Ok(())
}
