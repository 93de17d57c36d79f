//! Counts the examples and events in a Lens file. It needs no net.

use std::path::PathBuf;

use anstream::println;
use clap::Parser;
use ravine::formats::LensExamples;

#[derive(Parser)]
struct Options {
    /// A Lens example file, which may be gzipped.
    file: PathBuf,
}

fn main() -> ravine::Result<()> {
    let examples = LensExamples::open(Options::parse().file)?;
    examples.skipped_scripts().iter().for_each(|line| eprintln!("skipped the script on line {line}"));
    println!("examples: {}\nevents: {}", examples.example_count(), examples.event_count());
    Ok(())
}
