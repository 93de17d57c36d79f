//! Sweeps that survive a kill.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sweep::{Queue, Sweep, Worker, run_each};
use super::{Run, Trainee};
use crate::data::Source;
use crate::files::{Record, decode, encode};
use crate::net::Kind;
use crate::{Real, Result};

/// A [`Sweep`] that is [recorded](Sweep::recorded). Its settings and results must work with serde.
pub struct RecordedSweep<'a, S> {
    pub(crate) sweep: &'a Sweep<S>,
    /// Without one, the record is kept in memory.
    pub(crate) path: Option<PathBuf>,
}

/// A sweep with its settings and results as bytes.
pub(crate) struct Encoded<'a> {
    pub header: &'a [u8],
    pub open: &'a dyn Fn(&[u8]) -> Result<Record>,
    pub worker: &'a Worker<'a, Vec<u8>>,
}

impl<S: Sync + Serialize> Sweep<S> {
    /// Adds each trial's result to a file as it ends. Run again after a kill, the sweep makes only the missing
    /// trials. A file made with other settings, runs or seed is refused; a change in the trial's code cannot be seen.
    pub fn recorded(&self, path: impl Into<PathBuf>) -> RecordedSweep<'_, S> {
        RecordedSweep { sweep: self, path: Some(path.into()) }
    }
}

impl<S: Sync + Serialize> RecordedSweep<'_, S> {
    /// As [`Sweep::run`].
    ///
    /// # Errors
    /// A trial's, or if the record cannot be read, is for another sweep, or cannot be written.
    pub fn run<R: Serialize + DeserializeOwned>(
        &self,
        trial: impl Fn(&S, u64) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        self.run_by(&self.sweep.one_by_one(trial), run_missing)
    }

    /// As [`Sweep::train`]. The results are those of [`run`](Self::run), so either can take up the other's record.
    ///
    /// # Errors
    /// As for `run`.
    pub fn train<T: Real, K: Kind, C: Source<T>, R: Serialize + DeserializeOwned>(
        &self,
        prepare: impl Fn(&S, u64) -> Result<Trainee<T, K, C>> + Sync,
        conclude: impl Fn(Trainee<T, K, C>, Result<Run>) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        self.run_by(&self.sweep.together(prepare, conclude), run_missing)
    }

    /// `runner` makes the missing trials, and returns all the results.
    pub(crate) fn run_by<R: Serialize + DeserializeOwned>(
        &self,
        worker: &Worker<R>,
        runner: impl FnOnce(Encoded) -> Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<Vec<R>>> {
        let (sweep, trials) = (self.sweep, self.sweep.trials()?);
        // Each result is read back at once, so that a type that cannot be is refused before the work is done.
        let check = |bytes: &[u8]| decode::<R>(bytes).map(drop);
        let results = runner(Encoded {
            header: &encode(sweep)?,
            open: &|header| Record::open(self.path.as_deref(), header, trials, &check),
            worker: &|Queue { next, done, share }| {
                let encoded = |result: R| encode(&result).and_then(|bytes| check(&bytes).map(|()| bytes));
                worker(Queue { next, done: &|number, result| done(number, result.and_then(encoded)), share })
            },
        })?;
        Ok(sweep.by_setting(results.iter().map(|bytes| decode(bytes)).collect::<Result<_>>()?))
    }
}

#[inline]
fn run_missing(Encoded { header, open, worker }: Encoded) -> Result<Vec<Vec<u8>>> {
    let record = open(header)?;
    let (missing, record) = (record.missing(), Mutex::new(record));
    run_each(missing.len(), &|Queue { next, done, share }| {
        let enter = |number, result: Result<Vec<u8>>| {
            let entered =
                result.and_then(|bytes| record.lock().expect("entering does not panic").enter(number, bytes));
            done(missing.partition_point(|&other| other < number), entered);
        };
        worker(Queue { next: &|may_wait| next(may_wait).map(|place| missing[place]), done: &enter, share })
    })?;
    Ok(record.into_inner().expect("entering does not panic").into_results())
}
