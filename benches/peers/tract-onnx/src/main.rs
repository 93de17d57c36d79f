//! Prints the microseconds that tract takes for one case of an ONNX model. It takes the file and the number of inputs.

#[path = "../../../timing.rs"]
mod timing;

use std::hint::black_box;

use tract_onnx::prelude::*;

fn main() -> TractResult<()> {
    let [_, path, inputs] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("expected a file and a number")
    };
    let plan = tract_onnx::onnx().model_for_path(path)?.into_optimized()?.into_runnable()?;
    // The state and the input are made once, which is its quickest way.
    let (mut state, inputs) = (plan.spawn()?, inputs.parse()?);
    let input: TValue = Tensor::from_shape(&[1, inputs], &vec![0.5_f32; inputs])?.into();
    let mut predict = |_| _ = black_box(state.run(tvec![input.clone()]).unwrap());
    println!("{}", timing::best_time(|count| (0..count).for_each(&mut predict)));
    Ok(())
}
