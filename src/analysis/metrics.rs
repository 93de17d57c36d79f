//! Scores of a net's answers.

use crate::data::Dataset;
use crate::error::Result;
use crate::net::Net;
use crate::real::Real;

/// The share of cases whose most active output is the one with the highest target. A lone output is right when
/// it is on its target's side of 0.5.
///
/// # Errors
/// If the cases do not fit the net, or are sequences.
pub fn accuracy<T: Real>(net: &Net<T>, dataset: &Dataset<T>) -> Result<f64> {
    net.model.check_cases(dataset.cases())?;
    let outputs = net.predict_dataset(dataset)?;
    let answer = |values: &mut dyn Iterator<Item = &T>| -> usize {
        let rival = (net.output_count() == 1).then_some(T::of(0.5));
        let ranked = rival.into_iter().chain(values.copied()).enumerate();
        ranked.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
    };
    let is_right =
        |&case: &usize| answer(&mut outputs.row(case).iter()) == answer(&mut dataset.target(case).iter());
    Ok((0..dataset.len()).filter(is_right).count() as f64 / dataset.len() as f64)
}
