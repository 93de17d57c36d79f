//! The inputs and targets of one chunk, at each tick.

use std::ops::Range;

use super::Ticks;
use crate::data::{Cases, Dataset, Records, Timeline};
use crate::kernel::{Factor, Rows, Scratch, Span, View, ViewMut, line, stride_for};
use crate::loss::Targets;
use crate::model::Clock;
use crate::real::Real;
use crate::topology::Node;

pub(crate) struct Feed<'a, T> {
    pub(super) ticks: Ticks<'a>,
    /// Whether the inputs are the same at every tick. If so they have one row per case; if not, the rows of `ticks`
    /// after tick 0.
    pub(super) clamped: bool,
    /// Whether the targets have the rows of `ticks`. If not they have one per case, and the net says when they count.
    pub(super) is_sequence: bool,
    pub(super) inputs: Factor<'a, T>,
    pub(super) targets: Option<Targets<'a, T>>,
    /// Nets side by side have no cases in common.
    pub(super) cases: Option<&'a Cases<'a, T>>,
    /// For sequences, the row of the dataset that each row comes from.
    pub(super) rows: Option<&'a Rows<'a>>,
    /// Each case's [`repeats`](super::repeats).
    pub repeats: &'a [usize],
}

impl<'a, T: Real> Feed<'a, T> {
    /// Inputs with no targets.
    #[inline(always)]
    pub(crate) fn clamped(inputs: Factor<'a, T>, cases: usize, ticks: usize) -> Self {
        let ticks = Ticks::even(cases, ticks);
        Self {
            ticks,
            clamped: true,
            is_sequence: false,
            inputs,
            targets: None,
            cases: None,
            rows: None,
            repeats: &[],
        }
    }

    /// The tick at which a case ends. The others in its chunk may run longer.
    pub(super) fn end_of(&self, position: usize) -> usize {
        self.cases.and_then(|cases| cases.ticks_of(position)).unwrap_or(self.ticks.last)
    }

    /// A run of plain cases, which need no copy.
    #[inline(always)]
    fn in_place(cases: &'a Cases<'a, T>, rows: Range<usize>, ticks: usize) -> Self {
        let Dataset { inputs, sparse_inputs, targets, ones, .. } = cases.dataset;
        let dense = || inputs.run(rows.clone()).into();
        let inputs = sparse_inputs.as_ref().map_or_else(dense, |sparse| sparse.rows(cases.chosen));
        let targets = Some(Targets { criticalities: ones.repeated(rows.len()), values: targets.run(rows) });
        Self {
            targets,
            cases: Some(cases),
            repeats: cases.repeats,
            ..Self::clamped(inputs, cases.len(), ticks)
        }
    }

    #[inline(always)]
    pub(super) fn has_targets(&self, clock: &Clock, tick: usize) -> bool {
        self.is_sequence || clock.scored[tick - 1]
    }

    /// A layer's targets for a span, or for the only tick.
    #[inline(always)]
    pub(super) fn targets(
        &self,
        clock: &Clock,
        node: &Node,
        span: Option<&Span>,
        tick: usize,
    ) -> Option<Targets<'a, T>> {
        let targets = self.targets.as_ref().filter(|_| self.has_targets(clock, tick))?;
        let rows = match span.filter(|_| self.is_sequence) {
            Some(span) => span.now() - self.ticks.cases..span.now() - self.ticks.cases + span.rows(),
            None if targets.values.columns() == node.columns.len() => return Some(*targets),
            None => 0..self.ticks.cases,
        };
        let part = |view: View<'a, T>| view.part(rows.clone(), node.columns.clone());
        Some(Targets { values: part(targets.values), criticalities: part(targets.criticalities) })
    }

    /// The row of the dataset that is in force at one of the rows after tick 0.
    pub(super) fn row_of(&self, at: usize) -> usize {
        let plain = || self.cases.expect("it is from a dataset").chosen.get(at % self.ticks.cases);
        self.rows.map_or_else(plain, |rows| rows.get(at))
    }

    /// The place of this chunk's first case among the cases of the step.
    pub(super) fn first_case(&self) -> usize {
        self.cases.map_or(0, |cases| cases.first)
    }

    pub(super) fn case_weight(&self, position: usize) -> Option<T> {
        Some(self.cases?.weights()?[self.cases?.chosen.get(position)])
    }
}

/// Lends the feed of a chunk that has passed [`check_cases`](super::check_cases). A plain case runs for `ticks`.
#[inline(always)]
pub(crate) fn with_feed<T: Real>(ticks: usize, cases: &Cases<T>, work: &mut impl FnMut(&Feed<T>)) {
    match (cases.chosen, &cases.dataset.timeline, cases.weights(), &cases.dataset.criticalities) {
        (Rows::Run { first, len }, None, None, None) => {
            work(&Feed::in_place(cases, first..first + len, ticks))
        }
        _ => with_gathered_feed(ticks, cases, work),
    }
}

