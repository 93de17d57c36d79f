//! Whether nets are quicker side by side or one by one.

use super::Shape;
use crate::kernel::Catalogue;
use crate::model::Model;
use crate::real::Real;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    Predicting,
    Learning,
    /// The update rule is called for each net.
    LearningApart,
}

/// How many steps of a net alone take as long as one of such nets side by side. With fewer nets than that, lanes lose.
///
/// The costs are rough cycles, fitted to times with AVX-512 and AVX2.
pub(crate) fn cost_in_nets<T: Real>(
    model: &Model<T>,
    chunks: &[Shape],
    work: Work,
    copies_cases: bool,
) -> f64 {
    let (topology, width, learns) = (model.topology(), Catalogue::width::<T>(), work != Work::Predicting);
    let rows = |is_input: bool| -> usize {
        chunks.iter().map(|chunk| chunk.cases * if is_input && chunk.clamped { 1 } else { chunk.ticks }).sum()
    };
    let (ticks, passes) =
        (chunks.iter().map(|chunk| chunk.ticks).sum::<usize>(), if learns { 3.0 } else { 1.0 });
    // `vectors` turns a layer's units into the vectors that they take.
    let cycles = |vectors: &dyn Fn(usize) -> usize| {
        let (mut weights, mut products) = (0, 0.0);
        for link in &topology.links {
            let (own, is_input) =
                (link.senders * vectors(link.receivers), topology.nodes[link.from].is_input());
            weights += own;
            products += (own * rows(is_input)) as f64 * if is_input && learns { 2.0 } else { passes };
        }
        let units: usize = topology.order.iter().map(|&node| vectors(topology.nodes[node].size())).sum();
        let values = weights * passes as usize
            + (units * passes as usize + vectors(topology.inputs)) * rows(false).min(120 * ticks);
        // Beyond the first and the second level of cache, all is slower.
        let (slowness, per_weight) = match values * width * size_of::<T>() / 1024 {
            ..32 => (1.0, 1.0),
            32..450 => (1.1, 2.5),
            _ => (1.4, 4.0),
        };
        let calls = 50.0 * passes * (2 + ticks * topology.links.len()) as f64;
        calls
            + slowness * (0.5 * products + (6.0 + passes) * (units * rows(false)) as f64)
            + passes * per_weight * weights as f64
    };
    let copied = rows(true) * topology.inputs + 2 * rows(false).min(rows(true)) * topology.outputs;
    let each = if copies_cases { 100 * passes as usize + 2 * copied } else { 30 };
    let apart = if work == Work::LearningApart {
        250 + 32 * topology.links.iter().map(|link| link.senders * link.receivers).sum::<usize>() / width
    } else {
        0
    };
    (cycles(&|units| units) + (width * (each + apart)) as f64)
        / (cycles(&|units| units.div_ceil(width)) + 100.0 * passes)
}
