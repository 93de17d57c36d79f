//! A gated net, from a file that has its inputs and targets by case and tick, and then its parameters.

use std::error::Error;
use std::hint::black_box;

use ravine::nalgebra::DMatrix;
use ravine::{Blueprint, Dataset, GradientDescent, IterativeNet, Layer, Linear, State, Stop};

use crate::CHECKED_STEPS;
use crate::timing::best_time;

/// Prints the microseconds per step, the error after the checked steps, and the microseconds per streamed tick.
pub fn run(file: &str, kind: &str, numbers: &[&str]) -> Result<(), Box<dyn Error>> {
    let numbers = numbers.iter().map(|number| number.parse()).collect::<Result<Vec<usize>, _>>()?;
    let [inputs, units, ticks, cases] = numbers[..].try_into()?;
    let values: Vec<f32> =
        std::fs::read(file)?.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect();
    let (mut rest, rows) = (&values[..], cases * ticks);
    let [given, wanted] = [inputs, 1]
        .map(|width| DMatrix::from_row_slice(rows, width, rest.split_off(..rows * width).expect("cases")));
    let data = Dataset::new(given, wanted)?.stretches(ticks, ticks)?;

    let gated = if kind == "GRU" { Layer::gru } else { Layer::lstm };
    let layers =
        [Layer::input("in", inputs), gated("gated", units), Layer::output("out", 1).activation(Linear)];
    let mut net = IterativeNet::new(&Blueprint::chain(layers), 1, 0)?;
    net.set_parameters(rest)?;
    let mut optimizer = GradientDescent::new(0.01 / rows as f64, 0.9)?;
    net.train(&data, &mut optimizer, Stop::epochs(CHECKED_STEPS))?;
    let (error, mut state, mut output) = (net.error(&data)?, State::default(), [0.0]);
    let step = best_time(|steps| _ = net.train(&data, &mut optimizer, Stop::epochs(steps)).unwrap());
    let tick = best_time(|count| {
        (0..count).for_each(|at| net.tick(&mut state, data.input(at % rows), black_box(&mut output)).unwrap())
    });
    println!("{step} {error} {tick}");
    Ok(())
}
