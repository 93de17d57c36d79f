//! The description of a net, before it is checked or has weights.

use super::{Connection, Init, Layer};

/// Layers and the connections between them. One blueprint can build many nets, from different seeds.
///
/// Nothing is checked until [`Network::new`](crate::Network::new) or
/// [`IterativeNet::new`](crate::IterativeNet::new).
///
/// ```
/// use ravine::{Blueprint, Init, Network};
///
/// // One hidden unit can solve XOR, if the inputs also skip it.
/// let blueprint = Blueprint::layered(&[2, 1, 1]).connect("input", "output").init(Init::Uniform(1.0));
/// let net: Network = Network::new(&blueprint, 7)?;
/// assert_eq!(net.parameter_count(), 7);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Blueprint {
    pub(crate) layers: Vec<Layer>,
    pub(crate) connections: Vec<Connection>,
    pub(crate) init: Init,
}

impl Blueprint {
    /// These layers, not yet connected.
    pub fn new(layers: impl IntoIterator<Item = Layer>) -> Self {
        Self { layers: layers.into_iter().collect(), connections: Vec::new(), init: Init::Scaled }
    }

    /// These layers, each fully connected to the next.
    pub fn chain(layers: impl IntoIterator<Item = Layer>) -> Self {
        let unconnected = Self::new(layers);
        let connections =
            unconnected.layers.windows(2).map(|pair| Connection::new(&pair[0].name, &pair[1].name));
        Self { connections: connections.collect(), ..unconnected }
    }

    /// A [`chain`](Self::chain) of logistic layers with these sizes, named `input`, `hidden` and `output`.
    /// Several hidden layers are named `hidden1`, `hidden2` and so on.
    pub fn layered(sizes: &[usize]) -> Self {
        Self::chain(sizes.iter().enumerate().map(|(depth, &size)| match depth {
            0 => Layer::input("input", size),
            _ if depth + 1 == sizes.len() => Layer::output("output", size),
            _ if sizes.len() == 3 => Layer::hidden("hidden", size),
            _ => Layer::hidden(&format!("hidden{depth}"), size),
        }))
    }

    /// Adds a layer.
    pub fn layer(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    /// Adds a full connection between the named layers.
    pub fn connect(self, from: &str, to: &str) -> Self {
        self.connection(Connection::new(from, to))
    }

    /// Adds any connection.
    pub fn connection(mut self, connection: Connection) -> Self {
        self.connections.push(connection);
        self
    }

    /// Chooses the initial weights. The default is [`Init::Scaled`].
    pub fn init(self, init: Init) -> Self {
        Self { init, ..self }
    }
}
