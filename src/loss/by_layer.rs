//! A loss for each output layer.

use std::fmt;
use std::sync::Arc;

use super::{ClassWeights, Loss, Outputs, Targets, check_wrapped};
use crate::error::{Allowed, Error, Result};
use crate::kernel::ViewMut;
use crate::real::Real;
use crate::topology::Layer;

/// A [`Loss`] that is a weighted sum, with a term for each output layer. A net is refused unless these are just its outputs.
///
/// ```
/// use ravine::{Adam, Blueprint, CrossEntropy, Dataset, Huber, Layer, Linear, Losses, Network, Softmax, Stop};
///
/// let blueprint = Blueprint::chain([Layer::input("in", 1), Layer::output("sign", 2).activation(Softmax)])
///     .layer(Layer::output("triple", 1).activation(Linear))
///     .connect("in", "triple");
/// let data = Dataset::from_pairs(&[([-1.], [1., 0., -3.]), ([1.], [0., 1., 3.])])?;
/// let losses = Losses::default().with("sign", CrossEntropy, 1.0)?.with("triple", Huber::new(1.0)?, 0.5)?;
/// let mut net: Network = Network::new(&blueprint, 1)?;
/// assert!(net.train(&data, &mut Adam::new(0.1)?.with_loss(losses), Stop::error_below(0.01).or_epochs(999))?.solved());
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct Losses<T = f64> {
    /// In the order of their layers' names.
    terms: Vec<(String, Arc<dyn Loss<T>>)>,
    name: String,
    total_weight: f64,
}

impl<T> Default for Losses<T> {
    fn default() -> Self {
        Self { terms: Vec::new(), name: String::new(), total_weight: 0.0 }
    }
}

impl<T: Real> Losses<T> {
    /// Adds the term for one layer.
    ///
    /// # Errors
    /// If the weight is negative, or the layer has a term already.
    pub fn with(mut self, layer: &str, loss: impl Loss<T> + 'static, weight: f64) -> Result<Self> {
        let Err(place) = self.terms.binary_search_by(|term| term.0.as_str().cmp(layer)) else {
            return Err(Error::Layer { name: layer.into(), problem: "is given two losses" });
        };
        let name = format!("{weight} × {}", loss.name());
        self.terms
            .insert(place, (layer.into(), Arc::new(ClassWeights::of_any_number(name, loss, &[weight])?)));
        let names: Vec<_> =
            self.terms.iter().map(|(layer, loss)| format!("{} on {layer:?}", loss.name())).collect();
        Ok(Self { name: names.join(" + "), total_weight: self.total_weight + weight, ..self })
    }
}

impl<T: Real> Loss<T> for Losses<T> {
    /// It is not called: the engine goes to each layer's own term.
    fn evaluate(&self, _: Outputs<T>, _: Targets<T>, _: ViewMut<T>) -> f64 {
        f64::NAN
    }

    fn term_for(&self, layer: &Layer) -> Option<&dyn Loss<T>> {
        self.terms.iter().find(|term| term.0 == layer.name()).map(|term| &*term.1)
    }

    fn check(&self, outputs: &[&Layer]) -> Result<()> {
        let refuse = |name: &str, problem| Error::Layer { name: name.into(), problem };
        if let Some((name, _)) =
            self.terms.iter().find(|term| outputs.iter().all(|layer| layer.name() != term.0))
        {
            return Err(refuse(name, "is given a loss, but is not an output layer of this net"));
        }
        outputs.iter().try_for_each(|layer| {
            let problem = "is an output layer with no loss; to leave it out, give it one with a weight of 0";
            check_wrapped(self.term_for(layer).ok_or_else(|| refuse(layer.name(), problem))?, &[layer])
        })?;
        Allowed::Positive.check("sum of the weights of the losses", self.total_weight).map(drop)
    }

    fn name(&self) -> &str {
        &self.name
    }
}

impl<T> fmt::Debug for Losses<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
