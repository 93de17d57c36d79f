//! Each thread's store of recent plans.

use std::any::Any;
use std::cell::Cell;

use super::plan::{Key, Plan};
use crate::kernel::Buffer;
use crate::real::Real;
use crate::topology::Topology;

/// A thread's recent plans, latest first, and the scratch space that they share.
#[derive(Default)]
struct Cache<T> {
    plans: Vec<Plan<T>>,
    scratch: Buffer<T>,
}

type Drawer<T> = Cell<Option<Box<Cache<T>>>>;

thread_local! {
    static CACHES: (Drawer<f32>, Drawer<f64>) = const { (Cell::new(None), Cell::new(None)) };
}

/// Lends the plan for `key`, with its scratch space.
#[inline(always)]
pub(super) fn with_plan<T: Real>(topology: &Topology<T>, key: Key, work: impl FnOnce(&Plan<T>, &mut [T])) {
    // The cache is taken out while in use, so a pass within a pass gets a new one. `try_with`, because a net may
    // be used while the thread's locals are being dropped.
    let mut cache = CACHES.try_with(|caches| drawer::<T>(caches).take()).ok().flatten().unwrap_or_default();
    if cache.plans.first().is_none_or(|plan| plan.key != key) {
        cache.bring_forward(topology, key);
    }
    work(&cache.plans[0], &mut cache.scratch);
    let _ = CACHES.try_with(|caches| drawer::<T>(caches).set(Some(cache)));
}

#[inline(always)]
fn drawer<T: Real>((single, double): &(Drawer<f32>, Drawer<f64>)) -> &Drawer<T> {
    let either: &dyn Any = if size_of::<T>() == size_of::<f32>() { single } else { double };
    either.downcast_ref().expect("a Real is f32 or f64")
}

impl<T: Real> Cache<T> {
    const MOST_PLANS: usize = 32;
    /// Plans of long sequences are large, so few of them are kept.
    const MOST_STEPS: usize = 1 << 14;

    #[inline(never)]
    fn bring_forward(&mut self, topology: &Topology<T>, key: Key) {
        if let Some(position) = self.plans.iter().position(|plan| plan.key == key) {
            return self.plans[..=position].rotate_right(1);
        }
        let mut steps = Vec::new();
        while self.plans.len() >= Self::MOST_PLANS
            || self.plans.iter().map(|plan| plan.steps.capacity()).sum::<usize>() > Self::MOST_STEPS
        {
            steps = self.plans.pop().map_or(steps, |oldest| oldest.steps);
        }
        let plan = Plan::new(topology, key, steps);
        if self.scratch.len() < plan.room {
            self.scratch = Buffer::default();
            self.scratch = Buffer::zeros(plan.room);
        }
        self.plans.insert(0, plan);
    }
}
