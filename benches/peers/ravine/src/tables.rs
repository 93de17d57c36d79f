//! The table models with no settings: `table classify|regress SEED TRAINING TEST` prints the seconds that
//! fitting took, and the test score. The last column is the target.

use std::error::Error;
use std::time::Instant;

use ravine::tabular::{Classifier, Kind, Regressor, Table};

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

/// Prints the seconds that it takes to read a file, those that it takes with every column of numbers or dates
/// converted too, and the peak of resident memory in bytes after reading.
pub fn read(file: &str) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let table = Table::open(file)?;
    let (opening, status) = (start.elapsed(), std::fs::read_to_string("/proc/self/status")?);
    for column in table.columns() {
        if column.kind()? != Kind::Text {
            std::hint::black_box(column.numbers()?);
        }
    }
    let took = start.elapsed();
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak")?;
    println!("{} {} {}", opening.as_secs_f64(), took.as_secs_f64(), 1024 * peak.parse::<u64>()?);
    Ok(())
}
