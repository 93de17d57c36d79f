//! Models in the terms of Lens, Douglas Rohde's simulator. `docs/lens.md` is the guide.
//!
//! All of Lens's conventions are here. What comes out is an ordinary net, dataset and optimizer.

mod batches;
mod groups;
mod settings;
mod training;

pub(crate) use batches::Bookmark;
pub use groups::GroupType;
pub use settings::{Algorithm, ExampleSetMode, NetType, Settings};

pub use crate::formats::{LensExamples, LensWeights};

use crate::topology::Connection;

/// A Lens net's groups, connections and settings, given as its script gives them. Nothing is checked until it is used.
///
/// ```
/// use ravine::lens::GroupType::{Input, Output};
/// use ravine::lens::{Lens, LensExamples, Settings};
///
/// let lens = Lens::new(Settings { learning_rate: 0.5, ..Settings::default() })
///     .add_group("in", 2, &[Input])
///     .add_group("hid", 4, &[])
///     .add_group("out", 1, &[Output])
///     .connect_groups(&["in", "hid", "out"]);
/// let xor = lens.cases::<f32>(&LensExamples::read("I:0 0 T:0; I:0 1 T:1; I:1 0 T:1; I:1 1 T:0;".as_bytes())?)?;
/// let (mut net, mut optimizer) = (lens.network()?, lens.optimizer()?);
/// lens.train(&mut net, &xor, &mut optimizer, 500)?;
/// assert_eq!(lens.test(&net, &xor)?.accuracy(), 1.0);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Lens {
    /// They may change between calls, as `setObj` changes them. After a change of the type or the times, make
    /// the cases anew, and give the net its [time step](crate::IterativeNet::set_time_step).
    pub settings: Settings,
    groups: Vec<groups::Group>,
    connections: Vec<Connection>,
    /// Pairs of a source and its context.
    contexts: Vec<[String; 2]>,
    init_outputs: Vec<(String, f64)>,
}

impl Lens {
    /// `addNet`, with no groups yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            groups: Vec::new(),
            connections: Vec::new(),
            contexts: Vec::new(),
            init_outputs: Vec::new(),
        }
    }

    /// `addGroup`. What the types leave open is as in Lens.
    pub fn add_group(mut self, name: &str, size: usize, types: &[GroupType]) -> Self {
        self.groups.push(groups::Group { name: name.into(), size, types: types.into() });
        self
    }

    /// `connectGroups`: each group fully to the next.
    pub fn connect_groups(self, groups: &[&str]) -> Self {
        groups.windows(2).fold(self, |lens, pair| lens.connection(Connection::new(pair[0], pair[1])))
    }

    /// `connectGroups` with options, and `freezeWeights`.
    ///
    /// | Lens | On the connection |
    /// |---|---|
    /// | `-p ONE_TO_ONE` | [`Wiring::OneToOne`](crate::Wiring::OneToOne). Its links are frozen, and start at 1 |
    /// | `-p RANDOM -s 0.2` | [`Wiring::Random`](crate::Wiring::Random), which has just that share, and other draws |
    /// | `-m -2 -r 0.1` | [`Init::Around`](crate::Init::Around) |
    /// | `freezeWeights` | [`frozen`](Connection::frozen) |
    ///
    /// One from `"bias"` gives an [`Unbiased`](GroupType::Unbiased) group its biases. For another group it says how those
    /// that it has are drawn, and whether they are frozen.
    pub fn connection(mut self, connection: Connection) -> Self {
        self.connections.push(connection);
        self
    }

    /// `elmanConnect`. The net has no layer for the context: what that sends comes from the source, a tick late.
    pub fn elman_connect(mut self, source: &str, context: &str) -> Self {
        self.contexts.push([source.into(), context.into()]);
        self
    }

    /// `setObj GROUP.initOutput`.
    pub fn init_output(mut self, group: &str, output: f64) -> Self {
        self.init_outputs.push((group.into(), output));
        self
    }
}
