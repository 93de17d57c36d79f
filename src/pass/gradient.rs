//! Errors and gradients over any number of cases, on any number of threads.

use std::fmt;
use std::sync::Arc;

use nalgebra::DMatrixView;

use super::execute::Lesson;
use super::model::Model;
use super::plan::Goal;
use super::rule::{BackwardRule, Feedback};
use crate::data::Cases;
use crate::error::{Error, Result, same_size};
use crate::kernel::threads::even_ranges;
use crate::kernel::{Block, BlockMut, Buffer, Threads, transpose};
use crate::lanewise;
use crate::real::Real;
use crate::topology::Topology;

/// Whether the gradient of the gains is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gains {
    Fixed,
    Learned,
}

/// What some of the cases contribute. Padding, and frozen weights' entries, stay zero.
#[derive(Clone)]
pub(crate) struct Share<T> {
    pub values: Buffer<T>,
    pub gains: Vec<f64>,
    pub error: f64,
}

impl<T: Real> Share<T> {
    fn new(model: &Model<T>) -> Self {
        Self {
            values: Buffer::zeros(model.topology.len),
            gains: vec![0.0; model.clock.gains.len()],
            error: 0.0,
        }
    }

    fn add(&mut self, other: &Self) {
        let len = self.values.len();
        let (mut sum, term) =
            (BlockMut::new(&mut self.values, 1, len, len), Block::new(&other.values, 1, len, len));
        lanewise!(write = [sum], read = [term], { sum += term });
        self.gains.iter_mut().zip(&other.gains).for_each(|(sum, term)| *sum += term);
        self.error += other.error;
    }
}

/// `∂E/∂w` for every weight, bias and gain, summed over cases and ticks.
///
/// It is zero for frozen weights. Get one from [`Net::gradient`](crate::Net::gradient), or reach an
/// optimizer's own between its [two halves](crate::Optimizer).
#[derive(Clone)]
pub struct Gradient<T = f64> {
    pub(crate) topology: Arc<Topology<T>>,
    pub(crate) sum: Share<T>,
    pub(crate) cases: usize,
    /// Room for the other parts of a large set of cases.
    spare: Vec<Share<T>>,
    transposed: Buffer<T>,
}

/// Overwrites a share with what some cases contribute.
type Compute<'a, T> = dyn Fn(Cases<T>, &mut Share<T>) + Sync + 'a;

impl<T: Real> Gradient<T> {
    pub(crate) fn zeros(model: &Model<T>) -> Self {
        Self {
            topology: model.topology.clone(),
            sum: Share::new(model),
            cases: 0,
            spare: Vec::new(),
            transposed: Buffer::default(),
        }
    }

    /// The error at the weights where the gradient was taken.
    pub fn error(&self) -> f64 {
        self.sum.error
    }

    /// The entries for the weights and biases, in the order of [`Net::parameters`](crate::Net::parameters).
    pub fn parameters(&self) -> Vec<T> {
        self.topology.gather(&self.sum.values)
    }

    /// Replaces the entries for the weights and biases.
    ///
    /// # Errors
    /// Unless there is one value for each.
    pub fn set_parameters(&mut self, values: &[T]) -> Result<()> {
        same_size("number of gradient entries", self.topology.parameter_count(), values.len())?;
        self.topology.scatter(values, &mut self.sum.values);
        Ok(())
    }

    /// The entries for one connection, shaped like [`Net::weights`](crate::Net::weights). A symmetric weight's
    /// entry stands once: in the declared direction, and within a layer on or below the diagonal.
    ///
    /// # Errors
    /// If there is no such connection.
    pub fn weights(&self, from: &str, to: &str) -> Result<DMatrixView<'_, T>> {
        let link = &self.topology.links[self.topology.link_index(from, to)?];
        Ok(link.block(&self.sum.values).as_transposed_matrix())
    }

    /// The entries for the gains, one per tick. An optimizer that does not learn gains leaves them zero.
    pub fn gains(&self) -> &[f64] {
        &self.sum.gains
    }

    /// The Euclidean length, over the weights and biases.
    pub fn norm(&self) -> f64 {
        let g = Block::new(&self.sum.values, 1, self.sum.values.len(), 0);
        let squares = lanewise!(write = [], read = [g], { g * g });
        if squares.is_finite() {
            return squares.sqrt();
        }
        // Large entries overflow when squared, which is just when clipping needs the length.
        self.sum.values.iter().fold(0.0, |length: f64, entry| length.hypot(entry.as_f64()))
    }

    /// Multiplies the entries for the weights and biases.
    pub fn scale(&mut self, factor: f64) {
        let len = self.sum.values.len();
        let mut g = BlockMut::new(&mut self.sum.values, 1, len, len);
        lanewise!(write = [g], given = [factor], { g *= factor });
    }
}

impl<T: Real> fmt::Debug for Gradient<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gradient").field("error", &self.error()).field("norm", &self.norm()).finish()
    }
}

