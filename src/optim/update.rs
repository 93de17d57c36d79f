//! The half of an optimizer that moves the weights.

use std::ops::Range;

use crate::kernel::{Buffer, Threads, View, ViewMut};
use crate::topology::Topology;
use crate::{Error, Real, Result, lanewise};

/// The most values that an update rule may keep for each weight.
pub(super) const MOST_MEMORY: usize = 4;

/// The half of an [`Optimizer`](crate::Optimizer) that says how far each weight moves.
///
/// A rule treats every weight alike and keeps nothing itself: the optimizer holds its settings and memory. So the engine
/// can share an update among threads and save it. Masks and symmetry are restored after every update.
///
/// ```
/// use ravine::extend::{Update, UpdateRule};
/// use ravine::{Real, lanewise};
///
/// /// Moves every weight by one step size against the sign of its gradient.
/// struct Manhattan;
///
/// impl<T: Real> UpdateRule<T> for Manhattan {
///     fn update(&self, Update { mut weights, gradient, steps, .. }: Update<T>) {
///         lanewise!(write = [weights], read = [gradient, steps], {
///             weights -= gradient.if_above(0.0, steps, gradient.if_below(0.0, -steps, 0.0));
///         });
///     }
/// }
/// ```
pub trait UpdateRule<T: Real>: Send + Sync {
    /// Updates some of the weights and biases.
    fn update(&self, update: Update<'_, T>);

    /// How many values the rule keeps for each weight, at most 4. They start at zero.
    fn memory(&self) -> usize {
        0
    }

    /// The numbers that users can [set](crate::training::OptimizerState::set), and that a checkpoint keeps.
    fn settings(&self) -> &[Setting] {
        &[]
    }

    /// Whether it looks at [`Update::number`]. If not, one call can serve nets that are
    /// [trained together](crate::Trainee::train_all) but began at different times.
    fn reads_number(&self) -> bool {
        true
    }

    /// What a checkpoint calls it, so that a run is not resumed with another. Include any fixed settings in it.
    /// The default is the path of its type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }
}

/// A number that an [`UpdateRule`] takes.
#[derive(Clone, Debug)]
pub struct Setting {
    /// What calls and checkpoints know it by.
    pub name: &'static str,
    /// Its value until it is set.
    pub default: f64,
    /// The values that it may have.
    pub range: Range<f64>,
}

impl Setting {
    pub(super) const fn share(name: &'static str, default: f64) -> Self {
        Self { name, default, range: 0.0..1.0 }
    }

    pub(super) fn check(&self, actual: f64) -> Result<()> {
        let Range { start, end } = self.range;
        let refuse = || Error::range(self.name, format!("at least {start} and less than {end}"), actual);
        self.range.contains(&actual).then_some(()).ok_or_else(refuse)
    }
}

/// Some of a net's weights and biases, with matching views of what an [`UpdateRule`] needs.
///
/// Rows and columns mean nothing here. Some entries are not parameters: their gradient is zero, and what the
/// rule makes of them has no effect so long as it is finite.
#[non_exhaustive]
pub struct Update<'a, T> {
    /// The values to change.
    pub weights: ViewMut<'a, T>,
    /// `∂E/∂w`, or what the backward rule put in its place, after any [`Averaging`](crate::training::Averaging).
    pub gradient: View<'a, T>,
    /// Each weight's step size `ε`.
    pub steps: View<'a, T>,
    /// The rule's [`memory`](UpdateRule::memory). Views beyond the number that it asked for are empty.
    pub memory: [ViewMut<'a, T>; MOST_MEMORY],
    /// The values of the rule's [`settings`](UpdateRule::settings), in order.
    pub settings: &'a [f64],
    /// The number of this update, counted from 1.
    pub number: u64,
}

/// One update of all the weights that are not frozen.
pub(super) struct Updater<'a, T> {
    pub rule: &'a dyn UpdateRule<T>,
    pub settings: &'a [f64],
    pub gradient: &'a [T],
    /// Laid out like the gradient, or a few cache lines that hold for all.
    pub steps: &'a [T],
    pub number: u64,
    pub bounds: Option<(f64, f64)>,
}

impl<T: Real> Updater<'_, T> {
    #[inline(always)]
    pub(super) fn run(&self, topology: &Topology, parameters: &mut [T], memory: &mut [Buffer<T>]) {
        topology.stretches_without(|_| false).for_each(|stretch| self.run_over(stretch, parameters, memory));
    }

    #[inline(never)]
    pub(super) fn run_over(&self, range: Range<usize>, weights: &mut [T], memory: &mut [Buffer<T>]) {
        // Memory bandwidth bounds an update, so a weight costs about as much as two vector multiply-adds.
        if Threads::All.if_worth(2 * range.len()) == Threads::All {
            return self.share(range, weights, memory);
        }
        self.apply(
            (range.start, &self.gradient[range.clone()]),
            &mut weights[range.clone()],
            memory.iter_mut().map(|buffer| &mut buffer[range.clone()]),
        );
    }

    #[inline(never)]
    fn share(&self, range: Range<usize>, weights: &mut [T], memory: &mut [Buffer<T>]) {
        const PIECE: usize = 1 << 15;
        let mut memories = [const { None }; MOST_MEMORY];
        memories
            .iter_mut()
            .zip(memory)
            .for_each(|(pieces, buffer)| *pieces = Some(buffer[range.clone()].chunks_mut(PIECE)));
        let pieces = range.clone().step_by(PIECE).zip(weights[range].chunks_mut(PIECE));
        let pieces = pieces.map(|piece| (piece, memories.each_mut().map(|pieces| pieces.as_mut()?.next())));
        Threads::All.for_each(pieces, |((first, weights), memories)| {
            self.apply_to_piece(
                (first, &self.gradient[first..][..weights.len()]),
                weights,
                &mut memories.into_iter().flatten(),
            )
        });
    }

    #[inline(never)]
    pub(super) fn apply_to_piece<'b>(
        &self,
        gradient: (usize, &[T]),
        weights: &'b mut [T],
        memories: &mut dyn Iterator<Item = &'b mut [T]>,
    ) {
        self.apply(gradient, weights, memories);
    }

    /// Takes a stretch of the gradient, with the place at which it starts.
    #[inline(always)]
    fn apply<'b>(
        &self,
        (first, gradient): (usize, &[T]),
        weights: &'b mut [T],
        memories: impl Iterator<Item = &'b mut [T]>,
    ) {
        let len = weights.len();
        let (columns, steps) = if self.steps.len() < self.gradient.len() {
            // Rows as long as divide the stretch, since each row costs a little.
            let columns = (1 << len.trailing_zeros().min(31)).min(self.steps.len());
            (columns, View::new(self.steps, len >> columns.trailing_zeros(), columns, 0))
        } else {
            (len, View::flat(&self.steps[first..][..len]))
        };
        let mut update = Update {
            weights: ViewMut::packed(weights, steps.rows(), columns),
            gradient: View::packed(gradient, steps.rows(), columns),
            steps,
            memory: [const { ViewMut::empty() }; MOST_MEMORY],
            settings: self.settings,
            number: self.number,
        };
        for (view, values) in update.memory.iter_mut().zip(memories) {
            *view = ViewMut::packed(values, steps.rows(), columns);
        }
        self.rule.update(update);
        if let Some((least, greatest)) = self.bounds {
            let mut w = ViewMut::packed(weights, steps.rows(), columns);
            lanewise!(write = [w], read = [steps], given = [least, greatest], {
                w = steps.if_above(0.0, w.max(least).min(greatest), w);
            });
        }
    }
}
