//! Runs an ONNX model on the rows of a CSV file, and prints each row's outputs.
//!
//! For a recurrent model the rows are the ticks of one sequence, unless each holds a whole one as the model takes it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use ravine::State;
use ravine::formats::OnnxModel;
use ravine::tabular::{Csv, Table};

#[derive(Parser)]
struct Options {
    model: PathBuf,
    /// A column of numbers for each input, with or without a header.
    inputs: PathBuf,
    /// Whether the first line is a header. One of numbers is taken for data, unless it is pandas's 0, 1, 2 and so on.
    #[arg(long)]
    header: Option<bool>,
}

fn read(path: &Path, header: Option<bool>) -> ravine::Result<Table> {
    let stated = |header| Csv::default().header(header).open(path);
    let table = header.map_or_else(|| Table::open(path), stated)?;
    let first: Vec<_> = table.columns().iter().map(|column| column.name().parse::<f64>()).collect();
    match (header, first.iter().all(Result::is_ok), first[0] == Ok(0.0)) {
        (None, true, false) => return stated(false),
        (None, true, true) => {
            eprintln!("note: the first line was taken for a header; --header false says that it is not")
        }
        _ => {}
    }
    Ok(table)
}

fn run(Options { model, inputs, header }: Options) -> Result<(), Box<dyn std::error::Error>> {
    let (model, table) = (OnnxModel::open(model)?, read(&inputs, header)?);
    table.notes().iter().for_each(|note| eprintln!("note: {note}"));
    let columns = table.columns().iter().map(|column| column.numbers()).collect::<Result<Vec<_>, _>>()?;
    let row = |row: usize| -> Vec<f32> {
        columns.iter().map(|column| column[row].map_or(f32::NAN, |value| value as f32)).collect()
    };
    let rows = (0..columns[0].len()).map(row);
    let in_row = |number: usize, error| format!("row {}: {error}", number + 1);

    let mut answers = Vec::new();
    if model.is_recurrent() {
        let (net, mut state) = (model.iterative_net()?, State::default());
        for (number, row) in rows.enumerate() {
            let answer = if row.len() == net.input_count() && model.ticks() != Some(1) {
                let mut outputs = vec![0.0; net.output_count()];
                net.tick(&mut state, &row, &mut outputs).map(|()| outputs)
            } else {
                model.run_sequence(&net, &row)
            };
            answers.push(answer.map_err(|error| in_row(number, error))?);
        }
    } else {
        let net = model.network()?;
        for (number, row) in rows.enumerate() {
            answers.push(net.predict(&row).map_err(|error| in_row(number, error))?);
        }
    }

    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for answer in answers {
        writeln!(out, "{}", answer.iter().map(f32::to_string).collect::<Vec<_>>().join(","))?;
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    run(Options::parse())
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
