//! How much each recipe counts, judged on the rows that were held out.

use super::team::Task;

/// The most outputs, over all rows, that the search looks at.
const MOST_VALUES: usize = 1 << 16;

/// `constant + Σ share · (answer − constant)`, for every `step`th row.
#[inline]
fn mix(constant: &[f32], answers: &[&[f32]], shares: &[f32], rows: usize, step: usize) -> Vec<f32> {
    let value = |row: usize, at: usize| {
        let terms = answers
            .iter()
            .zip(shares)
            .map(|(own, share)| share * (own[row * constant.len() + at] - constant[at]));
        constant[at] + terms.sum::<f32>()
    };
    (0..rows).step_by(step).flat_map(|row| (0..constant.len()).map(move |at| value(row, at))).collect()
}

/// Returns each recipe's share, and the answers that these give. A held-out row is `worth` so many independent ones.
///
/// For labels the shares need not add up to 1. Their sum is then an inverse temperature, which calibrates the
/// probabilities (Guo et al., 2017).
#[inline]
pub(super) fn blend(task: &Task, held: &[usize], worth: f64, answers: &[&[f32]]) -> (Vec<f32>, Vec<f32>) {
    let (Task { targets, constant, .. }, count) = (task, answers.len());
    let mut shares = vec![1.0 / count as f32; count];
    if held.is_empty() {
        // A handful of rows is always learned by heart, and gives no right to be sure.
        return (vec![if targets.classes.is_some() { 0.25 } else { 1.0 }; count], vec![]);
    }
    let independent = worth * held.len() as f64;
    let step = (held.len() * constant.len()).div_ceil(MOST_VALUES);
    let (rows, all) = (held.iter().copied().step_by(step).collect::<Vec<_>>(), |shares: &[f32]| {
        mix(constant, answers, shares, held.len(), 1)
    });
    let constant_loss = targets.loss(held, &all(&[]));
    // A few rows that happen to be answered well should not move the shares far from even.
    let merit = |shares: &[f32]| {
        let (sum, loss) = (
            shares.iter().sum::<f32>().max(1e-6),
            targets.loss(&rows, &mix(constant, answers, shares, held.len(), step)),
        );
        let unevenness: f32 = shares.iter().map(|share| (share / sum - 1.0 / count as f32).powi(2)).sum();
        targets.evidence(independent, constant_loss, loss)
            - 30.0 * f64::from((sum - 1.0).powi(2))
            - 15.0 * f64::from(unevenness)
    };
    let mut best = merit(&shares);
    for size in [0.2, 0.2, 0.2, 0.2, 0.1, 0.1, 0.1, 0.05, 0.05] {
        let moved = |(from, to): (usize, usize)| {
            let (mut shares, amount) = (shares.clone(), shares[from].min(size));
            shares[from] -= amount;
            shares[to] += amount;
            shares
        };
        let pairs =
            (0..count).flat_map(|from| (0..count).map(move |to| (from, to))).filter(|(from, to)| from != to);
        let scaled = |factor: f32| shares.iter().map(|share| factor * share).collect();
        let factors = [1.0 + size, 1.0 - size].into_iter().filter(|_| targets.classes.is_some());
        for candidate in pairs.map(moved).chain(factors.map(scaled)).collect::<Vec<Vec<f32>>>() {
            let merit = merit(&candidate);
            if merit > best {
                (best, shares) = (merit, candidate);
            }
        }
    }
    // With all these choices, noise alone gains a few nats over the constant answer.
    let evidence = targets.evidence(independent, constant_loss, targets.loss(held, &all(&shares)));
    // A very short table could never show that much.
    let evidence = evidence / (independent / 24.0).min(1.0);
    let trust = if evidence > 2.0 { ((evidence - 2.0) / 3.0).min(1.0) as f32 } else { 0.0 };
    // Nor can a dozen rows, which may all come out right by luck, show that the odds are long.
    let odds = |row: &[f32]| {
        row.iter().copied().fold(f32::MIN, f32::max) - row.iter().sum::<f32>() / row.len() as f32
    };
    let usual = all(&shares).chunks_exact(constant.len()).map(odds).sum::<f32>() / held.len() as f32;
    let trust = trust.min(
        (independent.ln() * independent / 24.0 * (1.0 - 1.0 / constant.len().max(2) as f64)) as f32 / usual,
    );
    shares.iter_mut().for_each(|share| *share *= if *share < 0.02 { 0.0 } else { trust });
    let answers = all(&shares);
    (shares, answers)
}
