//! Events that end once the outputs are near their targets.
//!
//! A forward pass finds how long each event lasts. With those times the cases are ordinary sequences, so their error and
//! its exact gradient need nothing new.

use super::{Carried, Feed, check_cases, chunks, forward, prepare_state, repeats, threads_for_chunks};
use crate::data::{Cases, Dataset, Records, Span, State, Timeline};
use crate::kernel::{Interrupt, Threads, View};
use crate::model::Model;
use crate::topology::Role;
use crate::{Error, Real, Result};

/// The most ticks between two looks at which cases are still running.
const MOST_AT_ONCE: usize = 32;

/// Returns a copy of the cases in which each event is as long as it lasted, and whether each case was right at the end
/// of all its events.
pub(crate) fn run_to_criterion<T: Real>(
    model: &Model<T>,
    cases: &Cases<T>,
    criterion: f64,
) -> Result<(Dataset<T>, Vec<bool>)> {
    if cases.state.is_some() {
        return Err(Error::unsupported("a criterion", "whole cases, and not windows or a carried state"));
    }
    let longest = check_cases(model, cases)?;
    let mut own = cases.dataset.subset(&Vec::from_iter(cases.chosen.iter()))?;
    own.weights.take_if(|_| !cases.weighted);
    let timeline = own.timeline.clone().map_or_else(|| as_events(model, &mut own), Ok)?;
    let repeats = repeats(model.program(), own.len(), &|case| own.cases().inputs_of(case));

    let mut runners: Vec<Runner> = (0..own.len()).map(|case| Runner::new(&timeline, case)).collect();
    let (threads, mut rest) = (threads_for_chunks(model.topology(), own.len(), longest), &mut runners[..]);
    let jobs = chunks(model.topology(), own.len(), longest.min(MOST_AT_ONCE)).map(|chunk| {
        (
            rest.split_off_mut(..chunk.len()).expect("one for each case"),
            repeats.get(chunk).unwrap_or_default(),
        )
    });
    let nodes = &model.topology().nodes;
    let outputs = (0..nodes.len()).filter(|&node| nodes[node].layer.role == Role::Output).collect();
    let race = Race { model, cases: &own, timeline: &timeline, criterion, outputs, threads: threads.1 };
    threads.0.for_each(jobs, |(runners, repeats)| race.run(runners, repeats));
    Interrupt::check()?;

    own.timeline = None;
    if model.is_iterative() {
        let mut measured = Timeline { is_measured: true, ..timeline };
        let lasted = runners.iter().flat_map(|runner| &runner.lasted);
        measured.spans.iter_mut().zip(lasted).for_each(|(span, &ticks)| span.most = ticks);
        measured.recount()?;
        own.timeline = Some(measured);
    }
    Ok((own, runners.iter().map(|runner| runner.is_right).collect()))
}

/// `false` only if no event would. A criterion of 0 is met just by those that have no targets.
#[inline(never)]
pub(crate) fn may_end_early<T: Real>(Cases { dataset, chosen, .. }: &Cases<T>, criterion: f64) -> bool {
    let Some(timeline) = &dataset.timeline else { return criterion > 0.0 };
    chosen.iter().flat_map(|case| timeline.rows_of(case)).any(|row| {
        let has_target = || (0..dataset.targets.columns).any(|unit| dataset.has_target(row, unit));
        timeline.spans[row].least < timeline.spans[row].most && (criterion > 0.0 || !has_target())
    })
}

/// A plain case is one event, which may end at any of its target ticks.
fn as_events<T: Real>(model: &Model<T>, cases: &mut Dataset<T>) -> Result<Timeline> {
    let scored = &model.clock().scored;
    let grace = scored.iter().take_while(|&&counts| !counts).count();
    if scored[grace..].contains(&false) {
        return Err(Error::unsupported(
            "a criterion",
            "target ticks that run on to the last tick, or else sequences",
        ));
    }
    let timeline = cases.timeline_mut();
    timeline.spans.fill(Span { most: scored.len(), least: grace + 1, grace });
    timeline.recount().map(|()| timeline.clone())
}

/// One case on its way through its events.
struct Runner {
    first_row: usize,
    /// Its place among them.
    event: usize,
    /// The ticks of each so far.
    lasted: Vec<usize>,
    is_right: bool,
}

impl Runner {
    fn new(timeline: &Timeline, case: usize) -> Self {
        let rows = timeline.rows_of(case);
        Self { first_row: rows.start, event: 0, lasted: vec![0; rows.len()], is_right: true }
    }

