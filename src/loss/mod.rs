//! How far outputs are from their targets.

mod by_layer;
mod cross_entropy;
mod radius;
mod robust;
mod supplied;
mod weighted;

pub use by_layer::Losses;
pub use cross_entropy::{CrossEntropy, Divergence};
pub use radius::Radius;
pub use robust::{Huber, Quantile};
pub use supplied::SuppliedGradient;
pub use weighted::ClassWeights;

use crate::activation::ActivationKind;
use crate::error::{Error, Result};
use crate::kernel::{Lanes, Tally, View, ViewMut, Width, tallied};
use crate::real::Real;
use crate::topology::Layer;

/// What the task wants of one output layer: one row per case, one column per unit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Targets<'a, T> {
    /// The desired states.
    pub values: View<'a, T>,
    /// How much each target counts: its criticality times its case's weight. It is 1 unless the dataset
    /// says otherwise, and 0 where there is no target.
    pub criticalities: View<'a, T>,
}

/// One output layer's values, as a [`Loss`] sees them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outputs<'a, T> {
    /// The layer's activation.
    pub activation: ActivationKind,
    /// The states.
    pub states: View<'a, T>,
    /// The total inputs, if the loss is [fused](Loss::fuses_with) with the activation here. The gradient
    /// is then due with respect to these, not to the states.
    pub total_inputs: Option<View<'a, T>>,
}

/// An error measure `E`, with its derivative.
///
/// ```
/// use ravine::extend::{ViewMut, Loss, Outputs, Targets};
/// use ravine::{Dataset, Network, Real, lanewise};
///
/// struct Quartic;
///
/// impl<T: Real> Loss<T> for Quartic {
///     fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, mut gradient: ViewMut<T>) -> f64 {
///         let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
///         lanewise!(write = [gradient], read = [y, d, c], {
///             let cube = c * (y - d) * (y - d) * (y - d);
///             gradient += 4.0 * cube;
///             cube * (y - d)
///         })
///     }
/// }
///
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// net.set_parameters(&[0.0, 0.0])?; // the output is now 0.5
/// assert_eq!(net.error_with(&Quartic, &Dataset::from_pairs(&[([1.], [1.])])?)?, 0.0625);
/// # Ok::<(), ravine::Error>(())
/// ```
pub trait Loss<T: Real>: Send + Sync {
    /// Returns `E` summed over the view, and adds `∂E/∂y` to `gradient`. Each target's term is to be
    /// multiplied by its criticality.
    fn evaluate(&self, outputs: Outputs<'_, T>, targets: Targets<'_, T>, gradient: ViewMut<'_, T>) -> f64;

    /// Whether this loss would rather work from the total inputs of units with this activation, as
    /// cross-entropy must if it is to stay finite. See [`Outputs::total_inputs`].
    fn fuses_with(&self, _activation: ActivationKind) -> bool {
        false
    }

    /// Whether it makes sense for outputs with this activation. A net that it does not suit is refused.
    fn suits(&self, _activation: ActivationKind) -> bool {
        true
    }

    /// The least and the greatest target that it makes sense for. A dataset with others is refused.
    fn target_range(&self) -> (f64, f64) {
        (f64::NEG_INFINITY, f64::INFINITY)
    }

    /// Whether the targets are states to reach. If so, those beyond a layer's [range](crate::extend::Activation::range)
    /// are refused.
    fn targets_are_states(&self) -> bool {
        true
    }

    /// Refuses output layers that its settings do not fit.
    ///
    /// # Errors
    /// They are returned from the call that was given the loss.
    fn check(&self, _outputs: &[&Layer]) -> Result<()> {
        Ok(())
    }

    /// The loss that stands in for this one on a layer.
    #[doc(hidden)]
    fn term_for(&self, _layer: &Layer) -> Option<&dyn Loss<T>> {
        None
    }

    /// What a checkpoint calls it, so that a run is not resumed with another. Include any fixed settings in it.
    /// The default is the path of its type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// Whether it can score nets that lie side by side, through `tally`.
    #[doc(hidden)]
    fn can_tally(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn is_squared_error(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        gradient: ViewMut<T>,
        _: Option<&mut Tally>,
    ) -> f64 {
        self.evaluate(outputs, targets, gradient)
    }
}

/// Defines the rest of a [`Loss`] that has its formula in `tally`.
macro_rules! evaluates_by_tally {
    () => {
        fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, gradient: ViewMut<T>) -> f64 {
            self.tally(outputs, targets, gradient, None)
        }
    };
}
use evaluates_by_tally;

/// Defines what a [`Loss`] with a `name` passes on to its `loss`.
macro_rules! wraps {
    () => {
        fn fuses_with(&self, activation: crate::activation::ActivationKind) -> bool {
            self.loss.fuses_with(activation)
        }

        fn suits(&self, activation: crate::activation::ActivationKind) -> bool {
            self.loss.suits(activation)
        }

        fn target_range(&self) -> (f64, f64) {
            self.loss.target_range()
        }

        fn targets_are_states(&self) -> bool {
            self.loss.targets_are_states()
        }

        fn name(&self) -> &str {
            &self.name
        }
    };
}
use wraps;

fn check_wrapped<T: Real>(loss: &dyn Loss<T>, outputs: &[&Layer]) -> Result<()> {
    match outputs.iter().any(|layer| loss.term_for(layer).is_some()) {
        true => Err(Error::unsupported(
            "Losses within another loss",
            "that loss around each of its terms instead",
        )),
        false => loss.check(outputs),
    }
}

/// The loss that counts on a layer.
#[inline(always)]
pub(crate) fn on_layer<'a, T: Real>(loss: &'a dyn Loss<T>, layer: &Layer) -> &'a dyn Loss<T> {
    loss.term_for(layer).unwrap_or(loss)
}

