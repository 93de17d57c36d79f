//! Reading an ONNX model as an ordinary net.
//!
//! The graph is run once, not on numbers but on *units*. Each element of a tensor says which row of the inputs it is for,
//! and which weighted sum it holds (`tensor`, `sketch`). So an operator that only moves elements needs no thought
//! (`shapes`), linear ones make new sums, and any other gives the sums a layer (`operators`, `arithmetic`, `recurrent`). A
//! node that mixes rows, or treats them unalike, shows itself and is refused. `build` then keeps the layers that are used.

mod arithmetic;
mod build;
mod graph;
mod node;
mod operators;
mod recurrent;
mod shapes;
mod sketch;
mod stored;
mod tensor;
mod wire;

use std::path::Path;

use self::build::Parts;
use self::graph::{Graph, Layout};
use self::stored::Store;
use crate::error::same_size;
use crate::net::{IterativeNet, Kind, Net, Network};
use crate::{Error, Real, Result, State};

/// What is read, or else what the model would need.
type Outcome<V> = std::result::Result<V, String>;

fn refuse<V>(needs: impl Into<String>) -> Outcome<V> {
    Err(needs.into())
}

struct Refusal {
    /// Past the last, if no one node is at fault.
    node: usize,
    needs: String,
}

impl From<String> for Refusal {
    fn from(needs: String) -> Self {
        Self { node: usize::MAX, needs }
    }
}

/// A model from PyTorch, scikit-learn or ravine, read from an ONNX file. `docs/deploying.md` lists what can be read.
///
/// The net's inputs are the model's, in order and each flattened, and likewise its outputs. Its layers are named as in
/// [`Blueprint::layered`](crate::Blueprint::layered), and are numbered where there are several.
///
/// ```
/// use ravine::Network;
/// use ravine::formats::OnnxModel;
///
/// let net = Network::<f32>::layered(&[2, 3, 1], 1)?;
/// let again: Network<f32> = OnnxModel::from_bytes(&net.to_onnx()?)?.network()?;
/// assert_eq!(again.parameters(), net.parameters());
/// # Ok::<(), ravine::Error>(())
/// ```
pub struct OnnxModel {
    name: String,
    parts: Parts,
    labels: Vec<String>,
    is_recurrent: bool,
    layout: Layout,
}

