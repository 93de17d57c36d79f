//! The shape of the error surface (§3).

use crate::data::Cases;
use crate::error::{Allowed, Result, same_size};
use crate::loss::Loss;
use crate::net::Net;
use crate::real::Real;

/// The error along a straight line through weight space, as pairs of a distance and `E(w + distance·u)`.
///
/// `u` is `direction` scaled to length 1, with one entry for each of the net's
/// [parameters](Net::parameters).
///
/// ```
/// use ravine::analysis::cross_section;
/// use ravine::{Network, SquaredError, tasks};
///
/// let (net, data): (Network, _) = (Network::layered(&[4, 2, 4], 1)?, tasks::encoder(4)?);
/// let uphill = net.gradient(&SquaredError, &data)?.parameters();
/// let line = cross_section(&net, &SquaredError, &data, &uphill, [-0.1, 0.0, 0.1])?;
/// assert!(line[0].1 < line[1].1 && line[1].1 < line[2].1);
/// assert_eq!(line[1].1, net.error(&data)?);
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// If the cases or the direction do not fit the net, if the direction is zero, or if a value is not finite.
pub fn cross_section<'a, T: Real>(
    net: &Net<T>,
    loss: &dyn Loss<T>,
    cases: impl Into<Cases<'a, T>>,
    direction: &[T],
    distances: impl IntoIterator<Item = f64>,
) -> Result<Vec<(f64, f64)>> {
    let (cases, origin, mut moved) = (cases.into(), net.parameters(), net.to_owned());
    same_size("number of entries in the direction", origin.len(), direction.len())?;
    let length = length(direction)?;
    let error_at = |distance: f64| {
        let along = |(w, u): (&T, &T)| T::of(w.as_f64() + distance * u.as_f64() / length);
        Allowed::Finite.check("distance", distance)?;
        moved.set_parameters(&origin.iter().zip(direction).map(along).collect::<Vec<_>>())?;
        Ok((distance, moved.error_with(loss, cases)?))
    };
    distances.into_iter().map(error_at).collect()
}

/// The angle between two directions in weight space, in degrees.
///
/// # Errors
/// If their numbers of entries differ, or if either is zero or not finite.
pub fn angle<T: Real>(first: &[T], second: &[T]) -> Result<f64> {
    same_size("number of entries in the second direction", first.len(), second.len())?;
    let (first_length, second_length) = (length(first)?, length(second)?);
    let cosine: f64 =
        first.iter().zip(second).map(|(a, b)| a.as_f64() / first_length * (b.as_f64() / second_length)).sum();
    Ok(cosine.clamp(-1.0, 1.0).acos().to_degrees())
}

fn length<T: Real>(direction: &[T]) -> Result<f64> {
    Allowed::Positive
        .check("length of a direction", direction.iter().fold(0.0, |sum: f64, u| sum.hypot(u.as_f64())))
}
