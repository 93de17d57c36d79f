//! Times ravine through its public calls, from a crate of its own.
//!
//! `time-ravine export FOLDER` writes the workloads for the peers and lists them, `time-ravine train|one|batch NAME`
//! prints a time in microseconds, and `time-ravine shapes` prints a table of other shapes and settings.

mod gated;
mod many;
mod shapes;
mod sparse;
mod tables;
#[path = "../../../timing.rs"]
mod timing;
#[path = "../../../workloads.rs"]
mod workloads;

use std::error::Error;
use std::hint::black_box;
use std::path::Path;

use ravine::compute::SimdLevel;
use ravine::formats::OnnxModel;
use ravine::{Net, Optimizer, Stop};
use timing::best_time;
use workloads::{CONTINUOUS, WORKLOADS, uniform};

const CHECKED_STEPS: usize = 20;
const BATCH: usize = 1000;

fn write_values(path: &Path, values: &[f32]) -> std::io::Result<()> {
    std::fs::write(path, values.iter().flat_map(|value| value.to_ne_bytes()).collect::<Vec<_>>())
}

fn export(root: &Path) -> Result<(), Box<dyn Error>> {
    println!("{}", SimdLevel::current());
    for workload in WORKLOADS.into_iter().chain([CONTINUOUS]) {
        let (folder, data) = (root.join(workload.name), workload.dataset::<f32>()?);
        std::fs::create_dir_all(&folder)?;
        let write = |name, values: &[f32]| write_values(&folder.join(name), values);
        write("inputs", data.inputs().transpose().as_slice())?;
        write("targets", data.targets().transpose().as_slice())?;
        write("parameters", &workload.net::<f32>()?.parameters())?;
        write("step_size", &[workload.step_size() as f32])?;
        let sizes: Vec<String> = workload.sizes.iter().map(usize::to_string).collect();
        println!("{} {} {} {}", workload.name, workload.cases, workload.ticks, sizes.join(" "));
    }
    Ok(())
}

fn time_one(net: &Net<f32>, input: &[f32]) {
    println!(
        "{}",
        best_time(|count| (0..count).for_each(|_| _ = black_box(net.predict(black_box(input)).unwrap())))
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let (task, name) = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["export", folder] => return export(Path::new(folder)),
        ["shapes", names @ ..] => return Ok(shapes::print(names)?),
        ["sparse", folder, task, numbers @ ..] => return sparse::run(Path::new(folder), task, numbers),
        ["table", task, effort, seed, training, test] => {
            return tables::run(task, effort, seed.parse()?, training, test);
        }
        ["many", file, numbers @ ..] => return many::run(file, numbers),
        ["gated", file, kind, numbers @ ..] => return gated::run(file, kind, numbers),
        ["source", file] => {
            print!("{}", OnnxModel::open(file)?.network::<f32>()?.to_rust()?);
            return Ok(());
        }
        ["imported", file] => {
            let net = OnnxModel::open(file)?.network()?;
            time_one(&net, &vec![0.5; net.input_count()]);
            return Ok(());
        }
        ["read", file] => return tables::read(file),
        &[task, name] => (task, name),
        _ => return Err("expected a task and a workload".into()),
    };
    let workload = WORKLOADS
        .into_iter()
        .chain([CONTINUOUS])
        .find(|workload| workload.name == name)
        .ok_or("no such workload")?;
    let (mut net, data, mut optimizer) = (workload.net::<f32>()?, workload.dataset()?, workload.optimizer()?);
    match task {
        "train" => {
            net.train(&data, &mut optimizer, Stop::epochs(CHECKED_STEPS))?;
            let error = optimizer.backward(&net, data.cases())?;
            println!(
                "{} {error}",
                best_time(|steps| _ = net.train(&data, &mut optimizer, Stop::epochs(steps)).unwrap())
            );
        }
        "one" => time_one(&net, data.input(0)),
        _ => {
            let inputs = uniform(BATCH, workload.sizes[0], 1);
            let time = best_time(|count| {
                (0..count).for_each(|_| _ = black_box(net.predict_batch(&inputs).unwrap()))
            });
            println!("{}", time / BATCH as f64);
        }
    }
    Ok(())
}
