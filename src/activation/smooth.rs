//! The built-in rectifiers that have no kink.

use super::{Activation, ActivationKind};
use crate::error::{Allowed, Result};
use crate::kernel::{View, ViewMut};
use crate::{Real, lanewise};

/// Their initial weights are those of [`Relu`](crate::Relu).
macro_rules! starts_as_relu {
    () => {
        fn initial_range(&self, fan_in: f64, units: f64) -> f64 {
            Activation::<T>::initial_range(&super::Relu, fan_in, units)
        }
    };
}

/// `y = x·Φ(x)`, where `Φ` is the normal distribution function (Hendrycks and Gimpel, 2016). It is the exact form, as
/// PyTorch's is by default.
#[derive(Clone, Copy, Debug)]
pub struct Gelu;

impl<T: Real> Activation<T> for Gelu {
    starts_as_relu!();

    fn kind(&self) -> ActivationKind {
        ActivationKind::Gelu
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = (x * x.normal().0).flush() });
    }

    fn backward(&self, x: View<T>, _y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [x], {
            let (share, density) = x.normal();
            signal = (signal * x.mul_add(density, share)).flush();
        });
    }
}

/// `y = x / (1 + e⁻ˣ)`, also called swish.
#[derive(Clone, Copy, Debug)]
pub struct Silu;

impl<T: Real> Activation<T> for Silu {
    starts_as_relu!();

    fn kind(&self) -> ActivationKind {
        ActivationKind::Silu
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = (x * x.logistic()).flush() });
    }

    fn backward(&self, x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [x, y], {
            let gate = x.logistic();
            signal = (signal * y.mul_add(1.0 - gate, gate)).flush();
        });
    }
}

/// `y = x` above 0, and `α·(eˣ − 1)` below (Clevert, Unterthiner and Hochreiter, 2016). By default `α` is 1, and only
/// then is it smooth.
#[derive(Clone, Copy, Debug)]
pub struct Elu {
    alpha: f64,
}

impl Elu {
    /// Takes `α`.
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn new(alpha: f64) -> Result<Self> {
        Ok(Self { alpha: Allowed::Positive.check("α of an ELU", alpha)? })
    }
}

impl Default for Elu {
    fn default() -> Self {
        Self { alpha: 1.0 }
    }
}

impl<T: Real> Activation<T> for Elu {
    starts_as_relu!();

    fn kind(&self) -> ActivationKind {
        ActivationKind::Elu { alpha: self.alpha }
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        let alpha = self.alpha;
        lanewise!(write = [y], read = [x], given = [alpha], {
            y = x.if_above(0.0, x, alpha * (x.exp() - 1.0))
        });
    }

    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        let alpha = self.alpha;
        lanewise!(write = [signal], read = [y], given = [alpha], {
            signal = (signal * y.if_above(0.0, 1.0, y + alpha)).flush();
        });
    }
}

/// `y = ln(1 + eˣ)`. It suits an output that must be positive, such as a spread.
#[derive(Clone, Copy, Debug)]
pub struct Softplus;

impl<T: Real> Activation<T> for Softplus {
    starts_as_relu!();

    fn kind(&self) -> ActivationKind {
        ActivationKind::Softplus
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], {
            // The last term puts back what rounding takes from a small `e` in the sum.
            let e = (-x.abs()).exp().flush();
            let sum = 1.0 + e;
            y = x.max(0.0) + (sum.ln() + (e - (sum - 1.0)) / sum);
        });
    }

    fn backward(&self, x: View<T>, _y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [x], { signal = (signal * x.logistic()).flush() });
    }
}
