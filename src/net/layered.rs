//! The report's layered net (§1).

use super::{Layered, Net};
use crate::topology::Blueprint;
use crate::{Real, Result};

/// A net whose connections all point upwards, so that one sweep computes its outputs.
///
/// Connections may skip layers, and there may be several input and output layers. Training, prediction and
/// access to the weights come from [`Net`].
///
/// ```
/// use ravine::Network;
///
/// let net = Network::<f32>::layered(&[10, 10, 10], 1)?;
/// assert_eq!(net.parameter_count(), 220);
/// assert_eq!(net.predict(&[0.0; 10])?.len(), 10);
/// # Ok::<(), ravine::Error>(())
/// ```
pub type Network<T = f64> = Net<T, Layered>;

impl<T: Real> Network<T> {
    /// Builds the net that `blueprint` describes, with weights and random wiring drawn from `seed`.
    ///
    /// # Errors
    /// If a layer is empty, unknown, declared twice or on no path from an input to an output; if connections
    /// form a loop or their wiring does not fit; or if the net needs more than 2²⁸ stored weights, counting
    /// each layer as a whole number of 64-byte lines.
    pub fn new(blueprint: &Blueprint, seed: u64) -> Result<Self> {
        Self::build(blueprint, 1, seed)
    }

    /// A chain of logistic layers with these sizes, inputs first. See [`Blueprint::layered`].
    ///
    /// # Errors
    /// If there are fewer than two layers, or as for [`new`](Self::new).
    pub fn layered(sizes: &[usize], seed: u64) -> Result<Self> {
        Self::new(&Blueprint::layered(sizes), seed)
    }
}
