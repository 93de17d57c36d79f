//! The step size of each weight.

use std::ops::Range;

use crate::kernel::{Buffer, View, ViewMut};
use crate::topology::Topology;
use crate::{Real, Result};

/// What the summed gradient of the weights is divided by before an update. Gains are never divided by ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Averaging {
    /// Nothing.
    None,
    /// The net's number of ticks, which is 1 for a layered net. The copies of a tied weight then move by the
    /// mean of their gradients, as in the report's §1.4. It is the net's own number for sequences too, whatever
    /// their lengths.
    #[default]
    Ticks,
    /// The number of cases in the step.
    Cases,
    /// Both.
    TicksAndCases,
}

impl Averaging {
    /// The divisors for ticks and for cases.
    #[inline]
    pub(super) fn divisors(self, ticks: usize, cases: usize) -> (usize, usize) {
        match self {
            Self::None => (1, 1),
            Self::Ticks => (ticks, 1),
            Self::Cases => (1, cases),
            Self::TicksAndCases => (ticks, cases),
        }
    }
}

/// The weights that a factor on the step size applies to.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Group {
    Weights { from: String, to: String },
    Biases { layer: String },
}

/// How the weights' step sizes differ from the common `ε`.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct StepRule {
    pub by_fan_in: bool,
    pub factors: Vec<(Group, f64)>,
}

impl StepRule {
    pub(super) fn is_plain(&self) -> bool {
        !self.by_fan_in && self.factors.is_empty()
    }
}

/// A [`StepRule`] worked out for one topology.
#[derive(Clone)]
pub(super) struct Steps<T> {
    /// Laid out like the parameters, or a few cache lines that hold for all.
    pub factors: Buffer<T>,
    /// The same times the step size, except in lookups.
    pub steps: Buffer<T>,
    step_size: f64,
    /// Among the weights and biases that are not frozen.
    pub greatest_factor: f64,
}

impl<T: Real> Steps<T> {
    pub(super) fn new(rule: &StepRule, topology: &Topology) -> Result<Self> {
        // A small net is quickest as one long row, and a large one without another stream from memory.
        let alike = topology.update_row().filter(|_| rule.is_plain());
        let mut factors = Buffer::zeros(alike.unwrap_or(topology.len));
        factors.fill(T::one());
        for node in topology.nodes.iter().filter(|node| rule.by_fan_in && !node.is_input()) {
            let row: Vec<T> = (0..node.layer.width())
                .map(|unit| T::of(1.0 / topology.fan_in(node, unit).max(1) as f64))
                .collect();
            factors[node.range()]
                .chunks_mut(node.stride)
                .for_each(|own| own[..row.len()].copy_from_slice(&row));
            for link in node.incoming.iter().map(|&link| &topology.links[link]) {
                (0..link.senders).for_each(|i| factors[link.at(i, 0)..][..row.len()].copy_from_slice(&row));
            }
        }
        for (group, factor) in &rule.factors {
            let range = match group {
                Group::Weights { from, to } => topology.links[topology.holder_index(from, to)?].range(),
                Group::Biases { layer } => topology.computed_node(layer)?.range(),
            };
            factors[range].iter_mut().for_each(|value| *value *= T::of(*factor));
        }
        let weights = topology.links.iter().filter(|link| !link.frozen).map(|link| link.start);
        let firsts = weights.chain(
            topology
                .nodes
                .iter()
                .filter(|node| node.frozen_range() != node.range())
                .map(|node| node.frozen_range().end),
        );
        let steps = Self { steps: factors.clone(), factors, step_size: 1.0, greatest_factor: 0.0 };
        Ok(Self { greatest_factor: firsts.map(|at| steps.factor(at)).fold(0.0, f64::max), ..steps })
    }

    pub(super) fn factor(&self, at: usize) -> f64 {
        self.factors[at % self.factors.len()].as_f64()
    }

    /// Follows the common step size.
    #[inline]
    pub(super) fn set(&mut self, step_size: f64, topology: &Topology) {
        if step_size != self.step_size {
            self.rescale(step_size, topology);
        }
    }

    #[inline(never)]
    fn rescale(&mut self, step_size: f64, topology: &Topology) {
        let (len, Self { steps, factors, .. }) = (self.steps.len(), &mut *self);
        let mut scale = |stretch: Range<usize>| {
            ViewMut::flat(&mut steps[stretch.clone()]).scaled_from(step_size, View::flat(&factors[stretch]))
        };
        if len < topology.len {
            scale(0..len)
        } else {
            topology.stretches_without(|_| false).for_each(scale)
        }
        self.step_size = step_size;
    }
}
