//! Watching a run.

use std::ops::ControlFlow;

use crate::error::Result;
use crate::net::Net;

/// The state of a run at the end of an epoch.
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress<'a, M: ?Sized = Net> {
    /// The epochs finished in this call, so 1 the first time.
    pub epoch: usize,
    /// The epochs that the stop rule allows, if it has such a limit.
    pub epoch_limit: Option<usize>,
    /// The error summed over this epoch's cases, each from before its update.
    pub error: f64,
    /// What is being trained, after this epoch's updates.
    pub model: &'a M,
}

/// Something that watches a run, and may end it. An error from it ends the run, and is returned from that.
///
/// A closure that returns a [`ControlFlow`] is an observer, and so is a pair of observers.
///
/// ```
/// use std::ops::ControlFlow;
/// use ravine::training::{Outcome, Progress};
/// use ravine::{Dataset, GradientDescent, Network, Stop};
///
/// let not = Dataset::from_pairs(&[([0.], [1.]), ([1.], [0.])])?;
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// let mut third = |now: &Progress| if now.epoch == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
/// let run = net.train_with(&not, &mut GradientDescent::new(0.1, 0.9)?, Stop::never(), &mut third)?;
/// assert_eq!((run.outcome(), run.epochs()), (Outcome::Stopped, 3));
/// # Ok::<(), ravine::Error>(())
/// ```
pub trait Observer<M: ?Sized = Net> {
    /// Is called once before the first epoch. If it fails, the run changes nothing.
    fn start(&mut self, _model: &M) -> Result<()> {
        Ok(())
    }

    /// Is called after each epoch.
    fn observe(&mut self, progress: &Progress<'_, M>) -> Result<ControlFlow<()>>;

    /// Is called when a run ends without an error, or has [diverged](crate::Error::Diverged).
    fn finish(&mut self, _model: &mut M) -> Result<()> {
        Ok(())
    }
}

impl<M: ?Sized, F: FnMut(&Progress<'_, M>) -> ControlFlow<()>> Observer<M> for F {
    fn observe(&mut self, progress: &Progress<M>) -> Result<ControlFlow<()>> {
        Ok(self(progress))
    }
}

/// Watches nothing.
impl<M: ?Sized> Observer<M> for () {
    fn observe(&mut self, _: &Progress<M>) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}

impl<M: ?Sized, A: Observer<M>, B: Observer<M>> Observer<M> for (A, B) {
    fn start(&mut self, model: &M) -> Result<()> {
        self.0.start(model)?;
        self.1.start(model)
    }

    fn observe(&mut self, progress: &Progress<M>) -> Result<ControlFlow<()>> {
        let (first, second) = (self.0.observe(progress)?, self.1.observe(progress)?);
        Ok(if first.is_break() { first } else { second })
    }

    fn finish(&mut self, model: &mut M) -> Result<()> {
        self.0.finish(model)?;
        self.1.finish(model)
    }
}
