//! Nets in which fewer weights have to cooperate: one group of hidden units per output, and a pure memory.

use ravine::nalgebra::DMatrix;
use ravine::plot::Panels;
use ravine::rand::SeedableRng;
use ravine::{Blueprint, Connection, Init, Layer, Network, Random, Result, Threshold, Wiring, tasks};

use crate::lab::conventions::{INIT, fan_in_steps, layers, pairs, solver};
use crate::lab::{Lab, Section};

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "5",
        "Interactions between weights",
        "Learning is slow because each weight's best value depends on all the others. Does it help to give every output \
         its own ten hidden units? And what happens at the extreme, where no two cases share a hidden unit?",
    );
    groups(lab, &mut section)?;
    memory(lab, &mut section)?;
    Ok(section)
}

fn groups(lab: &Lab, section: &mut Section) -> Result<()> {
    let grouped = Blueprint::new([
        Layer::input("input", 10),
        Layer::hidden("hidden", 100),
        Layer::output("output", 10),
    ])
    .connect("input", "hidden")
    .connection(Connection::new("hidden", "output").wiring(Wiring::Groups(10)))
    .init(INIT);
    let time =
        |blueprint: &Blueprint| lab.epochs(|seed| solver(blueprint, pairs(20, seed)?, fan_in_steps()?, seed));
    let (narrow, wide, groups) =
        (time(&layers(&[10, 10, 10]))?, time(&layers(&[10, 100, 10]))?, time(&grouped)?);
    section.median("Table 5-1, 10-10-10: epochs", "212", &narrow, 160.0..260.0);
    section.median("Table 5-1, 10-100-10: epochs", "121", &wide, 100.0..160.0);
    section.median("Table 5-1, 10-10of10-10: epochs", "141", &groups, 125.0..180.0);
    section.ratio("Speed-up of the grouped net over 10-10-10", "1.5", [&narrow, &groups], 1.0..);
    section.ratio("Slow-down of the grouped net against 10-100-10", "1.17", [&groups, &wide], 0.95..);
    let wiring: Network = Network::new(&grouped, lab.seed)?;
    section.show(
        "The grouped net's initial weights to its outputs. Each output hears only its own ten hidden units.",
        [Panels::new("10-10of10-10", "hidden unit", "output")
            .panel("", &wiring.weights("hidden", "output")?)
            .hinton()?],
    );
    Ok(())
}

fn memory(lab: &Lab, section: &mut Section) -> Result<()> {
    // All 1,024 inputs in a random order. The first half is stored, in one pass.
    let all = tasks::random_pairs(1024, 10, &mut Random::seed_from_u64(lab.seed))?;
    let (inputs, wanted) = (all.inputs().into_owned(), all.targets().map(|target: f64| target.round()));
    let mut memory = memory_net(10)?;
    let firing = memory.states("address", &inputs)?;
    let signs = wanted.rows(0, 512).map(|bit| 2.0 * bit - 1.0);
    memory.set_weights("address", "output", &(signs.transpose() * firing.rows(0, 512)))?;
    let recalled = memory.predict_batch(&inputs)?;
    let lone = firing.row_iter().filter(|units| units.sum() == 1.0).count();
    section.value(
        "Memory net: inputs, of 1,024, that fire exactly one unit",
        "",
        lone as f64,
        1024.0..=1024.0,
    );
    section.value(
        "Memory net: wrong bits in 512 stored pairs",
        "",
        (&recalled - wanted).rows(0, 512).abs().sum(),
        ..=0.0,
    );
    section.value(
        "Memory net: bits that turn on for the 512 other inputs",
        "",
        recalled.rows(512, 512).sum(),
        ..=0.0,
    );

    let small = memory_net(3)?;
    let addresses = DMatrix::from_fn(8, 3, |address, bit| (address >> bit & 1) as f64);
    let memory_panels = Panels::new("A memory net for 3 bits", "unit", "case")
        .panel("input", &addresses)
        .panel("hidden", &small.states("address", &addresses)?);
    section.show(
        "Each input fires a hidden unit of its own. So one pass stores any pairs, and says nothing about any others.",
        [memory_panels.activity()?],
    );
    Ok(())
}

/// A net with one threshold unit for each possible input, and nothing stored yet.
fn memory_net(bits: usize) -> Result<Network> {
    let layers = [
        Layer::input("input", bits),
        Layer::hidden("address", 1 << bits).activation(Threshold),
        Layer::output("output", bits).activation(Threshold),
    ];
    let mut net = Network::new(&Blueprint::chain(layers).init(Init::Uniform(0.0)), 0)?;
    let matches =
        DMatrix::from_fn(1 << bits, bits, |address, bit| if address >> bit & 1 == 1 { 1.0 } else { -1.0 });
    net.set_weights("input", "address", &matches)?;
    net.set_biases(
        "address",
        &(0..1_u32 << bits).map(|address| 0.5 - f64::from(address.count_ones())).collect::<Vec<_>>(),
    )?;
    Ok(net)
}
