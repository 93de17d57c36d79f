//! Cases that unfold in time.

use std::ops::Range;

use super::{Dataset, Records};
use crate::error::{Result, index_below, not_empty, same_size, within_limit};
use crate::real::Real;

/// The most ticks that one case may last.
const MOST_TICKS: usize = 1 << 31;

/// A stretch of a sequence during which the input stays the same.
///
/// | Setting | Default |
/// |---|---|
/// | [`target`](Self::target) | none: the event gives no error |
/// | [`ticks`](Self::ticks) | 1 |
/// | [`grace`](Self::grace) | 0 |
#[derive(Clone, Debug, PartialEq)]
pub struct Event<T = f64> {
    input: Vec<T>,
    /// `None` for a unit without a target.
    target: Option<Vec<Option<T>>>,
    span: Span,
}

impl<T: Real> Event<T> {
    /// An event that clamps the input layers to `input`.
    pub fn new(input: impl Into<Vec<T>>) -> Self {
        Self { input: input.into(), target: None, span: Span { ticks: 1, grace: 0 } }
    }

    /// Sets what the output layers should show at each tick of the event.
    pub fn target(self, target: impl Into<Vec<T>>) -> Self {
        self.partial_target(target.into().into_iter().map(Some))
    }

    /// A [`target`](Self::target) in which `None` leaves a unit free.
    pub fn partial_target(self, target: impl IntoIterator<Item = Option<T>>) -> Self {
        Self { target: Some(target.into_iter().collect()), ..self }
    }

    /// Sets how long the event lasts.
    pub fn ticks(self, ticks: usize) -> Self {
        Self { span: Span { ticks, ..self.span }, ..self }
    }

