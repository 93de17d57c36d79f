//! The kinds of layer, and the numbers that each learns beside its weights.

/// How a [`Layer`](crate::Layer)'s states come about. Each kind has a constructor there, which explains it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its constructor")]
pub enum LayerKind {
    /// An input, hidden or output layer of the report's units.
    #[default]
    Plain,
    Recurrent,
    Gru,
    Lstm,
    Product,
    Indices {
        count: usize,
    },
    WeightedIndices {
        count: usize,
    },
}

/// One of the vectors that a layer learns. [`Net::parameters`](crate::Net::parameters) lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PerUnit {
    /// The biases. For a gated layer these are PyTorch's `bias_ih`.
    Bias,
    /// A gated layer's `bias_hh`, or the biases of a product's second sum.
    SecondBias,
    /// The `γ` of a [normalised](crate::Layer::normalised) layer.
    Scale,
    /// Its `β`.
    Shift,
}

/// Whether a layer's biases are there, and learn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Biases {
    #[default]
    Learned,
    Fixed,
    /// They are stored as fixed zeros, but are not parameters.
    None,
}

impl LayerKind {
    /// The total inputs that each unit has.
    #[inline]
    pub(crate) fn gates(self) -> usize {
        match self {
            Self::Gru => 3,
            Self::Lstm => 4,
            _ => 1,
        }
    }

    #[inline]
    pub(crate) fn is_gated(self) -> bool {
        self.gates() > 1
    }

    /// Whether it feeds itself without being asked.
    #[inline]
    pub(crate) fn is_recurrent(self) -> bool {
        matches!(self, Self::Recurrent | Self::Gru | Self::Lstm)
    }

    #[inline]
    pub(crate) fn bias_rows(self) -> usize {
        1 + usize::from(matches!(self, Self::Gru | Self::Lstm | Self::Product))
    }

    /// For indices: how many a case has, and the columns that each takes.
    #[inline]
    pub(crate) fn indices(self) -> Option<(usize, usize)> {
        match self {
            Self::Indices { count } => Some((count, 1)),
            Self::WeightedIndices { count } => Some((count, 2)),
            _ => None,
        }
    }
}
