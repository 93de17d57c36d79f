//! The cases of nets that lie side by side, and sums over them.
//!
//! Each net's cases are cut into the chunks that it would have alone, so every sum has the same order.

use super::chunks::{for_each_chunk, threads_for_sums};
use super::execute::{Backward, learn};
use super::plan::Goal;
use super::summing::transpose_weights;
use super::{BackwardRule, Feed, Feedback, Ticks, check_cases, with_feed};
use crate::data::Cases;
use crate::kernel::{
    Buffer, Catalogue, Factor, MOST_LANES, Strided, Tally, Threads, View, line, stride_for, transpose_vectors,
};
use crate::loss::Targets;
use crate::model::Model;
use crate::real::Real;

/// What a chunk must have in common with those in the other lanes.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(super) cases: usize,
    pub(super) ticks: usize,
    pub(super) clamped: bool,
    is_sequence: bool,
    /// As in [`Ticks`].
    starts: Vec<usize>,
}

impl Shape {
    pub(crate) fn plain(cases: usize, ticks: usize) -> Self {
        Self { cases, ticks, clamped: true, ..Self::default() }
    }

    fn of<T>(&Feed { ticks, clamped, is_sequence, .. }: &Feed<T>) -> Self {
        Self { cases: ticks.cases, ticks: ticks.last, clamped, is_sequence, starts: ticks.starts.into() }
    }

    /// Those of all the chunks, if the cases can take a lane.
    pub(crate) fn of_all<T: Real>(
        model: &Model<T>,
        rule: &dyn BackwardRule<T>,
        cases: &Cases<T>,
    ) -> Option<Vec<Self>> {
        let mut shapes = Vec::new();
        for_each_feed(model, rule, cases, &mut |feed| shapes.push(Self::of(feed))).then_some(shapes)
    }
}

/// Returns `false` for cases that need a net to themselves, which include those that it would refuse.
fn for_each_feed<T: Real>(
    model: &Model<T>,
    rule: &dyn BackwardRule<T>,
    cases: &Cases<T>,
    mut visit: &mut dyn FnMut(&Feed<T>),
) -> bool {
    let is_plain = cases.state.is_none()
        && cases.dataset.sparse_inputs.is_none()
        && (cases.weights().is_none() || rule.feedback() != Feedback::Votes);
    let is_small = |&ticks: &usize| threads_for_sums(model.topology(), cases.len(), ticks) == Threads::One;
    let Some(ticks) = check_cases(model, cases).ok().filter(|ticks| is_plain && is_small(ticks)) else {
        return false;
    };
    for_each_chunk(model.topology(), cases, ticks, |chunk| {
        with_feed(model.clock().ticks(), chunk, &mut visit)
    });
    true
}

/// Rows in which each column has a vector.
pub(crate) struct Sheet<T> {
    values: Buffer<T>,
    rows: usize,
    columns: usize,
}

impl<T: Real> Sheet<T> {
    pub(crate) fn new() -> Self {
        Self { values: Buffer::default(), rows: 0, columns: 0 }
    }

    pub(crate) fn put(&mut self, lane: usize, lanes: usize, own: Strided<T>) {
        (self.rows, self.columns) = (own.shape().0, own.shape().1 * lanes);
        let stride = stride_for::<T>(self.columns);
        // A layer's columns may start anywhere in a line, so one is spare.
        if self.values.len() <= self.rows * stride {
            self.values = Buffer::zeros(self.rows * stride + line::<T>());
        }
        own.copy_to(&mut self.values[lane..], (stride, lanes));
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, T> {
        View::new(&self.values, self.rows, self.columns, stride_for::<T>(self.columns))
    }
}

/// One step's cases for all the lanes. Each chunk has its inputs, targets and criticalities.
pub(crate) struct LaneCases<T> {
    chunks: Vec<(Shape, [Sheet<T>; 3])>,
    /// The chunks in use, once some lane has been filled.
    count: Option<usize>,
}

impl<T: Real> LaneCases<T> {
    pub(crate) fn new() -> Self {
        Self { chunks: Vec::new(), count: None }
    }

    /// Lets the next cases have any shape.
    pub(crate) fn clear(&mut self) {
        self.count = None;
    }

