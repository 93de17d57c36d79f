//! What a learning rule sees of the backward pass.

use super::feed::Feed;
use crate::activation::Logistic;
use crate::kernel::{Tally, View, ViewMut, tallied};
use crate::loss::{Loss, Outputs, SquaredError, Targets, on_layer};
use crate::real::Real;
use crate::topology::Layer;

/// The half of an [`Optimizer`](crate::Optimizer) that says which way each weight should move.
///
/// The engine walks from the outputs down, and from the last tick back. At each layer it sums what the layers
/// above have sent, and the rule turns that into each unit's `δ`. The engine then takes `Σ δ_j·y_i` as the
/// gradient of `w_ji` (Eq. 5), and sends `δ` down (Eq. 6).
///
/// ```
/// use ravine::extend::{BackwardRule, BackwardStep};
/// use ravine::{Real, SquaredError};
///
/// /// Back-propagation that takes every slope to be 1, so that it trains threshold units.
/// struct StraightThrough;
///
/// impl<T: Real> BackwardRule<T> for StraightThrough {
///     fn step(&self, step: &mut BackwardStep<T>) -> f64 {
///         step.add_loss(&SquaredError)
///     }
/// }
/// ```
pub trait BackwardRule<T: Real>: Send + Sync {
    /// Leaves `δ` in `step.signal`, and returns the error at this layer and tick.
    fn step(&self, step: &mut BackwardStep<'_, T>) -> f64;

    /// What travels down the connections.
    fn feedback(&self) -> Feedback {
        Feedback::Deltas
    }

    /// Whether it can train this output layer. A net that it does not suit is refused.
    fn suits(&self, _output: &Layer) -> bool {
        true
    }

    /// The least and the greatest target that it can train towards. A dataset with others is refused.
    fn target_range(&self) -> (f64, f64) {
        (f64::NEG_INFINITY, f64::INFINITY)
    }

    /// What a checkpoint calls it, so that a run is not resumed with another. Include any fixed settings in it.
    /// The default is the path of its type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// Whether it can train nets that lie side by side. All such rules of one name are the same.
    #[doc(hidden)]
    fn can_tally(&self) -> bool {
        false
    }

    /// The loss, if this is back-propagation.
    #[doc(hidden)]
    fn loss(&self) -> Option<&dyn Loss<T>> {
        None
    }

    #[doc(hidden)]
    fn shortcut(&self) -> Shortcut {
        Shortcut::None
    }
}

/// What the planner may know of a rule, so as to take its steps without asking it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Shortcut {
    None,
    /// It is back-propagation.
    Slopes,
    /// It is back-propagation of the squared error.
    SquaredError,
}

/// Eq. 3 and Eq. 4 in one pass, for logistic outputs that feed nothing.
#[inline(always)]
pub(super) fn score<T: Real>(
    y: View<T>,
    targets: Targets<T>,
    mut signal: ViewMut<T>,
    tally: Option<&mut Tally>,
) -> f64 {
    let (d, c) = (targets.values, targets.criticalities);
    tallied!(tally, write = [signal], read = [y, d, c], {
        let (error, slope) = SquaredError::of(y, d, c);
        signal = Logistic::back(slope, y);
        error
    })
}

/// What a layer sends back to the layers that feed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feedback {
    /// Its `δ`. The weighted sum arrives in [`BackwardStep::signal`].
    Deltas,
    /// Its [`Votes`], in layered nets only. `signal` arrives as zeros.
    Votes,
}

/// A message that is separate from `δ`, together with its magnitude.
#[derive(Debug)]
#[non_exhaustive]
pub struct Votes<'a, T> {
    /// Arrives as `Σ_j w_ji·u_j` over the units above. The rule replaces it with this layer's own `u`.
    pub balance: ViewMut<'a, T>,
    /// Arrives as `Σ_j |w_ji·u_j|`.
    pub turnout: View<'a, T>,
}

