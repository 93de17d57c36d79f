//! What the training loop asks of an optimizer.

use super::state::OptimizerState;
use super::stop::Stop;
use crate::data::Cases;
use crate::error::Result;
use crate::net::Net;
use crate::real::Real;

/// Something that improves a net, one step at a time.
///
/// A step has two halves, so that a stop test, clipping or an exchange between machines can go between them.
/// [`Learner`](crate::Learner) implements this trait for any pair of a
/// [`BackwardRule`](crate::BackwardRule) and an [`UpdateRule`](crate::UpdateRule); implement it yourself to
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
        let error = self.backward(net, cases);
        let error = net.model.note(error)?;
        self.update(net)?;
        Ok(error)
    }

    /// Is called when a run starts, with its stop rule, the blocks of its first epoch, and whether it has an observer.
    /// A wrapper can check here that it is able to do the run.
    ///
    /// # Errors
    /// An error is returned from the run, which then changes nothing.
    fn start(&mut self, _net: &Net<T>, _stop: Stop, _blocks: usize, _observed: bool) -> Result<()> {
        Ok(())
    }

    /// Whether the run ends, given whether this process's clock or observer wishes it to. Optimizers that work
    /// together must all give the same answer.
    fn should_end(&mut self, wish: bool) -> bool {
        wish
    }

    /// Its rules and settings as text, so that two optimizers can be compared.
    fn describe(&mut self) -> String {
        String::new()
    }
}

impl<T: Real, O: Optimizer<T> + ?Sized> Optimizer<T> for Box<O> {
    fn backward(&mut self, net: &Net<T>, cases: Cases<T>) -> Result<f64> {
        (**self).backward(net, cases)
    }

    fn update(&mut self, net: &mut Net<T>) -> Result<()> {
        (**self).update(net)
    }

    fn state(&mut self) -> &mut OptimizerState<T> {
        (**self).state()
    }

    fn start(&mut self, net: &Net<T>, stop: Stop, blocks: usize, observed: bool) -> Result<()> {
        (**self).start(net, stop, blocks, observed)
    }

    fn should_end(&mut self, wish: bool) -> bool {
        (**self).should_end(wish)
    }

    fn describe(&mut self) -> String {
        (**self).describe()
    }
}
