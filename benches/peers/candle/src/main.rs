//! Prints the microseconds of a training step in candle, and the error after a few steps.

#[path = "../../job.rs"]
mod job;
#[path = "../../../timing.rs"]
mod timing;

use candle_core::{Device, Result, Tensor, Var};
use job::{CHECKED_STEPS, Job};

fn main() -> Result<()> {
    let Job { cases, sizes, step_size, inputs, targets, parameters } = Job::from_arguments();
    let inputs = Tensor::from_vec(inputs, (cases, sizes[0]), &Device::Cpu)?;
    let targets = Tensor::from_vec(targets, (cases, sizes[sizes.len() - 1]), &Device::Cpu)?;
    let variables = parameters.into_iter().map(|(values, shape)| Var::from_vec(values, &shape, &Device::Cpu));
    let variables = variables.collect::<Result<Vec<_>>>()?;
    let mut velocities =
        variables.iter().map(|variable| variable.zeros_like()).collect::<Result<Vec<_>>>()?;

    let mut step = || -> Result<f32> {
        let (weights, biases) = variables.split_at(sizes.len() - 1);
        let mut states = inputs.clone();
        for (weights, biases) in weights.iter().zip(biases) {
            states = candle_nn::ops::sigmoid(&states.matmul(weights)?.broadcast_add(biases)?)?;
        }
        let error = ((states - &targets)?.sqr()?.sum_all()? * 0.5)?;
        let gradients = error.backward()?;
        for (variable, velocity) in variables.iter().zip(&mut velocities) {
            let gradient = gradients.get(variable).expect("every variable is used");
            *velocity = ((&*velocity * 0.9)? + gradient)?.detach();
            variable.set(&(variable.as_detached_tensor() - (&*velocity * step_size)?)?)?;
        }
        error.to_scalar()
    };
    let errors = (0..=CHECKED_STEPS).map(|_| step()).collect::<Result<Vec<_>>>()?;
    let time = timing::best_time(|count| (0..count).for_each(|_| _ = step().expect("a step")));
    println!("{time} {}", errors[CHECKED_STEPS]);
    Ok(())
}
