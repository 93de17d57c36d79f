//! The time of one training step (forward, backward and a momentum update) in `f32`, through `train`.

mod timing;
mod workloads;

use ravine::Stop;
use ravine::compute::SimdLevel;
use timing::best_time;
use workloads::{CONTINUOUS, WORKLOADS};

fn main() -> ravine::Result<()> {
    println!("SIMD level: {}", SimdLevel::current());
    for workload in WORKLOADS.into_iter().chain([CONTINUOUS]) {
        let (mut net, dataset, mut optimizer) =
            (workload.net::<f32>()?, workload.dataset()?, workload.optimizer()?);
        let train = |steps| {
            _ = net.train(&dataset, &mut optimizer, Stop::epochs(steps)).expect("the workload trains")
        };
        println!("{:<10} {:>10.3} µs", workload.name, best_time(train));
    }
    Ok(())
}
