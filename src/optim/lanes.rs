//! The optimizers of nets that lie side by side.

use std::any::TypeId;
use std::sync::Arc;

use super::momentum::{ByLane, GradientDescentRule};
use super::reach::Reach;
use super::schedule::Schedule;
use super::state::{OptimizerState, Settings};
use super::update::{MOST_MEMORY, Update, UpdateRule, Updater};
use crate::data::Cases;
use crate::kernel::{Buffer, ByLanes, Scratch, View, ViewMut, line};
use crate::model::Model;
use crate::pass::{BackwardRule, LaneSums};
use crate::real::Real;

impl<T: Real> OptimizerState<T> {
    /// Whether its next steps would be ordinary ones, which a lane can make.
    pub(crate) fn suits_lanes(&self) -> bool {
        matches!(self.reach, Reach::Reached)
            && (self.settings.clipping, self.settings.criterion, self.settings.ticks_back)
                == (None, None, None)
            && self.backward_rule.can_tally()
    }

    /// Whether both can lie side by side, if each suits lanes.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let common = |Self { settings, update_rule, .. }: &Self| {
            (settings.averaging, settings.bounds, settings.step_rule.is_plain(), update_rule.memory())
        };
        common(self) == common(other) && self.backward_rule.name() == other.backward_rule.name()
    }

    /// Its rules and settings, without what it has learned.
    pub(crate) fn pattern(&self) -> Self {
        let fresh = Self::new(self.backward_rule.clone(), (self.update_rule.clone(), self.rule_type), 1.0)
            .expect("it was made once");
        Self { settings: self.settings.clone(), ..fresh }
    }

    pub(crate) fn backward_rule(&self) -> &dyn BackwardRule<T> {
        &*self.backward_rule
    }

    /// Whether the targets are surely in range. The cases must fit the net.
    pub(crate) fn takes_targets(&self, cases: &Cases<T>) -> bool {
        cases.dataset.target_outside(0..cases.dataset.targets.columns, self.safe_targets).is_none()
    }

    pub(crate) fn count_epochs(&mut self, epochs: usize) {
        self.epochs += epochs as u64;
    }
}

/// What differs from lane to lane.
struct Own<T> {
    rule: Arc<dyn UpdateRule<T>>,
    rule_type: TypeId,
    rule_settings: Vec<f64>,
    settings: Settings,
    /// Its count of updates, less that of the lanes.
    ahead: u64,
    gains: Vec<f64>,
}

impl<T: Real> Own<T> {
    /// Whether one call of the rule serves both. A rule with fields is like itself alone.
    fn shares_with(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.rule, &other.rule)
            || (self.rule_type == other.rule_type && size_of_val(&*self.rule) == 0))
            && self.rule_settings == other.rule_settings
            && (self.ahead == other.ahead || !self.rule.reads_number())
    }
}

pub(crate) struct LaneOptimizer<T> {
    lanes: Vec<Option<Own<T>>>,
    memory: Vec<Buffer<T>>,
    /// As in [`Steps`](super::steps::Steps).
    factors: Buffer<T>,
    steps: Buffer<T>,
    /// One cache line, in which each vector has every lane's.
    step_sizes: Buffer<T>,
    /// For [`Calls::ByLane`].
    setting_rows: [Buffer<T>; 2],
    updates: u64,
    /// What follows from the lanes. A change of them takes it away.
    survey: Option<Survey>,
}

/// How the update rules are called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Calls {
    Once,
    /// Once, for gradient descent with other settings in each lane.
    ByLane,
    ForEachLane,
}

#[derive(Clone, Copy)]
pub(crate) struct Survey {
    pub calls: Calls,
    pub learns_gains: bool,
    has_schedule: bool,
}

impl<T: Real> LaneOptimizer<T> {
    pub(crate) fn new(model: &Model<T>, pattern: &OptimizerState<T>) -> Self {
        let topology = model.topology();
        let mut factors = Buffer::zeros(
            topology.update_row().filter(|_| pattern.settings.step_rule.is_plain()).unwrap_or(topology.len),
        );
        factors.fill(T::one());
        Self {
            lanes: (0..topology.lanes()).map(|_| None).collect(),
            memory: vec![Buffer::zeros(topology.len); pattern.update_rule.memory().min(MOST_MEMORY)],
            steps: factors.clone(),
            factors,
            step_sizes: Buffer::zeros(line::<T>()),
            setting_rows: Default::default(),
            updates: 0,
            survey: None,
        }
    }

    /// Copies a net and its optimizer into a lane.
    pub(crate) fn put(
        &mut self,
        lane: usize,
        model: &mut Model<T>,
        own: &Model<T>,
        state: &OptimizerState<T>,
    ) {
        model.put(lane, own);
        let put = |from: &[T], to: &mut [T]| model.topology().put(lane, (own.topology(), from), to);
        state.memory.iter().zip(&mut self.memory).for_each(|(from, to)| put(from, to));
        if let Some((_, steps)) = state.fitted.as_ref().filter(|_| !state.settings.step_rule.is_plain()) {
            put(&steps.factors, &mut self.factors);
        }
        self.survey = None;
        self.lanes[lane] = Some(Own {
            rule: state.update_rule.clone(),
            rule_type: state.rule_type,
            rule_settings: state.rule_settings.clone(),
            settings: state.settings.clone(),
            ahead: state.updates.wrapping_sub(self.updates),
            gains: own.clock().gains.clone(),
        });
    }

