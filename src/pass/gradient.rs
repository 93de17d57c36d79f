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
use crate::kernel::{Block, BlockMut, Buffer, Threads, transpose, with_scratch};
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
        Self { values: Buffer::zeros(model.topology.len), gains: Vec::new(), error: 0.0 }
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
}

impl<T: Real> Gradient<T> {
    pub(crate) fn zeros(model: &Model<T>) -> Self {
        Self { topology: model.topology.clone(), sum: Share::new(model), cases: 0, spare: Vec::new() }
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
    /// Returns the ticks that the longest case takes.
    #[inline]
    pub(crate) fn check_task(&self, rule: &dyn BackwardRule<T>, cases: Cases<T>) -> Result<usize> {
        if self.is_iterative() && rule.feedback() == Feedback::Votes {
            return Err(Error::Unsupported {
                what: "propagating desired states".into(),
                needs: "a layered Network",
            });
        }
        self.check_cases(cases)
    }

    /// Into how many parts the cases are cut for threads. Each part has a gradient of its own, and these are
    /// added in order. The count depends on shapes alone, so the bits do not depend on the threads.
    #[inline]
    fn parts(&self, cases: usize, ticks: usize) -> usize {
        // For large nets that addition would cost too much, so their products are shared by panels instead.
        if self.topology.len * size_of::<T>() > 1 << 20 {
            return 1;
        }
        let most = (cases * ticks / 180).min(cases / 12).min(self.work(cases, ticks) >> 17).clamp(1, 16);
        1 << most.ilog2()
    }

    /// Lends every `Wᵀ` that signals go back through, so that the sending units lie across the lanes.
    /// For votes, their magnitudes follow.
    #[inline(always)]
    fn with_transposed(&self, feedback: Feedback, threads: Threads, work: impl FnOnce(&[T])) {
        let (topology, len) = (&self.topology, self.topology.transposed_len);
        with_scratch(if feedback == Feedback::Votes { 2 * len } else { len }, |buffer: &mut [T]| {
            for link in topology.links.iter().filter(|link| !topology.nodes[link.from].is_input()) {
                let (values, magnitudes) =
                    buffer[link.transposed_start..].split_at_mut(len - link.transposed_start);
                let block = |values| {
                    BlockMut::new(values, link.receivers, link.senders, topology.nodes[link.from].stride)
                };
                let mut w = block(values);
                transpose(w.reborrow(), link.block(&self.parameters), threads);
                if feedback == Feedback::Votes {
                    let (mut magnitude, w) = (block(&mut magnitudes[link.transposed_start..]), w.as_block());
                    lanewise!(write = [magnitude], read = [w], { magnitude = w.abs() });
                }
            }
            work(buffer);
        });
    }

    /// Overwrites `gradient`, which must be for this topology. `ticks` comes from [`Model::check_task`].
    #[inline(never)]
    pub(crate) fn gradient(
        &self,
        rule: &dyn BackwardRule<T>,
        gains: Gains,
        cases: Cases<T>,
        ticks: usize,
        gradient: &mut Gradient<T>,
    ) {
        let threads = Threads::All.if_worth(3 * self.work(cases.len(), ticks));
        let parts = if threads == Threads::All { self.parts(cases.len(), ticks) } else { 1 };
        let feedback = rule.feedback();
        self.with_transposed(feedback, threads, |transposed| {
            let compute = |cases: Cases<T>, threads: Threads, share: &mut Share<T>| {
                share.error = 0.0;
                share.gains.clear();
                share.gains.resize(self.clock.gains.len(), 0.0);
                for (number, chunk) in self.chunks(cases.len(), ticks).enumerate() {
                    let goal = Goal::Gradient { feedback, adds: number > 0 };
                    let lesson = Lesson { rule, gains, transposed, share };
                    self.with_feed(cases.part(chunk), |feed| {
                        self.run(feed, goal, Some(lesson), threads, &mut |_| {})
                    });
                }
            };
            if parts == 1 {
                return compute(cases, threads, &mut gradient.sum);
            }
            // One thread adds each part as it goes, while the part is still in cache.
            let Gradient { sum, spare, .. } = gradient;
            spare.resize_with(spare.len().max(if threads.count() == 1 { 1 } else { parts - 1 }), || {
                Share::new(self)
            });
            let mut ranges = even_ranges(cases.len(), parts);
            while ranges.len() > 0 {
                let own = usize::from(ranges.len() == parts);
                let others = spare.len().min(ranges.len() - own);
                let shares = std::iter::once(&mut *sum).take(own).chain(&mut spare[..others]);
                let mut jobs = shares.zip(&mut ranges);
                let jobs = (0..own + others).map(|_| jobs.next().expect("one range for each share"));
                threads.for_each(jobs, |(share, range)| compute(cases.part(range), Threads::One, share));
                spare[..others].iter().for_each(|share| sum.add(share));
            }
        });
        gradient.cases = cases.len();
        self.topology.constrain_gradient(&mut gradient.sum.values);
    }

    /// The error that [`Model::gradient`] would find, for the cost of the forward pass.
    #[inline(never)]
    pub(crate) fn error(&self, rule: &dyn BackwardRule<T>, cases: Cases<T>) -> Result<f64> {
        const MOST_PARTS: usize = 16;
        let ticks = self.check_task(rule, cases)?;
        let (across, within) = self.threads_for_chunks(cases.len(), ticks);
        let parts = self.chunks(cases.len(), ticks).len().min(MOST_PARTS);
        let mut errors = [0.0; MOST_PARTS];
        across.for_each(even_ranges(cases.len(), parts).zip(&mut errors), |(range, error)| {
            let cases = cases.part(range);
            let share = &mut Share { values: Buffer::default(), gains: Vec::new(), error: 0.0 };
            for chunk in self.chunks(cases.len(), ticks) {
                let lesson = Lesson { rule, gains: Gains::Fixed, transposed: &[], share };
                let goal = Goal::Error(rule.feedback());
                self.with_feed(cases.part(chunk), |feed| {
                    self.run(feed, goal, Some(lesson), within, &mut |_| {})
                });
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
