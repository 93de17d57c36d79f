//! How an iterative net runs in time.

use crate::error::{Allowed, Error, Result, not_empty, same_size, within_limit};
use crate::topology::Topology;

/// The most ticks in one pass.
const MOST_TICKS: usize = 100_000;
/// The most states that one case may have over all its ticks, padding included.
const MOST_STATES: usize = 1 << 26;

/// Checks that one case can run for so many ticks.
pub(crate) fn check_ticks(topology: &Topology, ticks: usize) -> Result<()> {
    topology.check_ticks(ticks)?;
    within_limit("ticks in one pass (cut longer sequences into windows)", MOST_TICKS, ticks as u128)?;
    within_limit("states of one case over all ticks", MOST_STATES, ticks as u128 * topology.breadth as u128)
}

#[derive(Clone)]
pub(crate) struct Clock {
    /// One per tick. A layered net has none.
    pub gains: Vec<f64>,
    /// One per tick: whether the targets of a plain case count there.
    pub scored: Vec<bool>,
    pub time_step: f64,
}

impl Clock {
    /// That of a layered net.
    pub(super) fn new() -> Self {
        Self { gains: Vec::new(), scored: vec![true], time_step: 1.0 }
    }

    #[inline]
    pub(crate) fn ticks(&self) -> usize {
        self.scored.len()
    }

    pub(crate) fn set_ticks(&mut self, topology: &Topology, ticks: usize) -> Result<()> {
        check_ticks(topology, ticks)?;
        self.gains.resize(ticks, self.gains.last().copied().unwrap_or(1.0));
        self.scored = (1..=ticks).map(|tick| tick == ticks).collect();
        Ok(())
    }

    pub(crate) fn target_ticks(&self) -> Vec<usize> {
        (1..=self.ticks()).filter(|tick| self.scored[tick - 1]).collect()
    }

    pub(crate) fn set_target_ticks(
        &mut self,
        topology: &Topology,
        ticks: &mut dyn Iterator<Item = usize>,
    ) -> Result<()> {
        let (mut scored, mut last) = (vec![false; self.ticks()], 0);
        for tick in ticks {
            if !(1..=self.ticks()).contains(&tick) {
                let expected = format!("a tick from 1 to {}", self.ticks());
                return Err(Error::range("target tick", expected, tick as f64));
            }
            (scored[tick - 1], last) = (true, last.max(tick));
        }
        not_empty("number of target ticks", last)?;
        topology.check_ticks(last).map(|()| self.scored = scored)
    }

    pub(crate) fn set_gains(&mut self, topology: &Topology, gains: &[f64]) -> Result<()> {
        same_size("number of gains, one per tick", self.ticks(), gains.len())?;
        for (tick, &gain) in (1..).zip(gains) {
            Allowed::Finite.check(format_args!("gain at tick {tick}"), topology.precision.round(gain))?;
        }
        self.gains.copy_from_slice(gains);
        Ok(())
    }

    /// Ticks count from 1. Past the last gain, the last one holds.
    #[inline]
    pub(crate) fn gain_index(&self, tick: usize) -> usize {
        tick.min(self.gains.len()) - 1
    }

    /// Whether any gain is not 1, in so many ticks after those that have been run.
    #[inline]
    pub(crate) fn has_gains(&self, run: usize, ticks: usize) -> bool {
        self.gains[self.gain_index(run + 1)..=self.gain_index(run + ticks)].iter().any(|&gain| gain != 1.0)
    }

    pub(crate) fn set_time_step(&mut self, time_step: f64) -> Result<()> {
        Allowed::AboveZeroToOne.check("time step", time_step).map(|checked| self.time_step = checked)
    }
}
