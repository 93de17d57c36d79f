//! Whether a net, its cases and a rule go together. Passes rely on these checks.

use super::{BackwardRule, Feedback, check_dataset_indices, check_state};
use crate::data::{Cases, Dataset, State};
use crate::error::{Error, Result, same_size};
use crate::loss::{Loss, on_layer};
use crate::model::{Model, check_ticks};
use crate::real::Real;
use crate::topology::{Kind, Layer, LayerKind, Link, Node, Topology};

/// Checks that the cases fit the net, and returns the ticks that the longest of them takes.
#[inline]
pub(crate) fn check_cases<T: Real>(model: &Model<T>, cases: &Cases<T>) -> Result<usize> {
    let ticks = check_inputs(model, cases)?;
    same_size("number of targets per case", model.topology().outputs, cases.dataset.targets.columns)
        .map(|()| ticks)
}

/// The same for cases whose targets are not needed.
#[inline]
pub(crate) fn check_inputs<T: Real>(model: &Model<T>, cases: &Cases<T>) -> Result<usize> {
    same_size("number of inputs per case", model.topology().inputs, cases.dataset.inputs.columns)?;
    check_dataset_indices(model.topology(), cases.dataset)?;
    if cases.dataset.timeline.is_none() && cases.state.is_none() {
        return Ok(model.clock().ticks());
    }
    check_in_time(model, cases)
}

#[inline(never)]
fn check_in_time<T: Real>(model: &Model<T>, cases: &Cases<T>) -> Result<usize> {
    if !model.is_iterative() {
        return Err(Error::unsupported("a sequence, or a carried state,", "an IterativeNet"));
    }
    let topology = model.topology();
    let ticks = (0..cases.len()).map(|position| cases.ticks_of(position).unwrap_or(model.clock().ticks()));
    let (shortest, longest) =
        ticks.clone().fold((usize::MAX, 1), |ends, ticks| (ends.0.min(ticks), ends.1.max(ticks)));
    match cases.state {
        // A short stretch is fine, since what it starts goes on in the next.
        Some(state) => {
            check_state(model.program(), state, cases.len())?;
            check_in_step(&model.clock().gains, state, cases.window.0, ticks)?;
        }
        None if cases.dataset.timeline.as_ref().is_some_and(|timeline| timeline.is_measured) => {}
        None => {
            topology.check_ticks(shortest)?;
            // The targets must not all come before the input can arrive.
            let ends = cases.dataset.ends_of_scored_events();
            if !ends.clone().any(|end| end >= topology.slowest.ticks) {
                ends.max().map_or(Ok(()), |last| topology.check_ticks(last))?;
            }
        }
    }
    check_ticks(topology, longest.max(topology.slowest.ticks)).map(|()| longest)
}

/// Cases that run side by side share each tick's gain, so those that go on must be due the same gains.
fn check_in_step<T: Real>(
    gains: &[f64],
    state: &State<T>,
    skipped: usize,
    ticks: impl Iterator<Item = usize>,
) -> Result<()> {
    let going_on = state.ticks.iter().zip(ticks).filter(|&(_, more)| more > 0).map(|(&done, _)| done);
    let (least, most) = (going_on.min().unwrap_or(usize::MAX), state.ticks());
    let to_come = gains.get(least..).unwrap_or_default();
    if most < skipped {
        let needs = "the state at which the one before it ended; pass that to Source::carry";
        Err(Error::unsupported("a later window", needs))
    } else if least < most && to_come.iter().any(|&gain| gain != to_come[0]) {
        let what = format!("going on side by side after {least} and after {most} ticks");
        let needs = "gains that have stopped changing by then, or a state for each case";
        Err(Error::unsupported(what, needs))
    } else {
        Ok(())
    }
}

/// Refuses windows in which the error cannot get back to some weights that are meant to learn.
pub(crate) fn check_window(topology: &Topology, ticks: usize) -> Result<()> {
    let is_cut_off = |link: &&Link| !link.frozen && topology.nodes[link.to].delay_to_output >= ticks;
    topology.links.iter().find(is_cut_off).map_or(Ok(()), |link| {
        let problem =
            "cannot learn in windows this short; lengthen them, or make the connections above it immediate";
        Err(topology.link_error(link.from, link.to, problem))
    })
}

