//! Many codes, stored by their active neurons.

use nalgebra::DMatrix;

use crate::kernel::SparseMatrix;
use crate::real::Real;

/// The codes of some cases, in sparse form.
#[derive(Clone, Debug)]
pub struct Codes<T = f64>(pub(super) SparseMatrix<T>);

impl<T: Real> Codes<T> {
    /// The number of cases.
    pub fn len(&self) -> usize {
        self.0.shape().0
    }

    /// Whether there are no cases.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One case's active neurons, each with its output, in no particular order.
    ///
    /// # Panics
    /// If there is no such case.
    pub fn active(&self, case: usize) -> impl ExactSizeIterator<Item = (usize, T)> {
        self.0.row(case)
    }

    /// The mean number of active neurons.
    pub fn mean_active(&self) -> f64 {
        (0..self.len()).map(|case| self.active(case).len()).sum::<usize>() as f64 / self.len().max(1) as f64
    }

    /// The codes with their zeros: one row per case, one column per neuron. As the inputs of a
    /// [`Dataset`](crate::Dataset), they are stored sparsely again.
    pub fn to_matrix(&self) -> DMatrix<T> {
        let mut matrix = DMatrix::zeros(self.len(), self.0.shape().1);
        for case in 0..self.len() {
            self.active(case).for_each(|(neuron, output)| matrix[(case, neuron)] = output);
        }
        matrix
    }
}
