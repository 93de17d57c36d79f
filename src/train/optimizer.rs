//! What the training loop asks of an optimizer.

use super::nets::train_net;
use super::{Observer, Run, Stop};
use crate::data::{Cases, Source};
use crate::net::Net;
use crate::optim::{Learner, OptimizerState};
use crate::{Real, Result};

/// Something that improves a net, one step at a time.
///
/// A step has two halves, so that a stop test or a change of the gradient can go between them.
/// [`Learner`](crate::training::Learner) implements this trait for any pair of a
/// [`BackwardRule`](crate::extend::BackwardRule) and an [`UpdateRule`](crate::extend::UpdateRule); implement it yourself to
/// wrap another optimizer.
///
/// ```
/// use ravine::{Dataset, GradientDescent, Network, Optimizer};
///
/// let not = Dataset::from_pairs(&[([0.], [1.]), ([1.], [0.])])?;
/// let mut net: Network = Network::layered(&[1, 1], 0)?;
/// let mut optimizer = GradientDescent::new(1.0, 0.5)?;
/// while optimizer.backward(&net, not.cases())? > 0.01 {
///     optimizer.update(&mut net)?;
/// }
/// assert!(net.predict(&[0.])?[0] > 0.85);
/// # Ok::<(), ravine::Error>(())
/// ```
pub trait Optimizer<T: Real = f64> {
    /// Finds the direction for these cases, and returns their error. It changes no weight.
    ///
    /// # Errors
    /// If the cases do not fit the net, if the optimizer has worked on a net of another shape, or if the error
    /// is not finite.
    fn backward(&mut self, net: &Net<T>, cases: Cases<'_, T>) -> Result<f64>;

    /// Moves the weights along the direction that [`backward`](Self::backward) found last.
    ///
    /// # Errors
    /// Unless `backward` has been called on this net since the last update.
    fn update(&mut self, net: &mut Net<T>) -> Result<()>;

    /// Everything that a run needs in order to go on.
    fn state(&mut self) -> &mut OptimizerState<T>;

    /// Both halves. Returns the error from before the update. On a small net, only the first step allocates.
    ///
    /// # Errors
    /// As for `backward`.
    fn step(&mut self, net: &mut Net<T>, cases: Cases<'_, T>) -> Result<f64> {
        let error = self.step_above(net, cases, f64::NEG_INFINITY);
        let error = net.model.note(error)?;
        net.model.judge([error; 2], || cases.error_of_zeros());
        Ok(error)
    }

    /// Both halves, unless the error is below the goal.
    #[doc(hidden)]
    fn step_above(&mut self, net: &mut Net<T>, cases: Cases<'_, T>, goal: f64) -> Result<f64> {
        let error = self.backward(net, cases)?;
        if error < goal { Ok(error) } else { self.update(net).map(|()| error) }
    }

    /// The error that `backward` would return if there were no dropout, for the cost of a forward pass. It changes
    /// neither the net nor the direction. A run's goal is judged by it.
    ///
    /// # Errors
    /// If the cases do not fit the net, or the error is not finite.
    fn evaluate(&mut self, net: &Net<T>, cases: Cases<'_, T>) -> Result<f64> {
        self.state().evaluate(&net.model, &cases)
    }

    /// A whole run, as [`Net::train_with`] asks for. A wrapper can act around it.
    ///
    /// # Errors
    /// As for `train_with`.
    fn train(
        &mut self,
        net: &mut Net<T>,
        source: &mut dyn Source<T>,
        stop: Stop,
        observer: Option<&mut dyn Observer<Net<T>>>,
    ) -> Result<Run> {
        train_net(net, source, &mut &mut *self, stop, observer)
    }
}

impl<T: Real, R: ?Sized> Optimizer<T> for Learner<T, R> {
    fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        self.state().backward(&net.model, &cases)
    }

    fn update(&mut self, net: &mut Net<T>) -> Result<()> {
        self.state().update(&mut net.model)
    }

    fn step_above(&mut self, net: &mut Net<T>, cases: Cases<T>, goal: f64) -> Result<f64> {
        self.state().step_above(&mut net.model, &cases, goal)
    }

    fn state(&mut self) -> &mut OptimizerState<T> {
        self
    }
}

macro_rules! passes_on {
    ($($Pointer:ty),*) => {$(
        impl<T: Real, O: Optimizer<T> + ?Sized> Optimizer<T> for $Pointer {
            fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
                (**self).backward(net, cases)
            }

            fn update(&mut self, net: &mut Net<T>) -> Result<()> {
                (**self).update(net)
            }

            fn step_above(&mut self, net: &mut Net<T>, cases: Cases<T>, goal: f64) -> Result<f64> {
                (**self).step_above(net, cases, goal)
            }

            fn state(&mut self) -> &mut OptimizerState<T> {
                (**self).state()
            }

            fn evaluate(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
                (**self).evaluate(net, cases)
            }

            fn train(&mut self, net: &mut Net<T>, source: &mut dyn Source<T>, stop: Stop, observer: Option<&mut dyn Observer<Net<T>>>) -> Result<Run> {
                (**self).train(net, source, stop, observer)
            }
        }
    )*};
}

passes_on!(&mut O, Box<O>);
