//! Many runs, over settings and seeds.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rand::RngExt;

use crate::error::{Result, within_limit};
use crate::kernel::Threads;
use crate::random::{Purpose, stream};

const MOST_TRIALS: usize = 1 << 26;

/// A grid of trials: every setting with every seed, shared among threads.
///
/// All settings meet the same seeds, so their results can be compared in pairs. The results do not depend on
/// the number of threads. A sweep can also be `recorded`, so that it survives a kill, or spread `across` a cluster.
///
/// ```
/// use ravine::analysis::Summary;
/// use ravine::{GradientDescent, Network, Stop, Sweep, tasks};
///
/// let encoder = tasks::encoder(4)?;
/// let runs = Sweep::new([0.0, 0.9], 20, 1).run(|&momentum, seed| {
///     let mut net: Network = Network::layered(&[4, 2, 4], seed)?;
///     net.train(&encoder, &mut GradientDescent::new(0.5, momentum)?, Stop::error_below(0.1).or_epochs(5_000))
/// })?;
/// let median = |setting: usize| Summary::of(runs[setting].iter().map(|run| run.epochs_to_solve())).median();
/// assert!(median(1) < median(0) / 3.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sweep<S> {
    settings: Vec<S>,
    runs: usize,
    seed: u64,
}

impl<S: Sync> Sweep<S> {
    /// `runs` trials of each setting. Their seeds are drawn from `seed`, and more runs only add to them.
    pub fn new(settings: impl IntoIterator<Item = S>, runs: usize, seed: u64) -> Self {
        Self { settings: settings.into_iter().collect(), runs, seed }
    }

    /// The settings, in order.
    pub fn settings(&self) -> &[S] {
        &self.settings
    }

    /// The seed of a setting's run with this number, to repeat that run alone.
    pub fn seed_of(&self, run: usize) -> u64 {
        stream(self.seed, Purpose::Trials, run as u64).random()
    }

    /// Calls `trial` with each setting and seed. Returns, for each setting, its results in order.
    ///
    /// # Errors
    /// The error of the first trial, in that order, to fail. More than 2²⁶ trials are refused.
    pub fn run<R: Send>(&self, trial: impl Fn(&S, u64) -> Result<R> + Sync) -> Result<Vec<Vec<R>>> {
        Ok(self.by_setting(run_each(self.trials()?, |number| self.trial(number, &trial))?))
    }

    pub(crate) fn trials(&self) -> Result<usize> {
        within_limit("trials in a sweep", MOST_TRIALS, self.settings.len() as u128 * self.runs as u128)?;
        Ok(self.settings.len() * self.runs)
    }

    pub(crate) fn trial<R>(&self, number: usize, trial: impl Fn(&S, u64) -> R) -> R {
        trial(&self.settings[number / self.runs], self.seed_of(number % self.runs))
    }

    pub(crate) fn by_setting<R>(&self, results: Vec<R>) -> Vec<Vec<R>> {
        let mut results = results.into_iter();
        self.settings.iter().map(|_| results.by_ref().take(self.runs).collect()).collect()
    }
}

/// Does numbered jobs on all threads, and returns their results in order, or the first error in that order.
pub(super) fn run_each<R: Send>(count: usize, job: impl Fn(usize) -> Result<R> + Sync) -> Result<Vec<R>> {
    let (mut results, failed): (Vec<_>, _) = ((0..count).map(|_| None).collect(), AtomicBool::new(false));
    // Jobs are handed out in order, and the flag is read as they are, so none before a failure is skipped.
    let jobs = results.iter_mut().enumerate().map(|next| (!failed.load(Relaxed)).then_some(next));
    Threads::All.for_each(jobs, |next| {
        let Some((number, result)) = next else { return };
        failed.fetch_or(result.insert(job(number)).is_err(), Relaxed);
    });
    results.into_iter().flatten().collect()
}
