//! Shapes and settings beside the main workloads, to find cliffs.

use ravine::compute::{SimdLevel, Workspace};
use ravine::nalgebra::DMatrix;
use ravine::*;

use crate::timing::best_time;
use crate::workloads::{WORKLOADS, Workload, uniform};

fn step_time<T: Real>(net: &mut Net<T>, data: &Dataset<T>, optimizer: &mut dyn Optimizer<T>) -> f64 {
    let mut once = || best_time(|steps| _ = net.train(data, optimizer, Stop::epochs(steps)).unwrap());
    once().min(once())
}

fn workload_time<T: Real>(workload: &Workload) -> Result<f64> {
    Ok(step_time::<T>(&mut *workload.net()?, &workload.dataset()?, &mut workload.optimizer()?))
}

fn name_of(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

/// Prints the tables that are named, or else all.
pub fn print(names: &[&str]) -> Result<()> {
    let tables = [precisions, odd_shapes, layouts, sequences, indices, settings, against_nalgebra];
    let named = "precisions odd layouts sequences indices settings nalgebra".split(' ').zip(tables);
    named.filter(|(name, _)| names.is_empty() || names.contains(name)).try_for_each(|(_, table)| table())
}

fn precisions() -> Result<()> {
    println!("| Workload | f32, µs | f64 ÷ f32 | AVX2 ÷ best | Saturated ÷ fresh |\n|---|--:|--:|--:|--:|");
    for workload in &WORKLOADS {
        let (single, double) = (workload_time::<f32>(workload)?, workload_time::<f64>(workload)?);
        let narrower = Workspace::at_level(SimdLevel::Avx2).install(|| workload_time::<f32>(workload))?;
        // Weights so large that most units are saturated, and many states and slopes underflow.
        let mut net = workload.net::<f32>()?;
        net.set_parameters(&net.parameters().iter().map(|weight| weight * 150.0).collect::<Vec<_>>())?;
        let saturated = step_time(
            &mut net,
            &workload.dataset()?,
            &mut GradientDescent::new(1e-12, 0.9)?.with_gain_step(1e-12)?,
        );
        let [double, narrower, saturated] = [double, narrower, saturated].map(|time| time / single);
        println!("| {} | {single:.2} | {double:.2} | {narrower:.2} | {saturated:.2} |", workload.name);
    }
    Ok(())
}

fn odd_shapes() -> Result<()> {
    println!("\n| Net | Cases | µs per step | Multiply-adds per ns |\n|---|--:|--:|--:|");
    let odd: [(&[usize], usize); 14] = [
        (&[1, 1, 1], 1),
        (&[3, 3, 3], 3),
        (&[17, 17, 17], 17),
        (&[33, 33, 33], 33),
        (&[129, 129, 129], 1),
        (&[129, 129, 129], 129),
        (&[129, 129, 129], 100_000),
        (&[33, 17, 3], 100_000),
        (&[129, 33, 1], 10_000),
        (&[300, 1], 10_000),
        (&[3; 12], 1000),
        (&[17; 12], 33),
        (&[2000, 2000, 3], 1),
        (&[513, 2049, 65], 1000),
    ];
    for (sizes, cases) in odd {
        let time = workload_time::<f32>(&Workload { name: "", sizes, cases, ticks: 1 })?;
        let weights: usize = sizes.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let work = (3 * weights - sizes[0] * sizes[1]) * cases;
        println!("| {} | {cases} | {time:.2} | {:.1} |", name_of(sizes), work as f64 / time / 1e3);
    }
    Ok(())
}

fn layouts() -> Result<()> {
    println!("\n| Net | Cases | `predict_batch` ÷ `predict_dataset` |\n|---|--:|--:|");
    let long: [(&[usize], usize); 4] =
        [(&[54, 24, 2], 4096), (&[784, 128, 10], 1000), (&[784, 128, 10], 4096), (&[784, 1024, 10], 4096)];
    for (sizes, cases) in long {
        let workload = Workload { name: "", sizes, cases, ticks: 1 };
        let (net, data) = (workload.net::<f32>()?, workload.dataset()?);
        let inputs = data.inputs().into_owned();
        let by_columns = best_time(|count| (0..count).for_each(|_| _ = net.predict_batch(&inputs).unwrap()));
        let by_rows = best_time(|count| (0..count).for_each(|_| _ = net.predict_dataset(&data).unwrap()));
        println!("| {} | {cases} | {:.2} |", name_of(sizes), by_columns / by_rows);
    }
    Ok(())
}

fn sequences() -> Result<()> {
    println!("\n| Time per tick ÷ that of even lengths | 3 to 40 ticks | A long tail |\n|---|--:|--:|");
    for (hidden, cases) in [(16, 32), (16, 256), (100, 32), (100, 256)] {
        let blueprint = Blueprint::layered(&[10, hidden, 10]).connect("hidden", "hidden");
        let per_tick = |ticks_of: fn(f64) -> f64| {
            let lengths: Vec<usize> =
                uniform::<f64>(cases, 1, 1).iter().map(|&share| ticks_of(share) as usize).collect();
            let event = Event::new([0.3_f32; 10]).target([0.6; 10]);
            let data = Dataset::from_sequences(
                &lengths.iter().map(|&ticks| vec![event.clone(); ticks]).collect::<Vec<_>>(),
            )?;
            let time = step_time(
                &mut IterativeNet::new(&blueprint, 3, 1)?,
                &data,
                &mut GradientDescent::new(1e-6, 0.9)?,
            );
            Ok::<_, Error>(time / lengths.iter().sum::<usize>() as f64)
        };
        // The tail is Pareto's, with a mean of about 15.
        let (spread, tailed) =
            (per_tick(|share| 3.0 + 38.0 * share)?, per_tick(|share| 6.0 / (share + 1e-3).powf(0.67))?);
        let even = per_tick(|_| 20.0)?;
        println!("| 10-{hidden}-10, {cases} sequences | {:.2} | {:.2} |", spread / even, tailed / even);
    }
    Ok(())
}

fn indices() -> Result<()> {
    println!("\n| µs per step with Adam | 1,000 identifiers | 100,000 | Ratio |\n|---|--:|--:|--:|");
    for (units, cases) in [(16, 32), (64, 32), (16, 256), (64, 256)] {
        let time = |size: usize| {
            let mut inputs = uniform::<f32>(200_000, 9, 1);
            inputs
                .column_mut(0)
                .apply(|index| *index = (*index * size as f32).floor().min(size as f32 - 1.0));
            let data = Dataset::new(inputs, uniform(200_000, 1, 2))?;
            let layers = [
                Layer::indices("id", size, 1),
                Layer::hidden("vector", units).activation(Linear),
                Layer::hidden("hidden", 64).activation(Relu),
                Layer::output("out", 1),
            ];
            let blueprint = Blueprint::chain(layers).layer(Layer::input("rest", 8)).connect("rest", "hidden");
            let (mut net, mut adam) = (Network::new(&blueprint, 1)?, Adam::new(0.001)?);
            let blocks = || data.blocks(cases).shuffled(1);
            let epoch = best_time(|epochs| _ = net.train(blocks(), &mut adam, Stop::epochs(epochs)).unwrap());
            Ok::<_, Error>(epoch / data.len().div_ceil(cases) as f64)
        };
        let (few, many) = (time(1_000)?, time(100_000)?);
        println!("| Vectors of {units}, {cases} cases | {few:.1} | {many:.1} | {:.2} |", many / few);
    }
    Ok(())
}

fn settings() -> Result<()> {
    println!("\n| The reading workload with | Time ÷ plain |\n|---|--:|");
    let reading = WORKLOADS.iter().find(|workload| workload.name == "reading").expect("a workload");
    let (plain, dense) = (|| Blueprint::layered(reading.sizes), reading.dataset::<f32>()?);
    let wired = |wiring| {
        let layers = [Layer::input("in", 105), Layer::hidden("mid", 100), Layer::output("out", 61)];
        Blueprint::new(layers).connection(Connection::new("in", "mid").wiring(wiring)).connect("mid", "out")
    };
    let five_on =
        DMatrix::from_fn(3000, 105, |case, unit| f32::from((case * 31 + unit * 8 + case / 7) % 105 < 5));
    let sparse = Dataset::new(five_on, uniform(3000, 61, 3))?;
    let descent = || reading.optimizer::<f32>();
    let variants = [
        ("5 of 105 inputs on", plain(), &sparse, &mut descent()? as &mut dyn Optimizer<f32>),
        ("a skip connection (38% more weights)", plain().connect("input", "output"), &dense, &mut descent()?),
        ("a random mask", wired(Wiring::Random(0.3)), &dense, &mut descent()?),
        ("five groups", wired(Wiring::Groups(5)), &dense, &mut descent()?),
        ("steps by fan-in", plain(), &dense, &mut descent()?.with_fan_in_steps()),
        ("desired states", plain(), &dense, &mut DesiredStatePropagation::new(reading.step_size(), 0.9)?),
    ];
    for (name, blueprint, data, optimizer) in variants {
        let time = step_time(&mut Network::new(&blueprint, 1)?, data, optimizer);
        println!("| {name} | {:.2} |", time / workload_time::<f32>(reading)?);
    }
    Ok(())
}

fn against_nalgebra() -> Result<()> {
    println!(
        "\n| Cases × inputs × outputs | A linear layer's gradient ÷ nalgebra's two products alone |\n|---|--:|"
    );
    for (cases, inputs, outputs) in [
        (20, 10, 10),
        (64, 784, 128),
        (256, 1024, 1024),
        (2048, 2048, 2048),
        (512, 8192, 512),
        (384, 4096, 4096),
    ] {
        let layers = [Layer::input("in", inputs), Layer::output("out", outputs).activation(Linear)];
        let (net, x, d) = (
            Network::<f32>::new(&Blueprint::chain(layers), 1)?,
            uniform(cases, inputs, 1),
            uniform(cases, outputs, 2),
        );
        let (data, mut optimizer) = (Dataset::new(x.clone(), d.clone())?, GradientDescent::new(1e-6, 0.9)?);
        let ours =
            best_time(|count| (0..count).for_each(|_| _ = optimizer.backward(&net, data.cases()).unwrap()));
        let (transposed, w, mut y, mut slopes) =
            (x.transpose(), uniform(inputs, outputs, 3), d.clone(), uniform(inputs, outputs, 3));
        let theirs = best_time(|count| {
            for _ in 0..count {
                y.gemm(1.0, &x, &w, 0.0);
                slopes.gemm(1.0, &transposed, &d, 0.0);
            }
        });
        println!("| {cases} × {inputs} × {outputs} | {:.2} |", ours / theirs);
    }
    Ok(())
}
