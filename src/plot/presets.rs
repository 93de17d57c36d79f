//! The charts that most experiments want.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Chart, Figure};
use crate::analysis::{angle, cross_section};
use crate::data::Cases;
use crate::error::not_empty;
use crate::loss::Loss;
use crate::net::Net;
use crate::random::{Purpose, stream};
use crate::train::Run;
use crate::{Real, Result};

/// The error of some named runs against their epochs, on a logarithmic scale.
///
/// # Errors
/// If no run has an error above zero.
pub fn learning_curves<'a>(
    title: &str,
    runs: impl IntoIterator<Item = (&'a str, &'a Run)>,
) -> Result<Figure> {
    let add = |chart: Chart, (name, run): (_, &Run)| {
        chart.line(name, run.curve().points().map(|(at, error)| (at as f64, error)))
    };
    runs.into_iter().fold(Chart::new(title, "epoch", "error").logarithmic(), add).figure()
}

/// Some named [gain schedules](crate::IterativeNet::gains) against the tick.
///
/// # Errors
/// If there are no gains, or one is not finite.
pub fn gain_schedules<'a>(
    title: &str,
    schedules: impl IntoIterator<Item = (&'a str, &'a [f64])>,
) -> Result<Figure> {
    let add = |chart: Chart, (name, gains): (_, &[f64])| {
        chart.line(name, (1..).map(f64::from).zip(gains.iter().copied()))
    };
    schedules.into_iter().fold(Chart::new(title, "tick", "gain"), add).figure()
}

/// How often what a classifier gave some probability came true, from its `calibration`. The dotted line is where the
/// two are equal.
///
/// # Errors
/// If there are no points, or one is not finite.
#[inline]
pub fn calibration(title: &str, points: &[(f64, f64)]) -> Result<Figure> {
    not_empty("number of points", points.len())?;
    let most = points.iter().fold(0.0, |most, point| point.0.max(point.1).max(most));
    let chart = Chart::new(title, "probability given", "share that came true").size(340, 340);
    chart.dotted("ideal", [(0.0, 0.0), (most, most)]).line("model", points.iter().copied()).figure()
}

/// The error surface around a net's weights, as the report's Figures 3-1 to 3-6 show it.
///
/// The curves run for a distance of 5, or to the end of `step` if that is further: along steepest descent, along
/// `step` (the next change of the [parameters](Net::parameters)), and, dotted, along five directions drawn from
/// `seed`. Each is named by its angle to steepest descent. `∗` marks the net, and `|` where the step takes it.
///
/// # Errors
/// As for [`cross_section`]. At an exact minimum there is no steepest descent, which is an error too.
pub fn cross_sections<'a, T: Real>(
    title: &str,
    net: &Net<T>,
    loss: &dyn Loss<T>,
    cases: impl Into<Cases<'a, T>>,
    step: &[T],
    seed: u64,
) -> Result<Figure> {
    let (cases, mut random) = (cases.into(), stream(seed, Purpose::Directions, 0));
    let gradient = net.gradient(loss, cases)?;
    let downhill: Vec<T> = gradient.parameters().into_iter().map(|slope| -slope).collect();
    let stride = step.iter().fold(0.0, |length: f64, change| length.hypot(change.as_f64()));
    let along = |direction: &[T]| {
        cross_section(net, loss, cases, direction, (0..=50).map(|i| f64::from(i) / 50.0 * stride.max(5.0)))
    };

    let mut chart = Chart::new(title, "distance", "error").size(270, 250);
    for _ in 0..5 {
        let direction: Vec<T> = step.iter().map(|_| T::of(random.sample(StandardNormal))).collect();
        chart = chart.dotted(&format!("{:.0}°", angle(&downhill, &direction)?), along(&direction)?);
    }
    let marks = cross_section(net, loss, cases, step, [0.0, stride])?;
    let chart = chart
        .line("0° steepest", along(&downhill)?)
        .line(&format!("{:.0}° step", angle(&downhill, step)?), along(step)?);
    chart.mark("∗", marks[0]).mark("|", marks[1]).figure()
}
