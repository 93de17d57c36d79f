//! A layer of the report's units, as operations.

use super::{Builder, Formula, Value};
use crate::topology::{Integration, Kind, LayerKind, Role};

/// Returns its states.
pub(super) fn add(to: &mut Builder) -> Value {
    let (layer, is_iterative) = (to.layer(), to.topology.kind == Kind::Iterative);
    if layer.role == Role::Input {
        return to.add(Formula::Inputs, layer.lags.then_some(layer.initial_state));
    }
    let mut x = if layer.kind == LayerKind::Product {
        let [a, b] = [0, 1].map(|own| to.sum(own..own + 1, &|place, _| place == own));
        to.add(Formula::Multiply(a, b), None)
    } else {
        to.sum(0..1, &|_, _| true)
    };
    if layer.is_normalised {
        x = to.add_with(Formula::Normalise(x), layer.kind.bias_rows()..layer.kind.bias_rows() + 2);
    }
    if is_iterative {
        x = to.add(Formula::Gain(x), None);
    }
    if layer.integration == Integration::TotalInput {
        x = to.add(Formula::Trail { goal: x }, Some(0.0));
    }
    let initial = is_iterative.then_some(layer.initial_state);
    if layer.integration != Integration::State {
        return to.add(Formula::Activate(x), initial);
    }
    let goal = to.add(Formula::Activate(x), None);
    to.add(Formula::Trail { goal }, initial)
}
