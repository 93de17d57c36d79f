//! Training a sparse coder on a set of cases, and measuring its error.

use nalgebra::DMatrix;
use rand::seq::index;

use super::coder::SparseCoder;
use super::learning::{Learning, bring_into_range};
use super::update::relative;
use crate::data::check_finite;
use crate::error::{Result, not_empty, same_size};
use crate::kernel::threads::even_ranges;
use crate::kernel::{Interrupt, PaddedMatrix};
use crate::random::{Purpose, stream};
use crate::real::Real;
use crate::train::{Epoch, Observer, Run, Stop, Training, run};

const FIT_UPDATES: usize = 300;

impl<T: Real> SparseCoder<T> {
    pub(super) fn rows_of(&self, cases: &DMatrix<T>) -> Result<PaddedMatrix<T>> {
        not_empty("number of cases", cases.nrows())?;
        same_size("number of inputs per case", self.input_count(), cases.ncols())?;
        check_finite("inputs", cases)?;
        Ok(PaddedMatrix::of_matrix(cases))
    }

    /// The share of the cases' energy that their reconstructions miss: `Σ|x − x̂|² / Σ|x|²`.
    ///
    /// # Errors
    /// Unless there are cases, one per row, each with one finite value per input.
    pub fn error(&self, cases: &DMatrix<T>) -> Result<f64> {
        let mut cases = self.rows_of(cases)?;
        bring_into_range(&mut cases);
        let cases = cases.view();
        let mut sums = [0.0; 2];
        for rows in even_ranges(cases.rows(), cases.rows().div_ceil(4096)) {
            let [unexplained, energy] = self.explain(self.encoder, cases.part(rows, 0..cases.columns()))?.2;
            sums = [sums[0] + unexplained, sums[1] + energy];
        }
        Ok(relative(sums[0], sums[1]))
    }

    /// Trains on the cases, one per row, for 300 updates with the default [`Learning`].
    ///
    /// The data may have any scale. It is not centred, so take out any mean that should not use up neurons.
    ///
    /// # Errors
    /// As for [`error`](Self::error).
    pub fn fit(&mut self, cases: &DMatrix<T>, seed: u64) -> Result<Run> {
        self.train(cases, &mut Learning::new(seed), Stop::epochs(FIT_UPDATES))
    }

    /// Trains until `stop` says so. An epoch is one update from a block drawn from the cases, and its error is
    /// the relative [`error`](Self::error) of that block.
    ///
    /// # Errors
    /// As for [`error`](Self::error).
    pub fn train(&mut self, cases: &DMatrix<T>, learning: &mut Learning<T>, stop: Stop) -> Result<Run> {
        self.train_with(cases, learning, stop, &mut ())
    }

    /// [`train`](Self::train) with an [`Observer`].
    pub fn train_with(
        &mut self,
        cases: &DMatrix<T>,
        learning: &mut Learning<T>,
        stop: Stop,
        observer: &mut dyn Observer<Self>,
    ) -> Result<Run> {
        let (matrix, cases) = (cases, self.rows_of(cases)?);
        let drawn = PaddedMatrix::zeros(learning.block_size().min(matrix.nrows()), self.input_count());
        run(self, &mut CoderTraining { matrix, cases, drawn, learning }, stop, observer)
    }
}

struct CoderTraining<'a, T> {
    matrix: &'a DMatrix<T>,
    /// The same, row by row.
    cases: PaddedMatrix<T>,
    /// The block of the latest update.
    drawn: PaddedMatrix<T>,
    learning: &'a mut Learning<T>,
}

impl<T: Real> Training<SparseCoder<T>> for CoderTraining<'_, T> {
    fn epoch(&mut self, coder: &mut SparseCoder<T>) -> Result<Epoch> {
        Interrupt::check()?;
        let (cases, mut block) = (self.cases.view(), self.drawn.view_mut());
        let random = &mut stream(self.learning.seed, Purpose::Shuffle, self.learning.updates);
        for (row, case) in index::sample(random, cases.rows(), block.rows()).into_iter().enumerate() {
            block.row_mut(row).copy_from_slice(cases.row(case));
        }
        self.learning.step_on(coder, &mut self.drawn).map(Epoch::Running)
    }

    fn measure(&mut self, coder: &SparseCoder<T>) -> Result<f64> {
        coder.error(self.matrix)
    }

    /// An update keeps the old weights wherever the new ones would not be finite, so there is nothing to check.
    fn finish(
        &mut self,
        coder: &mut SparseCoder<T>,
        observer: &mut dyn Observer<SparseCoder<T>>,
    ) -> Result<bool> {
        observer.finish(coder).map(|()| false)
    }
}
