//! Lesions.

use rand::RngExt;
use rand::seq::index;
use rand_distr::StandardNormal;

use super::{Kind, Net};
use crate::error::{Allowed, Result};
use crate::random::{Purpose, Random, stream};
use crate::real::Real;
use crate::topology::{Parameter, Role};

/// One kind of harm to a net. Shares are from 0 to 1, and are rounded to whole weights or units.
///
/// ```
/// use ravine::{Damage, Network};
///
/// let net: Network = Network::layered(&[10, 10, 10], 1)?;
/// let hurt = net.damaged(Damage::Cut { from: "input", to: "hidden", share: 0.3 }, 7)?;
/// assert_eq!(hurt.parameter_count(), net.parameter_count() - 30);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Damage<'a> {
    /// Cuts a share of the weights that a connection still has. They stay cut through training and saving.
    Cut { from: &'a str, to: &'a str, share: f64 },
    /// Cuts every weight to and from a share of the units that still send, in an input or hidden layer.
    RemoveUnits { layer: &'a str, share: f64 },
    /// Adds Gaussian noise, once, to each weight of a connection.
    WeightNoise { from: &'a str, to: &'a str, deviation: f64 },
    /// Multiplies each weight of a connection.
    ScaleWeights { from: &'a str, to: &'a str, factor: f64 },
    /// Adds Gaussian noise to the states that a layer sends on, at every tick from now on. A case meets fresh noise each
    /// time that it recurs within a call, and at each update in training. The same call gives the same answer until
    /// the net is [reseeded](Net::reseed). The states' own bits pick the draws, so another SIMD level has others.
    StateNoise { layer: &'a str, deviation: f64 },
}

fn some_of(count: usize, share: f64, random: &mut Random) -> Result<index::IndexVec> {
    let share = Allowed::ZeroToOne.check("share to damage", share)?;
    Ok(index::sample(random, count, (share * count as f64).round() as usize))
}

impl<T: Real, K: Kind + Clone> Net<T, K> {
    /// A copy with this [`Damage`], drawn from `seed`. The optimizer that trained the net can retrain the copy.
    ///
    /// # Errors
    /// If the damage names no fitting layer or connection, or its number is out of range.
    pub fn damaged(&self, damage: Damage, seed: u64) -> Result<Self> {
        let mut copy = self.clone();
        copy.suffer(damage, seed)?;
        Ok(copy)
    }
}

impl<T: Real> Net<T> {
    fn suffer(&mut self, damage: Damage, seed: u64) -> Result<()> {
        // Each kind of damage and each place has its own stream, so one seed gives independent lesions.
        let topology = self.topology();
        let (kind, place) = match damage {
            Damage::Cut { from, to, .. } => (0, topology.holder_index(from, to)?),
            Damage::WeightNoise { from, to, .. } | Damage::ScaleWeights { from, to, .. } => {
                (1, topology.holder_index(from, to)?)
            }
            Damage::RemoveUnits { layer, .. } => (2, topology.node_index(layer)?),
            Damage::StateNoise { layer, .. } => (3, topology.node_index(layer)?),
        };
        let random = &mut stream(seed, Purpose::Damage, kind << 32 | place as u64);
        match damage {
            Damage::Cut { share, .. } => {
                let pairs = self.free_weights(place);
                self.cut(place, some_of(pairs.len(), share, random)?.into_iter().map(|chosen| pairs[chosen]));
            }
            Damage::RemoveUnits { share, .. } => self.remove_units(place, share, random)?,
            Damage::WeightNoise { deviation, .. } => {
                Allowed::NotNegative.check("deviation of the noise", deviation)?;
                self.change_weights(place, |weight| {
                    weight + deviation * random.sample::<f64, _>(StandardNormal)
                })?;
            }
            Damage::ScaleWeights { factor, .. } => self.change_weights(place, |weight| weight * factor)?,
            Damage::StateNoise { layer, deviation } => {
                let sender = self.topology().computed_node(layer)?;
                if sender.outgoing.is_empty() {
                    return Err(sender.error("sends its states nowhere, so noise would do nothing"));
                }
                Allowed::NotNegative.check("deviation of the noise", deviation)?;
                let noise = sender.layer.noise.hypot(deviation);
                self.model.edit_topology(|topology| topology.nodes[place].layer.noise = noise);
                self.reseed(self.model.seed() ^ random.random::<u64>());
            }
        }
        Ok(())
    }

    fn remove_units(&mut self, node: usize, share: f64, random: &mut Random) -> Result<()> {
        let node = self.topology().nodes[node].clone();
        if node.layer.role == Role::Output {
            return Err(node.error("is an output, whose units cannot be removed"));
        }
        let links = || node.outgoing.iter().map(|&link| &self.topology().links[link]);
        let sends = |&unit: &usize| {
            links().any(|link| (0..link.receivers).any(|receiver| link.joins(unit, receiver)))
        };
        let left: Vec<usize> = (0..node.size()).filter(sends).collect();
        let chosen = some_of(left.len(), share, random)?;
        let units = || chosen.iter().map(|place| left[place]);
        for &link in &node.incoming {
            let senders = self.topology().links[link].senders;
            let gates = units().flat_map(|unit| (unit..node.layer.width()).step_by(node.size()));
            self.cut(link, gates.flat_map(|unit| (0..senders).map(move |sender| (sender, unit))));
        }
        for &link in &node.outgoing {
            let receivers = self.topology().links[link].receivers;
            self.cut(link, units().flat_map(|unit| (0..receivers).map(move |receiver| (unit, receiver))));
        }
        Ok(())
    }

    /// The `(sender, receiver)` pairs of the parameters that a link holds.
    fn free_weights(&self, holder: usize) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        self.topology().for_each_parameter(|parameter, _| match parameter {
            Parameter::Weight { link, sender, receiver } if link == holder => pairs.push((sender, receiver)),
            _ => {}
        });
        pairs
    }

    fn change_weights(&mut self, link: usize, mut change: impl FnMut(f64) -> f64) -> Result<()> {
        for (sender, receiver) in self.free_weights(link) {
            let at = self.topology().links[link].at(sender, receiver);
            let weight = T::of(change(self.model.parameters()[at].as_f64()));
            Allowed::Finite.check("a damaged weight", weight.as_f64())?;
            self.model.set_weight(link, sender, receiver, weight);
        }
        Ok(())
    }

    fn cut(&mut self, link: usize, pairs: impl Iterator<Item = (usize, usize)>) {
        let (mut joined, twin) = (self.topology().links[link].joined(), self.topology().links[link].twin);
        for (sender, receiver) in pairs {
            joined[(receiver, sender)] = false;
            if twin == Some(link) {
                joined[(sender, receiver)] = false;
            }
        }
        self.model.edit_topology(|topology| topology.set_mask(link, &joined));
    }
}