    /// The reverse of [`put`](Self::put).
    pub(crate) fn take(
        &mut self,
        lane: usize,
        model: &Model<T>,
        own: &mut Model<T>,
        state: &mut OptimizerState<T>,
    ) {
        let Some(Own { ahead, gains, .. }) = self.lanes[lane].take() else { return };
        model.take(lane, own, &gains);
        for (from, to) in self.memory.iter().zip(&mut state.memory) {
            model.topology().take(lane, (own.topology(), to), from);
        }
        (state.updates, state.is_pending, state.ended) = (self.updates.wrapping_add(ahead), false, None);
        self.survey = None;
    }

    #[inline(always)]
    pub(crate) fn survey(&mut self) -> Survey {
        self.survey.unwrap_or_else(|| self.survey_anew())
    }

    fn survey_anew(&mut self) -> Survey {
        self.set_steps();
        let all = || self.lanes.iter().flatten();
        let pairs = || all().zip(all().skip(1));
        let decays = |own: &Own<T>| {
            (own.rule_type == TypeId::of::<GradientDescentRule>()).then(|| own.rule_settings[1] > 0.0)
        };
        let calls = if pairs().all(|(own, next)| own.shares_with(next)) {
            Calls::Once
        } else if pairs().all(|(own, next)| decays(own).is_some() && decays(own) == decays(next)) {
            for (place, row) in self.setting_rows.iter_mut().enumerate() {
                *row = Buffer::zeros(self.steps.len());
                let values =
                    self.lanes.iter().map(|own| own.as_ref().map_or(0.0, |own| own.rule_settings[place]));
                row.iter_mut().zip(values.cycle()).for_each(|(to, value)| *to = T::of(value));
            }
            Calls::ByLane
        } else {
            Calls::ForEachLane
        };
        *self.survey.insert(Survey {
            calls,
            learns_gains: all().any(|own| own.settings.gain_step > 0.0),
            has_schedule: all().any(|own| own.settings.schedule != Schedule::Constant),
        })
    }

    /// An empty lane stands still.
    fn set_steps(&mut self) {
        let step_size = |own: &Own<T>| own.settings.step_size_after(self.updates.wrapping_add(own.ahead));
        for (place, own) in self.step_sizes.iter_mut().zip(self.lanes.iter().cycle()) {
            *place = T::of(own.as_ref().map_or(0.0, step_size));
        }
        let (rows, line) = (self.steps.len() / line::<T>(), line::<T>());
        ViewMut::new(&mut self.steps, rows, line, line).product_from(
            View::new(&self.factors, rows, line, line),
            View::new(&self.step_sizes, rows, line, 0),
        );
    }

    /// As [`OptimizerState::update`].
    pub(crate) fn update(&mut self, model: &mut Model<T>, sums: &mut LaneSums<T>) {
        let survey = self.survey();
        if survey.has_schedule {
            self.set_steps();
        }
        self.updates += 1;
        let Some(first) = self.lanes.iter().flatten().next() else { return };
        let (ticks, cases) = first.settings.averaging.divisors(model.clock().ticks(), sums.cases);
        if ticks * cases != 1 {
            ViewMut::flat(&mut sums.gradient).scale(1.0 / (ticks * cases) as f64);
        }
        let (rule, ahead): (&dyn UpdateRule<T>, _) = match survey.calls {
            Calls::Once => (&*first.rule, first.ahead),
            Calls::ByLane => (&ByLane(&self.setting_rows), 0),
            Calls::ForEachLane => (&EachLane(&self.lanes), 0),
        };
        let updater = Updater {
            rule,
            settings: &first.rule_settings,
            gradient: &sums.gradient,
            steps: &self.steps,
            number: self.updates.wrapping_add(ahead),
            bounds: first.settings.bounds,
        };
        model.edit_parameters(|topology, weights, _| updater.run(topology, weights, &mut self.memory));
        for (lane, own) in self.lanes.iter_mut().enumerate().take_while(|_| survey.learns_gains) {
            let Some(own) = own.as_mut().filter(|own| own.settings.gain_step > 0.0) else { continue };
            own.settings.move_gains(&mut own.gains, sums.gain_slopes(lane), cases);
            model.put_gains(lane, &own.gains);
        }
    }
}

/// Gives each lane's values to its own rule, so that any rule can have other settings in each.
struct EachLane<'a, T>(&'a [Option<Own<T>>]);

impl<T: Real> UpdateRule<T> for EachLane<'_, T> {
    fn update(&self, Update { weights, gradient, steps, memory, number, .. }: Update<T>) {
        let (size, lanes) = (ByLanes::<T>::room(weights.rows() * weights.columns()), self.0.len());
        if size == 0 {
            return;
        }
        let mut scratch = Scratch::<T>::new((3 + MOST_MEMORY) * size);
        let mut rooms = scratch.values().chunks_mut(size);
        let mut sorted = |view: View<T>| ByLanes::new(view, rooms.next().expect("each view has a room"));
        let (mut own_weights, mut gradient, mut steps) =
            (sorted(weights.as_view()), sorted(gradient), sorted(steps));
        let mut own_memory = memory.each_ref().map(|view| (view.rows() > 0).then(|| sorted(view.as_view())));
        for (lane, own) in self.0.iter().enumerate() {
            let Some(own) = own else { continue };
            own.rule.update(Update {
                weights: own_weights.lane(lane, lanes),
                gradient: gradient.lane(lane, lanes).into_view(),
                steps: steps.lane(lane, lanes).into_view(),
                memory: own_memory
                    .each_mut()
                    .map(|all| all.as_mut().map_or(ViewMut::empty(), |all| all.lane(lane, lanes))),
                settings: &own.rule_settings,
                number: number.wrapping_add(own.ahead),
            });
        }
        own_weights.copy_to(weights);
        own_memory.iter().flatten().zip(memory).for_each(|(own, view)| own.copy_to(view));
    }
}
