//! Errors and gradients summed over any number of cases, on any number of threads.

use super::execute::Request;
use super::gradient::{Gains, Gradient, Subtotal};
use super::model::Model;
use super::noise::repeats;
use super::plan::Goal;
use super::rule::{BackwardRule, Feedback};
use crate::data::{Cases, Dataset};
use crate::error::{Error, Result};
use crate::kernel::threads::even_ranges;
use crate::kernel::{Buffer, Threads, View, ViewMut, transpose};
use crate::lanewise;
use crate::real::Real;
use crate::topology::Layer;

/// Overwrites a subtotal with what some cases contribute.
type Compute<'a, T> = dyn Fn(Cases<T>, &mut Subtotal<T>) + Sync + 'a;

impl<T: Real> Model<T> {
    /// Checks that a rule can train this net.
    pub(crate) fn check_rule(&self, rule: &dyn BackwardRule<T>) -> Result<()> {
        if self.is_iterative() && rule.feedback() == Feedback::Votes {
            return Err(Error::Unsupported {
                what: "propagating desired states".into(),
                needs: "a layered Network",
            });
        }
        if let Some(node) = self.topology.nodes.iter().find(|node| node.layer.is_lone_softmax()) {
            return Err(node.error("is a softmax over one unit, which is always 1; use Logistic"));
        }
        self.topology.output_nodes().find(|node| !rule.suits(&node.layer)).map_or(Ok(()), |node| {
            let what = format!(
                "{} on the {} layer {:?}",
                rule.name(),
                node.layer.activation_name(),
                node.layer.name()
            );
            Err(Error::Unsupported { what, needs: "another activation there, or another loss" })
        })
    }

    /// Checks the rule and the cases together, and returns the ticks that the longest case takes.
    pub(crate) fn check_task(&self, rule: &dyn BackwardRule<T>, cases: Cases<T>) -> Result<usize> {
        self.check_rule(rule)?;
        let ticks = self.check_cases(cases)?;
        self.check_targets(cases.dataset, |_| rule.target_range())?;
        Ok(ticks)
    }

    /// Checks each output layer's targets against a range.
    #[inline]
    pub(crate) fn check_targets(
        &self,
        dataset: &Dataset<T>,
        range_of: impl Fn(&Layer) -> (f64, f64),
    ) -> Result<()> {
        for node in self.topology.output_nodes() {
            let (least, greatest) = range_of(&node.layer);
            if let Some(actual) = dataset.target_outside(node.columns.clone(), (least, greatest)) {
                let what =
                    format!("targets of the {} layer {:?}", node.layer.activation_name(), node.layer.name());
                let expected = format!(
                    "values from {least} to {greatest} (scale them, or use a Linear layer with squared error)"
                );
                return Err(Error::Range { what, expected, actual });
            }
        }
        Ok(())
    }

    /// Writes every `Wᵀ` that signals go back through, so that the sending units lie across the lanes.
    /// For votes, their magnitudes follow.
    #[inline(always)]
    fn transpose_weights(&self, feedback: Feedback, threads: Threads, buffer: &mut Buffer<T>) {
        let (topology, len) = (&self.topology, self.topology.transposed_len);
        let needed = if feedback == Feedback::Votes { 2 * len } else { len };
        if buffer.len() != needed {
            *buffer = Buffer::zeros(needed);
        }
        for link in &topology.links {
            let source = &topology.nodes[link.from];
            if !source.is_input() {
                let out = ViewMut::new(
                    &mut buffer[link.transposed_start..],
                    link.receivers,
                    link.senders,
                    source.stride,
                );
                transpose(out, link.view(&self.parameters), threads);
            }
        }
        if feedback == Feedback::Votes {
            let (w, magnitude) = buffer.split_at_mut(len);
            let (w, mut magnitude) = (View::new(w, 1, len, len), ViewMut::new(magnitude, 1, len, len));
            lanewise!(write = [magnitude], read = [w], { magnitude = w.abs() });
        }
    }

