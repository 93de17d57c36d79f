//! Tables: reading them, and the models with no settings.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use ravine::tabular::{Effort, Fit, Kind, Table, Value};

use crate::timing::best_time;

/// Prints the seconds that fitting took, the test loss, that of a constant answer, the accuracy or R², the
/// microseconds for one row, and the share of the test rows within intervals of 90%, 80% and 50%. The last column is
/// the target.
pub fn run(task: &str, effort: &str, seed: u64, training: &str, test: &str) -> Result<(), Box<dyn Error>> {
    let (training, test) = (Table::open(training)?, Table::open(test)?);
    let (target, inputs) = training.columns().split_last().ok_or("no columns")?;
    let efforts = [("quickest", Effort::Quickest), ("usual", Effort::Usual), ("thorough", Effort::Thorough)];
    let effort = efforts.iter().find(|known| known.0 == effort).ok_or("no such effort")?.1;
    let (fit, target) = (Fit::default().seed(seed).effort(effort), target.name());

    // Different rows, so that the weights which they need are not always in the nearest cache.
    let some = training.subset(&(0..training.rows().min(100)).collect::<Vec<_>>())?;
    let texts: Vec<_> = some.columns().iter().map(|column| column.texts()).collect();
    let mut rows = vec![Vec::new(); some.rows()];
    for (column, texts) in some.columns()[..inputs.len()].iter().zip(&texts) {
        let values: Vec<_> = match column.kind()? {
            Kind::Numbers | Kind::Dates => {
                column.numbers()?.into_iter().map(|x| x.map(Value::Number)).collect()
            }
            _ => texts.iter().map(|text| text.as_deref().map(Value::Text)).collect(),
        };
        rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value.unwrap_or(Value::Missing)));
    }
    let some_rows = |count| rows.iter().cycle().take(count);

    let start = Instant::now();
    if task == "classify" {
        let model = fit.classifier(&training, target)?;
        let (took, scores) = (start.elapsed().as_secs_f64(), model.evaluate(&test)?);
        let mut outputs = vec![0.0; model.classes().len()];
        let one = best_time(|count| {
            some_rows(count).for_each(|row| _ = black_box(model.predict_row(row, &mut outputs).unwrap()))
        });
        println!(
            "{took} {} {} {} {one}",
            scores.log_loss,
            scores.constant_log_loss,
            scores.confusion.accuracy()
        );
    } else {
        let model = fit.regressor(&training, target)?;
        let (took, scores) = (start.elapsed().as_secs_f64(), model.evaluate(&test)?);
        let one = best_time(|count| {
            some_rows(count).for_each(|row| _ = black_box(model.predict_row(row).unwrap()))
        });
        print!("{took} {} {} {} {one}", scores.rmse, scores.constant_rmse, scores.r_squared);
        let actual = test.column(target)?.numbers()?;
        for coverage in [0.9, 0.8, 0.5] {
            let intervals = model.intervals(&test, coverage)?;
            let within = intervals
                .iter()
                .zip(actual.iter().flatten())
                .filter(|&(&(low, high), y)| (low..=high).contains(y));
            print!(" {}", within.count() as f64 / actual.len() as f64);
        }
        println!();
    }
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
            black_box(column.numbers()?);
        }
    }
    let took = start.elapsed();
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak")?;
    println!("{} {} {}", opening.as_secs_f64(), took.as_secs_f64(), 1024 * peak.parse::<u64>()?);
    Ok(())
}
