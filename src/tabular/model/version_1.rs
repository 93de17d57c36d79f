//! The table models of format version 1, in today's terms.
//!
//! There a number was one input, its distance from the mean in spreads, however far. That is a line through three
//! knots: at the mean, and further to each side than version 1 would take.

use nalgebra::DMatrix;
use serde::Deserialize;

use super::encode::Encoder;
use super::encode::categories::Spellings;
use super::encode::knots::Knots;
use super::encode::known::{Known, KnownTable};
use super::encode::treatment::{Aspect, Reason, Text, Treatment};
use super::pipeline::Pipeline;
use super::regressor::Scale;
use crate::error::{Result, same_size};
use crate::net::Network;
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::cell::tidy;
use crate::tabular::notation::Notation;
use crate::tabular::reading::Reading;
use crate::topology::{Blueprint, Layer, Role};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Feature {
    Number { scale: Scale, flags_missing: bool },
    Categories(Vec<String>),
}

#[derive(Deserialize)]
pub(super) struct Encoding {
    columns: Vec<(String, Feature)>,
    target: String,
    target_position: usize,
    is_unnamed: bool,
    #[serde(default)]
    had_decimal_commas: bool,
}

impl Feature {
    /// Its treatment, and its number of old inputs. For each new input, it adds the old one that this stands for, with
    /// the value that it has there.
    #[inline]
    fn migrate(&self, first: usize, sources: &mut Vec<Option<(usize, f32)>>) -> (Treatment, usize) {
        match self {
            &Self::Number { scale: Scale { mean, spread }, flags_missing } => {
                let reach =
                    if spread > 0.0 { (spread * 1e20).min(f64::MAX / 4.0) } else { mean.abs().max(1.0) };
                let values = vec![(mean - reach).max(f64::MIN), mean, (mean + reach).min(f64::MAX)];
                sources.extend(
                    values
                        .iter()
                        .map(|knot| (spread > 0.0).then(|| (first, ((knot - mean) / spread) as f32))),
                );
                sources.push(flags_missing.then_some((first + 1, 1.0)));
                (
                    Treatment::Numbers(vec![(Aspect::Value, Knots { values, inner: (0, 2) })]),
                    1 + usize::from(flags_missing),
                )
            }
            Self::Categories(names) if names.is_empty() => (Treatment::LeftOut(Reason::NoRepeats), 0),
            Self::Categories(names) => {
                sources.extend((first..first + names.len()).map(|old| Some((old, 1.0))).chain([None]));
                let spellings = Spellings::new(names.iter().map(|name| tidy(name).into()).zip(0..));
                (
                    Treatment::Text(Text { spellings, common: names.len(), effects: vec![], novelty: 1.0 }),
                    names.len(),
                )
            }
        }
    }
}

impl Encoding {
    #[inline]
    pub(super) fn migrate(self, old: &Network<f32>, has_labels: bool) -> Result<Pipeline> {
        let known = |name: &str, is_text: bool| {
            let notation = Notation { mark: self.had_decimal_commas.then_some(','), ..Notation::default() };
            let reading = if is_text { Reading::Text } else { Reading::Numbers(notation) };
            Known { name: tidy(name).into(), reading, gaps: Gaps::default() }
        };
        let (mut sources, mut treatments, mut inputs) = (Vec::new(), Vec::new(), 0);
        for (_, feature) in &self.columns {
            let (treatment, width) = feature.migrate(inputs, &mut sources);
            treatments.push(treatment);
            inputs += width;
        }
        same_size("number of inputs of the saved net", inputs, old.input_count())?;
        let columns = self
            .columns
            .iter()
            .map(|(name, feature)| known(name, matches!(feature, Feature::Categories(_))))
            .collect();
        let table = KnownTable {
            columns,
            target: known(&self.target, has_labels),
            target_place: self.target_position,
            has_header: !self.is_unnamed,
        };
        Ok(Pipeline { encoder: Encoder { table, treatments }, net: rewired(old, &sources)?, held_out: None })
    }
}

/// The same chain of layers, on the new inputs.
#[inline]
fn rewired(old: &Network<f32>, sources: &[Option<(usize, f32)>]) -> Result<Network<f32>> {
    let layer = |layer: &Layer| {
        if layer.role() == Role::Input { Layer::input(layer.name(), sources.len()) } else { layer.clone() }
    };
    let mut net = Network::new(&Blueprint::chain(old.layers().map(layer)), 0)?;
    for (from, to) in old.connections() {
        let weights = old.weights(from, to)?;
        if old.layer(from)?.role() == Role::Input {
            same_size("number of inputs of the saved net", old.input_count(), weights.ncols())?;
            let weight =
                |unit, input: usize| sources[input].map_or(0.0, |(old, value)| value * weights[(unit, old)]);
            net.set_weights(from, to, &DMatrix::from_fn(weights.nrows(), sources.len(), weight))?;
        } else {
            net.set_weights(from, to, &weights.into_owned())?;
        }
        net.set_biases(to, old.biases(to)?)?;
    }
    Ok(net)
}
