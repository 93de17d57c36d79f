//! The sparse coder on image patches that `sparse_peers.py` has written.
//!
//! `sparse FOLDER encode|fit ACTIVE [GOAL]`. With no active neurons, the encoder is the thesis's.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use ravine::Stop;
use ravine::nalgebra::DMatrix;
use ravine::sparse::{Encoder, Learning, Map, SparseCoder};

use crate::timing::best_time;

pub fn run(folder: &Path, task: &str, numbers: &[&str]) -> Result<(), Box<dyn Error>> {
    let read = |name| -> std::io::Result<DMatrix<f32>> {
        let bytes = std::fs::read(folder.join(name))?;
        Ok(DMatrix::from_row_iterator(
            bytes.len() / 256,
            64,
            bytes.as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)),
        ))
    };
    let (training, test) = (read("training")?, read("test")?);
    let mut coder = SparseCoder::new(64, Map::Torus(10, 10), 1)?;
    if let active @ 1.. = numbers[0].parse()? {
        coder = coder.with_encoder(Encoder::Pursuit { active })?;
    }
    if task == "encode" {
        coder.fit(&training, 1)?;
        crate::write_values(&folder.join("weights"), coder.weights().transpose().as_slice())?;
        let time =
            best_time(|count| (0..count).for_each(|_| _ = black_box(coder.encode_batch(&test).unwrap())));
        println!(
            "{} {} {}",
            time / test.nrows() as f64,
            coder.error(&test)?,
            coder.encode_batch(&test)?.mean_active()
        );
        return Ok(());
    }
    // The shortest run, of some that each last a quarter longer, whose test error is at most the goal.
    let (goal, mut batches): (f64, usize) = (numbers[1].parse()?, 4);
    loop {
        let (mut coder, start) = (coder.clone(), Instant::now());
        coder.train(&training, &mut Learning::new(1), Stop::epochs(batches))?;
        let (seconds, error) = (start.elapsed().as_secs_f64(), coder.error(&test)?);
        if error <= goal || batches > 2_000 {
            println!("{seconds} {error}");
            return Ok(());
        }
        batches += batches / 4;
    }
}