    /// Copies one net's cases into its lane. Returns `false` if they do not go with those in the others.
    pub(crate) fn put(
        &mut self,
        lane: usize,
        own: &Model<T>,
        rule: &dyn BackwardRule<T>,
        cases: &Cases<T>,
    ) -> bool {
        let (lanes, is_first, mut count, mut fits) = (Catalogue::width::<T>(), self.count.is_none(), 0, true);
        let is_plain = for_each_feed(own, rule, cases, &mut |feed| {
            if is_first && count == self.chunks.len() {
                self.chunks.push((Shape::default(), std::array::from_fn(|_| Sheet::new())));
            }
            match (self.chunks.get_mut(count), feed.inputs, &feed.targets) {
                (Some((shape, sheets)), Factor::Dense(inputs), Some(targets))
                    if is_first || *shape == Shape::of(feed) =>
                {
                    *shape = Shape::of(feed);
                    sheets[0].put(lane, lanes, inputs);
                    sheets[1].put(lane, lanes, targets.values.into());
                    sheets[2].put(lane, lanes, targets.criticalities.into());
                }
                _ => fits = false,
            }
            count += 1;
        });
        is_plain && fits && *self.count.get_or_insert(count) == count
    }
}

/// What a backward pass leaves for nets side by side.
pub(crate) struct LaneSums<T> {
    pub errors: [f64; MOST_LANES],
    pub gradient: Buffer<T>,
    /// A chunk's errors, and then each gain's slopes.
    tallies: Vec<Tally>,
    transposed: Buffer<T>,
    /// How many cases each net had.
    pub cases: usize,
}

impl<T: Real> LaneSums<T> {
    pub(crate) fn new(model: &Model<T>, has_gradient: bool) -> Self {
        let gradient = Buffer::zeros(usize::from(has_gradient) * model.topology().len);
        Self {
            errors: [0.0; MOST_LANES],
            gradient,
            tallies: Vec::new(),
            transposed: Buffer::default(),
            cases: 0,
        }
    }

    pub(crate) fn gain_slopes(&self, lane: usize) -> impl Iterator<Item = f64> {
        self.tallies[1..].iter().map(move |slopes| slopes.0[lane])
    }

    /// As [`sum_over`](super::sum_over).
    #[cfg_attr(debug_assertions, inline(never))]
    pub(crate) fn sum_over(
        &mut self,
        model: &Model<T>,
        rule: &dyn BackwardRule<T>,
        cases: &LaneCases<T>,
        wants_gains: bool,
    ) {
        let (feedback, lanes, has_gradient) =
            (rule.feedback(), model.topology().lanes(), !self.gradient.is_empty());
        if has_gradient {
            transpose_weights(
                model,
                feedback == Feedback::Votes,
                &mut self.transposed,
                (lanes, transpose_vectors),
            );
        }
        self.tallies.clear();
        self.tallies.resize_with(1 + usize::from(wants_gains) * model.clock().gains.len(), Tally::default);
        (self.errors, self.cases) = ([0.0; MOST_LANES], 0);
        for (Shape { cases, ticks, clamped, is_sequence, starts }, [inputs, values, criticalities]) in
            &cases.chunks[..cases.count.unwrap_or(0)]
        {
            let targets = Targets { values: values.view(), criticalities: criticalities.view() };
            let feed = Feed {
                ticks: Ticks { cases: *cases, last: *ticks, starts },
                clamped: *clamped,
                is_sequence: *is_sequence,
                targets: Some(targets),
                ..Feed::clamped(inputs.view().into(), *cases, *ticks)
            };
            let goal = Goal { adds: has_gradient && self.cases > 0, ..Goal::of(rule, has_gradient, false) };
            let Self { gradient, transposed, tallies, .. } = self;
            let mut back = Backward {
                rule,
                goal,
                threads: Threads::One,
                draw: 0,
                transposed,
                gradient,
                rows_on: None,
                gains: &mut [],
                tallies,
            };
            learn(model, &feed, None, &mut back, None);
            self.errors
                .iter_mut()
                .zip(std::mem::take(&mut tallies[0]).0)
                .for_each(|(error, more)| *error += more);
            self.cases += cases;
        }
        if has_gradient {
            model.topology().constrain_gradient(&mut self.gradient);
        }
    }
}
