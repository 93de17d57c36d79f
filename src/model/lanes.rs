//! A model that holds a net in each lane.

use std::sync::Arc;

use super::{Model, fresh_id};
use crate::kernel::{Buffer, Catalogue, View};
use crate::{Real, Result};

impl<T: Real> Model<T> {
    /// Whether both can lie side by side, if one of them can.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (&self.clock, &other.clock);
        (&own.scored, own.time_step) == (&others.scored, others.time_step)
            && self.topology.is_like(&other.topology)
    }

    /// Room for nets like this one. Their weights are all 0.
    #[inline(never)]
    pub(crate) fn side_by_side(&self) -> Result<Self> {
        let topology = self.topology.side_by_side(Catalogue::side_by_side::<T>())?;
        let widest = topology.nodes.iter().filter(|node| !node.is_input()).map(|node| node.stride).max();
        let gain_rows = Buffer::zeros(self.clock.gains.len() * widest.unwrap_or(0));
        let (parameters, topology) = (Buffer::zeros(topology.len), topology.into());
        Ok(Self {
            id: fresh_id(),
            topology,
            parameters,
            gain_rows,
            program: self.program.clone(),
            clock: self.clock.clone(),
            ..*self
        })
    }

    /// Copies a net into a lane.
    pub(crate) fn put(&mut self, lane: usize, own: &Self) {
        Arc::make_mut(&mut self.topology).put_masks(lane, &own.topology);
        self.put_parameters(lane, own);
        self.put_gains(lane, &own.clock.gains);
    }

    pub(crate) fn put_parameters(&mut self, lane: usize, own: &Self) {
        self.topology.put(lane, (&own.topology, &own.parameters), &mut self.parameters);
    }

    pub(crate) fn put_gains(&mut self, lane: usize, gains: &[f64]) {
        let (lanes, len) = (self.topology.lanes(), self.gain_rows.len() / gains.len().max(1));
        for (tick, &gain) in gains.iter().enumerate() {
            self.gain_rows[tick * len..][..len]
                .chunks_mut(lanes)
                .for_each(|vector| vector[lane] = T::of(gain));
        }
    }

    /// Copies a lane back to its net, with the gains that it has by now.
    pub(crate) fn take(&self, lane: usize, own: &mut Self, gains: &[f64]) {
        own.edit_parameters(|topology, parameters, own_gains| {
            self.topology.take(lane, (topology, parameters), &self.parameters);
            own_gains.copy_from_slice(gains);
        });
    }

    /// Each net's gain, for every element of a view of this shape.
    pub(crate) fn gains_for(&self, index: usize, rows: usize, columns: usize) -> View<'_, T> {
        View::new(
            &self.gain_rows[index * (self.gain_rows.len() / self.clock.gains.len())..],
            rows,
            columns,
            0,
        )
    }
}
