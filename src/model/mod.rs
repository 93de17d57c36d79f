//! What a net holds. Whatever changes it leaves cut weights at 0, symmetric ones equal, and its program up to date.

mod clock;
mod lanes;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use clock::{Clock, check_ticks};

use crate::data::check_finite_row;
use crate::error::{Error, Result, same_size};
use crate::kernel::Buffer;
use crate::program::Program;
use crate::real::{Precision, Real};
use crate::topology::{Blueprint, Kind, PerUnit, Topology};

/// The growth of the error that counts as divergence.
const SPOILT: f64 = 1e6;

#[derive(Clone)]
pub(crate) struct Model<T> {
    /// Differs between any two models whose topologies or ticks differ, so that what is derived from one can be kept.
    id: u64,
    topology: Arc<Topology>,
    program: Arc<Program>,
    parameters: Buffer<T>,
    clock: Clock,
    /// For nets side by side: a row for each tick, in which every vector holds their gains.
    gain_rows: Buffer<T>,
    /// Of dropout and noise.
    seed: u64,
    /// Counts the times that the parameters were replaced.
    revision: u64,
    /// The error when training first met these weights.
    first_error: Option<f64>,
    has_diverged: bool,
}

fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl<T: Real> Model<T> {
    /// An iterative net has `ticks`.
    #[inline(never)]
    pub(crate) fn new(blueprint: &Blueprint, ticks: Option<usize>, seed: u64) -> Result<Self> {
        let kind = if ticks.is_some() { Kind::Iterative } else { Kind::Layered };
        let (topology, mut clock) =
            (Topology::new(blueprint, kind, Precision::of::<T>(), seed)?, Clock::new());
        ticks.map_or(Ok(()), |ticks| clock.set_ticks(&topology, ticks))?;
        let mut parameters = Buffer::zeros(topology.len);
        topology.draw_parameters(blueprint, seed, &mut |at, value| parameters[at] = T::of(value))?;
        topology.constrain_weights(&mut parameters);
        let (id, program, topology) = (fresh_id(), Program::of(&topology).into(), topology.into());
        let (gain_rows, revision, first_error, has_diverged) = (Buffer::default(), 0, None, false);
        Ok(Self {
            id,
            topology,
            program,
            parameters,
            clock,
            gain_rows,
            seed,
            revision,
            first_error,
            has_diverged,
        })
    }

    /// One that runs as this one does, on another blueprint or in another precision, and has these parameters.
    pub(crate) fn rebuilt<U: Real>(
        &self,
        blueprint: &Blueprint,
        values: impl FnOnce(&Topology) -> Vec<U>,
    ) -> Result<Model<U>> {
        let mut model = Model::new(blueprint, self.is_iterative().then(|| self.clock.ticks()), self.seed)?;
        model.set_parameters(&values(&model.topology))?;
        let Self { first_error, has_diverged, .. } = *self;
        Ok(Model { clock: self.clock.clone(), first_error, has_diverged, ..model })
    }

    pub(crate) fn cast<U: Real>(&self) -> Result<Model<U>> {
        let values = self.topology.gather(&self.parameters).into_iter().map(|value| U::of(value.as_f64()));
        self.rebuilt(&self.topology.blueprint(), |_| values.collect())
    }

    pub(crate) fn id(&self) -> u64 {
        self.id
    }

    pub(crate) fn topology(&self) -> &Arc<Topology> {
        &self.topology
    }

    /// Changes masks, frozen links or noise. Each parameter keeps its place.
    pub(crate) fn edit_topology(&mut self, edit: impl FnOnce(&mut Topology)) {
        edit(Arc::make_mut(&mut self.topology));
        (self.id, self.program) = (fresh_id(), Program::of(&self.topology).into());
        self.topology.constrain_weights(&mut self.parameters);
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn is_iterative(&self) -> bool {
        self.topology.kind == Kind::Iterative
    }

    pub(crate) fn parameters(&self) -> &[T] {
        &self.parameters
    }

    /// Lends the parameters, padding and all, and the gains.
    #[inline]
    pub(crate) fn edit_parameters(&mut self, edit: impl FnOnce(&Topology, &mut [T], &mut [f64])) {
        edit(&self.topology, &mut self.parameters, &mut self.clock.gains);
        self.topology.constrain_weights(&mut self.parameters);
        self.revision += 1;
    }

    pub(crate) fn set_parameters(&mut self, values: &[T]) -> Result<()> {
        same_size("number of parameters", self.topology.parameter_count(), values.len())?;
        check_finite_row("parameters", values)?;
        self.edit_parameters(|topology, parameters, _| topology.scatter(values, parameters));
        (self.first_error, self.has_diverged) = (None, false);
        Ok(())
    }

    /// Takes the parameters and gains that an earlier copy of this model has.
    pub(crate) fn restore(&mut self, earlier: &Self) {
        *self = Self { revision: self.revision + 1, ..earlier.clone() };
    }

    /// Notes that a share of its weights will be another model's, which may be sound or spoilt.
    pub(crate) fn inherit(&mut self, other: &Self, share: f64) {
        self.has_diverged = (self.has_diverged && share < 1.0) || (other.has_diverged && share > 0.0);
    }

    /// The two units must be joined, or the weight 0.
    pub(crate) fn set_weight(&mut self, link: usize, sender: usize, receiver: usize, weight: T) {
        let links = &self.topology.links;
        self.parameters[links[link].at(sender, receiver)] = weight;
        links[link].twin.inspect(|&twin| self.parameters[links[twin].at(receiver, sender)] = weight);
        self.revision += 1;
    }

    pub(crate) fn vector_mut(&mut self, layer: &str, which: PerUnit) -> Result<&mut [T]> {
        let range = self.topology.computed_node(layer)?.vector(which)?;
        self.revision += 1;
        Ok(&mut self.parameters[range])
    }

    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn clock(&self) -> &Clock {
        &self.clock
    }

    pub(crate) fn edit_clock(&mut self, set: impl FnOnce(&mut Clock, &Topology) -> Result<()>) -> Result<()> {
        let ticks = self.clock.ticks();
        set(&mut self.clock, &self.topology)?;
        if ticks != self.clock.ticks() {
            self.id = fresh_id();
        }
        Ok(())
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    /// Whether training has spoilt the weights, so that they must not replace a good file.
    #[cfg(feature = "formats")]
    pub(crate) fn has_diverged(&self) -> bool {
        self.has_diverged
    }

    /// Takes the errors before and after some training, and returns whether the weights are spoilt: a million times
    /// worse than when training began, however many calls ago, and than if they answered 0.
    #[inline]
    pub(crate) fn judge(&mut self, [before, after]: [f64; 2], error_of_zeros: impl FnOnce() -> f64) -> bool {
        let first = *self.first_error.get_or_insert(before);
        self.has_diverged = after > SPOILT * first && after > SPOILT * error_of_zeros();
        self.has_diverged
    }

    /// The greatest error at which [`judge`](Self::judge) surely has nothing to say, once it has been asked.
    pub(crate) fn safe_error(&self) -> Option<f64> {
        self.first_error.filter(|_| !self.has_diverged).map(|first| (SPOILT * first.max(1.0)).min(f64::MAX))
    }

    /// Passes on the result of training, and remembers if it has spoilt the weights.
    #[inline]
    pub(crate) fn note<R>(&mut self, result: Result<R>) -> Result<R> {
        self.has_diverged |= matches!(result, Err(Error::Diverged { updates: 1.. }));
        result
    }
}
