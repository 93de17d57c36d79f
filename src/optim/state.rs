//! An optimizer's rules, settings and memory, and the two halves of its step.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use super::reach::Reach;
use super::schedule::Schedule;
use super::steps::{Averaging, StepRule, Steps};
use super::update::{MOST_MEMORY, UpdateRule, Updater};
use crate::data::{Cases, Dataset, State};
use crate::error::{Allowed, Error, Result, within_limit};
use crate::kernel::{Buffer, Interrupt};
use crate::loss::on_layer;
use crate::model::Model;
use crate::pass::{
    BackwardRule, Gradient, Request, check_cases, check_rule, check_targets, check_ticks_back, check_window,
    check_without_past, may_end_early, measure, run_to_criterion, sum_over,
};
use crate::real::Real;
use crate::topology::Layer;

/// What every update rule has.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "formats", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Settings {
    pub step_size: f64,
    pub step_rule: StepRule,
    pub schedule: Schedule,
    /// The updates made before the schedule was given.
    #[cfg_attr(feature = "formats", serde(default))]
    pub schedule_start: u64,
    pub gain_step: f64,
    pub averaging: Averaging,
    pub clipping: Option<f64>,
    pub bounds: Option<(f64, f64)>,
    #[cfg_attr(feature = "formats", serde(default, skip_serializing_if = "Option::is_none"))]
    pub criterion: Option<f64>,
    #[cfg_attr(feature = "formats", serde(default, skip_serializing_if = "Option::is_none"))]
    pub ticks_back: Option<usize>,
    #[cfg(feature = "formats")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<crate::lens::Bookmark>,
}

impl Settings {
    /// For the update that follows so many others.
    #[inline(always)]
    pub(super) fn step_size_after(&self, updates: u64) -> f64 {
        self.step_size * self.schedule.factor(updates.saturating_sub(self.schedule_start))
    }

    /// §7.2, where the slopes are to be divided by `cases`.
    #[inline(always)]
    pub(super) fn move_gains(&self, gains: &mut [f64], slopes: impl Iterator<Item = f64>, cases: usize) {
        gains.iter_mut().zip(slopes).for_each(|(gain, slope)| *gain -= self.gain_step * slope / cases as f64);
    }
}

/// Everything that a run needs in order to go on: the rules, their settings, the counters, and a memory of each
/// weight. Shuffles and generated cases are drawn from the epoch count, so there is no other random state.
///
/// Every optimizer lends it, a boxed or wrapped one through [`state`](crate::Optimizer::state).
///
/// ```
/// use ravine::{Adam, GradientDescent, Optimizer};
///
/// let mut chosen: Box<dyn Optimizer> = match "sgd" {
///     "adam" => Box::new(Adam::new(0.01)?),
///     _ => Box::new(GradientDescent::new(0.1, 0.5)?),
/// };
/// chosen.state().set_momentum(0.9)?;
/// assert_eq!(chosen.state().setting("momentum"), Some(0.9));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct OptimizerState<T = f64> {
    pub(super) backward_rule: Arc<dyn BackwardRule<T>>,
    pub(super) update_rule: Arc<dyn UpdateRule<T>>,
    pub(super) rule_type: TypeId,
    /// One for each of the update rule's own settings.
    pub(super) rule_settings: Vec<f64>,
    pub(super) settings: Settings,
    pub(super) epochs: u64,
    pub(super) updates: u64,
    /// Velocities and the like, each laid out like the parameters.
    pub(super) memory: Vec<Buffer<T>>,
    /// The last one, which also says what net the memory is for.
    pub(super) gradient: Option<Gradient<T>>,
    /// The model that the rules were checked against, and its steps. A change of rules or factors takes this away.
    pub(super) fitted: Option<(u64, Steps<T>)>,
    /// The targets that every output of that model allows.
    pub(super) safe_targets: (f64, f64),
    /// Whether `gradient` has yet to be applied.
    pub(super) is_pending: bool,
    pub(super) reach: Reach,
    pub(super) ended: Option<State<T>>,
}

fn overlap(first: (f64, f64), second: (f64, f64)) -> (f64, f64) {
    (first.0.max(second.0), first.1.min(second.1))
}

