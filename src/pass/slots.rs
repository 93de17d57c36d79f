//! Where each slot of a chunk lies in the thread's scratch space.

use std::ops::Range;

use crate::kernel::{Slot, Space, View};
use crate::real::Real;
use crate::topology::{Integration, Node, Topology};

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

    /// Several ticks as one view, with the cases of each tick together.
    pub(super) fn over<T: Real>(&self, node: &Node, ticks: Range<usize>) -> Slot<T> {
        Slot::new(
            Space::Scratch,
            self.start(node, ticks.start),
            ticks.len() * self.cases,
            node.size(),
            node.stride,
        )
    }

    /// Several ticks as one view with a row per tick, each holding a whole slot.
    pub(super) fn by_tick<T: Real>(&self, node: &Node, ticks: Range<usize>) -> Slot<T> {
        let slot = self.cases * node.stride;
        Slot::new(Space::Scratch, self.start(node, ticks.start), ticks.len(), slot, slot)
    }
}

/// Where a plan leaves what its caller may read.
pub(super) struct Results {
    states: Quantity,
    integrated: Quantity,
    /// The first tick's sums in each layer that inputs feed: where they start, and their stride.
    probes: Vec<(usize, usize)>,
    /// The first case's states in each output layer, at the last tick.
    outputs: Vec<Range<usize>>,
}

impl Results {
    pub(super) fn new<T: Real>(
        topology: &Topology<T>,
        sums: Quantity,
        states: Quantity,
        integrated: Quantity,
        ticks: usize,
    ) -> Self {
        let fed = |node: &&Node| {
            node.incoming.iter().any(|&link| topology.nodes[topology.links[link].from].is_input())
        };
        let last = |node: &Node| states.start(node, ticks)..states.start(node, ticks) + node.size();
        Self {
            states,
            integrated,
            probes: topology
                .nodes
                .iter()
                .filter(fed)
                .map(|node| (sums.start(node, 1), node.stride))
                .collect(),
            outputs: topology.output_nodes().map(last).collect(),
        }
    }

    /// Where one case keeps, at one tick, what the next tick needs of a layer: `y`, and `x` if that is integrated.
    #[inline]
    pub(super) fn memory_of(
        &self,
        node: &Node,
        tick: usize,
        case: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let row = |quantity: &Quantity| quantity.start(node, tick) + case * node.stride;
        let (integrates, size) = (node.layer.integration == Integration::TotalInput, node.size());
        [Some(row(&self.states)), integrates.then(|| row(&self.integrated))]
            .into_iter()
            .flatten()
            .map(move |start| start..start + size)
    }
}

/// The states that a forward pass has left. An iterative net's start at tick 0.
pub(crate) struct States<'a, T> {
    pub(super) scratch: &'a [T],
    pub(super) results: &'a Results,
}

impl<'a, T: Real> States<'a, T> {
    /// `false` if any dense input was a NaN or an infinity. Such a value spoils the sum of every unit that its
    /// layer feeds, even through a weight of 0, so one unit per layer tells, and the inputs need no second pass.
    #[inline(always)]
    pub(crate) fn inputs_were_finite(&self, cases: usize) -> bool {
        let is_finite = |&(first, stride): &(usize, usize)| {
            (0..cases).all(|case| self.scratch[first + case * stride].is_finite())
        };
        self.results.probes.iter().all(is_finite)
    }

    #[inline(always)]
    pub(crate) fn copy_first_outputs(&self, mut output: &mut [T]) {
        for layer in self.first_outputs() {
            output.split_off_mut(..layer.len()).expect("a place for each output").copy_from_slice(layer);
        }
    }

    /// Copies one case's states in some layers to the start of `to`, one layer after another.
    pub(crate) fn copy_case(&self, nodes: &[&Node], tick: usize, case: usize, mut to: &mut [T]) {
        for node in nodes {
            let own = to.split_off_mut(..node.size()).expect("a place for each unit");
            own.copy_from_slice(self.at(node, tick).row(case));
        }
    }

    /// The first case's outputs, layer by layer.
    #[inline(always)]
    pub(crate) fn first_outputs(&self) -> impl Iterator<Item = &'a [T]> {
        self.results.outputs.iter().map(|range| &self.scratch[range.clone()])
    }

    #[inline(always)]
    pub(crate) fn at(&self, node: &Node, tick: usize) -> View<'a, T> {
        self.over(node, tick..tick + 1)
    }

    #[inline(always)]
    pub(crate) fn over(&self, node: &Node, ticks: Range<usize>) -> View<'a, T> {
        let values = &self.scratch[self.results.states.start(node, ticks.start)..];
        View::new(values, ticks.len() * self.results.states.cases, node.size(), node.stride)
    }
}
