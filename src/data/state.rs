//! What an iterative net carries from one call to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The states at which an [`IterativeNet`](crate::IterativeNet) has arrived, for one case or for several side by
/// side. The default stands for a net that has not yet run.
///
/// See [`IterativeNet::tick`](crate::IterativeNet::tick) and [`Cases::continuing`](crate::Cases::continuing).
#[derive(Debug, Default)]
pub struct State<T = f64>(Mutex<Memory<T>>);

/// Behind a lock, because the threads of one pass each write their own cases.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory<T> {
    /// The sizes of the pieces of one case's values.
    pub shape: Vec<usize>,
    /// For each case: each computed layer's states, followed by its total inputs if they are integrated.
    pub values: Vec<T>,
    /// The ticks that each case has run.
    pub ticks: Vec<usize>,
}

impl<T> State<T> {
    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The ticks that the furthest of these cases has run. The others have ended.
    pub(crate) fn ticks_of(&self, first: usize, cases: usize) -> usize {
        self.memory().ticks.iter().skip(first).take(cases).copied().max().unwrap_or(0)
    }

    /// The ticks that have been run.
    pub fn ticks(&self) -> usize {
        self.ticks_of(0, usize::MAX)
    }

    /// Goes back to before the first tick.
    pub fn reset(&mut self) {
        self.memory().ticks.clear();
    }
}

impl<T: Clone> Clone for State<T> {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.memory().clone()))
    }
}
