//! The grammar of a Lens file, and which event each block of values goes to.
//!
//! Inputs and targets are handled alike, as the two *sides* 0 and 1.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::scanner::Scanner;
use crate::error::{Result, within_limit};

const MOST_EVENTS: usize = 1 << 22;
/// A few bytes can claim any number of events, or name them all again and again. So that memory and time stay in
/// proportion to the file, it may have this many events and one more for each byte, and 16 times as many mentions.
const FREE_EVENTS: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    /// `max:`, `min:` and `grace:`. An event has NaN for those that it leaves to the set.
    pub times: [f64; 3],
    pub default: [f64; 2],
    active: [f64; 2],
}

/// Spans of numbers, or `None` for all.
type Units = Option<Vec<RangeInclusive<usize>>>;

#[derive(Clone, Debug)]
pub(super) enum Values {
    Dense { first: usize, values: Vec<f64> },
    Sparse { value: f64, units: Units },
}

#[derive(Clone, Debug)]
pub(super) struct Range {
    pub line: usize,
    pub group: Option<String>,
    pub values: Values,
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub settings: Settings,
    pub ranges: [Option<Arc<[Range]>>; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Example {
    pub line: usize,
    pub name: String,
    pub frequency: f64,
    pub events: Vec<Event>,
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    scripts: Vec<usize>,
    events: usize,
    /// How often lists and their settings have named an event.
    mentions: usize,
    allowance: usize,
}

/// Returns the examples, the times of the set, and the lines of the scripts.
#[inline]
pub(super) fn parse(file: &str, text: &str) -> Result<(Vec<Example>, [f64; 3], Vec<usize>)> {
    let mut parser = Parser {
        scanner: Scanner::new(file, text),
        scripts: Vec::new(),
        events: 0,
        mentions: 0,
        allowance: FREE_EVENTS + text.len(),
    };
    // Old files start with their widths.
    parser.scanner.integer()?;
    parser.scanner.integer()?;
    let mut settings = Settings { times: [f64::NAN; 3], default: [0.0; 2], active: [1.0; 2] };
    while parser.setting(|apply| apply(&mut settings))? {}
    parser.scanner.take(";");
    let (mut examples, times) = (Vec::new(), std::mem::replace(&mut settings.times, [f64::NAN; 3]));
    while !parser.scanner.is_done() || examples.is_empty() {
        examples.push(parser.example(examples.len(), settings)?);
    }
    Ok((examples, or_else(times, [1.0, 0.0, 0.0]), parser.scripts))
}

/// The times that are given, and the defaults for the others.
pub(super) fn or_else(times: [f64; 3], defaults: [f64; 3]) -> [f64; 3] {
    std::array::from_fn(|at| if times[at].is_nan() { defaults[at] } else { times[at] })
}

impl Parser<'_> {
    fn real(&mut self) -> Result<f64> {
        self.scanner.real()?.ok_or_else(|| self.scanner.error("a number"))
    }

    #[inline]
    fn script(&mut self) -> Result<bool> {
        let (line, found) = (self.scanner.line, self.scanner.take("proc:"));
        if found {
            self.scripts.push(line);
            self.scanner.string()?;
        }
        Ok(found)
    }

    /// Reads a setting, if one is next, into all that `targets` visits.
    #[inline]
    fn setting(&mut self, mut targets: impl FnMut(&dyn Fn(&mut Settings))) -> Result<bool> {
        let keys = ["max:", "min:", "grace:", "defI:", "defT:", "actI:", "actT:"];
        let Some(key) = keys.into_iter().find(|key| self.scanner.take(key)) else { return self.script() };
        let (line, value) = (self.scanner.line, self.real()?);
        if value < 0.0 && matches!(key, "max:" | "min:" | "grace:") {
            return Err(self.scanner.error_at(line, "a time of 0 or more", value.to_string()));
        }
        targets(&|settings| match key {
            "max:" => settings.times[0] = value,
            "min:" => settings.times[1] = value,
            "grace:" => settings.times[2] = value,
            "defI:" | "defT:" => settings.default[usize::from(key == "defT:")] = value,
            _ => settings.active[usize::from(key == "actT:")] = value,
        });
        Ok(true)
    }

    #[inline]
    fn units(&mut self) -> Result<Units> {
        if self.scanner.take("*") {
            return Ok(None);
        }
        let mut spans = Vec::new();
        while let (line, Some(first)) = (self.scanner.line, self.scanner.integer()?) {
            let last = if self.scanner.take("-") { self.scanner.integer()? } else { Some(first) };
            let last = last.ok_or_else(|| self.scanner.error("the end of a span"))?;
            if last < first {
                return Err(self.scanner.error_at(line, "a rising span", format!("{first}-{last}")));
            }
            spans.push(first..=last);
        }
        Ok(Some(spans))
    }

    #[inline]
    fn example(&mut self, number: usize, settings: Settings) -> Result<Example> {
        let mut example =
            Example { line: self.scanner.line, name: number.to_string(), frequency: 1.0, events: Vec::new() };
        let mut count = 1;
        loop {
            let line = self.scanner.line;
            if self.scanner.take("name:") {
                example.name = self.scanner.string()?;
            } else if self.scanner.take("freq:") {
                example.frequency = self.real()?;
            } else if let Some(events) = self.scanner.integer()? {
                count = events;
            } else if !self.script()? {
                break;
            }
            if count == 0 || example.frequency < 0.0 || example.frequency.is_nan() {
                let found = format!("{count} events and a frequency of {}", example.frequency);
                let expected = "at least one event, and a frequency of 0 or more";
                return Err(self.scanner.error_at(line, expected, found));
            }
        }
        self.events = self.events.saturating_add(count);
        within_limit("events in a Lens file", MOST_EVENTS, self.events as u128)?;
        within_limit("events in a Lens file of this size", self.allowance, self.events as u128)?;
        example.events = vec![Event { settings, ranges: [None, None] }; count];

        // For each side: the events of the last list, until values come for them, and the next event otherwise.
        let (mut listed, mut next): ([Option<Vec<usize>>; 2], _) = ([None, None], [0, 0]);
        while !self.scanner.take(";") {
            let line = self.scanner.line;
            if self.scanner.take("[") {
                let events = self.list(&mut example.events)?;
                listed = [Some(events.clone()), Some(events)];
                continue;
            }
            let key = ["I:", "T:", "B:", "i:", "t:", "b:"].into_iter().find(|key| self.scanner.take(key));
            let key = key.ok_or_else(|| self.scanner.error("inputs, targets, a list of events or \";\""))?;
            let sides = match &key.to_ascii_lowercase()[..] {
                "i:" => 0..1,
                "t:" => 1..2,
                _ => 0..2,
            };
            let mut ranges = None;
            for side in sides.clone() {
                let events = listed[side].take().unwrap_or_else(|| vec![next[side]]);
                let what = ["inputs", "targets"][side];
                let is_free =
                    |event: usize| example.events.get(event).is_some_and(|it| it.ranges[side].is_none());
                if let Some(bad) = events.iter().find(|&&event| !is_free(event)) {
                    let expected = format!("{what} once for each of {count} events");
                    return Err(self.scanner.error_at(line, &expected, format!("more for event {bad}")));
                }
                if ranges.is_none() {
                    let active = example.events[events[0]].settings.active[sides.start];
                    ranges = Some(self.ranges(key.starts_with(char::is_uppercase), active)?);
                }
                events.iter().for_each(|&event| example.events[event].ranges[side].clone_from(&ranges));
                next[side] = next[side].max(events.iter().max().map_or(0, |last| last + 1));
            }
        }
        Ok(example)
    }

    /// Reads a list up to its `]`, applies its settings, and returns its events.
    #[inline]
    fn list(&mut self, events: &mut [Event]) -> Result<Vec<usize>> {
        let (line, mut spans) = (self.scanner.line, Vec::new());
        loop {
            match self.units()? {
                None => spans.push(0..=events.len() - 1),
                Some(more) if more.is_empty() => break,
                Some(more) => spans.extend(more),
            }
        }
        if let Some(span) = spans.iter().find(|span| *span.end() >= events.len()) {
            return Err(self.scanner.error_at(line, &format!("an event below {}", events.len()), span.end()));
        }
        if spans.is_empty() {
            spans.push(0..=events.len() - 1);
        }
        let mentions: usize = spans.iter().map(|span| span.end() + 1 - span.start()).sum();
        self.mention(mentions)?;
        let mut chosen: Vec<usize> = spans.into_iter().flatten().collect();
        chosen.sort_unstable();
        chosen.dedup();
        while self.setting(|apply| chosen.iter().for_each(|&event| apply(&mut events[event].settings)))? {
            self.mention(chosen.len())?;
        }
        self.scanner.expect("]")?;
        Ok(chosen)
    }

    #[inline]
    fn mention(&mut self, events: usize) -> Result<()> {
        self.mentions += events;
        within_limit("events named in lists", 16 * self.allowance.min(MOST_EVENTS), self.mentions as u128)
    }

    /// The ranges of one block of values. The first has no brackets.
    #[inline]
    fn ranges(&mut self, mut dense: bool, active: f64) -> Result<Arc<[Range]>> {
        let (mut ranges, mut group, mut first, mut value, mut line) =
            (Vec::new(), None, 0, active, self.scanner.line);
        loop {
            let values = match dense {
                true => Values::Dense {
                    first,
                    values: std::iter::from_fn(|| self.scanner.real().transpose()).collect::<Result<_>>()?,
                },
                false => Values::Sparse { value, units: self.units()? },
            };
            ranges.push(Range { line, group: group.take(), values });
            (line, first, value, dense) = (self.scanner.line, 0, active, self.scanner.take("("));
            if !dense && !self.scanner.take("{") {
                return Ok(ranges.into());
            }
            let (close, mut numbered) = (if dense { ")" } else { "}" }, false);
            while !self.scanner.take(close) {
                match (self.scanner.number_is_next(), numbered, &group) {
                    (true, false, _) if dense => {
                        (first, numbered) =
                            (self.scanner.integer()?.ok_or_else(|| self.scanner.error("a unit"))?, true)
                    }
                    (true, false, _) => (value, numbered) = (self.real()?, true),
                    (false, _, None) => group = Some(self.scanner.string()?),
                    _ => return Err(self.scanner.error(&format!("{close:?}"))),
                }
            }
        }
    }
}
