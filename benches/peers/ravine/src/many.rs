//! Many nets at once, from a file that has each one's step size, momentum, inputs, targets and parameters.

use std::error::Error;

use ravine::nalgebra::DMatrix;
use ravine::{Dataset, GradientDescent, Network, Stop, Trainee};

use crate::CHECKED_STEPS;
use crate::timing::best_time;

/// The steps in one call, which is about what an experiment's run takes.
const STEPS: usize = 2000;

/// Prints the microseconds per net and step, together and one by one, and the error of all after the checked steps.
pub fn run(file: &str, numbers: &[&str]) -> Result<(), Box<dyn Error>> {
    let numbers = numbers.iter().map(|number| number.parse()).collect::<Result<Vec<usize>, _>>()?;
    let (&cases, sizes) = numbers.split_first().ok_or("no sizes")?;
    let values: Vec<f32> =
        std::fs::read(file)?.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect();
    let (mut rest, mut all) = (&values[..], Vec::new());
    while !rest.is_empty() {
        let (mut net, mut take) =
            (Network::layered(sizes, 0)?, |len| rest.split_off(..len).expect("whole nets"));
        let (rule, [inputs, targets]) = (
            take(2),
            [net.input_count(), net.output_count()]
                .map(|width| DMatrix::from_row_slice(cases, width, take(cases * width))),
        );
        let parameters = take(net.parameter_count());
        net.set_parameters(parameters)?;
        let optimizer = GradientDescent::new(rule[0].into(), rule[1].into())?;
        all.push(Trainee::new(net, Dataset::new(inputs, targets)?, optimizer, Stop::epochs(CHECKED_STEPS)));
    }
    Trainee::train_all(&mut all);
    let error = all.iter().map(|own| own.net.error(&own.cases)).sum::<Result<f64, _>>()?;
    all.iter_mut().for_each(|own| own.stop = Stop::epochs(STEPS));
    let together = best_time(|count| {
        (0..count).for_each(|_| assert!(Trainee::train_all(&mut all).iter().all(Result::is_ok)))
    });
    let (nets, Trainee { net, cases, optimizer, .. }) = (all.len(), &mut all[0]);
    let alone = best_time(|steps| _ = net.train(&*cases, optimizer, Stop::epochs(steps)).unwrap());
    println!("{} {alone} {error}", together / (STEPS * nets) as f64);
    Ok(())
}
