//! The table models with no settings: `table classify|regress SEED TRAINING TEST` prints the seconds that
//! fitting took, and the test score. The last column is the target.

use std::error::Error;
use std::time::Instant;

use ravine::tabular::{Classifier, Regressor, Table};

pub fn run(task: &str, seed: u64, training: &str, test: &str) -> Result<(), Box<dyn Error>> {
    let (training, test) = (Table::open(training)?, Table::open(test)?);
    let (target, start) = (training.columns().last().ok_or("no columns")?.name(), Instant::now());
    let (took, score) = if task == "classify" {
        let model = Classifier::fit(&training, target, seed)?;
        (start.elapsed(), model.score(&test)?)
    } else {
        let model = Regressor::fit(&training, target, seed)?;
        (start.elapsed(), model.score(&test)?)
    };
    println!("{} {score}", took.as_secs_f64());
    Ok(())
}
