//! Reading aloud, after Plaut, McClelland, Seidenberg and Patterson (1996): from 105 letter groups to 61 sounds.

use std::collections::HashMap;
use std::path::PathBuf;

use clap::Parser;
use ravine::analysis::Summary;
use ravine::formats::LensExamples;
use ravine::nalgebra::DVector;
use ravine::plot::Chart;
use ravine::{
    Adam, Blueprint, Connection, CrossEntropy, Damage, Dataset, DeltaBarDelta, Init, Integration,
    IterativeNet, Layer, Net, Network, Result, Stop, Sweep, Wiring,
};

#[derive(Parser)]
struct Options {
    /// The words, in Lens format, each named by its spelling and then its pronunciation.
    words: PathBuf,
    /// The nonwords, whose names end in "consistent" or "inconsistent".
    nonwords: PathBuf,
    /// Decides the initial weights, the order of the words and the lesions.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The folder for the figures.
    #[arg(long, default_value = "target/reading")]
    out: PathBuf,
}

const VOWELS: std::ops::Range<usize> = 23..37;

fn read(path: PathBuf) -> Result<Dataset<f32>> {
    LensExamples::open(path)?.cases(&[("input", 105)], &[("output", 61)])
}

fn those(data: &Dataset<f32>, is_chosen: impl Fn(&[&str]) -> bool) -> Result<Dataset<f32>> {
    let chosen =
        (0..data.len()).filter(|&case| is_chosen(&data.name(case).split_whitespace().collect::<Vec<_>>()));
    data.subset(&chosen.collect::<Vec<_>>())
}

/// A response is right if its most active vowel is the target's, and every other unit is on the right side of 0.5.
fn percent_right(net: &Net<f32>, data: &Dataset<f32>) -> Result<f64> {
    let outputs = net.predict_dataset(data)?;
    let is_right = |&case: &usize| {
        let (y, d) = (outputs.row(case).transpose(), data.target(case));
        let vowel = VOWELS.start + y.rows_range(VOWELS).imax();
        d[vowel] > 0.5
            && (0..d.len()).all(|unit| VOWELS.contains(&unit) || (y[unit] > 0.5) == (d[unit] > 0.5))
    };
    Ok(100.0 * (0..data.len()).filter(is_right).count() as f64 / data.len() as f64)
}

