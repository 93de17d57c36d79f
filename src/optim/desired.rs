//! Back-propagation of desired states (§6).

use super::learner::Learner;
use super::momentum::GradientDescentRule;
use crate::loss::SquaredError;
use crate::pass::{BackwardRule, BackwardStep, Feedback, Votes};
use crate::{Real, Result, lanewise};

/// The [`BackwardRule`] that tells each hidden unit which state it should have had, and how much that matters.
///
/// The task gives each output a desired state `d` and a [criticality](crate::Dataset::with_criticalities) `c`.
/// Each unit `j` then votes on the units `i` that feed it:
///
/// ```text
/// v_j = w_ji·(2·d_j − 1)·c_j        d_i = 1 if Σ v_j > 0, else 0        c_i = |Σ v_j| / Σ |v_j|
/// ```
///
/// The votes do not shrink on the way down, as a gradient does. The report leaves `0/0` open; here it gives
/// `c_i = 0`. An output that also feeds other units follows the task alone. The rule is for layered nets whose
/// states lie between 0 and 1, and the error that it reports is the [`SquaredError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DesiredStates {
    /// `δ_j = (y_j − d_j)·c_j`, as §6.2 prints it.
    Printed,
    /// The same times the activation's slope. It fits most of the report's figures better.
    Slope,
}

impl<T: Real> BackwardRule<T> for DesiredStates {
    fn step(&self, step: &mut BackwardStep<T>) -> f64 {
        let error = step.add_loss(&SquaredError);
        let Some(Votes { balance, turnout }) = &mut step.votes else { return error };
        let mut vote = balance.reborrow();
        if let Some(targets) = step.targets {
            let (d, c) = (targets.values, targets.criticalities);
            lanewise!(write = [vote], read = [d, c], { vote = (2.0 * d - 1.0) * c });
        } else {
            let (mut delta, y, turnout) = (step.signal.reborrow(), step.states, *turnout);
            lanewise!(write = [vote, delta], read = [y, turnout], {
                // (2·d − 1)·c is the balance over the turnout.
                vote = turnout.if_above(0.0, vote / turnout, 0.0);
                delta = (y - vote.if_above(0.0, 1.0, 0.0)) * vote.abs();
            });
            // A case's weight cancels in that ratio, so it is put back here.
            for row in 0..y.rows() {
                let Some(weight) = step.case_weight(row) else { break };
                step.signal.row_mut(row).iter_mut().for_each(|delta| *delta *= weight);
            }
        }
        if *self == Self::Slope {
            step.apply_slope();
        }
        error
    }

    fn can_tally(&self) -> bool {
        true
    }

    fn feedback(&self) -> Feedback {
        Feedback::Votes
    }

    fn target_range(&self) -> (f64, f64) {
        (0.0, 1.0)
    }

    fn name(&self) -> &str {
        match self {
            Self::Printed => "desired states",
            Self::Slope => "desired states with the slope",
        }
    }
}

/// The report's second procedure: [`DesiredStates`] with the update of [`GradientDescent`](crate::GradientDescent).
/// More settings are on [`Learner`].
///
/// ```
/// use ravine::{Blueprint, Dataset, DesiredStatePropagation, Init, Network, Stop};
///
/// // Copying one bit through ten layers of one unit, where a gradient vanishes.
/// let copy = Dataset::from_pairs(&[([0.], [0.1]), ([1.], [0.9])])?;
/// let mut net: Network = Network::new(&Blueprint::layered(&[1; 12]).init(Init::Uniform(1.0)), 0)?;
/// let mut optimizer = DesiredStatePropagation::new(1.0, 0.8)?;
/// assert!(net.train(&copy, &mut optimizer, Stop::error_below(0.015).or_epochs(300))?.solved());
/// # Ok::<(), ravine::Error>(())
/// ```
pub type DesiredStatePropagation<T = f64> = Learner<T, DesiredStates>;

impl<T: Real> DesiredStatePropagation<T> {
    /// The [printed](DesiredStates::Printed) rule, with step size `ε` and momentum `α`.
    ///
    /// # Errors
    /// Unless `ε` is above 0, and `α` is at least 0 and less than 1.
    pub fn new(step_size: f64, momentum: f64) -> Result<Self> {
        let mut learner = Learner::from_rules(DesiredStates::Printed, GradientDescentRule, step_size)?;
        learner.set_momentum(momentum).map(|()| learner.renamed())
    }

    /// Chooses the form of the rule.
    pub fn with_form(self, form: DesiredStates) -> Self {
        self.with_backward_rule(form)
    }
}
