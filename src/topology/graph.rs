//! A checked blueprint, with a place in one flat buffer for every weight and bias.
//!
//! A connection's weights are a matrix with one row per sending unit, padded to whole cache lines, so the
//! receiving units lie across a vector's lanes. A layer's biases are one more such row. The layout depends
//! on the precision, but not on the processor.

use std::collections::HashMap;

use nalgebra::DMatrix;

use super::paths::Crossing;
use super::{Blueprint, Connection, Init, Layer, Link, Node, PerUnit, Role, Wiring};
use crate::error::{Error, Result, check_names, not_empty, within_limit};
use crate::kernel::Catalogue;
use crate::random::{Purpose, stream};
use crate::real::Precision;

/// The most values in a net's parameter buffer, padding included: 2 GiB in `f64`.
pub(super) const MOST_PARAMETERS: usize = 1 << 28;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Layered,
    Iterative,
}

/// One free parameter.
#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    Weight { link: usize, sender: usize, receiver: usize },
    Bias { node: usize, which: PerUnit, unit: usize },
}

#[derive(Clone, Default)]
pub(crate) struct Topology {
    pub kind: Kind,
    pub precision: Precision,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// The computed layers, each after those that feed it without a delay.
    pub order: Vec<usize>,
    pub inputs: usize,
    pub outputs: usize,
    /// The length of the parameter buffer.
    pub len: usize,
    /// How much of that one case reads.
    pub read_len: usize,
    pub transposed_len: usize,
    /// The sum of the computed layers' strides.
    pub breadth: usize,
    /// The longest of the shortest ways from each input, and to each output.
    pub slowest: Crossing,
    /// The tick by which a signal has also come the long way, through every hidden layer.
    pub ticks_through_all: usize,
    /// Whether any link has a mask or a twin.
    pub is_constrained: bool,
    pub has_lookups: bool,
    /// For nets that lie [side by side](Self::side_by_side), their kernels.
    pub side_by_side: Option<&'static Catalogue>,
    pub(super) names: HashMap<String, usize>,
}

impl Topology {
    /// `seed` is for random wiring.
    pub(crate) fn new(blueprint: &Blueprint, kind: Kind, precision: Precision, seed: u64) -> Result<Self> {
        let mut topology = Self { kind, precision, ..Self::default() };
        let ends = blueprint.connections.iter().flat_map(|connection| [&connection.from, &connection.to]);
        let names = blueprint.layers.iter().flat_map(|layer| [&layer.name, &layer.activation.name]);
        check_names("bytes in the names of layers and connections", names.chain(ends))?;
        blueprint.layers.iter().try_for_each(|layer| topology.add_layer(layer))?;
        not_empty("number of input layers", topology.inputs)?;
        not_empty("number of output layers", topology.outputs)?;
        // Every size is checked before any mask is made, so that a huge net is refused at once.
        let links = (blueprint.connections.iter())
            .map(|connection| topology.add_connection(connection))
            .collect::<Result<Vec<_>>>()?;
        if topology.add_own_loops()? {
            topology.hasten(&blueprint.connections, &links);
        }
        topology.check_products()?;
        for (number, (connection, link)) in blueprint.connections.iter().zip(links).enumerate() {
            let gates = topology.nodes[topology.links[link].to].layer.kind.gates();
            let mut random = stream(seed, Purpose::Wiring, number as u64);
            if let Some(mask) = connection.mask(&topology.links[link], gates, &mut random)? {
                topology.set_mask(link, &mask);
            }
        }
        topology.len = topology.len.next_multiple_of(topology.update_row().unwrap_or(1));
        let unread = |link: &Link| {
            let count =
                topology.nodes[link.from].layer.kind.indices().map_or(link.senders, |indices| indices.0);
            link.senders.saturating_sub(count) * link.stride
        };
        topology.read_len = topology.len - topology.links.iter().map(unread).sum::<usize>();
        topology.order = topology.order_of_computing()?;
        topology.trace_paths()?;
        Ok(topology)
    }

