//! The adding problem (Hochreiter and Schmidhuber, 1997): two of many numbers are marked, and their sum is due at the end.
//!
//! A plain recurrent net forgets the first long before then, and does no better than always answering 1, whose mean
//! squared error is 0.167. Gates can hold on to it.

use clap::Parser;
use ravine::rand::{RngExt, SeedableRng};
use ravine::training::{Generator, Schedule};
use ravine::{Adam, Blueprint, Dataset, Event, IterativeNet, Layer, Linear, Random, Result, Stop};

#[derive(Parser)]
struct Options {
    /// The numbers in a sequence.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(2..))]
    ticks: u16,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Each tick has a number and a mark. One mark falls in each half, and only the last tick has a target.
fn sums(cases: usize, ticks: usize, random: &mut Random) -> Result<Dataset<f32>> {
    let sequence = |_| {
        let numbers: Vec<f32> = (0..ticks).map(|_| random.random()).collect();
        let marked = [random.random_range(0..ticks / 2), random.random_range(ticks / 2..ticks)];
        let event = |tick| {
            let event = Event::new([numbers[tick], f32::from(marked.contains(&tick))]);
            if tick + 1 < ticks { event } else { event.target([numbers[marked[0]] + numbers[marked[1]]]) }
        };
        (0..ticks).map(event).collect::<Vec<_>>()
    };
    Dataset::from_sequences(&(0..cases).map(sequence).collect::<Vec<_>>())
}

fn main() -> Result<()> {
    const UPDATES: usize = 3_000;
    let Options { ticks, seed } = Options::parse();
    let layers =
        [Layer::input("in", 2), Layer::gru("memory", 32), Layer::output("sum", 1).activation(Linear)];
    let mut net = IterativeNet::new(&Blueprint::chain(layers), 1, seed)?;

    let schedule = Schedule::Cosine { warm_up: 50, updates: UPDATES as u64 };
    let mut optimizer = Adam::new(0.01)?.with_clipping(10.0)?.with_schedule(schedule)?;
    let fresh = Generator::new(seed, |random| sums(32, ticks.into(), random));
    net.train(fresh, &mut optimizer, Stop::epochs(UPDATES))?;

    // A net's error is half the sum of the squares.
    let test = sums(1_000, ticks.into(), &mut Random::seed_from_u64(!seed))?;
    println!("test mse: {:.6}", 2.0 * net.error(&test)? / test.len() as f64);
    Ok(())
}
