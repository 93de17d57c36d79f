//! A workspace's store of recent plans.

use super::plan::{Key, Plan};
use crate::kernel::{Buffer, reinterpret, with_cache};
use crate::real::Real;
use crate::topology::Topology;

/// Recent plans, latest first, and the scratch space that they share.
#[derive(Default)]
struct Cache<T> {
    plans: Vec<Plan<T>>,
    scratch: Buffer<T>,
}

/// Lends the plan for `key`, with its scratch space.
#[inline(always)]
pub(super) fn with_plan<T: Real>(topology: &Topology<T>, key: Key, work: impl FnOnce(&Plan<T>, &mut [T])) {
    with_cache(|cache: &mut Cache<T>| {
        if cache.plans.first().is_none_or(|plan| plan.key != key) {
            cache.bring_forward(topology, key);
        }
        work(&cache.plans[0], reinterpret::<T, T>(&mut cache.scratch));
    });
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
