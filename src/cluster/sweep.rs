//! Sweeps over ranks. Rank 0 hands out each trial when a thread somewhere is free, since runs differ in length.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use mpi::traits::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Cluster;
use super::job::PIECE;
use crate::files::{Record, decode, encode};
use crate::kernel::{Catalogue, SimdLevel, Threads, Workspace};
use crate::net::Kind;
use crate::train::recorded::{Encoded, RecordedSweep};
use crate::train::sweep::Queue;
use crate::train::{Run, Sweep, Trainee};
use crate::{Real, Result};

const TRIAL: i32 = 2;
const RESULT: i32 = 3;
const NO_MORE: u64 = u64::MAX;
/// MPI is called from the main thread alone, which sleeps this long between looks for messages.
const PAUSE: Duration = Duration::from_micros(500);

/// Waits a moment for the number and result of a trial on this rank.
type Poll<'a> = &'a dyn Fn() -> Option<(usize, Vec<u8>)>;

/// A [`Sweep`] that is spread [across](Sweep::across) a cluster. Its settings and results must work with serde.
pub struct ClusterSweep<'a, S>(RecordedSweep<'a, S>, &'a Cluster);

impl<S: Sync + Serialize> Sweep<S> {
    /// Spreads the trials over all ranks, and over the threads of each. Every rank gets all the results, with the
    /// same bits as on one thread. A trial that fails ends the job.
    pub fn across<'a>(&'a self, cluster: &'a Cluster) -> ClusterSweep<'a, S> {
        ClusterSweep(RecordedSweep { sweep: self, path: None }, cluster)
    }
}

impl<S: Sync + Serialize> ClusterSweep<'_, S> {
    /// As [`Sweep::recorded`]. Rank 0 keeps the file.
    pub fn recorded(self, path: impl Into<PathBuf>) -> Self {
        Self(self.0.sweep.recorded(path), self.1)
    }

    /// As [`RecordedSweep::run`].
    ///
    /// # Errors
    /// If the ranks have different sweeps or SIMD levels.
    pub fn run<R: Serialize + DeserializeOwned>(
        &self,
        trial: impl Fn(&S, u64) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        self.0.run_by(&self.0.sweep.one_by_one(trial), |encoded| self.1.sweep(encoded, 1))
    }

    /// As [`RecordedSweep::train`].
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn train<T: Real, K: Kind, C: crate::data::Source<T>, R: Serialize + DeserializeOwned>(
        &self,
        prepare: impl Fn(&S, u64) -> Result<Trainee<T, K, C>> + Sync,
        conclude: impl Fn(Trainee<T, K, C>, Result<Run>) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        self.0.run_by(&self.0.sweep.together(prepare, conclude), |encoded| {
            self.1.sweep(encoded, 2 * Catalogue::width::<T>())
        })
    }
}

impl Cluster {
    /// Runs the trials that rank 0's record lacks, and returns all their results on every rank. A thread may hold
    /// `appetite` trials at once.
    fn sweep(&self, Encoded { header, open, worker }: Encoded, appetite: usize) -> Result<Vec<Vec<u8>>> {
        self.agree("the sweep's settings", header)?;
        self.agree_on_level()?;
        let threads = self.gather(Threads::All.count() as u64);
        let mut record =
            (self.rank() == 0).then(|| open(header)).transpose().unwrap_or_else(|error| self.fail(error));
        let missing = self.gather(record.as_ref().map_or(0, |record| record.missing().len() as u64))[0];
        let share = (missing.div_ceil(threads.iter().sum()) as usize).clamp(1, appetite);
        let ((start, queue), (finish, finished)) = (mpsc::channel::<usize>(), mpsc::channel());
        let (queue, level) = (Mutex::new(queue), SimdLevel::current());
        // A thread that waits holds the lock, and then there is nothing for the others either.
        let next = |may_wait| match may_wait {
            true => queue.lock().ok()?.recv().ok(),
            false => queue.try_lock().ok()?.recv_timeout(PAUSE).ok(),
        };
        std::thread::scope(|scope| {
            for _ in 0..Threads::All.count() {
                scope.spawn(|| {
                    let done = |number, result| _ = finish.send(Some((number, result)));
                    let work = || {
                        Workspace::at_level(level)
                            .install(|| worker(Queue { next: &next, done: &done, share }))
                    };
                    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| _ = finish.send(None));
                });
            }
            let own_result = || match finished.recv_timeout(PAUSE).ok()? {
                Some((number, Ok(bytes))) => Some((number, bytes)),
                Some((number, Err(error))) => self.fail(format_args!("trial {number}: {error}")),
                None => self.fail("a trial panicked"),
            };
            let start = move |number| start.send(number).expect("the threads wait for trials");
            match &mut record {
                Some(record) => self.hand_out(record, &threads, share, start, &own_result),
                None => self.work_for_first(start, &own_result),
            }
            .unwrap_or_else(|error| self.fail(error));
        });

        let mut all = record.map_or(Ok(Vec::new()), |record| encode(&record.into_results()))?;
        all.resize(self.gather(all.len() as u64)[0] as usize, 0);
        all.chunks_mut(PIECE).for_each(|piece| self.process(0).broadcast_into(piece));
        decode(&all)
    }

    fn hand_out(
        &self,
        record: &mut Record,
        threads: &[u64],
        share: usize,
        start: impl Fn(usize),
        own_result: Poll,
    ) -> Result<()> {
        let mut missing = record.missing().into_iter();
        let mut open = missing.len();
        let mut give = |rank: usize| match missing.next() {
            Some(number) if rank == 0 => start(number),
            Some(number) => self.process(rank).send_with_tag(&(number as u64), TRIAL),
            None => {}
        };
        // A share for each thread, and then one in reserve for each rank, to hide the time that asking takes.
        (0..self.size()).for_each(|rank| (0..threads[rank] * share as u64).for_each(|_| give(rank)));
        (0..self.size()).for_each(&mut give);
        while open > 0 {
            let message = self.world.any_process().immediate_probe_with_tag(RESULT);
            let arrived = match message.map(|status| status.source_rank() as usize) {
                Some(rank) => Some((rank, decode(&self.receive(rank, RESULT))?)),
                None => own_result().map(|result| (0, result)),
            };
            if let Some((rank, (number, bytes))) = arrived {
                give(rank);
                record.enter(number, bytes)?;
                open -= 1;
            }
        }
        (1..self.size()).for_each(|rank| self.process(rank).send_with_tag(&NO_MORE, TRIAL));
        Ok(())
    }

    fn work_for_first(&self, start: impl Fn(usize), own_result: Poll) -> Result<()> {
        // Returns whether more trials may come.
        let take_trials = || {
            while self.process(0).immediate_probe_with_tag(TRIAL).is_some() {
                match self.process(0).receive_with_tag::<u64>(TRIAL).0 {
                    NO_MORE => return false,
                    number => start(number as usize),
                }
            }
            true
        };
        let mut goes_on = true;
        while goes_on && take_trials() {
            if let Some(result) = own_result() {
                self.send(0, RESULT, &encode(&result)?, || goes_on &= take_trials());
            }
        }
        Ok(())
    }
}
