//! What the report leaves unsaid, settled once for all the experiments. `docs/report.md` gives the reasons.

use ravine::rand::SeedableRng;
use ravine::training::Learner;
use ravine::{Blueprint, Dataset, GradientDescent, Init, Network, Random, Result, Stop, Trainee, tasks};

/// A layered run that needs more epochs than this has failed.
pub const PATIENCE: usize = 3_000;

/// Weights and biases start uniform between −1 and 1.
pub const INIT: Init = Init::Uniform(1.0);

/// A chain of logistic layers.
pub fn layers(sizes: &[usize]) -> Blueprint {
    Blueprint::layered(sizes).init(INIT)
}

/// A task is solved when the error is below this, given the number of target values in an epoch.
pub fn goal(targets: usize) -> f64 {
    0.0075 * targets as f64
}

/// A fresh set of random associations between 10-bit patterns.
pub fn pairs(count: usize, seed: u64) -> Result<Dataset> {
    tasks::random_pairs(count, 10, &mut Random::seed_from_u64(seed))
}

/// A fresh layered net that is to train until it has solved the task or failed.
pub fn solver<R: ?Sized>(
    blueprint: &Blueprint,
    task: Dataset,
    optimizer: Learner<f64, R>,
    seed: u64,
) -> Result<Trainee> {
    let stop = Stop::error_below(goal(task.targets().len())).or_epochs(PATIENCE);
    Ok(Trainee::new(Network::new(blueprint, seed)?, task, optimizer, stop))
}

/// ε = 0.1 and α = 0.8, as in §4 and §5.
pub fn fixed_steps() -> Result<GradientDescent> {
    GradientDescent::new(0.1, 0.8)
}

/// ε = 1 / fan-in and α = 0.8, as from §4.3 on.
pub fn fan_in_steps() -> Result<GradientDescent> {
    Ok(GradientDescent::new(1.0, 0.8)?.with_fan_in_steps())
}
