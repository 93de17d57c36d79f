//! A workspace's store of recent plans.

use super::plan::{Key, Plan};
use super::{Feed, States};
use crate::kernel::{Buffer, Catalogue, reinterpret, take_cache};
use crate::model::Model;
use crate::real::Real;

const MOST_PLANS: usize = 32;

/// Recent plans, latest first, and the scratch space that they share.
#[derive(Default)]
pub(crate) struct Cache {
    pub(super) plans: Vec<Plan>,
    pub scratch: Buffer<f32>,
}

/// The workspace's cache, with the plan for `key` first. It is to be put back with `keep_cache`.
#[inline(always)]
pub(super) fn cache_for<T: Real>(model: &Model<T>, key: Key) -> Box<Cache> {
    let mut cache = take_cache();
    if cache.plans.first().is_none_or(|plan| plan.key != key) {
        cache.bring_forward(model, key);
    }
    cache
}

impl Cache {
    /// What the latest pass has left.
    #[inline(always)]
    pub(super) fn states<'a, T: Real>(&'a mut self, feed: &'a Feed<T>) -> States<'a, T> {
        States { plan: &self.plans[0], scratch: reinterpret(&mut self.scratch), ticks: &feed.ticks }
    }

    #[inline(never)]
    fn bring_forward<T: Real>(&mut self, model: &Model<T>, key: Key) {
        if let Some(position) = self.plans.iter().position(|plan| plan.key == key) {
            return self.plans[..=position].rotate_right(1);
        }
        self.plans.truncate(MOST_PLANS - 1);
        let kernels = model.topology().side_by_side.unwrap_or_else(Catalogue::current::<T>);
        let plan = Plan::new(model.topology(), model.program(), kernels, key);
        let words = plan.room * size_of::<T>() / size_of::<f32>();
        if self.scratch.len() < words {
            // The old one goes first.
            self.scratch = Buffer::default();
            self.scratch = Buffer::zeros(words);
        }
        self.plans.insert(0, plan);
    }
}
