//! Running a net forward.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nalgebra::DMatrix;

use super::Net;
use crate::data::{Dataset, check_finite, check_finite_row};
use crate::error::{Result, same_size};
use crate::kernel::{Factor, Threads, ViewMut, first_not_finite, padded, transpose, with_scratch};
use crate::pass::{Feed, States, repeats};
use crate::real::Real;
use crate::topology::Node;

impl<T: Real> Net<T> {
    /// The outputs for one case. An iterative net gives those of its last tick.
    ///
    /// # Errors
    /// Unless there is one finite value per input unit.
    #[inline(never)]
    pub fn predict(&self, input: &[T]) -> Result<Vec<T>> {
        let mut output = Vec::with_capacity(self.output_count());
        self.run_one(input, |ran| ran.first_outputs().for_each(|layer| output.extend_from_slice(layer)))?;
        Ok(output)
    }

    /// [`predict`](Self::predict) into the caller's memory. After a thread's first call, it allocates nothing.
    ///
    /// # Errors
    /// As for `predict`, or unless `output` has one place per output unit.
    #[inline(never)]
    pub fn predict_into(&self, input: &[T], output: &mut [T]) -> Result<()> {
        same_size("number of outputs", self.output_count(), output.len())?;
        self.run_one(input, |ran| ran.copy_first_outputs(output))
    }

    /// Runs one case, and lends its states.
    #[inline(always)]
    pub(super) fn run_one(&self, input: &[T], mut read: impl FnMut(&States<T>)) -> Result<()> {
        same_size("number of inputs", self.input_count(), input.len())?;
        let (inputs, mut finite) = (Factor::of_row(input), true);
        self.model.forward(&Feed::clamped(inputs, 1, self.model.clock.ticks()), None, Threads::One, |ran| {
            // A finite input can overflow a sum too, and that is no error.
            finite = ran.inputs_were_finite(1) || first_not_finite(input).is_none();
            if finite {
                read(ran);
            }
        });
        if finite { Ok(()) } else { check_finite_row("inputs", input) }
    }

    /// The outputs for many cases, one per row. Each row has the same bits as [`predict`](Self::predict) gives,
    /// except that a row that recurs meets fresh [noise](crate::Damage::StateNoise).
    ///
    /// ```
    /// use ravine::Network;
    /// use ravine::nalgebra::dmatrix;
    ///
    /// let net: Network = Network::layered(&[2, 3, 1], 0)?;
    /// let outputs = net.predict_batch(&dmatrix![0., 1.; 1., 0.])?;
    /// assert_eq!(outputs[(1, 0)], net.predict(&[1., 0.])?[0]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless each row has one finite value per input unit.
    pub fn predict_batch(&self, inputs: &DMatrix<T>) -> Result<DMatrix<T>> {
        self.run_matrix(inputs, &self.topology().output_nodes().collect::<Vec<_>>())
    }

    /// The outputs for each row of a dataset: for each plain case, or at the last tick of each event of a sequence.
    ///
    /// # Errors
    /// If the cases do not fit the net, or a sequence lasts more than 100,000 ticks and more than 100 for each event.
    pub fn predict_dataset(&self, dataset: &Dataset<T>) -> Result<DMatrix<T>> {
        self.run_dataset(dataset, &self.topology().output_nodes().collect::<Vec<_>>())
    }

    /// One layer's states for each row of a dataset, as in [`predict_dataset`](Self::predict_dataset).
    ///
    /// # Errors
    /// If the cases do not fit the net, or if there is no such hidden or output layer.
    pub fn dataset_states(&self, layer: &str, dataset: &Dataset<T>) -> Result<DMatrix<T>> {
        self.run_dataset(dataset, &[self.topology().computed_node(layer)?])
    }

    fn run_dataset(&self, dataset: &Dataset<T>, wanted: &[&Node]) -> Result<DMatrix<T>> {
        same_size("number of inputs per case", self.input_count(), dataset.inputs.columns())?;
        if let Some(timeline) = &dataset.timeline {
            return self.run_sequences(dataset, timeline, wanted);
        }
        let inputs = dataset
            .sparse_inputs
            .as_ref()
            .map_or_else(|| dataset.inputs.view().into(), |sparse| sparse.all());
        Ok(self.run_many(inputs, dataset.len(), wanted).0)
    }

    /// The outputs for inputs that are known to fit and to be finite.
    #[cfg(feature = "formats")]
    pub(crate) fn predict_rows(&self, inputs: Factor<T>, cases: usize) -> DMatrix<T> {
        self.run_many(inputs, cases, &self.topology().output_nodes().collect::<Vec<_>>()).0
    }

    /// The states of one layer for many cases, one per row. An iterative net gives those of its last tick.
    ///
    /// # Errors
    /// As for [`predict_batch`](Self::predict_batch), or if there is no such hidden or output layer.
    pub fn states(&self, layer: &str, inputs: &DMatrix<T>) -> Result<DMatrix<T>> {
        self.run_matrix(inputs, &[self.topology().computed_node(layer)?])
    }

    fn run_matrix(&self, inputs: &DMatrix<T>, wanted: &[&Node]) -> Result<DMatrix<T>> {
        same_size("number of inputs per case", self.input_count(), inputs.ncols())?;
        let (states, finite) = self.run_many(Factor::of_matrix(inputs), inputs.nrows(), wanted);
        if !finite {
            check_finite("inputs", inputs)?;
        }
        Ok(states)
    }

    /// Also says whether the inputs are surely finite.
    #[inline(never)]
    fn run_many(&self, inputs: Factor<T>, cases: usize, wanted: &[&Node]) -> (DMatrix<T>, bool) {
        let (model, ticks) = (&self.model, self.model.clock.ticks());
        let units = wanted.iter().map(|node| node.size()).sum();
        let mut states = DMatrix::zeros(cases, units);
        if cases == 0 {
            return (states, true);
        }
        let (columns, finite) = (Mutex::new(states.as_mut_slice()), AtomicBool::new(true));
        let from_inputs =
            model.topology.links.iter().filter(|link| model.topology.nodes[link.from].is_input());
        let receivers = from_inputs.map(|link| link.receivers).max().unwrap_or(0);
        let repeats = repeats(model, cases, |case| inputs.row(case));
        let (across, within) = model.threads_for_chunks(cases, ticks);
        across.for_each(model.chunks(cases, ticks), |chunk| {
            let record = |ran: &States<T>| {
                finite.fetch_and(ran.inputs_were_finite(chunk.len()), Relaxed);
                // nalgebra keeps a unit's values together, and the workspace a case's.
                let stride = padded::<T>(chunk.len());
                with_scratch(units * stride, |by_unit: &mut [T]| {
                    let mut rest = &mut *by_unit;
                    for node in wanted {
                        let own = rest.split_off_mut(..node.size() * stride).expect("room for every unit");
                        let out = ViewMut::new(own, node.size(), chunk.len(), stride);
                        transpose(out, ran.at(node, ticks), Threads::One);
                    }
                    let mut columns = columns.lock().expect("copying does not panic");
                    for (column, unit) in columns.chunks_exact_mut(cases).zip(by_unit.chunks_exact(stride)) {
                        column[chunk.clone()].copy_from_slice(&unit[..chunk.len()]);
                    }
                });
            };
            inputs.part(chunk.clone(), 0..self.input_count()).arranged_for(receivers, |rows| {
                model.forward(
                    &Feed::clamped(rows, chunk.len(), ticks)
                        .repeating(repeats.get(chunk.clone()).unwrap_or_default()),
                    None,
                    within,
                    record,
                )
            });
        });
        (states, finite.into_inner())
    }
}
