//! What an optimizer remembers between steps, and between calls of `train`.

use std::fmt;

use super::reach::Reach;
use crate::data::State;
use crate::kernel::Buffer;
use crate::pass::Gradient;
use crate::real::Real;

/// An optimizer's counters, its last gradient and its memory of each weight.
///
/// Shuffles and generated cases are drawn from the epoch count, so there is no other random state.
#[derive(Clone)]
pub struct OptimizerState<T = f64> {
    pub(crate) epochs: u64,
    pub(crate) updates: u64,
    pub(crate) gradient: Option<Gradient<T>>,
    /// Whether `gradient` has yet to be applied.
    pub(crate) pending: bool,
    /// Whether only the error is wanted, so that there is no dropout. It is kept here so that it reaches an optimizer
    /// through any wrapper, with nothing for the wrapper to pass on.
    pub(crate) is_measuring: bool,
    pub(crate) reach: Reach,
    /// Velocities and the like, each laid out like the parameters.
    pub(crate) memory: Vec<Buffer<T>>,
}

impl<T> Default for OptimizerState<T> {
    fn default() -> Self {
        Self {
            epochs: 0,
            updates: 0,
            gradient: None,
            pending: false,
            is_measuring: false,
            reach: Reach::default(),
            memory: Vec::new(),
        }
    }
}

impl<T: Real> OptimizerState<T> {
    /// The epochs that `train` has finished with this optimizer, over all calls.
    pub fn epochs(&self) -> u64 {
        self.epochs
    }

    /// The updates made.
    pub fn updates(&self) -> u64 {
        self.updates
    }

    /// Where the cases of the last step ended, if they [started from a state](crate::Cases::starting_from).
    pub fn ended(&self) -> Option<&State<T>> {
        self.gradient.as_ref().map(|gradient| &gradient.sum.ended).filter(|state| !state.ticks.is_empty())
    }

    /// The gradient that the next update will use. It is there between the two halves of a step.
    pub fn gradient(&mut self) -> Option<&mut Gradient<T>> {
        self.gradient.as_mut().filter(|_| self.pending)
    }
}

impl<T> fmt::Debug for OptimizerState<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OptimizerState")
            .field("epochs", &self.epochs)
            .field("updates", &self.updates)
            .finish()
    }
}
