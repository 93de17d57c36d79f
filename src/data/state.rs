//! What an iterative net carries from one call to the next.

use std::ops::Range;

#[cfg(feature = "formats")]
use crate::{
    Real, Result,
    files::{Archive, loads, saves},
};

/// The states at which an [`IterativeNet`](crate::IterativeNet) has arrived, for one case or for several side by
/// side. The default stands for a net that has not yet run.
///
/// See [`IterativeNet::tick`](crate::IterativeNet::tick) and [`Cases::starting_from`](crate::training::Cases::starting_from).
#[derive(Clone, Debug, Default)]
pub struct State<T = f64> {
    /// The sizes of the pieces of one case's values.
    pub(crate) shape: Vec<usize>,
    /// Each case's values in turn.
    pub(crate) values: Vec<T>,
    /// The ticks that each case has run.
    pub(crate) ticks: Vec<usize>,
}

impl<T: Copy> State<T> {
    /// The ticks that have been run.
    pub fn ticks(&self) -> usize {
        self.ticks.iter().copied().max().unwrap_or(0)
    }

    /// Goes back to before the first tick.
    pub fn reset(&mut self) {
        self.values.clear();
        self.ticks.clear();
    }

    /// Adds those of these cases that another state has.
    pub(crate) fn append(&mut self, other: &Self, cases: Range<usize>) {
        let (width, end) = (other.shape.iter().sum::<usize>(), cases.end.min(other.ticks.len()));
        if cases.start < end {
            self.shape.clone_from(&other.shape);
            self.values.extend_from_slice(&other.values[cases.start * width..end * width]);
            self.ticks.extend_from_slice(&other.ticks[cases.start..end]);
        }
    }
}

#[cfg(feature = "formats")]
impl<T: Real> State<T> {
    saves!();
    loads!("State");

    fn pack(&self) -> Archive {
        let mut archive = Archive::new("State");
        archive.describe("shape", &self.shape);
        archive.describe("ticks", &self.ticks);
        archive.put("values", &[self.ticks.len(), self.shape.iter().sum()], &self.values);
        archive
    }

    fn unpack(archive: &Archive) -> Result<Self> {
        let (shape, ticks): (Vec<usize>, Vec<usize>) =
            (archive.description("shape")?, archive.description("ticks")?);
        if let Some(ticks) = ticks.iter().find(|&&ticks| ticks > usize::MAX / 2) {
            return Err(archive.error("a count of ticks that can go on", ticks));
        }
        let width = shape.iter().fold(0, |sum: usize, &units| sum.saturating_add(units));
        Ok(Self { values: archive.take("values", &[ticks.len(), width])?, shape, ticks })
    }
}
