//! Runs an ONNX model on the rows of a CSV file, and prints each row's outputs.
//!
//! For a recurrent model the rows are the ticks of one sequence, unless each holds a whole one, tick after tick.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use ravine::State;
use ravine::formats::OnnxModel;
use ravine::tabular::Table;

#[derive(Parser)]
struct Options {
    model: PathBuf,
    /// A column of numbers for each input, with or without a header.
    inputs: PathBuf,
}

fn run(Options { model, inputs }: Options) -> Result<(), Box<dyn std::error::Error>> {
    let (model, table) = (OnnxModel::open(model)?, Table::open(inputs)?);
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
            if row.len() > net.input_count() {
                state.reset();
            }
            let mut outputs = vec![0.0; row.len().div_ceil(net.input_count()) * net.output_count()];
            for (input, output) in row.chunks(net.input_count()).zip(outputs.chunks_mut(net.output_count())) {
                net.tick(&mut state, input, output).map_err(|error| in_row(number, error))?;
            }
            answers.push(outputs.split_off(if model.answers_every_tick() {
                0
            } else {
                outputs.len() - net.output_count()
            }));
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
