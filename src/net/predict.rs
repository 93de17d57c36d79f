//! Running a net forward.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nalgebra::{DMatrix, Dim, Matrix, Storage, StorageMut};

use super::Net;
use crate::data::{Dataset, check_finite_row, check_finite_strided};
use crate::error::{Result, same_size};
use crate::kernel::{Factor, Strided, StridedMut, Threads, View, copy_out, first_not_finite};
use crate::pass::{
    Feed, States, check_dataset_indices, check_indices, chunks, forward, repeats, threads_for_chunks,
};
use crate::real::Real;
use crate::topology::Role;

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
        check_indices(self.topology(), &Factor::of_row(input))?;
        let (feed, mut finite) = (Feed::clamped(Factor::of_row(input), 1, self.model.clock().ticks()), true);
        forward(&self.model, &feed, None, Threads::One, |ran| {
            // A finite input can overflow a sum too, and that is no error.
            finite = ran.inputs_were_finite(1) || first_not_finite(input).is_none();
            if finite {
                read(ran);
            }
        });
        if finite { Ok(()) } else { check_finite_row("inputs", input) }
    }

    /// The outputs for many cases, one per row of any matrix or view, which is read as it lies.
    ///
    /// Each row has the same bits as [`predict`](Self::predict) gives,
    /// except that a row that recurs meets fresh [noise](crate::Damage::StateNoise).
    ///
    /// ```
    /// use ravine::Network;
    /// use ravine::nalgebra::{self, dmatrix};
    ///
    /// let net: Network = Network::layered(&[2, 3, 1], 0)?;
    /// let outputs = net.predict_batch(&dmatrix![0., 1.; 1., 0.])?;
    /// assert_eq!(outputs[(1, 0)], net.predict(&[1., 0.])?[0]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless each row has one finite value per input unit.
    pub fn predict_batch<R: Dim, C: Dim>(
        &self,
        inputs: &Matrix<T, R, C, impl Storage<T, R, C>>,
    ) -> Result<DMatrix<T>> {
        let mut outputs = DMatrix::zeros(inputs.nrows(), self.output_count());
        self.predict_batch_into(inputs, &mut outputs).map(|()| outputs)
    }

    /// [`predict_batch`](Self::predict_batch) into the caller's matrix or view.
    ///
    /// # Errors
    /// As for `predict_batch`, or unless `outputs` has a row per case and a column per output unit. If an input is
    /// not finite, `outputs` has been overwritten.
    pub fn predict_batch_into<R: Dim, C: Dim, R2: Dim, C2: Dim>(
        &self,
        inputs: &Matrix<T, R, C, impl Storage<T, R, C>>,
        outputs: &mut Matrix<T, R2, C2, impl StorageMut<T, R2, C2>>,
    ) -> Result<()> {
        self.run_matrix(Strided::of_matrix(inputs), &self.wanted(None)?, StridedMut::of_matrix(outputs))
    }

    /// [`predict_batch_into`](Self::predict_batch_into) for cases that follow each other in a slice, as ndarray's and
    /// NumPy's rows do.
    ///
    /// ```
    /// let net: ravine::Network = ravine::Network::layered(&[2, 3, 1], 0)?;
    /// let mut outputs = [0.0; 2];
    /// net.predict_rows(&[0., 1., 1., 0.], &mut outputs)?;
    /// assert_eq!(outputs[1], net.predict(&[1., 0.])?[0]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `predict_batch_into`.
    pub fn predict_rows(&self, inputs: &[T], outputs: &mut [T]) -> Result<()> {
        let (cases, [width, units]) =
            (inputs.len().div_ceil(self.input_count()), [self.input_count(), self.output_count()]);
        same_size(format_args!("number of inputs, in rows of {width}"), cases * width, inputs.len())?;
        same_size(format_args!("number of outputs, in rows of {units}"), cases * units, outputs.len())?;
        let outputs = StridedMut::of_rows(outputs, cases, units);
        self.run_matrix(Strided::of_rows(inputs, cases, width), &self.wanted(None)?, outputs)
    }

    /// The states of one layer for many cases, one per row. An iterative net gives those of its last tick.
    ///
    /// # Errors
    /// As for [`predict_batch`](Self::predict_batch), or if there is no such hidden or output layer.
    pub fn states<R: Dim, C: Dim>(
        &self,
        layer: &str,
        inputs: &Matrix<T, R, C, impl Storage<T, R, C>>,
    ) -> Result<DMatrix<T>> {
        let wanted = self.wanted(Some(layer))?;
        let mut states = DMatrix::zeros(inputs.nrows(), self.units_in(&wanted));
        self.run_matrix(Strided::of_matrix(inputs), &wanted, StridedMut::of_matrix(&mut states))
            .map(|()| states)
    }

    /// The outputs for each row of a dataset: for each plain case, or at the last tick of each event of a sequence.
    ///
    /// # Errors
    /// If the cases do not fit the net, or a sequence lasts more than 100,000 ticks and more than 100 for each event.
    pub fn predict_dataset(&self, dataset: &Dataset<T>) -> Result<DMatrix<T>> {
        self.run_dataset(dataset, &self.wanted(None)?)
    }

    /// One layer's states for each row of a dataset, as in [`predict_dataset`](Self::predict_dataset).
    ///
    /// # Errors
    /// If the cases do not fit the net, or if there is no such hidden or output layer.
    pub fn dataset_states(&self, layer: &str, dataset: &Dataset<T>) -> Result<DMatrix<T>> {
        self.run_dataset(dataset, &self.wanted(Some(layer))?)
    }

    /// The outputs, row by row, for inputs that are known to fit and be finite. One row allocates nothing.
    #[cfg(feature = "formats")]
    pub(crate) fn predict_factor(&self, inputs: Factor<T>, outputs: &mut [T]) {
        let (count, cases) = (self.output_count(), outputs.len() / self.output_count());
        if cases == 1 {
            let feed = Feed::clamped(inputs, 1, self.model.clock().ticks());
            return forward(&self.model, &feed, None, Threads::One, |ran| ran.copy_first_outputs(outputs));
        }
        let wanted = self.wanted(None).expect("every net has outputs");
        self.run_many(inputs, &wanted, StridedMut::of_rows(outputs, cases, count));
    }

    /// The named layer, or else the outputs.
    pub(super) fn wanted(&self, layer: Option<&str>) -> Result<Vec<usize>> {
        let topology = self.topology();
        let is_output = |&node: &usize| topology.nodes[node].layer.role == Role::Output;
        let Some(name) = layer else { return Ok((0..topology.nodes.len()).filter(is_output).collect()) };
        topology.computed_node(name).and(topology.node_index(name)).map(|node| vec![node])
    }

    pub(super) fn units_in(&self, layers: &[usize]) -> usize {
        layers.iter().map(|&node| self.topology().nodes[node].size()).sum()
    }

    #[inline(never)]
    fn run_dataset(&self, dataset: &Dataset<T>, wanted: &[usize]) -> Result<DMatrix<T>> {
        same_size("number of inputs per case", self.input_count(), dataset.inputs.columns)?;
        check_dataset_indices(self.topology(), dataset)?;
        let mut states = DMatrix::zeros(dataset.inputs.rows, self.units_in(wanted));
        let (out, sparse) = (StridedMut::of_matrix(&mut states), dataset.sparse_inputs.as_ref());
        let inputs = sparse.map_or(dataset.inputs.view().into(), |sparse| sparse.all());
        match &dataset.timeline {
            Some(timeline) => self.run_sequences(dataset, timeline, wanted, out)?,
            None => _ = self.run_many(inputs, wanted, out),
        }
        Ok(states)
    }

    #[inline(never)]
    pub(super) fn run_matrix(
        &self,
        inputs: Strided<T>,
        wanted: &[usize],
        states: StridedMut<T>,
    ) -> Result<()> {
        same_size("number of inputs per case", self.input_count(), inputs.shape().1)?;
        same_size("number of rows of outputs, one per case", inputs.shape().0, states.shape().0)?;
        same_size("number of outputs per case", self.units_in(wanted), states.shape().1)?;
        check_indices(self.topology(), &Factor::Dense(inputs))?;
        let is_finite = self.run_many(Factor::Dense(inputs), wanted, states);
        if is_finite { Ok(()) } else { check_finite_strided("inputs", inputs) }
    }

    /// Returns whether the inputs are surely finite.
    #[inline(never)]
    fn run_many(&self, inputs: Factor<T>, wanted: &[usize], mut states: StridedMut<T>) -> bool {
        let (topology, ticks, cases) = (self.topology(), self.model.clock().ticks(), states.shape().0);
        if cases == 0 {
            return true;
        }
        let from_inputs = topology.links.iter().filter(|link| topology.nodes[link.from].is_input());
        let receivers = from_inputs.map(|link| link.receivers).max().unwrap_or(0);
        let (repeats, finite) =
            (repeats(self.model.program(), cases, &|case| inputs.row(case)), AtomicBool::new(true));
        let (across, within) = threads_for_chunks(topology, cases, ticks);
        let jobs = chunks(topology, cases, ticks).map(|chunk| (states.split_off_rows(chunk.len()), chunk));
        across.for_each(jobs, |(mut own, chunk)| {
            let record = |ran: &States<T>| {
                finite.fetch_and(ran.inputs_were_finite(chunk.len()), Relaxed);
                self.copy_layers(wanted, |node| ran.over(node, ticks..ticks + 1), &mut own);
            };
            let copy = &mut None;
            let rows = inputs.part(chunk.clone(), 0..self.input_count()).arranged_for(receivers, copy);
            let mut feed = Feed::clamped(rows, chunk.len(), ticks);
            feed.repeats = repeats.get(chunk.clone()).unwrap_or_default();
            forward(&self.model, &feed, None, within, record);
        });
        finite.into_inner()
    }

    /// Writes the layers' states side by side.
    pub(super) fn copy_layers<'a>(
        &self,
        layers: &[usize],
        states: impl Fn(usize) -> View<'a, T>,
        out: &mut StridedMut<T>,
    ) {
        let mut first = 0;
        for view in layers.iter().map(|&node| states(node)) {
            copy_out(view, out.part(0..out.shape().0, first..first + view.columns()));
            first += view.columns();
        }
    }
}
