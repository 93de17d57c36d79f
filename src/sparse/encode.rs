//! From inputs to codes and back, for either encoder.

use nalgebra::DMatrix;

use super::competition::Competition;
use super::pursuit::Pursuit;
use super::{Codes, Encoder, SparseCoder};
use crate::data::{check_finite, check_finite_row};
use crate::error::{Error, Result, same_size};
use crate::kernel::threads::even_ranges;
use crate::kernel::{
    Factor, PaddedMatrix, Scratch, SparseMatrix, Strided, StridedMut, Threads, View, ViewMut, copy_out, line,
    multiply, run_routine, stride_for,
};
use crate::{Real, lanewise};

/// Room for the codes of a chunk of cases: for each, a count and up to `capacity` neurons with their outputs.
pub(super) struct Found<'a, T> {
    pub capacity: usize,
    pub counts: &'a mut [usize],
    pub neurons: &'a mut [usize],
    pub outputs: &'a mut [T],
}

impl<T: Real> Found<'_, T> {
    #[inline(always)]
    pub(super) fn room(&mut self, case: usize) -> (&mut [usize], &mut [T]) {
        let range = case * self.capacity..(case + 1) * self.capacity;
        (&mut self.neurons[range.clone()], &mut self.outputs[range])
    }

    #[inline(always)]
    pub(super) fn code(&mut self, case: usize) -> (&mut [usize], &mut [T]) {
        let (count, (neurons, outputs)) = (self.counts[case], self.room(case));
        (&mut neurons[..count], &mut outputs[..count])
    }

    fn active(&mut self, case: usize) -> impl Iterator<Item = (usize, T)> {
        let (neurons, outputs) = self.code(case);
        neurons.iter().copied().zip(outputs.iter().copied()).filter(|(_, output)| !output.is_zero())
    }
}

/// A block's codes, its residuals `e = x − x̂`, and `Σ|e|²` and `Σ|x|²`.
type Explained<T> = (SparseMatrix<T>, PaddedMatrix<T>, [f64; 2]);

impl<T: Real> SparseCoder<T> {
    /// Encodes a chunk of finite inputs, and lends the codes.
    #[inline(never)]
    fn find(&self, encoder: Encoder, inputs: Factor<T>, read: &mut dyn FnMut(&mut Found<T>)) -> Result<()> {
        let (cases, neurons) = (inputs.rows(), self.map.neurons());
        let stride = stride_for::<T>(neurons);
        let capacity = match encoder {
            Encoder::Competition { .. } => neurons,
            Encoder::Pursuit { active } => active.min(self.input_count()),
        };
        let mut numbers = Scratch::<usize>::new(cases * (capacity + 1));
        let indices = numbers.values();
        let mut scratch = Scratch::<T>::new(cases * (stride + capacity));
        let values = scratch.values();
        let ((counts, neurons_found), (projections, outputs)) =
            (indices.split_at_mut(cases), values.split_at_mut(cases * stride));
        let mut p = ViewMut::new(projections, cases, neurons, stride);
        let transposed = self.transposed.view();
        multiply(p.reborrow(), inputs.arranged_for(neurons, &mut None), transposed, Threads::One);
        // With room for the sums of outputs that follow.
        if lanewise!(write = [p], { p * 1e6 * 0.0 }) != 0.0 {
            return Err(Error::unsupported("an input this close to overflow", "scaling down"));
        }
        let (projections, correlations) = (p.into_view(), self.correlations.view());
        let found = &mut Found { capacity, counts, neurons: neurons_found, outputs };
        match encoder {
            Encoder::Competition { inhibition, refit } => {
                run_routine(Competition { projections, correlations, inhibition, refit, found })
            }
            Encoder::Pursuit { .. } => run_routine(Pursuit { projections, correlations, found }),
        }
        read(found);
        Ok(())
    }

