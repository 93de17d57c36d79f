//! Applies a model that `train` saved to a CSV file, and writes one row of CSV for each of its rows.

#[path = "tables/form.rs"]
mod form;

use std::path::PathBuf;

use clap::Parser;
use ravine::Error;
use ravine::tabular::{Classifier, Regressor};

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

fn predictions(Options { model, file, form }: Options) -> ravine::Result<Vec<Vec<String>>> {
    let table = form.open(&file)?;
    match Classifier::load(&model) {
        Ok(model) => {
            let header = [as_text(model.target())]
                .into_iter()
                .chain(model.classes().iter().map(|class| format!("p({class})")));
            let mut rows = vec![header.collect()];
            for (label, probabilities) in
                model.predict(&table)?.into_iter().zip(model.probabilities(&table)?.row_iter())
            {
                rows.push(
                    [as_text(label)]
                        .into_iter()
                        .chain(probabilities.iter().map(|p| format!("{p:.6}")))
                        .collect(),
                );
            }
            Ok(rows)
        }
        Err(Error::Format { found, .. }) if found == "Regressor" => {
            let model = Regressor::load(model)?;
            let values = model.predict(&table)?.into_iter().map(|value| value.to_string());
            Ok([as_text(model.target())].into_iter().chain(values).map(|cell| vec![cell]).collect())
        }
        Err(error) => Err(error),
    }
}

fn main() -> ravine::Result<()> {
    let (rows, mut out) =
        (predictions(Options::parse())?, csv::Writer::from_writer(std::io::stdout().lock()));
    let written = rows
        .iter()
        .try_for_each(|row| out.write_record(row))
        .map_err(std::io::Error::from)
        .and_then(|()| out.flush());
    written.map_err(|source| Error::Io { what: "standard output".into(), source })
}