/// One layer at one tick, for a chunk of cases: one row per case, one column per unit.
///
/// An output layer that [integrates its state](crate::Integration::State) comes twice: with its targets and a slope
/// of 1, and then with `f(x)` for its states and no targets. A gated layer comes with a slope of 1 and its states for `x`, before the
/// engine takes its signal back through the gates.
pub struct BackwardStep<'a, T> {
    /// The layer.
    pub layer: &'a Layer,
    /// `x`.
    pub total_inputs: View<'a, T>,
    /// `y`.
    pub states: View<'a, T>,
    /// What the task wants, if this is an output layer and this tick is scored.
    pub targets: Option<Targets<'a, T>>,
    /// Arrives as `Σ_j w_ji·δ_j` over the units that this layer feeds. The rule replaces it with `δ`.
    pub signal: ViewMut<'a, T>,
    /// `false` if nothing can have arrived, so that the signal is all zeros.
    pub receives: bool,
    /// Present under [`Feedback::Votes`].
    pub votes: Option<Votes<'a, T>>,
    pub(super) has_slope: bool,
    pub(super) feed: &'a Feed<'a, T>,
    pub(super) tally: Option<&'a mut Tally>,
}

impl<T: Real> BackwardStep<'_, T> {
    /// Whether `loss` works from this layer's total inputs, so that its gradient belongs after the slope.
    #[inline]
    pub fn fuses(&self, loss: &dyn Loss<T>) -> bool {
        self.targets.is_some()
            && self.has_slope
            && on_layer(loss, self.layer).fuses_with(self.layer.activation_kind())
    }

    /// Adds the gradient of `loss` to the signal, and returns the error. Without targets it does nothing.
    #[inline]
    pub fn add_loss(&mut self, loss: &dyn Loss<T>) -> f64 {
        let Some(targets) = self.targets else { return 0.0 };
        let total_inputs = self.fuses(loss).then_some(self.total_inputs);
        let outputs = Outputs { activation: self.layer.activation_kind(), states: self.states, total_inputs };
        on_layer(loss, self.layer).tally(outputs, targets, self.signal.reborrow(), self.tally.as_deref_mut())
    }

    /// Turns the signal from `∂E/∂y` into `∂E/∂x` (Eq. 4). Call it at most once.
    #[inline]
    pub fn apply_slope(&mut self) {
        if self.has_slope {
            self.layer.activation.get().backward(self.total_inputs, self.states, self.signal.reborrow());
        }
    }

    /// The [weight](crate::Dataset::with_weights) of the case in a row, if the cases have weights.
    /// The targets' criticalities already include it.
    pub fn case_weight(&self, row: usize) -> Option<T> {
        self.feed.case_weight(row)
    }
}

/// The [`BackwardRule`] that finds the exact gradient of a [`Loss`] (§1.3).
#[derive(Clone, Copy, Debug)]
pub struct BackPropagation<L = SquaredError>(pub L);

impl<T: Real, L: Loss<T>> BackwardRule<T> for BackPropagation<L> {
    fn step(&self, step: &mut BackwardStep<T>) -> f64 {
        // An output may also feed other units, and their share of the signal always needs the slope.
        if step.fuses(&self.0) {
            if step.receives {
                step.apply_slope();
            }
            return step.add_loss(&self.0);
        }
        let error = step.add_loss(&self.0);
        step.apply_slope();
        error
    }

    fn suits(&self, output: &Layer) -> bool {
        on_layer(&self.0, output).suits(output.activation_kind())
    }

    fn target_range(&self) -> (f64, f64) {
        self.0.target_range()
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn can_tally(&self) -> bool {
        self.0.can_tally()
    }

    fn loss(&self) -> Option<&dyn Loss<T>> {
        Some(&self.0)
    }

    fn shortcut(&self) -> Shortcut {
        if self.0.is_squared_error() { Shortcut::SquaredError } else { Shortcut::Slopes }
    }
}
