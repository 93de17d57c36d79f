//! A borrowed choice of cases.

use std::ops::Range;

use super::dataset::Dataset;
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
}

impl<T: Real> Cases<'_, T> {
    /// The number of cases, which is never zero.
    #[allow(clippy::len_without_is_empty)]
    #[inline]
    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    #[inline]
    pub(crate) fn part(self, positions: Range<usize>) -> Self {
        Self { chosen: self.chosen.part(positions), ..self }
    }
}

impl<'a, T: Real> From<&'a Dataset<T>> for Cases<'a, T> {
    #[inline]
    fn from(dataset: &'a Dataset<T>) -> Self {
        Self { dataset, chosen: Rows::Run { first: 0, len: dataset.len() } }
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
        Ok(Cases { dataset: self, chosen: Rows::Listed(cases) })
    }
}
