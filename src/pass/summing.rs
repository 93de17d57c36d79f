//! Errors and gradients summed over any number of cases, on any number of threads.

use super::chunks::{for_each_chunk, parts, threads_for_sums, with_parts};
use super::execute::{AfterChunk, Backward, learn};
use super::gradient::{Gradient, Subtotal};
use super::plan::Goal;
use super::truncated::learn_in_windows;
use super::{
    BackwardRule, Carried, Feedback, check_cases, check_rule, check_targets, prepare_state, repeats,
    with_feed,
};
use crate::data::Cases;
use crate::kernel::{Buffer, Interrupt, Threads, View, ViewMut, transpose};
use crate::model::Model;
use crate::topology::Topology;
use crate::{Real, Result};

/// What is to be summed beside the error.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a, T> {
    pub gradient: bool,
    pub gains: bool,
    /// The number of the update, which turns dropout on.
    pub draw: Option<u64>,
    /// The most ticks that an error goes back through, its own included. Only whole sequences may be longer.
    pub most_ticks_back: usize,
    /// With this, the chunks are taken in order.
    pub after_chunk: Option<&'a AfterChunk<'a, T>>,
}

impl<T> Request<'_, T> {
    pub(crate) const ERROR: Self =
        Self { gradient: false, gains: false, draw: None, most_ticks_back: usize::MAX, after_chunk: None };
}

/// Checks the rule and the cases, and sums over them. For an error alone, the gradient has no entries.
#[inline(never)]
pub(crate) fn measure<T: Real>(
    model: &Model<T>,
    rule: &dyn BackwardRule<T>,
    request: Request<T>,
    cases: &Cases<T>,
) -> Result<Gradient<T>> {
    check_rule(model.topology(), rule)?;
    let ticks = check_cases(model, cases)?;
    check_targets(model.topology(), cases.dataset, |layer| super::target_range(rule, layer, false))?;
    let mut gradient = Gradient::zeros(model, request.gradient);
    sum_over(model, rule, request, cases, ticks, &mut gradient);
    Interrupt::check().map(|()| gradient)
}

/// Overwrites `gradient`, which must be for this model. `ticks` comes from [`check_cases`]. After an
/// [`Interrupt`] it is not whole.
#[inline(never)]
pub(crate) fn sum_over<T: Real>(
    model: &Model<T>,
    rule: &dyn BackwardRule<T>,
    request: Request<T>,
    cases: &Cases<T>,
    ticks: usize,
    gradient: &mut Gradient<T>,
) {
    let (Gradient { sum, spare, transposed, .. }, topology) = (&mut *gradient, model.topology());
    let threads = threads_for_sums(topology, cases.len(), ticks);
    let (goal, draw) = (Goal::of(rule, request.gradient, request.draw.is_some()), request.draw.unwrap_or(0));
    if request.gradient {
        transpose_weights(
            model,
            goal.feedback == Feedback::Votes,
            transposed,
            (1, |out: ViewMut<T>, view: View<T>| transpose(out, view, threads)),
        );
    }
    let repeats = &repeats(model.program(), cases.len(), &|position| cases.inputs_of(position));

    // Overwrites a subtotal with what some of the cases contribute.
    let compute =
        |part: &Cases<T>,
         threads: Threads,
         Subtotal { values, rows_on, gains, error, ended, behind }: &mut Subtotal<T>| {
            *error = 0.0;
            gains.iter_mut().for_each(|slope| *slope = 0.0);
            ended.reset();
            rows_on.clear(values);
            if let Some(start) = part.state {
                ended.append(start, part.first..part.first + part.len());
                prepare_state(model.program(), ended, part.len());
            }
            let gains = if request.gains { &mut gains[..] } else { &mut [] };
            let back = &mut Backward {
                rule,
                goal,
                threads,
                draw,
                transposed,
                gradient: values,
                rows_on: Some(rows_on),
                gains,
                tallies: &mut [],
            };
            for_each_chunk(
                topology,
                part,
                ticks,
                #[inline(always)]
                |chunk| {
                    if Interrupt::check().is_err() {
                        return;
                    } else if request.most_ticks_back < ticks {
                        return *error +=
                            learn_in_windows(model, (chunk, request.most_ticks_back), behind, back);
                    }
                    with_feed(model.clock().ticks(), chunk, &mut |feed| {
                        let carried = part.state.map(|_| Carried::new(ended, chunk.first - part.first));
                        *error += learn(model, feed, carried, back, request.after_chunk);
                    });
                    back.goal.adds = request.gradient;
                },
            );
        };
    let cases = if repeats.is_empty() { cases } else { &Cases { repeats, ..*cases } };
    match if threads == Threads::All && request.after_chunk.is_none() {
        parts(topology, cases.len(), ticks)
    } else {
        1
    } {
        1 => compute(cases, threads, sum),
        parts => with_parts(cases, parts, &mut |cases, ends| {
            in_parts((cases, topology), ends, sum, spare, &|part, subtotal| {
                compute(part, Threads::One, subtotal)
            })
        }),
    }
    gradient.cases = cases.len();
    if request.gradient {
        gradient.sum.rows_on.settle();
        topology.constrain_gradient(&mut gradient.sum.values);
    }
}

