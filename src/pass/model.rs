//! Everything that a pass reads.

use std::sync::Arc;

use crate::data::{Cases, Dataset};
use crate::error::{Allowed, Error, Result, not_empty, same_size, within_limit};
use crate::kernel::Buffer;
use crate::real::Real;
use crate::topology::{Blueprint, Kind, Link, Topology};

/// The most ticks in one pass.
const MOST_TICKS: usize = 100_000;
/// The most states that one case may have over all its ticks, padding included.
const MOST_STATES: usize = 1 << 26;

/// How an iterative net runs in time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Clock {
    /// One per tick. A layered net has none.
    pub gains: Vec<f64>,
    /// One per tick: whether the targets of a plain case count there.
    pub scored: Vec<bool>,
    pub time_step: f64,
}

impl Clock {
    pub(crate) fn layered() -> Self {
        Self { gains: Vec::new(), scored: vec![true], time_step: 1.0 }
    }

    #[inline(always)]
    pub(crate) fn ticks(&self) -> usize {
        self.scored.len()
    }

    pub(crate) fn target_ticks(&self) -> Vec<usize> {
        (1..=self.ticks()).filter(|tick| self.scored[tick - 1]).collect()
    }

    /// Ticks count from 1. Past the last gain, the last one holds.
    #[inline(always)]
    pub(super) fn gain_index(&self, tick: usize) -> usize {
        tick.min(self.gains.len()) - 1
    }
}

#[derive(Clone)]
pub(crate) struct Model<T> {
    /// Shared, so that a clone is cheap and an optimizer can tell at a glance that nothing has changed.
    pub topology: Arc<Topology<T>>,
    pub parameters: Buffer<T>,
    pub clock: Clock,
    /// For dropout.
    pub seed: u64,
    /// Whether training has spoilt the weights, so that they must not replace a good file.
    pub has_diverged: bool,
}

impl<T: Real> Model<T> {
    /// An iterative net has `ticks`.
    #[inline(never)]
    pub(crate) fn new(blueprint: &Blueprint, ticks: Option<usize>, seed: u64) -> Result<Self> {
        let topology =
            Topology::new(blueprint, if ticks.is_some() { Kind::Iterative } else { Kind::Layered }, seed)?;
        let mut clock = Clock::layered();
        if let Some(ticks) = ticks {
            Self::check_ticks(&topology, ticks)?;
            (clock.gains, clock.scored) = (vec![1.0; ticks], (1..=ticks).map(|tick| tick == ticks).collect());
        }
        let parameters = topology.initial_parameters(blueprint, seed)?;
        Ok(Self { topology: Arc::new(topology), parameters, clock, seed, has_diverged: false })
    }

    pub(crate) fn cast<U: Real>(&self) -> Result<Model<U>> {
        let topology = Topology::new(&self.topology.blueprint(), self.topology.kind, self.seed)?;
        let values: Vec<U> =
            self.topology.gather(&self.parameters).into_iter().map(|value| U::of(value.as_f64())).collect();
        crate::data::check_finite_row("parameters", &values)?;
        let mut parameters = Buffer::zeros(topology.len);
        topology.scatter(&values, &mut parameters);
        topology.constrain_weights(&mut parameters);
        Ok(Model {
            topology: Arc::new(topology),
            parameters,
            clock: self.clock.clone(),
            seed: self.seed,
            has_diverged: self.has_diverged,
        })
    }

    #[inline(always)]
    pub(crate) fn is_iterative(&self) -> bool {
        self.topology.kind == Kind::Iterative
    }

    pub(crate) fn set_target_ticks(&mut self, ticks: impl IntoIterator<Item = usize>) -> Result<()> {
        let mut scored = vec![false; self.clock.ticks()];
        let mut last = 0;
        for tick in ticks {
            if !(1..=self.clock.ticks()).contains(&tick) {
                let expected = format!("a tick from 1 to {}", self.clock.ticks());
                return Err(Error::Range { what: "target tick".into(), expected, actual: tick as f64 });
            }
            scored[tick - 1] = true;
            last = last.max(tick);
        }
        not_empty("number of target ticks", last)?;
        self.topology.check_ticks(last)?;
        self.clock.scored = scored;
        Ok(())
    }

