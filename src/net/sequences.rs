//! Running a net forward over whole sequences.

use std::cmp::Reverse;
use std::sync::Mutex;

use nalgebra::DMatrix;

use super::Net;
use crate::data::{Cases, Dataset, State, Timeline};
use crate::error::Result;
use crate::kernel::Rows;
use crate::pass::{States, repeats};
use crate::real::Real;
use crate::topology::Node;

/// Sequences run side by side, this many ticks at a time, so that memory does not grow with their length.
const WINDOW: usize = 16;

impl<T: Real> Net<T> {
    /// The states of some layers at the end of each event, with a row for each.
    #[inline(never)]
    pub(super) fn run_sequences(
        &self,
        dataset: &Dataset<T>,
        timeline: &Timeline,
        wanted: &[&Node],
    ) -> Result<DMatrix<T>> {
        let model = &self.model;
        timeline.check_length()?;
        // Longest first, so that the cases that are still running are always the first few.
        let mut order: Vec<usize> = (0..dataset.len()).collect();
        order.sort_by_key(|&case| Reverse(timeline.ticks_of(case)));
        // The cases differ only in length, so the longest and the shortest stand for all.
        model.check_cases(dataset.pick(&order[..1])?.window(0, WINDOW).starting_from(&State::default()))?;
        model.topology.check_ticks(timeline.ticks_of(order[order.len() - 1]))?;

        let repeats = repeats(model, dataset.len(), |case| dataset.cases().inputs_of(case));
        let repeats: Vec<usize> = order.iter().filter_map(|&case| repeats.get(case).copied()).collect();
        let units = wanted.iter().map(|node| node.size()).sum();
        let by_event = Mutex::new(DMatrix::zeros(units, dataset.inputs.rows()));
        let (across, within) = model.threads_for_chunks(order.len(), WINDOW);
        across.for_each(model.chunks(order.len(), WINDOW), |chunk| {
            let (repeats, chunk, mut state) =
                (repeats.get(chunk.clone()).unwrap_or_default(), &order[chunk], State::default());
            for skipped in (0..timeline.ticks_of(chunk[0])).step_by(WINDOW) {
                let running = &chunk[..chunk.partition_point(|&case| timeline.ticks_of(case) > skipped)];
                let record = |ran: &States<T>| {
                    let mut by_event = by_event.lock().expect("copying does not panic");
                    for (position, &case) in running.iter().enumerate() {
                        for (row, tick) in
                            timeline.ends_after(case, skipped).take_while(|end| end.1 <= WINDOW)
                        {
                            ran.copy_case(
                                wanted,
                                tick,
                                position,
                                &mut by_event.as_mut_slice()[row * units..],
                            );
                        }
                    }
                };
                let cases =
                    Cases { repeats, ..Cases::new(dataset, Rows::Listed(running)) }.window(skipped, WINDOW);
                model.with_feed(cases, |feed| model.forward(feed, Some(&mut state), within, record));
            }
        });
        Ok(by_event.into_inner().expect("copying does not panic").transpose())
    }
}
