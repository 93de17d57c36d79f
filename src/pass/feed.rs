//! The inputs and targets of one chunk, at each tick.

use std::ops::Range;

use crate::data::{Cases, Dataset, Records, Timeline};
use crate::kernel::{Factor, Rows, Scratch, View, ViewMut, line, stride_for};
use crate::loss::Targets;
use crate::model::Clock;
use crate::real::Real;
use crate::topology::Node;

pub(crate) struct Feed<'a, T> {
    pub cases: usize,
    pub ticks: usize,
    /// Whether the inputs are the same at every tick. If so they have one row per case; if not, one row per
    /// tick and case.
    pub(super) clamped: bool,
    pub(super) inputs: Factor<'a, T>,
    pub(super) task: Option<Task<'a, T>>,
    /// Each case's [`repeats`](super::repeats).
    pub repeats: &'a [usize],
}

pub(super) struct Task<'a, T> {
    /// Nets side by side have no cases in common.
    pub cases: Option<&'a Cases<'a, T>>,
    pub targets: Targets<'a, T>,
    /// For plain cases, the ticks at which their one row of targets counts. Sequences have a row per tick.
    pub scored: Option<&'a [bool]>,
}

impl<'a, T: Real> Feed<'a, T> {
    /// Inputs with no targets.
    #[inline(always)]
    pub(crate) fn clamped(inputs: Factor<'a, T>, cases: usize, ticks: usize) -> Self {
        Self { cases, ticks, clamped: true, inputs, task: None, repeats: &[] }
    }

    /// The tick at which a case ends. The others in its chunk may run longer.
    pub(super) fn end_of(&self, position: usize) -> usize {
        self.task.as_ref().and_then(|task| task.cases?.ticks_of(position)).unwrap_or(self.ticks)
    }

    /// A run of plain cases, which need no copy.
    #[inline(always)]
    fn in_place(cases: &'a Cases<'a, T>, rows: Range<usize>, scored: &'a [bool]) -> Self {
        let Dataset { inputs, sparse_inputs, targets, ones, .. } = cases.dataset;
        let dense = || inputs.run(rows.clone()).into();
        let inputs = sparse_inputs.as_ref().map_or_else(dense, |sparse| sparse.rows(cases.chosen));
        let targets = Targets { criticalities: ones.repeated(rows.len()), values: targets.run(rows) };
        let task = Some(Task { cases: Some(cases), targets, scored: Some(scored) });
        Self { cases: cases.len(), ticks: scored.len(), clamped: true, inputs, task, repeats: cases.repeats }
    }

    #[inline(always)]
    pub(super) fn targets(&self, node: &Node, tick: usize) -> Option<Targets<'a, T>> {
        let task = self.task.as_ref()?;
        let first = match task.scored {
            Some(scored) => scored[tick - 1].then_some(0)?,
            None => (tick - 1) * self.cases,
        };
        if (task.targets.values.rows(), task.targets.values.columns()) == (self.cases, node.columns.len()) {
            return Some(task.targets);
        }
        let part = |view: View<'a, T>| view.part(first..first + self.cases, node.columns.clone());
        Some(Targets { values: part(task.targets.values), criticalities: part(task.targets.criticalities) })
    }

    /// The place of this chunk's first case among the cases of the step.
    pub(super) fn first_case(&self) -> usize {
        self.task.as_ref().and_then(|task| task.cases).map_or(0, |cases| cases.first)
    }

    pub(super) fn case_weight(&self, position: usize) -> Option<T> {
        let cases = self.task.as_ref()?.cases?;
        Some(cases.weights()?[cases.chosen.get(position)])
    }
}

/// Lends the feed of a chunk that has passed [`check_cases`](super::check_cases).
#[inline(always)]
pub(crate) fn with_feed<T: Real>(clock: &Clock, cases: &Cases<T>, work: &mut impl FnMut(&Feed<T>)) {
    match (cases.chosen, &cases.dataset.timeline, cases.weights(), &cases.dataset.criticalities) {
        (Rows::Run { first, len }, None, None, None) => {
            work(&Feed::in_place(cases, first..first + len, &clock.scored))
        }
        _ => with_gathered_feed(clock, cases, work),
    }
}

