//! Views of a single unit.

use std::fmt;

use super::Net;
use crate::error::{Allowed, Result, index_below};
use crate::real::Real;
use crate::topology::{Node, PerUnit};

/// A view of one unit: its bias and the weights that reach and leave it. A call fails if it names a layer that is not
/// connected to it in that direction.
///
/// ```
/// use ravine::Network;
///
/// let mut net: Network = Network::layered(&[2, 3, 1], 0)?;
/// net.unit_mut("hidden", 2)?.set_incoming("input", 1, -4.0)?;
/// let unit = net.unit("hidden", 2)?;
/// assert_eq!((unit.fan_in(), unit.incoming("input")?[1]), (2, -4.0));
/// assert_eq!(net.unit("input", 1)?.outgoing("hidden")?[2], -4.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Unit<'a, T = f64> {
    net: &'a Net<T>,
    node: &'a Node,
    index: usize,
}

impl<'a, T: Real> Unit<'a, T> {
    /// The bias. An input unit has none, which reads as 0.
    pub fn bias(&self) -> T {
        self.net.biases(self.node.layer.name()).map_or(T::zero(), |biases| biases[self.index])
    }

    /// The number of units that send to this one, from all layers. The bias does not count.
    pub fn fan_in(&self) -> usize {
        self.net.topology().fan_in(self.node, self.index)
    }

    /// The weights from each unit of the layer named `from`.
    pub fn incoming(&self, from: &str) -> Result<Vec<T>> {
        Ok(self.net.weights(from, self.node.layer.name())?.row(self.index).iter().copied().collect())
    }

    /// The weights to each unit of the layer named `to`.
    pub fn outgoing(&self, to: &str) -> Result<Vec<T>> {
        Ok(self.net.weights(self.node.layer.name(), to)?.column(self.index).iter().copied().collect())
    }
}

impl<T: Real> fmt::Debug for Unit<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unit {} of {:?}", self.index, self.node.layer.name())
    }
}

/// A [`Unit`] whose bias and weights can be set.
#[derive(Debug)]
pub struct UnitMut<'a, T: Real = f64> {
    net: &'a mut Net<T>,
    node: usize,
    index: usize,
}

impl<T: Real> UnitMut<'_, T> {
    /// Sets the bias.
    ///
    /// # Errors
    /// If this is an input unit, or the value is not finite.
    pub fn set_bias(&mut self, bias: T) -> Result<()> {
        Allowed::Finite.check("bias", bias.as_f64())?;
        self.net.topology().nodes[self.node].check_has(PerUnit::Bias, &[bias])?;
        let layer = self.net.topology().name(self.node).to_owned();
        self.net.model.vector_mut(&layer, PerUnit::Bias)?[self.index] = bias;
        Ok(())
    }

    /// Sets the weight from unit `sender` of the layer named `from`.
    ///
    /// # Errors
    /// If the two units are not joined, or the value is not finite.
    pub fn set_incoming(&mut self, from: &str, sender: usize, weight: T) -> Result<()> {
        let link = self.net.topology().link_index(from, self.net.topology().name(self.node))?;
        index_below(format_args!("unit of layer {from:?}"), self.net.topology().links[link].senders, sender)?;
        self.set(link, sender, self.index, weight)
    }

    /// Sets the weight to unit `receiver` of the layer named `to`.
    ///
    /// # Errors
    /// If the two units are not joined, or the value is not finite.
    pub fn set_outgoing(&mut self, to: &str, receiver: usize, weight: T) -> Result<()> {
        let link = self.net.topology().link_index(self.net.topology().name(self.node), to)?;
        self.net.unit(to, receiver)?;
        self.set(link, self.index, receiver, weight)
    }

    fn set(&mut self, link: usize, sender: usize, receiver: usize, weight: T) -> Result<()> {
        Allowed::Finite.check("weight", weight.as_f64())?;
        self.net.check_joined(link, sender, receiver, weight)?;
        self.net.model.set_weight(link, sender, receiver, weight);
        Ok(())
    }
}

impl<T: Real> Net<T> {
    /// Unit number `index` of a layer, counted from 0.
    ///
    /// # Errors
    /// If there is none, or the layer is gated, so that a unit has several biases and weights from each sender.
    pub fn unit(&self, layer: &str, index: usize) -> Result<Unit<'_, T>> {
        let node = &self.topology().nodes[self.topology().node_index(layer)?];
        index_below(format_args!("unit of layer {layer:?}"), node.size(), index)?;
        if node.layer.kind.is_gated() {
            return Err(node.error("is gated, so read and set it through weights and per_unit"));
        }
        Ok(Unit { net: self, node, index })
    }

    /// A [`unit`](Self::unit) to change.
    pub fn unit_mut(&mut self, layer: &str, index: usize) -> Result<UnitMut<'_, T>> {
        self.unit(layer, index)?;
        Ok(UnitMut { node: self.topology().node_index(layer)?, net: self, index })
    }
}
