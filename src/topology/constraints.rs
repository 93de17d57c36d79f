//! Masks and symmetry: which stored values are free parameters, and how the rest follow from them.

use std::ops::Range;

use super::{Link, Node, Parameter, Topology};
use crate::kernel::{View, ViewMut, reinterpret};
use crate::{Real, lanewise};

impl Topology {
    /// Visits each free parameter once, with its place in the buffer, in the order that users and files see:
    /// the connections as declared, each by sending and then by receiving unit, and then the layers' biases.
    #[inline]
    pub(crate) fn for_each_parameter(&self, mut visit: impl FnMut(Parameter, usize)) {
        for (index, link) in self.links.iter().enumerate() {
            if link.twin.is_some_and(|twin| twin < index) {
                continue;
            }
            for sender in 0..link.senders {
                let first = if link.twin == Some(index) { sender } else { 0 };
                for receiver in (first..link.receivers).filter(|&receiver| link.joins(sender, receiver)) {
                    visit(Parameter::Weight { link: index, sender, receiver }, link.at(sender, receiver));
                }
            }
        }
        for (index, node) in self.nodes.iter().enumerate() {
            for (row, which) in node.layer.vectors().enumerate().filter(|own| !node.layer.lacks(own.1)) {
                let start = node.biases + row * node.stride;
                (0..node.layer.width())
                    .for_each(|unit| visit(Parameter::Bias { node: index, which, unit }, start + unit));
            }
        }
    }

    /// The stretches of the buffer without what is frozen, lookups, and the links that are left out.
    #[inline(always)]
    pub(crate) fn stretches_without(
        &self,
        is_left: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Range<usize>> {
        let links = self
            .links
            .iter()
            .enumerate()
            .filter(move |(index, link)| link.frozen || link.is_lookup || is_left(*index));
        let nodes = self.nodes.iter().filter(|node| node.layer.frozen_vectors() > 0);
        let mut gaps = nodes.map(Node::frozen_range).chain(links.map(|(_, link)| link.range()));
        // Only padding follows the last link.
        let (mut first, end) = (0, self.links.last().map_or(0, |link| link.range().end));
        let next = move || {
            let gap = gaps.next().unwrap_or(self.len..self.len);
            (first < end).then(|| std::mem::replace(&mut first, gap.end)..gap.start)
        };
        std::iter::from_fn(next).filter(|stretch| !stretch.is_empty())
    }

    pub(crate) fn parameter_count(&self) -> usize {
        let mut count = 0;
        self.for_each_parameter(|_, _| count += 1);
        count
    }

    /// The free parameters' entries in a buffer.
    pub(crate) fn gather<T: Real>(&self, buffer: &[T]) -> Vec<T> {
        let mut values = Vec::with_capacity(self.len);
        self.for_each_parameter(|_, at| values.push(buffer[at]));
        values
    }

    /// The inverse of [`gather`](Self::gather). The caller has checked the length.
    pub(crate) fn scatter<T: Real>(&self, values: &[T], buffer: &mut [T]) {
        let mut next = 0;
        self.for_each_parameter(|_, at| {
            buffer[at] = values[next];
            next += 1;
        });
    }

    /// How many units send to one unit of a layer. Of indices, only as many count as can be on.
    pub(crate) fn fan_in(&self, node: &Node, unit: usize) -> usize {
        let senders = |link: &Link| match link.mask {
            None => link.senders,
            Some(_) => (0..link.senders).filter(|&sender| link.joins(sender, unit)).count(),
        };
        let most =
            |link: &Link| self.nodes[link.from].layer.kind.indices().map_or(usize::MAX, |indices| indices.0);
        node.incoming.iter().map(|&link| &self.links[link]).map(|link| senders(link).min(most(link))).sum()
    }

    #[inline(always)]
    fn constrained_links(&self) -> impl Iterator<Item = (usize, &Link)> {
        let links = if self.is_constrained { &self.links[..] } else { &[] };
        links.iter().enumerate().filter(|(_, link)| link.mask.is_some() || link.twin.is_some())
    }

    /// Zeroes the cut weights, and copies each symmetric weight to its mirror image.
    #[inline(always)]
    pub(crate) fn constrain_weights<T: Real>(&self, weights: &mut [T]) {
        for (index, link) in self.constrained_links() {
            link.zero_cut(weights);
            self.for_each_mirrored(index, |free, image| weights[image] = weights[free]);
        }
    }

    /// Leaves a gradient on the free parameters alone: a mirror image hands its share to its original.
    #[inline(always)]
    pub(crate) fn constrain_gradient<T: Real>(&self, gradient: &mut [T]) {
        for (index, link) in self.constrained_links() {
            self.for_each_mirrored(index, |free, image| {
                let share = std::mem::take(&mut gradient[image]);
                gradient[free] += share;
            });
            link.zero_cut(gradient);
        }
    }

    /// Visits the places of a link's free symmetric weights, each with the place of its mirror image.
    #[inline(never)]
    fn for_each_mirrored(&self, index: usize, mut visit: impl FnMut(usize, usize)) {
        let link = &self.links[index];
        let Some(twin) = link.twin.filter(|&twin| twin >= index) else { return };
        let (lanes, image) = (self.lanes(), &self.links[twin]);
        for sender in 0..link.senders {
            for column in if twin == index { (sender + 1) * lanes } else { 0 }..link.receivers * lanes {
                let (receiver, lane) = (column >> lanes.trailing_zeros(), column & (lanes - 1));
                visit(link.at(sender, column), image.at(receiver, sender * lanes + lane));
            }
        }
    }
}

impl Link {
    #[inline]
    fn zero_cut<T: Real>(&self, buffer: &mut [T]) {
        /// It only chooses between bits, so it serves both precisions.
        fn keep(values: &mut [f32], mask: &[f32]) {
            let (mut values, mask) = (ViewMut::flat(values), View::flat(mask));
            lanewise!(write = [values], read = [mask], { values = mask.if_above(0.0, values, 0.0) });
        }
        self.mask.as_ref().inspect(|mask| keep(reinterpret(&mut buffer[self.range()]), mask));
    }
}
