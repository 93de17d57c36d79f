//! Learns one column of a CSV file from the others, and scores the model on a fifth of the rows.

#[path = "tables/form.rs"]
mod form;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anstream::println;
use clap::{Parser, ValueEnum};
use ravine::plot::{self, Figure};
use ravine::tabular::{Column, Effort, Fit, Kind, Table};
use ravine::training::ProgressBar;
use ravine::{Error, Result, Split};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Task {
    Classify,
    Regress,
}

#[derive(Parser)]
struct Options {
    /// A CSV or TSV file, which may be gzipped.
    file: PathBuf,
    /// The column to learn [default: the last].
    #[arg(long)]
    target: Option<String>,
    /// [default: classify if the target is text, or whole numbers of which there are at most 30 different ones
    /// and at least 3 rows for each on average; otherwise regress]
    #[arg(long, value_enum)]
    task: Option<Task>,
    /// Decides the split and the training.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Where to save the model.
    #[arg(long)]
    save: Option<PathBuf>,
    /// How long to train.
    #[arg(long, default_value = "usual", value_parser = ["quickest", "usual", "thorough"])]
    effort: String,
    /// The most seconds to train for.
    #[arg(long)]
    seconds: Option<u64>,
    /// A column to leave out.
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// A folder for figures of the columns' importance and a classifier's calibration.
    #[arg(long, value_name = "FOLDER")]
    figures: Option<PathBuf>,
    #[command(flatten)]
    form: form::Form,
}

fn task_for(target: &Column) -> Result<(Task, &'static str)> {
    match target.kind()? {
        Kind::Numbers => {}
        Kind::Dates => return Ok((Task::Regress, "it is a time, here in seconds")),
        _ => return Ok((Task::Classify, "it is text")),
    }
    let values: Vec<f64> = target.numbers()?.into_iter().flatten().collect();
    let different = values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    if values.iter().all(|value| value.fract() == 0.0) && different <= (values.len() / 3).clamp(2, 30) {
        return Ok((Task::Classify, "it holds a few whole numbers"));
    }
    let spellings: HashSet<_> = target.texts().into_iter().flatten().collect();
    if spellings.len() > different && spellings.len() <= (values.len() / 10).min(30) {
        return Ok((Task::Classify, "it holds a few codes, such as 3.1 and 3.10"));
    }
    Ok((Task::Regress, "it is a quantity"))
}

fn main() -> std::process::ExitCode {
    form::exit_code(train(Options::parse()))
}

impl Options {
    fn fit(&self) -> Fit {
        let effort = match self.effort.as_str() {
            "quickest" => Effort::Quickest,
            "thorough" => Effort::Thorough,
            _ => Effort::Usual,
        };
        let fit = self
            .ignore
            .iter()
            .map(String::as_str)
            .fold(Fit::default().seed(self.seed).effort(effort), Fit::ignore);
        self.seconds.map(Duration::from_secs).into_iter().fold(fit, Fit::time)
    }

    fn draw(&self, name: &str, figure: impl FnOnce() -> Result<Figure>) -> Result<()> {
        let Some(folder) = &self.figures else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .map_err(|source| Error::Io { what: folder.display().to_string(), source })?;
        figure()?.save(folder.join(name))
    }

    /// The rows that have a target, with its name.
    fn read(&self) -> Result<(Table, String)> {
        let whole = self.form.open(&self.file)?;
        eprintln!("{}", form::with_options(&whole.schema().to_string()));
        let last = whole.columns().last().map_or("", Column::name);
        let target = whole.column(self.target.as_deref().unwrap_or(last))?.name();
        // Before the split, so that a stray word is found wherever it is. Labels may be anything.
        let labels = matches!(self.task, Some(Task::Classify)).then_some(target);
        let mut unchecked = self.ignore.iter().map(String::as_str).chain(labels);
        let checked = unchecked.try_fold(whole.clone(), Table::without_column)?;
        checked.columns().iter().try_for_each(|column| column.kind().map(drop))?;
        let table = whole.without_missing(target)?;
        if let lost @ 1.. = whole.rows() - table.rows() {
            let advice = "if a marker such as NA is a label, use --usual-gaps false";
            eprintln!("left out: {lost} of {} rows, which have no {target} ({advice})", whole.rows());
        }
        Ok((table, target.into()))
    }
}

fn train(options: Options) -> Result<()> {
    let (table, target) = options.read()?;
    let (task, reason) =
        options.task.map_or_else(|| task_for(table.column(&target)?), |task| Ok((task, "of --task")))?;
    println!("task: {} {target}, because {reason}", format!("{task:?}").to_lowercase());
    let split = match task {
        Task::Classify => Split::stratified(&table.column(&target)?.texts(), 0.2, options.seed)?,
        Task::Regress => Split::random(table.rows(), 0.2, options.seed)?,
    };
    let (training, test) = (table.subset(&split.training)?, table.subset(&split.test)?);
    let (progress, start) = (&mut ProgressBar::default(), Instant::now());
    let report = |model: &dyn Display| {
        eprintln!("trained on {} rows in {:.1?}", training.rows(), start.elapsed());
        eprintln!("{}", form::with_options(&model.to_string()));
    };
    match task {
        Task::Classify => {
            let model = options.fit().classifier_with(&training, &target, progress)?;
            report(&model);
            options.save.iter().try_for_each(|path| model.save(path))?;
            let scores = model.evaluate(&test)?;
            println!("test accuracy: {:.4}", scores.confusion.accuracy());
            println!(
                "test log loss: {:.4} (a constant answer: {:.4})",
                scores.log_loss, scores.constant_log_loss
            );
            options.draw("calibration.svg", || plot::calibration(&target, &model.calibration(&test)?))?;
            options.draw("importance.svg", || {
                plot::importance("Log loss added by shuffling", &model.importance(&test, options.seed)?)
            })
        }
        Task::Regress => {
            let model = options.fit().regressor_with(&training, &target, progress)?;
            report(&model);
            options.save.iter().try_for_each(|path| model.save(path))?;
            let scores = model.evaluate(&test)?;
            println!("test r2: {:.4}", scores.r_squared);
            println!("test rmse: {:.4} (a constant answer: {:.4})", scores.rmse, scores.constant_rmse);
            options.draw("importance.svg", || {
                plot::importance("RMSE added by shuffling", &model.importance(&test, options.seed)?)
            })
        }
    }
}
