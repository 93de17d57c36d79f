//! The report's iterative net (§1.4), with its gain (§7).

use super::{Iterative, Net};
use crate::topology::Blueprint;
use crate::{Real, Result};

/// A net with any wiring, whose units all update together for a number of ticks.
///
/// ```text
/// s_j(t) = b_j + Σ_i w_ji·y_i(t − 1)        y_j(t) = f(G_t·s_j(t))
/// ```
///
/// This equals a layered net with one layer per tick, all sharing one set of weights. Inputs are clamped from
/// the start, and the other units start at their [initial state](crate::Layer::initial_state). The gains
/// `G_t` start at 1; set them, or [learn](crate::training::Learner::with_gain_step) them. Training, prediction and
/// access to the weights come from [`Net`].
///
/// ```
/// use ravine::{Blueprint, Connection, IterativeNet, Wiring};
///
/// // The report's 4-1-4 encoder, whose outputs compete.
/// let lateral = Connection::new("output", "output").wiring(Wiring::Others);
/// let net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[4, 1, 4]).connection(lateral), 5, 7)?;
/// let trajectory = net.trajectory(&[1., 0., 0., 0.])?;
/// assert_eq!(trajectory.states("output")?.shape(), (6, 4)); // ticks 0 to 5
/// # Ok::<(), ravine::Error>(())
/// ```
pub type IterativeNet<T = f64> = Net<T, Iterative>;

impl<T: Real> IterativeNet<T> {
    /// Builds a net that settles for `ticks` ticks and has its targets at the last.
    ///
    /// # Errors
    /// If in that time some input layer reaches no output or some output layer is not reached, or past 100,000
    /// ticks or 2²⁶ ticks times units. Otherwise as for [`Network::new`](crate::Network::new), except that only
    /// immediate connections may not form a loop.
    pub fn new(blueprint: &Blueprint, ticks: usize, seed: u64) -> Result<Self> {
        Self::build(blueprint, ticks, seed)
    }

    /// How many ticks a plain case settles for.
    pub fn ticks(&self) -> usize {
        self.model.clock().ticks()
    }

    /// Changes the [`ticks`](Self::ticks), as a finer [time step](Self::set_time_step) calls for. Gains are cut short
    /// or the last is repeated, and the targets move to the new last tick.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn set_ticks(&mut self, ticks: usize) -> Result<()> {
        self.model.edit_clock(|clock, topology| clock.set_ticks(topology, ticks))
    }

    /// The ticks, counted from 1, at which a plain case's targets count.
    pub fn target_ticks(&self) -> Vec<usize> {
        self.model.clock().target_ticks()
    }

    /// Chooses the [`target_ticks`](Self::target_ticks). For targets that differ between ticks or cases, use
    /// [sequences](crate::Dataset::from_sequences).
    ///
    /// # Errors
    /// If there are none, if one is out of range, or if all come before the input can reach the outputs.
    pub fn set_target_ticks(&mut self, ticks: impl IntoIterator<Item = usize>) -> Result<()> {
        self.model.edit_clock(|clock, topology| clock.set_target_ticks(topology, &mut ticks.into_iter()))
    }

    /// `G_1` to `G_T`. In a longer sequence, the last gain holds.
    pub fn gains(&self) -> &[f64] {
        &self.model.clock().gains
    }

    /// Replaces the [`gains`](Self::gains).
    ///
    /// # Errors
    /// Unless there is one finite value per tick.
    pub fn set_gains(&mut self, gains: &[f64]) -> Result<()> {
        self.model.edit_clock(|clock, topology| clock.set_gains(topology, gains))
    }

    /// The `dt` of the layers that [integrate](crate::Integration). It starts at 1.
    pub fn time_step(&self) -> f64 {
        self.model.clock().time_step
    }

    /// Replaces the [`time_step`](Self::time_step), before or after training.
    ///
    /// # Errors
    /// Unless it is more than 0 and at most 1.
    pub fn set_time_step(&mut self, time_step: f64) -> Result<()> {
        self.model.edit_clock(|clock, _| clock.set_time_step(time_step))
    }
}
