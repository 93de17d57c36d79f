//! Long short-term memory (Hochreiter and Schmidhuber, 1997) with a forget gate, as PyTorch has it.
//!
//! It has one sum, with a part for each of `i`, `f`, `g` and `o`, and keeps a memory `c` beside its states.

use super::Cell;
use crate::kernel::{View, ViewMut, gatewise};
use crate::{Logistic, Real, Tanh};

pub(crate) struct Lstm;

impl<T: Real> Cell<T> for Lstm {
    /// The gates take the place of the sum.
    fn forward(&self, [sums, h, c]: [ViewMut<T>; 3], [c_before, ..]: [View<T>; 3]) {
        let units = h.columns();
        let ([mut i, mut f, mut g, mut o], [mut h], [mut c]) =
            (sums.gates(units), h.gates(units), c.gates(units));
        gatewise!(write = [i, f, g, o, c, h], read = [c_before], {
            (i, f, g, o) = (i.logistic(), f.logistic(), g.tanh(), o.logistic());
            c = f.mul_add(c_before, i * g).flush();
            h = (o * c.tanh()).flush();
        });
    }

    /// The sum's deltas take the place of the gates. `carried` is the signal for the last tick's memory.
    fn backward(&self, [gates, carried, _]: [ViewMut<T>; 3], [signal, c, c_before]: [View<T>; 3]) {
        let units = signal.columns();
        let ([mut i, mut f, mut g, mut o], [mut carried]) = (gates.gates(units), carried.gates(units));
        gatewise!(write = [i, f, g, o, carried], read = [signal, c, c_before], {
            let shown = c.tanh();
            let for_c = carried + Tanh::back(signal * o, shown);
            carried = (for_c * f).flush();
            (i, g) = (Logistic::back(for_c * g, i), Tanh::back(for_c * i, g));
            (f, o) = (Logistic::back(for_c * c_before, f), Logistic::back(signal * shown, o));
        });
    }
}