    /// The length of the rows by which a long buffer is updated. It is padded to a whole number of them.
    pub(crate) fn update_row(&self) -> Option<usize> {
        (self.len > 128 * self.precision.line()).then_some(8 * self.precision.line())
    }

    pub(super) fn reserve(&mut self, rows: usize, stride: usize) -> Result<usize> {
        within_limit("stored weights", MOST_PARAMETERS, self.len as u128 + rows as u128 * stride as u128)?;
        self.len += rows * stride;
        Ok(self.len - rows * stride)
    }

    fn add_layer(&mut self, layer: &Layer) -> Result<()> {
        self.check_layer(layer)?;
        if self.names.insert(layer.name.clone(), self.nodes.len()).is_some() {
            return Err(Error::Layer { name: layer.name.clone(), problem: "is declared twice" });
        }
        let stride = self.precision.stride_for(layer.width());
        self.has_lookups |= layer.kind.indices().is_some();
        let taken = match layer.role {
            Role::Input => &mut self.inputs,
            Role::Hidden => &mut 0,
            Role::Output => &mut self.outputs,
        };
        let columns = *taken..*taken + layer.kind.indices().map_or(layer.size, |(count, each)| count * each);
        *taken = columns.end;
        let biases = self.reserve(layer.vectors().count(), stride)?;
        self.breadth +=
            if layer.role != Role::Input || layer.dropout > 0.0 || layer.lags { stride } else { 0 };
        let (layer, incoming, outgoing) = (layer.clone(), Vec::new(), Vec::new());
        self.nodes.push(Node { layer, stride, biases, columns, incoming, outgoing, delay_to_output: 0 });
        Ok(())
    }

    /// Joins each recurrent layer to itself, if it is not yet. Returns whether there are any.
    fn add_own_loops(&mut self) -> Result<bool> {
        for node in 0..self.nodes.len() {
            let Node { layer, incoming, .. } = &self.nodes[node];
            if layer.kind.is_recurrent() && incoming.iter().all(|&link| self.links[link].from != node) {
                self.add_link(node, node, 1, false)?;
            }
        }
        Ok(self.nodes.iter().any(|node| node.layer.kind.is_recurrent()))
    }

    /// Returns the link in the connection's own direction.
    fn add_connection(&mut self, connection: &Connection) -> Result<usize> {
        let (from, to) = (self.node_index(&connection.from)?, self.node_index(&connection.to)?);
        let delayed = match self.nodes[from].is_input() {
            true => self.nodes[from].layer.lags,
            false => self.kind == Kind::Iterative && connection.immediate != Some(true),
        };
        let link = self.add_link(from, to, usize::from(delayed), connection.frozen)?;
        if connection.symmetric {
            if self.kind == Kind::Layered || self.nodes[from].is_input() {
                return Err(
                    connection.error("can be symmetric only in an IterativeNet, and not from an input")
                );
            }
            if [from, to].iter().any(|&node| self.nodes[node].layer.kind.is_gated()) {
                return Err(
                    connection.error("cannot be symmetric, since a gated layer has weights for each gate")
                );
            }
            let twin = if from == to { link } else { self.add_link(to, from, 1, connection.frozen)? };
            (self.links[link].twin, self.links[twin].twin) = (Some(twin), Some(link));
            self.is_constrained = true;
        }
        Ok(link)
    }

    fn add_link(&mut self, from: usize, to: usize, delay: usize, frozen: bool) -> Result<usize> {
        if self.nodes[to].is_input() {
            return Err(self.link_error(from, to, "ends in an input layer, which is clamped"));
        }
        if self.nodes[to].incoming.iter().any(|&link| self.links[link].from == from) {
            return Err(self.link_error(from, to, "is declared twice"));
        }
        let (senders, receivers, stride) =
            (self.nodes[from].size(), self.nodes[to].layer.width(), self.nodes[to].stride);
        let start = self.reserve(senders, stride)?;
        let (link, transposed_start) = (self.links.len(), self.transposed_len);
        let (transposed_stride, is_lookup) =
            (self.precision.stride_for(senders), self.nodes[from].layer.kind.indices().is_some());
        if !self.nodes[from].is_input() {
            self.transposed_len += receivers * transposed_stride;
        }
        let plain = Link { from, to, delay, frozen, ..Link::default() };
        self.links.push(Link {
            senders,
            receivers,
            stride,
            start,
            transposed_start,
            transposed_stride,
            is_lookup,
            ..plain
        });
        self.nodes[from].outgoing.push(link);
        self.nodes[to].incoming.push(link);
        Ok(link)
    }

