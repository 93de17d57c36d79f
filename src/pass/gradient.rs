//! The gradient that a backward pass leaves.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use nalgebra::{DMatrix, DMatrixView};

use crate::data::State;
use crate::error::{Error, Result, same_size};
use crate::kernel::{Buffer, View, ViewMut};
use crate::model::Model;
use crate::topology::{Link, PerUnit, Topology};
use crate::{Real, lanewise};

/// The rows of lookups whose units were on, each as its start and its length. Only they can have a gradient.
#[derive(Clone, Default)]
pub(crate) struct RowsOn(Vec<(u32, u32)>);

impl RowsOn {
    #[inline]
    pub(super) fn note(&mut self, link: &Link, unit: usize) {
        self.0.push((link.at(unit, 0) as u32, link.stride as u32));
    }

    /// Leaves each row once, in order.
    #[inline]
    pub(super) fn settle(&mut self) {
        if !self.0.is_empty() {
            self.0.sort_unstable();
            self.0.dedup();
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.0.iter().map(|&(start, len)| start as usize..(start + len) as usize)
    }

    /// Zeroes them in a gradient, and forgets them.
    #[inline]
    pub(crate) fn clear<T: Real>(&mut self, gradient: &mut [T]) {
        self.iter().for_each(|row| gradient[row].fill(T::zero()));
        self.0.clear();
    }

    /// The stretches of a gradient that may be other than zero.
    fn and_the_rest(&self, topology: &Topology, visit: &mut dyn FnMut(Range<usize>)) {
        match topology.has_lookups {
            true => topology.stretches_without(|_| false).chain(self.iter()).for_each(visit),
            false => visit(0..topology.len),
        }
    }
}

/// What some of the cases contribute. Padding, and frozen weights' entries, stay zero.
#[derive(Clone)]
pub(crate) struct Subtotal<T> {
    pub values: Buffer<T>,
    pub rows_on: RowsOn,
    pub gains: Vec<f64>,
    pub error: f64,
    /// Where the cases ended, if they started from a state.
    pub ended: State<T>,
    /// Room for where a sliding window starts.
    pub behind: State<T>,
}

impl<T: Real> Subtotal<T> {
    pub(super) fn zeros(values: usize, gains: usize) -> Self {
        Self {
            values: Buffer::zeros(values),
            rows_on: RowsOn::default(),
            gains: vec![0.0; gains],
            error: 0.0,
            ended: State::default(),
            behind: State::default(),
        }
    }

    pub(super) fn add(&mut self, other: &mut Self, topology: &Topology) {
        other.rows_on.settle();
        if !self.values.is_empty() {
            other.rows_on.and_the_rest(topology, &mut |stretch| {
                let (mut sum, term) =
                    (ViewMut::flat(&mut self.values[stretch.clone()]), View::flat(&other.values[stretch]));
                lanewise!(write = [sum], read = [term], { sum += term });
            });
        }
        self.rows_on.0.extend(&other.rows_on.0);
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
    pub(super) inputs: Option<DMatrix<T>>,
}

impl<T: Real> Gradient<T> {
    /// Without entries, it has room for the error alone.
    pub(crate) fn zeros(model: &Model<T>, has_entries: bool) -> Self {
        let (values, gains) =
            if has_entries { (model.topology().len, model.clock().gains.len()) } else { (0, 0) };
        let (topology, sum) = (model.topology().clone(), Subtotal::zeros(values, gains));
        Self { topology, sum, cases: 0, spare: Vec::new(), transposed: Buffer::default(), inputs: None }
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
        self.find_rows_on();
        Ok(())
    }

    /// Follows entries that were written from outside.
    pub(crate) fn find_rows_on(&mut self) {
        let Subtotal { values, rows_on, .. } = &mut self.sum;
        for link in self.topology.links.iter().filter(|link| link.is_lookup && !link.frozen) {
            let is_on = |&unit: &usize| link.view(values).row(unit).iter().any(|slope| !slope.is_zero());
            (0..link.senders).filter(is_on).for_each(|unit| rows_on.note(link, unit));
        }
        rows_on.settle();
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

    /// The entries for a layer's biases.
    ///
    /// # Errors
    /// If there is no such hidden or output layer.
    pub fn biases(&self, layer: &str) -> Result<&[T]> {
        self.per_unit(layer, PerUnit::Bias)
    }

    /// The entries for one of [a layer's vectors](crate::Net::per_unit).
    ///
    /// # Errors
    /// If there is no such layer or vector.
    pub fn per_unit(&self, layer: &str, which: PerUnit) -> Result<&[T]> {
        Ok(&self.sum.values[self.topology.computed_node(layer)?.vector(which)?])
    }

    /// `∂E/∂input`, shaped like the dataset's [inputs](crate::Dataset::inputs). It is 0 for rows that were not among the
    /// cases, and for indices.
    ///
    /// # Errors
    /// Unless the gradient is from [`gradient_with_inputs`](crate::Net::gradient_with_inputs) or
    /// [`backward_from`](crate::Net::backward_from).
    pub fn inputs(&self) -> Result<&DMatrix<T>> {
        let needs = "a gradient from gradient_with_inputs or backward_from";
        self.inputs.as_ref().ok_or_else(|| Error::unsupported("reading the slopes of the inputs", needs))
    }

    /// The entries for the gains, one per tick. An optimizer that does not learn gains leaves them zero.
    pub fn gains(&self) -> &[f64] {
        &self.sum.gains
    }

    /// The Euclidean length, over the weights and biases.
    pub fn norm(&self) -> f64 {
        let mut squares = 0.0;
        self.sum.rows_on.and_the_rest(&self.topology, &mut |stretch| {
            let g = View::flat(&self.sum.values[stretch]);
            squares += g.dot(g, None);
        });
        if squares.is_finite() {
            return squares.sqrt();
        }
        // Large entries overflow when squared, which is just when clipping needs the length.
        self.sum.values.iter().fold(0.0, |length: f64, entry| length.hypot(entry.as_f64()))
    }

    /// Multiplies the entries for the weights and biases.
    pub fn scale(&mut self, factor: f64) {
        let Subtotal { values, rows_on, .. } = &mut self.sum;
        rows_on
            .and_the_rest(&self.topology, &mut |stretch| ViewMut::flat(&mut values[stretch]).scale(factor));
    }
}

impl<T: Real> fmt::Debug for Gradient<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gradient").field("error", &self.error()).field("norm", &self.norm()).finish()
    }
}
