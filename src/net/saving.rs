//! Nets in files.

use std::path::Path;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{Kind, Net};
use crate::activation::{Activation, ActivationKind, AnyActivation};
use crate::files::{Archive, loads, saves};
use crate::topology::{Blueprint, Connection, Init, Integration, Layer, Role, Wiring};
use crate::{Real, Result};

/// Your own activations, for loading a net that uses them. A file can name an activation, but not rebuild it.
///
/// `Network::load_with(path, &Activations::default().with(Softsign))` finds `Softsign` by its
/// [name](Activation::name).
#[derive(Clone, Default)]
pub struct Activations(Vec<AnyActivation>);

impl Activations {
    /// Adds one.
    pub fn with<A: Activation<f32> + Activation<f64> + 'static>(mut self, activation: A) -> Self {
        self.0.push(AnyActivation::new(activation));
        self
    }
}

#[derive(Serialize, Deserialize)]
struct SavedLayer {
    name: String,
    size: usize,
    role: Role,
    activation: String,
    initial_state: f64,
    integration: Integration,
    dropout: f64,
    noise: f64,
}

#[derive(Serialize, Deserialize)]
struct SavedConnection {
    from: String,
    to: String,
    masked: bool,
    symmetric: bool,
    immediate: bool,
    frozen: bool,
}

#[derive(Serialize, Deserialize)]
struct SavedClock {
    ticks: usize,
    target_ticks: Vec<usize>,
    time_step: f64,
}

impl<T: Real> Net<T> {
    pub(crate) fn kind_name(&self) -> &'static str {
        kind_name(self.model.is_iterative())
    }

    /// The archive of a net of either kind.
    pub(crate) fn pack(&self) -> Archive {
        let mut archive = Archive::new(self.kind_name());
        self.pack_into(&mut archive);
        archive
    }

    pub(crate) fn pack_into(&self, archive: &mut Archive) {
        archive.is_sound &= !self.model.has_diverged();
        let Blueprint { layers, connections, .. } = self.topology().blueprint();
        let layers = layers.into_iter().enumerate().map(|(number, layer)| {
            if let Ok(biases) = self.biases(&layer.name) {
                archive.put(format_args!("biases.{number}"), &[layer.size], biases);
            }
            let Layer { name, size, role, activation, initial_state, integration, dropout, noise } = layer;
            let activation = activation.name;
            SavedLayer { name, size, role, activation, initial_state, integration, dropout, noise }
        });
        let layers: Vec<_> = layers.collect();
        let connections = connections.into_iter().enumerate().map(|(number, connection)| {
            let Connection { from, to, wiring, symmetric, immediate, frozen, .. } = connection;
            let weights = self.weights(&from, &to).expect("the blueprint is this net's");
            let shape = [weights.ncols(), weights.nrows()];
            archive.put(format_args!("weights.{number}"), &shape, weights.clone_owned().as_slice());
            if let Wiring::Mask(mask) = &wiring {
                archive.put_flags(format_args!("mask.{number}"), &shape, mask.as_slice());
            }
            SavedConnection { from, to, masked: wiring != Wiring::Full, symmetric, immediate, frozen }
        });
        let connections: Vec<_> = connections.collect();
        archive.describe("layers", layers);
        archive.describe("connections", connections);
        archive.describe("seed", self.model.seed());
        if self.model.is_iterative() {
            let clock = self.model.clock();
            archive.put("gains", &[clock.ticks()], &clock.gains);
            let (ticks, target_ticks, time_step) = (clock.ticks(), clock.target_ticks(), clock.time_step);
            archive.describe("clock", SavedClock { ticks, target_ticks, time_step });
        }
    }
}

/// A saved net's blueprint and values. Every size has been checked against a tensor that the file holds.
struct Parts<T> {
    blueprint: Blueprint,
    seed: u64,
    weights: Vec<DMatrix<T>>,
    biases: Vec<(String, Vec<T>)>,
}

