//! How well a table model does.

use serde::{Deserialize, Serialize};

use super::learn::{Outcome, Targets};
use crate::analysis::Confusion;

/// A model's own estimate of its loss, from training rows that some of its nets did not see, or from the table for
/// validation. Those rows also chose when to stop, so a table of new rows is the stricter test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The number of those rows.
    pub rows: usize,
    /// The log loss of a classifier or the RMSE of a regressor, with any weights.
    pub loss: f64,
    /// The same for always answering with the classes' shares, or with the mean.
    pub constant_loss: f64,
}

impl HeldOut {
    /// `shown` turns the loss of training into that of the report.
    pub(super) fn of(
        outcome: &Outcome,
        targets: &Targets,
        constant: &[f32],
        shown: impl Fn(f64) -> f64,
    ) -> Option<Self> {
        let Outcome { held, answers, .. } = outcome;
        let [loss, constant_loss] =
            [answers, &constant.repeat(held.len())].map(|all| shown(targets.loss(held, all)));
        (!held.is_empty()).then_some(Self { rows: held.len(), loss, constant_loss })
    }
}

/// A classifier's scores on a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelScores {
    /// The [log loss](crate::analysis::log_loss). A label that the model does not know has the least probability.
    pub log_loss: f64,
    /// That of always answering with the classes' shares in this table, which no constant answer beats.
    pub constant_log_loss: f64,
    /// The mean [AUC](crate::analysis::auc) of each class against the rest. `None` if the table has one label.
    pub auc: Option<f64>,
    /// The counts of right and wrong answers, which give the accuracy, precision, recall and F1.
    pub confusion: Confusion,
}

/// A regressor's scores on a table.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuantityScores {
    /// The root mean square of the errors.
    pub rmse: f64,
    /// That of always answering with this table's mean, which no constant answer beats.
    pub constant_rmse: f64,
    /// The mean size of the errors.
    pub mae: f64,
    /// The share of the variance that is explained.
    pub r_squared: f64,
}
