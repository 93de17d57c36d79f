//! One update of the weights: descent on the reconstruction error, shared within neighbourhoods.

use super::coder::{Encoder, SparseCoder};
use crate::kernel::{PaddedMatrix, SparseMatrix, Threads, View, multiply};
use crate::{Real, Result, lanewise};

/// How far an update goes.
#[derive(Clone, Copy)]
pub(super) enum Rate {
    /// `η`, which each neuron divides by its neighbourhood's summed squared outputs.
    Batch(f64),
    /// `μ`.
    PerInput(f64),
}

impl<T: Real> SparseCoder<T> {
    /// Learns from a block. Returns its relative error from before, and how the weights moved.
    ///
    /// ```text
    /// g_k = Σ_t y_k·e      q_k = Σ_t y_k²      Q_i = Σ_k h_ki·q_k
    /// v_i = w_i + (η / Q_i)·Σ_k h_ki·(g_k + β·q_k·(w_k − w_i))      w_i ← v_i / |v_i|
    /// ```
    ///
    /// The per-input rule is the same with `μ` in place of `η / Q_i`.
    #[inline(never)]
    pub(super) fn update(
        &mut self,
        cases: View<T>,
        h: &SparseMatrix<T>,
        beta: f64,
        rate: Rate,
    ) -> Result<(f64, PaddedMatrix<T>)> {
        let encoder = match self.encoder {
            Encoder::Competition { inhibition, .. } => Encoder::Competition { inhibition, refit: false },
            pursuit => pursuit,
        };
        let (codes, residuals, [unexplained, energy]) = self.explain(encoder, cases)?;
        let (neurons, inputs) = (self.map.neurons(), self.input_count());
        let mut q = vec![0.0; neurons];
        (0..cases.rows()).flat_map(|case| codes.row(case)).for_each(|(k, y)| q[k] += y.as_f64().powi(2));

        // What each winner offers its neighbours, and then the sum of what each neuron is offered.
        let (mut offers, mut moves) =
            (PaddedMatrix::zeros(neurons, inputs), PaddedMatrix::zeros(neurons, inputs));
        multiply(offers.view_mut(), codes.all().transposed(), residuals.view(), Threads::One);
        for (k, q) in q.iter().enumerate() {
            let (mut offer, w, pull) = (offers.row_view_mut(k), self.weights.row_view(k), beta * q);
            lanewise!(write = [offer], read = [w], given = [pull], { offer += pull * w });
        }
        multiply(moves.view_mut(), h.all(), offers.view(), Threads::One);

        for i in 0..neurons {
            let total: f64 = h.row(i).map(|(k, h)| h.as_f64() * q[k]).sum();
            let step = match rate {
                Rate::Batch(eta) => eta / total,
                Rate::PerInput(mu) => mu,
            };
            let (mut v, mut w, keep) =
                (moves.row_view_mut(i), self.weights.row_view_mut(i), 1.0 - step * beta * total);
            let length = lanewise!(write = [v, w], given = [keep, step], {
                v = keep * w + step * v;
                v * v
            })
            .sqrt();
            if total > 0.0 && length > 0.0 && length.is_finite() {
                lanewise!(write = [v, w], given = [length], { (v, w) = (v / length - w, v / length) });
            } else {
                v.fill(T::zero());
            }
        }
        self.refresh();
        Ok((relative(unexplained, energy), moves))
    }
}

/// Inputs that are all zeros are explained perfectly.
pub(super) fn relative(unexplained: f64, energy: f64) -> f64 {
    if energy > 0.0 { unexplained / energy } else { 0.0 }
}