/// Spearman's, with tied values sharing their mean rank.
fn rank_correlation(first: &[f64], second: &[f64]) -> f64 {
    let ranks = |values: &[f64]| {
        let sorted = Summary::of(values.iter().copied());
        let rank = |&value: &f64| {
            sorted.values().partition_point(|&v| v < value) + sorted.values().partition_point(|&v| v <= value)
        };
        let ranks = DVector::from_iterator(values.len(), values.iter().map(|value| rank(value) as f64));
        ranks.add_scalar(-ranks.mean()).normalize()
    };
    ranks(first).dot(&ranks(second))
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let Options { words, nonwords, seed, out } = Options::parse();
    let (words, nonwords) = (read(words)?, read(nonwords)?);
    // A spelling with two pronunciations cannot be right both times, so those are trained on but not scored.
    let mut spellings = HashMap::<String, usize>::new();
    (0..words.len()).for_each(|case| {
        *spellings.entry(words.name(case).split_whitespace().take(1).collect()).or_default() += 1
    });
    let scored = those(&words, |name| name.first().is_some_and(|&spelling| spellings[spelling] == 1))?;
    let report = |model: &str, net: &Net<f32>| -> Result<()> {
        println!("{model}: {:.2}% of {} words", percent_right(net, &scored)?, scored.len());
        for kind in ["consistent", "inconsistent"] {
            println!(
                "{model}: {:.1}% regular on {kind} nonwords",
                percent_right(net, &those(&nonwords, |name| name.last() == Some(&kind))?)?
            );
        }
        Ok(())
    };

    let mut net = Network::new(&Blueprint::layered(&[105, 100, 61]).init(Init::Uniform(0.1)), seed)?;
    let mut optimizer = DeltaBarDelta::new(0.001, 0.0)?.with_loss(CrossEntropy);
    net.train(&words, &mut optimizer, Stop::epochs(10))?;
    optimizer.set_momentum(0.9)?;
    net.train(&words, &mut optimizer, Stop::epochs(490))?;
    report("feed-forward", &net)?;

    let [hidden, output] = [Layer::hidden("hidden", 100), Layer::output("output", 61)]
        .map(|layer| layer.integration(Integration::TotalInput));
    let blueprint = (Blueprint::chain([Layer::input("input", 105), hidden, output])
        .connect("output", "hidden"))
    .connection(Connection::new("output", "output").wiring(Wiring::Others))
    .init(Init::Uniform(0.1));
    let mut attractor = IterativeNet::new(&blueprint, 10, seed)?;
    attractor.set_time_step(0.2)?;
    attractor.set_target_ticks(6..=10)?;
    attractor.train(
        words.blocks(100).shuffled(seed),
        &mut Adam::new(0.01)?.with_loss(CrossEntropy),
        Stop::epochs(200),
    )?;
    report("attractor", &attractor)?;

    // A finer time step tells the settling times apart.
    attractor.set_time_step(0.02)?;
    let ticks = (0..scored.len())
        .map(|case| Ok(attractor.settle(scored.input(case), 0.001, 1_000)?.0.map(|ticks| ticks as f64)));
    let ticks = ticks.collect::<Result<Vec<_>>>()?;
    let times: Vec<f64> = ticks.iter().map(|ticks| 0.02 * ticks.unwrap_or(1_001.0)).collect();
    let frequencies: Vec<f64> = (0..scored.len()).map(|case| scored.weight(case).into()).collect();
    println!("attractor: ticks of 0.02 to settle: {:.0}", Summary::of(ticks));
    println!(
        "attractor: rank correlation of frequency with settling time: {:.3}",
        rank_correlation(&frequencies, &times)
    );

    let shares = [0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4];
    let lesion = |&share: &f64, seed| net.damaged(Damage::Cut { from: "input", to: "hidden", share }, seed);
    let after_lesions =
        Sweep::new(shares, 20, seed).run(|share, seed| percent_right(&*lesion(share, seed)?, &scored))?;
    let summaries: Vec<Summary> = after_lesions.into_iter().map(Summary::of).collect();
    shares.iter().zip(&summaries).for_each(|(share, right)| {
        println!("{:2.0}% of the input weights cut, % right: {right:.1}", 100.0 * share)
    });
    let curve = |pick: fn(&Summary) -> f64| {
        shares.iter().map(|share| 100.0 * share).zip(summaries.iter().map(pick)).collect::<Vec<_>>()
    };
    let damage =
        Chart::new("Lesions of the feed-forward net", "% of the input weights cut", "% of words right")
            .line("median", curve(Summary::median))
            .dotted("best of 20", curve(|runs| runs.values()[runs.runs() - 1]))
            .dotted("worst of 20", curve(|runs| runs.values()[0]));

    let mut recovery = Chart::new("Recovery by retraining", "epochs", "% of words right");
    for share in [0.1, 0.2, 0.4] {
        let (mut hurt, mut optimizer, mut points) =
            (lesion(&share, seed)?, Adam::new(0.01)?.with_loss(CrossEntropy), Vec::new());
        for epoch in 0..=30 {
            points.push((f64::from(epoch), percent_right(&hurt, &scored)?));
            hurt.train(words.blocks(100).shuffled(seed), &mut optimizer, Stop::epochs(1))?;
        }
        println!("{:2.0}% cut, after 30 epochs of retraining: {:.1}% right", 100.0 * share, points[30].1);
        recovery = recovery.line(&format!("{:.0}% cut", 100.0 * share), points);
    }
    std::fs::create_dir_all(&out)?;
    damage.figure()?.save(out.join("lesions.svg"))?;
    recovery.figure()?.save(out.join("recovery.svg"))?;
    println!("The figures are in {}", out.display());
    Ok(())
}
