//! Wider and deeper nets, split units, and steps that follow fan-in.

use ravine::plot::Chart;
use ravine::{GradientDescent, Network, Optimizer, Result};

use crate::lab::conventions::{fan_in_steps, fixed_steps, layers, pairs, solver};
use crate::lab::{Lab, Section};

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "4",
        "Width and depth",
        "Do more hidden units make learning faster, and what does each further layer cost? A wide net can copy a \
         narrow one exactly, so it should never need to be slower. The trouble is the step size: a unit with 100 \
         inputs has its total input moved ten times as far by each update as a unit with 10.",
    );
    width_and_depth(lab, &mut section)?;
    split_units(lab, &mut section)?;
    section.differences.extend([
        "531 epochs for the wide net is not a stable figure. With a fixed ε, a run either solves quickly or pins an \
         output near 0 or 1 and stays there. The net is unreliable, not slow.",
        "To keep a split net on its course, the report divides the outgoing steps by n. That is not enough: the steps of \
         the copies' incoming weights and biases must also be multiplied by n.",
    ]);
    Ok(section)
}

fn width_and_depth(lab: &Lab, section: &mut Section) -> Result<()> {
    let time = |sizes: &[usize], count, optimizer: fn() -> Result<GradientDescent>| {
        lab.epochs(|seed| solver(&layers(sizes), pairs(count, seed)?, optimizer()?, seed))
    };

    let narrow = time(&[10, 10, 10], 20, fixed_steps)?;
    let (wide, scaled) = (time(&[10, 100, 10], 20, fixed_steps)?, time(&[10, 100, 10], 20, fan_in_steps)?);
    section.median("10-10-10, 20 pairs: epochs", "212", &narrow, 160.0..260.0);
    section.median("10-100-10, ε = 0.1: epochs", "531", &wide, ..);
    section.failures("10-100-10, ε = 0.1", "", &wide, 10.0..);
    section.median("10-100-10, ε by fan-in: epochs", "121", &scaled, 100.0..160.0);
    section.ratio("Speed-up of that net over 10-10-10", "1.75", [&narrow, &scaled], 1.0..);

    let [one, two, four] = [3, 4, 6].map(|layers| time(&vec![10; layers], 10, fixed_steps));
    let [one, two, four] = [one?, two?, four?];
    section.median("One hidden layer, 10 pairs: epochs", "100", &one, 85.0..140.0);
    section.median("Two hidden layers: epochs", "160", &two, 130.0..210.0);
    section.ratio("Slow-down from the second layer", "1.6", [&two, &one], 1.0..);
    section.median("Four hidden layers: epochs", "373", &four, 320.0..520.0);

    let mut solved = Chart::new("Runs solved, on 20 pairs", "epochs", "% of runs");
    for (name, runs) in [("10 units", &narrow), ("100, ε = 0.1", &wide), ("100, by fan-in", &scaled)] {
        let share = |epochs: f64| {
            (epochs, 100.0 * runs.values().partition_point(|&run| run <= epochs) as f64 / runs.runs() as f64)
        };
        solved = solved.line(name, (0..=200).map(|point| share(3.0 * f64::from(point))));
    }
    let depth = Chart::new("Depth, on 10 pairs", "hidden layers", "epochs")
        .line("ours", [(1.0, one.median()), (2.0, two.median()), (4.0, four.median())])
        .dotted("report", [(1.0, 100.0), (2.0, 160.0), (4.0, 373.0)]);
    section.show(
        "With a fixed ε, a wide net is either quick or stuck. Dividing ε by each unit's fan-in makes it reliable. Each \
         further layer costs time.",
        [solved.figure()?, depth.figure()?],
    );
    Ok(())
}

/// §4.2: a net in which each hidden unit has become ten.
fn split_units(lab: &Lab, section: &mut Section) -> Result<()> {
    let (task, net) = (pairs(20, lab.seed)?, Network::new(&layers(&[10, 10, 10]), lab.seed)?);
    let (split, exact) = fixed_steps()?.split_units(&net, "hidden", 10)?;
    // The largest difference between the two nets' outputs, at the start and after each of 100 epochs.
    let drift = |mut split_optimizer: GradientDescent| -> Result<Vec<f64>> {
        let (mut net, mut split, mut optimizer) = (net.clone(), split.clone(), fixed_steps()?);
        let epoch = |_| {
            let difference = (net.predict_dataset(&task)? - split.predict_dataset(&task)?).amax();
            optimizer.step(&mut net, task.cases())?;
            split_optimizer.step(&mut split, task.cases())?;
            Ok(difference)
        };
        (0..=100).map(epoch).collect()
    };
    let all_rules = drift(exact.clone())?;
    let outgoing_only = drift(fixed_steps()?.with_step_factor("hidden", "output", 0.1)?)?;
    let output_biases_too = drift(exact.with_bias_step_factor("output", 0.1)?)?;
    let largest = |drift: &[f64]| drift.iter().copied().fold(0.0, f64::max);
    section.value("Each hidden unit split in ten: difference in the outputs", "", all_rules[0], ..1e-12);
    section.value("The same over 100 epochs, with every step rescaled", "", largest(&all_rules), ..1e-9);
    section.value(
        "With only the outgoing steps rescaled, as the report has it",
        "",
        largest(&outgoing_only),
        0.01..,
    );
    section.value(
        "With the output biases' steps wrongly divided as well",
        "",
        largest(&output_biases_too),
        0.01..,
    );

    let by_epoch = |drift: Vec<f64>| (0..).map(f64::from).zip(drift);
    let splitting =
        Chart::new("A split net against the whole one", "epoch", "largest difference in an output")
            .line("outgoing steps only", by_epoch(outgoing_only))
            .line("every step rescaled", by_epoch(all_rules));
    section.show(
        "With the right step sizes, the split net follows the whole one to within rounding.",
        [splitting.logarithmic().figure()?],
    );
    Ok(())
}
