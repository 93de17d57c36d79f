//! Splitting units (§4.2).

use nalgebra::DMatrix;

use super::{Layered, Network};
use crate::error::{Result, not_empty, within_limit};
use crate::real::Real;
use crate::topology::{Parameter, Role, Topology, Wiring};

impl<T: Real> Network<T> {
    /// A net in which every unit of a hidden layer has become `copies` neighbouring units.
    ///
    /// Each copy has the original's incoming weights and bias, and an equal share of its outgoing weights, so
    /// the net computes the same function (unless the layer's activation couples its units). To make it learn
    /// the same too, [split the optimizer](crate::GradientDescent::split_units).
    ///
    /// ```
    /// use ravine::Network;
    ///
    /// let net: Network = Network::layered(&[2, 3, 1], 1)?;
    /// let wide = net.split_units("hidden", 10)?;
    /// assert_eq!(wide.layer("hidden")?.size(), 30);
    /// assert!((wide.predict(&[1., 0.])?[0] - net.predict(&[1., 0.])?[0]).abs() < 1e-15);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such hidden layer, if `copies` is 0, or if the new net is too large.
    pub fn split_units(&self, layer: &str, copies: usize) -> Result<Self> {
        let (old, node) = (self.topology(), self.topology().node_index(layer)?);
        if old.nodes[node].layer.role != Role::Hidden {
            return Err(old.nodes[node].error("is not hidden, so its units cannot be split"));
        }
        not_empty("number of copies", copies)?;
        within_limit("units in a layer", 1 << 28, old.nodes[node].size() as u128 * copies as u128)?;
        let mut blueprint = old.blueprint();
        blueprint.layers[node].size *= copies;
        // The sizes are checked before the masks grow.
        let mut unmasked = blueprint.clone();
        unmasked.connections.iter_mut().for_each(|connection| connection.wiring = Wiring::Full);
        Topology::new(&unmasked, old.kind, old.precision, 0)?;
        for connection in &mut blueprint.connections {
            let [across, down] =
                [&connection.from, &connection.to].map(|name| if name == layer { copies } else { 1 });
            if let Wiring::Mask(mask) = &mut connection.wiring {
                *mask = DMatrix::from_fn(mask.nrows() * down, mask.ncols() * across, |j, i| {
                    mask[(j / down, i / across)]
                });
            }
        }
        let model = self.model.rebuilt(&blueprint, |new| spread(old, new, self.model.parameters()))?;
        Ok(Self { model, _kind: Layered })
    }
}

/// Takes values laid out like the weights of `old` to the free parameters of `new`, in which a layer is split.
pub(crate) fn spread<T: Real>(old: &Topology, new: &Topology, values: &[T]) -> Vec<T> {
    let (copies, mut spread) = (|node: usize| new.nodes[node].size() / old.nodes[node].size(), Vec::new());
    new.for_each_parameter(|parameter, _| {
        spread.push(match parameter {
            Parameter::Weight { link, sender, receiver } => {
                let link = &old.links[link];
                values[link.at(sender / copies(link.from), receiver / copies(link.to))]
                    / T::of(copies(link.from) as f64)
            }
            Parameter::Bias { node, which, unit } => {
                values[old.nodes[node].vector(which).expect("it has the same vectors")][unit / copies(node)]
            }
        });
    });
    spread
}
