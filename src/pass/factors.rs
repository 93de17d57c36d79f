//! A backward pass that leaves some weights' gradients as their two factors, for an update to multiply as it goes.

use std::ops::Range;

use super::cache::cache_for;
use super::execute::{Backward, execute};
use super::plan::{Goal, Key, Plan};
use super::slots::Slots;
use super::summing::transpose_weights;
use super::{BackwardRule, Feed, Feedback, Gradient, States, chunks, with_feed};
use crate::data::Cases;
use crate::kernel::{Factor, Space, Strided, Threads, View, ViewMut, keep_cache, transpose};
use crate::model::Model;
use crate::real::Real;
use crate::topology::{Link, Topology};

/// The links whose gradients are left as factors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaves {
    None,
    /// Those whose gradient would fill a cache that the deltas fit in.
    Large,
    All,
}

impl Leaves {
    #[inline(always)]
    pub(super) fn includes(self, topology: &Topology, link: usize, cases: usize) -> bool {
        let (&Link { senders, stride, .. }, size) = (&topology.links[link], topology.precision.size());
        self == Self::All
            || (self == Self::Large && senders * stride * size >= 64 << 10 && senders >= 4 * cases)
    }
}

/// Where a link's factors lie.
pub(super) struct Unfinished {
    pub link: usize,
    /// Or else the first column in the inputs.
    pub sent: Result<Slots, usize>,
    pub deltas: Slots,
}

/// What a pass has left.
pub(crate) struct Factors<'a, T> {
    plan: &'a Plan,
    scratch: &'a [T],
    feed: &'a Feed<'a, T>,
    pub threads: Threads,
}

impl<'a, T: Real> Factors<'a, T> {
    /// The stretches of the gradient that are whole, and are not frozen.
    #[inline(always)]
    pub(crate) fn finished(&self) -> &[Range<usize>] {
        &self.plan.finished
    }

    /// The other links that learn, each with what it sent and the deltas. Both have a row for each case.
    #[inline(always)]
    pub(crate) fn unfinished(
        &self,
        topology: &'a Topology,
        gradient: &'a [T],
    ) -> impl Iterator<Item = (&'a Link, Strided<'a, T>, View<'a, T>)> {
        let (&Self { scratch, feed, .. }, cases) = (self, self.plan.key.cases);
        let view = move |slots: &Slots| {
            let values = if slots.space == Space::Gradient { gradient } else { scratch };
            View::new(&values[slots.start..], cases, slots.units, slots.stride)
        };
        self.plan.unfinished.iter().map(move |Unfinished { link, sent, deltas }| {
            let link = &topology.links[*link];
            let sent = match (sent, &feed.inputs) {
                (Ok(sent), _) => view(sent).into(),
                (&Err(first), Factor::Dense(inputs)) => inputs.part(0..cases, first..first + link.senders),
                (Err(_), Factor::Sparse(_)) => unreachable!("sparse inputs leave no factors"),
            };
            (link, sent, view(deltas))
        })
    }
}

/// Whether [`with_factors`] can take so many cases of a layered net: they are one chunk, with no noise or indices.
#[inline(always)]
pub(crate) fn can_leave_factors<T: Real>(model: &Model<T>, cases: usize) -> bool {
    !(model.is_iterative() || model.program().is_noisy || model.topology().has_lookups)
        && chunks(model.topology(), cases, 1).len() == 1
}

/// Makes the plan that [`with_factors`] will need, so that it has nothing to allocate.
#[inline(never)]
pub(crate) fn plan_factors<T: Real>(
    model: &Model<T>,
    rule: &dyn BackwardRule<T>,
    cases: usize,
    leaves: Leaves,
) {
    let (feed, goal) =
        (Feed::clamped(Factor::of_row(&[]), cases, 1), Goal { leaves, ..Goal::of(rule, true, true) });
    keep_cache(cache_for(model, Key::new(model, &feed, goal)));
}

/// As [`sum_over`](super::sum_over), with dropout by the number `draw`. Then it lends the net and what is left.
#[inline(always)]
pub(crate) fn with_factors<T: Real>(
    model: &mut Model<T>,
    (rule, draw): (&dyn BackwardRule<T>, u64),
    (cases, leaves): (&Cases<T>, Leaves),
    gradient: &mut Gradient<T>,
    mut update: impl FnMut(&mut Model<T>, &mut Gradient<T>, &Factors<T>),
) {
    let goal = Goal { leaves, ..Goal::of(rule, true, true) };
    let threads = Threads::Awake.if_worth(super::work(model.topology(), cases.len(), 1));
    let by_squares = |out: ViewMut<T>, view: View<T>| transpose(out, view, threads);
    transpose_weights(model, goal.feedback == Feedback::Votes, &mut gradient.transposed, (1, by_squares));
    gradient.cases = cases.len();
    with_feed(1, cases, &mut |feed| {
        let (transposed, values) = (&gradient.transposed[..], &mut gradient.sum.values[..]);
        let back = &mut Backward {
            rule,
            goal,
            threads,
            draw,
            transposed,
            gradient: values,
            rows_on: None,
            gains: &mut [],
            tallies: &mut [],
        };
        let mut cache;
        (gradient.sum.error, cache) = execute(model, feed, None, threads, Some(back));
        let States { plan, scratch, .. } = cache.states(feed);
        update(model, gradient, &Factors { plan, scratch, feed, threads });
        keep_cache(cache);
    });
}
