//! How a unit's state follows from its total input.

mod kind;
mod pointwise;
mod smooth;
mod softmax;

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

pub use kind::ActivationKind;
pub use pointwise::{LeakyRelu, Linear, Logistic, Relu, Tanh, Threshold};
pub use smooth::{Elu, Gelu, Silu, Softplus};
pub use softmax::Softmax;

use crate::kernel::{View, ViewMut};
use crate::real::Real;

/// A unit's input-output function `y = f(x)`, with its derivative.
///
/// Both methods see a whole layer for many cases: one row per case, one column per unit. Check your own with
/// [`check_gradient`](crate::analysis::check_gradient).
///
/// ```
#[doc = include_str!("../../examples/own_activation.rs")]
/// ```
pub trait Activation<T: Real>: Send + Sync {
    /// Writes the states `y` for the total inputs `x`.
    fn forward(&self, x: View<'_, T>, y: ViewMut<'_, T>);

    /// Turns `signal` from `∂E/∂y` into `∂E/∂x`, in place.
    fn backward(&self, x: View<'_, T>, y: View<'_, T>, signal: ViewMut<'_, T>);

    /// Which built-in function it computes, if any.
    fn kind(&self) -> ActivationKind {
        ActivationKind::Custom
    }

    /// The least and the greatest state that it can approach. Training towards other targets is refused.
    fn range(&self) -> (f64, f64) {
        self.kind().range()
    }

    /// What messages and saved files call it. Include any settings in it. The name of another
    /// [kind](Self::kind) is refused. The default for a function of your own is the name of its type.
    fn name(&self) -> String {
        match self.kind() {
            ActivationKind::Custom => type_name::<Self>().into(),
            kind => kind.to_string(),
        }
    }

    /// The bound on the initial weights into such units, under [`Init::Scaled`](crate::Init::Scaled).
    ///
    /// The default is Glorot and Bengio's (2010), `√(6 / (fan_in + units))`.
    fn initial_range(&self, fan_in: f64, units: f64) -> f64 {
        (6.0 / (fan_in + units)).sqrt()
    }
}

/// One activation in both precisions, so that a layer has no type parameter.
#[derive(Clone)]
pub(crate) struct AnyActivation {
    pub name: String,
    pub kind: ActivationKind,
    pub range: (f64, f64),
    /// Whether it is one of ours that treats each unit on its own. A kind alone is only a claim.
    pub is_pointwise: bool,
    single: Arc<dyn Activation<f32>>,
    double: Arc<dyn Activation<f64>>,
}

impl AnyActivation {
    pub(crate) fn new<A: Activation<f32> + Activation<f64> + 'static>(activation: A) -> Self {
        let single = Arc::new(activation);
        let double: Arc<dyn Activation<f64>> = single.clone();
        let ours = [
            TypeId::of::<Logistic>(),
            TypeId::of::<Linear>(),
            TypeId::of::<Threshold>(),
            TypeId::of::<Tanh>(),
            TypeId::of::<Relu>(),
            TypeId::of::<LeakyRelu>(),
            TypeId::of::<Gelu>(),
            TypeId::of::<Silu>(),
            TypeId::of::<Elu>(),
            TypeId::of::<Softplus>(),
        ];
        let is_pointwise = ours.contains(&TypeId::of::<A>());
        Self { name: double.name(), kind: double.kind(), range: double.range(), is_pointwise, single, double }
    }

    /// The built-in activation of a kind.
    #[cfg(any(feature = "formats", debug_assertions))]
    #[inline]
    pub(crate) fn built_in(kind: ActivationKind) -> Option<Self> {
        Some(match kind {
            ActivationKind::Logistic => Self::new(Logistic),
            ActivationKind::Linear => Self::new(Linear),
            ActivationKind::Threshold => Self::new(Threshold),
            ActivationKind::Tanh => Self::new(Tanh),
            ActivationKind::Relu => Self::new(Relu),
            ActivationKind::LeakyRelu { slope } => Self::new(LeakyRelu::new(slope).ok()?),
            ActivationKind::Gelu => Self::new(Gelu),
            ActivationKind::Silu => Self::new(Silu),
            ActivationKind::Elu { alpha } => Self::new(Elu::new(alpha).ok()?),
            ActivationKind::Softplus => Self::new(Softplus),
            ActivationKind::Softmax => Self::new(Softmax),
            ActivationKind::Custom => return None,
        })
    }

    #[inline(always)]
    pub(crate) fn get<T: Real>(&self) -> &dyn Activation<T> {
        let either: &dyn Any = if size_of::<T>() == size_of::<f32>() { &self.single } else { &self.double };
        &**either.downcast_ref::<Arc<dyn Activation<T>>>().expect("a Real is f32 or f64")
    }
}
