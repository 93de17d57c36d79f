//! Where each slot of a chunk lies in the thread's scratch space.

use std::ops::Range;

use crate::kernel::{Block, Slot, Space};
use crate::real::Real;
use crate::topology::{Node, Topology};

/// One quantity for every computed layer, over some ticks.
///
/// A layer's slots follow each other, so that one product can sum a weight's gradient over all ticks.
#[derive(Clone, Copy)]
pub(super) struct Quantity {
    offset: usize,
    cases: usize,
    first_tick: usize,
    ticks: usize,
}

impl Quantity {
    /// Takes room from `used` on, for layers whose strides add up to `breadth`.
    pub(super) fn new(used: &mut usize, breadth: usize, cases: usize, ticks: Range<usize>) -> Self {
        let offset = *used;
        *used += breadth * cases * ticks.len();
        Self { offset, cases, first_tick: ticks.start, ticks: ticks.len() }
    }

    #[inline(always)]
    fn start(&self, node: &Node, tick: usize) -> usize {
        self.offset + (node.place * self.ticks + (tick - self.first_tick) * node.stride) * self.cases
    }

    pub(super) fn at<T: Real>(&self, node: &Node, tick: usize) -> Slot<T> {
        self.over(node, tick..tick + 1)
    }

    /// Several ticks as one block, with the cases of each tick together.
    pub(super) fn over<T: Real>(&self, node: &Node, ticks: Range<usize>) -> Slot<T> {
        Slot::new(
            Space::Scratch,
            self.start(node, ticks.start),
            ticks.len() * self.cases,
            node.size(),
            node.stride,
        )
    }

    /// Several ticks as one block with a row per tick, each holding a whole slot.
    pub(super) fn by_tick<T: Real>(&self, node: &Node, ticks: Range<usize>) -> Slot<T> {
        let slot = self.cases * node.stride;
        Slot::new(Space::Scratch, self.start(node, ticks.start), ticks.len(), slot, slot)
    }
}

/// The states that a forward pass has left. An iterative net's start at tick 0.
pub(crate) struct States<'a, T> {
    pub(super) scratch: &'a [T],
    pub(super) quantity: &'a Quantity,
    pub(super) sums: &'a Quantity,
}

impl<'a, T: Real> States<'a, T> {
    /// `false` if any dense input was a NaN or an infinity. Such a value spoils the sum of every unit that its
    /// layer feeds, even through a weight of 0, so one unit per layer tells, and the inputs need no second pass.
    #[inline(always)]
    pub(crate) fn first_sums_are_finite(&self, topology: &Topology<T>) -> bool {
        topology.order.iter().map(|&node| &topology.nodes[node]).all(|node| {
            let first = self.sums.start(node, 1);
            (0..self.sums.cases).all(|case| self.scratch[first + case * node.stride].is_finite())
        })
    }

    #[inline(always)]
    pub(crate) fn at(&self, node: &Node, tick: usize) -> Block<'a, T> {
        self.over(node, tick..tick + 1)
    }

    #[inline(always)]
    pub(crate) fn over(&self, node: &Node, ticks: Range<usize>) -> Block<'a, T> {
        let values = &self.scratch[self.quantity.start(node, ticks.start)..];
        Block::new(values, ticks.len() * self.quantity.cases, node.size(), node.stride)
    }
}