/// The same for a gradient that is cut short within longer cases.
#[inline(never)]
pub(crate) fn check_ticks_back<T: Real>(topology: &Topology, cases: &Cases<T>, ticks: usize) -> Result<()> {
    if cases.dataset.timeline.is_none() || cases.state.is_some() {
        let needs = "whole sequences, and not windows or a carried state; Dataset::with_ticks makes them of plain cases";
        return Err(Error::unsupported("a gradient that goes back fewer ticks than a case has", needs));
    }
    check_window(topology, ticks)
}

/// Refuses to train a recurrent layer on cases of one tick, which have no past for it to learn from.
#[inline(never)]
pub(crate) fn check_without_past(topology: &Topology) -> Result<()> {
    let is_idle = |link: &&Link| {
        link.from == link.to && !link.frozen && topology.nodes[link.to].layer.kind.is_recurrent()
    };
    topology.links.iter().find(is_idle).map_or(Ok(()), |link| {
        let problem = "cannot learn to remember from plain cases of one tick; make the rows sequences, with Dataset::stretches";
        Err(topology.nodes[link.to].error(problem))
    })
}

/// Checks that a rule can train the net.
#[inline(never)]
pub(crate) fn check_rule<T: Real>(topology: &Topology, rule: &dyn BackwardRule<T>) -> Result<()> {
    if topology.kind == Kind::Iterative && rule.feedback() == Feedback::Votes {
        return Err(Error::unsupported("propagating desired states", "a layered Network"));
    }
    let is_modern = |node: &Node| node.layer.is_normalised || node.layer.kind == LayerKind::Product;
    if rule.feedback() == Feedback::Votes && topology.nodes.iter().any(is_modern) {
        return Err(Error::unsupported(
            "propagating desired states",
            "layers that neither multiply nor normalise",
        ));
    }
    if let Some(node) = topology.nodes.iter().find(|node| node.layer.is_lone_softmax()) {
        return Err(node.error("is a softmax over one unit, which is always 1; use Logistic"));
    }
    let outputs: Vec<&Layer> = topology.output_nodes().map(|node| &node.layer).collect();
    rule.loss().map_or(Ok(()), |loss| loss.check(&outputs))?;
    topology.output_nodes().find(|node| !rule.suits(&node.layer)).map_or(Ok(()), |node| {
        let what = format!(
            "{} on {}",
            rule.loss().map_or(rule.name(), |loss| on_layer(loss, &node.layer).name()),
            describe(node)
        );
        Err(Error::unsupported(what, "another activation there, or another loss"))
    })
}

/// The targets that a rule can take on an output layer. For training, the layer must also be able to show them.
pub(crate) fn target_range<T: Real>(rule: &dyn BackwardRule<T>, layer: &Layer, trains: bool) -> (f64, f64) {
    let loss = rule.loss().map(|loss| on_layer(loss, layer));
    let (least, greatest) = loss.map_or_else(|| rule.target_range(), Loss::target_range);
    match trains && loss.is_none_or(Loss::targets_are_states) {
        true => (least.max(layer.activation.range.0), greatest.min(layer.activation.range.1)),
        false => (least, greatest),
    }
}

/// Checks each output layer's targets against a range.
#[inline]
pub(crate) fn check_targets<T: Real>(
    topology: &Topology,
    dataset: &Dataset<T>,
    range_of: impl Fn(&Layer) -> (f64, f64),
) -> Result<()> {
    #[cold]
    fn refuse(node: &Node, (least, greatest): (f64, f64), actual: f64) -> Error {
        let expected = format!(
            "values from {least} to {greatest} (scale them, or use a Linear layer with squared error)"
        );
        Error::range(format!("targets of {}", describe(node)), expected, actual)
    }
    for node in topology.output_nodes() {
        let range = range_of(&node.layer);
        if let Some(actual) = dataset.target_outside(node.columns.clone(), range) {
            return Err(refuse(node, range, actual));
        }
    }
    Ok(())
}

fn describe(node: &Node) -> String {
    format!("the {} layer {:?}", node.layer.activation_name(), node.layer.name())
}
