//! Cases that unfold in time.

use super::timeline::{MOST_TICKS, Span};
use super::{Dataset, Records, Timeline};
use crate::error::{Result, index_below, not_empty, same_size, within_limit};
use crate::real::Real;

/// A stretch of a sequence during which the input stays the same.
///
/// | Setting | Default |
/// |---|---|
/// | [`target`](Self::target) | none: the event gives no error |
/// | [`ticks`](Self::ticks) | 1 |
/// | [`least_ticks`](Self::least_ticks) | all of them |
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
        Self { input: input.into(), target: None, span: Span::ONE_TICK }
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
        Self { span: Span { most: ticks, ..self.span }, ..self }
    }

    /// Lets a criterion end the event once so many ticks have passed, in [a test](crate::analysis::Responses) or
    /// [in training](crate::training::Learner::with_criterion).
    pub fn least_ticks(self, least: usize) -> Self {
        Self { span: Span { least, ..self.span }, ..self }
    }

    /// Sets how many of its first ticks pass before error counts.
    pub fn grace(self, grace: usize) -> Self {
        Self { span: Span { grace, ..self.span }, ..self }
    }
}

impl<T: Real> Dataset<T> {
    /// The last tick of each event that has a target, from the last event back.
    pub(crate) fn ends_of_scored_events(&self) -> impl Iterator<Item = usize> + Clone {
        let has_target = |row| (0..self.targets.columns).any(|unit| self.has_target(row, unit));
        self.timeline.iter().flat_map(move |timeline| {
            let rows =
                (0..timeline.cases()).flat_map(|case| timeline.rows_of(case).map(move |row| (case, row)));
            rows.rev().filter_map(move |(case, row)| {
                let ticks = timeline.ticks_at(case, row);
                (timeline.spans[row].grace < ticks.len() && has_target(row)).then_some(ticks.end)
            })
        })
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
        let mut rows = EventRows::new(events().count(), [inputs, targets], usize::MAX);
        for (case, events) in sequences.iter().enumerate() {
            for (number, event @ Event { span, .. }) in events.as_ref().iter().enumerate() {
                rows.push(event)?;
                let what =
                    format_args!("grace time among the {} ticks of case {case}, event {number}", span.most);
                index_below(what, span.most, span.grace)?;
            }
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
    pub(crate) fn new(events: usize, [inputs, targets]: [usize; 2], time_limit: usize) -> Self {
        let [inputs, targets, criticalities] =
            [inputs, targets, targets].map(|width| Records::filled(events, width, T::zero()));
        Self { inputs, targets, criticalities, timeline: Timeline::new(time_limit) }
    }

    pub(crate) fn push(&mut self, Event { input, target, span }: &Event<T>) -> Result<()> {
        let (case, row) = (self.timeline.cases(), self.timeline.spans.len());
        let (number, elapsed) = self.timeline.elapsed();
        not_empty(format_args!("number of ticks in case {case}, event {number}"), span.most)?;
        within_limit(
            "ticks in a sequence",
            MOST_TICKS,
            (elapsed as u128 + span.most as u128).min(self.timeline.limit as u128),
        )?;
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
        not_empty(format_args!("number of events in case {case}"), self.timeline.elapsed().0)?;
        self.timeline.end_case();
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
