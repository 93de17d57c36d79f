//! The built-in activations that treat each unit on its own.

use super::{Activation, ActivationKind};
use crate::error::{Allowed, Result};
use crate::kernel::{Lanes, View, ViewMut, Width};
use crate::{Real, lanewise};

/// `y = 1 / (1 + e⁻ˣ)`, the report's Eq. 2. It is the default.
#[derive(Clone, Copy, Debug)]
pub struct Logistic;

impl Logistic {
    /// Eq. 4.
    #[inline(always)]
    pub(crate) fn back<W: Width>(signal: Lanes<W>, y: Lanes<W>) -> Lanes<W> {
        (signal * y * (1.0 - y)).flush()
    }
}

impl<T: Real> Activation<T> for Logistic {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Logistic
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = x.logistic() });
    }

    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [y], { signal = Logistic::back(signal, y) });
    }
}

/// `y = x`.
#[derive(Clone, Copy, Debug)]
pub struct Linear;

impl<T: Real> Activation<T> for Linear {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Linear
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        y.copy_from(x);
    }

    fn backward(&self, _x: View<T>, _y: View<T>, _signal: ViewMut<T>) {}
}

/// `y = 1` if `x > 0`, else `0`.
///
/// Its slope is zero, so no gradient passes through it. Set its weights by hand, or train them with
/// [`DesiredStatePropagation`](crate::DesiredStatePropagation).
#[derive(Clone, Copy, Debug)]
pub struct Threshold;

impl<T: Real> Activation<T> for Threshold {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Threshold
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        // The product is zero, but keeps a NaN.
        lanewise!(write = [y], read = [x], { y = x.if_above(0.0, 1.0, x.abs() * 0.0) });
    }

    fn backward(&self, _x: View<T>, _y: View<T>, mut signal: ViewMut<T>) {
        signal.fill(T::zero());
    }
}

/// `y = tanh x`.
#[derive(Clone, Copy, Debug)]
pub struct Tanh;

impl Tanh {
    #[inline(always)]
    pub(crate) fn back<W: Width>(signal: Lanes<W>, y: Lanes<W>) -> Lanes<W> {
        (signal * (1.0 - y * y)).flush()
    }
}

impl<T: Real> Activation<T> for Tanh {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Tanh
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = x.tanh() });
    }

    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [y], { signal = Tanh::back(signal, y) });
    }
}

/// `y = max(x, 0)`.
#[derive(Clone, Copy, Debug)]
pub struct Relu;

impl<T: Real> Activation<T> for Relu {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Relu
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = x.max(0.0) });
    }

    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [y], { signal = y.if_above(0.0, signal, 0.0) });
    }

    /// He et al. (2015): half of the units are off, so the weights need twice the variance.
    fn initial_range(&self, fan_in: f64, _units: f64) -> f64 {
        (6.0 / fan_in).sqrt()
    }
}

/// `y = x` above 0, and `slope · x` below.
#[derive(Clone, Copy, Debug)]
pub struct LeakyRelu {
    slope: f64,
}

impl LeakyRelu {
    /// Takes the slope below 0, commonly 0.01.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn new(slope: f64) -> Result<Self> {
        Ok(Self { slope: Allowed::ZeroToOne.check("slope of a leaky ReLU", slope)? })
    }
}

impl<T: Real> Activation<T> for LeakyRelu {
    fn kind(&self) -> ActivationKind {
        ActivationKind::LeakyRelu { slope: self.slope }
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        let slope = self.slope;
        lanewise!(write = [y], read = [x], given = [slope], { y = x.if_above(0.0, x, slope * x) });
    }

    fn backward(&self, x: View<T>, _y: View<T>, mut signal: ViewMut<T>) {
        let slope = self.slope;
        lanewise!(write = [signal], read = [x], given = [slope], { signal *= x.if_above(0.0, 1.0, slope) });
    }

    fn initial_range(&self, fan_in: f64, _units: f64) -> f64 {
        (6.0 / fan_in / (1.0 + self.slope * self.slope)).sqrt()
    }
}