impl<T: Real> OptimizerState<T> {
    #[inline(never)]
    pub(super) fn new(
        backward_rule: Arc<dyn BackwardRule<T>>,
        (update_rule, rule_type): (Arc<dyn UpdateRule<T>>, TypeId),
        step_size: f64,
    ) -> Result<Self> {
        within_limit("values that an update rule keeps per weight", MOST_MEMORY, update_rule.memory() as _)?;
        Allowed::Positive.check("step size", step_size)?;
        Ok(Self {
            rule_settings: update_rule.settings().iter().map(|setting| setting.default).collect(),
            settings: Settings { step_size, ..Settings::default() },
            backward_rule,
            update_rule,
            rule_type,
            epochs: 0,
            updates: 0,
            memory: Vec::new(),
            gradient: None,
            fitted: None,
            safe_targets: (0.0, 0.0),
            is_pending: false,
            reach: Reach::default(),
            ended: None,
        })
    }

    /// The epochs that `train` has finished with this optimizer, over all calls.
    pub fn epochs(&self) -> u64 {
        self.epochs
    }

    /// The updates made.
    pub fn updates(&self) -> u64 {
        self.updates
    }

    /// `ε`.
    pub fn step_size(&self) -> f64 {
        self.settings.step_size
    }

    /// Changes `ε` from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// Unless it is above 0.
    pub fn set_step_size(&mut self, step_size: f64) -> Result<()> {
        Allowed::Positive.check("step size", step_size).map(|checked| self.settings.step_size = checked)
    }

    /// One of the update rule's [own settings](UpdateRule::settings), if it has one of this name.
    pub fn setting(&self, name: &str) -> Option<f64> {
        self.place_of(name).map(|place| self.rule_settings[place])
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.update_rule.settings().iter().position(|setting| setting.name == name)
    }

