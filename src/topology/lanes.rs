//! The layout of nets that lie side by side: wherever one net has a value, they have a vector with one net in each lane.

use super::{Link, Node, Topology};
use crate::error::Result;
use crate::kernel::{Buffer, Catalogue};

/// Copies one net's values into its lane. `lanes` starts at that lane.
#[inline(always)]
fn put_lane<T: Copy>(own: &[T], lanes: &mut [T], count: usize) {
    own.iter().zip(lanes.chunks_mut(count)).for_each(|(own, vector)| vector[0] = *own);
}

/// The reverse of [`put_lane`].
#[inline(always)]
fn take_lane<T: Copy>(own: &mut [T], lanes: &[T], count: usize) {
    own.iter_mut().zip(lanes.chunks(count)).for_each(|(own, vector)| *own = vector[0]);
}

impl Topology {
    /// How many nets it holds.
    #[inline(always)]
    pub(crate) fn lanes(&self) -> usize {
        self.side_by_side.map_or(1, |kernels| kernels.lanes)
    }

    /// Whether such nets can lie side by side. They cannot if a formula might mix units, or draws random numbers.
    #[inline]
    pub(crate) fn suits_lanes(&self) -> bool {
        self.nodes.iter().all(|Node { layer, .. }| {
            layer.activation.is_pointwise
                && layer.dropout == 0.0
                && layer.noise == 0.0
                && !layer.is_normalised
                && !layer.lags
        }) && !self.has_lookups
    }

    /// Whether both compute by the same steps. Their masks may cut different weights.
    #[inline]
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let node = |Node { layer, .. }: &Node| {
            (
                layer.activation_kind(),
                layer.integration,
                layer.initial_state.to_bits(),
                layer.frozen_vectors(),
            )
        };
        let link = |link: &Link| (link.delay, link.frozen, link.mask.is_some());
        self.same_layout(other)
            && self.nodes.iter().map(node).eq(other.nodes.iter().map(node))
            && self.links.iter().map(link).eq(other.links.iter().map(link))
    }

    /// The same graph with room for a net in each lane. Sizes still count units, while strides and columns count values.
    #[inline]
    pub(crate) fn side_by_side(&self, kernels: &'static Catalogue) -> Result<Self> {
        let mut wide = Self { side_by_side: Some(kernels), len: 0, transposed_len: 0, ..self.clone() };
        let lanes = kernels.lanes;
        for (at, node) in self.nodes.iter().enumerate() {
            let stride = self.precision.stride_for(node.layer.width() * lanes);
            let biases = wide.reserve(node.layer.vectors().count(), stride)?;
            let own = &mut wide.nodes[at];
            (own.stride, own.biases, own.columns) =
                (stride, biases, node.columns.start * lanes..node.columns.end * lanes);
        }
        for (at, link) in self.links.iter().enumerate() {
            let (stride, transposed_start) = (wide.nodes[link.to].stride, wide.transposed_len);
            let start = wide.reserve(link.senders, stride)?;
            let transposed_stride = self.precision.stride_for(link.senders * lanes);
            wide.transposed_len +=
                usize::from(!self.nodes[link.from].is_input()) * link.receivers * transposed_stride;
            let words = link.senders * stride * self.precision.size() / size_of::<f32>();
            let mask = link.mask.as_ref().map(|_| Buffer::zeros(words));
            wide.links[at] = Link { stride, start, transposed_start, transposed_stride, mask, ..*link };
        }
        wide.len = wide.len.next_multiple_of(wide.update_row().unwrap_or(1));
        wide.read_len = wide.len;
        Ok(wide)
    }

    /// Visits each row of weights or biases: where it starts in `own` and in these nets, and its units.
    #[inline]
    fn for_each_row(&self, own: &Self, mut visit: impl FnMut(usize, usize, usize)) {
        for (wide, node) in self.nodes.iter().zip(&own.nodes) {
            for row in 0..node.layer.vectors().count() {
                visit(node.biases + row * node.stride, wide.biases + row * wide.stride, node.layer.width());
            }
        }
        for (wide, link) in self.links.iter().zip(&own.links) {
            (0..link.senders)
                .for_each(|sender| visit(link.at(sender, 0), wide.at(sender, 0), link.receivers));
        }
    }

    /// Copies what is laid out like one net's parameters into its lane.
    pub(crate) fn put<T: Copy>(&self, lane: usize, (own, from): (&Self, &[T]), to: &mut [T]) {
        self.for_each_row(own, |at, wide, units| {
            put_lane(&from[at..][..units], &mut to[wide + lane..], self.lanes())
        });
    }

    /// The reverse of [`put`](Self::put).
    pub(crate) fn take<T: Copy>(&self, lane: usize, (own, to): (&Self, &mut [T]), from: &[T]) {
        self.for_each_row(own, |at, wide, units| {
            take_lane(&mut to[at..][..units], &from[wide + lane..], self.lanes())
        });
    }

    /// Gives a lane one net's masks.
    #[inline]
    pub(crate) fn put_masks(&mut self, lane: usize, own: &Self) {
        let (lanes, words) = (self.lanes(), self.precision.size() / size_of::<f32>());
        for (wide, link) in self.links.iter_mut().zip(&own.links) {
            let Some(mask) = &mut wide.mask else { continue };
            for (sender, row) in mask.chunks_mut(wide.stride * words).enumerate() {
                for (receiver, vector) in row.chunks_mut(lanes * words).take(link.receivers).enumerate() {
                    vector[lane * words..][..words].fill(link.joins(sender, receiver).into());
                }
            }
        }
    }
}
