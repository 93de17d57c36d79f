//! Reading aloud, after Plaut, McClelland, Seidenberg and Patterson (1996): from 105 letter groups to 61 sounds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anstream::println;
use clap::Parser;
use ravine::analysis::{Responses, Summary};
use ravine::formats::LensExamples;
use ravine::nalgebra::DVector;
use ravine::plot::{Chart, Figure};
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
    /// The folder for the figures and the reaction times.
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

/// A spelling with two pronunciations cannot be right both times, so those are trained on but not scored.
fn without_homographs(words: &Dataset<f32>) -> Result<Dataset<f32>> {
    let mut counts = HashMap::<String, usize>::new();
    for case in 0..words.len() {
        *counts.entry(words.name(case).split_whitespace().take(1).collect()).or_default() += 1;
    }
    those(words, |name| name.first().is_some_and(|&spelling| counts[spelling] == 1))
}

fn report(model: &str, net: &Net<f32>, words: &Dataset<f32>, nonwords: &Dataset<f32>) -> Result<()> {
    println!("{model}: {:.2}% of {} words", percent_right(net, words)?, words.len());
    for kind in ["consistent", "inconsistent"] {
        let regular = percent_right(net, &those(nonwords, |name| name.last() == Some(&kind))?)?;
        println!("{model}: {regular:.1}% regular on {kind} nonwords");
    }
    Ok(())
}

fn train_feed_forward(words: &Dataset<f32>, seed: u64) -> Result<Network<f32>> {
    let mut net = Network::new(&Blueprint::layered(&[105, 100, 61]).init(Init::Uniform(0.1)), seed)?;
    let mut optimizer = DeltaBarDelta::new(0.001, 0.0)?.with_loss(CrossEntropy);
    net.train(words, &mut optimizer, Stop::epochs(10))?;
    optimizer.set_momentum(0.9)?;
    net.train(words, &mut optimizer, Stop::epochs(490))?;
    Ok(net)
}

/// The sounds feed each other and the hidden units, and settle over 2 units of time. The second one is scored.
fn train_attractor(words: &Dataset<f32>, seed: u64) -> Result<IterativeNet<f32>> {
    let [hidden, output] = [Layer::hidden("hidden", 100), Layer::output("output", 61)]
        .map(|layer| layer.integration(Integration::TotalInput));
    let blueprint = Blueprint::chain([Layer::input("input", 105), hidden, output])
        .connect("output", "hidden")
        .connection(Connection::new("output", "output").wiring(Wiring::Others))
        .init(Init::Uniform(0.1));
    let mut net = IterativeNet::new(&blueprint, 10, seed)?;
    net.set_time_step(0.2)?;
    net.set_target_ticks(6..=10)?;
    let mut optimizer = Adam::new(0.01)?.with_loss(CrossEntropy);
    net.train(words.blocks(100).shuffled(seed), &mut optimizer, Stop::epochs(200))?;
    Ok(net)
}

/// People read frequent words sooner. Does the net? A word is read once every sound is within 0.3 of its target.
fn report_reaction_times(mut attractor: IterativeNet<f32>, words: &Dataset<f32>, out: &Path) -> Result<()> {
    // A finer time step tells the times apart.
    attractor.set_time_step(0.02)?;
    let timed = words.clone().with_ticks(200)?.with_least_ticks(1)?;
    let responses = Responses::of(&attractor, &CrossEntropy, &timed, 0.3)?;
    let ticks = || responses.each().iter().map(|word| word.reaction_time.map(|ticks| ticks as f64));
    let (frequencies, times): (Vec<f64>, Vec<f64>) = responses
        .each()
        .iter()
        .zip(ticks())
        .filter_map(|(word, ticks)| Some((word.frequency, ticks?)))
        .unzip();
    println!(
        "attractor: {:.2}% meet the criterion, in ticks of 0.02: {:.0}",
        100.0 * responses.accuracy(),
        Summary::of(ticks())
    );
    println!(
        "attractor: rank correlation of frequency with reaction time: {:.3}",
        rank_correlation(&frequencies, &times)
    );
    responses.save_csv(out.join("reaction_times.csv"))
}

fn lesioned(net: &Network<f32>, share: f64, seed: u64) -> Result<Network<f32>> {
    net.damaged(Damage::Cut { from: "input", to: "hidden", share }, seed)
}

fn lesions(net: &Network<f32>, scored: &Dataset<f32>, seed: u64) -> Result<Figure> {
    let shares = [0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4];
    let trial = |&share: &f64, seed| percent_right(&*lesioned(net, share, seed)?, scored);
    let summaries: Vec<Summary> =
        Sweep::new(shares, 20, seed).run(trial)?.into_iter().map(Summary::of).collect();
    let percents = shares.map(|share| 100.0 * share);
    for (percent, right) in percents.iter().zip(&summaries) {
        println!("{percent:2.0}% of the input weights cut, % right: {right:.1}");
    }
    let curve = |pick: fn(&Summary) -> f64| percents.into_iter().zip(summaries.iter().map(pick));
    Chart::new("Lesions of the feed-forward net", "% of the input weights cut", "% of words right")
        .line("median", curve(Summary::median))
        .dotted("best of 20", curve(|runs| runs.values()[runs.runs() - 1]))
        .dotted("worst of 20", curve(|runs| runs.values()[0]))
        .figure()
}

fn recovery(net: &Network<f32>, words: &Dataset<f32>, scored: &Dataset<f32>, seed: u64) -> Result<Figure> {
    let mut chart = Chart::new("Recovery by retraining", "epochs", "% of words right");
    for share in [0.1, 0.2, 0.4] {
        let (mut hurt, mut points) = (lesioned(net, share, seed)?, Vec::new());
        let mut optimizer = Adam::new(0.01)?.with_loss(CrossEntropy);
        for epoch in 0..=30 {
            points.push((f64::from(epoch), percent_right(&hurt, scored)?));
            hurt.train(words.blocks(100).shuffled(seed), &mut optimizer, Stop::epochs(1))?;
        }
        println!("{:2.0}% cut, after 30 epochs of retraining: {:.1}% right", 100.0 * share, points[30].1);
        chart = chart.line(&format!("{:.0}% cut", 100.0 * share), points);
    }
    chart.figure()
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let Options { words, nonwords, seed, out } = Options::parse();
    let (words, nonwords) = (read(words)?, read(nonwords)?);
    let scored = without_homographs(&words)?;
    std::fs::create_dir_all(&out).map_err(|error| format!("{}: {error}", out.display()))?;

    let net = train_feed_forward(&words, seed)?;
    report("feed-forward", &net, &scored, &nonwords)?;
    let attractor = train_attractor(&words, seed)?;
    report("attractor", &attractor, &scored, &nonwords)?;
    report_reaction_times(attractor, &scored, &out)?;

    lesions(&net, &scored, seed)?.save(out.join("lesions.svg"))?;
    recovery(&net, &words, &scored, seed)?.save(out.join("recovery.svg"))?;
    println!("The figures are in {}", out.display());
    Ok(())
}