    fn row(&self) -> Option<usize> {
        (self.event < self.lasted.len()).then_some(self.first_row + self.event)
    }
}

struct Race<'a, T> {
    model: &'a Model<T>,
    cases: &'a Dataset<T>,
    timeline: &'a Timeline,
    criterion: f64,
    /// The output layers.
    outputs: Vec<usize>,
    threads: Threads,
}

/// Each output layer with its states at one tick, and a case's row in them.
type Outputs<'a, T> = (&'a [(usize, View<'a, T>)], usize);

impl<T: Real> Race<'_, T> {
    /// Runs a chunk side by side, in stretches within which no input can change. A case that has ended holds its last.
    fn run(&self, runners: &mut [Runner], repeats: &[usize]) {
        let (model, limit, count) = (self.model, self.timeline.limit, runners.len());
        let (mut inputs, mut state, mut done) =
            (Records::filled(count, self.cases.inputs.columns, T::zero()), State::default(), 0);
        while done < limit && Interrupt::check().is_ok() {
            // The ticks until some case might need another input, and until all have surely ended.
            let (mut soonest, mut latest) = (MOST_AT_ONCE, 0);
            for (at, runner, row) in
                runners.iter().enumerate().filter_map(|(at, runner)| Some((at, runner, runner.row()?)))
            {
                let (Span { most, least, .. }, lasted) =
                    (self.timeline.spans[row], runner.lasted[runner.event]);
                let has_next = runner.event + 1 < runner.lasted.len();
                soonest = soonest.min(if has_next {
                    least.min(most).saturating_sub(lasted).max(1)
                } else {
                    usize::MAX
                });
                latest = latest.max(
                    if has_next { usize::MAX } else { most.saturating_sub(lasted).max(1) }.min(limit - done),
                );
                inputs.row_mut(at).copy_from_slice(self.cases.input(row));
            }
            let ticks @ 1.. = soonest.min(latest) else { return };
            let carried = (done > 0 || ticks < latest).then(|| {
                prepare_state(model.program(), &mut state, count);
                Carried::new(&mut state, 0)
            });
            let mut feed = Feed::clamped(inputs.view().into(), count, ticks);
            feed.repeats = repeats;
            forward(model, &feed, carried, self.threads, |states| {
                for tick in 1..=ticks {
                    let outputs = self
                        .outputs
                        .iter()
                        .map(|&node| (node, states.over(node, tick..tick + 1)))
                        .collect::<Vec<_>>();
                    runners
                        .iter_mut()
                        .enumerate()
                        .for_each(|(at, runner)| self.judge(runner, (&outputs, at), done + tick == limit));
                }
            });
            done += ticks;
        }
    }

    /// Counts a tick, and ends the event if it is due.
    fn judge(&self, runner: &mut Runner, outputs: Outputs<T>, is_last: bool) {
        let Some(row) = runner.row() else { return };
        runner.lasted[runner.event] += 1;
        let (ticks, Span { most, least, .. }) = (runner.lasted[runner.event], self.timeline.spans[row]);
        let is_out_of_time = ticks >= most || is_last;
        let is_met = (ticks >= least || is_out_of_time) && self.is_met(row, outputs);
        if is_met || is_out_of_time {
            (runner.event, runner.is_right) = (runner.event + 1, runner.is_right && is_met);
        }
    }

    /// Whether every output that has a target in a row is nearer to it than the criterion.
    fn is_met(&self, row: usize, (layers, at): Outputs<T>) -> bool {
        let targets = self.cases.target(row);
        layers.iter().all(|(node, states)| {
            self.model.topology().nodes[*node].columns.clone().zip(states.row(at)).all(|(unit, &y)| {
                (y - targets[unit]).as_f64().abs() < self.criterion || !self.cases.has_target(row, unit)
            })
        })
    }
}

/// Whether every case that has a weight is right. Early in training the first few tell.
pub(crate) fn are_all_right<T: Real>(model: &Model<T>, cases: &Cases<T>, criterion: f64) -> Result<bool> {
    let mut first = 0;
    while first < cases.len() {
        let end = cases.len().min(16 + 4 * first);
        let (own, are_right) = run_to_criterion(model, &cases.part(first..end), criterion)?;
        if are_right.iter().enumerate().any(|(case, is_right)| !is_right && !own.weight(case).is_zero()) {
            return Ok(false);
        }
        first = end;
    }
    Ok(true)
}
