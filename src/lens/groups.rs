//! Lens's groups and connections as a blueprint.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use self::GroupType as Type;
use super::{Lens, NetType};
use crate::error::{Error, Result, not_empty, within_limit};
use crate::topology::{Biases, Blueprint, Connection, Init, Integration, Layer, Wiring};
use crate::{IterativeNet, Network, Real};

const BIAS: &str = "bias";

/// The words after a group's size in `addGroup`. Serde knows each by Lens's own spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum GroupType {
    /// Clamped to the inputs.
    Input,
    /// It has targets.
    Output,
    /// A [context](Lens::elman_connect).
    Elman,
    /// The default activation.
    Logistic,
    /// An activation.
    Linear,
    /// An activation.
    Tanh,
    /// An activation.
    SoftMax,
    /// [`Integration::TotalInput`].
    InIntegr,
    /// [`Integration::State`], which is the default in a continuous net.
    OutIntegr,
    /// `-BIASED`.
    #[serde(rename = "-BIASED")]
    Unbiased,
    /// The error `Σ (y − d)²`, which is the default for linear outputs.
    SumSquared,
    /// The default error of logistic outputs.
    CrossEntropy,
    /// The default error of a softmax.
    Divergence,
    /// Its outputs decide when an event ends, and when training does. That is the default in a continuous net.
    StandardCrit,
}

#[derive(Clone, Debug)]
pub(super) struct Group {
    pub name: String,
    pub size: usize,
    pub types: Vec<GroupType>,
}

impl Group {
    pub(super) fn is(&self, wanted: GroupType) -> bool {
        self.types.contains(&wanted)
    }

    pub(super) fn refuse<V>(&self, problem: &'static str) -> Result<V> {
        Err(Error::Layer { name: self.name.clone(), problem })
    }

    /// The one of these types that it has, or else the first.
    fn one_of(&self, choices: &[GroupType]) -> Result<GroupType> {
        let mut own = choices.iter().filter(|&&choice| self.is(choice));
        match (own.next(), own.next()) {
            (_, Some(_)) => self.refuse("has two types that exclude each other here"),
            (only, _) => Ok(*only.unwrap_or(&choices[0])),
        }
    }

    pub(super) fn has_squared_error(&self) -> Result<bool> {
        let usual = match self.one_of(&[Type::Logistic, Type::Linear, Type::Tanh, Type::SoftMax])? {
            Type::Logistic => Type::CrossEntropy,
            Type::SoftMax => Type::Divergence,
            Type::Linear => Type::SumSquared,
            _ if self.is(Type::SumSquared) => Type::SumSquared,
            _ => return self.refuse("has tanh outputs, which need SumSquared"),
        };
        let others = [Type::SumSquared, Type::CrossEntropy, Type::Divergence]
            .into_iter()
            .filter(|&error| error != usual);
        match self.one_of(&Vec::from_iter([usual].into_iter().chain(others)))? {
            Type::SumSquared => Ok(true),
            error if error == usual => Ok(false),
            _ => self.refuse("can have only SumSquared, or the default error of its activation"),
        }
    }

    fn layer(&self, is_continuous: bool) -> Result<Layer> {
        if self.is(Type::Input) || self.is(Type::Elman) {
            if self.types.iter().any(|&own| own != self.types[0]) {
                return self.refuse("is an input or a context, which can have no other type here");
            }
            let layer = Layer::input(&self.name, self.size);
            return Ok(if is_continuous { layer.lagging() } else { layer });
        }
        let layer = if self.is(Type::Output) { Layer::output } else { Layer::hidden }(&self.name, self.size);
        let layer = match self.one_of(&[Type::Logistic, Type::Linear, Type::Tanh, Type::SoftMax])? {
            Type::Linear => layer.activation(crate::Linear).initial_state(0.0),
            Type::Tanh => layer.activation(crate::Tanh).initial_state(0.0),
            Type::SoftMax => layer.activation(crate::Softmax).initial_state(1.0 / self.size as f64),
            _ => layer,
        };
        let layer = match (is_continuous, self.one_of(&[Type::OutIntegr, Type::InIntegr])?) {
            (true, Type::InIntegr) => layer.integration(Integration::TotalInput),
            (true, _) => layer.integration(Integration::State),
            (false, own) if self.is(own) => return self.refuse("integrates, which needs a continuous net"),
            (false, _) => layer,
        };
        Ok(if self.is(Type::Unbiased) { layer.without_bias() } else { layer })
    }
}

impl Lens {
    /// The net, if it is standard and has one tick. That is the quickest kind.
    ///
    /// # Errors
    /// If it runs in time, or as for [`iterative_net`](Self::iterative_net).
    pub fn network<T: Real>(&self) -> Result<Network<T>> {
        if self.runs_in_time() {
            return Err(Error::unsupported("a Lens net that has ticks or contexts", "iterative_net()"));
        }
        Network::new(&self.blueprint()?, self.settings.seed)
    }

    /// The net, of any type.
    ///
    /// # Errors
    /// If the groups and connections do not make a net, or are ones that we cannot run as Lens does.
    pub fn iterative_net<T: Real>(&self) -> Result<IterativeNet<T>> {
        let mut net = IterativeNet::new(&self.blueprint()?, self.time_limit()?, self.settings.seed)?;
        net.set_time_step(1.0 / self.settings.ticks as f64).map(|()| net)
    }

