//! The steps for one shape of chunk.
//!
//! A small net's step is a dozen kernels of a few dozen nanoseconds each. Walking the program for them would take
//! as long again, so their addresses and tilings are worked out once.

use std::ops::Range;

use super::Feed;
use super::factors::{Leaves, Unfinished};
use super::planner::Planner;
use super::rule::{BackwardRule, Feedback, Shortcut};
use super::slots::Slots;
use super::steps::Stage;
use crate::kernel::{Base, Catalogue, SimdLevel};
use crate::model::Model;
use crate::program::Program;
use crate::real::Real;
use crate::topology::{Role, Topology};

/// How far a pass goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    States,
    Error,
    Gradient,
}

/// What a pass is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Goal {
    pub reach: Reach,
    pub feedback: Feedback,
    pub shortcut: Shortcut,
    /// Whether it keeps what earlier chunks have put in the gradient.
    pub adds: bool,
    /// Whether dropout is on.
    pub drops: bool,
    pub leaves: Leaves,
}

impl Goal {
    pub(super) const STATES: Self = Self {
        reach: Reach::States,
        feedback: Feedback::Deltas,
        shortcut: Shortcut::None,
        adds: false,
        drops: false,
        leaves: Leaves::None,
    };

    #[inline(always)]
    pub(super) fn of<T: Real>(rule: &dyn BackwardRule<T>, has_gradient: bool, drops: bool) -> Self {
        let reach = if has_gradient { Reach::Gradient } else { Reach::Error };
        Self { reach, feedback: rule.feedback(), shortcut: rule.shortcut(), drops, ..Self::STATES }
    }
}

/// Everything that decides a plan. Weights, gains and data do not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    pub model: u64,
    pub cases: usize,
    /// The rows after tick 0 that it has room for. Unless the inputs are clamped, it serves fewer too.
    pub rows: usize,
    pub goal: Goal,
    /// Whether the inputs are the same at every tick.
    pub clamped: bool,
    /// Whether the targets have a row for each tick.
    pub is_sequence: bool,
    /// Whether tick 0 comes from an earlier pass, and the last tick goes to a later one.
    pub continues: bool,
    /// `false` if every gain is 1, and their gradient is not wanted.
    pub has_gains: bool,
    pub level: SimdLevel,
}

impl Key {
    /// For a pass from the initial states, without gains.
    #[inline(always)]
    pub(super) fn new<T: Real>(
        model: &Model<T>,
        &Feed { ticks, clamped, is_sequence, .. }: &Feed<T>,
        goal: Goal,
    ) -> Self {
        let rows = match ticks.last {
            1 => ticks.cases,
            _ if clamped => ticks.rows(),
            // Sequences of many lengths share a few plans.
            _ => ticks.rows().next_multiple_of((ticks.rows().next_power_of_two() / 8).max(1)),
        };
        let (model, cases, level) = (model.id(), ticks.cases, SimdLevel::current());
        Self { model, cases, rows, goal, clamped, is_sequence, continues: false, has_gains: false, level }
    }
}

pub(super) struct Plan {
    pub key: Key,
    pub stages: Vec<Stage>,
    /// The gradient is whole in these stretches. The rest is frozen, or else unfinished.
    pub finished: Vec<Range<usize>>,
    pub unfinished: Vec<Unfinished>,
    /// The scratch space that the steps need.
    pub room: usize,
    /// Each layer's.
    pub states: Vec<Slots>,
    /// Those of [`Program::carried`].
    pub carried: Vec<Slots>,
    /// The start and the stride of each sum that inputs feed, at the first tick, unless gates overwrite any or inputs lag.
    pub fed_sums: Option<Vec<(usize, usize)>>,
    /// As in the [`Planner`].
    pub from_inputs: Vec<(usize, Slots, usize)>,
    /// The first case's states in each output layer, at the last tick of clamped inputs.
    pub first_outputs: Vec<Range<usize>>,
}

impl Plan {
    pub(super) fn new(topology: &Topology, program: &Program, kernels: &'static Catalogue, key: Key) -> Self {
        let mut planner = Planner::new(topology, program, kernels, key);
        planner.forward();
        match key.goal.reach {
            Reach::States => {}
            Reach::Error => planner.score(),
            Reach::Gradient => planner.backward(if key.goal.adds { Base::Existing } else { Base::Zero }),
        }
        let states: Vec<Slots> = program.states.iter().map(|&value| planner.values[value]).collect();
        let outputs = topology.nodes.iter().zip(&states).filter(|(node, _)| node.layer.role == Role::Output);
        let fed = (0..planner.values.len()).filter(|&value| planner.is_fed(value));
        let place = |value: usize| {
            let sums = planner.values[value];
            (!planner.node(value).layer.kind.is_gated()).then(|| (sums.row(key.cases).start, sums.stride))
        };
        Self {
            key,
            room: planner.room,
            carried: program.carried().map(|(value, _)| planner.values[value]).collect(),
            fed_sums: fed
                .map(place)
                .chain(topology.nodes.iter().filter(|node| node.layer.lags).map(|_| None))
                .collect(),
            first_outputs: outputs.map(|(_, slots)| slots.row(key.rows)).collect(),
            states,
            finished: topology.stretches_without(|link| planner.unfinished[link].is_some()).collect(),
            unfinished: planner.unfinished.into_iter().flatten().collect(),
            from_inputs: planner.from_inputs,
            stages: planner.stages,
        }
    }
}
