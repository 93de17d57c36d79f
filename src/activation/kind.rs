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
    Gelu,
    Silu,
    Elu {
        alpha: f64,
    },
    Softplus,
    /// Any other function.
    Custom,
}

impl ActivationKind {
    /// The kind that a saved file means by this name.
    pub(crate) fn named(name: &str) -> Self {
        let setting =
            name.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')?.parse().ok()).unwrap_or(0.0);
        let leaky = (0.0..=1.0).contains(&setting).then_some(Self::LeakyRelu { slope: setting });
        let elu = (setting > 0.0).then_some(Self::Elu { alpha: setting });
        let plain = [Self::Logistic, Self::Linear, Self::Threshold, Self::Tanh, Self::Relu, Self::Softmax];
        let mut all =
            plain.into_iter().chain([Self::Gelu, Self::Silu, Self::Softplus]).chain(leaky).chain(elu);
        all.find(|kind| kind.to_string() == name).unwrap_or(Self::Custom)
    }

    /// Whether a file of format version 1 can name it.
    pub(crate) fn is_in_version_1(self) -> bool {
        !matches!(self, Self::Gelu | Self::Silu | Self::Elu { .. } | Self::Softplus)
    }

    pub(super) fn range(self) -> (f64, f64) {
        match self {
            Self::Logistic | Self::Threshold | Self::Softmax => (0.0, 1.0),
            Self::Tanh => (-1.0, 1.0),
            Self::Gelu => (-0.169_971_21, f64::INFINITY),
            Self::Silu => (-0.278_464_55, f64::INFINITY),
            Self::Elu { alpha } => (-alpha, f64::INFINITY),
            Self::Relu | Self::Softplus | Self::LeakyRelu { slope: 0.0 } => (0.0, f64::INFINITY),
            Self::Linear | Self::LeakyRelu { .. } | Self::Custom => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

impl fmt::Display for ActivationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeakyRelu { slope } => write!(f, "leaky_relu({slope})"),
            // Saved nets may have activations of their owners' with the bare names.
            Self::Elu { alpha } => write!(f, "ravine::elu({alpha})"),
            plain => {
                let prefix = if plain.is_in_version_1() { "" } else { "ravine::" };
                write!(f, "{prefix}{}", format!("{plain:?}").to_ascii_lowercase())
            }
        }
    }
}
