//! Learns one column of a CSV file from the others, and scores the model on a fifth of the rows.

#[path = "tables/form.rs"]
mod form;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use anstream::println;
use clap::{Parser, ValueEnum};
use ravine::tabular::{Classifier, Column, Kind, Regressor};
use ravine::training::ProgressBar;
use ravine::{Result, Split};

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

fn train(Options { file, target, task, seed, save, form }: Options) -> Result<()> {
    let whole = form.open(&file)?;
    eprintln!("{}", form::with_options(&whole.schema().to_string()));

    let target = target.or_else(|| whole.columns().last().map(|last| last.name().into())).unwrap_or_default();
    // Before the split, so that a stray word is found wherever it is. Labels may be anything.
    let labels =
        matches!(task, Some(Task::Classify)).then(|| whole.column(&target)).transpose()?.map(Column::name);
    whole
        .columns()
        .iter()
        .filter(|column| Some(column.name()) != labels)
        .try_for_each(|column| column.kind().map(drop))?;
    let table = whole.without_missing(&target)?;
    if table.rows() < whole.rows() {
        eprintln!(
            "left out: {} of {} rows, which have no {target} (if a marker such as NA is a label, use --usual-gaps false)",
            whole.rows() - table.rows(),
            whole.rows()
        );
    }
    let (task, reason) =
        task.map_or_else(|| task_for(table.column(&target)?), |task| Ok((task, "of --task")))?;
    println!("task: {} {target}, because {reason}", format!("{task:?}").to_lowercase());

    let split = match task {
        Task::Classify => Split::stratified(&table.column(&target)?.texts(), 0.2, seed)?,
        Task::Regress => Split::random(table.rows(), 0.2, seed)?,
    };
    let (training, test) = (table.subset(&split.training)?, table.subset(&split.test)?);
    let (progress, start) = (&mut ProgressBar::default(), Instant::now());
    let timed = || eprintln!("trained on {} rows in {:.1?}", training.rows(), start.elapsed());
    match task {
        Task::Classify => {
            let model = Classifier::fit_with(&training, &target, seed, progress)?;
            timed();
            println!("test accuracy: {:.4}", model.score(&test)?);
            save.map_or(Ok(()), |path| model.save(path))
        }
        Task::Regress => {
            let model = Regressor::fit_with(&training, &target, seed, progress)?;
            timed();
            println!("test r2: {:.4}", model.score(&test)?);
            save.map_or(Ok(()), |path| model.save(path))
        }
    }
}
