//! Sweeps that survive a kill.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sweep::{Sweep, run_each};
use crate::error::Result;
use crate::files::{Record, decode, encode};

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
    pub trial: &'a (dyn Fn(usize) -> Result<Vec<u8>> + Sync),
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
        self.run_by(trial, |Encoded { header, open, trial }| {
            let record = open(header)?;
            let (missing, record) = (record.missing(), Mutex::new(record));
            run_each(missing.len(), |place| {
                let result = trial(missing[place])?;
                record.lock().expect("entering does not panic").enter(missing[place], result)
            })?;
            Ok(record.into_inner().expect("entering does not panic").into_results())
        })
    }

    /// `runner` makes the missing trials, and returns all the results.
    pub(crate) fn run_by<R: Serialize + DeserializeOwned>(
        &self,
        trial: impl Fn(&S, u64) -> Result<R> + Sync,
        runner: impl FnOnce(Encoded) -> Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<Vec<R>>> {
        let (sweep, trials) = (self.sweep, self.sweep.trials()?);
        // Each result is read back at once, so that a type that cannot be is refused before the work is done.
        let check = |bytes: &[u8]| decode::<R>(bytes).map(drop);
        let results = runner(Encoded {
            header: &encode(sweep)?,
            open: &|header| Record::open(self.path.as_deref(), header, trials, &check),
            trial: &|number| {
                encode(&sweep.trial(number, &trial)?).and_then(|bytes| check(&bytes).map(|()| bytes))
            },
        })?;
        Ok(sweep.by_setting(results.iter().map(|bytes| decode(bytes)).collect::<Result<_>>()?))
    }
}
