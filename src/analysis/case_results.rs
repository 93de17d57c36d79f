//! How a net does on each case.

use crate::data::{Cases, Dataset};
use crate::loss::Loss;
use crate::net::Net;
use crate::{Real, Result};

/// One case's result.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CaseResult<T = f64> {
    /// The case's [name](Dataset::name).
    pub name: String,
    /// Its error over all its ticks. The case's weight does not scale it.
    pub error: f64,
    /// The outputs at its last tick.
    pub outputs: Vec<T>,
}

/// The result of every case, in order.
///
/// # Errors
/// If the cases or the loss do not fit the net.
pub fn case_results<T: Real>(
    net: &Net<T>,
    loss: &dyn Loss<T>,
    dataset: &Dataset<T>,
) -> Result<Vec<CaseResult<T>>> {
    let outputs = net.predict_dataset(dataset)?;
    let result = |case: usize| {
        let error = net.error_with(loss, Cases { weighted: false, ..dataset.pick(&[case])? })?;
        let outputs = outputs.row(dataset.rows_of(case).end - 1).iter().copied().collect();
        Ok(CaseResult { name: dataset.name(case), error, outputs })
    };
    (0..dataset.len()).map(result).collect()
}