    pub(crate) fn set_gains(&mut self, gains: &[f64]) -> Result<()> {
        same_size("number of gains, one per tick", self.clock.ticks(), gains.len())?;
        for (tick, &gain) in (1..).zip(gains) {
            Allowed::Finite.check(format_args!("gain at tick {tick}"), T::of(gain).as_f64())?;
        }
        self.clock.gains = gains.to_vec();
        Ok(())
    }

    pub(crate) fn set_time_step(&mut self, time_step: f64) -> Result<()> {
        self.clock.time_step = Allowed::AboveZeroToOne.check("time step", time_step)?;
        Ok(())
    }

    /// Checks that one case can run for so many ticks.
    pub(crate) fn check_ticks(topology: &Topology<T>, ticks: usize) -> Result<()> {
        topology.check_ticks(ticks)?;
        within_limit("ticks in one pass (cut longer sequences into windows)", MOST_TICKS, ticks as u128)?;
        within_limit(
            "states of one case over all ticks",
            MOST_STATES,
            ticks as u128 * topology.breadth as u128,
        )
    }

    /// Checks that the cases fit this net, and returns the ticks that the longest of them takes.
    #[inline]
    pub(crate) fn check_cases(&self, cases: Cases<T>) -> Result<usize> {
        same_size("number of inputs per case", self.topology.inputs, cases.dataset.inputs.columns())?;
        same_size("number of targets per case", self.topology.outputs, cases.dataset.targets.columns())?;
        if cases.dataset.timeline.is_none() && cases.state.is_none() {
            return Ok(self.clock.ticks());
        }
        self.check_in_time(cases)
    }

    #[inline(never)]
    fn check_in_time(&self, cases: Cases<T>) -> Result<usize> {
        if !self.is_iterative() {
            return Err(Error::Unsupported {
                what: "a sequence, or a carried state,".into(),
                needs: "an IterativeNet",
            });
        }
        let ticks =
            || (0..cases.len()).map(|position| cases.ticks_of(position).unwrap_or(self.clock.ticks()));
        match cases.state {
            // A short stretch is fine, since what it starts goes on in the next.
            Some(state) => {
                self.check_state(state, cases.len())?;
                if state.ticks() < cases.window.0 {
                    let needs = "the state at which the one before it ended; pass that to Source::carry";
                    return Err(Error::Unsupported { what: "a later window".into(), needs });
                }
                self.check_in_step(state, ticks())?;
            }
            None => {
                self.topology.check_ticks(ticks().min().unwrap_or(0))?;
                self.check_targets_are_reached(cases.dataset)?;
            }
        }
        let longest = ticks().max().unwrap_or(0).max(1);
        Self::check_ticks(&self.topology, longest.max(self.topology.slowest.ticks))?;
        Ok(longest)
    }

    /// Refuses sequences whose targets all come before the input can arrive.
    fn check_targets_are_reached(&self, dataset: &Dataset<T>) -> Result<()> {
        let ends = dataset.ends_of_scored_events();
        match ends.clone().any(|end| end >= self.topology.slowest.ticks) {
            true => Ok(()),
            false => ends.max().map_or(Ok(()), |last| self.topology.check_ticks(last)),
        }
    }

    /// Refuses windows in which the error cannot get back to some weights that are meant to learn.
    #[inline(never)]
    pub(crate) fn check_window(&self, ticks: usize) -> Result<()> {
        let is_cut_off =
            |link: &&Link<T>| !link.frozen && self.topology.nodes[link.to].delay_to_output >= ticks;
        self.topology.links.iter().find(is_cut_off).map_or(Ok(()), |link| {
            let problem = "cannot learn in windows this short; lengthen them, or make the connections above it immediate";
            Err(self.topology.link_error(link.from, link.to, problem))
        })
    }
}