impl OnnxModel {
    /// Reads a file, and any weights that it keeps in others within its folder.
    ///
    /// # Errors
    /// If a file cannot be read or is damaged, or if a net cannot compute just what some node does. The message then has
    /// that node's name and operator.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, unread) = (path.as_ref(), |source| Error::io(path.as_ref().display(), source));
        let bytes = std::fs::read(path).map_err(unread)?;
        let folder = std::path::absolute(path)
            .and_then(|path| path.with_file_name("").canonicalize())
            .map_err(unread)?;
        Self::read(&path.display().to_string(), &bytes, Some(&folder))
    }

    /// [`open`](Self::open) from memory, for a model that holds its own weights. It fails in the same ways.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read("the ONNX model", bytes, None)
    }

    #[cfg_attr(not(debug_assertions), inline)]
    fn read(name: &str, bytes: &[u8], folder: Option<&Path>) -> Result<Self> {
        let mut graph = Graph::of(bytes, Store::new(folder))
            .map_err(|needs| Error::Import { what: name.into(), needs })?;
        let result = graph.read().and_then(|mut reading| Ok((reading.parts()?, reading)));
        let (parts, reading) = result.map_err(|Refusal { node, needs }| {
            let what =
                graph.nodes.get(node).map(|node| format!("the node {:?} ({}) of ", node.name, node.operator));
            Error::Import { what: format!("{}{name}", what.unwrap_or_default()), needs }
        })?;
        let (labels, is_recurrent, layout) = (reading.labels, reading.is_recurrent, reading.layout);
        Ok(Self { name: name.into(), parts, labels, is_recurrent, layout })
    }

    /// The net, if the model is not [recurrent](Self::is_recurrent).
    ///
    /// # Errors
    /// If it is, or if a weight is not finite in this precision.
    pub fn network<T: Real>(&self) -> Result<Network<T>> {
        self.build(false)
    }

    /// The net of a [recurrent](Self::is_recurrent) model. It takes one tick's inputs, gives all the outputs at
    /// every tick, and keeps its own [`State`] in place of any that the model is given and returns.
    ///
    /// # Errors
    /// If the model is not recurrent, or if a weight is not finite in this precision.
    pub fn iterative_net<T: Real>(&self) -> Result<IterativeNet<T>> {
        self.build(true)
    }

    fn build<T: Real, K: Kind>(&self, is_iterative: bool) -> Result<Net<T, K>> {
        if is_iterative != self.is_recurrent {
            let needs = if is_iterative {
                "network(), since it is not recurrent"
            } else {
                "iterative_net(), since it is recurrent"
            };
            return Err(Error::Import { what: self.name.clone(), needs: needs.into() });
        }
        let Parts { blueprint, weights, vectors } = &self.parts;
        let mut net = match Net::<T, K>::build(blueprint, 1, 0) {
            Err(Error::TooFewTicks { needed, .. }) => Net::build(blueprint, needed, 0),
            built => built,
        }?;
        for (connection, weights) in blueprint.connections.iter().zip(weights) {
            net.set_weights(&connection.from, &connection.to, &weights.map(T::of))?;
        }
        for (layer, which, values) in vectors {
            net.set_per_unit(layer, *which, &values.iter().copied().map(T::of).collect::<Vec<_>>())?;
        }
        Ok(net)
    }

    /// Whether it runs over ticks.
    pub fn is_recurrent(&self) -> bool {
        self.is_recurrent
    }

    /// The length of a recurrent model's sequences, if that is fixed and it hands no state on.
    pub fn ticks(&self) -> Option<usize> {
        self.layout.ticks
    }

    /// Runs the [`iterative_net`](Self::iterative_net) on one sequence, as the model takes and gives it: each input in turn,
    /// tick after tick, and each output likewise or for the last tick alone.
    ///
    /// # Errors
    /// If the values are not a whole number of ticks, or not the number that the model has, or the net is another.
    pub fn run_sequence<T: Real>(&self, net: &IterativeNet<T>, values: &[T]) -> Result<Vec<T>> {
        let Layout { ticks, inputs, outputs } = &self.layout;
        same_size("number of outputs", outputs.iter().map(|own| own.0).sum(), net.output_count())?;
        let width = inputs.iter().sum::<usize>().max(1);
        let ticks = ticks.unwrap_or(values.len().div_ceil(width).max(1));
        same_size(
            format_args!("number of values in a sequence, at {width} a tick"),
            ticks * width,
            values.len(),
        )?;
        let (mut state, mut answers) = (State::default(), vec![vec![T::zero(); net.output_count()]; ticks]);
        for (tick, answer) in answers.iter_mut().enumerate() {
            let mut rest = values;
            let own = |&size: &usize| {
                &rest.split_off(..ticks * size).expect("they were counted")[tick * size..][..size]
            };
            net.tick(&mut state, &inputs.iter().flat_map(own).copied().collect::<Vec<_>>(), answer)?;
        }
        let (mut all, mut first) = (Vec::new(), 0);
        for &(size, is_for_each) in outputs {
            answers[if is_for_each { 0 } else { ticks - 1 }..]
                .iter()
                .for_each(|answer| all.extend(&answer[first..][..size]));
            first += size;
        }
        Ok(all)
    }

    /// A classifier's label for each output. Its choice is that of the greatest. Other models have none.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }
}

impl std::fmt::Debug for OnnxModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OnnxModel").field("layers", &self.parts.blueprint.layers).finish_non_exhaustive()
    }
}
