//! The step sizes that make a split net learn as the whole one would (§4.2).

use super::momentum::GradientDescent;
use super::state::Settings;
use crate::kernel::Buffer;
use crate::net::{Network, spread};
use crate::pass::Gradient;
use crate::{Error, Real, Result};

impl<T: Real> GradientDescent<T> {
    /// [Splits the units](Network::split_units) of a layer `n` ways, and returns the new net with an optimizer
    /// under which it goes on exactly as `net` would under this one.
    ///
    /// The outgoing weights take steps of `ε / n`. The copies' incoming weights and biases take `n·ε`, because
    /// their gradients are `n` times smaller; the report gives only the first of these two rules. Velocities
    /// split as their weights do.
    ///
    /// # Errors
    /// As for [`Network::split_units`], or if this optimizer is for another net. Steps by fan-in, clipping, bounds
    /// and dropout in that layer are refused, since each treats the copies unlike the whole.
    pub fn split_units(&self, net: &Network<T>, layer: &str, n: usize) -> Result<(Network<T>, Self)> {
        let Settings { step_rule, clipping, bounds, .. } = &self.settings;
        if step_rule.by_fan_in || clipping.is_some() || bounds.is_some() || net.layer(layer)?.dropout > 0.0 {
            let needs = "steps that do not follow fan-in, and no clipping, bounds or dropout";
            return Err(Error::unsupported("splitting units exactly", needs));
        }
        self.check_layout(&net.model)?;
        let split = net.split_units(layer, n)?;
        let mut optimizer = self.clone().with_bias_step_factor(layer, n as f64)?;
        for (from, to) in net.connections().filter(|&(from, to)| from == layer || to == layer) {
            optimizer =
                optimizer.with_step_factor(from, to, if to == layer { n as f64 } else { 1.0 / n as f64 })?;
        }
        for velocities in &mut optimizer.memory {
            let values = spread(net.topology(), split.topology(), velocities);
            *velocities = Buffer::zeros(split.topology().len);
            split.topology().scatter(&values, velocities);
        }
        optimizer.gradient = Some(Gradient::zeros(&split.model, false));
        Ok((split, optimizer))
    }
}
