//! Sweeps whose results leave the process: to a record on disk, or to other ranks.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(feature = "mpi")]
use crate::cluster::Cluster;
use crate::error::Result;
use crate::save::{Record, decode, encode};
use crate::train::{Sweep, run_each};

/// A [`Sweep`] that is [recorded](Sweep::recorded), spread over a cluster, or both. Its settings and results must
/// work with serde.
pub struct RecordedSweep<'a, S> {
    sweep: &'a Sweep<S>,
    record: Option<PathBuf>,
    #[cfg(feature = "mpi")]
    cluster: Option<&'a Cluster>,
}

impl<S: Sync + Serialize> Sweep<S> {
    fn lasting(&self) -> RecordedSweep<'_, S> {
        RecordedSweep {
            sweep: self,
            record: None,
            #[cfg(feature = "mpi")]
            cluster: None,
        }
    }

    /// Adds each trial's result to a file as it ends. Run again after a kill, the sweep makes only the missing
    /// trials. A file made with other settings, runs or seed is refused; a change in the trial's code cannot be seen.
    pub fn recorded(&self, path: impl Into<PathBuf>) -> RecordedSweep<'_, S> {
        self.lasting().recorded(path)
    }

    /// Spreads the trials over all ranks, and over the threads of each. Every rank gets all the results, with the
    /// same bits as on one thread. A trial that fails ends the job.
    #[cfg(feature = "mpi")]
    pub fn across<'a>(&'a self, cluster: &'a Cluster) -> RecordedSweep<'a, S> {
        RecordedSweep { cluster: Some(cluster), ..self.lasting() }
    }
}

impl<S: Sync + Serialize> RecordedSweep<'_, S> {
    /// As [`Sweep::recorded`]. On a cluster, rank 0 keeps the file.
    pub fn recorded(self, path: impl Into<PathBuf>) -> Self {
        Self { record: Some(path.into()), ..self }
    }

    /// As [`Sweep::run`].
    ///
    /// # Errors
    /// A trial's, or if the record cannot be read, is for another sweep, or cannot be written.
    pub fn run<R: Serialize + DeserializeOwned>(
        &self,
        trial: impl Fn(&S, u64) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        let (sweep, header, trials) = (self.sweep, encode(self.sweep)?, self.sweep.trials()?);
        // Each result is read back at once, so that a type that cannot be is refused before the work is done.
        let check = |bytes: &[u8]| decode::<R>(bytes).map(drop);
        let open = || Record::open(self.record.as_deref(), &header, trials, &check);
        let trial =
            |number| encode(&sweep.trial(number, &trial)?).and_then(|bytes| check(&bytes).map(|()| bytes));
        let finish = |results: Vec<Vec<u8>>| {
            Ok(sweep.by_setting(results.iter().map(|bytes| decode(bytes)).collect::<Result<_>>()?))
        };
        #[cfg(feature = "mpi")]
        if let Some(cluster) = self.cluster {
            return finish(cluster.sweep(&header, open, &trial)?);
        }
        let record = open()?;
        let (missing, record) = (record.missing(), Mutex::new(record));
        run_each(missing.len(), |place| {
            let result = trial(missing[place])?;
            record.lock().expect("entering does not panic").enter(missing[place], result)
        })?;
        finish(record.into_inner().expect("entering does not panic").into_results())
    }
}
