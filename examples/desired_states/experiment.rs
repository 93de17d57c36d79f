//! Sending back what each unit should have done, in place of the gradient.

use ravine::analysis::Summary;
use ravine::plot::Chart;
use ravine::tasks::{OFF, ON, encoder};
use ravine::training::{DesiredStates, Learner};
use ravine::{Dataset, DesiredStatePropagation, GradientDescent, Result};

use crate::lab::conventions::{PATIENCE, layers, pairs, solver};
use crate::lab::{Lab, Section};

/// The gradient, and the two forms of the new rule. All step by fan-in, with α = 0.8.
const RULES: [(&str, Option<DesiredStates>); 3] = [
    ("gradient", None),
    ("printed rule", Some(DesiredStates::Printed)),
    ("slope rule", Some(DesiredStates::Slope)),
];

fn optimizer(form: Option<DesiredStates>, step_size: f64) -> Result<Learner> {
    let learner = match form {
        None => GradientDescent::new(step_size, 0.8)?.into_any(),
        Some(form) => DesiredStatePropagation::new(step_size, 0.8)?.with_form(form).into_any(),
    };
    Ok(learner.with_fan_in_steps())
}

/// The epochs that each of the three rules needs.
fn race(
    lab: &Lab,
    sizes: &[usize],
    step_size: f64,
    task: impl Fn(u64) -> Result<Dataset> + Sync,
) -> Result<[Summary; 3]> {
    let [a, b, c] = RULES.map(|(_, form)| {
        lab.epochs(|seed| solver(&layers(sizes), task(seed)?, optimizer(form, step_size)?, seed))
    });
    Ok([a?, b?, c?])
}

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "6",
        "Back-propagating desired states",
        "A gradient shrinks at every layer that it passes. What if each unit is told instead which state it should have \
         had, on or off, and how much the units above it agree about that? We try the rule as the report prints it, and \
         with the slope of the logistic as one more factor.",
    );
    let [gradient, printed, slope] = race(lab, &[4, 2, 4], 1.0, |_| encoder(4))?;
    section.median("4-2-4 encoder, gradient: epochs", "108", &gradient, 85.0..185.0);
    section.median("4-2-4 encoder, printed rule: epochs", "95", &printed, ..);
    section.failures("4-2-4 encoder, printed rule", "some", &printed, 15.0..=50.0);
    section.median("4-2-4 encoder, slope rule: epochs", "95", &slope, ..);
    section.failures("4-2-4 encoder, slope rule", "some", &slope, 4.0..=35.0);

    let on_pairs = |sizes: &[usize]| race(lab, sizes, 1.0, |seed| pairs(10, seed));
    let (one, wide, two, four) =
        (on_pairs(&[10; 3])?, on_pairs(&[10, 100, 10])?, on_pairs(&[10; 4])?, on_pairs(&[10; 6])?);
    section.median("10 random pairs, gradient: epochs", "100", &one[0], 85.0..140.0);
    section.median("10 random pairs, printed rule: epochs", "219", &one[1], 30.0..60.0);
    section.median("10 random pairs, slope rule: epochs", "219", &one[2], 120.0..215.0);
    section.ratio("Slow-down of the slope rule against the gradient", "2.2", [&one[2], &one[0]], 1.0..);

    let copy = |_| Dataset::from_pairs(&[([0.], [OFF]), ([1.], [ON])]);
    let [gradient, printed, slope] = race(lab, &[1; 12], 1.0, copy)?;
    section.failures("Ten layers of one unit, gradient", "100", &gradient, 100.0..);
    section.median("Ten layers of one unit, printed rule: epochs", "115", &printed, 36.0..62.0);
    section.median("Ten layers of one unit, slope rule: epochs", "115", &slope, 100.0..140.0);
    let [_, printed, slope] = race(lab, &[1; 12], 10.0, copy)?;
    section.failures("The same at ε = 10, printed rule", "", &printed, 40.0..);
    section.median("The same at ε = 10, slope rule: epochs", "32", &slope, ..);
    let quick = slope.values().partition_point(|&epochs| epochs <= 60.0) as f64 / slope.runs() as f64;
    section.value("The same at ε = 10, slope rule: solved within 60 epochs, %", "", 100.0 * quick, 25.0..);

    let mut width = Chart::new("Width, with one hidden layer", "hidden units", "epochs").logarithmic();
    let mut depth = Chart::new("Depth, with 10 units per layer", "hidden layers", "epochs").logarithmic();
    for (rule, (name, form)) in RULES.into_iter().enumerate() {
        section.ratio(
            &format!("Speed-up from 10 to 100 hidden units, {name}"),
            "",
            [&one[rule], &wide[rule]],
            1.0..,
        );
        let (quantity, deeper) =
            (format!("Slow-down from one hidden layer to four, {name}"), [&four[rule], &one[rule]]);
        if form.is_none() {
            section.ratio(&quantity, "3.7", deeper, ..5.5);
        } else {
            section.ratio(&quantity, "", deeper, 6.0..);
        }
        let epochs = |runs: &[Summary; 3]| runs[rule].median().min(PATIENCE as f64);
        width = width.line(name, [(10.0, epochs(&one)), (100.0, epochs(&wide))]);
        depth = depth.line(name, [(1.0, epochs(&one)), (2.0, epochs(&two)), (4.0, epochs(&four))]);
    }
    section.show(
        "Median epochs on 10 random pairs, as in the report's Figure 6-1. A point at 3,000 means that most runs failed. \
         Desired states lose more from depth than the gradient does, unless the layers are a single unit wide.",
        [width.figure()?, depth.figure()?],
    );
    section.differences.push(
        "Neither form of the rule gives all of the report's figures. Only the printed rule beats the gradient on the \
         encoder, but it is also faster on the random pairs, where the report finds it twice as slow. The slope rule \
         fits the pairs and both chains, so the report's formula has probably lost a factor y(1 − y).",
    );
    Ok(section)
}