    /// Sets how many of its first ticks pass before error counts.
    pub fn grace(self, grace: usize) -> Self {
        Self { span: Span { grace, ..self.span }, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Span {
    ticks: usize,
    grace: usize,
}

/// Which rows of a dataset make each sequence, and how long each row lasts.
#[derive(Clone, Debug)]
pub(crate) struct Timeline {
    /// The first row of each case, and then the number of rows.
    starts: Vec<usize>,
    spans: Vec<Span>,
    /// For each row, the ticks of its case up to its end.
    ends: Vec<usize>,
}

impl Timeline {
    fn new() -> Self {
        Self { starts: vec![0], spans: Vec::new(), ends: Vec::new() }
    }

    /// The ticks so far of the case that is being added.
    fn elapsed(&self) -> usize {
        self.ends[self.starts[self.cases()]..].last().copied().unwrap_or(0)
    }

    fn push(&mut self, span: Span) {
        self.ends.push(self.elapsed() + span.ticks);
        self.spans.push(span);
    }

    /// Cases of these rows, which are to follow each other. Without a timeline each row lasts one tick.
    pub(super) fn of_rows(old: Option<&Self>, cases: &[Range<usize>]) -> Self {
        let mut new = Self::new();
        for rows in cases {
            rows.clone()
                .for_each(|row| new.push(old.map_or(Span { ticks: 1, grace: 0 }, |old| old.spans[row])));
            new.starts.push(new.spans.len());
        }
        new
    }

    pub(super) fn select(&self, cases: &[usize]) -> Self {
        Self::of_rows(Some(self), &cases.iter().map(|&case| self.rows_of(case)).collect::<Vec<_>>())
    }

    pub(crate) fn cases(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn rows_of(&self, case: usize) -> Range<usize> {
        self.starts[case]..self.starts[case + 1]
    }

    pub(crate) fn ticks_of(&self, case: usize) -> usize {
        self.ends[self.starts[case + 1] - 1]
    }

    /// Puts the longest cases first.
    pub(crate) fn sort(&self, cases: &mut [usize]) {
        cases.sort_unstable_by_key(|&case| (std::cmp::Reverse(self.ticks_of(case)), case));
    }

    /// Long sequences run a window at a time, so memory sets them no limit. But their work must stay in proportion
    /// to their events.
    pub(crate) fn check_length(&self) -> Result<()> {
        (0..self.cases()).try_for_each(|case| {
            let most = (100 * self.rows_of(case).len()).max(100_000);
            within_limit("ticks in a sequence of so few events", most, self.ticks_of(case) as u128)
        })
    }

    /// The rows of a case that end after its first `skipped` ticks, each with the ticks from there to its end.
    pub(crate) fn ends_after(&self, case: usize, skipped: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.rows_of(case);
        let first = rows.start + self.ends[rows.clone()].partition_point(|&end| end <= skipped);
        (first..rows.end).map(move |row| (row, self.ends[row] - skipped))
    }

    /// Pairs places with the ticks of a case after the first `skipped`, until either run out. Each comes with the row
    /// in force, and whether error counts.
    #[inline(always)]
    pub(crate) fn unfold(
        &self,
        case: usize,
        skipped: usize,
        places: &mut impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, usize, bool),
    ) {
        for (row, end) in self.ends_after(case, skipped) {
            let Span { ticks, grace } = self.spans[row];
            for tick in ticks.saturating_sub(end)..ticks {
                let Some(place) = places.next() else { return };
                visit(place, row, tick >= grace);
            }
        }
    }
}

impl<T: Real> Dataset<T> {
    /// The last tick of each event that has a target, from the last event back.
    pub(crate) fn ends_of_scored_events(&self) -> impl Iterator<Item = usize> + Clone {
        let ends = self.timeline.as_ref().map_or(&[][..], |timeline| &timeline.ends);
        let is_scored = |row| (0..self.targets.columns).any(|unit| self.has_target(row, unit));
        (0..ends.len()).rev().filter(move |&row| is_scored(row)).map(|row| ends[row])
    }

    /// Takes cases that are sequences of events, for an [`IterativeNet`](crate::IterativeNet).
    ///
    /// Each case runs for as many ticks as its own events last, whatever the net's own number of ticks. Sequences that
    /// are only to be [predicted](crate::Net::predict_dataset) need no targets.
    ///
    /// ```
    /// use ravine::{Dataset, Event};
    ///
    /// // Stay off for two ticks after a pulse, and then turn on.
    /// let pulse = Event::new([1.0]);
    /// let wait = Event::new([0.0]).target([0.1]).ticks(2);
    /// let answer = Event::new([0.0]).target([0.9]);
    /// let delay: Dataset = Dataset::from_sequences(&[[pulse, wait, answer]])?;
    /// assert_eq!((delay.len(), delay.rows_of(0)), (1, 0..3));
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a sequence or an event is empty, if a grace time leaves its event no tick, if every target is
    /// `None`, if widths differ, if a value is not finite, or if a sequence lasts more than 2³¹ ticks.
    pub fn from_sequences(sequences: &[impl AsRef<[Event<T>]>]) -> Result<Self> {
        not_empty("number of cases", sequences.len())?;
        let events = || sequences.iter().flat_map(AsRef::as_ref);
        let inputs = events().next().map_or(0, |event| event.input.len());
        let targets = events().find_map(|event| event.target.as_ref()).map_or(0, Vec::len);
        let mut rows = EventRows::new(events().count(), [inputs, targets]);
        for events in sequences {
            events.as_ref().iter().try_for_each(|event| rows.push(event))?;
            rows.end_case()?;
        }
        rows.finish()
    }
}

/// A dataset of sequences, filled one event at a time.
pub(crate) struct EventRows<T> {
    inputs: Records<T>,
    targets: Records<T>,
    criticalities: Records<T>,
    timeline: Timeline,
}

impl<T: Real> EventRows<T> {
    pub(crate) fn new(events: usize, [inputs, targets]: [usize; 2]) -> Self {
        let [inputs, targets, criticalities] =
            [inputs, targets, targets].map(|width| Records::filled(events, width, T::zero()));
        Self { inputs, targets, criticalities, timeline: Timeline::new() }
    }

    pub(crate) fn push(&mut self, Event { input, target, span }: &Event<T>) -> Result<()> {
        let (case, row) = (self.timeline.cases(), self.timeline.spans.len());
        let (number, &Span { ticks, grace }) = (row - self.timeline.starts[case], span);
        not_empty(format_args!("number of ticks in case {case}, event {number}"), ticks)?;
        within_limit("ticks in a sequence", MOST_TICKS, self.timeline.elapsed() as u128 + ticks as u128)?;
        let what = format_args!("grace time among the {ticks} ticks of case {case}, event {number}");
        index_below(what, ticks, grace)?;
        same_size(format_args!("number of inputs in row {row}"), self.inputs.columns, input.len())?;
        self.inputs.row_mut(row).copy_from_slice(input);
        if let Some(target) = target {
            same_size(format_args!("number of targets in row {row}"), self.targets.columns, target.len())?;
            for (unit, value) in target.iter().enumerate().filter_map(|(unit, &value)| Some((unit, value?))) {
                (self.targets.row_mut(row)[unit], self.criticalities.row_mut(row)[unit]) = (value, T::one());
            }
        }
        self.timeline.push(*span);
        Ok(())
    }

    pub(crate) fn end_case(&mut self) -> Result<()> {
        let case = self.timeline.cases();
        not_empty(format_args!("number of events in case {case}"), self.timeline.elapsed())?;
        self.timeline.starts.push(self.timeline.spans.len());
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Dataset<T>> {
        let dataset =
            Dataset::with_any_targets(self.inputs.checked("inputs")?, self.targets.checked("targets")?)?;
        let (criticalities, timeline) = (Some(self.criticalities), Some(self.timeline));
        let dataset = Dataset { criticalities, timeline, ..dataset }.with_ranges();
        if dataset.targets.columns > 0 {
            not_empty("number of targets", dataset.ends_of_scored_events().take(1).count())?;
        }
        Ok(dataset)
    }
}