    /// Overwrites `gradient`, which must be for this topology. `ticks` comes from [`Model::check_cases`].
    /// With a `draw`, there is dropout.
    #[inline(always)]
    pub(crate) fn gradient(
        &self,
        rule: &dyn BackwardRule<T>,
        gains: Gains,
        draw: Option<u64>,
        cases: Cases<T>,
        ticks: usize,
        gradient: &mut Gradient<T>,
    ) {
        let repeats = &repeats(self, cases.len(), |position| cases.inputs_of(position));
        let cases = Cases { repeats, ..cases };
        let Gradient { sum, spare, transposed, .. } = gradient;
        let (threads, feedback) = (Threads::All.if_worth(3 * self.work(cases.len(), ticks)), rule.feedback());
        self.transpose_weights(feedback, threads, transposed);
        let request = Request { rule, gains, draw: draw.unwrap_or(0), transposed, start: cases.state };
        let compute = |cases: Cases<T>, threads: Threads, subtotal: &mut Subtotal<T>| {
            subtotal.error = 0.0;
            subtotal.ended.reset();
            subtotal.gains.iter_mut().for_each(|slope| *slope = 0.0);
            let mut adds = false;
            self.for_each_chunk(cases, ticks, |chunk| {
                let goal = Goal::Gradient { feedback, adds, drops: draw.is_some() };
                self.with_feed(chunk, |feed| self.learn(feed, goal, &request, threads, subtotal));
                adds = true;
            });
        };
        match if threads == Threads::All { self.parts(cases.len(), ticks) } else { 1 } {
            1 => compute(cases, threads, sum),
            parts => self.in_parts(cases, parts, sum, spare, &|cases, subtotal| {
                compute(cases, Threads::One, subtotal)
            }),
        }
        gradient.cases = cases.len();
        self.topology.constrain_gradient(&mut gradient.sum.values);
    }

    #[inline(never)]
    fn in_parts(
        &self,
        cases: Cases<T>,
        parts: usize,
        sum: &mut Subtotal<T>,
        spare: &mut Vec<Subtotal<T>>,
        compute: &Compute<T>,
    ) {
        // One thread adds each part as it goes, while the part is still in cache.
        let wanted = if Threads::All.count() == 1 { 1 } else { parts - 1 };
        spare.resize_with(spare.len().max(wanted), || Subtotal::new(self));
        let mut ranges = even_ranges(cases.len(), parts);
        while ranges.len() > 0 {
            let own = usize::from(ranges.len() == parts);
            let others = wanted.min(ranges.len() - own);
            let mut jobs = std::iter::once(&mut *sum).take(own).chain(&mut spare[..others]).zip(&mut ranges);
            let jobs = (0..own + others).map(|_| jobs.next().expect("one range for each subtotal"));
            Threads::All.for_each(jobs, |(subtotal, range)| compute(cases.part(range), subtotal));
            spare[..others].iter().for_each(|subtotal| sum.add(subtotal));
        }
    }

    /// The error that [`Model::gradient`] would find, for the cost of the forward pass.
    #[inline(never)]
    pub(crate) fn error(&self, rule: &dyn BackwardRule<T>, cases: Cases<T>) -> Result<f64> {
        const MOST_PARTS: usize = 16;
        let ticks = self.check_task(rule, cases)?;
        let repeats = &repeats(self, cases.len(), |position| cases.inputs_of(position));
        let cases = Cases { repeats, ..cases };
        let (across, within) = self.threads_for_chunks(cases.len(), ticks);
        let parts = self.chunks(cases.len(), ticks).len().min(MOST_PARTS);
        let mut errors = [0.0; MOST_PARTS];
        across.for_each(even_ranges(cases.len(), parts).zip(&mut errors), |(range, error)| {
            let subtotal = &mut Subtotal {
                values: Buffer::default(),
                gains: Vec::new(),
                error: 0.0,
                ended: Default::default(),
            };
            let (request, goal) = (
                Request { rule, gains: Gains::Fixed, draw: 0, transposed: &[], start: cases.state },
                Goal::Error(rule.feedback()),
            );
            self.for_each_chunk(cases.part(range), ticks, |chunk| {
                self.with_feed(chunk, |feed| self.learn(feed, goal, &request, within, subtotal));
            });
            *error = subtotal.error;
        });
        Ok(errors.iter().sum())
    }
}
