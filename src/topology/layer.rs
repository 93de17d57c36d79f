//! A named group of units.

use std::fmt;

use super::{Biases, Init, LayerKind, PerUnit};
use crate::activation::{Activation, ActivationKind, AnyActivation, Logistic, Tanh};
use crate::cell::{AnyCell, Gru, Lstm, Normalise};

/// What a layer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Role {
    /// Its states are clamped to a case's inputs.
    Input,
    /// The task says nothing about its states.
    Hidden,
    /// Its states are the net's answer, and have targets.
    Output,
}

/// Which of a unit's values moves gradually in an [`IterativeNet`](crate::IterativeNet), by the net's
/// [time step](crate::IterativeNet::set_time_step) `dt` at each tick. `s` is the weighted sum, and `G` the gain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Integration {
    /// Neither: `x = G·s` and `y = f(x)`.
    #[default]
    None,
    /// `x += dt·(G·s − x)` from `x = 0`, and `y = f(x)`.
    TotalInput,
    /// `x = G·s`, and `y += dt·(f(x) − y)`.
    State,
}

/// A named group of units that share an activation. Unless it is an input or is told otherwise, each has a bias.
///
/// ```
/// use ravine::nets::Role;
/// use ravine::{Layer, Linear};
///
/// let layer = Layer::output("price", 1).activation(Linear);
/// assert_eq!((layer.role(), layer.size(), layer.activation_name()), (Role::Output, 1, "linear"));
/// ```
#[derive(Clone)]
pub struct Layer {
    pub(crate) name: String,
    pub(crate) size: usize,
    pub(crate) role: Role,
    pub(crate) activation: AnyActivation,
    pub(crate) initial_state: f64,
    pub(crate) integration: Integration,
    pub(crate) dropout: f64,
    /// The standard deviation of the noise on what it sends.
    pub(crate) noise: f64,
    pub(crate) kind: LayerKind,
    pub(crate) is_normalised: bool,
    /// The formula of its gates or its normalisation.
    pub(crate) cell: Option<AnyCell>,
    /// Whether its [`PerUnit`](super::PerUnit) vectors are frozen.
    pub(crate) is_frozen: bool,
    pub(crate) biases: Biases,
    pub(crate) bias_init: Option<Init>,
    /// In a Lens weight file, the connections into it that come before its biases.
    pub(crate) links_before_bias: usize,
    /// Whether it is an input that arrives a tick late.
    pub(crate) lags: bool,
}

impl Layer {
    fn new(name: &str, size: usize, role: Role, activation: AnyActivation) -> Self {
        let (name, integration) = (name.into(), Integration::None);
        Self {
            name,
            size,
            role,
            activation,
            initial_state: 0.5,
            integration,
            dropout: 0.0,
            noise: 0.0,
            kind: LayerKind::Plain,
            is_normalised: false,
            cell: None,
            is_frozen: false,
            biases: Biases::Learned,
            bias_init: None,
            links_before_bias: 0,
            lags: false,
        }
    }

    /// A layer that is clamped to the inputs.
    pub fn input(name: &str, size: usize) -> Self {
        Self::new(name, size, Role::Input, AnyActivation::new(crate::Linear))
    }

    /// A hidden layer of logistic units.
    pub fn hidden(name: &str, size: usize) -> Self {
        Self::new(name, size, Role::Hidden, AnyActivation::new(Logistic))
    }

    /// An output layer of logistic units.
    pub fn output(name: &str, size: usize) -> Self {
        Self::new(name, size, Role::Output, AnyActivation::new(Logistic))
    }

