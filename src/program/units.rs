//! A layer of the report's units, as operations.

use super::{Formula, Operation, Program, Term, Value};
use crate::topology::{Integration, Kind, Topology};

/// Adds a layer, and returns its states and what it sends along its links. What each term reads is filled in once
/// all the layers are there.
pub(super) fn add(program: &mut Program, topology: &Topology, node: usize) -> (Value, Value) {
    let (place, layer) = (&topology.nodes[node], &topology.nodes[node].layer);
    let mut add = |formula, initial| {
        program.operations.push(Operation { node, units: layer.size, formula, initial });
        program.operations.len() - 1
    };
    if place.is_input() {
        let inputs = add(Formula::Inputs, None);
        return (inputs, inputs);
    }
    let terms = place.incoming.iter().map(|&link| Term { link, sent: 0, delay: topology.links[link].delay });
    let mut x = add(Formula::Sum(terms.collect()), None);
    let initial = (topology.kind == Kind::Iterative).then_some(layer.initial_state);
    if topology.kind == Kind::Iterative {
        x = add(Formula::Gain(x), None);
    }
    if layer.integration == Integration::TotalInput {
        x = add(Formula::Trail { goal: x }, Some(0.0));
    }
    let y = if layer.integration == Integration::State {
        let goal = add(Formula::Activate(x), None);
        add(Formula::Trail { goal }, initial)
    } else {
        add(Formula::Activate(x), initial)
    };
    let mut sent = y;
    if layer.dropout > 0.0 {
        sent = add(Formula::Drop { of: sent, rate: layer.dropout }, None);
    }
    if layer.noise > 0.0 {
        sent = add(Formula::Noise { of: sent, deviation: layer.noise }, None);
    }
    (y, sent)
}
