//! A model compiled into the program, and shared by threads that predict without allocating.

use std::time::Instant;

use anstream::println;
use ravine::tabular::{Classifier, Value};

/// Tells cherries from apples by their size and colour.
const MODEL: &[u8] = include_bytes!("../tests/fixtures/classifier.safetensors");
const ROWS: u32 = 100_000;

fn main() -> ravine::Result<()> {
    let model = &Classifier::from_bytes(MODEL)?;
    println!("{:?} from {:?}", model.classes(), model.columns().collect::<Vec<_>>());

    let count_apples = |colour: &str| {
        let (mut probabilities, mut apples, start) = ([0.0; 2], 0, Instant::now());
        for row in 0..ROWS {
            let size = Value::Number(10.0 * f64::from(row) / f64::from(ROWS));
            apples +=
                u32::from(model.predict_row(&[size, Value::Text(colour)], &mut probabilities)? == "apple");
        }
        println!("{colour}: {apples} apples in {ROWS} rows, at {:?} each", start.elapsed() / ROWS);
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = ["red", "green"].map(|colour| scope.spawn(move || count_apples(colour)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })
}