/// Writes every `Wᵀ` that signals go back through, so that the sending units lie across the lanes.
/// For votes, their magnitudes follow.
#[inline(always)]
pub(super) fn transpose_weights<T: Real>(
    model: &Model<T>,
    votes: bool,
    buffer: &mut Buffer<T>,
    (lanes, transpose): (usize, impl Fn(ViewMut<T>, View<T>)),
) {
    let (topology, len) = (model.topology(), model.topology().transposed_len);
    let needed = if votes { 2 * len } else { len };
    if buffer.len() != needed {
        *buffer = Buffer::zeros(needed);
    }
    for (link, source) in topology.links.iter().map(|link| (link, &topology.nodes[link.from])) {
        if !source.is_input() {
            let out = ViewMut::new(
                &mut buffer[link.transposed_start..],
                link.receivers,
                link.senders * lanes,
                link.transposed_stride,
            );
            transpose(
                out,
                View::new(
                    &model.parameters()[link.start..],
                    link.senders,
                    link.receivers * lanes,
                    link.stride,
                ),
            );
        }
    }
    if votes {
        let (weights, magnitudes) = buffer.split_at_mut(len);
        ViewMut::flat(magnitudes).magnitudes_from(View::flat(weights));
    }
}

type Compute<'a, T> = dyn Fn(&Cases<T>, &mut Subtotal<T>) + Sync + 'a;

#[inline(never)]
fn in_parts<T: Real>(
    (cases, topology): (&Cases<T>, &Topology),
    ends: &[usize],
    sum: &mut Subtotal<T>,
    spare: &mut Vec<Subtotal<T>>,
    compute: &Compute<T>,
) {
    let (parts, mut ranges) = (ends.len() - 1, ends.windows(2).map(|pair| pair[0]..pair[1]));
    // One thread adds each part as it goes, while the part is still in cache.
    let wanted = if Threads::All.count() == 1 { 1 } else { parts - 1 };
    spare.resize_with(spare.len().max(wanted), || Subtotal::zeros(sum.values.len(), sum.gains.len()));
    while ranges.len() > 0 {
        let own = usize::from(ranges.len() == parts);
        let others = wanted.min(ranges.len() - own);
        let mut jobs = std::iter::once(&mut *sum).take(own).chain(&mut spare[..others]).zip(&mut ranges);
        let jobs = (0..own + others).map(|_| jobs.next().expect("one range for each subtotal"));
        Threads::All.for_each(jobs, |(subtotal, range)| compute(&cases.part(range), subtotal));
        spare[..others].iter_mut().for_each(|subtotal| sum.add(subtotal, topology));
    }
}
