//! Both halves of a step at once, where nothing has to come between them.
//!
//! It gives the same bits as the halves do. But a large link's gradient is applied a block at a time, while that is in
//! cache, and one case's gradient is not stored at all.

use std::any::TypeId;

use super::OptimizerState;
use super::momentum::{GradientDescentRule, OneCase};
use super::reach::Reach;
use super::update::{MOST_MEMORY, Updater};
use crate::data::Cases;
use crate::kernel::{
    Buffer, Interrupt, Strided, Threads, View, ViewMut, line, multiply_by_blocks, run_routine,
};
use crate::model::Model;
use crate::pass::{Factors, Gradient, Leaves, can_leave_factors, plan_factors, with_factors};
use crate::topology::{Link, Topology};
use crate::{Real, Result};

/// A block of the gradient is about so large, unless it would have too few rows.
const BLOCK_BYTES: usize = 24 << 10;

impl<T: Real> OptimizerState<T> {
    /// Returns the error, and updates the net unless that is below the goal.
    #[inline(never)]
    pub(crate) fn step_above(&mut self, model: &mut Model<T>, cases: &Cases<T>, goal: f64) -> Result<f64> {
        let Some(leaves) = self.leaves(model, cases) else { return self.by_halves(model, cases, goal) };
        Interrupt::check()?;
        let Self { gradient: Some(gradient), fitted: Some((_, steps)), settings, memory, updates, .. } = self
        else {
            unreachable!("it has made an update")
        };
        let rule = (&*self.backward_rule, *updates);
        let update = |model: &mut Model<T>, gradient: &mut Gradient<T>, factors: &Factors<T>| {
            if !gradient.error().is_finite() || gradient.error() < goal {
                return;
            }
            let (scale, gradient) =
                (1.0 / settings.averaging.divisors(1, cases.len()).1 as f64, &mut gradient.sum.values);
            for stretch in factors.finished().iter().filter(|_| scale != 1.0) {
                ViewMut::flat(&mut gradient[stretch.clone()]).scale(scale);
            }
            steps.set(settings.step_size_after(*updates), model.topology());
            *updates += 1;
            let (rule, steps, number, bounds) = (&*self.update_rule, &steps.steps, *updates, settings.bounds);
            let updater = Updater { rule, settings: &self.rule_settings, gradient, steps, number, bounds };
            model.edit_parameters(|topology, weights, _| {
                factors
                    .finished()
                    .iter()
                    .for_each(|stretch| updater.run_over(stretch.clone(), weights, memory));
                updater.finish(topology, factors, (leaves, scale), weights, memory);
            });
        };
        with_factors(model, rule, (cases, leaves), gradient, update);
        let error = gradient.error();
        (self.is_pending, self.ended) = (false, None);
        self.finite(error)
    }

    #[inline(never)]
    fn by_halves(&mut self, model: &mut Model<T>, cases: &Cases<T>, goal: f64) -> Result<f64> {
        let error = self.backward(model, cases)?;
        if error >= goal {
            self.update(model)?;
            self.leaves(model, cases)
                .inspect(|&leaves| plan_factors(model, &*self.backward_rule, cases.len(), leaves));
        }
        Ok(error)
    }

    /// The gradients to leave for the update. The first steps, and any that might be refused, go by halves.
    #[inline(always)]
    fn leaves(&self, model: &Model<T>, Cases { dataset, state, chosen, .. }: &Cases<T>) -> Option<Leaves> {
        let (topology, settings) = (model.topology(), &self.settings);
        let can_fuse = self.is_fitted_to(model)
            && can_leave_factors(model, chosen.len())
            && matches!(self.reach, Reach::Reached)
            && (settings.clipping.is_none() && !topology.is_constrained)
            && (dataset.timeline.is_none() && state.is_none())
            && (dataset.inputs.columns, dataset.targets.columns) == (topology.inputs, topology.outputs)
            && dataset.target_outside(0..topology.outputs, self.safe_targets).is_none();
        let is_one_case = chosen.len() == 1
            && self.rule_type == TypeId::of::<GradientDescentRule>()
            && (self.rule_settings[1] == 0.0 && settings.bounds.is_none() && settings.step_rule.is_plain());
        can_fuse.then_some(match &dataset.sparse_inputs {
            Some(_) => Leaves::None,
            None if is_one_case => Leaves::All,
            None => Leaves::Large,
        })
    }
}

impl<T: Real> Updater<'_, T> {
    /// Updates the links that were left as factors.
    #[inline(always)]
    fn finish(
        &self,
        topology: &Topology,
        factors: &Factors<T>,
        (leaves, scale): (Leaves, f64),
        weights: &mut [T],
        memory: &mut [Buffer<T>],
    ) {
        for (link, sent, deltas) in factors.unfinished(topology, self.gradient) {
            let weights = &mut weights[link.range()];
            if leaves == Leaves::All {
                let (velocities, sent) = (&mut memory[0][link.range()], sent.as_row());
                run_routine(OneCase {
                    weights,
                    velocities,
                    sent,
                    deltas,
                    step: self.steps[link.start.min(self.steps.len() - 1)],
                    momentum: self.settings[0],
                });
            } else {
                self.by_blocks(link, (sent, deltas), (scale, factors.threads), weights, memory);
            }
        }
    }

    /// Each thread has the same rows at every step, so that they stay in its cache.
    #[inline(never)]
    fn by_blocks(
        &self,
        link: &Link,
        (sent, deltas): (Strided<T>, View<T>),
        (scale, threads): (f64, Threads),
        weights: &mut [T],
        memory: &mut [Buffer<T>],
    ) {
        let (&Link { senders, stride, start, .. }, cases) = (link, deltas.rows());
        // Each block reads all the deltas. Its height suits the tiles.
        let height = ((BLOCK_BYTES / size_of::<T>()) / stride).max(cases / 4).max(1).next_multiple_of(12);
        let threads = threads.if_worth(senders * stride / line::<T>() * (cases + 16));
        let rows = senders.div_ceil(threads.count()).next_multiple_of(height);
        let mut memories = [const { None }; MOST_MEMORY];
        for (pieces, buffer) in memories.iter_mut().zip(memory) {
            *pieces = Some(buffer[link.range()].chunks_mut(rows * stride));
        }
        let pieces = (0..senders).step_by(rows).zip(weights.chunks_mut(rows * stride));
        let pieces = pieces.map(|piece| (piece, memories.each_mut().map(|pieces| pieces.as_mut()?.next())));
        threads.for_each(pieces, |((first, weights), mut memories)| {
            multiply_by_blocks(
                (sent, deltas),
                first..senders.min(first + rows),
                height,
                &mut |row, block| {
                    if scale != 1.0 {
                        ViewMut::flat(block).scale(scale);
                    }
                    let own = (row - first) * stride..(row - first) * stride + block.len();
                    let memories = &mut memories.iter_mut().flatten().map(|values| &mut values[own.clone()]);
                    self.apply_to_piece((start + row * stride, block), &mut weights[own.clone()], memories);
                },
            );
        });
    }
}
