//! Initial weights.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{Blueprint, LayerKind, Parameter, PerUnit, Topology};
use crate::error::{Allowed, Result};
use crate::random::{Purpose, Random, stream};
use crate::real::Precision;

/// How initial weights are drawn. The draws are made in `f64`, so both precisions start alike.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// Uniform, in a [range](crate::extend::Activation::initial_range) that suits each layer's size, mean fan-in and
    /// activation. Biases are zero. A gated layer's range is `1 / √size`, as in PyTorch, and an LSTM's forget gate has
    /// a bias of 1, so that it starts by remembering.
    #[default]
    Scaled,
    /// Weights and biases are uniform within plus and minus this bound.
    Uniform(f64),
    /// Weights and biases are Gaussian, with this standard deviation.
    Normal(f64),
    /// Weights and biases are uniform within a range around a mean.
    Around {
        /// The middle.
        mean: f64,
        /// The furthest that a value lies from it, on either side.
        range: f64,
    },
}

impl Init {
    fn check(self, precision: Precision) -> Result<()> {
        if let Self::Around { mean, .. } = self {
            Allowed::Finite.check("mean of the initial weights", precision.round(2.0 * mean))?;
        }
        if let Self::Uniform(spread) | Self::Normal(spread) | Self::Around { range: spread, .. } = self {
            // As the net's precision sees it, with room for a Gaussian's tail.
            let spread =
                if precision.round(spread * 16.0).is_finite() { spread } else { spread * f64::INFINITY };
            Allowed::NotNegative.check("spread of the initial weights", spread)?;
        }
        Ok(())
    }

    fn draw(self, scaled_range: f64, random: &mut Random) -> f64 {
        match self {
            Self::Scaled => scaled_range * random.random_range(-1.0..=1.0),
            Self::Uniform(range) => range * random.random_range(-1.0..=1.0),
            Self::Around { mean, range } => mean + Self::Uniform(range).draw(0.0, random),
            Self::Normal(deviation) => deviation * random.sample::<f64, _>(StandardNormal),
        }
    }
}

impl Topology {
    /// Draws each free parameter of the topology that `blueprint` describes, and gives it with its place.
    pub(crate) fn draw_parameters(
        &self,
        blueprint: &Blueprint,
        seed: u64,
        set: &mut dyn FnMut(usize, f64),
    ) -> Result<()> {
        let mut inits = vec![blueprint.init; self.links.len()];
        for connection in &blueprint.connections {
            inits[self.link_index(&connection.from, &connection.to)?] =
                connection.init.unwrap_or(blueprint.init);
        }
        let of_biases: Vec<Init> =
            self.nodes.iter().map(|node| node.layer.bias_init.unwrap_or(blueprint.init)).collect();
        inits.iter().chain(&of_biases).try_for_each(|init| init.check(self.precision))?;
        let ranges: Vec<f64> = (self.nodes.iter())
            .map(|node| {
                let units = node.size() as f64;
                let fan_in =
                    (0..node.size()).map(|unit| self.fan_in(node, unit)).sum::<usize>() as f64 / units;
                let own = node.layer.activation.get::<f64>().initial_range(fan_in.max(1.0), units);
                if node.layer.kind.is_gated() { units.sqrt().recip() } else { own }
            })
            .collect();

        let mut random = stream(seed, Purpose::Weights, 0);
        let mut draw = |parameter| match parameter {
            Parameter::Weight { link, .. } => inits[link].draw(ranges[self.links[link].to], &mut random),
            Parameter::Bias { which: PerUnit::Scale, .. } => 1.0,
            Parameter::Bias { which: PerUnit::Shift, .. } => 0.0,
            Parameter::Bias { node, which, unit } if of_biases[node] == Init::Scaled => {
                let layer = &self.nodes[node].layer;
                f64::from((layer.kind, which, unit / layer.size) == (LayerKind::Lstm, PerUnit::Bias, 1))
            }
            Parameter::Bias { node, .. } => of_biases[node].draw(0.0, &mut random),
        };
        self.for_each_parameter(|parameter, at| set(at, draw(parameter)));
        Ok(())
    }
}
