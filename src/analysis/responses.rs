//! Accuracy and reaction times, by a criterion.

use super::{CaseResult, case_results};
use crate::data::Dataset;
use crate::error::{Allowed, Result};
use crate::loss::Loss;
use crate::net::Net;
use crate::pass::run_to_criterion;
use crate::real::Real;

/// How a net answers each case, judged by a *criterion*: the outputs meet it when each one that has a target is nearer to
/// that than this.
///
/// An event ends once they do, if its [least ticks](crate::Event::least_ticks) have passed. A plain case may end at any of
/// the net's target ticks. A case is right if the outputs met the criterion at the end of each of its events.
///
/// ```
/// use ravine::analysis::Responses;
/// use ravine::{Adam, Blueprint, Integration, IterativeNet, Layer, SquaredError, Stop, tasks};
///
/// let layers = [Layer::input("in", 4), Layer::output("out", 4).integration(Integration::State)];
/// let mut net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers), 20, 1)?;
/// net.set_time_step(0.2)?;
/// let data = tasks::encoder(4)?.with_ticks(20)?.with_least_ticks(1)?;
/// assert!(net.train(&data, &mut Adam::new(0.1)?, Stop::criterion(0.1).or_epochs(500))?.solved());
/// let responses = Responses::of(&net, &SquaredError, &data, 0.3)?;
/// assert!(responses.each().iter().all(|response| response.reaction_time.is_some_and(|ticks| ticks < 6)));
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Responses<T = f64> {
    cases: Dataset<T>,
    each: Vec<Response<T>>,
}

/// One of [`Responses`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Response<T = f64> {
    /// The case's [name](Dataset::name).
    pub name: String,
    /// Its [frequency](Dataset::frequency).
    pub frequency: f64,
    /// Its error over the ticks that it lasted. Its weight does not scale that.
    pub error: f64,
    /// Those ticks.
    pub ticks: usize,
    /// The ticks of its last event, if the case is right. Otherwise it has none.
    pub reaction_time: Option<usize>,
    /// The outputs at its last tick.
    pub outputs: Vec<T>,
}

impl<T> Response<T> {
    /// Whether the outputs met the criterion at the end of each event.
    pub fn is_right(&self) -> bool {
        self.reaction_time.is_some()
    }
}

impl<T: Real> Responses<T> {
    /// Runs every case. No output meets a criterion of 0.
    ///
    /// # Errors
    /// If the criterion is negative, or the cases or the loss do not fit the net.
    pub fn of(net: &Net<T>, loss: &dyn Loss<T>, dataset: &Dataset<T>, criterion: f64) -> Result<Self> {
        Allowed::NotNegative.check("criterion", criterion)?;
        let (cases, are_right) = run_to_criterion(&net.model, &dataset.cases(), criterion)?;
        let response = |(case, CaseResult { name, error, outputs })| {
            let last_event = cases.timeline.as_ref().and_then(|timeline| {
                timeline
                    .rows_of(case)
                    .map(|row| timeline.ticks_at(case, row))
                    .rfind(|ticks| !ticks.is_empty())
            });
            let (last_event, frequency) = (last_event.unwrap_or(0..1), cases.frequency(case).as_f64());
            let reaction_time = are_right[case].then_some(last_event.len());
            Response { name, frequency, error, ticks: last_event.end, reaction_time, outputs }
        };
        let each = case_results(net, loss, &cases)?.into_iter().enumerate().map(response).collect();
        Ok(Self { cases, each })
    }

    /// One for each case, in order.
    pub fn each(&self) -> &[Response<T>] {
        &self.each
    }

    /// The share of the cases that are right, whatever their weights.
    pub fn accuracy(&self) -> f64 {
        self.each.iter().filter(|response| response.is_right()).count() as f64 / self.each.len() as f64
    }

    /// The sum of their errors, each times its case's weight.
    pub fn error(&self) -> f64 {
        self.each
            .iter()
            .enumerate()
            .map(|(case, response)| response.error * self.cases.weight(case).as_f64())
            .sum()
    }

    /// The cases, with each event as long as it lasted, as for a [`Recording`](super::Recording).
    pub fn cases(&self) -> &Dataset<T> {
        &self.cases
    }

    /// Writes a line for each case, with the columns `case`, `name`, `frequency`, `error`, `ticks`, `right` and
    /// `reaction_time`. R's `read.csv` takes it as it is. A name that a spreadsheet would run as a formula,
    /// such as `-ed`, gets an apostrophe before it.
    ///
    /// # Errors
    /// If the file cannot be written.
    #[cfg(feature = "formats")]
    pub fn save_csv(&self, path: impl AsRef<std::path::Path>) -> Result<()> {
        use super::tidy::{OrNa, Text, save};
        save(path.as_ref(), "case,name,frequency,error,ticks,right,reaction_time", &|file| {
            self.each.iter().enumerate().try_for_each(|(case, own)| {
                let Response { frequency, error, ticks, .. } = own;
                let (name, time, right) =
                    (Text(&own.name), OrNa(own.reaction_time), if own.is_right() { "TRUE" } else { "FALSE" });
                writeln!(file, "{case},{name},{:?},{error:?},{ticks},{right},{time}", T::of(*frequency))
            })
        })
    }
}
