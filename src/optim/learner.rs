//! An optimizer made of a backward rule and an update rule.

use std::fmt;

use super::optimizer::Optimizer;
use super::state::OptimizerState;
use super::steps::{Averaging, Group, StepRule, Steps};
use super::update::{MOST_MEMORY, Sweep, UpdateRule};
use crate::data::Cases;
use crate::error::{Allowed, Error, Result, within_limit};
use crate::kernel::Buffer;
use crate::net::Net;
use crate::pass::{BackwardRule, Gains, Gradient};
use crate::real::Real;

/// The [`Optimizer`] that joins any [`BackwardRule`] to any [`UpdateRule`].
///
/// [`GradientDescent`](crate::GradientDescent) and [`DesiredStatePropagation`](crate::DesiredStatePropagation)
/// are such pairs, and share these settings:
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [step size](Self::set_step_size) `ε` | | above 0 |
/// | [steps by fan-in](Self::with_fan_in_steps) | off | |
/// | factor on `ε` for [weights](Self::with_step_factor) or [biases](Self::with_bias_step_factor) | 1 | 0 or more |
/// | [gain step](Self::with_gain_step) `ε_G` | 0 | 0 or more |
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
    pub(super) backward: B,
    pub(super) update: U,
    pub(super) core: Core<T>,
}

/// All that does not depend on the rules' types.
#[derive(Clone)]
pub(super) struct Core<T> {
    step_size: f64,
    pub step_rule: StepRule,
    gain_step: f64,
    averaging: Averaging,
    /// `step_rule` for the topology of the last gradient.
    steps: Option<Steps<T>>,
    pub state: OptimizerState<T>,
}

impl<T: Real, B: BackwardRule<T>, U: UpdateRule<T>> Learner<T, B, U> {
    /// Joins two rules.
    ///
    /// # Errors
    /// If the step size is out of range, or the update rule asks for too much memory.
    pub fn from_rules(backward: B, update: U, step_size: f64) -> Result<Self> {
        within_limit("values that an update rule keeps per weight", MOST_MEMORY, update.memory() as u128)?;
        let core = Core {
            step_size: Allowed::Positive.check("step size", step_size)?,
            step_rule: StepRule::default(),
            gain_step: 0.0,
            averaging: Averaging::Ticks,
            steps: None,
            state: OptimizerState::default(),
        };
        Ok(Self { backward, update, core })
    }

    /// `ε`.
    pub fn step_size(&self) -> f64 {
        self.core.step_size
    }

    /// Changes `ε` from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// If it is out of range.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        self.core.step_size = Allowed::Positive.check("step size", step_size)?;
        Ok(())
    }

    /// Divides the step of each unit's incoming weights and bias by its [fan-in](crate::Unit::fan_in) (§4.3),
    /// so that an update moves every unit's total input about equally. The report takes `ε = 1` with it.
    pub fn with_fan_in_steps(mut self) -> Self {
        self.core.step_rule.by_fan_in = true;
        self.core.steps = None;
        self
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
        self.core.step_rule.factors.push((group, Allowed::NotNegative.check("step factor", factor)?));
        self.core.steps = None;
        Ok(self)
    }

    /// Learns an iterative net's gains by `ΔG_t = −ε_G·∂E/∂G_t` (§7.2), with no momentum and no decay.
    ///
    /// # Errors
    /// If the step is out of range.
    pub fn with_gain_step(mut self, gain_step: f64) -> Result<Self> {
        self.core.gain_step = Allowed::NotNegative.check("gain step", gain_step)?;
        Ok(self)
    }

    /// Chooses what the summed gradient is divided by.
    pub fn with_averaging(mut self, averaging: Averaging) -> Self {
        self.core.averaging = averaging;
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
}

impl<T: Real> Core<T> {
    /// Whether the gradient and the steps are for this very topology.
    #[inline(always)]
    fn is_fitted_to(&self, net: &Net<T>) -> bool {
        let same = |gradient: &Gradient<T>| gradient.topology.id == net.topology().id;
        self.steps.is_some() && self.state.gradient.as_ref().is_some_and(same)
    }

    /// Refuses a net for whose weights the memory would be misplaced.
    pub(super) fn check_layout(&self, net: &Net<T>) -> Result<()> {
        if self.state.gradient.as_ref().is_none_or(|gradient| gradient.topology.same_layout(net.topology())) {
            return Ok(());
        }
        let what = "a net with other layers or connections than this optimizer has seen".into();
        Err(Error::Unsupported { what, needs: "an optimizer of its own" })
    }

    /// Meets a net for the first time, or follows a change of its masks or frozen weights.
    #[cold]
    pub(super) fn fit_to(&mut self, net: &Net<T>) -> Result<()> {
        self.check_layout(net)?;
        self.steps = Some(Steps::new(&self.step_rule, net.topology())?);
        self.state.gradient = Some(Gradient::zeros(&net.model));
        self.state.pending = false;
        Ok(())
    }

    #[inline(never)]
    fn backward(&mut self, rule: &dyn BackwardRule<T>, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        let ticks = net.model.check_task(rule, cases)?;
        if !self.is_fitted_to(net) {
            self.fit_to(net)?;
        }
        let gradient = self.state.gradient.as_mut().expect("fitted above");
        let gains = if self.gain_step > 0.0 { Gains::Learned } else { Gains::Fixed };
        net.model.gradient(rule, gains, cases, ticks, gradient);
        self.state.pending = gradient.error().is_finite();
        if self.state.pending {
            Ok(gradient.error())
        } else {
            Err(Error::Diverged { updates: self.state.updates })
        }
    }

    #[inline(never)]
    fn update(&mut self, rule: &dyn UpdateRule<T>, net: &mut Net<T>) -> Result<()> {
        let ready = self.state.pending && self.is_fitted_to(net);
        let (true, Some(gradient), Some(steps)) = (ready, &mut self.state.gradient, &mut self.steps) else {
            return Err(Error::Unsupported {
                what: "an update".into(),
                needs: "a backward pass on the same net first",
            });
        };
        let model = &mut net.model;
        let (ticks, cases) = self.averaging.divisors(model.clock.ticks(), gradient.cases);
        if ticks * cases != 1 {
            gradient.scale(1.0 / (ticks * cases) as f64);
        }
        for (gain, slope) in model.clock.gains.iter_mut().zip(gradient.gains()) {
            *gain -= self.gain_step * slope / cases as f64;
        }
        if self.state.memory.is_empty() {
            self.state
                .memory
                .resize_with(rule.memory().min(MOST_MEMORY), || Buffer::zeros(model.topology.len));
        }
        self.state.updates += 1;
        self.state.pending = false;
        Sweep {
            rule,
            gradient: &gradient.sum.values,
            steps: steps.at(self.step_size),
            number: self.state.updates,
        }
        .run(model, &mut self.state.memory);
        Ok(())
    }
}

impl<T, B: fmt::Debug, U: fmt::Debug> fmt::Debug for Learner<T, B, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Learner")
            .field("backward", &self.backward)
            .field("update", &self.update)
            .field("step_size", &self.core.step_size)
            .field("state", &self.core.state)
            .finish_non_exhaustive()
    }
}
