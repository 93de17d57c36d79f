//! Ending work from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::error::{Error, Result};

/// How many interrupts are raised. While none is, a check is this one load.
static RAISED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static WATCHED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

/// A way for another thread to end training, as on Ctrl-C. Its copies are the same interrupt.
///
/// Once it is raised, any training that [watches](Self::watch) it returns [`Error::Interrupted`] within a chunk of
/// cases. Nets and optimizers are left as their last whole update made them, and can go on.
///
/// ```
/// use ravine::compute::Interrupt;
/// use ravine::{Adam, Error, Network, Stop, tasks};
///
/// let (mut net, data, mut adam) = (Network::<f32>::layered(&[4, 2, 4], 1)?, tasks::encoder(4)?, Adam::new(0.1)?);
/// let interrupt = Interrupt::default();
/// let run = std::thread::scope(|scope| {
///     scope.spawn(|| interrupt.raise());
///     interrupt.watch(|| net.train(&data, &mut adam, Stop::never()))
/// });
/// assert!(matches!(run, Err(Error::Interrupted)));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<Flag>);

#[derive(Debug, Default)]
struct Flag(AtomicBool);

impl Drop for Flag {
    fn drop(&mut self) {
        RAISED.fetch_sub(usize::from(*self.0.get_mut()), SeqCst);
    }
}

impl Interrupt {
    /// Raises it, for good.
    pub fn raise(&self) {
        RAISED.fetch_add(usize::from(!self.0.0.swap(true, SeqCst)), SeqCst);
    }

    /// Does some work that it can end, on this thread and on those that help it.
    pub fn watch<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Interrupt>);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }
        let _restore = Restore(WATCHED.replace(Some(self.clone())));
        work()
    }

    /// The one that this thread watches.
    #[cfg(feature = "threads")]
    pub(super) fn current() -> Option<Self> {
        WATCHED.with_borrow(Clone::clone)
    }

    /// Fails if that is raised.
    #[inline(always)]
    pub(crate) fn check() -> Result<()> {
        #[cold]
        fn is_raised() -> bool {
            WATCHED.with_borrow(|own| own.as_ref().is_some_and(|own| own.0.0.load(SeqCst)))
        }
        if RAISED.load(SeqCst) != 0 && is_raised() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
