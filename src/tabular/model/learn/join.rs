//! Joining the members into one net that takes the encoder's inputs.

use nalgebra::{DMatrix, DMatrixView};

use super::basis::Basis;
use super::member::output_layer;
use super::team::Task;
use crate::activation::Relu;
use crate::error::Result;
use crate::net::Network;
use crate::topology::{Blueprint, Init, Layer};

pub(super) struct Trained<'a> {
    pub name: String,
    pub basis: &'a Basis,
    pub net: &'a Network<f32>,
    /// What its outputs' total inputs are multiplied by.
    pub share: f32,
}

impl Trained<'_> {
    /// The name of one of its layers in the joined net.
    #[inline]
    fn joined(&self, layer: &str) -> String {
        if layer.starts_with("hidden") { format!("{}, {layer}", self.name) } else { layer.into() }
    }

    /// Weights from the member's inputs, as weights from the encoder's.
    #[inline]
    fn through_basis(&self, weights: DMatrixView<f32>, width: usize) -> DMatrix<f32> {
        let mut folded = DMatrix::zeros(weights.nrows(), width);
        for map in &self.basis.maps {
            for (at, input) in map.from.clone().enumerate() {
                let mut sums = folded.column_mut(input);
                map.row(at)
                    .iter()
                    .zip(map.to.clone())
                    .for_each(|(&value, own)| sums.axpy(value, &weights.column(own), 1.0));
            }
        }
        folded
    }
}

/// The members keep their hidden layers, and share the inputs and the outputs.
#[inline]
pub(super) fn join(task: &Task, members: &[Trained]) -> Result<Network<f32>> {
    let width = task.parts.iter().map(|part| part.width()).sum::<usize>().max(1);
    let hidden = members.iter().flat_map(|member| {
        let layers = member.net.layers().filter(|layer| layer.name().starts_with("hidden"));
        layers.map(|layer| Layer::hidden(&member.joined(layer.name()), layer.size()).activation(Relu))
    });
    let layers =
        [Layer::input("input", width)].into_iter().chain(hidden).chain([output_layer(task.targets.classes)]);
    let mut blueprint = Blueprint::new(layers).connect("input", "output").init(Init::Uniform(0.0));
    for member in members {
        let own = member.net.connections().filter(|&connection| connection != ("input", "output"));
        blueprint =
            own.fold(blueprint, |all, (from, to)| all.connect(&member.joined(from), &member.joined(to)));
    }
    let mut net = Network::new(&blueprint, 0)?;
    let (mut skip, mut biases) = (DMatrix::zeros(task.constant.len(), width), task.constant.clone());
    for member in members {
        for (from, to) in member.net.connections() {
            let weights = member.net.weights(from, to)?;
            let weights =
                if from == "input" { member.through_basis(weights, width) } else { weights.into_owned() };
            let weights = weights * if to == "output" { member.share } else { 1.0 };
            if (from, to) == ("input", "output") {
                skip += weights;
            } else {
                net.set_weights(&member.joined(from), &member.joined(to), &weights)?;
            }
            if to != "output" {
                net.set_biases(&member.joined(to), member.net.biases(to)?)?;
            }
        }
        let own = member.net.biases("output")?.iter().zip(&task.constant);
        biases
            .iter_mut()
            .zip(own)
            .for_each(|(bias, (own, constant))| *bias += member.share * (own - constant));
    }
    net.set_weights("input", "output", &skip)?;
    net.set_biases("output", &biases)?;
    Ok(net)
}
