//! Telling rising from level tracks in noisy spectrograms.

use ravine::analysis::{Summary, accuracy};
use ravine::nalgebra::{DMatrix, DMatrixView};
use ravine::plot::{Figure, Panels};
use ravine::rand::SeedableRng;
use ravine::tasks::{Track, riser_probability, spectrograms};
use ravine::training::{Generator, Schedule, Source};
use ravine::{
    Adam, Blueprint, CrossEntropy, Dataset, GradientDescent, Layer, Network, Random, Relu, Result, Softmax,
    Stop,
};

use crate::lab::conventions::layers;
use crate::lab::{Lab, Section};

/// A gentle start for `warm_up` epochs, and then ε = 0.07 with `momentum` up to `epochs`.
fn train(mut cases: impl Source, warm_up: usize, momentum: f64, epochs: usize, seed: u64) -> Result<Network> {
    let mut net = Network::new(&layers(&[54, 24, 2]), seed)?;
    let mut optimizer = GradientDescent::new(0.005, 0.5)?.with_decay(1e-5)?;
    net.train(&mut cases, &mut optimizer, Stop::epochs(warm_up))?;
    optimizer.set_step_size(0.07)?;
    optimizer.set_momentum(momentum)?;
    net.train(&mut cases, &mut optimizer, Stop::epochs(epochs - warm_up))?;
    Ok(net)
}

/// The accuracy of today's methods: centred inputs, more units, rectifiers, cross-entropy and Adam.
fn modern(seed: u64) -> Result<f64> {
    const UPDATES: u64 = 30_000;
    let centred = |count, seed| -> Result<Dataset<f32>> {
        let cases = spectrograms::<f32>(count, &mut Random::seed_from_u64(seed))?;
        Dataset::new(cases.inputs().map(|energy| (energy - 0.14) / 0.13), cases.targets().map(f32::round))
    };
    let hidden = |name, size| Layer::hidden(name, size).activation(Relu);
    let layers = [
        Layer::input("input", 54),
        hidden("first", 128),
        hidden("second", 32),
        Layer::output("output", 2).activation(Softmax),
    ];
    let mut net = Network::new(&Blueprint::chain(layers), seed)?;
    let schedule = Schedule::Cosine { warm_up: 500, updates: UPDATES };
    let mut optimizer = Adam::new(0.005)?.with_loss(CrossEntropy).with_decay(0.1)?.with_schedule(schedule)?;
    // Making a case costs more than learning from it, so each is used six times.
    net.train(centred(640_000, seed)?.blocks(128), &mut optimizer, Stop::epochs(6))?;
    accuracy(&net, &centred(100_000, !seed)?)
}

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "2",
        "Discriminating noisy signals",
        "A toy spectrogram has 6 frequencies and 9 times. It holds a short track that either rises to its frequency \
         or starts there, at any time and any frequency, under heavy noise. Can a 54-24-2 net learn to tell the two \
         apart from fresh examples, and how close does it come to the best that is possible?",
    );
    let test = spectrograms(20_000, &mut Random::seed_from_u64(lab.seed))?;
    let percent = |nets: &[Network]| -> Result<Summary> {
        Ok(Summary::of(nets.iter().map(|net| Ok(100.0 * accuracy(net, &test)?)).collect::<Result<Vec<_>>>()?))
    };
    let fresh = |seed| Generator::new(seed, |random| spectrograms(25, random));
    let five_runs =
        |warm_up, momentum| lab.repeat(5, |seed| train(fresh(seed), warm_up, momentum, 10_000, seed));

    limits(lab, &mut section)?;
    section.median(
        "Stated schedule (α = 0.99), 1 warm-up block: accuracy, %",
        "97.8",
        &percent(&five_runs(1, 0.99)?)?,
        ..,
    );
    section.median(
        "Stated schedule, 25 warm-up blocks: accuracy, %",
        "97.8",
        &percent(&five_runs(25, 0.99)?)?,
        ..90.0,
    );
    let nets = five_runs(25, 0.9)?;
    let working = percent(&nets)?;
    section.median("Working schedule (α = 0.9): accuracy, %", "97.8", &working, 94.0..96.5);
    section.value("Working schedule: worst of the five runs, %", "", working.values()[0], 91.0..);
    let longer = lab.repeat(2, |seed| train(fresh(seed), 25, 0.9, 100_000, seed))?;
    section.median("Working schedule, ten times as long: accuracy, %", "", &percent(&longer)?, 95.0..);

    let today = Summary::of(lab.repeat(2, modern)?.into_iter().map(|share| 100.0 * share));
    section.median("A modern 54-128-32-2 net: accuracy, %", "97.8", &today, 97.8..);

    // An epoch is now 40 blocks, so these are again 10,000 updates.
    let (memorisers, recall): (Vec<_>, Vec<_>) = (lab.repeat(5, |seed| {
        let fixed = spectrograms(1_000, &mut Random::seed_from_u64(seed))?;
        let net = train(fixed.blocks(25), 1, 0.9, 250, seed)?;
        Ok((net.clone(), 100.0 * accuracy(&net, &fixed)?))
    })?)
    .into_iter()
    .unzip();
    section.median("1,000 fixed cases: accuracy on them, %", "", &Summary::of(recall), 94.0..);
    section.median("1,000 fixed cases: accuracy on fresh ones, %", "", &percent(&memorisers)?, ..91.0);

    let habits = nets.iter().map(|net| habits(net, &test)).collect::<Result<Vec<_>>>()?;
    let habit = |index: usize| Summary::of(habits.iter().map(|habits| habits[index]));
    section.median("Hidden states below 0.1, %", "most", &habit(0), 70.0..);
    section.median("Accuracy when the two outputs differ by more than 0.6, %", "", &habit(1), 97.5..);
    section.median("Accuracy when they differ by less, %", "", &habit(2), ..88.0);

    section.show(
        "Three risers and three level tracks, clean and with the noise that the net sees.",
        [samples(lab.seed)?],
    );
    section.show("Most hidden units are quiet on any one case.", [activities(&nets[0], &test)?]);
    section.show(
        "The weights into each hidden unit, as a filter on the spectrogram. Those that excite the riser output come \
         first, and favour diagonals. The others favour level stretches. Each covers a few onsets and frequencies.",
        [filters(&nets[0])?],
    );
    section.differences.extend([
        "The report's 97.8% does not come out of its stated schedule. With α = 0.99 the steps are so large that most \
         hidden units saturate and stop responding. With α = 0.9 the same net reaches about 95%, and ten times the \
         training adds one or two points. The report does not give the number of hidden units; we use 24. A wider net with \
         today's methods does pass 97.8%.",
        "The report estimates that noise makes about 1.2% of the risers look level. By the noise that it states, the \
         share is 0.9%.",
    ]);
    section.last_word = format!("test accuracy: {:.4}", accuracy(&nets[0], &test)?);
    Ok(section)
}

