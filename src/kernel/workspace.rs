//! The memory that calls work in, and who owns it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::{swap, take};
use std::sync::{Arc, Mutex, PoisonError};

use super::buffer::{Buffer, Line, Number, line};
use super::level::SimdLevel;
use crate::pass::Cache;

/// The scratch space and the plans that let a step or a prediction allocate nothing, and the [`SimdLevel`] that they
/// run at.
///
/// Each thread has one, which grows to fit the largest work that it has done. Make your own to decide how long that
/// memory lives, or to run at another level. It includes the memory of any threads that help.
///
/// ```
/// use ravine::compute::{SimdLevel, Workspace};
///
/// let net: ravine::Network = ravine::Network::layered(&[2, 3, 1], 0)?;
/// let mut workspace = Workspace::at_level(SimdLevel::Portable);
/// let outputs = workspace.install(|| net.predict(&[1., 0.]))?;
/// assert!((outputs[0] - net.predict(&[1., 0.])?[0]).abs() < 1e-15);
/// drop(workspace); // frees all that the first prediction needed
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Default)]
pub struct Workspace {
    level: Option<SimdLevel>,
    own: Memory,
    /// What helping threads take their memory from, and give it back to.
    spare: Option<Arc<Mutex<Vec<Memory>>>>,
}

#[derive(Default)]
struct Memory {
    /// A stack, so that calls can nest: each level of nesting gets its own allocation back.
    buffers: Vec<Vec<Line>>,
    cache: Option<Box<Cache>>,
}

thread_local! {
    static INSTALLED: RefCell<Workspace> =
        const { RefCell::new(Workspace { level: None, own: Memory { buffers: Vec::new(), cache: None }, spare: None }) };
}

/// Gives the default while the thread's locals are being dropped, when a net may still be in use.
#[inline(always)]
fn installed<R: Default>(work: impl FnOnce(&mut Workspace) -> R) -> R {
    INSTALLED.try_with(|workspace| work(&mut workspace.borrow_mut())).unwrap_or_default()
}

impl Workspace {
    /// An empty one that uses the best level up to `most`, whatever the [limit](SimdLevel::limit) of the process.
    pub fn at_level(most: SimdLevel) -> Self {
        Self { level: Some(most.for_workspace()), ..Self::default() }
    }

    /// Does `work` with this workspace in the place of the thread's own.
    pub fn install<R>(&mut self, work: impl FnOnce() -> R) -> R {
        /// Swaps back, even in a panic.
        struct Installed<'a>(&'a mut Workspace, Option<SimdLevel>);

        impl Drop for Installed<'_> {
            fn drop(&mut self) {
                installed(|other| swap(self.0, other));
                SimdLevel::choose_for_thread(self.1);
            }
        }

        let outer_level = SimdLevel::choose_for_thread(None);
        SimdLevel::choose_for_thread(self.level.or(outer_level));
        installed(|other| swap(self, other));
        let _installed = Installed(self, outer_level);
        work()
    }

    /// Frees the memory of the workspace that this thread is using.
    pub fn free_current() {
        installed(|workspace| (take(&mut workspace.own), take(&mut workspace.spare)));
    }

    /// Returns a way for other threads to do work as part of this thread's workspace.
    #[cfg_attr(not(feature = "threads"), expect(dead_code))]
    pub(crate) fn lend_to_helpers() -> impl Fn(&dyn Fn()) + Sync {
        let (level, spare) =
            (SimdLevel::current(), installed(|workspace| workspace.spare.get_or_insert_default().clone()));
        move |work| {
            let stack = || spare.lock().unwrap_or_else(PoisonError::into_inner);
            let own = stack().pop().unwrap_or_default();
            let mut helper = Self { level: Some(level), own, spare: Some(spare.clone()) };
            helper.install(work);
            stack().push(helper.own);
        }
    }
}

impl std::fmt::Debug for Workspace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Workspace").field("level", &self.level).finish_non_exhaustive()
    }
}

/// Takes out the plans, so a pass within a pass gets a new one.
#[inline(always)]
pub(crate) fn take_cache() -> Box<Cache> {
    installed(|workspace| workspace.own.cache.take()).unwrap_or_default()
}

#[inline(always)]
pub(crate) fn keep_cache(cache: Box<Cache>) {
    let mut cache = Some(cache);
    installed(|workspace| swap(&mut workspace.own.cache, &mut cache));
}

#[inline(never)]
fn take_buffer(lines: usize) -> Vec<Line> {
    let mut buffer = installed(|workspace| workspace.own.buffers.pop().unwrap_or_default());
    if buffer.len() < lines {
        drop(take(&mut buffer));
        buffer = vec![Line::ZERO; lines];
    }
    buffer
}

#[inline(never)]
fn give_back(buffer: Vec<Line>) {
    installed(|workspace| workspace.own.buffers.push(buffer));
}

/// Numbers of arbitrary content, on loan. It allocates only when the workspace needs more than ever before.
pub(crate) struct Scratch<N: Number> {
    buffer: Buffer<N>,
    len: usize,
}

impl<N: Number> Scratch<N> {
    #[inline(always)]
    pub(crate) fn new(len: usize) -> Self {
        let lines = if len > 0 { take_buffer(len.div_ceil(line::<N>())) } else { Vec::new() };
        Self { buffer: Buffer(lines, PhantomData), len }
    }

    #[inline(always)]
    pub(crate) fn values(&mut self) -> &mut [N] {
        &mut self.buffer[..self.len]
    }
}

impl<N: Number> Drop for Scratch<N> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.len > 0 {
            give_back(take(&mut self.buffer.0));
        }
    }
}
