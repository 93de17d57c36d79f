//! Training many nets at once.

use std::sync::Mutex;

use super::member::{Job, Parts};
use super::sweep::{Queue, Sweep, run_each};
use super::{Run, Stop, pool};
use crate::data::{Dataset, Source};
use crate::net::{Kind, Layered, Net};
use crate::optim::Learner;
use crate::{Real, Result};

/// A net with all that [`train`](Net::train) takes, to be trained together with others.
///
/// Small nets of one shape then go side by side, one to each lane of a vector, which is many times faster than one by
/// one. Each still has its own weights, cases, settings and rule for stopping, and ends with the very bits that it
/// would have alone.
///
/// ```
/// use ravine::{GradientDescent, Network, Stop, Trainee, tasks};
///
/// let (encoder, stop) = (tasks::encoder(4)?, Stop::error_below(0.1).or_epochs(5_000));
/// let trainee = |seed| Ok(Trainee::new(Network::layered(&[4, 2, 4], seed)?, &encoder, GradientDescent::new(0.5, 0.9)?, stop));
/// let mut all = (0..100).map(trainee).collect::<ravine::Result<Vec<_>>>()?;
/// let runs = Trainee::train_all(&mut all);
///
/// let mut alone: Network = Network::layered(&[4, 2, 4], 7)?;
/// let run = alone.train(&encoder, &mut GradientDescent::new(0.5, 0.9)?, stop)?;
/// assert_eq!((Some(&run), alone.parameters()), (runs[7].as_ref().ok(), all[7].net.parameters()));
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// Nets go one by one where that is faster, as it is for large ones. So do those with a softmax, dropout, noise,
/// clipping, sparse inputs, a carried state, a limit on the time, or an activation, loss or backward rule of your own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trainee<T: Real = f64, K: Kind = Layered, S = Dataset<T>> {
    /// The net.
    pub net: Net<T, K>,
    /// Its [`Source`]: a dataset of its own, a borrowed one, blocks, and so on.
    pub cases: S,
    /// It keeps its state, so training can go on, with other settings too.
    pub optimizer: Learner<T>,
    /// When its run ends.
    pub stop: Stop,
}

impl<T: Real, K: Kind, S: Source<T>> Trainee<T, K, S> {
    /// Takes any of the optimizers, or a [`Learner`] of your own rules.
    pub fn new<R: ?Sized>(net: Net<T, K>, cases: S, optimizer: Learner<T, R>, stop: Stop) -> Self {
        Self { net, cases, optimizer: optimizer.into_any(), stop }
    }

    /// Trains them all, on all threads. Returns for each what `train` would: one that fails does not touch the others.
    pub fn train_all(trainees: &mut [Self]) -> Vec<Result<Run>>
    where
        S: Send,
    {
        let places: Vec<_> = trainees.iter_mut().map(|trainee| Mutex::new(Some(trainee))).collect();
        let take = |number: usize| {
            Ok(places[number].lock().expect("nothing panics here").take().expect("each is taken once"))
        };
        run_each(places.len(), &|queue| work_off(queue, &take, &|_, run| Ok(run))).expect("no job fails")
    }
}

impl<T: Real, K: Kind, S: Source<T>> Parts<T> for Trainee<T, K, S> {
    fn parts(&mut self) -> (&mut Net<T>, &mut dyn Source<T>, &mut Learner<T>, Stop) {
        (&mut self.net, &mut self.cases, &mut self.optimizer, self.stop)
    }
}

impl<T, P: Parts<T>> Parts<T> for &mut P {
    fn parts(&mut self) -> (&mut Net<T>, &mut dyn Source<T>, &mut Learner<T>, Stop) {
        (**self).parts()
    }
}

/// Trains the trainees whose numbers come from the queue.
fn work_off<T: Real, P: Parts<T>, R>(
    Queue { next, done, share }: Queue<R>,
    prepare: &dyn Fn(usize) -> Result<P>,
    conclude: &dyn Fn(P, Result<Run>) -> Result<R>,
) {
    let mut next_job = |may_wait| loop {
        let number = next(may_wait)?;
        match prepare(number) {
            Ok(trainee) => {
                let end = move |trainee, run| done(number, conclude(trainee, run));
                return Some(Box::new((trainee, end)) as Box<dyn Job<T>>);
            }
            Err(error) => done(number, Err(error)),
        }
    };
    pool::train_all(&mut next_job, share);
}

impl<S: Sync> Sweep<S> {
    /// As [`run`](Self::run), for trials that each train one net, so that they can be [trained together](Trainee).
    /// `prepare` makes a trial from its setting and seed, and `conclude` makes its result.
    ///
    /// ```
    /// use ravine::analysis::Summary;
    /// use ravine::{GradientDescent, Network, Stop, Sweep, Trainee, tasks};
    ///
    /// let (encoder, stop) = (tasks::encoder::<f64>(4)?, Stop::error_below(0.1).or_epochs(5_000));
    /// let epochs = Sweep::new([0.0, 0.9], 50, 1).train(
    ///     |&momentum, seed| {
    ///         Ok(Trainee::new(Network::layered(&[4, 2, 4], seed)?, &encoder, GradientDescent::new(0.5, momentum)?, stop))
    ///     },
    ///     |_trainee, run| Ok(run?.epochs_to_solve()),
    /// )?;
    /// assert!(Summary::of(epochs[1].clone()).median() < Summary::of(epochs[0].clone()).median() / 3.0);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `run`.
    pub fn train<T: Real, K: Kind, C: Source<T>, R: Send>(
        &self,
        prepare: impl Fn(&S, u64) -> Result<Trainee<T, K, C>> + Sync,
        conclude: impl Fn(Trainee<T, K, C>, Result<Run>) -> Result<R> + Sync,
    ) -> Result<Vec<Vec<R>>> {
        Ok(self.by_setting(run_each(self.trials()?, &self.together(prepare, conclude))?))
    }

    pub(crate) fn together<T: Real, K: Kind, C: Source<T>, R>(
        &self,
        prepare: impl Fn(&S, u64) -> Result<Trainee<T, K, C>> + Sync,
        conclude: impl Fn(Trainee<T, K, C>, Result<Run>) -> Result<R> + Sync,
    ) -> impl Fn(Queue<R>) + Sync {
        move |queue| work_off(queue, &|number| self.trial(number, &prepare), &conclude)
    }
}