impl<T: Real> Parts<T> {
    fn read(archive: &Archive, own: &Activations) -> Result<Self> {
        let (mut layers, mut biases) = (Vec::new(), Vec::new());
        for (number, layer) in archive.description::<Vec<SavedLayer>>("layers")?.into_iter().enumerate() {
            let SavedLayer { name, size, role, activation, initial_state, integration, dropout, noise } =
                layer;
            let own = own.0.iter().find(|own| own.name == activation).cloned();
            let known = own.or_else(|| AnyActivation::built_in(ActivationKind::named(&activation)));
            let expected = "a built-in activation, or one given to load_with";
            let unknown = || archive.error(expected, format!("{activation:?} in layer {name:?}"));
            let activation = known.ok_or_else(unknown)?;
            if role != Role::Input {
                biases.push((name.clone(), archive.take(format_args!("biases.{number}"), &[size])?));
            }
            layers.push(Layer { name, size, role, activation, initial_state, integration, dropout, noise });
        }
        let (mut connections, mut weights) = (Vec::new(), Vec::new());
        for (number, connection) in (0..).zip(archive.description::<Vec<SavedConnection>>("connections")?) {
            let SavedConnection { from, to, masked, symmetric, immediate, frozen } = connection;
            let shape @ [senders, receivers] = [&from, &to]
                .map(|name| layers.iter().find(|layer| layer.name == *name).map_or(0, Layer::size));
            let values = archive.take(format_args!("weights.{number}"), &shape)?;
            weights.push(DMatrix::from_vec(receivers, senders, values));
            let mask =
                masked.then(|| archive.take_flags(format_args!("mask.{number}"), &shape)).transpose()?;
            let wiring =
                mask.map_or(Wiring::Full, |mask| Wiring::Mask(DMatrix::from_vec(receivers, senders, mask)));
            connections.push(Connection { from, to, wiring, symmetric, immediate, frozen, init: None });
        }
        let blueprint = Blueprint { layers, connections, init: Init::Uniform(0.0) };
        Ok(Self { blueprint, seed: archive.description("seed")?, weights, biases })
    }

    fn fill(&self, net: &mut Net<T>) -> Result<()> {
        for (connection, weights) in self.blueprint.connections.iter().zip(&self.weights) {
            net.set_weights(&connection.from, &connection.to, weights)?;
        }
        self.biases.iter().try_for_each(|(layer, biases)| net.set_biases(layer, biases))
    }
}

impl<T: Real> Net<T> {
    saves!();

    /// An ONNX model that computes [`predict_batch`](Self::predict_batch) in `f32`, which every runtime can load.
    ///
    /// Its input is named `inputs` and its output `outputs`, each with one row per case.
    ///
    /// # Errors
    /// If a layer has an activation of your own or noisy states, if a weight is too large for the precision, or if
    /// the model would exceed ONNX's 2 GiB.
    #[cfg(feature = "onnx")]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        self.to_onnx_as::<f32>()
    }

    /// [`to_onnx`](Self::to_onnx) in the precision `U`. Few runtimes have every operator in `f64`. It fails in the same ways.
    #[cfg(feature = "onnx")]
    pub fn to_onnx_as<U: Real>(&self) -> Result<Vec<u8>> {
        crate::onnx::export(&self.model.cast::<U>()?)
    }
}

impl<T: Real, K: Kind> Net<T, K> {
    loads!(kind_name(K::get().1));

    /// [`load`](Self::load) for a net with activations of your own.
    ///
    /// # Errors
    /// As for `load`, or if the file names an activation that is neither built in nor given.
    pub fn load_with(path: impl AsRef<Path>, own: &Activations) -> Result<Self> {
        Self::unpack_with(&Archive::open(path.as_ref(), kind_name(K::get().1))?, own)
    }

    /// [`from_bytes`](Self::from_bytes) for a net with activations of your own. It fails in the same ways.
    pub fn from_bytes_with(bytes: &[u8], own: &Activations) -> Result<Self> {
        Self::unpack_with(&Archive::from_bytes(bytes, kind_name(K::get().1))?, own)
    }

    pub(crate) fn unpack(archive: &Archive) -> Result<Self> {
        Self::unpack_with(archive, &Activations::default())
    }

    fn unpack_with(archive: &Archive, own: &Activations) -> Result<Self> {
        let (parts, mut clock) = (Parts::read(archive, own)?, None);
        if K::get().1 {
            let saved: SavedClock = archive.description("clock")?;
            clock = Some((archive.take("gains", &[saved.ticks])?, saved));
        }
        let mut net =
            Self::build(&parts.blueprint, clock.as_ref().map_or(1, |clock| clock.1.ticks), parts.seed)?;
        parts.fill(&mut net)?;
        if let Some((gains, saved)) = clock {
            net.model.edit_clock(|clock, topology| {
                clock.set_gains(topology, &gains)?;
                clock.set_target_ticks(topology, &mut saved.target_ticks.into_iter())?;
                clock.set_time_step(saved.time_step)
            })?;
        }
        Ok(net)
    }
}

fn kind_name(is_iterative: bool) -> &'static str {
    if is_iterative { "IterativeNet" } else { "Network" }
}
