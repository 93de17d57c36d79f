//! Applies a model that `train` saved to a CSV file, and writes one row of CSV for each of its rows.

#[path = "tables/form.rs"]
mod form;

use std::io::ErrorKind::BrokenPipe;
use std::path::PathBuf;

use clap::Parser;
use ravine::tabular::{Classifier, Encoder, Regressor, Table};
use ravine::{Error, Result};

#[derive(Parser)]
struct Options {
    /// A saved classifier or regressor.
    model: PathBuf,
    /// A CSV or TSV file with the model's columns.
    file: PathBuf,
    #[command(flatten)]
    form: form::Form,
}

/// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

fn note_unrecognised(encoder: &Encoder, table: &Table) -> Result<()> {
    for (column, cells) in encoder.unrecognised(table)? {
        eprintln!("note: {cells} of the cells in {column:?} hold a category that the model does not know");
    }
    Ok(())
}

/// The likeliest label, and then each class's probability.
fn classify(model: &Classifier, table: &Table) -> Result<Vec<Vec<String>>> {
    note_unrecognised(model.encoder(), table)?;
    let mut header = vec![as_text(model.target())];
    header.extend(model.classes().iter().map(|class| format!("p({class})")));
    let mut rows = vec![header];
    for probabilities in model.probabilities(table)?.transpose().column_iter() {
        let mut row = vec![as_text(&model.classes()[probabilities.imax()])];
        row.extend(probabilities.iter().map(|p| format!("{p:.6}")));
        rows.push(row);
    }
    Ok(rows)
}

fn regress(model: &Regressor, table: &Table) -> Result<Vec<Vec<String>>> {
    note_unrecognised(model.encoder(), table)?;
    let values = model.predict(table)?.into_iter().map(|value| value.to_string());
    Ok([as_text(model.target())].into_iter().chain(values).map(|cell| vec![cell]).collect())
}

fn print(rows: &[Vec<String>]) -> csv::Result<()> {
    let mut out = csv::Writer::from_writer(std::io::stdout().lock());
    rows.iter().try_for_each(|row| out.write_record(row))?;
    Ok(out.flush()?)
}

fn main() -> std::process::ExitCode {
    form::exit_code(predict(Options::parse()))
}

fn predict(Options { model, file, form }: Options) -> Result<()> {
    let table = form.open(&file)?;
    table.notes().iter().for_each(|note| eprintln!("note: {}", form::with_options(note)));
    let rows = match Classifier::load(&model) {
        Err(Error::Format { found, .. }) if found == "Regressor" => {
            regress(&Regressor::load(model)?, &table)?
        }
        classifier => classify(&classifier?, &table)?,
    };
    match print(&rows).map_err(csv::Error::into_kind) {
        // A reader such as `head` may leave early.
        Err(csv::ErrorKind::Io(source)) if source.kind() != BrokenPipe => {
            Err(Error::Io { what: "standard output".into(), source })
        }
        _ => Ok(()),
    }
}
