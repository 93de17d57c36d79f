//! The example files and weight files of Lens, Rohde's simulator.

mod grammar;
mod scanner;
mod weights;

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use grammar::{Example, Range, Values};
pub use weights::LensWeights;

use crate::data::{Dataset, Event, EventRows, Span};
use crate::error::{Allowed, Error, Result, within_limit};
use crate::files::Content;
use crate::real::Real;

const MOST_VALUES: usize = 1 << 28;

/// Layers by name and width, in order. Ranges without a group name run across all of them.
type Groups<'a> = &'a [(&'a str, usize)];

/// The examples in a Lens file (`.ex`, or gzipped). `docs/lens.md` describes the format.
///
/// The file does not say how wide the layers are, so they are given when it is turned into a [`Dataset`].
/// Names and frequencies become the cases' names and weights. Scripts are never run. To have Lens's own
/// conventions, give it to [`Lens::cases`](crate::lens::Lens::cases).
///
/// ```
/// use ravine::formats::LensExamples;
///
/// let examples = LensExamples::read("name: {a b} freq: 2  i: 1  T: 1 - ;".as_bytes())?;
/// let data = examples.cases::<f32>(&[("in", 3)], &[("out", 2)])?;
/// assert_eq!((data.name(0).as_str(), data.weight(0), data.input(0)), ("a b", 2.0, &[0.0, 1.0, 0.0][..]));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LensExamples {
    file: String,
    examples: Vec<Example>,
    /// The set's `max:`, `min:` and `grace:`.
    times: [f64; 3],
    scripts: Vec<usize>,
}

impl LensExamples {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, breaks the grammar, or has more than 2²² events, or 2²⁰ more than it has bytes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(Content::open(path.as_ref())?)
    }

    /// Reads a stream. It fails in the same ways.
    pub fn read(reader: impl Read) -> Result<Self> {
        Self::parse(Content::read("Lens examples", reader)?)
    }

    #[cfg_attr(not(debug_assertions), inline)]
    fn parse(content: Content) -> Result<Self> {
        if content.bytes.starts_with(&[0xaa; 4]) {
            return Err(content.error("Lens examples as text", "Lens's binary form"));
        }
        let (examples, times, scripts) = grammar::parse(&content.name, &content.text()?)?;
        Ok(Self { file: content.name, examples, times, scripts })
    }

    /// The number of examples.
    pub fn example_count(&self) -> usize {
        self.examples.len()
    }

    /// The number of events in all of them.
    pub fn event_count(&self) -> usize {
        self.examples.iter().map(|example| example.events.len()).sum()
    }

    /// The lines of the `proc:` scripts that were skipped.
    pub fn skipped_scripts(&self) -> &[usize] {
        &self.scripts
    }

    /// Replaces the set's `max:`, in intervals. Events that have their own keep it.
    ///
    /// # Errors
    /// If the time is negative.
    pub fn with_max_time(self, time: f64) -> Result<Self> {
        self.with_time(0, time)
    }

    /// The same for `min:`.
    pub fn with_min_time(self, time: f64) -> Result<Self> {
        self.with_time(1, time)
    }

    /// The same for `grace:`.
    pub fn with_grace_time(self, time: f64) -> Result<Self> {
        self.with_time(2, time)
    }

    /// Whether one tick would leave out an event, or fall within a grace time.
    pub(crate) fn need_time(&self) -> bool {
        let has_grace = |event: &grammar::Event| grammar::or_else(event.settings.times, self.times)[2] > 0.0;
        self.examples.iter().any(|example| example.events.len() > 1 || has_grace(&example.events[0]))
    }

    fn with_time(mut self, which: usize, time: f64) -> Result<Self> {
        self.times[which] = Allowed::NotNegative.check("time", time)?;
        Ok(self)
    }

    /// One plain case per example, for a layered net, or for an iterative one that keeps its own time.
    ///
    /// # Errors
    /// If an example has several events, names an unknown group or a unit out of range, or leaves an input
    /// unclamped; or if the dataset would hold more than 2²⁸ values.
    pub fn cases<T: Real>(&self, inputs: Groups, outputs: Groups) -> Result<Dataset<T>> {
        if let Some(long) = self.examples.iter().find(|example| example.events.len() > 1) {
            return Err(self.error(long.line, "one event (read this file as sequences)", long.events.len()));
        }
        let mut dataset = self.sequences_with(inputs, outputs, usize::MAX, &|_| Span::ONE_TICK)?;
        dataset.timeline = None;
        dataset
            .criticalities
            .take_if(|all| (0..all.rows).all(|row| all.row(row).iter().all(|&c: &T| c == T::one())));
        Ok(dataset)
    }

    /// One sequence per example. An event lasts for its `max:` time, and is scored after its `grace:` time. After its `min:`
    /// time [a criterion](crate::Event::least_ticks) may end it.
    ///
    /// # Errors
    /// As for [`cases`](Self::cases), except that several events are fine.
    pub fn sequences<T: Real>(
        &self,
        inputs: Groups,
        outputs: Groups,
        ticks_per_interval: usize,
    ) -> Result<Dataset<T>> {
        self.sequences_within(inputs, outputs, (ticks_per_interval, usize::MAX))
    }

    /// The same, with a time limit in ticks.
    pub(crate) fn sequences_within<T: Real>(
        &self,
        inputs: Groups,
        outputs: Groups,
        (ticks_per_interval, limit): (usize, usize),
    ) -> Result<Dataset<T>> {
        let per_interval = Allowed::Positive.check("ticks per interval", ticks_per_interval as f64)?;
        // Lens ends an event, or its grace, at the first tick that reaches the time.
        let ticks = |time: f64| (time * per_interval - 1e-6).ceil() as usize;
        self.sequences_with(inputs, outputs, limit, &|event| {
            let [most, least, grace] = grammar::or_else(event.settings.times, self.times).map(ticks);
            Span { most: most.max(1), least, grace }
        })
    }

    fn sequences_with<T: Real>(
        &self,
        inputs: Groups,
        outputs: Groups,
        time_limit: usize,
        span: &dyn Fn(&grammar::Event) -> Span,
    ) -> Result<Dataset<T>> {
        let width = inputs.iter().chain(outputs).map(|group| group.1 as u128).sum::<u128>();
        within_limit("events times units", MOST_VALUES, width * self.event_count() as u128)?;
        let widths = [inputs, outputs].map(|groups| groups.iter().map(|group| group.1).sum());
        let mut rows = EventRows::new(self.event_count(), widths, time_limit);
        for example in &self.examples {
            for event in &example.events {
                let input = self.values(inputs, event.settings.default[0], event.ranges[0].as_deref())?;
                if input.iter().any(|value| value.is_nan()) {
                    let found = "\"-\", which would leave it unclamped";
                    return Err(self.error(example.line, "a value for every input", found));
                }
                let Span { most, least, grace } = span(event);
                let target = self.values(outputs, event.settings.default[1], event.ranges[1].as_deref())?;
                let target = target.into_iter().map(|value| (!value.is_nan()).then(|| T::of(value)));
                let event =
                    Event::new(input.into_iter().map(T::of).collect::<Vec<_>>()).partial_target(target);
                rows.push(&event.ticks(most).least_ticks(least).grace(grace))?;
            }
            rows.end_case()?;
        }
        let dataset = rows.finish()?.with_names(self.examples.iter().map(|example| &example.name))?;
        if self.examples.iter().all(|example| example.frequency == 1.0) {
            return Ok(dataset);
        }
        dataset
            .with_weights(&self.examples.iter().map(|example| T::of(example.frequency)).collect::<Vec<_>>())
    }

    /// The default, overwritten by each range in turn.
    #[inline]
    fn values(&self, groups: Groups, default: f64, ranges: Option<&[Range]>) -> Result<Vec<f64>> {
        let mut all = vec![default; groups.iter().map(|group| group.1).sum()];
        for range in ranges.unwrap_or_default() {
            let units = match &range.group {
                None => &mut all[..],
                Some(name) => {
                    let names =
                        || format!("one of the groups {:?}", Vec::from_iter(groups.iter().map(|g| g.0)));
                    let unknown = || self.error(range.line, names(), format!("{name:?}"));
                    let at = groups.iter().position(|group| group.0 == name).ok_or_else(unknown)?;
                    &mut all[groups[..at].iter().map(|group| group.1).sum()..][..groups[at].1]
                }
            };
            let width = units.len();
            let beyond = |unit: usize| self.error(range.line, format!("a unit below {width}"), unit);
            match &range.values {
                Values::Dense { values, .. } if values.is_empty() => {}
                Values::Dense { first, values } => {
                    let last = first.saturating_add(values.len() - 1);
                    units.get_mut(*first..=last).ok_or_else(|| beyond(last))?.copy_from_slice(values);
                }
                Values::Sparse { value, units: None } => units.fill(*value),
                Values::Sparse { value, units: Some(spans) } => {
                    for span in spans {
                        units.get_mut(span.clone()).ok_or_else(|| beyond(*span.end()))?.fill(*value);
                    }
                }
            }
        }
        Ok(all)
    }

    fn error(&self, line: usize, expected: impl Display, found: impl Display) -> Error {
        Error::format(format!("{}, line {line}", self.file), expected, found)
    }
}
