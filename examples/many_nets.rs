//! Trains many small nets at once, each on random cases of its own, and prints the time that a step takes.

use std::time::{Duration, Instant};

use clap::Parser;
use ravine::nalgebra::DMatrix;
use ravine::rand::{RngExt, SeedableRng};
use ravine::{Dataset, GradientDescent, Network, Random, Result, Stop, Trainee};

#[derive(Parser)]
struct Options {
    /// The units in each layer, inputs first.
    #[arg(long, value_delimiter = ',', default_value = "3,5,2")]
    sizes: Vec<usize>,
    /// The cases in a step.
    #[arg(long, default_value_t = 8)]
    cases: usize,
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    nets: u32,
}

fn main() -> Result<()> {
    let Options { sizes, cases, nets } = Options::parse();
    let trainee = |seed: u64| {
        let (net, mut random) = (Network::<f32>::layered(&sizes, seed)?, Random::seed_from_u64(seed));
        let mut uniform = |columns| DMatrix::from_fn(cases, columns, |_, _| random.random());
        let data = Dataset::new(uniform(net.input_count()), uniform(net.output_count()))?;
        Ok(Trainee::new(net, data, GradientDescent::new(0.1 / cases as f64, 0.9)?, Stop::epochs(1)))
    };
    let mut trainees = (0..nets.into()).map(trainee).collect::<Result<Vec<_>>>()?;

    // Ever longer runs, until one lasts long enough to time. Each goes on from the last.
    let mut first_error = None;
    for steps in (0..).map(|doublings| 1 << doublings) {
        trainees.iter_mut().for_each(|trainee| trainee.stop = Stop::epochs(steps));
        let start = Instant::now();
        let runs = Trainee::train_all(&mut trainees);
        let took = start.elapsed();
        let error = runs.into_iter().map(|run| Ok(run?.error())).sum::<Result<f64>>()? / f64::from(nets);
        let first_error = *first_error.get_or_insert(error);
        if took > Duration::from_millis(250) {
            println!("mean error: {first_error:.4} at first, and {error:.4} after {} steps", 2 * steps - 1);
            println!(
                "microseconds per net and step: {:.4}",
                1e6 * took.as_secs_f64() / (steps as f64 * f64::from(nets))
            );
            break;
        }
    }
    Ok(())
}