macro_rules! passes_on {
    ($($Pointer:ty),*) => {$(
        impl<T: Real, L: Loss<T> + ?Sized> Loss<T> for $Pointer {
            fn targets_are_states(&self) -> bool {
                (**self).targets_are_states()
            }

            fn check(&self, outputs: &[&Layer]) -> Result<()> {
                (**self).check(outputs)
            }

            fn term_for(&self, layer: &Layer) -> Option<&dyn Loss<T>> {
                (**self).term_for(layer)
            }

            fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, gradient: ViewMut<T>) -> f64 {
                (**self).evaluate(outputs, targets, gradient)
            }

            fn fuses_with(&self, activation: ActivationKind) -> bool {
                (**self).fuses_with(activation)
            }

            fn suits(&self, activation: ActivationKind) -> bool {
                (**self).suits(activation)
            }

            fn target_range(&self) -> (f64, f64) {
                (**self).target_range()
            }

            fn name(&self) -> &str {
                (**self).name()
            }

            fn can_tally(&self) -> bool {
                (**self).can_tally()
            }

            fn is_squared_error(&self) -> bool {
                (**self).is_squared_error()
            }

            fn tally(
                &self,
                outputs: Outputs<T>,
                targets: Targets<T>,
                gradient: ViewMut<T>,
                tally: Option<&mut Tally>,
            ) -> f64 {
                (**self).tally(outputs, targets, gradient, tally)
            }
        }
    )*};
}

passes_on!(&L, std::sync::Arc<L>);

/// `E = ½ Σ (y − d)²` over cases and output units, the report's Eq. 3. It is the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct SquaredError;

impl SquaredError {
    /// The error and its slope.
    #[inline(always)]
    pub(crate) fn of<W: Width>(y: Lanes<W>, d: Lanes<W>, c: Lanes<W>) -> (Lanes<W>, Lanes<W>) {
        (c * (y - d) * (y - d) * 0.5, c * (y - d))
    }
}

impl<T: Real> Loss<T> for SquaredError {
    evaluates_by_tally!();

    fn is_squared_error(&self) -> bool {
        true
    }

    fn can_tally(&self) -> bool {
        true
    }

    fn tally(
        &self,
        outputs: Outputs<T>,
        targets: Targets<T>,
        mut gradient: ViewMut<T>,
        tally: Option<&mut Tally>,
    ) -> f64 {
        let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
        tallied!(tally, write = [gradient], read = [y, d, c], {
            let (error, slope) = SquaredError::of(y, d, c);
            gradient += slope;
            error
        })
    }

    fn name(&self) -> &str {
        "squared error"
    }
}