    /// Whether it needs an [`iterative_net`](Self::iterative_net).
    pub fn runs_in_time(&self) -> bool {
        self.is_continuous()
            || (self.settings.intervals, self.settings.ticks) != (1, 1)
            || !self.contexts.is_empty()
    }

    pub(super) fn is_continuous(&self) -> bool {
        self.settings.net_type == NetType::Continuous
    }

    /// In ticks.
    pub(super) fn time_limit(&self) -> Result<usize> {
        let ticks = self.settings.intervals.saturating_mul(self.settings.ticks);
        not_empty("intervals times ticks", ticks).map(|()| ticks)
    }

    pub(super) fn those(&self, wanted: GroupType) -> impl Iterator<Item = &Group> + Clone {
        self.groups.iter().filter(move |group| group.is(wanted))
    }

    fn place_of(&self, name: &str) -> Result<usize> {
        self.groups.iter().position(|group| group.name == name).ok_or_else(|| Error::UnknownLayer {
            name: name.into(),
            known: self.groups.iter().map(|group| group.name.clone()).collect(),
        })
    }

    #[inline]
    fn blueprint(&self) -> Result<Blueprint> {
        let mut layers: Vec<Layer> =
            self.groups.iter().map(|group| group.layer(self.is_continuous())).collect::<Result<_>>()?;
        for (place, group) in self.groups.iter().enumerate() {
            if group.name == BIAS || self.place_of(&group.name)? != place {
                return group.refuse("is declared twice; Lens has the group \"bias\" already");
            }
        }
        for (name, output) in &self.init_outputs {
            // A context copies its source before it is ever read.
            layers[self.place_of(name)?].initial_state = *output;
        }
        self.contexts
            .iter()
            .try_for_each(|[_, context]| self.source_of(self.place_of(context)?).map(drop))?;
        let mut connections: Vec<Connection> = Vec::new();
        for connection in &self.connections {
            let to = self.place_of(&connection.to)?;
            if connection.symmetric || connection.immediate.is_some() || self.groups[to].is(Type::Elman) {
                return Err(
                    connection.error("cannot be symmetric, have a delay of its own, or end in a context")
                );
            } else if connection.from != BIAS {
                let own = self.translate(connection, to)?;
                if connections.iter().any(|other| {
                    (&other.from, &other.to) == (&own.from, &own.to) && other.immediate != own.immediate
                }) {
                    return Err(connection
                        .error("would join a group to both a source and its context, which we lack"));
                }
                connections.push(own);
                continue;
            } else if connection.wiring != Wiring::Full || self.groups[to].is(Type::Input) {
                return Err(connection.error("must give a bias to every unit of a hidden or output group"));
            }
            let layer = &mut layers[to];
            if layer.biases == Biases::None {
                layer.links_before_bias = connections.iter().filter(|own| own.to == layer.name).count();
            }
            (layer.biases, layer.bias_init) =
                (if connection.frozen { Biases::Fixed } else { Biases::Learned }, connection.init);
        }
        let layers =
            layers.into_iter().zip(&self.groups).filter(|(_, group)| !group.is(Type::Elman)).map(|own| own.0);
        let init = Init::Around { mean: self.settings.rand_mean, range: self.settings.rand_range };
        Ok(Blueprint { layers: layers.collect(), connections, init })
    }

    /// The group that a context copies.
    fn source_of(&self, context: usize) -> Result<usize> {
        let group = &self.groups[context];
        let sources: Vec<_> = self.contexts.iter().filter(|pair| pair[1] == group.name).collect();
        let (&[[source, _]], true) = (&sources[..], group.is(Type::Elman)) else {
            return group.refuse("can be a context only if it has the type Elman, and one elman_connect");
        };
        let place = self.place_of(source)?;
        let source = &self.groups[place];
        if self.is_continuous() || source.is(Type::Input) || source.is(Type::Elman) {
            group
                .refuse("can be a context only for a hidden or output group, in a net that is not continuous")
        } else if place < context || source.size != group.size {
            group.refuse("must have its source's size, and be added before it")
        } else {
            Ok(place)
        }
    }

    fn translate(&self, connection: &Connection, to: usize) -> Result<Connection> {
        let from = self.place_of(&connection.from)?;
        // Lens would take the wrong tick's states for such a connection's gradient.
        if from >= to && !self.is_continuous() {
            return Err(
                connection.error("goes against the order of the groups; use a context, or a continuous net")
            );
        }
        let is_context = self.groups[from].is(Type::Elman);
        let sender = &self.groups[if is_context { self.source_of(from)? } else { from }];
        let immediate = Some(!is_context && !self.is_continuous());
        let own = Connection { from: sender.name.clone(), immediate, ..connection.clone() };
        if own.wiring != Wiring::OneToOne {
            return Ok(own);
        }
        // Groups of unequal sizes are joined as far as both go.
        let (receivers, senders) = (self.groups[to].size, sender.size);
        within_limit("stored weights", 1 << 28, receivers as u128 * senders as u128)?;
        let init = own.init.unwrap_or(Init::Around { mean: 1.0, range: 0.0 });
        Ok(own.wiring(Wiring::Mask(DMatrix::from_fn(receivers, senders, |j, i| j == i))).init(init).frozen())
    }
}