/// What no net can beat.
fn limits(lab: &Lab, section: &mut Section) -> Result<()> {
    let counts = lab.repeat(20, |seed| {
        let (random, mut counts) = (&mut Random::seed_from_u64(seed), [0.0; 3]);
        for _ in 0..25_000 {
            let track = Track::random(random);
            let (noisy, [first, second, (frequency, _), ..]) = (track.noisy(random), track.cells());
            let looks_level =
                noisy[first] + noisy[second] < noisy[(frequency, first.1)] + noisy[(frequency, second.1)];
            counts[0] += f64::from((riser_probability(&noisy) > 0.5) == track.is_riser());
            counts[1] += f64::from(track.is_riser());
            counts[2] += f64::from(looks_level);
        }
        Ok(counts)
    })?;
    let [right, risers, misleading] =
        [0, 1, 2].map(|index| counts.iter().map(|counts| counts[index]).sum::<f64>());
    section.value("Bayes's rule, on 500,000 cases: accuracy, %", "", right / 5_000.0, 98.5..98.75);
    section.value("Risers that the noise makes look level, %", "1.2", 100.0 * misleading / risers, 0.8..1.0);
    Ok(())
}

/// The percentage of quiet hidden states, and the accuracy of confident and of hesitant answers.
fn habits(net: &Network, test: &Dataset) -> Result<[f64; 3]> {
    let (hidden, outputs) = (net.states("hidden", &test.inputs())?, net.predict_dataset(test)?);
    let accuracy_if = |confident: bool| {
        let is_chosen = |&case: &usize| ((outputs[(case, 0)] - outputs[(case, 1)]).abs() > 0.6) == confident;
        accuracy(net, &test.subset(&(0..test.len()).filter(is_chosen).collect::<Vec<_>>())?)
    };
    Ok([hidden.map(|state| f64::from(state < 0.1)).mean(), accuracy_if(true)?, accuracy_if(false)?]
        .map(|share| 100.0 * share))
}

const FREQUENCY: &str = "frequency, falling";

/// 54 values as a picture, with the high frequencies on top.
fn picture(values: &[f64]) -> DMatrix<f64> {
    let cells = DMatrixView::from_slice(values, 6, 9);
    DMatrix::from_fn(6, 9, |row, time| cells[(5 - row, time)])
}

fn samples(seed: u64) -> Result<Figure> {
    let random = &mut Random::seed_from_u64(seed);
    let mut panels = Panels::new("Spectrograms", "time", FREQUENCY).columns(4);
    for (name, riser) in [("riser", true), ("level", false)].repeat(3) {
        let track = std::iter::repeat_with(|| Track::random(random))
            .find(|track| track.is_riser() == riser)
            .expect("endless");
        panels = panels
            .panel(&format!("{name}, clean"), &picture(track.clean().as_slice()))
            .panel(&format!("{name}, noisy"), &picture(track.noisy(random).as_slice()));
    }
    panels.activity()
}

fn activities(net: &Network, test: &Dataset) -> Result<Figure> {
    let mut panels =
        Panels::new("The three layers on four cases", "time, or unit", "frequency, or unit").columns(3);
    for case in 0..4 {
        let input = DMatrix::from_row_slice(1, 54, test.input(case));
        panels = panels
            .panel(
                if test.target(case)[0] > 0.5 { "input: a riser" } else { "input: level" },
                &picture(test.input(case)),
            )
            .panel("hidden", &DMatrix::from_column_slice(4, 6, net.states("hidden", &input)?.as_slice()))
            .panel("output: riser, level", &net.predict_batch(&input)?);
    }
    panels.activity()
}

fn filters(net: &Network) -> Result<Figure> {
    let to_riser = net.unit("output", 0)?.incoming("hidden")?;
    let mut units: Vec<usize> = (0..to_riser.len()).collect();
    units.sort_by(|&a, &b| to_riser[b].total_cmp(&to_riser[a]));
    let mut panels =
        Panels::new("Hidden filters, named by their weight to the riser output", "time", FREQUENCY)
            .columns(6);
    for unit in units {
        panels = panels.panel(
            &format!("{:+.1}", to_riser[unit]),
            &picture(&net.unit("hidden", unit)?.incoming("input")?),
        );
    }
    panels.hinton()
}
