//! The one way in which everything is timed.

use std::time::Instant;

/// The least microseconds per repetition, over 0.2 s of batches that each last at least 5 ms.
pub fn best_time(mut repeat: impl FnMut(usize)) -> f64 {
    let (begun, mut count, mut best) = (Instant::now(), 1, f64::INFINITY);
    while begun.elapsed().as_secs_f64() < 0.2 || best.is_infinite() {
        let start = Instant::now();
        repeat(count);
        match start.elapsed().as_secs_f64() {
            ..0.005 => count *= 2,
            took => best = best.min(1e6 * took / count as f64),
        }
    }
    best
}
