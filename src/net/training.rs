//! A net's error, its gradient, and its training.

use nalgebra::DMatrix;

use super::Net;
use crate::data::{Cases, Dataset, Records, Source};
use crate::error::same_size;
use crate::loss::{Loss, SquaredError, SuppliedGradient};
use crate::pass::{BackPropagation, Gradient, Request, measure, measure_with_inputs};
use crate::train::{Observer, Optimizer, Run, Stop};
use crate::{Real, Result};

impl<T: Real> Net<T> {
    /// Trains until `stop` says so. Given a `&Dataset`, each epoch is one update from the gradient summed over
    /// all its cases; see [`Source`] for the others.
    ///
    /// The optimizer keeps its state, so ten calls of one epoch give the same bits as one call of ten.
    ///
    /// # Errors
    /// If the cases do not fit the net, if the optimizer has worked on a net of another shape, if a target is
    /// out of its layer's [range](crate::extend::Activation::range), or if the run
    /// [cannot learn](crate::Error::CannotLearn) or [diverges](crate::Error::Diverged). Running out of epochs is an
    /// [`Outcome`](crate::training::Outcome), not an error.
    pub fn train(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
    ) -> Result<Run> {
        optimizer.train(self, &mut source, stop, None)
    }

    /// [`train`](Self::train) with an [`Observer`].
    pub fn train_with(
        &mut self,
        mut source: impl Source<T>,
        optimizer: &mut dyn Optimizer<T>,
        stop: Stop,
        observer: &mut dyn Observer<Self>,
    ) -> Result<Run> {
        optimizer.train(self, &mut source, stop, Some(observer))
    }

    /// The [`SquaredError`], summed over the cases.
    pub fn error<'a>(&self, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        self.error_with(&SquaredError, cases)
    }

    /// Any loss, summed over the cases.
    pub fn error_with<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<f64> {
        Ok(measure(&self.model, &BackPropagation(loss), Request::ERROR, &cases.into())?.error())
    }

    /// The exact gradient of a loss, summed over the cases, with no dropout.
    ///
    /// ```
    /// use ravine::{Dataset, Network, SquaredError};
    ///
    /// let mut net: Network = Network::layered(&[1, 1], 0)?;
    /// net.set_parameters(&[0.0, 0.0])?;
    /// let gradient = net.gradient(&SquaredError, &Dataset::from_pairs(&[([2.], [1.])])?)?;
    /// // δ = (y − d)·y·(1 − y) = −0.125 is the bias's entry, and δ times the input is the weight's.
    /// assert_eq!(gradient.parameters(), [-0.25, -0.125]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    pub fn gradient<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<Gradient<T>> {
        let request = Request { gradient: true, gains: true, ..Request::ERROR };
        measure(&self.model, &BackPropagation(loss), request, &cases.into())
    }

    /// [`gradient`](Self::gradient), with the [slopes of the inputs](Gradient::inputs) too.
    pub fn gradient_with_inputs<'a>(
        &self,
        loss: &dyn Loss<T>,
        cases: impl Into<Cases<'a, T>>,
    ) -> Result<Gradient<T>> {
        measure_with_inputs(&self.model, &BackPropagation(loss), &cases.into())
    }

    /// The gradient of any objective, from its slopes `∂E/∂y` at the outputs. Both matrices have one case per row.
    ///
    /// Give the result to an optimizer's [`apply`](crate::training::Learner::apply), and its
    /// [`inputs`](Gradient::inputs) to the net that feeds this one. It uses no dropout. For that, or for sequences, train
    /// with [`SuppliedGradient`].
    ///
    /// ```
    /// use ravine::nalgebra::{self, dmatrix};
    /// use ravine::{Adam, Network};
    ///
    /// // Teach a net to please a fixed critic, whose score is to rise.
    /// let (mut actor, critic): (Network, Network) = (Network::layered(&[1, 2], 1)?, Network::layered(&[2, 1], 2)?);
    /// let (situation, mut adam) = (dmatrix![0.5], Adam::new(0.1)?);
    /// let before = critic.predict_batch(&actor.predict_batch(&situation)?)?;
    /// let wish = critic.backward_from(&actor.predict_batch(&situation)?, &dmatrix![-1.0])?;
    /// let gradient = actor.backward_from(&situation, wish.inputs()?)?;
    /// adam.apply(&mut actor, &gradient)?;
    /// assert!(critic.predict_batch(&actor.predict_batch(&situation)?)? > before);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes do not fit the net or each other, or a value is not finite.
    pub fn backward_from(&self, inputs: &DMatrix<T>, slopes: &DMatrix<T>) -> Result<Gradient<T>> {
        same_size("number of rows of slopes, one for each row of inputs", inputs.nrows(), slopes.nrows())?;
        same_size("number of slopes per case, one for each output", self.output_count(), slopes.ncols())?;
        let cases = Dataset::from_records(
            Records::from_matrix("inputs", inputs)?,
            Records::from_matrix("slopes", slopes)?,
        )?;
        if !self.model.is_iterative() {
            return self.gradient_with_inputs(&SuppliedGradient, &cases);
        }
        // The slopes are those of what `predict` gives, which is the last tick alone.
        let mut model = self.model.clone();
        model.edit_clock(|clock, topology| clock.set_ticks(topology, clock.ticks()))?;
        measure_with_inputs(&model, &BackPropagation(SuppliedGradient), &cases.cases())
    }
}
