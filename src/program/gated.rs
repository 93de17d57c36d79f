//! A GRU or LSTM layer, as operations.

use super::{Builder, Formula, Value};
use crate::topology::LayerKind;

/// Returns its states.
pub(super) fn add(to: &mut Builder) -> Value {
    let (itself, initial) = (to.node, Some(to.layer().initial_state));
    if to.layer().kind == LayerKind::Gru {
        let (sum, own_sum) =
            (to.sum(0..1, &|_, from| from != itself), to.sum(1..2, &|_, from| from == itself));
        return to.add(Formula::Gru { sum, own_sum }, initial);
    }
    let (sum, memory) = (to.sum(0..2, &|_, _| true), to.add(Formula::Memory, Some(0.0)));
    to.add(Formula::Lstm { sum, memory }, initial)
}
