//! A borrowed choice of cases.

use std::ops::Range;

use super::{Dataset, State, Timeline};
use crate::error::{Result, index_below, not_empty};
use crate::kernel::Rows;
use crate::real::Real;

/// The cases that one step learns from: some or all of a [`Dataset`], without a copy.
///
/// A `&Dataset` converts into all of its cases.
#[derive(Clone, Copy, Debug)]
pub struct Cases<'a, T = f64> {
    pub(crate) dataset: &'a Dataset<T>,
    pub(crate) chosen: Rows<'a>,
    /// Where these cases start among those of their step.
    pub(crate) first: usize,
    /// For sequences: the ticks to skip, and the most to take.
    pub(crate) window: (usize, usize),
    /// So many ticks at the start of that window give no error.
    pub(crate) unscored: usize,
    pub(crate) state: Option<&'a State<T>>,
    /// `false` if the cases were drawn by their weights, which must not count twice.
    pub(crate) weighted: bool,
    /// For a net with noise: how many earlier cases of the step have each one's inputs.
    pub(crate) repeats: &'a [usize],
}

impl<'a, T: Real> Cases<'a, T> {
    #[inline(always)]
    pub(crate) fn new(dataset: &'a Dataset<T>, chosen: Rows<'a>) -> Self {
        Self {
            dataset,
            chosen,
            first: 0,
            window: (0, usize::MAX),
            unscored: 0,
            state: None,
            weighted: true,
            repeats: &[],
        }
    }

    /// Starts each case from the one in its place in `state`, in an [`IterativeNet`](crate::IterativeNet). No
    /// gradient flows back into earlier passes.
    ///
    /// The state is only read. To move it on, use [`IterativeNet::advance`](crate::IterativeNet::advance), or in
    /// training take [where the step ended](crate::training::OptimizerState::ended).
    pub fn starting_from(self, state: &'a State<T>) -> Self {
        Self { state: Some(state), ..self }
    }

    /// At most `ticks` ticks of each sequence, after the first `skipped`.
    pub(crate) fn window(self, skipped: usize, ticks: usize) -> Self {
        Self { window: (skipped, ticks), ..self }
    }

    #[inline(always)]
    pub(crate) fn weights(&self) -> Option<&'a [T]> {
        self.dataset.weights.as_deref().filter(|_| self.weighted)
    }

    /// All the inputs of a case.
    pub(crate) fn inputs_of(self, position: usize) -> Vec<f64> {
        let rows = self.dataset.rows_of(self.chosen.get(position));
        rows.flat_map(|row| self.dataset.inputs.row(row)).map(|input| input.as_f64()).collect()
    }

    /// Roughly the greatest squared error that answering 0 can give, and at least 1 for each target.
    pub(crate) fn error_of_zeros(&self) -> f64 {
        let (least, greatest) = self.dataset.target_ranges[0];
        let targets = self.len() * self.dataset.targets.columns;
        targets as f64 * greatest.max(-least).max(1.0).powi(2)
    }

    /// The ticks of a sequence that lie in the window.
    #[inline]
    pub(crate) fn ticks_of(&self, position: usize) -> Option<usize> {
        let all = self.dataset.timeline.as_ref()?.ticks_of(self.chosen.get(position));
        Some(all.saturating_sub(self.window.0).min(self.window.1))
    }

    /// The timeline, if these are sequences that may run in any order. Carried states and repeats know their cases by
    /// their places.
    #[inline(always)]
    pub(crate) fn sortable(&self) -> Option<&'a Timeline> {
        self.dataset.timeline.as_ref().filter(|_| self.state.is_none() && self.repeats.is_empty())
    }

    /// The number of cases, which is never zero.
    #[allow(clippy::len_without_is_empty)]
    #[inline]
    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    #[inline]
    pub(crate) fn part(self, positions: Range<usize>) -> Self {
        let repeats = self.repeats.get(positions.clone()).unwrap_or_default();
        Self { repeats, first: self.first + positions.start, chosen: self.chosen.part(positions), ..self }
    }
}

impl<'a, T: Real> From<&'a Dataset<T>> for Cases<'a, T> {
    #[inline]
    fn from(dataset: &'a Dataset<T>) -> Self {
        Self::new(dataset, Rows::Run { first: 0, len: dataset.len() })
    }
}

impl<T: Real> Dataset<T> {
    /// All the cases.
    #[inline]
    pub fn cases(&self) -> Cases<'_, T> {
        self.into()
    }

    /// The listed cases, which may repeat.
    ///
    /// # Errors
    /// If the list is empty or names a case that does not exist.
    pub fn pick<'a>(&'a self, cases: &'a [usize]) -> Result<Cases<'a, T>> {
        not_empty("number of cases", cases.len())?;
        cases.iter().try_for_each(|&case| index_below("case", self.len(), case))?;
        Ok(Cases::new(self, Rows::Listed(cases)))
    }
}
