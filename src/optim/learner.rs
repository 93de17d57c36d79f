//! An optimizer made of a backward rule and an update rule.

use std::fmt;

use super::core::Core;
use super::optimizer::Optimizer;
use super::schedule::Schedule;
use super::state::OptimizerState;
use super::steps::{Averaging, Group};
use super::update::{MOST_MEMORY, UpdateRule};
use crate::data::Cases;
use crate::error::{Allowed, Result, within_limit};
use crate::net::Net;
use crate::pass::BackwardRule;
use crate::real::Real;

/// The [`Optimizer`] that joins any [`BackwardRule`] to any [`UpdateRule`].
///
/// [`GradientDescent`](crate::GradientDescent), [`Adam`](crate::Adam) and the other optimizers are such pairs, and
/// share these settings:
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [step size](Self::set_step_size) `ε` | | above 0 |
/// | [steps by fan-in](Self::with_fan_in_steps) | off | |
/// | factor on `ε` for [weights](Self::with_step_factor) or [biases](Self::with_bias_step_factor) | 1 | 0 or more |
/// | [gain step](Self::with_gain_step) `ε_G` | 0 | 0 or more |
/// | [schedule](Self::with_schedule) | constant | |
/// | [clipping](Self::with_clipping) | off | above 0 |
/// | [bounds](Self::with_bounds) on the weights | off | |
/// | [averaging](Self::with_averaging) | over ticks | |
///
/// ```
/// use ravine::{BackPropagation, Learner, Momentum, SquaredError};
///
/// // The same as `GradientDescent::new(0.1, 0.9)`.
/// let optimizer: Learner<f64, _, _> = Learner::from_rules(BackPropagation(SquaredError), Momentum::new(0.9)?, 0.1)?;
/// assert_eq!(optimizer.step_size(), 0.1);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct Learner<T, B, U> {
    pub(crate) backward: B,
    pub(crate) update: U,
    pub(crate) core: Core<T>,
}

impl<T: Real, B: BackwardRule<T>, U: UpdateRule<T>> Learner<T, B, U> {
    /// Joins two rules.
    ///
    /// # Errors
    /// If the step size is out of range, or the update rule asks for too much memory.
    pub fn from_rules(backward: B, update: U, step_size: f64) -> Result<Self> {
        within_limit("values that an update rule keeps per weight", MOST_MEMORY, update.memory() as u128)?;
        let core = Core::new(Allowed::Positive.check("step size", step_size)?);
        Ok(Self { backward, update, core })
    }

    /// `ε`.
    pub fn step_size(&self) -> f64 {
        self.core.settings.step_size
    }

    /// Changes `ε` from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// If it is out of range.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        self.core.settings.step_size = Allowed::Positive.check("step size", step_size)?;
        Ok(())
    }

    /// Divides the step of each unit's incoming weights and bias by its [fan-in](crate::Unit::fan_in) (§4.3),
    /// so that an update moves every unit's total input about equally. The report takes `ε = 1` with it.
    pub fn with_fan_in_steps(mut self) -> Self {
        self.core.settings.step_rule.by_fan_in = true;
        Self { core: self.core.unfitted(), ..self }
    }

    /// Multiplies the step of one connection's weights. The names are checked at the next step.
    ///
    /// # Errors
    /// If the factor is out of range.
    pub fn with_step_factor(self, from: &str, to: &str, factor: f64) -> Result<Self> {
        self.with_factor(Group::Weights { from: from.into(), to: to.into() }, factor)
    }

    /// Multiplies the step of one layer's biases. The name is checked at the next step.
    ///
    /// # Errors
    /// If the factor is out of range.
    pub fn with_bias_step_factor(self, layer: &str, factor: f64) -> Result<Self> {
        self.with_factor(Group::Biases { layer: layer.into() }, factor)
    }

    fn with_factor(mut self, group: Group, factor: f64) -> Result<Self> {
        self.core
            .settings
            .step_rule
            .factors
            .push((group, Allowed::NotNegative.check("step factor", factor)?));
        Ok(Self { core: self.core.unfitted(), ..self })
    }

    /// Learns an iterative net's gains by `ΔG_t = −ε_G·∂E/∂G_t` (§7.2), with no momentum and no decay.
    ///
    /// # Errors
    /// If the step is out of range.
    pub fn with_gain_step(mut self, gain_step: f64) -> Result<Self> {
        self.core.settings.gain_step = Allowed::NotNegative.check("gain step", gain_step)?;
        Ok(self)
    }

    /// Makes the step size follow a schedule, which starts at the next update. The gain step does not follow it.
    ///
    /// # Errors
    /// If the schedule's numbers are out of range.
    pub fn with_schedule(mut self, schedule: Schedule) -> Result<Self> {
        self.core.settings.schedule = schedule.check()?;
        self.core.settings.schedule_start = self.core.state.updates;
        Ok(self)
    }

    /// Shortens the gradient, after any averaging, whenever its [length](crate::Gradient::norm) exceeds `most`.
    /// With [`Momentum`](crate::Momentum) and a bound of 1, this is Lens's bounded momentum.
    ///
    /// # Errors
    /// Unless the bound is above 0.
    pub fn with_clipping(mut self, most: f64) -> Result<Self> {
        self.core.settings.clipping = Some(Allowed::Positive.check("greatest length of the gradient", most)?);
        Ok(self)
    }

    /// Keeps every weight and bias that learns from `least` to `greatest`, after each update.
    ///
    /// # Errors
    /// Unless both are finite and in that order.
    pub fn with_bounds(mut self, least: f64, greatest: f64) -> Result<Self> {
        Allowed::Positive.check("upper less lower bound on the weights", greatest - least)?;
        self.core.settings.bounds = Some((least, greatest));
        Ok(self)
    }

    /// Chooses what the summed gradient is divided by.
    pub fn with_averaging(mut self, averaging: Averaging) -> Self {
        self.core.settings.averaging = averaging;
        self
    }
}

impl<T: Real, B: BackwardRule<T>, U: UpdateRule<T>> Optimizer<T> for Learner<T, B, U> {
    fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        self.core.backward(&self.backward, net, cases)
    }

    fn update(&mut self, net: &mut Net<T>) -> Result<()> {
        self.core.update(&self.update, net)
    }

    fn state(&mut self) -> &mut OptimizerState<T> {
        &mut self.core.state
    }

    fn start(&mut self, net: &Net<T>, stop: super::Stop, _: usize, _: bool) -> Result<()> {
        if stop.epochs == Some(0) { Ok(()) } else { self.core.check_can_move(&self.backward, net) }
    }

    fn describe(&mut self) -> String {
        let rules = format!("{} by {}", self.backward.name(), self.update.name());
        format!("{rules} {:?} {:?}", self.update.settings(), self.core.settings)
    }
}

impl<T, B: fmt::Debug, U: fmt::Debug> fmt::Debug for Learner<T, B, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Learner")
            .field("backward", &self.backward)
            .field("update", &self.update)
            .field("step_size", &self.core.settings.step_size)
            .field("state", &self.core.state)
            .finish_non_exhaustive()
    }
}