#[inline(never)]
fn with_gathered_feed<T: Real>(ticks: usize, cases: &Cases<T>, work: &mut dyn FnMut(&Feed<T>)) {
    let (dataset, count) = (cases.dataset, cases.len());
    let mut numbers = Scratch::<usize>::new(Choice::numbers(cases));
    let choice = match &dataset.timeline {
        Some(timeline) => Choice::unfold(timeline, cases, numbers.values()),
        None => Choice { rows: cases.chosen, counted: None, ticks: Ticks::even(count, ticks), clamped: true },
    };
    let mut scratch = Scratch::<T>::new(choice.room(dataset));
    let mut room = scratch.values();
    let input_rows = if choice.clamped { choice.rows.part(0..count) } else { choice.rows };
    let inputs = match &dataset.sparse_inputs {
        Some(sparse) => sparse.rows(input_rows),
        None => rows_of(&dataset.inputs, input_rows, &mut room).into(),
    };
    let values = rows_of(&dataset.targets, choice.rows, &mut room);
    let targets = Some(Targets { values, criticalities: choice.criticalities(cases, &mut room) });
    let (Choice { ticks, clamped, .. }, is_sequence) = (choice, choice.counted.is_some());
    work(&Feed {
        ticks,
        clamped,
        is_sequence,
        inputs,
        targets,
        cases: Some(cases),
        rows: Some(&choice.rows).filter(|_| is_sequence),
        repeats: cases.repeats,
    })
}

/// Which rows of the dataset a feed is made of.
#[derive(Clone, Copy)]
struct Choice<'a> {
    rows: Rows<'a>,
    /// For sequences: the same rows where error counts, and [`NO_ROW`] elsewhere.
    counted: Option<&'a [usize]>,
    ticks: Ticks<'a>,
    clamped: bool,
}

const NO_ROW: usize = usize::MAX;

/// From the last case back: the ticks for which each has a row, which it does while any later one is running.
fn ticks_with_rows<T: Real>(cases: &Cases<T>) -> impl Iterator<Item = (usize, usize)> {
    (0..cases.len()).rev().scan(1, |longest, position| {
        *longest = cases.ticks_of(position)?.max(*longest);
        Some((position, *longest))
    })
}

impl<'a> Choice<'a> {
    /// How many numbers `unfold` needs.
    fn numbers<T: Real>(cases: &Cases<T>) -> usize {
        let (rows, last) = ticks_with_rows(cases).fold((0, 0), |(rows, _), (_, ticks)| (rows + ticks, ticks));
        if rows == 0 { 0 } else { 2 * rows + last + 2 }
    }

    /// A case that has ended but still has rows holds its last input, and gives no more error.
    fn unfold<T: Real>(timeline: &Timeline, cases: &Cases<T>, numbers: &'a mut [usize]) -> Self {
        let (mut last, count) = (0, cases.len());
        (numbers[0], numbers[1]) = (0, count);
        for (position, ticks) in ticks_with_rows(cases) {
            (last + 1..=ticks).for_each(|tick| numbers[tick + 1] = numbers[tick] + position + 1);
            last = ticks;
        }
        let (starts, rest) = numbers.split_at_mut(last + 2);
        let (rows, counted) = rest.split_at_mut(rest.len() / 2);
        for (position, ticks) in ticks_with_rows(cases) {
            let (case, mut places) =
                (cases.chosen.get(position), starts[1..=ticks].iter().map(|start| start - count + position));
            timeline.unfold(case, cases.window.0, &mut places, |place, row, counts| {
                (rows[place], counted[place]) = (row, if counts { row } else { NO_ROW });
            });
            places.for_each(|place| (rows[place], counted[place]) = (timeline.rows_of(case).end - 1, NO_ROW));
        }
        counted[..starts[cases.unscored.min(last) + 1] - count].fill(NO_ROW);
        let is_even = rows.len() == count * last;
        let clamped = is_even && cases.chosen.iter().all(|case| timeline.rows_of(case).len() == 1);
        let ticks = Ticks { cases: count, last, starts: if is_even { &[] } else { starts } };
        Self { rows: Rows::Listed(rows), counted: Some(counted), ticks, clamped }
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
        let given = match &cases.dataset.criticalities {
            Some(table) => rows_of(table, self.counted.map_or(self.rows, Rows::Listed), room),
            None => cases.dataset.ones.repeated(self.rows.len()),
        };
        let Some(weights) = cases.weights() else { return given };
        let mut scaled = take(room, given.rows(), given.columns());
        let ticks = 1..=if self.counted.is_some() { self.ticks.last } else { 1 };
        for (row, position) in ticks.flat_map(|tick| 0..self.ticks.span(tick).rows()).enumerate() {
            scaled.row_mut(row).fill(weights[cases.chosen.get(position)]);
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
            copy.gather(table.view(), listed);
            copy.into_view()
        }
    }
}