impl<T: Real> Model<T> {
    /// Checks that a rule can train this net.
    pub(crate) fn check_rule(&self, rule: &dyn BackwardRule<T>) -> Result<()> {
        if self.is_iterative() && rule.feedback() == Feedback::Votes {
            return Err(Error::Unsupported {
                what: "propagating desired states".into(),
                needs: "a layered Network",
            });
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

    /// Into how many parts the cases are cut for threads. Each part has a gradient of its own, and these are
    /// added in order. The count depends on shapes alone, so the bits do not depend on the threads.
    #[inline]
    fn parts(&self, cases: usize, ticks: usize) -> usize {
        // For large nets that addition would cost too much, so their products are shared by panels instead.
        if self.topology.len * size_of::<T>() > 1 << 20 {
            return 1;
        }
        let most = (cases * ticks / 320).min(cases / 12).min(self.work(cases, ticks) >> 17).clamp(1, 16);
        1 << most.ilog2()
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
                let out = BlockMut::new(
                    &mut buffer[link.transposed_start..],
                    link.receivers,
                    link.senders,
                    source.stride,
                );
                transpose(out, link.block(&self.parameters), threads);
            }
        }
        if feedback == Feedback::Votes {
            let (w, magnitude) = buffer.split_at_mut(len);
            let (w, mut magnitude) = (Block::new(w, 1, len, len), BlockMut::new(magnitude, 1, len, len));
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
        let Gradient { sum, spare, transposed, .. } = gradient;
        let (threads, feedback) = (Threads::All.if_worth(3 * self.work(cases.len(), ticks)), rule.feedback());
        self.transpose_weights(feedback, threads, transposed);
        let lesson = Lesson { rule, gains, draw: draw.unwrap_or(0), transposed };
        let compute = |cases: Cases<T>, threads: Threads, share: &mut Share<T>| {
            share.error = 0.0;
            share.gains.iter_mut().for_each(|slope| *slope = 0.0);
            for chunk in self.chunks(cases.len(), ticks) {
                let goal = Goal::Gradient { feedback, adds: chunk.start > 0, drops: draw.is_some() };
                self.with_feed(cases.part(chunk), |feed| self.learn(feed, goal, &lesson, threads, share));
            }
        };
        match if threads == Threads::All { self.parts(cases.len(), ticks) } else { 1 } {
            1 => compute(cases, threads, sum),
            parts => {
                self.in_parts(cases, parts, sum, spare, &|cases, share| compute(cases, Threads::One, share))
            }
        }
        gradient.cases = cases.len();
        self.topology.constrain_gradient(&mut gradient.sum.values);
    }

    #[inline(never)]
    fn in_parts(
        &self,
        cases: Cases<T>,
        parts: usize,
        sum: &mut Share<T>,
        spare: &mut Vec<Share<T>>,
        compute: &Compute<T>,
    ) {
        // One thread adds each part as it goes, while the part is still in cache.
        let wanted = if Threads::All.count() == 1 { 1 } else { parts - 1 };
        spare.resize_with(spare.len().max(wanted), || Share::new(self));
        let mut ranges = even_ranges(cases.len(), parts);
        while ranges.len() > 0 {
            let own = usize::from(ranges.len() == parts);
            let others = wanted.min(ranges.len() - own);
            let mut jobs = std::iter::once(&mut *sum).take(own).chain(&mut spare[..others]).zip(&mut ranges);
            let jobs = (0..own + others).map(|_| jobs.next().expect("one range for each share"));
            Threads::All.for_each(jobs, |(share, range)| compute(cases.part(range), share));
            spare[..others].iter().for_each(|share| sum.add(share));
        }
    }

    /// The error that [`Model::gradient`] would find, for the cost of the forward pass.
    #[inline(never)]
    pub(crate) fn error(&self, rule: &dyn BackwardRule<T>, cases: Cases<T>) -> Result<f64> {
        const MOST_PARTS: usize = 16;
        self.check_rule(rule)?;
        cases.dataset.check_targets(rule.target_range())?;
        let ticks = self.check_cases(cases)?;
        let (across, within) = self.threads_for_chunks(cases.len(), ticks);
        let parts = self.chunks(cases.len(), ticks).len().min(MOST_PARTS);
        let mut errors = [0.0; MOST_PARTS];
        across.for_each(even_ranges(cases.len(), parts).zip(&mut errors), |(range, error)| {
            let cases = cases.part(range);
            let share = &mut Share { values: Buffer::default(), gains: Vec::new(), error: 0.0 };
            for chunk in self.chunks(cases.len(), ticks) {
                let lesson = Lesson { rule, gains: Gains::Fixed, draw: 0, transposed: &[] };
                let goal = Goal::Error(rule.feedback());
                self.with_feed(cases.part(chunk), |feed| self.learn(feed, goal, &lesson, within, share));
            }
            *error = share.error;
        });
        Ok(errors.iter().sum())
    }

    /// For forward passes: the threads that share the chunks, and those that share one chunk's products.
    #[inline]
    pub(crate) fn threads_for_chunks(&self, cases: usize, ticks: usize) -> (Threads, Threads) {
        let threads = Threads::All.if_worth(self.work(cases, ticks));
        if self.chunks(cases, ticks).len() >= 2 * threads.count() {
            (threads, Threads::One)
        } else {
            (Threads::One, threads)
        }
    }
}
