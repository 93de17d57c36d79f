//! Many runs, over settings and seeds.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rand::RngExt;

use crate::error::{Result, within_limit};
use crate::kernel::Threads;
use crate::random::{Purpose, stream};

const MOST_TRIALS: usize = 1 << 26;

/// A grid of trials: every setting with every seed, shared among threads.
///
/// All settings meet the same seeds, so their results can be compared in pairs. The results do not depend on
/// the number of threads. Trials that each train a small net are far quicker through [`train`](Self::train).
/// A sweep can also be `recorded`, so that it survives a kill, or spread `across` a cluster.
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
        Ok(self.by_setting(run_each(self.trials()?, &self.one_by_one(trial))?))
    }

    pub(crate) fn one_by_one<R>(
        &self,
        trial: impl Fn(&S, u64) -> Result<R> + Sync,
    ) -> impl Fn(Queue<R>) + Sync {
        move |Queue { next, done, .. }| {
            std::iter::from_fn(|| next(true)).for_each(|number| done(number, self.trial(number, &trial)))
        }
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

/// Where one thread gets the numbers of its jobs, and leaves their results.
pub(crate) struct Queue<'a, R> {
    /// Is told whether it may wait for a job. If so, `None` means that no more will come.
    pub next: &'a dyn Fn(bool) -> Option<usize>,
    pub done: &'a dyn Fn(usize, Result<R>),
    /// The most jobs that the thread may hold, if the others are to have some.
    pub share: usize,
}

/// What each thread does.
pub(crate) type Worker<'a, R> = dyn Fn(Queue<R>) + Sync + 'a;

/// Does numbered jobs on all threads, and returns their results in order, or the first error in that order.
pub(super) fn run_each<R: Send>(count: usize, worker: &Worker<R>) -> Result<Vec<R>> {
    let results = Mutex::new((0..count).map(|_| None).collect::<Vec<_>>());
    let (handed, failed, threads) =
        (AtomicUsize::new(0), AtomicBool::new(false), Threads::All.count().min(count));
    // Jobs are handed out in order, so none before a failure is skipped.
    let next =
        |_| (!failed.load(Relaxed)).then(|| handed.fetch_add(1, Relaxed)).filter(|&number| number < count);
    let done = |number: usize, result: Result<R>| {
        failed.fetch_or(result.is_err(), Relaxed);
        results.lock().expect("nothing panics here")[number] = Some(result);
    };
    Threads::All
        .for_each(0..threads, |_| worker(Queue { next: &next, done: &done, share: count.div_ceil(threads) }));
    results.into_inner().expect("nothing panics here").into_iter().flatten().collect()
}
