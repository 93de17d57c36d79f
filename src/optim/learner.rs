//! An optimizer made of a backward rule and an update rule.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::steps::{Averaging, Group};
use super::{OptimizerState, Schedule, UpdateRule};
use crate::error::{Allowed, Result, not_empty};
use crate::loss::Loss;
use crate::net::Net;
use crate::pass::{BackPropagation, BackwardRule, Gradient};
use crate::real::Real;

/// The [`Optimizer`](crate::Optimizer) that joins any [`BackwardRule`] to any [`UpdateRule`].
///
/// [`GradientDescent`](crate::GradientDescent), [`Adam`](crate::Adam) and the others are this type, with `R` only to
/// tell them apart. It dereferences to its [`OptimizerState`], which saves checkpoints. They share these settings,
/// and refuse a value that is out of range:
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [step size](OptimizerState::set_step_size) `ε` | | above 0 |
/// | [steps by fan-in](Self::with_fan_in_steps) | off | |
/// | factor on `ε` for [weights](Self::with_step_factor) or [biases](Self::with_bias_step_factor) | 1 | 0 or more |
/// | [gain step](Self::with_gain_step) `ε_G` | 0 | 0 or more |
/// | [schedule](Self::with_schedule) | constant | |
/// | [clipping](Self::with_clipping) | off | above 0 |
/// | [bounds](Self::with_bounds) on the weights | off | |
/// | [averaging](Self::with_averaging) | over ticks | |
/// | [ticks that an error goes back](Self::with_ticks_back) | all | 1 or more |
/// | [criterion](Self::with_criterion) that ends events | off | 0 or more |
///
/// ```
/// use ravine::training::Learner;
/// use ravine::{Adam, CrossEntropy, Rprop};
///
/// let chosen: Learner = if "adam" == "rprop" { Rprop::new(0.1)?.into_any() } else { Adam::new(0.01)?.into_any() };
/// assert_eq!(chosen.with_loss(CrossEntropy).with_clipping(1.0)?.step_size(), 0.01);
/// # Ok::<(), ravine::Error>(())
/// ```
pub struct Learner<T = f64, R: ?Sized = dyn UpdateRule<T>>(OptimizerState<T>, PhantomData<fn(&R)>);

impl<T: Real, R: UpdateRule<T> + 'static> Learner<T, R> {
    /// Joins two rules.
    ///
    /// # Errors
    /// If the step size is out of range, or the update rule asks for too much memory.
    pub fn from_rules(backward: impl BackwardRule<T> + 'static, update: R, step_size: f64) -> Result<Self> {
        OptimizerState::new(Arc::new(backward), (Arc::new(update), TypeId::of::<R>()), step_size)
            .map(|state| Self(state, PhantomData))
    }
}

impl<T: Real, R: UpdateRule<T> + ?Sized> Learner<T, R> {
    /// Back-propagates this loss.
    pub fn with_loss(self, loss: impl Loss<T> + 'static) -> Self {
        self.with_backward_rule(BackPropagation(loss))
    }
}

impl<T: Real, R: ?Sized> Learner<T, R> {
    /// The same optimizer in the type that all can have, for a choice at run time.
    pub fn into_any(self) -> Learner<T> {
        self.renamed()
    }

    pub(super) fn renamed<S: ?Sized>(self) -> Learner<T, S> {
        Learner(self.0, PhantomData)
    }

