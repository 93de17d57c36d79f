//! Training all the members side by side, and keeping each recipe's best round.

use std::sync::Mutex;
use std::time::Duration;

use super::blend::blend;
use super::folds::folds;
use super::join::{Trained, join};
use super::member::Member;
use super::recipe::{Effort, Recipe, TINY};
use super::tally::Tally;
use super::targets::Targets;
use crate::error::Result;
use crate::kernel::{Interrupt, Threads};
use crate::net::Network;
use crate::tabular::model::encode::encoder::Coded;
use crate::tabular::model::encode::treatment::Part;
use crate::time::now;
use crate::train::{Observer, Progress};

/// The times that the members are judged.
const ROUNDS: usize = 24;
/// A recipe stops after so many rounds without a better loss.
const PATIENCE: usize = 8;

pub(crate) struct Task<'a> {
    /// The training rows, and then any that the user has given for validation.
    pub coded: &'a Coded,
    pub targets: &'a Targets,
    pub training_rows: usize,
    pub parts: Vec<Part<'a>>,
    /// The most that the encoder was to make of a number.
    pub pieces: usize,
    /// The total inputs of the outputs that give the best constant answer.
    pub constant: Vec<f32>,
    pub effort: Effort,
    pub hidden: Option<&'a [usize]>,
    pub seed: u64,
    pub deadline: Option<Duration>,
}

pub(crate) struct Outcome {
    pub net: Network<f32>,
    /// The rows that were held out, with the total inputs of the outputs for each, from members that did not see it.
    pub held: Vec<usize>,
    pub answers: Vec<f32>,
}

/// The members of one recipe. They stop together, since one fold's loss is too noisy to stop by.
struct Team<'a> {
    recipe: &'a Recipe,
    members: Vec<Member<'a>>,
    best: Vec<Network<f32>>,
    answers: Vec<f32>,
    loss: f64,
    rounds_since_best: usize,
}

impl Task<'_> {
    pub(super) fn has_validation(&self) -> bool {
        self.coded.rows > self.training_rows
    }
}

impl Team<'_> {
    /// Keeps the members as they are, if they are no worse than before.
    #[inline]
    fn judge(&mut self, task: &Task, held: &[usize]) {
        let mut answers = self.members[0].answers.clone();
        for (member, count) in self.members[1..].iter().zip(2_u8..) {
            match task.has_validation() {
                true => answers
                    .iter_mut()
                    .zip(&member.answers)
                    .for_each(|(mean, own)| *mean += (own - *mean) / f32::from(count)),
                false => answers.extend(&member.answers),
            }
        }
        let loss = task.targets.loss(held, &answers);
        self.rounds_since_best += 1;
        // A later round has had smaller steps, so it wins a near tie.
        if held.is_empty() || loss < 1.001 * self.loss {
            self.best = self.members.iter().map(|member| member.net.clone()).collect();
            (self.answers, self.loss, self.rounds_since_best) = (answers, self.loss.min(loss), 0);
        }
    }
}

/// Calls `work` on all the items, on all threads. The results are in order.
fn on_threads<I: Send, R: Send>(items: Vec<I>, work: impl Fn(I) -> Result<R> + Sync) -> Result<Vec<R>> {
    let results = Mutex::new(Vec::new());
    Threads::All.for_each(items.into_iter().enumerate(), |(at, item)| {
        let result = Interrupt::check().and_then(|()| work(item));
        results.lock().expect("no thread panics").push((at, result));
    });
    let mut results = results.into_inner().expect("no thread panics");
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg_attr(not(debug_assertions), inline)]
pub(crate) fn learn(task: &Task, observer: &mut dyn Observer<()>) -> Result<Outcome> {
    let Task { coded, targets, parts, .. } = task;
    let (folds, worth) = folds(task)?;
    let held: Vec<usize> = folds
        .iter()
        .take(if task.has_validation() { 1 } else { folds.len() })
        .flat_map(|fold| fold.held.clone())
        .collect();
    let has_variety = targets.values[..task.training_rows].iter().any(|&value| value != targets.values[0]);
    let recipes = match (has_variety && !parts.is_empty(), held.is_empty()) {
        (false, _) => vec![],
        (true, true) => vec![TINY],
        (true, false) => task.effort.recipes(),
    };
    // Only a member's own rows scale its inputs, or chance would seem to be confirmed by the rest.
    let tallies =
        on_threads(folds.iter().collect(), |fold| Ok(Tally::of(coded, parts, targets, &fold.training)))?;
    let mut teams = Vec::new();
    for (first, recipe) in (0..).step_by(folds.len()).zip(&recipes) {
        let members = on_threads((0..folds.len()).collect(), |at| {
            Member::new(task, recipe, &folds[at], &tallies[at], first + at)
        })?;
        teams.push(Team {
            recipe,
            members,
            best: vec![],
            answers: vec![],
            loss: f64::INFINITY,
            rounds_since_best: 0,
        });
    }

    observer.start(&())?;
    for round in 0..ROUNDS {
        let mut active: Vec<&mut Team> =
            teams.iter_mut().filter(|team| team.rounds_since_best <= PATIENCE).collect();
        let members: Vec<&mut Member> = active.iter_mut().flat_map(|team| &mut team.members).collect();
        let turns = (ROUNDS - round) * members.len().div_ceil(Threads::All.count());
        let left = task.deadline.map(|end| end.saturating_sub(now()));
        if members.is_empty() || (round > 0 && left.is_some_and(|left| left.is_zero())) {
            break;
        }
        on_threads(members, |member| {
            member.train(round, ROUNDS, left.map(|left| now() + left / turns as u32))
        })?;
        active.iter_mut().for_each(|team| team.judge(task, &held));
        let error = teams
            .iter()
            .map(|team| team.loss)
            .filter(|loss| loss.is_finite())
            .reduce(f64::min)
            .unwrap_or(0.0);
        if observer
            .observe(&Progress { epoch: round + 1, epoch_limit: Some(ROUNDS), error, model: &() })?
            .is_break()
        {
            break;
        }
    }
    observer.finish(&mut ())?;

    let (shares, answers) =
        blend(task, &held, worth, &teams.iter().map(|team| &team.answers[..]).collect::<Vec<_>>());
    let trained = teams.iter().zip(shares).filter(|&(_, share)| share > 0.0).flat_map(|(team, share)| {
        team.members.iter().zip(&team.best).zip(1..).map(move |((member, net), number)| Trained {
            name: format!("{} {number}", team.recipe.name),
            basis: &member.basis,
            net,
            share: share / team.members.len() as f32,
        })
    });
    Ok(Outcome { net: join(task, &trained.collect::<Vec<_>>())?, held, answers })
}
