//! The gradient with respect to the inputs.

use std::sync::Mutex;

use nalgebra::DMatrix;

use super::lookup::{index_columns, unit_of};
use super::slots::Slots;
use super::{BackwardRule, Feed, Gradient, Request, States, measure};
use crate::data::Cases;
use crate::kernel::{PaddedMatrix, Space, Threads, View, multiply, transpose};
use crate::model::Model;
use crate::topology::Link;
use crate::{Real, Result};

/// As [`measure`], for the whole gradient.
pub(crate) fn measure_with_inputs<T: Real>(
    model: &Model<T>,
    rule: &dyn BackwardRule<T>,
    cases: &Cases<T>,
) -> Result<Gradient<T>> {
    let topology = model.topology();
    let turn = |link: &Link| {
        let mut turned = PaddedMatrix::zeros(link.receivers, link.senders);
        transpose(turned.view_mut(), link.view(model.parameters()), Threads::One);
        turned
    };
    let is_dense = |link: &&Link| topology.nodes[link.from].is_input() && !link.is_lookup;
    let turned: Vec<_> = topology.links.iter().map(|link| Some(link).filter(is_dense).map(turn)).collect();
    let slopes = Mutex::new(DMatrix::zeros(cases.dataset.inputs.rows, cases.dataset.inputs.columns));
    let after_chunk = |feed: &Feed<T>, States { scratch, plan, ticks }: &States<T>, gradient: &[T]| {
        let mut slopes = slopes.lock().expect("one thread takes all the chunks");
        for &(number, slots @ Slots { space, units, stride, .. }, idle) in &plan.from_inputs {
            let (link, end) = (&topology.links[number], ticks.start(ticks.last_for(idle) + 1));
            let values = if space == Space::Gradient { gradient } else { scratch };
            let deltas = View::new(&values[slots.row(ticks.cases).start..], end - ticks.cases, units, stride);
            // Each row of the deltas, with that of the inputs that were sent to it.
            let (node, place) = (&topology.nodes[link.from], |tick| ticks.start(tick) - ticks.cases);
            let rows = (1 + link.delay..=ticks.last_for(idle)).flat_map(|tick| {
                let cases = 0..ticks.span(tick).rows();
                cases.map(move |case| (place(tick) + case, feed.row_of(place(tick - link.delay) + case)))
            });
            let Some(turned) = &turned[number] else {
                // An index has no slope, but its weight has.
                for ((at, row), (index, weight)) in
                    rows.flat_map(|row| index_columns(node).map(move |own| (row, own)))
                {
                    if let (Some(unit), Some(column)) = (unit_of(cases.dataset.input(row)[index]), weight) {
                        let weights = link.view(model.parameters()).row(unit);
                        slopes[(row, column)] +=
                            weights.iter().zip(deltas.row(at)).map(|(&w, &delta)| w * delta).sum::<T>();
                    }
                }
                continue;
            };
            let mut sent_back = PaddedMatrix::zeros(deltas.rows(), link.senders);
            multiply(sent_back.view_mut(), deltas.into(), turned.view(), Threads::All);
            for (at, row) in rows {
                node.columns
                    .clone()
                    .zip(sent_back.view().row(at))
                    .for_each(|(column, &slope)| slopes[(row, column)] += slope);
            }
        }
    };
    let request = Request { gradient: true, gains: true, after_chunk: Some(&after_chunk), ..Request::ERROR };
    let gradient = measure(model, rule, request, cases)?;
    Ok(Gradient { inputs: slopes.into_inner().ok(), ..gradient })
}
