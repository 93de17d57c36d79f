//! A named group of units.

use std::fmt;

use crate::activation::{Activation, ActivationKind, AnyActivation, Logistic};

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

/// A named group of units that share an activation. Every unit that is not an input has a bias.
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
}

impl Layer {
    fn new(name: &str, size: usize, role: Role, activation: AnyActivation) -> Self {
        let (name, integration) = (name.into(), Integration::None);
        Self { name, size, role, activation, initial_state: 0.5, integration, dropout: 0.0, noise: 0.0 }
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

    /// Sets the activation of a hidden or output layer.
    pub fn activation<A: Activation<f32> + Activation<f64> + 'static>(self, activation: A) -> Self {
        Self { activation: AnyActivation::new(activation), ..self }
    }

    /// Sets the state of the units before an iterative net's first tick. The default is 0.5.
    pub fn initial_state(self, initial_state: f64) -> Self {
        Self { initial_state, ..self }
    }

    /// Makes the units of an iterative net change gradually.
    pub fn integration(self, integration: Integration) -> Self {
        Self { integration, ..self }
    }

    /// In each training step, keeps this share of the units, at random, from sending anything, and scales up the
    /// others to match. The draws come from the net's seed. Prediction, `Net::error` and a run's goal use all the
    /// units. The share is at least 0 and less than 1, and only a hidden layer can have one.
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

    /// The [name](Activation::name) of the activation.
    pub fn activation_name(&self) -> &str {
        &self.activation.name
    }

    /// The [kind](Activation::kind) of the activation.
    pub fn activation_kind(&self) -> ActivationKind {
        self.activation.kind
    }

    /// A softmax over one unit is always 1.
    pub(crate) fn is_lone_softmax(&self) -> bool {
        self.size == 1 && self.activation.kind == ActivationKind::Softmax
    }
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}: {} {}", self.role, self.name, self.size, self.activation_name())
    }
}
