//! Nets in files.

use std::path::Path;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::{Kind, Net};
use crate::activation::{Activation, ActivationKind, AnyActivation};
use crate::files::{Archive, loads, saves};
use crate::topology::{
    Biases, Blueprint, Connection, Init, Integration, Layer, LayerKind, PerUnit, Role, Wiring,
};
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
    #[serde(default, skip_serializing_if = "is_default")]
    kind: LayerKind,
    #[serde(default, skip_serializing_if = "is_default")]
    normalised: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    frozen: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    biases: Biases,
    #[serde(default, skip_serializing_if = "is_default")]
    lags: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    links_before_bias: usize,
}

fn is_default<V: Default + PartialEq>(value: &V) -> bool {
    *value == V::default()
}

fn tensor_name(which: PerUnit) -> &'static str {
    match which {
        PerUnit::Bias => "biases",
        PerUnit::SecondBias => "second_biases",
        PerUnit::Scale => "scales",
        PerUnit::Shift => "shifts",
    }
}

impl SavedLayer {
    #[inline]
    fn of(layer: Layer) -> Self {
        Self {
            name: layer.name,
            size: layer.size,
            role: layer.role,
            activation: layer.activation.name,
            initial_state: layer.initial_state,
            integration: layer.integration,
            dropout: layer.dropout,
            noise: layer.noise,
            kind: layer.kind,
            normalised: layer.is_normalised,
            frozen: layer.is_frozen,
            biases: layer.biases,
            lags: layer.lags,
            links_before_bias: layer.links_before_bias,
        }
    }

    #[inline]
    fn is_in_version_1(&self) -> bool {
        (self.kind, self.normalised, self.frozen, self.biases, self.lags, self.links_before_bias)
            == Default::default()
            && ActivationKind::named(&self.activation).is_in_version_1()
            && (self.role != Role::Input || self.dropout == 0.0)
    }

    #[inline]
    fn into_layer(self, archive: &Archive, own: &Activations) -> Result<Layer> {
        let Self { name, size, role, activation, kind, normalised, frozen: is_frozen, .. } = self;
        let Self { initial_state, integration, dropout, noise, biases, lags, links_before_bias, .. } = self;
        let own = own.0.iter().find(|own| own.name == activation).cloned();
        let known = own.or_else(|| AnyActivation::built_in(ActivationKind::named(&activation)));
        let expected = "a built-in activation, or one given to load_with";
        let activation =
            known.ok_or_else(|| archive.error(expected, format!("{activation:?} in layer {name:?}")))?;
        let made = match kind {
            LayerKind::Plain => Layer { role, ..Layer::hidden(&name, size) },
            LayerKind::Recurrent => Layer::recurrent(&name, size),
            LayerKind::Gru => Layer::gru(&name, size),
            LayerKind::Lstm => Layer::lstm(&name, size),
            LayerKind::Product => Layer::product(&name, size),
            LayerKind::Indices { count } => Layer::indices(&name, size, count),
            LayerKind::WeightedIndices { count } => Layer::weighted_indices(&name, size, count),
        };
        if made.role != role || size > u32::MAX as usize / 4 {
            return Err(archive.error("a layer that could have been built", format!("{made:?}")));
        }
        let made = if normalised { made.normalised() } else { made };
        Ok(Layer {
            activation,
            initial_state,
            integration,
            dropout,
            noise,
            is_frozen,
            biases,
            lags,
            links_before_bias,
            ..made
        })
    }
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
            for which in layer.vectors() {
                let values = self.per_unit(&layer.name, which).expect("the blueprint is this net's");
                archive.put(format_args!("{}.{number}", tensor_name(which)), &[values.len()], values);
            }
            SavedLayer::of(layer)
        });
        let layers: Vec<_> = layers.collect();
        if !layers.iter().all(SavedLayer::is_in_version_1) {
            archive.describe("version", 2);
        }
        let connections = connections.into_iter().enumerate().map(|(number, connection)| {
            let Connection { from, to, wiring, symmetric, immediate, frozen, .. } = connection;
            let weights = self.weights(&from, &to).expect("the blueprint is this net's");
            let shape = [weights.ncols(), weights.nrows()];
            archive.put(format_args!("weights.{number}"), &shape, weights.clone_owned().as_slice());
            if let Wiring::Mask(mask) = &wiring {
                archive.put_flags(format_args!("mask.{number}"), &shape, mask.as_slice());
            }
            SavedConnection {
                from,
                to,
                masked: wiring != Wiring::Full,
                symmetric,
                immediate: immediate == Some(true),
                frozen,
            }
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
    vectors: Vec<(String, PerUnit, Vec<T>)>,
}

impl<T: Real> Parts<T> {
    fn read(archive: &Archive, own: &Activations) -> Result<Self> {
        let (mut layers, mut vectors) = (Vec::new(), Vec::new());
        for (number, layer) in archive.description::<Vec<SavedLayer>>("layers")?.into_iter().enumerate() {
            let layer = layer.into_layer(archive, own)?;
            for which in layer.vectors() {
                let values =
                    archive.take(format_args!("{}.{number}", tensor_name(which)), &[layer.width()])?;
                vectors.push((layer.name.clone(), which, values));
            }
            layers.push(layer);
        }
        let (mut connections, mut weights) = (Vec::new(), Vec::new());
        for (number, connection) in (0..).zip(archive.description::<Vec<SavedConnection>>("connections")?) {
            let SavedConnection { from, to, masked, symmetric, immediate, frozen } = connection;
            let layer = |name: &str| layers.iter().find(|layer| layer.name == name);
            let shape @ [senders, receivers] =
                [layer(&from).map_or(0, Layer::size), layer(&to).map_or(0, Layer::width)];
            let values = archive.take(format_args!("weights.{number}"), &shape)?;
            weights.push(DMatrix::from_vec(receivers, senders, values));
            let mask =
                masked.then(|| archive.take_flags(format_args!("mask.{number}"), &shape)).transpose()?;
            let wiring =
                mask.map_or(Wiring::Full, |mask| Wiring::Mask(DMatrix::from_vec(receivers, senders, mask)));
            connections.push(Connection {
                from,
                to,
                wiring,
                symmetric,
                immediate: Some(immediate),
                frozen,
                init: None,
            });
        }
        let is_looped =
            |layer: &Layer| connections.iter().any(|own| own.from == layer.name && own.to == layer.name);
        if let Some(layer) = layers.iter().find(|layer| layer.kind.is_recurrent() && !is_looped(layer)) {
            return Err(archive.error(format!("the weights within layer {:?}", layer.name), "none"));
        }
        let blueprint = Blueprint { layers, connections, init: Init::Uniform(0.0) };
        Ok(Self { blueprint, seed: archive.description("seed")?, weights, vectors })
    }

    fn fill(&self, net: &mut Net<T>) -> Result<()> {
        for (connection, weights) in self.blueprint.connections.iter().zip(&self.weights) {
            net.set_weights(&connection.from, &connection.to, weights)?;
        }
        self.vectors.iter().try_for_each(|(layer, which, values)| net.set_per_unit(layer, *which, values))
    }
}

impl<T: Real> Net<T> {
    saves!();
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