    /// Changes a [`setting`](Self::setting) from the next update on. Velocities are kept.
    ///
    /// # Errors
    /// If the rule has no such setting, or the value is out of its range.
    #[inline(never)]
    pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
        let what = || format!("setting the {name} of {}", self.update_rule.name());
        let place = self.place_of(name).ok_or_else(|| Error::unsupported(what(), "a rule that has one"))?;
        self.update_rule.settings()[place].check(value).map(|()| self.rule_settings[place] = value)
    }

    /// `α`, which is 0 for a rule without it.
    pub fn momentum(&self) -> f64 {
        self.setting("momentum").unwrap_or(0.0)
    }

    /// [Sets](Self::set) `α`.
    ///
    /// # Errors
    /// If the rule has none, or unless it is at least 0 and less than 1.
    pub fn set_momentum(&mut self, momentum: f64) -> Result<()> {
        self.set("momentum", momentum)
    }

    /// The gradient that the next update will use. It is there between the two halves of a step.
    pub fn gradient(&mut self) -> Option<&mut Gradient<T>> {
        self.gradient.as_mut().filter(|gradient| self.is_pending && gradient.error().is_finite())
    }

    /// Where the last cases ended, if they [started from a state](Cases::starting_from).
    pub fn ended(&self) -> Option<&State<T>> {
        self.ended.as_ref()
    }

    /// Refuses a net for whose weights the memory would be misplaced.
    pub(super) fn check_layout(&self, model: &Model<T>) -> Result<()> {
        if self.gradient.as_ref().is_none_or(|gradient| gradient.topology.same_layout(model.topology())) {
            return Ok(());
        }
        let what = "a net with other layers or connections than this optimizer has seen";
        Err(Error::unsupported(what, "an optimizer of its own"))
    }

    /// Meets a net for the first time, or follows a change of its masks, frozen weights or ticks.
    #[inline(always)]
    fn fit_to(&mut self, model: &Model<T>) -> Result<()> {
        #[cold]
        fn anew<T: Real>(state: &mut OptimizerState<T>, model: &Model<T>) -> Result<()> {
            check_rule(model.topology(), &*state.backward_rule)?;
            state.check_layout(model)?;
            let ranges = model.topology().output_nodes().map(|node| state.target_range(&node.layer));
            state.safe_targets = ranges.reduce(overlap).unwrap_or_default();
            state.fitted = Some((model.id(), Steps::new(&state.settings.step_rule, model.topology())?));
            (state.gradient, state.is_pending, state.reach) =
                (Some(Gradient::zeros(model, true)), false, Reach::UNTRIED);
            Ok(())
        }
        if self.is_fitted_to(model) { Ok(()) } else { anew(self, model) }
    }

    #[inline(always)]
    pub(super) fn is_fitted_to(&self, model: &Model<T>) -> bool {
        self.fitted.as_ref().is_some_and(|fitted| fitted.0 == model.id())
    }

    /// The targets that the rule and an output layer's activation both allow.
    fn target_range(&self, layer: &Layer) -> (f64, f64) {
        crate::pass::target_range(&*self.backward_rule, layer, true)
    }

    /// Refuses a goal for an error that measures nothing.
    pub(crate) fn check_goal(&self, model: &Model<T>) -> Result<()> {
        let is_supplied = |loss| {
            model.topology().output_nodes().any(|node| !on_layer(loss, &node.layer).targets_are_states())
        };
        match self.backward_rule.loss().is_some_and(is_supplied) {
            true => Err(Error::unsupported(
                "stopping at an error",
                "a loss that measures one, which a supplied gradient does not",
            )),
            false => Ok(()),
        }
    }

    /// Refuses a run in which no update could move a weight.
    pub(crate) fn start_run(&mut self, model: &Model<T>) -> Result<()> {
        self.fit_to(model)?;
        let Settings { schedule, schedule_start, step_size, gain_step, .. } = self.settings;
        let why = if gain_step > 0.0 && model.is_iterative() {
            return Ok(());
        } else if schedule.has_run_out(self.updates.saturating_sub(schedule_start)) {
            "the schedule has brought the step size to 0; give the optimizer a new one with with_schedule"
        } else if self.fitted.iter().all(|(_, steps)| step_size * steps.greatest_factor < 1e-30) {
            "every weight and bias is frozen, or has a step too small to count"
        } else {
            return Ok(());
        };
        Err(Error::CannotLearn { why })
    }

    #[inline]
    pub(crate) fn end_epoch(&mut self, model: &Model<T>) -> Result<()> {
        self.epochs += 1;
        self.reach.check(model.topology().nodes.len())
    }

    #[inline]
    pub(crate) fn finite(&self, error: f64) -> Result<f64> {
        if error.is_finite() { Ok(error) } else { Err(Error::Diverged { updates: self.updates }) }
    }

    #[inline(never)]
    pub(crate) fn evaluate(&mut self, model: &Model<T>, cases: &Cases<T>) -> Result<f64> {
        let measured = self.measured(model, cases)?;
        let cases = &measured.as_ref().map_or(*cases, Dataset::cases);
        let sum = measure(model, &*self.backward_rule, Request::ERROR, cases)?.sum;
        self.ended = cases.state.map(|_| sum.ended);
        self.finite(sum.error)
    }

    /// The cases with each event as long as the criterion lets it last, if there is one.
    #[inline(always)]
    fn measured(&self, model: &Model<T>, cases: &Cases<T>) -> Result<Option<Dataset<T>>> {
        let criterion = self
            .settings
            .criterion
            .filter(|&criterion| model.is_iterative() && may_end_early(cases, criterion));
        criterion.map(|criterion| Ok(run_to_criterion(model, cases, criterion)?.0)).transpose()
    }

    #[inline(never)]
    pub(crate) fn backward(&mut self, model: &Model<T>, cases: &Cases<T>) -> Result<f64> {
        match self.measured(model, cases)? {
            Some(own) => self.backward_as_timed(model, &own.cases()),
            None => self.backward_as_timed(model, cases),
        }
    }

    #[inline(never)]
    fn backward_as_timed(&mut self, model: &Model<T>, cases: &Cases<T>) -> Result<f64> {
        let ticks = check_cases(model, cases)?;
        if !self.is_fitted_to(model)
            || cases.dataset.target_outside(0..model.topology().outputs, self.safe_targets).is_some()
        {
            check_targets(model.topology(), cases.dataset, |layer| self.target_range(layer))?;
        }
        if cases.state.is_some() {
            check_window(model.topology(), cases.window.1)?;
        } else if model.is_iterative() && model.clock().ticks() == 1 && cases.dataset.timeline.is_none() {
            check_without_past(model.topology())?;
        }
        let most_ticks_back = self.settings.ticks_back.unwrap_or(usize::MAX);
        if most_ticks_back < ticks {
            check_ticks_back(model.topology(), cases, most_ticks_back)?;
        }
        self.fit_to(model)?;
        let gradient = self.gradient.as_mut().expect("fitted above");
        let request = Request {
            gradient: true,
            gains: self.settings.gain_step > 0.0,
            draw: Some(self.updates),
            most_ticks_back,
            after_chunk: None,
        };
        sum_over(model, &*self.backward_rule, request, cases, ticks, gradient);
        Interrupt::check().inspect_err(|_| self.is_pending = false)?;
        match cases.state {
            Some(_) => std::mem::swap(self.ended.get_or_insert_with(State::default), &mut gradient.sum.ended),
            None => self.ended = None,
        }
        self.is_pending = true;
        let error = gradient.error();
        self.finite(error)
    }

    /// Takes a gradient for the next update.
    pub(super) fn take(&mut self, model: &Model<T>, gradient: &Gradient<T>) -> Result<()> {
        if !gradient.topology.same_layout(model.topology())
            || gradient.gains().len() != model.clock().gains.len()
        {
            return Err(Error::unsupported(
                "a gradient of a net with other layers, connections or ticks",
                "one of this net",
            ));
        }
        self.finite(gradient.error() + gradient.norm())?;
        self.fit_to(model)?;
        let own = self.gradient.as_mut().expect("fitted above");
        (own.cases, self.is_pending) = (gradient.cases, true);
        own.sum.gains.copy_from_slice(gradient.gains());
        own.sum.error = gradient.error();
        // This net may have frozen what that one had not.
        own.sum.rows_on.clear(&mut own.sum.values);
        let lookups = model.topology().links.iter().filter(|link| link.is_lookup && !link.frozen);
        for stretch in model.topology().stretches_without(|_| false).chain(lookups.map(|link| link.range())) {
            own.sum.values[stretch.clone()].copy_from_slice(&gradient.sum.values[stretch]);
        }
        own.find_rows_on();
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn update(&mut self, model: &mut Model<T>) -> Result<()> {
        let is_ready = self.gradient().is_some() && self.is_fitted_to(model);
        let (true, Some(gradient), Some((_, steps))) = (is_ready, &mut self.gradient, &mut self.fitted)
        else {
            return Err(Error::unsupported("an update", "a backward pass on the same net first"));
        };
        self.reach.note(gradient, steps);
        let settings = &self.settings;
        let (ticks, cases) = settings.averaging.divisors(model.clock().ticks(), gradient.cases);
        if ticks * cases != 1 || settings.clipping.is_some() {
            let clipped = settings.clipping.map_or(1.0, |most| most / gradient.norm());
            gradient.scale(clipped.min(1.0 / (ticks * cases) as f64));
        }
        if self.memory.is_empty() {
            self.memory.resize_with(self.update_rule.memory().min(MOST_MEMORY), || {
                Buffer::zeros(model.topology().len)
            });
        }
        let step_size = settings.step_size_after(self.updates);
        (self.updates, self.is_pending) = (self.updates + 1, false);
        steps.set(step_size, model.topology());
        let updater = Updater {
            rule: &*self.update_rule,
            settings: &self.rule_settings,
            gradient: &gradient.sum.values,
            steps: &steps.steps,
            number: self.updates,
            bounds: settings.bounds,
        };
        model.edit_parameters(|topology, weights, gains| {
            settings.move_gains(gains, gradient.gains().iter().copied(), cases);
            updater.run(topology, weights, &mut self.memory);
            if topology.has_lookups {
                updater.run_over_rows(
                    &gradient.sum.rows_on,
                    (&steps.factors, step_size),
                    weights,
                    &mut self.memory,
                );
            }
        });
        Ok(())
    }
}

impl<T: Real> fmt::Debug for OptimizerState<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { backward_rule, update_rule, rule_settings, settings, epochs, updates, .. } = self;
        write!(f, "{} by {} {rule_settings:?}, {settings:?}, ", backward_rule.name(), update_rule.name())?;
        write!(f, "after {epochs} epochs and {updates} updates")
    }
}
