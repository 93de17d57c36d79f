//! What a layer may be, and when a connection arrives.

use super::graph::MOST_PARAMETERS;
use super::{Biases, Connection, Integration, Kind, Layer, LayerKind, Role, Topology};
use crate::activation::ActivationKind;
use crate::error::{Allowed, Error, Result, not_empty, within_limit};

impl Topology {
    pub(super) fn check_layer(&self, layer: &Layer) -> Result<()> {
        let refuse = |problem| Err(Error::Layer { name: layer.name.clone(), problem });
        not_empty(format_args!("number of units in layer {:?}", layer.name), layer.size)?;
        within_limit("units in a layer", MOST_PARAMETERS, layer.size as u128)?;
        let initial_state = self.precision.round(layer.initial_state);
        Allowed::Finite.check(format_args!("initial state of layer {:?}", layer.name), initial_state)?;
        Allowed::ZeroToBelowOne.check(format_args!("dropout of layer {:?}", layer.name), layer.dropout)?;
        if layer.dropout > 0.0 && (layer.role == Role::Output || layer.kind.indices().is_some()) {
            return refuse("is an output or takes indices, so it takes no dropout");
        }
        Allowed::NotNegative.check(format_args!("noise of layer {:?}", layer.name), layer.noise)?;
        if ActivationKind::named(layer.activation_name()) != layer.activation_kind() {
            return refuse(
                "has an activation whose name and kind disagree; leave the built-in names to their kinds",
            );
        }
        let integrates = layer.integration != Integration::None;
        if layer.role == Role::Input && (integrates || layer.activation_kind() != ActivationKind::Linear) {
            return refuse("is clamped to the inputs, so it takes no activation or integration");
        }
        if layer.role == Role::Input && (layer.biases != Biases::Learned || layer.bias_init.is_some()) {
            return refuse("is clamped to the inputs, so it has no biases to set");
        }
        if layer.lags
            && (layer.role != Role::Input || layer.kind.indices().is_some() || self.kind == Kind::Layered)
        {
            return refuse("can lag only as a plain input of an IterativeNet");
        }
        if integrates && self.kind == Kind::Layered {
            return refuse("integrates over time, which needs an IterativeNet");
        }
        if layer.kind.is_recurrent() && self.kind == Kind::Layered {
            return refuse("is recurrent, which needs an IterativeNet");
        }
        let is_tanh = layer.activation.is_pointwise && layer.activation_kind() == ActivationKind::Tanh;
        if layer.kind.is_gated() && (integrates || layer.is_normalised || !is_tanh) {
            return refuse("is gated, so it takes no activation, integration or normalisation");
        }
        if layer.is_normalised && (layer.role == Role::Input || layer.size == 1) {
            return refuse("cannot be normalised, which needs two or more hidden or output units");
        }
        let Some((count, _)) = layer.kind.indices() else { return Ok(()) };
        not_empty(format_args!("number of indices in layer {:?}", layer.name), count)?;
        // An `f32` holds every whole number up to there.
        within_limit("units or indices in a layer of indices", 1 << 24, layer.size.max(count) as u128)
    }

    /// In a net with a recurrent layer, takes the delay from each connection that can do without.
    pub(super) fn hasten(&mut self, connections: &[Connection], links: &[usize]) {
        let open = || connections.iter().zip(links).filter(|(connection, _)| connection.immediate.is_none());
        // Those that point forwards in the order of declaration have the first choice.
        for goes_forwards in [true, false] {
            for (_, &link) in open() {
                let (from, to) = (self.links[link].from, self.links[link].to);
                if (from < to) == goes_forwards
                    && !self.nodes[from].layer.lags
                    && !self.reaches_at_once(to, from)
                {
                    self.links[link].delay = 0;
                }
            }
        }
    }

    fn reaches_at_once(&self, from: usize, to: usize) -> bool {
        let (mut seen, mut waiting) = (vec![false; self.nodes.len()], vec![from]);
        while let Some(node) = waiting.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                let links = self.nodes[node].outgoing.iter().map(|&link| &self.links[link]);
                waiting.extend(links.filter(|link| link.delay == 0).map(|link| link.to));
            }
        }
        seen[to]
    }

    pub(super) fn check_products(&self) -> Result<()> {
        let wrong =
            self.nodes.iter().find(|node| node.layer.kind == LayerKind::Product && node.incoming.len() != 2);
        wrong
            .map_or(Ok(()), |node| Err(node.error("is a product, so exactly two connections must end in it")))
    }
}