    /// Encodes any number of finite inputs, on all threads.
    pub(super) fn codes_of(&self, encoder: Encoder, inputs: Factor<T>) -> Result<SparseMatrix<T>> {
        let (cases, neurons) = (inputs.rows(), self.map.neurons());
        let chunks = even_ranges(cases, cases.div_ceil(((1 << 16) / neurons).clamp(16, 128)));
        let mut parts: Vec<Result<_>> = chunks.clone().map(|_| Ok(SparseMatrix::new(neurons))).collect();
        let work = cases * (2_000 + neurons * self.input_count() / line::<T>());
        Threads::All.if_worth(work).for_each(chunks.zip(&mut parts), |(chunk, part)| {
            let (mut codes, inputs) =
                (SparseMatrix::new(neurons), inputs.part(chunk.clone(), 0..self.input_count()));
            let keep = &mut |found: &mut Found<T>| {
                (0..chunk.len()).for_each(|case| codes.push_row(found.active(case)))
            };
            *part = self.find(encoder, inputs, keep).map(|()| codes);
        });
        parts.into_iter().try_fold(SparseMatrix::new(neurons), |all, part| Ok(all.followed_by(&part?)))
    }

    /// The output of every neuron for one case. Most are zero.
    ///
    /// # Errors
    /// Unless there is one finite value per input.
    pub fn encode(&self, input: &[T]) -> Result<Vec<T>> {
        let mut code = vec![T::zero(); self.map.neurons()];
        self.encode_into(input, &mut code)?;
        Ok(code)
    }

    /// [`encode`](Self::encode) into the caller's memory. It allocates only when the thread needs more scratch
    /// space than ever before.
    ///
    /// # Errors
    /// As for `encode`, or unless `code` has one place per neuron.
    pub fn encode_into(&self, input: &[T], code: &mut [T]) -> Result<()> {
        same_size("number of inputs", self.input_count(), input.len())?;
        same_size("length of the code", self.map.neurons(), code.len())?;
        check_finite_row("inputs", input)?;
        self.find(self.encoder, Factor::of_row(input), &mut |found| {
            code.fill(T::zero());
            found.active(0).for_each(|(neuron, output)| code[neuron] = output);
        })
    }

    /// The codes of many cases, one per row.
    ///
    /// # Errors
    /// Unless each row has one finite value per input.
    pub fn encode_batch(&self, inputs: &DMatrix<T>) -> Result<Codes<T>> {
        same_size("number of inputs per case", self.input_count(), inputs.ncols())?;
        check_finite("inputs", inputs)?;
        self.codes_of(self.encoder, Factor::Dense(Strided::of_matrix(inputs))).map(Codes)
    }

    /// The reconstruction `Σ y_i·w_i` of one code.
    ///
    /// # Errors
    /// Unless there is one finite output per neuron.
    pub fn decode(&self, code: &[T]) -> Result<Vec<T>> {
        same_size("length of the code", self.map.neurons(), code.len())?;
        check_finite_row("code", code)?;
        let mut sparse = SparseMatrix::new(code.len());
        sparse.push_row(code.iter().copied().enumerate().filter(|(_, output)| !output.is_zero()));
        Ok(self.reconstruct(&sparse).view().row(0).to_vec())
    }

    /// The reconstructions of many codes, one per row.
    ///
    /// # Errors
    /// If the codes are for another number of neurons.
    pub fn decode_batch(&self, codes: &Codes<T>) -> Result<DMatrix<T>> {
        same_size("number of neurons in the codes", self.map.neurons(), codes.0.shape().1)?;
        let mut cases = DMatrix::zeros(codes.len(), self.input_count());
        if !codes.is_empty() {
            copy_out(self.reconstruct(&codes.0).view(), StridedMut::of_matrix(&mut cases));
        }
        Ok(cases)
    }

    fn reconstruct(&self, codes: &SparseMatrix<T>) -> PaddedMatrix<T> {
        let mut sums = PaddedMatrix::zeros(codes.shape().0, self.input_count());
        multiply(sums.view_mut(), codes.all(), self.weights.view(), Threads::One);
        sums
    }

    pub(super) fn explain(&self, encoder: Encoder, x: View<T>) -> Result<Explained<T>> {
        let codes = self.codes_of(encoder, x.into())?;
        let mut residuals = self.reconstruct(&codes);
        let mut e = residuals.view_mut();
        let unexplained = lanewise!(write = [e], read = [x], {
            e = x - e;
            e * e
        });
        Ok((codes, residuals, [unexplained, lanewise!(write = [], read = [x], { x * x })]))
    }
}