    /// An input layer that takes `count` indices, each the number of one of its `size` units. Those units are on and the
    /// rest are off, so its connections are embeddings. Each index is one column of the inputs, and −1 stands for none.
    ///
    /// A step's time does not grow with `size`, which is at most 2²⁴, because it moves only the weights of units that
    /// were on and met an error. So momentum, decay and bounds pass over the others, as in PyTorch's `SparseAdam`.
    ///
    /// ```
    /// use ravine::{Blueprint, Layer, Linear, Network};
    ///
    /// let layers = [Layer::indices("word", 50_000, 1), Layer::output("vector", 8).activation(Linear)];
    /// let net: Network = Network::new(&Blueprint::chain(layers), 1)?;
    /// assert_eq!(net.predict(&[31_415.])?[3], net.weights("word", "vector")?[(3, 31_415)]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    pub fn indices(name: &str, size: usize, count: usize) -> Self {
        Self { kind: LayerKind::Indices { count }, ..Self::input(name, size) }
    }

    /// [`indices`](Self::indices) with two columns for each: the index, and then that unit's state.
    pub fn weighted_indices(name: &str, size: usize, count: usize) -> Self {
        Self { kind: LayerKind::WeightedIndices { count }, ..Self::input(name, size) }
    }

    /// A hidden layer of an [`IterativeNet`](crate::IterativeNet) that feeds itself: `h = tanh(W·x + U·h′ + b)`, where `h′`
    /// is its states at the last tick, and 0 at first.
    ///
    /// A net that has such a layer, or a gated one, does not lag: every connection is
    /// [immediate](crate::Connection::immediate) unless it leads back round a loop or is
    /// [delayed](crate::Connection::delayed). `U` is the layer's connection to itself. That comes after the others, unless
    /// you declare it in order to wire or freeze it. Dropout spares it.
    #[inline]
    pub fn recurrent(name: &str, size: usize) -> Self {
        Self {
            kind: LayerKind::Recurrent,
            initial_state: 0.0,
            ..Self::new(name, size, Role::Hidden, AnyActivation::new(Tanh))
        }
    }

    /// A [`recurrent`](Self::recurrent) layer of gated recurrent units, as in PyTorch:
    ///
    /// ```text
    /// r = σ(W_r·x + b_r + U_r·h′ + c_r)        n = tanh(W_n·x + b_n + r·(U_n·h′ + c_n))
    /// z = σ(W_z·x + b_z + U_z·h′ + c_z)        h = (1 − z)·n + z·h′
    /// ```
    ///
    /// Its weights and biases have the rows of `r`, then of `z` and then of `n`, so PyTorch's fit as they are. `c` is its
    /// [second bias](super::PerUnit::SecondBias). It has no gain, and takes no activation, integration or normalisation.
    #[inline]
    pub fn gru(name: &str, size: usize) -> Self {
        Self { kind: LayerKind::Gru, cell: Some(AnyCell::new(&Gru)), ..Self::recurrent(name, size) }
    }

    /// As [`gru`](Self::gru), with long short-term memory `m`. Its rows are those of `i`, `f`, `g` and `o`.
    ///
    /// ```text
    /// (i, f, g, o) = W·x + b + U·h′ + c        m = σ(f)·m′ + σ(i)·tanh(g)        h = σ(o)·tanh(m)
    /// ```
    #[inline]
    pub fn lstm(name: &str, size: usize) -> Self {
        Self { kind: LayerKind::Lstm, cell: Some(AnyCell::new(&Lstm)), ..Self::recurrent(name, size) }
    }

    /// A hidden layer of linear units that multiply what two connections bring: `(W₁·y₁ + b₁)·(W₂·y₂ + b₂)`.
    ///
    /// For the plain product of two layers' states, set both to the identity and [freeze](crate::Net::set_layer_frozen)
    /// the layer.
    pub fn product(name: &str, size: usize) -> Self {
        Self {
            kind: LayerKind::Product,
            ..Self::new(name, size, Role::Hidden, AnyActivation::new(crate::Linear))
        }
    }

    /// Normalises each case's total inputs before the activation, as PyTorch's `LayerNorm` does:
    /// `γ·(s − mean) / √(variance + 1e-5) + β`. Each unit [learns](super::PerUnit) its `γ` from 1, and its `β` from 0.
    #[inline]
    pub fn normalised(self) -> Self {
        Self { is_normalised: true, cell: Some(AnyCell::new(&Normalise)), ..self }
    }

    /// Sets the activation of a hidden or output layer.
    pub fn activation<A: Activation<f32> + Activation<f64> + 'static>(self, activation: A) -> Self {
        Self { activation: AnyActivation::new(activation), ..self }
    }

    /// Sets the state of the units before an iterative net's first tick. The default is 0.5, or 0 for a
    /// [recurrent](Self::recurrent) or gated layer.
    pub fn initial_state(self, initial_state: f64) -> Self {
        Self { initial_state, ..self }
    }

    /// Makes an input layer of an iterative net send what it was given a tick before, as the other layers do. At the
    /// first tick it sends its [initial state](Self::initial_state).
    pub fn lagging(self) -> Self {
        Self { lags: true, ..self }
    }

    /// Leaves the biases out. They read as 0, and are not among the net's parameters.
    pub fn without_bias(self) -> Self {
        Self { biases: Biases::None, ..self }
    }

    /// Gives every unit this bias, which training does not change.
    pub fn fixed_bias(self, bias: f64) -> Self {
        Self { biases: Biases::Fixed, ..self.bias_init(Init::Around { mean: bias, range: 0.0 }) }
    }

    /// Draws the biases differently from the [weights](crate::Blueprint::init).
    pub fn bias_init(self, init: Init) -> Self {
        Self { bias_init: Some(init), ..self }
    }

    /// Makes the units of an iterative net change gradually.
    pub fn integration(self, integration: Integration) -> Self {
        Self { integration, ..self }
    }

    /// In each training step, keeps this share of the units, at random, from sending anything, and scales up the
    /// others to match. The draws come from the net's seed. Prediction, `Net::error` and a run's goal use all the
    /// units. The share is at least 0 and less than 1, and outputs and indices can have none.
    pub fn dropout(self, dropout: f64) -> Self {
        Self { dropout, ..self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of units.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Input, hidden or output.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Which constructor it is from.
    pub fn kind(&self) -> LayerKind {
        self.kind
    }

    /// The [name](Activation::name) of the activation.
    pub fn activation_name(&self) -> &str {
        &self.activation.name
    }

    /// The [kind](Activation::kind) of the activation.
    pub fn activation_kind(&self) -> ActivationKind {
        self.activation.kind
    }

    /// The total inputs of all its units.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.size * self.kind.gates()
    }

    /// The vectors that it learns, each of which has its `width`.
    #[inline]
    pub(crate) fn vectors(&self) -> impl Iterator<Item = PerUnit> + use<> {
        let biases = [PerUnit::Bias, PerUnit::SecondBias].into_iter().take(if self.role == Role::Input {
            0
        } else {
            self.kind.bias_rows()
        });
        biases.chain([PerUnit::Scale, PerUnit::Shift].into_iter().take(2 * usize::from(self.is_normalised)))
    }

    /// How many of its [`vectors`](Self::vectors), from the first on, training leaves alone.
    #[inline]
    pub(crate) fn frozen_vectors(&self) -> usize {
        match (self.is_frozen, self.biases) {
            (true, _) => self.vectors().count(),
            (false, Biases::Learned) => 0,
            (false, _) => self.kind.bias_rows(),
        }
    }

    /// Whether one of its vectors is only stored zeros.
    #[inline]
    pub(crate) fn lacks(&self, which: PerUnit) -> bool {
        self.biases == Biases::None && matches!(which, PerUnit::Bias | PerUnit::SecondBias)
    }

    /// A softmax over one unit is always 1.
    pub(crate) fn is_lone_softmax(&self) -> bool {
        self.size == 1 && self.activation.kind == ActivationKind::Softmax
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}: {} {}", self.role, self.name, self.size, self.activation_name())?;
        if self.kind == LayerKind::Plain { Ok(()) } else { write!(f, " {:?}", self.kind) }
    }
}
