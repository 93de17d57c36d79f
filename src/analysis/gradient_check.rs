//! The backward pass against finite differences.

use std::fmt;

use crate::data::Cases;
use crate::error::Result;
use crate::loss::Loss;
use crate::net::Net;
use crate::topology::Parameter;

/// The parameter on which the backward pass and finite differences agree least.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GradientCheck {
    /// Which weight, bias or gain it is.
    pub parameter: String,
    /// Its derivative by the backward pass.
    pub analytic: f64,
    /// Its derivative by central differences.
    pub numeric: f64,
    /// Their difference over the larger of them, with a floor for derivatives that rounding would swamp.
    pub discrepancy: f64,
}

impl GradientCheck {
    /// Whether the discrepancy is below 1e-5. Right derivatives give 1e-8 to a few 1e-6, and wrong ones near 1.
    pub fn passed(&self) -> bool {
        self.discrepancy < 1e-5
    }
}

impl fmt::Display for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameter, analytic, numeric, .. } = self;
        let verdict =
            if self.passed() { "passed" } else { "failed (unless a case lies on a kink, as ReLU has at 0)" };
        write!(f, "{verdict}; {parameter}: {analytic:e} by the backward pass, {numeric:e} by differences")
    }
}

/// Compares the gradient of every weight, bias and gain with `(E(w + h) − E(w − h)) / 2h`.
///
/// Use it to test your own [`Activation`](crate::extend::Activation) or [`Loss`]. It takes two forward passes per
/// parameter, so keep the net small, and it needs `f64`. Frozen weights are left out. A function with a kink
/// fails if a case lies within about 1e-7 of the kink.
///
/// ```
/// use ravine::analysis::check_gradient;
/// use ravine::{Dataset, Network, SquaredError};
///
/// let data = Dataset::from_pairs(&[([0.3, -1.0], [0.9]), ([0.8, 0.5], [0.1])])?;
/// let net = Network::layered(&[2, 3, 1], 0)?;
/// let check = check_gradient(&net, &SquaredError, &data)?;
/// assert!(check.passed(), "{check}");
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// # Errors
/// If the cases do not fit the net.
pub fn check_gradient<'a>(
    net: &Net,
    loss: &dyn Loss<f64>,
    cases: impl Into<Cases<'a>>,
) -> Result<GradientCheck> {
    let (cases, topology) = (cases.into(), net.topology());
    let gradient = net.gradient(loss, cases)?;
    let mut probes = Vec::new();
    topology.for_each_parameter(|parameter, at| match parameter {
        Parameter::Weight { link, .. } if topology.links[link].frozen => {}
        Parameter::Bias { node, .. } if topology.nodes[node].frozen_range().contains(&at) => {}
        _ => probes.push((Probe::Parameter(parameter, at), gradient.sum.values[at])),
    });
    probes.extend(gradient.gains().iter().enumerate().map(|(index, &slope)| (Probe::Gain(index), slope)));

    let mut moved = net.to_owned();
    let mut worst =
        GradientCheck { parameter: String::new(), analytic: 0.0, numeric: 0.0, discrepancy: -1.0 };
    for (probe, analytic) in probes {
        let mut compare = |h: f64| -> Result<(f64, f64)> {
            let numeric = (probe.error(&mut moved, h, loss, cases)?
                - probe.error(&mut moved, -h, loss, cases)?)
                / (2.0 * h);
            // Rounding leaves about 1e-16·E/h in the quotient, which must stay well below 1e-5 of the floor.
            let floor = 1e-10 / h * (1.0 + gradient.error().abs());
            let discrepancy = (analytic - numeric).abs() / analytic.abs().max(numeric.abs()).max(floor);
            Ok((numeric, if discrepancy.is_nan() { f64::INFINITY } else { discrepancy }))
        };
        let (mut numeric, mut discrepancy) = compare(1e-5)?;
        // A shorter step clears a nearby kink, and a longer one clears rounding. A wrong derivative stays wrong.
        for h in [1e-7, 3e-4, 1e-2] {
            if discrepancy > 1e-6 {
                let other = compare(h)?.0;
                let shrinks = (other - analytic).abs() / (numeric - analytic).abs();
                if shrinks < 0.1 {
                    (numeric, discrepancy) = (other, discrepancy * shrinks);
                }
            }
        }
        if discrepancy > worst.discrepancy {
            worst = GradientCheck { parameter: probe.name(net), analytic, numeric, discrepancy };
        }
    }
    Ok(worst)
}

#[derive(Clone, Copy)]
enum Probe {
    Parameter(Parameter, usize),
    Gain(usize),
}

impl Probe {
    /// The error with this parameter moved by `h`. The net is left as it was.
    fn error(self, net: &mut Net, h: f64, loss: &dyn Loss<f64>, cases: Cases) -> Result<f64> {
        let kept = self.replace(net, |value| value + h);
        let error = net.error_with(loss, cases);
        self.replace(net, |_| kept);
        error
    }

    fn replace(self, net: &mut Net, change: impl FnOnce(f64) -> f64) -> f64 {
        let mut old = 0.0;
        net.model.edit_parameters(|_, parameters, gains| {
            let value = match self {
                Self::Parameter(_, at) => &mut parameters[at],
                Self::Gain(index) => &mut gains[index],
            };
            old = std::mem::replace(value, change(*value));
        });
        old
    }

    fn name(self, net: &Net) -> String {
        let topology = net.topology();
        match self {
            Self::Parameter(Parameter::Weight { link, sender, receiver }, _) => {
                let [from, to] =
                    [topology.links[link].from, topology.links[link].to].map(|node| topology.name(node));
                format!("the weight from {from}[{sender}] to {to}[{receiver}]")
            }
            Self::Parameter(Parameter::Bias { node, which, unit }, _) => {
                format!(
                    "the {} of {}[{unit}]",
                    format!("{which:?}").to_ascii_lowercase(),
                    topology.name(node)
                )
            }
            Self::Gain(index) => format!("the gain at tick {}", index + 1),
        }
    }
}
