//! The one built-in activation that couples a layer's units.

use super::{Activation, ActivationKind};
use crate::kernel::{View, ViewMut};
use crate::{Real, lanewise};

/// `y_j = exp(x_j) / Σ_k exp(x_k)`: probabilities over the layer's units. Train it with
/// [`CrossEntropy`](crate::CrossEntropy).
#[derive(Clone, Copy, Debug)]
pub struct Softmax;

impl<T: Real> Activation<T> for Softmax {
    fn kind(&self) -> ActivationKind {
        ActivationKind::Softmax
    }

    #[inline(never)]
    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        // Less the greatest, so that no exponential overflows.
        for row in 0..x.rows() {
            let (x, y) = (x.row(row), y.row_mut(row));
            let greatest = x.iter().fold(x[0], |most, &x| if x > most { x } else { most });
            y.iter_mut().zip(x).for_each(|(y, &x)| *y = x - greatest);
        }
        lanewise!(write = [y], { y = y.exp().flush() });
        for row in 0..x.rows() {
            let y = y.row_mut(row);
            let share = T::one() / y.iter().sum::<T>();
            y.iter_mut().for_each(|y| *y *= share);
        }
    }

    #[inline(never)]
    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        for row in 0..y.rows() {
            let (y, signal) = (y.row(row), signal.row_mut(row));
            let mean: T = y.iter().zip(&*signal).map(|(&y, &signal)| y * signal).sum();
            signal.iter_mut().zip(y).for_each(|(signal, &y)| *signal = y * (*signal - mean));
        }
    }
}
