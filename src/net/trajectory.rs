//! Every unit's state at every tick of one case.

use std::fmt;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::IterativeNet;
use crate::data::Dataset;
use crate::kernel::Threads;
use crate::pass::{States, check_inputs, forward, with_feed};
use crate::topology::Topology;
use crate::{Real, Result};

/// How an [`IterativeNet`] settled on one case.
#[derive(Clone)]
pub struct Trajectory<T = f64> {
    topology: Arc<Topology>,
    ticks: usize,
    /// One per layer. Those of input layers are empty.
    states: Vec<DMatrix<T>>,
}

impl<T: Real> Trajectory<T> {
    fn record(topology: &Arc<Topology>, ran: &States<T>, ticks: usize) -> Self {
        let states = topology.nodes.iter().enumerate().map(|(index, node)| match node.is_input() {
            true => DMatrix::zeros(0, 0),
            false => ran.over(index, 0..ticks + 1).as_transposed_matrix().transpose(),
        });
        Self { topology: topology.clone(), ticks, states: states.collect() }
    }

    /// The number of the last tick.
    pub fn ticks(&self) -> usize {
        self.ticks
    }

    /// One layer's states: row `t` is tick `t`, and row 0 holds the initial states.
    ///
    /// # Errors
    /// If there is no such hidden or output layer.
    pub fn states(&self, layer: &str) -> Result<&DMatrix<T>> {
        self.topology.computed_node(layer)?;
        Ok(&self.states[self.topology.node_index(layer)?])
    }
}

impl<T: Real> fmt::Debug for Trajectory<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.topology.order.iter().map(|&node| (self.topology.name(node), &self.states[node])))
            .finish()
    }
}

impl<T: Real> IterativeNet<T> {
    /// Settles on one input, and keeps every state on the way.
    ///
    /// # Errors
    /// Unless there is one finite value per input unit.
    pub fn trajectory(&self, input: &[T]) -> Result<Trajectory<T>> {
        let mut trajectory = None;
        self.run_one(input, |ran| {
            trajectory = Some(Trajectory::record(self.model.topology(), ran, self.ticks()));
        })?;
        Ok(trajectory.expect("a run that succeeds is read"))
    }

    /// The [`trajectory`](Self::trajectory) of one case of a dataset, which may be a sequence.
    ///
    /// # Errors
    /// If there is no such case, or if it does not fit the net.
    pub fn trajectory_of(&self, dataset: &Dataset<T>, case: usize) -> Result<Trajectory<T>> {
        let (model, chosen) = (&self.model, [case]);
        let cases = dataset.pick(&chosen)?;
        let ticks = check_inputs(model, &cases)?;
        let mut trajectory = None;
        let record =
            &mut |states: &States<T>| trajectory = Some(Trajectory::record(model.topology(), states, ticks));
        with_feed(model.clock().ticks(), &cases, &mut |feed| {
            forward(model, feed, None, Threads::One, &mut *record)
        });
        Ok(trajectory.expect("a run is always read"))
    }
}
