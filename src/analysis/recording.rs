//! The states of some layers, for every case and tick.

use crate::data::{Cases, Dataset};
use crate::error::{Result, not_empty, same_size, within_limit};
use crate::kernel::Threads;
use crate::net::Net;
use crate::pass::{check_inputs, forward, repeats, with_feed};
use crate::real::Real;
use crate::topology::Role;

/// The states of some hidden and output layers at every tick of every case, as a long table.
///
/// ```
/// use ravine::analysis::Recording;
/// use ravine::{Blueprint, IterativeNet, tasks};
///
/// let (net, data): (IterativeNet, _) = (IterativeNet::new(&Blueprint::layered(&[4, 2, 4]), 3, 1)?, tasks::encoder(4)?);
/// let recording = Recording::of(&net, &data, &["hidden", "output"])?;
/// assert_eq!(recording.readings().count(), 4 * 3 * (2 + 4));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Debug)]
pub struct Recording<'a, T: Real = f64> {
    net: &'a Net<T>,
    dataset: &'a Dataset<T>,
    nodes: Vec<usize>,
    /// By case, tick, layer and unit.
    states: Vec<T>,
}

/// One line of a [`Recording`]. Ticks are counted from 1, and the rest from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named for what it is")]
pub struct Reading<'a, T = f64> {
    pub case: usize,
    pub event: usize,
    pub tick: usize,
    pub layer: &'a str,
    pub unit: usize,
    pub state: T,
    /// The event's target for this unit, also while grace keeps it from counting.
    pub target: Option<T>,
}

impl<'a, T: Real> Recording<'a, T> {
    /// Runs every case for all its ticks. To end events on a criterion, give it the [cases](super::Responses::cases) of some
    /// responses.
    ///
    /// # Errors
    /// If the cases do not fit the net, if a name is not that of a hidden or output layer, or past 2³¹ states.
    pub fn of(net: &'a Net<T>, dataset: &'a Dataset<T>, layers: &[&str]) -> Result<Self> {
        let (model, topology, all) = (&net.model, net.topology(), dataset.cases());
        not_empty("number of layers to record", layers.len())?;
        let node = |&name: &&str| topology.computed_node(name).and(topology.node_index(name));
        let nodes: Vec<usize> = layers.iter().map(node).collect::<Result<_>>()?;
        check_inputs(model, &all)?;
        if dataset.targets.columns > 0 {
            same_size("number of targets per case", topology.outputs, dataset.targets.columns)?;
        }
        let ticks = |case| all.ticks_of(case).unwrap_or(model.clock().ticks());
        let units: u128 = nodes.iter().map(|&node| topology.nodes[node].size() as u128).sum();
        within_limit(
            "states in a recording",
            1 << 31,
            units * (0..all.len()).map(|case| ticks(case) as u128).sum::<u128>(),
        )?;

        let (repeats, mut states) =
            (&repeats(model.program(), all.len(), &|case| all.inputs_of(case)), Vec::new());
        for case in 0..all.len() {
            with_feed(model.clock().ticks(), &Cases { repeats, ..all }.part(case..case + 1), &mut |feed| {
                forward(model, feed, None, Threads::One, |ran| {
                    for tick in 1..=ticks(case) {
                        nodes.iter().for_each(|&node| {
                            states.extend_from_slice(ran.over(node, tick..tick + 1).row(0))
                        });
                    }
                });
            });
        }
        Ok(Self { net, dataset, nodes, states })
    }

    /// By case, tick, layer and unit.
    pub fn readings(&self) -> impl Iterator<Item = Reading<'a, T>> {
        let Self { net, dataset, .. } = *self;
        let events =
            (0..dataset.len()).flat_map(|case| dataset.rows_of(case).enumerate().map(move |row| (case, row)));
        let ticks = events.flat_map(move |(case, (event, row))| {
            let ticks =
                dataset.timeline.as_ref().map_or(0..net.model.clock().ticks(), |own| own.ticks_at(case, row));
            ticks.map(move |tick| (case, event, row, tick + 1))
        });
        let units = self.nodes.iter().map(|&node| &net.topology().nodes[node]);
        let units = units.flat_map(|node| (0..node.size()).map(move |unit| (node, unit)));
        let places = ticks.flat_map(move |tick| units.clone().map(move |unit| (tick, unit)));
        places.zip(&self.states).map(move |(((case, event, row, tick), (node, unit)), &state)| {
            let column = node.columns.start + unit;
            let target = dataset
                .target(row)
                .get(column)
                .filter(|_| node.layer.role == Role::Output && dataset.has_target(row, column));
            Reading { case, event, tick, layer: node.layer.name(), unit, state, target: target.copied() }
        })
    }

    /// Writes a line for each reading, with the columns `case`, `name`, `event`, `tick`, `layer`, `unit`, `state` and
    /// `target`. R's `read.csv` takes it as it is. A name that a spreadsheet would run as a formula,
    /// such as `-ed`, gets an apostrophe before it.
    ///
    /// # Errors
    /// If the file cannot be written.
    #[cfg(feature = "formats")]
    pub fn save_csv(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        use super::tidy::{OrNa, Text, save};
        let names: Vec<String> =
            (0..self.dataset.len()).map(|case| Text(&self.dataset.name(case)).to_string()).collect();
        save(path.as_ref(), "case,name,event,tick,layer,unit,state,target", &|file| {
            self.readings().try_for_each(|Reading { case, event, tick, layer, unit, state, target }| {
                writeln!(
                    file,
                    "{case},{},{event},{tick},{},{unit},{state:?},{}",
                    names[case],
                    Text(layer),
                    OrNa(target)
                )
            })
        })
    }
}
