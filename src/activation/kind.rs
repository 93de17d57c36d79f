//! Which function an activation is.

use std::fmt;

/// The function that an [`Activation`](super::Activation) computes, for losses, saved files and exporters.
///
/// It prints as the name that saved files use.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its type")]
pub enum ActivationKind {
    Logistic,
    Linear,
    Threshold,
    Tanh,
    Relu,
    LeakyRelu {
        slope: f64,
    },
    Softmax,
    /// Any other function.
    Custom,
}

impl ActivationKind {
    /// The kind that a saved file means by this name.
    pub(crate) fn named(name: &str) -> Self {
        let slope = name.strip_prefix("leaky_relu(").and_then(|rest| rest.strip_suffix(')')?.parse().ok());
        let leaky = slope.filter(|slope| (0.0..=1.0).contains(slope)).map(|slope| Self::LeakyRelu { slope });
        let plain = [Self::Logistic, Self::Linear, Self::Threshold, Self::Tanh, Self::Relu, Self::Softmax];
        plain.into_iter().find(|kind| kind.to_string() == name).or(leaky).unwrap_or(Self::Custom)
    }

    pub(super) fn range(self) -> (f64, f64) {
        match self {
            Self::Logistic | Self::Threshold | Self::Softmax => (0.0, 1.0),
            Self::Tanh => (-1.0, 1.0),
            Self::Relu | Self::LeakyRelu { slope: 0.0 } => (0.0, f64::INFINITY),
            Self::Linear | Self::LeakyRelu { .. } | Self::Custom => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

impl fmt::Display for ActivationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeakyRelu { slope } => write!(f, "leaky_relu({slope})"),
            plain => f.write_str(&format!("{plain:?}").to_ascii_lowercase()),
        }
    }
}
