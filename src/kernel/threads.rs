//! Sharing work among threads. Who does an item never changes its result.

use std::ops::Range;

/// Whether a call may use other threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Threads {
    One,
    All,
    /// All, in one step after another, so that they are still awake from the last.
    Awake,
}

impl Threads {
    /// Itself for a job of so many vector multiply-adds that sharing pays. Waking a thread takes tens of microseconds.
    #[inline]
    pub(crate) fn if_worth(self, vector_operations: usize) -> Self {
        if vector_operations >= if self == Self::Awake { 1 << 18 } else { 1 << 20 } {
            self
        } else {
            Self::One
        }
    }

    /// How many threads would share the work.
    #[inline]
    pub(crate) fn count(self) -> usize {
        match self {
            #[cfg(feature = "threads")]
            Self::All | Self::Awake => rayon_core::current_num_threads(),
            _ => 1,
        }
    }

    /// Calls `work` on every item, handing the next item to whichever thread is free.
    #[inline]
    pub(crate) fn for_each<I>(self, items: I, work: impl Fn(I::Item) + Sync)
    where
        I: ExactSizeIterator + Send,
    {
        #[cfg(feature = "threads")]
        if let helpers @ 1.. = self.count().min(items.len()).saturating_sub(1) {
            let queue = std::sync::Mutex::new(items);
            let next = || queue.lock().ok()?.next();
            return on_threads(helpers, &|| std::iter::from_fn(next).for_each(&work));
        }
        items.for_each(work);
    }
}

/// The caller works too, so that the job starts at once and ends on a thread that is awake.
#[cfg(feature = "threads")]
fn on_threads(helpers: usize, work: &(dyn Fn() + Sync)) {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    let (help, done) = (super::Workspace::lend_to_helpers(), AtomicUsize::new(0));
    let interrupt = super::Interrupt::current();
    rayon_core::in_place_scope(|scope| {
        (0..helpers).for_each(|_| {
            scope.spawn(|_| {
                interrupt.as_ref().map_or_else(|| help(work), |interrupt| interrupt.watch(|| help(work)));
                done.fetch_add(1, Relaxed);
            })
        });
        work();
        // The end of the scope sleeps until they are done, and waking takes longer than they usually do.
        (0..1_000)
            .take_while(|_| done.load(Relaxed) < helpers)
            .chain(0..4)
            .for_each(|_| std::hint::spin_loop());
    });
}

/// One of the `count` ranges that split `0..len`. Their lengths differ by at most one, the longer ones first.
#[inline]
pub(crate) fn even_range(len: usize, count: usize, number: usize) -> Range<usize> {
    let (short, longer) = if count <= 1 { (len, 0) } else { (len / count, len % count) };
    let start = number * short + number.min(longer);
    start..start + short + usize::from(number < longer)
}

/// Each [`even_range`] in turn.
#[inline]
pub(crate) fn even_ranges(len: usize, count: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    (0..count).map(move |number| even_range(len, count, number))
}
