//! How a unit's state follows from its total input.

mod pointwise;
mod softmax;

use std::any::{Any, TypeId};
use std::sync::Arc;

pub use pointwise::{LeakyRelu, Linear, Logistic, Relu, Tanh, Threshold};
pub use softmax::Softmax;

use crate::kernel::{Block, BlockMut};
use crate::real::Real;

/// A unit's input-output function `y = f(x)`, with its derivative.
///
/// Both methods see a whole layer for many cases: one row per case, one column per unit. Check your own with
/// [`check_gradient`](crate::analysis::check_gradient).
///
/// ```
/// use ravine::{Activation, Block, BlockMut, Blueprint, Layer, Network, Real, lanewise};
///
/// struct Softsign;
///
/// impl<T: Real> Activation<T> for Softsign {
///     fn name(&self) -> String {
///         "softsign".into()
///     }
///     fn forward(&self, x: Block<T>, mut y: BlockMut<T>) {
///         lanewise!(write = [y], read = [x], { y = x / (1.0 + x.abs()) });
///     }
///     fn backward(&self, _x: Block<T>, y: Block<T>, mut signal: BlockMut<T>) {
///         lanewise!(write = [signal], read = [y], { signal *= (1.0 - y.abs()) * (1.0 - y.abs()) });
///     }
/// }
///
/// let blueprint = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(Softsign)]);
/// let mut net: Network = Network::new(&blueprint, 0)?;
/// net.set_parameters(&[3.0, 0.0])?; // the weight, the bias
/// assert_eq!(net.predict(&[1.0])?, [0.75]);
/// # Ok::<(), ravine::Error>(())
/// ```
pub trait Activation<T: Real>: Send + Sync {
    /// What messages and saved files call this function. Include any settings in it. The names of the built-in
    /// activations are taken, and a net that reuses one is refused.
    fn name(&self) -> String;

    /// Writes the states `y` for the total inputs `x`.
    fn forward(&self, x: Block<'_, T>, y: BlockMut<'_, T>);

    /// Turns `signal` from `∂E/∂y` into `∂E/∂x`, in place.
    fn backward(&self, x: Block<'_, T>, y: Block<'_, T>, signal: BlockMut<'_, T>);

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
    name: String,
    type_id: TypeId,
    single: Arc<dyn Activation<f32>>,
    double: Arc<dyn Activation<f64>>,
}

impl AnyActivation {
    pub(crate) fn new<A: Activation<f32> + Activation<f64> + 'static>(activation: A) -> Self {
        let shared = Arc::new(activation);
        Self {
            name: Activation::<f64>::name(&*shared),
            type_id: TypeId::of::<A>(),
            single: shared.clone(),
            double: shared,
        }
    }

    /// The built-in activation of this name.
    pub(crate) fn built_in(name: &str) -> Option<Self> {
        Some(match name {
            "logistic" => Self::new(Logistic),
            "linear" => Self::new(Linear),
            "threshold" => Self::new(Threshold),
            "tanh" => Self::new(Tanh),
            "relu" => Self::new(Relu),
            "softmax" => Self::new(Softmax),
            _ => Self::new(LeakyRelu::new(LeakyRelu::slope_in(name)?).ok()?),
        })
    }

    /// Whether losses, saved files and ONNX would take it for a built-in activation that it is not.
    pub(crate) fn borrows_a_name(&self) -> bool {
        Self::built_in(&self.name).is_some_and(|built_in| built_in.type_id != self.type_id)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    #[inline(always)]
    pub(crate) fn get<T: Real>(&self) -> &dyn Activation<T> {
        let either: &dyn Any = if size_of::<T>() == size_of::<f32>() { &self.single } else { &self.double };
        &**either.downcast_ref::<Arc<dyn Activation<T>>>().expect("a Real is f32 or f64")
    }
}
