//! The account of a run.

/// Why a run ended. One that diverges ends in [`Error::Diverged`](crate::Error::Diverged) instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Outcome {
    /// The error fell below the goal, or every case met the criterion.
    Solved,
    /// The epochs ran out.
    OutOfEpochs,
    /// The time ran out.
    OutOfTime,
    /// An observer ended it.
    Stopped,
}

/// What one call of [`train`](crate::Net::train) did.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Run {
    pub(crate) outcome: Outcome,
    pub(crate) epochs: usize,
    pub(super) error: f64,
    pub(super) curve: Curve,
}

impl Run {
    /// Why it ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether the net, as it now is, meets the stop rule's goal.
    pub fn solved(&self) -> bool {
        self.outcome == Outcome::Solved
    }

    /// The epochs of updates that were made.
    pub fn epochs(&self) -> usize {
        self.epochs
    }

    /// The [`epochs`](Self::epochs) if the run is solved, as a [`Summary`](crate::analysis::Summary) takes them.
    pub fn epochs_to_solve(&self) -> Option<f64> {
        self.solved().then_some(self.epochs as f64)
    }

    /// The last error that was measured, summed over an epoch's cases.
    ///
    /// If the stop rule has a goal, or an observer has put other weights back, this is the error at the final weights,
    /// with no dropout. Otherwise each case's error is from just before its last update, which costs no extra pass.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// The error over time.
    pub fn curve(&self) -> &Curve {
        &self.curve
    }
}

/// The error of each epoch. To stay within 4,096 points, a long run keeps every second one, then every fourth.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Curve {
    errors: Vec<f64>,
    /// The epochs between points are 2 to this power.
    halvings: u32,
}

impl Curve {
    const MOST_POINTS: usize = 4096;

    pub(super) fn new() -> Self {
        Self { errors: Vec::new(), halvings: 0 }
    }

    /// Takes the errors in order, from epoch 0.
    #[inline]
    pub(super) fn record(&mut self, epoch: usize, error: f64) {
        if epoch != self.errors.len() << self.halvings {
            return;
        }
        if self.errors.len() == Self::MOST_POINTS {
            (0..Self::MOST_POINTS / 2).for_each(|point| self.errors[point] = self.errors[2 * point]);
            self.errors.truncate(Self::MOST_POINTS / 2);
            self.halvings += 1;
        }
        self.errors.push(error);
    }

    /// Pairs of the epochs that had been finished and the error that was measured next.
    pub fn points(&self) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        self.errors.iter().enumerate().map(|(point, &error)| (point << self.halvings, error))
    }
}