    /// As [`OptimizerState::set_step_size`]. Unlike a dereferenced call, it can take `optimizer.step_size() / 2.0`.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        self.0.set_step_size(step_size)
    }

    /// As [`OptimizerState::set_momentum`].
    pub fn set_momentum(&mut self, momentum: f64) -> Result<()> {
        self.0.set_momentum(momentum)
    }

    /// Makes one update from a gradient that was [found elsewhere](Net::backward_from).
    ///
    /// # Errors
    /// If it is for a net of another shape, or is not finite.
    pub fn apply(&mut self, net: &mut Net<T>, gradient: &Gradient<T>) -> Result<()> {
        let taken = self.0.take(&net.model, gradient);
        net.model.note(taken)?;
        self.0.update(&mut net.model)
    }

    /// Moves the weights in the direction that this rule finds.
    pub fn with_backward_rule(mut self, rule: impl BackwardRule<T> + 'static) -> Self {
        (self.0.backward_rule, self.0.fitted) = (Arc::new(rule), None);
        self
    }

    /// Sets the weight decay, which applies to biases too. Each rule's equation says what it means there.
    ///
    /// # Errors
    /// If the rule has none, or it is out of the rule's range.
    pub fn with_decay(mut self, decay: f64) -> Result<Self> {
        self.set("decay", decay).map(|()| self)
    }

    /// Divides the step of each unit's incoming weights and bias by its [fan-in](crate::Unit::fan_in) (§4.3),
    /// so that an update moves every unit's total input about equally. The report takes `ε = 1` with it.
    pub fn with_fan_in_steps(mut self) -> Self {
        self.settings.step_rule.by_fan_in = true;
        self.fitted = None;
        self
    }

    /// Multiplies the step of one connection's weights. The names are checked at the next step.
    pub fn with_step_factor(self, from: &str, to: &str, factor: f64) -> Result<Self> {
        self.with_factor(Group::Weights { from: from.into(), to: to.into() }, factor)
    }

    /// Multiplies the step of one layer's biases, scales and shifts. The name is checked at the next step.
    pub fn with_bias_step_factor(self, layer: &str, factor: f64) -> Result<Self> {
        self.with_factor(Group::Biases { layer: layer.into() }, factor)
    }

    fn with_factor(mut self, group: Group, factor: f64) -> Result<Self> {
        self.settings.step_rule.factors.push((group, Allowed::NotNegative.check("step factor", factor)?));
        self.fitted = None;
        Ok(self)
    }

    /// Learns an iterative net's gains by `ΔG_t = −ε_G·∂E/∂G_t` (§7.2), with no momentum and no decay.
    pub fn with_gain_step(mut self, gain_step: f64) -> Result<Self> {
        self.settings.gain_step = Allowed::NotNegative.check("gain step", gain_step)?;
        Ok(self)
    }

    /// Makes the step size follow a schedule, which starts at the next update. The gain step does not follow it.
    pub fn with_schedule(mut self, schedule: Schedule) -> Result<Self> {
        self.settings.schedule = schedule.check()?;
        self.settings.schedule_start = self.updates;
        Ok(self)
    }

    /// Shortens the gradient, after any averaging, whenever its [length](crate::training::Gradient::norm) exceeds `most`.
    pub fn with_clipping(mut self, most: f64) -> Result<Self> {
        self.settings.clipping = Some(Allowed::Positive.check("greatest length of the gradient", most)?);
        Ok(self)
    }

    /// Keeps every weight and bias that learns from `least` to `greatest`, after each update.
    ///
    /// # Errors
    /// Unless both are finite and in that order.
    pub fn with_bounds(mut self, least: f64, greatest: f64) -> Result<Self> {
        Allowed::Positive.check("upper less lower bound on the weights", greatest - least)?;
        self.settings.bounds = Some((least, greatest));
        Ok(self)
    }

    /// Sends each error of a sequence back through only so many ticks, its own included. With 1, the last tick's
    /// states are as given as the inputs, which is Elman's (1990) rule. A step takes about that many times as long.
    ///
    /// Unlike [windows](crate::Dataset::windows), it does not change when the update comes.
    pub fn with_ticks_back(mut self, ticks: usize) -> Result<Self> {
        not_empty("number of ticks that an error goes back", ticks)?;
        self.settings.ticks_back = Some(ticks);
        Ok(self)
    }

    /// Ends each event of an iterative net once it meets a criterion, as [`Responses`](crate::analysis::Responses) do.
    /// The times are found without dropout, and the gradient is exact for those times.
    pub fn with_criterion(mut self, criterion: f64) -> Result<Self> {
        self.settings.criterion = Some(Allowed::NotNegative.check("criterion", criterion)?);
        Ok(self)
    }

    /// Chooses what the summed gradient is divided by.
    pub fn with_averaging(mut self, averaging: Averaging) -> Self {
        self.settings.averaging = averaging;
        self
    }
}

impl<T, R: ?Sized> Deref for Learner<T, R> {
    type Target = OptimizerState<T>;

    fn deref(&self) -> &OptimizerState<T> {
        &self.0
    }
}

impl<T, R: ?Sized> DerefMut for Learner<T, R> {
    fn deref_mut(&mut self) -> &mut OptimizerState<T> {
        &mut self.0
    }
}

impl<T: Real, R: ?Sized> Clone for Learner<T, R> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: Real, R: ?Sized> fmt::Debug for Learner<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
