//! The gated recurrent unit (Cho et al., 2014), as PyTorch has it.
//!
//! It has two sums, each with a part for `r`, `z` and `n`: one of what other layers send, and one of its own last states.

use super::Cell;
use crate::kernel::{View, ViewMut, gatewise};
use crate::{Logistic, Real, Tanh};

pub(crate) struct Gru;

impl<T: Real> Cell<T> for Gru {
    /// The gates take the place of the first sum.
    fn forward(&self, [sums, h, _]: [ViewMut<T>; 3], [own_sums, before, _]: [View<T>; 3]) {
        let units = h.columns();
        let ([mut r, mut z, mut n], [mut h]) = (sums.gates(units), h.gates(units));
        let [own_r, own_z, own_n] = own_sums.gates(units);
        gatewise!(write = [r, z, n, h], read = [own_r, own_z, own_n, before], {
            (r, z) = ((r + own_r).logistic(), (z + own_z).logistic());
            n = r.mul_add(own_n, n).tanh();
            h = z.mul_add(before - n, n);
        });
    }

    /// Each sum's deltas take its place. `carried` is the signal that goes straight to the last tick's states.
    fn backward(&self, [gates, own_sums, carried]: [ViewMut<T>; 3], [signal, before, _]: [View<T>; 3]) {
        let units = signal.columns();
        let ([mut r, mut z, mut n], [mut carried]) = (gates.gates(units), carried.gates(units));
        let [mut own_r, mut own_z, mut own_n] = own_sums.gates(units);
        gatewise!(write = [r, z, n, own_r, own_z, own_n, carried], read = [signal, before], {
            let signal = signal + carried;
            let delta_n = Tanh::back(signal * (1.0 - z), n);
            (own_r, own_z) = (Logistic::back(delta_n * own_n, r), Logistic::back(signal * (before - n), z));
            (own_n, carried) = ((delta_n * r).flush(), (signal * z).flush());
            (r, z, n) = (own_r, own_z, delta_n);
        });
    }
}
