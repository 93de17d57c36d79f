//! Counts what a Lens file holds: examples and events, or weights. It needs no net.

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use clap::Parser;
use ravine::formats::{LensExamples, LensWeights};

#[derive(Parser)]
struct Options {
    /// A Lens example file or weight file, which may be gzipped.
    file: PathBuf,
}

fn main() -> ExitCode {
    let file = Options::parse().file;
    match (LensExamples::open(&file), LensWeights::open(&file)) {
        (Ok(examples), _) => {
            examples.skipped_scripts().iter().for_each(|line| eprintln!("skipped the script on line {line}"));
            println!("examples: {}\nevents: {}", examples.example_count(), examples.event_count());
        }
        (_, Ok(weights)) => println!("weights: {}", weights.link_count()),
        (Err(as_examples), Err(as_weights)) => {
            eprintln!("error, as examples: {as_examples}\nerror, as weights: {as_weights}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
