//! What the report's experiments share: its conventions, and the keeping of their results.

pub mod conventions;
mod output;
mod section;

use std::path::PathBuf;

use clap::Parser;
pub use output::{print, write};
use ravine::analysis::Summary;
use ravine::nets::Kind;
use ravine::{Run, Sweep, Trainee};
pub use section::{Finding, Section};

/// What an example's `main` returns.
pub type Exit = Result<(), Box<dyn std::error::Error>>;

/// One section's experiments.
pub type Experiment = fn(&Lab) -> ravine::Result<Section>;

/// Reruns experiments from Plaut, Nowlan and Hinton (1986), and writes index.html and results.csv.
#[derive(Parser)]
pub struct Options {
    /// Decides every initial weight and every task.
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// The folder for the results [default: target/EXAMPLE].
    #[arg(long)]
    pub out: Option<PathBuf>,
    /// JPEG or PNG photographs, for the sparse coder to learn edges from.
    pub photographs: Vec<PathBuf>,
}

/// Runs trials from one seed.
pub struct Lab {
    /// The seed behind all the others.
    pub seed: u64,
    /// Without any, the experiment that needs them is left out.
    pub photographs: Vec<PathBuf>,
}

impl Lab {
    /// The runs behind a median, unless they are slow.
    pub const RUNS: usize = 100;

    /// Repeats a trial with fresh seeds, on all cores.
    pub fn repeat<R: Send>(
        &self,
        runs: usize,
        trial: impl Fn(u64) -> ravine::Result<R> + Sync,
    ) -> ravine::Result<Vec<R>> {
        Ok(Sweep::new([()], runs, self.seed).run(|(), seed| trial(seed))?.remove(0))
    }

    /// Trains a fresh net for each seed, many at once.
    pub fn train<K: Kind, R: Send>(
        &self,
        runs: usize,
        trial: impl Fn(u64) -> ravine::Result<Trainee<f64, K>> + Sync,
        result: impl Fn(Trainee<f64, K>, Run) -> R + Sync,
    ) -> ravine::Result<Vec<R>> {
        let sweep = Sweep::new([()], runs, self.seed);
        Ok(sweep.train(|(), seed| trial(seed), |trainee, run| Ok(result(trainee, run?)))?.remove(0))
    }

    /// The epochs that a trial needs, over [`Lab::RUNS`] runs.
    pub fn epochs(&self, trial: impl Fn(u64) -> ravine::Result<Trainee> + Sync) -> ravine::Result<Summary> {
        self.train(Self::RUNS, trial, |_, run| run.epochs_to_solve()).map(Summary::of)
    }
}

/// The `main` of a single section.
pub fn run_alone(name: &str, experiment: Experiment) -> Exit {
    let Options { seed, out, photographs } = Options::parse();
    let sections = [experiment(&Lab { seed, photographs })?];
    print(&sections, |_| true);
    write(&sections, seed, &out.unwrap_or_else(|| PathBuf::from("target").join(name)))
}
