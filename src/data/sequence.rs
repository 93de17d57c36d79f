//! Cases that unfold in time.

use std::ops::Range;

use super::dataset::Dataset;
use super::records::Records;
use crate::error::{Error, Result, not_empty, same_size, within_limit};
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
    fn new(cases: impl Iterator<Item = impl Iterator<Item = Span>>) -> Self {
        let mut timeline = Self { starts: vec![0], spans: Vec::new(), ends: Vec::new() };
        for spans in cases {
            let mut end = 0;
            for span in spans {
                end += span.ticks;
                timeline.spans.push(span);
                timeline.ends.push(end);
            }
            timeline.starts.push(timeline.spans.len());
        }
        timeline
    }

    pub(super) fn select(&self, cases: &[usize]) -> Self {
        Self::new(cases.iter().map(|&case| self.spans[self.rows_of(case)].iter().copied()))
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

    /// The rows of a case that end after its first `skipped` ticks, each with the ticks from there to its end.
    pub(crate) fn ends_after(&self, case: usize, skipped: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = self.rows_of(case);
        let first = rows.start + self.ends[rows.clone()].partition_point(|&end| end <= skipped);
        (first..rows.end).map(move |row| (row, self.ends[row] - skipped))
    }

    /// For each tick of a case after the first `skipped`: the row in force, and whether error counts.
    pub(crate) fn unfold(&self, case: usize, skipped: usize) -> impl Iterator<Item = (usize, bool)> {
        self.ends_after(case, skipped).flat_map(|(row, end)| {
            let Span { ticks, grace } = self.spans[row];
            (ticks.saturating_sub(end)..ticks).map(move |tick| (row, tick >= grace))
        })
    }
}

impl<T: Real> Dataset<T> {
    /// The last tick of each event that has a target, from the last event back.
    pub(crate) fn ends_of_scored_events(&self) -> impl Iterator<Item = usize> + Clone {
        let ends = self.timeline.as_ref().map_or(&[][..], |timeline| &timeline.ends);
        let is_scored = |row| (0..self.targets.columns()).any(|unit| self.has_target(row, unit));
        (0..ends.len()).rev().filter(move |&row| is_scored(row)).map(|row| ends[row])
    }

    /// Takes cases that are sequences of events, for an [`IterativeNet`](crate::IterativeNet).
    ///
    /// Each case runs for as many ticks as its own events last, whatever the net's own number of ticks.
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
    /// If a sequence or an event is empty, if a grace time leaves its event no tick, if no event has a
    /// target, if widths differ, if a value is not finite, or if a sequence lasts more than 2³¹ ticks.
    pub fn from_sequences(sequences: &[impl AsRef<[Event<T>]>]) -> Result<Self> {
        not_empty("number of cases", sequences.len())?;
        for (case, events) in sequences.iter().map(AsRef::as_ref).enumerate() {
            not_empty(format_args!("number of events in case {case}"), events.len())?;
            within_limit(
                "ticks in a sequence",
                MOST_TICKS,
                events.iter().map(|e| e.span.ticks as u128).sum(),
            )?;
            for (number, Event { span, .. }) in events.iter().enumerate() {
                not_empty(format_args!("number of ticks in case {case}, event {number}"), span.ticks)?;
                if span.grace >= span.ticks {
                    return Err(Error::Range {
                        what: format!("grace time in case {case}, event {number}"),
                        expected: format!("less than the event's {} ticks", span.ticks),
                        actual: span.grace as f64,
                    });
                }
            }
        }
        let events = || sequences.iter().flat_map(AsRef::as_ref);
        let width = events().find_map(|event| event.target.as_ref()).map_or(0, Vec::len);
        not_empty(
            "number of targets",
            events().filter_map(|event| event.target.as_ref()).flatten().flatten().count(),
        )?;
        let mut criticalities = Records::filled(events().count(), width, T::zero());
        let mut targets = criticalities.clone();
        for (row, target) in
            events().enumerate().filter_map(|(row, event)| Some((row, event.target.as_ref()?)))
        {
            same_size(format_args!("number of targets in row {row}"), width, target.len())?;
            for (unit, value) in target.iter().enumerate().filter_map(|(unit, &value)| Some((unit, value?))) {
                (targets.row_mut(row)[unit], criticalities.row_mut(row)[unit]) = (value, T::one());
            }
        }
        let inputs = Records::from_rows("inputs", events().map(|event| &event.input[..]))?;
        let mut dataset =
            Self::from_records(inputs, targets.checked("targets")?)?.counting(Some(criticalities));
        dataset.timeline =
            Some(Timeline::new(sequences.iter().map(|case| case.as_ref().iter().map(|e| e.span))));
        Ok(dataset)
    }
}
