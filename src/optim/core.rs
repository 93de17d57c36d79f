//! The part of a [`Learner`](super::Learner) that does not depend on its rules' types.

use super::reach::Reach;
use super::schedule::Schedule;
use super::state::OptimizerState;
use super::steps::{Averaging, StepRule, Steps};
use super::update::{MOST_MEMORY, UpdateRule, Updater};
use crate::data::Cases;
use crate::error::{Error, Result};
use crate::kernel::Buffer;
use crate::net::Net;
use crate::pass::{
    BackwardRule, Gradient, Request, check_cases, check_rule, check_targets, check_window, sum_over,
};
use crate::real::Real;

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Settings {
    pub step_size: f64,
    pub step_rule: StepRule,
    pub schedule: Schedule,
    /// The updates made before the schedule was given.
    #[cfg_attr(feature = "serde", serde(default))]
    pub schedule_start: u64,
    pub gain_step: f64,
    pub averaging: Averaging,
    pub clipping: Option<f64>,
    pub bounds: Option<(f64, f64)>,
}

#[derive(Clone)]
pub(crate) struct Core<T> {
    pub settings: Settings,
    pub state: OptimizerState<T>,
    /// The step rule for the topology of the last gradient. `None` until the rules have been checked against it.
    steps: Option<Steps<T>>,
    model: u64,
}

impl<T: Real> Core<T> {
    pub(super) fn new(step_size: f64) -> Self {
        Self {
            settings: Settings { step_size, ..Settings::default() },
            state: OptimizerState::default(),
            steps: None,
            model: 0,
        }
    }

    /// One that has been working on `net`, with its memory in `state`.
    pub(crate) fn resumed(settings: Settings, state: OptimizerState<T>, net: &Net<T>) -> Self {
        let state =
            OptimizerState { gradient: Some(Gradient::zeros(&net.model, true)), pending: false, ..state };
        Self { settings, state, steps: None, model: 0 }
    }

    /// Forgets what was derived from the settings and the rules.
    pub(super) fn unfitted(self) -> Self {
        Self { steps: None, ..self }
    }

    /// Whether the gradient and the steps are for this very topology.
    #[inline(always)]
    fn is_fitted_to(&self, net: &Net<T>) -> bool {
        self.steps.is_some() && self.model == net.model.id()
    }

    /// Refuses a net for whose weights the memory would be misplaced.
    pub(crate) fn check_layout(&self, net: &Net<T>) -> Result<()> {
        if self.state.gradient.as_ref().is_none_or(|gradient| gradient.topology.same_layout(net.topology())) {
            return Ok(());
        }
        let what = "a net with other layers or connections than this optimizer has seen".into();
        Err(Error::Unsupported { what, needs: "an optimizer of its own" })
    }

    /// Meets a net for the first time, or follows a change of its masks or frozen weights.
    #[cold]
    fn fit_to(&mut self, rule: &dyn BackwardRule<T>, net: &Net<T>) -> Result<()> {
        check_rule(net.topology(), rule)?;
        self.check_layout(net)?;
        self.model = net.model.id();
        self.steps = Some(Steps::new(&self.settings.step_rule, net.topology())?);
        self.state.gradient = Some(Gradient::zeros(&net.model, true));
        (self.state.pending, self.state.reach) = (false, Reach::UNTRIED);
        Ok(())
    }

    /// Refuses a run in which no update could move a weight.
    pub(super) fn check_can_move(&mut self, rule: &dyn BackwardRule<T>, net: &Net<T>) -> Result<()> {
        if !self.is_fitted_to(net) {
            self.fit_to(rule, net)?;
        }
        let Settings { schedule, schedule_start, step_size, gain_step, .. } = self.settings;
        let why = if gain_step > 0.0 && net.model.is_iterative() {
            return Ok(());
        } else if schedule.has_run_out(self.state.updates.saturating_sub(schedule_start)) {
            "the schedule has brought the step size to 0; give the optimizer a new one with with_schedule"
        } else if T::of(step_size * self.steps.as_ref().expect("fitted above").greatest_factor) < T::of(1e-30)
        {
            "every weight and bias is frozen, or has a step too small to count"
        } else {
            return Ok(());
        };
        Err(Error::CannotLearn { why })
    }

    #[inline(never)]
    pub(super) fn backward(
        &mut self,
        rule: &dyn BackwardRule<T>,
        net: &Net<T>,
        cases: Cases<T>,
    ) -> Result<f64> {
        let ticks = check_cases(&net.model, cases)?;
        let (least, greatest) = rule.target_range();
        check_targets(net.topology(), cases.dataset, |layer| {
            (least.max(layer.activation.range.0), greatest.min(layer.activation.range.1))
        })?;
        if cases.state.is_some() {
            check_window(net.topology(), cases.window.1)?;
        }
        if !self.is_fitted_to(net) {
            self.fit_to(rule, net)?;
        }
        let gradient = self.state.gradient.as_mut().expect("fitted above");
        let gains = self.settings.gain_step > 0.0;
        let draw = (!self.state.is_measuring).then_some(self.state.updates);
        sum_over(&net.model, rule, Request::Gradient { with_gains: gains, draw }, cases, ticks, gradient);
        self.state.pending = gradient.error().is_finite();
        if self.state.pending {
            Ok(gradient.error())
        } else {
            Err(Error::Diverged { updates: self.state.updates })
        }
    }

    #[inline(never)]
    pub(super) fn update(&mut self, rule: &dyn UpdateRule<T>, net: &mut Net<T>) -> Result<()> {
        let ready = self.state.pending && self.is_fitted_to(net);
        let (true, Some(gradient), Some(steps)) = (ready, &mut self.state.gradient, &mut self.steps) else {
            return Err(Error::Unsupported {
                what: "an update".into(),
                needs: "a backward pass on the same net first",
            });
        };
        self.state.reach.note(gradient);
        let (model, settings) = (&mut net.model, &self.settings);
        let (ticks, cases) = settings.averaging.divisors(model.clock().ticks(), gradient.cases);
        if ticks * cases != 1 || settings.clipping.is_some() {
            let clipped = settings.clipping.map_or(1.0, |most| most / gradient.norm());
            gradient.scale(clipped.min(1.0 / (ticks * cases) as f64));
        }
        if self.state.memory.is_empty() {
            self.state
                .memory
                .resize_with(rule.memory().min(MOST_MEMORY), || Buffer::zeros(model.topology().len));
        }
        let factor = settings.schedule.factor(self.state.updates.saturating_sub(settings.schedule_start));
        let steps = steps.at(settings.step_size * factor);
        self.state.updates += 1;
        self.state.pending = false;
        let updater = Updater {
            rule,
            gradient: &gradient.sum.values,
            steps,
            number: self.state.updates,
            bounds: settings.bounds,
        };
        model.edit_parameters(|topology, weights, gains| {
            gains
                .iter_mut()
                .zip(gradient.gains())
                .for_each(|(gain, slope)| *gain -= settings.gain_step * slope / cases as f64);
            updater.run(topology, weights, &mut self.state.memory);
        });
        Ok(())
    }
}