#[inline(never)]
fn with_gathered_feed<T: Real>(clock: &Clock, cases: &Cases<T>, work: &mut dyn FnMut(&Feed<T>)) {
    let (dataset, count) = (cases.dataset, cases.len());
    let plain = Choice { rows: cases.chosen, counts: None, ticks: clock.ticks(), clamped: true };
    let ticks =
        (0..count).filter_map(|position| cases.ticks_of(position)).max().map_or(0, |longest| longest.max(1));
    let mut numbers = Scratch::<usize>::new(2 * ticks * count);
    let indices = numbers.values();
    let choice = dataset.timeline.as_ref().map_or(plain, |timeline| Choice::unfold(timeline, cases, indices));
    let mut scratch = Scratch::<T>::new(choice.room(dataset));
    let mut room = scratch.values();
    let input_rows = if choice.clamped { choice.rows.part(0..count) } else { choice.rows };
    let inputs = match &dataset.sparse_inputs {
        Some(sparse) => sparse.rows(input_rows),
        None => rows_of(&dataset.inputs, input_rows, &mut room).into(),
    };
    let values = rows_of(&dataset.targets, choice.rows, &mut room);
    let targets = Targets { values, criticalities: choice.criticalities(cases, &mut room) };
    let scored = choice.counts.is_none().then_some(&clock.scored[..]);
    let task = Some(Task { cases: Some(cases), targets, scored });
    let Choice { ticks, clamped, .. } = choice;
    work(&Feed { cases: count, ticks, clamped, inputs, task, repeats: cases.repeats })
}

/// Which rows of the dataset a feed is made of.
#[derive(Clone, Copy)]
struct Choice<'a> {
    rows: Rows<'a>,
    /// For sequences: 1 for each of `rows` at which error counts, and 0 for the rest.
    counts: Option<&'a [usize]>,
    ticks: usize,
    clamped: bool,
}

impl<'a> Choice<'a> {
    /// A case that ends before the others holds its last input, and gives no more error.
    fn unfold<T: Real>(timeline: &Timeline, cases: &Cases<T>, indices: &'a mut [usize]) -> Self {
        let (rows, counts) = indices.split_at_mut(indices.len() / 2);
        let ticks = rows.len() / cases.len();
        for (position, case) in cases.chosen.iter().enumerate() {
            let ended = std::iter::repeat((timeline.rows_of(case).end - 1, false));
            for (tick, (row, counted)) in
                timeline.unfold(case, cases.window.0).chain(ended).take(ticks).enumerate()
            {
                rows[tick * cases.len() + position] = row;
                counts[tick * cases.len() + position] = counted.into();
            }
        }
        let clamped = cases.chosen.iter().all(|case| timeline.rows_of(case).len() == 1);
        Self { rows: Rows::Listed(rows), counts: Some(counts), ticks, clamped }
    }

    /// An upper bound on the scratch space that the feed needs.
    #[inline(always)]
    fn room<T: Real>(&self, dataset: &Dataset<T>) -> usize {
        let targets = stride_for::<T>(dataset.targets.columns);
        let dense = dataset.sparse_inputs.is_none();
        // One row more, for the spare line that `take` leaves after each view.
        (self.rows.len() + 1)
            * match self.rows {
                Rows::Listed(_) => usize::from(dense) * stride_for::<T>(dataset.inputs.columns) + 3 * targets,
                Rows::Run { .. } => usize::from(dataset.weights.is_some()) * targets,
            }
    }

    #[inline(always)]
    fn criticalities<'b, T: Real>(&self, cases: &'b Cases<'b, T>, room: &mut &'b mut [T]) -> View<'b, T> {
        let dataset = cases.dataset;
        let given = match &dataset.criticalities {
            Some(table) => rows_of(table, self.rows, room),
            None => dataset.ones.repeated(self.rows.len()),
        };
        if cases.weights().is_none() && self.counts.is_none() {
            return given;
        }
        let mut scaled = take(room, given.rows(), given.columns());
        for (row, position) in (0..given.rows()).zip((0..cases.len()).cycle()) {
            let weight = cases.weights().map_or(T::one(), |weights| weights[cases.chosen.get(position)]);
            let counts = self.counts.is_none_or(|counts| counts[row] == 1);
            scaled.row_mut(row).fill(if counts { weight } else { T::zero() });
        }
        scaled.multiply_by(given);
        scaled.into_view()
    }
}

/// A view with a spare line after it, since a layer's columns may start anywhere in a line.
#[inline(always)]
fn take<'a, T: Real>(room: &mut &'a mut [T], rows: usize, columns: usize) -> ViewMut<'a, T> {
    let stride = stride_for::<T>(columns);
    let values = room.split_off_mut(..rows * stride + line::<T>()).expect("`Choice::room` is enough");
    ViewMut::new(values, rows, columns, stride)
}

/// A run of rows is used where it lies. Listed rows are copied together.
#[inline(always)]
fn rows_of<'a, T: Real>(table: &'a Records<T>, rows: Rows, room: &mut &'a mut [T]) -> View<'a, T> {
    match rows {
        Rows::Run { first, len } => table.run(first..first + len),
        Rows::Listed(listed) => {
            let mut copy = take(room, listed.len(), table.columns);
            (0..).zip(listed).for_each(|(to, &from)| copy.row_mut(to).copy_from_slice(table.row(from)));
            copy.into_view()
        }
    }
}
