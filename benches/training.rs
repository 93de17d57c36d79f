//! The time of one training step (forward, backward and a momentum update) in `f32`, through `train`.

mod workloads;

use std::time::{Duration, Instant};

use criterion::Criterion;
use ravine::{SimdLevel, Stop};
use workloads::{CONTINUOUS, WORKLOADS};

fn main() -> ravine::Result<()> {
    println!("SIMD level: {}", SimdLevel::current());
    let mut criterion = (Criterion::default().sample_size(20))
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for workload in WORKLOADS.into_iter().chain([CONTINUOUS]) {
        let (mut net, dataset, mut optimizer) =
            (workload.net::<f32>()?, workload.dataset()?, workload.optimizer()?);
        criterion.bench_function(workload.name, |bencher| {
            bencher.iter_custom(|steps| {
                let start = Instant::now();
                net.train(&dataset, &mut optimizer, Stop::epochs(steps as usize))
                    .expect("the workload trains");
                start.elapsed()
            });
        });
    }
    criterion.final_summary();
    Ok(())
}
