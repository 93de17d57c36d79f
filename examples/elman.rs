//! Finding structure in time, after Elman (1990): a net that predicts the next word sorts words into classes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Parser;
use ravine::nalgebra::{DMatrix, RowDVector};
use ravine::plot::Chart;
use ravine::{
    Adam, Blueprint, Connection, CrossEntropy, Dataset, Event, IterativeNet, Layer, Schedule, Softmax, Stop,
};

#[derive(Parser)]
struct Options {
    /// A text file of sentences. They are read as one stream of words, with nothing to mark their ends.
    sentences: PathBuf,
    /// Decides the initial weights.
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The folder for the figure.
    #[arg(long, default_value = "target/elman")]
    out: PathBuf,
}

/// The verbs of Elman's grammar. They only label the results.
const VERBS: [&str; 11] =
    ["break", "chase", "eat", "exist", "like", "move", "see", "sleep", "smash", "smell", "think"];
const STREAMS: usize = 32;
const WINDOW: usize = 8;
const EPOCHS: usize = 30;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Options { sentences, seed, out } = Options::parse();
    let text =
        std::fs::read_to_string(&sentences).map_err(|error| format!("{}: {error}", sentences.display()))?;
    let tokens = || text.trim_start_matches('\u{feff}').split_whitespace();
    let words: Vec<&str> = tokens().collect::<BTreeSet<_>>().into_iter().collect();
    let stream: Vec<usize> = tokens().map(|token| words.partition_point(|&word| word < token)).collect();
    if stream.len() < 100 || !(3..=2_000).contains(&words.len()) {
        return Err(format!(
            "expected 100 words or more, 3 to 2,000 of them different; got {} and {}",
            stream.len(),
            words.len()
        )
        .into());
    }

    let one_hot = |word: usize| (0..words.len()).map(|unit| f32::from(unit == word)).collect::<Vec<_>>();
    let events: Vec<_> =
        stream.windows(2).map(|pair| Event::new(one_hot(pair[0])).target(one_hot(pair[1]))).collect();
    let (seen, unseen) = events.split_at(events.len() * 4 / 5);
    // The stream is cut into pieces that run side by side, which fills the processor's vectors.
    let length = seen.len().div_ceil(STREAMS);
    let (training, test) = (
        Dataset::from_sequences(&seen.chunks(length).collect::<Vec<_>>())?,
        Dataset::from_sequences(&[unseen])?,
    );

    // The hidden units get their own last states, as Elman's context units gave them.
    let layers = [
        Layer::input("word", words.len()),
        Layer::hidden("hidden", 50),
        Layer::output("next", words.len()).activation(Softmax),
    ];
    let blueprint = Blueprint::new(layers)
        .connect("word", "hidden")
        .connect("hidden", "hidden")
        .connection(Connection::new("hidden", "next").immediate());
    let mut net = IterativeNet::new(&blueprint, 1, seed)?;
    let schedule = Schedule::Cosine { warm_up: 0, updates: (EPOCHS * length.div_ceil(WINDOW)) as u64 };
    let mut optimizer = Adam::new(0.02)?.with_loss(CrossEntropy).with_decay(0.02)?.with_schedule(schedule)?;
    net.train(training.windows(WINDOW)?, &mut optimizer, Stop::epochs(EPOCHS))?;

    let (predictions, following) = (net.predict_dataset(&test)?, &stream[seen.len() + 1..]);
    let surprise: f32 =
        following.iter().enumerate().map(|(tick, &word)| -predictions[(tick, word)].ln()).sum();
    println!("test cross-entropy: {:.3} nats", surprise / unseen.len() as f32);

    let states = net.dataset_states("hidden", &Dataset::from_sequences(&[&events])?)?.cast::<f64>();
    let mean_state = |word: usize| -> RowDVector<f64> {
        let ticks: Vec<usize> = (0..events.len()).filter(|&tick| stream[tick] == word).collect();
        if ticks.is_empty() { states.row_mean() } else { states.select_rows(&ticks).row_mean() }
    };
    let means = DMatrix::from_rows(&(0..words.len()).map(mean_state).collect::<Vec<_>>());
    let is_verb = |word: usize| VERBS.contains(&words[word]);
    let nearest = |word: usize| {
        let distance = |other: &usize| (means.row(word) - means.row(*other)).norm();
        (0..words.len())
            .filter(|&other| other != word)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
            .unwrap_or(word)
    };
    let alike = (0..words.len()).filter(|&word| is_verb(nearest(word)) == is_verb(word)).count();
    println!("nearest mean state in the same class: {alike} of {} words", words.len());

    let centred =
        DMatrix::from_fn(words.len(), 50, |word, unit| means[(word, unit)] - means.column(unit).mean());
    let places = &centred
        * centred.clone().svd(false, true).v_t.ok_or("no principal components")?.rows(0, 2).transpose();
    let class = |verbs: bool| {
        (0..words.len())
            .filter(move |&word| is_verb(word) == verbs)
            .map(|word| (places[(word, 0)], places[(word, 1)]))
    };
    let chart = Chart::new(
        "Each word's mean hidden state",
        "first principal component",
        "second principal component",
    );
    std::fs::create_dir_all(&out)?;
    chart.dots("nouns", class(false)).dots("verbs", class(true)).figure()?.save(out.join("states.svg"))?;
    println!("The figure is in {}", out.display());
    Ok(())
}
