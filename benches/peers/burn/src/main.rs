//! Prints the microseconds of a training step in burn, and the error after a few steps.

#[path = "../../job.rs"]
mod job;
#[path = "../../../timing.rs"]
mod timing;

use burn::tensor::activation::sigmoid;
use burn::tensor::{Device, Tensor, TensorData};
use job::{CHECKED_STEPS, Job};

fn main() {
    let Job { cases, sizes, step_size, inputs, targets, parameters } = Job::from_arguments();
    let device = Device::flex();
    let tensor = |values, shape: [usize; 2]| Tensor::<2>::from_data(TensorData::new(values, shape), &device);
    let inputs = tensor(inputs, [cases, sizes[0]]).autodiff();
    let targets = tensor(targets, [cases, sizes[sizes.len() - 1]]).autodiff();
    let mut parameters: Vec<_> =
        parameters.into_iter().map(|(values, shape)| tensor(values, shape)).collect();
    let mut velocities: Vec<_> = parameters.iter().map(Tensor::zeros_like).collect();

    let mut step = || -> f32 {
        let variables: Vec<_> = parameters.drain(..).map(|values| values.autodiff().require_grad()).collect();
        let (weights, biases) = variables.split_at(sizes.len() - 1);
        let mut states = inputs.clone();
        for (weights, biases) in weights.iter().zip(biases) {
            states = sigmoid(states.matmul(weights.clone()) + biases.clone());
        }
        let error = (states - targets.clone()).square().sum() * 0.5;
        let mut gradients = error.backward();
        for (variable, velocity) in variables.into_iter().zip(std::mem::take(&mut velocities)) {
            let velocity =
                velocity * 0.9 + variable.grad_remove(&mut gradients).expect("every variable is used");
            parameters.push(variable.inner() - velocity.clone() * step_size);
            velocities.push(velocity);
        }
        error.into_scalar()
    };
    let errors: Vec<f32> = (0..=CHECKED_STEPS).map(|_| step()).collect();
    let time = timing::best_time(|count| (0..count).for_each(|_| _ = step()));
    println!("{time} {}", errors[CHECKED_STEPS]);
}
