//! What both kinds of net have: layers, weights and biases.

use std::fmt;

use nalgebra::{DMatrix, DMatrixView};

use super::kind::Kind;
use crate::data::{check_finite, check_finite_row};
use crate::error::{Allowed, Error, Result, same_size};
use crate::kernel::{View, ViewMut};
use crate::lanewise;
use crate::model::Model;
use crate::real::Real;
use crate::topology::{Blueprint, Layer, Link, PerUnit, Topology};

/// Everything that a [`Network`](crate::Network) and an [`IterativeNet`](crate::IterativeNet) have in common.
///
/// Both dereference to this type, so its methods are theirs, and a function that takes `&Net` takes either.
/// Nets are `Send + Sync + Clone`, and predict through `&self`. A call fails if it names a layer, a connection or a
/// unit that is not there, or is given cases that do not fit the net.
///
/// A `Net` whose [`Kind`] is not stated has no size, like `str`. Own one as a `Box<Net>`, and copy it with
/// `to_owned`. So one kind of net cannot be put in the place of the other:
///
/// ```compile_fail,E0277
/// fn confuse(layered: &mut ravine::Network, iterative: &mut ravine::IterativeNet) {
///     std::mem::swap(&mut **layered, &mut **iterative);
/// }
/// ```
#[derive(Clone)]
pub struct Net<T = f64, K: ?Sized = dyn Kind> {
    pub(crate) model: Model<T>,
    pub(super) _kind: K,
}

impl<T: Real, K: Kind> Net<T, K> {
    pub(crate) fn build(blueprint: &Blueprint, ticks: usize, seed: u64) -> Result<Self> {
        let (kind, is_iterative) = K::get();
        Ok(Self { model: Model::new(blueprint, is_iterative.then_some(ticks), seed)?, _kind: kind })
    }

    /// A copy in the precision `U`: `f32` to run faster, or `f64` to [check a gradient](crate::analysis::check_gradient).
    ///
    /// # Errors
    /// If a weight is not finite in that precision.
    pub fn cast<U: Real>(&self) -> Result<Net<U, K>> {
        Ok(Net { model: self.model.cast()?, _kind: K::get().0 })
    }
}

impl<T: Real> Net<T> {
    #[inline(always)]
    pub(crate) fn topology(&self) -> &Topology {
        self.model.topology()
    }

    pub(crate) fn link(&self, from: &str, to: &str) -> Result<&Link> {
        Ok(&self.topology().links[self.topology().link_index(from, to)?])
    }

    /// The layers, as they were declared.
    pub fn layers(&self) -> impl ExactSizeIterator<Item = &Layer> {
        self.topology().nodes.iter().map(|node| &node.layer)
    }

    /// The layer with this name.
    pub fn layer(&self, name: &str) -> Result<&Layer> {
        Ok(&self.topology().nodes[self.topology().node_index(name)?].layer)
    }

    /// The names of the sending and receiving layer of each connection. A symmetric one is listed both ways.
    pub fn connections(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        let topology = self.topology();
        topology.links.iter().map(|link| (topology.name(link.from), topology.name(link.to)))
    }

    /// The number of inputs in a case: one for each input unit, or for each [index](Layer::indices) and its weight.
    pub fn input_count(&self) -> usize {
        self.topology().inputs
    }

    /// The number of output units.
    pub fn output_count(&self) -> usize {
        self.topology().outputs
    }

    /// The number of weights and biases. A symmetric pair counts once, and cut weights do not count.
    pub fn parameter_count(&self) -> usize {
        self.topology().parameter_count()
    }

    /// Every weight and bias, each once: the connections as declared, each by sending unit and then by
    /// receiving unit, followed by each layer's biases and [other vectors](PerUnit).
    pub fn parameters(&self) -> Vec<T> {
        self.topology().gather(self.model.parameters())
    }

    /// Replaces every weight and bias, in the order of [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// Unless there is one finite value for each.
    pub fn set_parameters(&mut self, values: &[T]) -> Result<()> {
        self.model.set_parameters(values)
    }

