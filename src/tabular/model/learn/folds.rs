//! Which rows each member trains on, and which it holds out.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher};

use super::team::Task;
use crate::data::Split;
use crate::error::Result;
use crate::tabular::model::encode::treatment::Part;

/// With fewer rows than this, none is held out.
const LEAST_TO_FOLD: usize = 10;

pub(super) struct Fold {
    pub training: Vec<usize>,
    pub held: Vec<usize>,
}

/// Also returns how many independent rows each held-out row is worth.
#[inline]
pub(super) fn folds(task: &Task) -> Result<(Vec<Fold>, f64)> {
    let (rows, (folds, members)) =
        (task.training_rows, task.effort.folds(task.training_rows, task.parts.len()));
    if task.has_validation() || rows < LEAST_TO_FOLD {
        let whole = |_| Fold { training: (0..rows).collect(), held: (rows..task.coded.rows).collect() };
        return Ok(((0..members.min(4)).map(whole).collect(), 1.0));
    }
    let (leaders, worth) = leaders(task).unwrap_or_else(|| ((0..rows).collect(), 1.0));
    let firsts: Vec<usize> = (0..rows).filter(|&row| leaders[row] == row).collect();
    let label = |&row: &usize| task.targets.classes.map_or(0, |_| task.targets.values[row] as usize);
    let splits = Split::first_stratified_folds(
        &firsts.iter().map(label).collect::<Vec<_>>(),
        folds,
        members,
        task.seed,
    )?;
    let fold = |split: Split| {
        let mut is_held = vec![false; rows];
        split.test.into_iter().for_each(|at| is_held[firsts[at]] = true);
        let (held, training) = (0..rows).partition(|&row| is_held[leaders[row]]);
        Fold { training, held }
    };
    Ok((splits.into_iter().map(fold).collect(), worth))
}

/// For each row, the first with the same inputs, if such rows have to stay together. Two kinds must:
///
/// - Copies, as from oversampling or a join. Apart, they would reward learning by heart. They show by agreeing on
///   several measurements and on the target.
/// - A table of counts, with a weighted row for each label. Apart, each would seem to contradict the others.
///
/// Otherwise repeats are real observations, and new rows will be like them.
#[inline]
fn leaders(task: &Task) -> Option<(Vec<usize>, f64)> {
    let (rows, values, state) =
        (task.training_rows, &task.targets.values, foldhash::fast::FixedState::default());
    let measurements =
        task.parts.iter().filter(|part| matches!(part, Part::Ordered(knots) if knots.values.len() > 8));
    let (mut seen, is_measured) = (HashMap::with_hasher(state.clone()), measurements.count() >= 2);
    let leader = |row: usize| {
        let mut hasher = state.build_hasher();
        task.coded.row(row).iter().for_each(|place| {
            (u64::from(place.at) << 32 | u64::from(place.lean.to_bits())).hash(&mut hasher)
        });
        *seen.entry(hasher.finish()).or_insert(row)
    };
    let leaders: Vec<usize> = (0..rows).map(leader).collect();
    let (repeats, agreeing) = (
        rows - seen.len(),
        (0..rows).filter(|&row| leaders[row] != row && values[leaders[row]] == values[row]).count(),
    );
    let are_copies = is_measured && 10 * agreeing >= task.targets.classes.map_or(5, |_| 9) * repeats;
    let are_counts = task.targets.weights.is_some() && agreeing == 0;
    let worth = if are_copies { seen.len() as f64 / rows as f64 } else { 1.0 };
    (seen.len() >= LEAST_TO_FOLD && (are_copies || are_counts)).then_some((leaders, worth))
}
