//! The gradient that a backward pass leaves.

use std::fmt;
use std::sync::Arc;

use nalgebra::DMatrixView;

use crate::data::State;
use crate::error::{Result, same_size};
use crate::kernel::{Buffer, View, ViewMut};
use crate::model::Model;
use crate::topology::Topology;
use crate::{Real, lanewise};

/// What some of the cases contribute. Padding, and frozen weights' entries, stay zero.
#[derive(Clone)]
pub(crate) struct Subtotal<T> {
    pub values: Buffer<T>,
    pub gains: Vec<f64>,
    pub error: f64,
    /// Where the cases ended, if they started from a state.
    pub ended: State<T>,
}

impl<T: Real> Subtotal<T> {
    pub(super) fn zeros(values: usize, gains: usize) -> Self {
        Self { values: Buffer::zeros(values), gains: vec![0.0; gains], error: 0.0, ended: State::default() }
    }

    pub(super) fn add(&mut self, other: &Self) {
        let (mut sum, term) = (ViewMut::flat(&mut self.values), View::flat(&other.values));
        lanewise!(write = [sum], read = [term], { sum += term });
        self.gains.iter_mut().zip(&other.gains).for_each(|(sum, term)| *sum += term);
        self.error += other.error;
        self.ended.append(&other.ended, 0..usize::MAX);
    }
}

/// `∂E/∂w` for every weight, bias and gain, summed over cases and ticks.
///
/// It is zero for frozen weights. Get one from [`Net::gradient`](crate::Net::gradient), or reach an
/// optimizer's own between its [two halves](crate::Optimizer).
#[derive(Clone)]
pub struct Gradient<T = f64> {
    pub(crate) topology: Arc<Topology>,
    pub(crate) sum: Subtotal<T>,
    pub(crate) cases: usize,
    /// Room for the other parts of a large set of cases.
    pub(super) spare: Vec<Subtotal<T>>,
    pub(super) transposed: Buffer<T>,
}

impl<T: Real> Gradient<T> {
    /// Without entries, it has room for the error alone.
    pub(crate) fn zeros(model: &Model<T>, has_entries: bool) -> Self {
        let (values, gains) =
            if has_entries { (model.topology().len, model.clock().gains.len()) } else { (0, 0) };
        let (topology, sum) = (model.topology().clone(), Subtotal::zeros(values, gains));
        Self { topology, sum, cases: 0, spare: Vec::new(), transposed: Buffer::default() }
    }

    /// The error at the weights where the gradient was taken.
    pub fn error(&self) -> f64 {
        self.sum.error
    }

    /// The entries for the weights and biases, in the order of [`Net::parameters`](crate::Net::parameters).
    pub fn parameters(&self) -> Vec<T> {
        self.topology.gather(&self.sum.values)
    }

    /// Replaces the entries for the weights and biases.
    ///
    /// # Errors
    /// Unless there is one value for each.
    pub fn set_parameters(&mut self, values: &[T]) -> Result<()> {
        same_size("number of gradient entries", self.topology.parameter_count(), values.len())?;
        self.topology.scatter(values, &mut self.sum.values);
        Ok(())
    }

    /// The entries for one connection, shaped like [`Net::weights`](crate::Net::weights). A symmetric weight's
    /// entry stands once: in the declared direction, and within a layer on or below the diagonal.
    ///
    /// # Errors
    /// If there is no such connection.
    pub fn weights(&self, from: &str, to: &str) -> Result<DMatrixView<'_, T>> {
        let link = &self.topology.links[self.topology.link_index(from, to)?];
        Ok(link.view(&self.sum.values).as_transposed_matrix())
    }

    /// The entries for the gains, one per tick. An optimizer that does not learn gains leaves them zero.
    pub fn gains(&self) -> &[f64] {
        &self.sum.gains
    }

    /// The Euclidean length, over the weights and biases.
    pub fn norm(&self) -> f64 {
        let g = View::flat(&self.sum.values);
        let squares = g.dot(g, None);
        if squares.is_finite() {
            return squares.sqrt();
        }
        // Large entries overflow when squared, which is just when clipping needs the length.
        self.sum.values.iter().fold(0.0, |length: f64, entry| length.hypot(entry.as_f64()))
    }

    /// Multiplies the entries for the weights and biases.
    pub fn scale(&mut self, factor: f64) {
        ViewMut::flat(&mut self.sum.values).scale(factor);
    }
}

impl<T: Real> fmt::Debug for Gradient<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gradient").field("error", &self.error()).field("norm", &self.norm()).finish()
    }
}
