//! Finding structure in time, after Elman (1990): a net that predicts the next word sorts words into classes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anstream::println;
use clap::Parser;
use ravine::nalgebra::{DMatrix, RowDVector};
use ravine::plot::{Chart, Figure};
use ravine::training::Schedule;
use ravine::{Adam, Blueprint, Connection, CrossEntropy, Dataset, Event, IterativeNet, Layer, Softmax, Stop};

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

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The different words in order, and the text as their numbers.
fn read(path: &Path) -> Result<(Vec<String>, Vec<usize>)> {
    let text = std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let tokens = || text.trim_start_matches('\u{feff}').split_whitespace();
    let words: Vec<&str> = tokens().collect::<BTreeSet<_>>().into_iter().collect();
    let stream: Vec<usize> = tokens().map(|token| words.partition_point(|&word| word < token)).collect();
    if stream.len() < 100 || !(3..=2_000).contains(&words.len()) {
        let got = format!("got {} and {}", stream.len(), words.len());
        return Err(format!("expected 100 words or more, 3 to 2,000 of them different; {got}").into());
    }
    Ok((words.into_iter().map(String::from).collect(), stream))
}

fn train(words: usize, events: &[Event<f32>], seed: u64) -> Result<IterativeNet<f32>> {
    // The hidden units get their own last states, as Elman's context units gave them.
    let layers = [
        Layer::input("word", words),
        Layer::hidden("hidden", 50),
        Layer::output("next", words).activation(Softmax),
    ];
    let blueprint = Blueprint::new(layers)
        .connect("word", "hidden")
        .connect("hidden", "hidden")
        .connection(Connection::new("hidden", "next").immediate());
    let mut net = IterativeNet::new(&blueprint, 1, seed)?;

    // The stream is cut into pieces that run side by side, which fills the processor's vectors.
    let length = events.len().div_ceil(STREAMS);
    let pieces = Dataset::from_sequences(&events.chunks(length).collect::<Vec<_>>())?;
    let schedule = Schedule::Cosine { warm_up: 0, updates: (EPOCHS * length.div_ceil(WINDOW)) as u64 };
    let mut optimizer = Adam::new(0.02)?.with_loss(CrossEntropy).with_decay(0.02)?.with_schedule(schedule)?;
    net.train(pieces.windows(WINDOW)?, &mut optimizer, Stop::epochs(EPOCHS))?;
    Ok(net)
}

/// For each word, the mean of the rows of `states` at which it was the input.
fn mean_states(words: usize, stream: &[usize], states: &DMatrix<f64>) -> DMatrix<f64> {
    let mean_state = |word: usize| -> RowDVector<f64> {
        let ticks: Vec<usize> = (0..states.nrows()).filter(|&tick| stream[tick] == word).collect();
        if ticks.is_empty() { states.row_mean() } else { states.select_rows(&ticks).row_mean() }
    };
    DMatrix::from_rows(&(0..words).map(mean_state).collect::<Vec<_>>())
}

/// The other word whose mean state is closest to this one's.
fn nearest(means: &DMatrix<f64>, word: usize) -> usize {
    let distance = |other: &usize| (means.row(word) - means.row(*other)).norm();
    let others = (0..means.nrows()).filter(|&other| other != word);
    others.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(word)
}

/// The mean states along their first two principal components.
fn map_of_words(means: &DMatrix<f64>, is_verb: &[bool]) -> Result<Figure> {
    let centred = means.map_with_location(|_, unit, state| state - means.column(unit).mean());
    let components = centred.clone().svd(false, true).v_t.ok_or("no principal components")?;
    let places = centred * components.rows(0, 2).transpose();
    let class = |verbs: bool| {
        let chosen = places.row_iter().zip(is_verb).filter(move |(_, is_verb)| **is_verb == verbs);
        chosen.map(|(place, _)| (place[0], place[1]))
    };
    let chart = Chart::new(
        "Each word's mean hidden state",
        "first principal component",
        "second principal component",
    );
    Ok(chart.dots("nouns", class(false)).dots("verbs", class(true)).figure()?)
}

fn main() -> Result<()> {
    let Options { sentences, seed, out } = Options::parse();
    let (words, stream) = read(&sentences)?;
    let one_hot = |word: usize| (0..words.len()).map(|unit| f32::from(unit == word)).collect::<Vec<_>>();
    let events: Vec<_> =
        stream.windows(2).map(|pair| Event::new(one_hot(pair[0])).target(one_hot(pair[1]))).collect();
    let (seen, unseen) = events.split_at(events.len() * 4 / 5);
    let net = train(words.len(), seen, seed)?;

    let predictions = net.predict_dataset(&Dataset::from_sequences(&[unseen])?)?;
    let following = stream[seen.len() + 1..].iter().enumerate();
    let surprise: f32 = following.map(|(tick, &word)| -predictions[(tick, word)].ln()).sum();
    println!("test cross-entropy: {:.3} nats", surprise / unseen.len() as f32);

    let states = net.dataset_states("hidden", &Dataset::from_sequences(&[&events])?)?;
    let means = mean_states(words.len(), &stream, &states.cast());
    let is_verb: Vec<bool> = words.iter().map(|word| VERBS.contains(&word.as_str())).collect();
    let alike = (0..words.len()).filter(|&word| is_verb[nearest(&means, word)] == is_verb[word]).count();
    println!("nearest mean state in the same class: {alike} of {} words", words.len());

    std::fs::create_dir_all(&out).map_err(|error| format!("{}: {error}", out.display()))?;
    map_of_words(&means, &is_verb)?.save(out.join("states.svg"))?;
    println!("The figure is in {}", out.display());
    Ok(())
}
