//! A workspace's store of recent plans.

use super::plan::{Key, Plan};
use crate::kernel::{Buffer, Catalogue, reinterpret, with_cache};
use crate::model::Model;
use crate::program::Program;
use crate::real::Real;
use crate::topology::Topology;

const MOST_PLANS: usize = 32;
/// Plans of long sequences are large, so few of them are kept.
const MOST_STEPS: usize = 1 << 14;

/// Recent plans, latest first, and the scratch space that they share.
#[derive(Default)]
struct Cache {
    plans: Vec<Plan>,
    scratch: Buffer<f32>,
}

/// Lends the plan for `key`, with its scratch space.
#[inline(always)]
pub(super) fn with_plan<T: Real>(model: &Model<T>, key: Key, work: impl FnOnce(&Plan, &mut [T])) {
    with_cache(
        #[inline(always)]
        |cache: &mut Cache| {
            if cache.plans.first().is_none_or(|plan| plan.key != key) {
                cache.bring_forward(model.topology(), model.program(), Catalogue::current::<T>(), key);
            }
            work(&cache.plans[0], reinterpret(&mut cache.scratch));
        },
    );
}

impl Cache {
    fn bring_forward(
        &mut self,
        topology: &Topology,
        program: &Program,
        kernels: &'static Catalogue,
        key: Key,
    ) {
        if let Some(position) = self.plans.iter().position(|plan| plan.key == key) {
            return self.plans[..=position].rotate_right(1);
        }
        let mut steps = Vec::new();
        while self.plans.len() >= MOST_PLANS
            || self.plans.iter().map(|plan| plan.steps.capacity()).sum::<usize>() > MOST_STEPS
        {
            steps = self.plans.pop().map_or(steps, |oldest| oldest.steps);
        }
        let plan = Plan::new(topology, program, kernels, key, steps);
        let words = plan.room * topology.precision.size() / size_of::<f32>();
        if self.scratch.len() < words {
            // The old one goes first.
            self.scratch = Buffer::default();
            self.scratch = Buffer::zeros(words);
        }
        self.plans.insert(0, plan);
    }
}
