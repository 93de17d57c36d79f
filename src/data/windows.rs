//! Long sequences, learned a few ticks at a time.

use super::source::Source;
use crate::data::{Cases, Dataset, State};
use crate::error::{Error, Result, not_empty};
use crate::real::Real;

/// Sequences cut into windows. See [`Dataset::windows`].
#[derive(Clone, Debug)]
pub struct Windows<'a, T = f64> {
    dataset: &'a Dataset<T>,
    ticks: usize,
    count: usize,
    state: State<T>,
}

impl<T: Real> Dataset<T> {
    /// Runs all the sequences side by side, with an update after every `ticks` ticks.
    ///
    /// The states go on from one window to the next, but the gradient does not go back. So training refuses
    /// windows too short for it to reach every weight that is not frozen. With one tick, and an
    /// [immediate](crate::Connection::immediate) connection to the output, this is Elman's (1990) training. Each epoch
    /// starts from the initial states.
    ///
    /// # Errors
    /// If `ticks` is 0, or the cases are not [sequences](Self::from_sequences), or one lasts more than 100,000
    /// ticks and more than 100 for each event.
    pub fn windows(&self, ticks: usize) -> Result<Windows<'_, T>> {
        not_empty("number of ticks in a window", ticks)?;
        self.check_counts()?;
        self.timeline.as_ref().map_or(Ok(()), |timeline| timeline.check_length())?;
        let longest = (0..self.len()).filter_map(|case| self.cases().ticks_of(case)).max();
        let longest = longest.ok_or(Error::unsupported("cutting cases into windows", "sequences"))?;
        Ok(Windows { dataset: self, ticks, count: longest.div_ceil(ticks), state: State::default() })
    }
}

impl<T: Real> Source<T> for Windows<'_, T> {
    fn start_epoch(&mut self, _: u64) -> Result<usize> {
        self.state.reset();
        Ok(self.count)
    }

    fn block(&self, index: usize) -> Cases<'_, T> {
        self.dataset.cases().window(index * self.ticks, self.ticks).starting_from(&self.state)
    }

    fn carry(&mut self, ended: &State<T>) {
        self.state.reset();
        self.state.append(ended, 0..usize::MAX);
    }
}
