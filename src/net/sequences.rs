//! Running a net forward over whole sequences.

use super::Net;
use crate::data::{Cases, Dataset, State, Timeline};
use crate::kernel::{Rows, StridedMut};
use crate::pass::{
    Carried, States, check_inputs, chunks, forward, prepare_state, repeats, threads_for_chunks, with_feed,
};
use crate::{Real, Result};

/// Sequences run side by side, this many ticks at a time, so that memory does not grow with their length.
const WINDOW: usize = 16;

impl<T: Real> Net<T> {
    /// Writes the states of some layers at the end of each event, with a row for each.
    #[inline(never)]
    pub(super) fn run_sequences(
        &self,
        dataset: &Dataset<T>,
        timeline: &Timeline,
        wanted: &[usize],
        mut by_event: StridedMut<T>,
    ) -> Result<()> {
        let (model, topology) = (&self.model, self.topology());
        timeline.check_length()?;
        // Longest first, so that the cases that are still running are always the first few.
        let mut order: Vec<usize> = (0..dataset.len()).collect();
        timeline.sort(&mut order);
        // The cases differ only in length, so the longest and the shortest stand for all.
        check_inputs(model, &dataset.pick(&order[..1])?.window(0, WINDOW).starting_from(&State::default()))?;
        if !timeline.is_measured {
            topology.check_ticks(timeline.ticks_of(order[order.len() - 1]))?;
        }

        let repeats = repeats(model.program(), dataset.len(), &|case| dataset.cases().inputs_of(case));
        let repeats: Vec<usize> = order.iter().filter_map(|&case| repeats.get(case).copied()).collect();
        let mut rows: Vec<_> = (0..dataset.len())
            .map(|case| Some(by_event.split_off_rows(timeline.rows_of(case).len())))
            .collect();
        let jobs = chunks(topology, order.len(), WINDOW).map(|chunk| {
            (order[chunk.clone()].iter().filter_map(|&case| rows[case].take()).collect::<Vec<_>>(), chunk)
        });
        let (across, within) = threads_for_chunks(topology, order.len(), WINDOW);
        across.for_each(jobs, |(mut rows, chunk)| {
            let (repeats, chunk, mut state) =
                (repeats.get(chunk.clone()).unwrap_or_default(), &order[chunk], State::default());
            prepare_state(model.program(), &mut state, chunk.len());
            for skipped in (0..timeline.ticks_of(chunk[0])).step_by(WINDOW) {
                let running = &chunk[..chunk.partition_point(|&case| timeline.ticks_of(case) > skipped)];
                let mut record = |ran: &States<T>| {
                    for (at, (&case, rows)) in running.iter().zip(&mut rows).enumerate() {
                        for (_, tick) in timeline.ends_after(case, skipped).take_while(|end| end.1 <= WINDOW)
                        {
                            let states = |node| {
                                ran.over(node, tick..tick + 1)
                                    .part(at..at + 1, 0..topology.nodes[node].size())
                            };
                            self.copy_layers(wanted, states, &mut rows.split_off_rows(1));
                        }
                    }
                };
                let cases =
                    Cases { repeats, ..Cases::new(dataset, Rows::Listed(running)) }.window(skipped, WINDOW);
                with_feed(model.clock().ticks(), &cases, &mut |feed| {
                    forward(model, feed, Some(Carried::new(&mut state, 0)), within, &mut record);
                });
            }
        });
        Ok(())
    }
}