    pub(crate) fn name(&self, node: usize) -> &str {
        &self.nodes[node].layer.name
    }

    pub(crate) fn link_error(&self, from: usize, to: usize, problem: &'static str) -> Error {
        Error::Connection { from: self.name(from).into(), to: self.name(to).into(), problem }
    }

    pub(crate) fn node_index(&self, name: &str) -> Result<usize> {
        self.names.get(name).copied().ok_or_else(|| Error::UnknownLayer {
            name: name.into(),
            known: self.nodes.iter().map(|node| node.layer.name.clone()).collect(),
        })
    }

    /// A layer that has biases and states of its own.
    pub(crate) fn computed_node(&self, name: &str) -> Result<&Node> {
        let node = &self.nodes[self.node_index(name)?];
        let problem = "is an input layer; a hidden or output layer is needed";
        if node.is_input() { Err(node.error(problem)) } else { Ok(node) }
    }

    pub(crate) fn link_index(&self, from: &str, to: &str) -> Result<usize> {
        let (from, to) = (self.node_index(from)?, self.node_index(to)?);
        (self.nodes[to].incoming.iter().copied())
            .find(|&link| self.links[link].from == from)
            .ok_or_else(|| self.link_error(from, to, "does not exist"))
    }

    /// The link that holds a connection's parameters. Of a symmetric pair, that is the one that was declared.
    pub(crate) fn holder_index(&self, from: &str, to: &str) -> Result<usize> {
        let named = self.link_index(from, to)?;
        Ok(self.links[named].twin.map_or(named, |twin| twin.min(named)))
    }

    #[inline]
    pub(crate) fn output_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.layer.role == Role::Output)
    }

    /// Takes a [`Wiring::Mask`] for a link, and for its way back.
    pub(crate) fn set_mask(&mut self, link: usize, joined: &DMatrix<bool>) {
        self.is_constrained = true;
        self.links[link].set_mask(joined, self.precision);
        self.links[link].twin.inspect(|&twin| self.links[twin].set_mask(&joined.transpose(), self.precision));
    }

    /// A blueprint of this very topology, with every partial wiring as a mask, and weights of 0.
    pub(crate) fn blueprint(&self) -> Blueprint {
        let mut blueprint =
            Blueprint::new(self.nodes.iter().map(|node| node.layer.clone())).init(Init::Uniform(0.0));
        for (index, link) in self.links.iter().enumerate() {
            if link.twin.is_none_or(|twin| twin >= index) {
                blueprint.connections.push(Connection {
                    wiring: link.mask.as_ref().map_or(Wiring::Full, |_| Wiring::Mask(link.joined())),
                    symmetric: link.twin.is_some(),
                    immediate: Some(link.delay == 0),
                    frozen: link.frozen,
                    ..Connection::new(self.name(link.from), self.name(link.to))
                });
            }
        }
        blueprint
    }

    /// Whether every parameter has the same meaning and place in both.
    pub(crate) fn same_layout(&self, other: &Self) -> bool {
        let node = |Node { layer, .. }: &Node| {
            (layer.size, layer.role, layer.kind, layer.is_normalised, layer.lacks(PerUnit::Bias))
        };
        let link = |link: &Link| (link.from, link.to, link.twin);
        self.kind == other.kind
            && self.nodes.iter().map(node).eq(other.nodes.iter().map(node))
            && self.links.iter().map(link).eq(other.links.iter().map(link))
    }
}
