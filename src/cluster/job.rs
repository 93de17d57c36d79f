//! The ranks of one job, and how they fail together.

use std::cell::Cell;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::*;

use crate::error::{Error, Result};
use crate::kernel::SimdLevel;
use crate::kernel::threads::even_range;

/// The tag of the message that a rank sends to the next when it has finished.
const GOODBYE: i32 = 1;
/// MPI counts in 32 bits, so long messages go in pieces of so many bytes.
pub(super) const PIECE: usize = 1 << 22;

/// This process's place in an MPI job.
///
/// Apart from [`rank`](Self::rank), [`size`](Self::size), [`part_of`](Self::part_of) and [`pool`](Self::pool), its
/// methods are *collective*: every rank must call them, in the same order.
pub struct Cluster {
    pub(super) world: SimpleCommunicator,
    /// The collective calls made so far.
    calls: Cell<u64>,
    /// Their number on the rank before this one, once that has finished.
    calls_before: Cell<Option<u64>>,
}

impl Cluster {
    /// Starts MPI, does the work, and shuts MPI down. Call it once, from the main thread.
    ///
    /// If the work fails or panics on any rank, or one rank finishes while another still waits for it, the whole job
    /// ends at once with a message and a status of 1.
    ///
    /// # Panics
    /// If MPI has been started before.
    pub fn run<R>(work: impl FnOnce(&Self) -> Result<R>) -> R {
        let (universe, granted) =
            mpi::initialize_with_threading(Threading::Funneled).expect("MPI is started only once");
        let cluster = Self { world: universe.world(), calls: Cell::new(0), calls_before: Cell::new(None) };
        if granted < Threading::Funneled {
            cluster.fail("this MPI library allows no threads beside it; MPI_THREAD_FUNNELED is needed");
        }
        let result = match catch_unwind(AssertUnwindSafe(|| work(&cluster))) {
            Ok(result) => result.unwrap_or_else(|error| cluster.fail(error)),
            Err(_) => cluster.fail("it panicked"),
        };
        if cluster.size() > 1 {
            let calls = cluster.calls.get().to_le_bytes();
            cluster
                .send((cluster.rank() + 1) % cluster.size(), GOODBYE, &calls, || _ = cluster.calls_before());
            while cluster.calls_before().is_none() {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        result
    }

    pub(super) fn fail(&self, why: impl Display) -> ! {
        eprintln!("ravine: rank {} of {} ends the job: {why}", self.rank(), self.size());
        self.world.abort(1)
    }

    pub(super) fn process(&self, rank: usize) -> Process<'_> {
        self.world.process_at_rank(rank as i32)
    }

    /// A send may wait until it is received, and its receiver may be sending too. So `listen` is called meanwhile.
    /// A piece that is not full ends the message.
    pub(super) fn send(&self, rank: usize, tag: i32, bytes: &[u8], mut listen: impl FnMut()) {
        for first in (0..=bytes.len()).step_by(PIECE) {
            mpi::request::scope(|scope| {
                let piece = &bytes[first..bytes.len().min(first + PIECE)];
                let mut request = self.process(rank).immediate_send_with_tag(scope, piece, tag);
                while let Err(pending) = request.test() {
                    listen();
                    std::thread::sleep(std::time::Duration::from_micros(50));
                    request = pending;
                }
            });
        }
    }

    pub(super) fn receive(&self, rank: usize, tag: i32) -> Vec<u8> {
        let mut bytes = Vec::new();
        loop {
            let piece: Vec<u8> = self.process(rank).receive_vec_with_tag(tag).0;
            bytes.extend_from_slice(&piece);
            if piece.len() < PIECE {
                return bytes;
            }
        }
    }

    fn calls_before(&self) -> Option<u64> {
        let before = (self.rank() + self.size() - 1) % self.size();
        if self.process(before).immediate_probe_with_tag(GOODBYE).is_some() {
            self.calls_before.set(self.receive(before, GOODBYE).try_into().ok().map(u64::from_le_bytes));
        }
        self.calls_before.get()
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.world.size() as usize
    }

    /// This rank's part of `0..count`, if that is shared evenly.
    pub fn part_of(&self, count: usize) -> Range<usize> {
        even_range(count, self.size(), self.rank())
    }

    /// One all-reduce. It does not block, so that a rank that will never join it can be noticed.
    pub(super) fn add_up(&self, own: &[f64], sums: &mut [f64]) {
        self.calls.set(self.calls.get() + 1);
        mpi::request::scope(|scope| {
            let mut request = self.world.immediate_all_reduce_into(scope, own, sums, SystemOperation::sum());
            while let Err(pending) = request.test() {
                if self.calls_before().is_some_and(|calls| calls < self.calls.get()) {
                    self.fail("the rank before it has finished, but this one still needs it");
                }
                std::thread::yield_now();
                request = pending;
            }
        });
    }

    /// One number from each rank, in order. It is exact up to 2⁵³.
    pub(super) fn gather(&self, own: u64) -> Vec<u64> {
        let (mut spread, mut all) = (vec![0.0; self.size()], vec![0.0; self.size()]);
        spread[self.rank()] = own as f64;
        self.add_up(&spread, &mut all);
        all.into_iter().map(|number| number as u64).collect()
    }

    /// Checks that every rank has the same value.
    pub(super) fn agree(&self, what: &str, value: impl Hash) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        (what, value).hash(&mut hasher);
        let hashes = self.gather(hasher.finish() >> 11);
        match hashes.iter().position(|&hash| hash != hashes[0]) {
            None => Ok(()),
            Some(other) => Err(Error::Ranks { what: what.into(), other }),
        }
    }

    pub(super) fn agree_on_level(&self) -> Result<()> {
        self.agree("the SIMD level (see SimdLevel::limit)", SimdLevel::current() as u8)
    }

    /// Each value summed over the ranks.
    ///
    /// # Errors
    /// If the ranks give different numbers of values.
    pub fn sum(&self, values: &[f64]) -> Result<Vec<f64>> {
        self.agree("the number of values to sum", values.len())?;
        let mut sums = vec![0.0; values.len()];
        self.add_up(values, &mut sums);
        Ok(sums)
    }
}
