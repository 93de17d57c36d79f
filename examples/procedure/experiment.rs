//! The procedure itself: XOR, a skip connection, momentum, and an iterative net beside its layered twin.

use ravine::plot::{self, Panels};
use ravine::tasks::{OFF, ON};
use ravine::{Blueprint, Dataset, GradientDescent, IterativeNet, Layer, Network, Result, Trainee};

use crate::lab::conventions::{INIT, layers, pairs, solver};
use crate::lab::{Lab, Section};

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "1",
        "The learning procedure",
        "Each unit adds up its weighted inputs and squashes the sum. The error at the outputs is sent back through \
         the same weights, and every weight moves a little way downhill. Can that invent the hidden features that \
         XOR needs, and how much does momentum help? The report gives no figures here, so the bands are our own.",
    );
    let xor =
        Dataset::from_pairs(&[([0., 0.], [OFF]), ([0., 1.], [ON]), ([1., 0.], [ON]), ([1., 1.], [OFF])])?;
    let train = |blueprint: &Blueprint, momentum, seed| {
        solver(blueprint, xor.clone(), GradientDescent::new(0.5, momentum)?, seed)
    };

    let (four_hidden, skipping) = (layers(&[2, 4, 1]), layers(&[2, 1, 1]).connect("input", "output"));
    let with_momentum = lab.epochs(|seed| train(&four_hidden, 0.9, seed))?;
    let without = lab.epochs(|seed| train(&four_hidden, 0.0, seed))?;
    section.median("XOR, 2-4-1, α = 0.9: epochs", "", &with_momentum, ..1000.0);
    section.median("XOR, 2-4-1, no momentum: epochs", "", &without, ..);
    section.ratio("Speed-up from momentum", "", [&without, &with_momentum], 3.0..);
    section.failures(
        "XOR with no hidden unit",
        "",
        &lab.epochs(|seed| train(&layers(&[2, 1]), 0.9, seed))?,
        100.0..,
    );
    section.median(
        "XOR, one hidden unit and a skip: epochs",
        "",
        &lab.epochs(|seed| train(&skipping, 0.9, seed))?,
        ..2000.0,
    );
    section.value(
        "An iterative net against its layered twin: largest difference",
        "",
        twins_differ_by(lab.seed)?,
        ..1e-12,
    );

    let mut three = [0.0, 0.5, 0.9]
        .into_iter()
        .map(|momentum| train(&four_hidden, momentum, lab.seed))
        .collect::<Result<Vec<_>>>()?;
    let runs = Trainee::train_all(&mut three).into_iter().collect::<Result<Vec<_>>>()?;
    let net = &three[2].net;
    let inputs = xor.inputs().into_owned();
    let states = Panels::new("XOR, solved", "unit", "case")
        .panel("input", &inputs)
        .panel("hidden", &net.states("hidden", &inputs)?)
        .panel("output", &net.predict_batch(&inputs)?);
    section.show(
        "From the same initial weights, momentum crosses the flat start of XOR much sooner. The hidden units then \
         recode the four cases so that one output unit can separate them.",
        [plot::learning_curves("Learning XOR", ["α = 0", "α = 0.5", "α = 0.9"].into_iter().zip(&runs))?, states.columns(3).activity()?],
    );
    Ok(section)
}

/// Three ticks of an iterative net are a net of three layers that share their weights (§1.4).
fn twins_differ_by(seed: u64) -> Result<f64> {
    let looped = Blueprint::chain([Layer::input("input", 10), Layer::output("units", 10).initial_state(0.0)]);
    let iterative: IterativeNet = IterativeNet::new(&looped.connect("units", "units").init(INIT), 3, seed)?;

    let mut twin: Network =
        Network::new(&layers(&[10; 4]).connect("input", "hidden2").connect("input", "output"), 0)?;
    let ticks = ["hidden1", "hidden2", "output"];
    for tick in ticks {
        twin.set_weights("input", tick, &iterative.weights("input", "units")?.into())?;
        twin.set_biases(tick, iterative.biases("units")?)?;
    }
    for pair in ticks.windows(2) {
        twin.set_weights(pair[0], pair[1], &iterative.weights("units", "units")?.into())?;
    }
    let task = pairs(20, seed)?;
    Ok((iterative.predict_dataset(&task)? - twin.predict_dataset(&task)?).amax())
}