    /// The weights of a connection. Entry `(j, i)` is the report's `w_ji`, to unit `j` from unit `i`.
    ///
    /// ```
    /// use ravine::Network;
    /// use ravine::nalgebra::{self, dmatrix};
    ///
    /// let mut net: Network = Network::layered(&[3, 2], 0)?;
    /// net.set_weights("input", "output", &dmatrix![1., 2., 3.; 4., 5., 6.])?;
    /// assert_eq!(net.weights("input", "output")?[(1, 0)], 4.);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    pub fn weights(&self, from: &str, to: &str) -> Result<DMatrixView<'_, T>> {
        Ok(self.link(from, to)?.view(self.model.parameters()).as_transposed_matrix())
    }

    /// Replaces the [`weights`](Self::weights) of a connection, and of its way back if it is symmetric.
    ///
    /// # Errors
    /// If there is no such connection, if the shape differs, if a value is not finite, or if the values break
    /// the connection's wiring or symmetry.
    pub fn set_weights(&mut self, from: &str, to: &str, weights: &DMatrix<T>) -> Result<()> {
        let index = self.topology().link_index(from, to)?;
        let (link, (rows, columns)) = (&self.topology().links[index], weights.shape());
        same_size(format_args!("rows of weights, one per unit of {to:?}"), link.receivers, rows)?;
        same_size(format_args!("columns of weights, one per unit of {from:?}"), link.senders, columns)?;
        check_finite("weights", weights)?;
        if link.twin == Some(index) && *weights != weights.transpose() {
            let problem = "is symmetric, but the new weights are not";
            return Err(self.topology().link_error(link.from, link.to, problem));
        }
        let entries = || (0..columns).flat_map(|i| (0..rows).map(move |j| (i, j, weights[(j, i)])));
        entries().try_for_each(|(i, j, weight)| self.check_joined(index, i, j, weight))?;
        entries().for_each(|(i, j, weight)| self.model.set_weight(index, i, j, weight));
        Ok(())
    }

    pub(super) fn check_joined(&self, link: usize, sender: usize, receiver: usize, weight: T) -> Result<()> {
        let link = &self.topology().links[link];
        if weight.is_zero() || link.joins(sender, receiver) {
            return Ok(());
        }
        let problem = "needs a weight of 0 between units that it does not join";
        Err(self.topology().link_error(link.from, link.to, problem))
    }

    /// The biases of a layer.
    ///
    /// # Errors
    /// If there is no such hidden or output layer.
    pub fn biases(&self, layer: &str) -> Result<&[T]> {
        self.per_unit(layer, PerUnit::Bias)
    }

    /// One of the vectors that a layer learns beside its weights.
    ///
    /// # Errors
    /// If there is no such layer or vector.
    pub fn per_unit(&self, layer: &str, which: PerUnit) -> Result<&[T]> {
        Ok(&self.model.parameters()[self.topology().computed_node(layer)?.vector(which)?])
    }

    /// Replaces the biases of a layer.
    ///
    /// # Errors
    /// If there is no such hidden or output layer, or unless there is one finite value per unit.
    pub fn set_biases(&mut self, layer: &str, biases: &[T]) -> Result<()> {
        self.set_per_unit(layer, PerUnit::Bias, biases)
    }

    /// Replaces a [`per_unit`](Self::per_unit) vector.
    ///
    /// # Errors
    /// If there is no such layer or vector, or unless there is one finite value for each entry.
    pub fn set_per_unit(&mut self, layer: &str, which: PerUnit, values: &[T]) -> Result<()> {
        self.topology().computed_node(layer)?.check_has(which, values)?;
        let (own, what) = (
            self.model.vector_mut(layer, which)?,
            match which {
                PerUnit::Bias | PerUnit::SecondBias => "biases",
                PerUnit::Scale => "scales",
                PerUnit::Shift => "shifts",
            },
        );
        same_size(format_args!("number of {what} in layer {layer:?}"), own.len(), values.len())?;
        check_finite_row(what, values)?;
        own.copy_from_slice(values);
        Ok(())
    }

    /// Moves every weight, bias and gain a share of the way to another net's, as a target net follows the one that learns.
    ///
    /// # Errors
    /// Unless the share is from 0 to 1, and the nets have the same layers, connections and ticks.
    pub fn blend_toward(&mut self, other: &Self, share: f64) -> Result<()> {
        Allowed::ZeroToOne.check("share of the other net", share)?;
        if !self.topology().same_layout(other.topology())
            || self.model.clock().ticks() != other.model.clock().ticks()
        {
            return Err(Error::unsupported(
                "blending two nets",
                "the same layers, connections and ticks in both",
            ));
        }
        self.model.inherit(&other.model, share);
        self.model.edit_parameters(|_, parameters, gains| {
            let (mut w, goal) = (ViewMut::flat(parameters), View::flat(other.model.parameters()));
            lanewise!(write = [w], read = [goal], given = [share], {
                w = goal.mul_add(share, w * (1.0 - share))
            });
            gains
                .iter_mut()
                .zip(&other.model.clock().gains)
                .filter(|(own, goal)| **own != **goal)
                .for_each(|(own, goal)| *own = share * goal + (1.0 - share) * *own);
        });
        Ok(())
    }

    /// Replaces the seed of dropout and of [noise on states](crate::Damage::StateNoise), as for another trial.
    pub fn reseed(&mut self, seed: u64) {
        self.model.reseed(seed);
    }

    /// Keeps training from changing a connection's weights, or lets it again. Signals still pass through, and
    /// the biases still learn unless the [whole layer](Self::set_layer_frozen) is frozen.
    pub fn set_frozen(&mut self, from: &str, to: &str, frozen: bool) -> Result<()> {
        let index = self.topology().link_index(from, to)?;
        self.model.edit_topology(|Topology { links, .. }| {
            links[index].frozen = frozen;
            links[index].twin.inspect(|&twin| links[twin].frozen = frozen);
        });
        Ok(())
    }

    /// [`set_frozen`](Self::set_frozen) for every connection into a layer, and for its biases, scales and shifts.
    ///
    /// # Errors
    /// If there is no such hidden or output layer.
    pub fn set_layer_frozen(&mut self, layer: &str, frozen: bool) -> Result<()> {
        let node = self.topology().computed_node(layer).and(self.topology().node_index(layer))?;
        self.model.edit_topology(|Topology { nodes, links, .. }| {
            nodes[node].layer.is_frozen = frozen;
            for &link in &nodes[node].incoming {
                [Some(link), links[link].twin]
                    .into_iter()
                    .flatten()
                    .for_each(|link| links[link].frozen = frozen);
            }
        });
        Ok(())
    }
}

impl<T: Real, K: ?Sized> fmt::Debug for Net<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let topology = self.model.topology();
        let ends = |link: &Link| (topology.name(link.from), topology.name(link.to));
        f.debug_struct("Net")
            .field("layers", &topology.nodes.iter().map(|node| &node.layer).collect::<Vec<_>>())
            .field("connections", &topology.links.iter().map(ends).collect::<Vec<_>>())
            .field("ticks", &self.model.clock().ticks())
            .finish()
    }
}
