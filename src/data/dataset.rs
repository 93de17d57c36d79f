//! A set of cases, checked once and stored for fast passes.

use std::ops::Range;
use std::sync::OnceLock;

use nalgebra::{DMatrix, DMatrixView, Dyn};

use super::{Records, Timeline, check_finite_row};
use crate::error::{Allowed, Error, Result, index_below, not_empty, same_size};
use crate::kernel::SparseMatrix;
use crate::real::Real;

/// Cases with their inputs and targets.
///
/// A case is one row, or a [sequence of events](Dataset::from_sequences) with a row each. The columns are
/// the units of the net's input (or output) layers, joined in the order in which the layers were declared.
/// Inputs that are mostly zeros are noticed, and train faster.
///
/// ```
/// use ravine::Dataset;
/// use ravine::nalgebra::{self, dmatrix};
///
/// let and = Dataset::new(dmatrix![0., 1.; 1., 0.; 1., 1.], dmatrix![0.; 0.; 1.])?;
/// assert_eq!(and.len(), 3);
/// assert_eq!(and.input(2), [1., 1.]);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataset<T = f64> {
    pub(crate) inputs: Records<T>,
    pub(crate) sparse_inputs: Option<SparseMatrix<T>>,
    pub(crate) targets: Records<T>,
    pub(crate) criticalities: Option<Records<T>>,
    /// The least and the greatest of the targets that count: over all columns, and then in each.
    pub(super) target_ranges: Vec<(f64, f64)>,
    /// One row of ones, which stands in for `criticalities`.
    pub(crate) ones: Records<T>,
    /// One per case.
    pub(crate) weights: Option<Vec<T>>,
    /// One per case.
    pub(crate) frequencies: Option<Vec<T>>,
    pub(crate) timeline: Option<Timeline>,
    /// One per case.
    pub(crate) names: Option<Vec<String>>,
    pub(super) greatest_indices: OnceLock<Vec<f64>>,
}

impl<T: Real> Dataset<T> {
    /// Takes two matrices with one case per row.
    ///
    /// # Errors
    /// If either is empty or holds a NaN or an infinity, or if their numbers of rows differ.
    pub fn new(inputs: DMatrix<T>, targets: DMatrix<T>) -> Result<Self> {
        let inputs = Records::from_matrix("inputs", &inputs)?;
        Self::from_records(inputs, Records::from_matrix("targets", &targets)?)
    }

    /// Takes `(input, target)` pairs of arrays, vectors or slices.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or if the cases differ in length.
    pub fn from_pairs<I: AsRef<[T]>, O: AsRef<[T]>>(pairs: &[(I, O)]) -> Result<Self> {
        let inputs = Records::from_rows("inputs", pairs.iter().map(|pair| pair.0.as_ref()))?;
        Self::from_records(inputs, Records::from_rows("targets", pairs.iter().map(|pair| pair.1.as_ref()))?)
    }

    /// Takes one case per row, and its class as a number. The targets are 1 for that class and 0 for the others.
    ///
    /// ```
    /// use ravine::nalgebra::{self, dmatrix};
    ///
    /// let data = ravine::Dataset::from_labels(dmatrix![0.3; 0.8], &[2, 0], 3)?;
    /// assert_eq!(data.target(0), [0., 0., 1.]);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Self::new), if a label is not below `classes`, or past 2³¹ targets.
    pub fn from_labels(inputs: DMatrix<T>, labels: &[usize], classes: usize) -> Result<Self> {
        Self::from_records(Records::from_matrix("inputs", &inputs)?, Records::one_hot(labels, classes)?)
    }

    #[inline(never)]
    pub(crate) fn from_records(inputs: Records<T>, targets: Records<T>) -> Result<Self> {
        let columns = targets.columns;
        let dataset = Self::with_any_targets(inputs, targets)?;
        not_empty("number of targets", columns).map(|()| dataset)
    }

    /// Sequences that are only to be predicted need none.
    pub(super) fn with_any_targets(inputs: Records<T>, targets: Records<T>) -> Result<Self> {
        not_empty("number of cases", inputs.rows)?;
        same_size("number of rows of targets, one for each row of inputs", inputs.rows, targets.rows)?;
        not_empty("number of inputs", inputs.columns)?;
        Ok(Self {
            sparse_inputs: SparseMatrix::if_faster(inputs.view()),
            target_ranges: Vec::new(),
            ones: Records::filled(1, targets.columns, T::one()),
            inputs,
            targets,
            criticalities: None,
            weights: None,
            frequencies: None,
            timeline: None,
            names: None,
            greatest_indices: OnceLock::new(),
        }
        .with_ranges())
    }

    /// Says how much each target matters, from 0 to 1, in a matrix shaped like the targets.
    ///
    /// A criticality multiplies its target's error and gradient, and 0 marks a missing target.
    /// [`DesiredStatePropagation`](crate::DesiredStatePropagation) also passes it down to the hidden units.
    /// It multiplies any criticality that the target already has.
    ///
    /// # Errors
    /// If the shape differs or a value is out of range.
    pub fn with_criticalities(self, criticalities: &DMatrix<T>) -> Result<Self> {
        same_size("number of rows of criticalities", self.targets.rows, criticalities.nrows())?;
        same_size("number of columns of criticalities", self.targets.columns, criticalities.ncols())?;
        let mut table = Records::from_matrix("criticalities", criticalities)?;
        for row in 0..table.rows {
            for (column, value) in table.row_mut(row).iter_mut().enumerate() {
                Allowed::ZeroToOne
                    .check(format_args!("criticality in row {row}, column {column}"), value.as_f64())?;
                *value *= self.criticalities.as_ref().map_or(T::one(), |old| old.row(row)[column]);
            }
        }
        Ok(Self { criticalities: Some(table), ..self }.with_ranges())
    }

    /// Finds the ranges of the targets that count.
    pub(crate) fn with_ranges(mut self) -> Self {
        let mut ranges = vec![(f64::MAX, f64::MIN); 1 + self.targets.columns];
        let cases = (0..self.len()).filter(|&case| !self.weight(case).is_zero());
        for row in cases.flat_map(|case| self.rows_of(case)) {
            for (unit, (range, target)) in ranges[1..].iter_mut().zip(self.targets.row(row)).enumerate() {
                if self.has_target(row, unit) {
                    *range = (range.0.min(target.as_f64()), range.1.max(target.as_f64()));
                }
            }
        }
        ranges[0] = ranges.iter().fold(ranges[0], |all, one| (all.0.min(one.0), all.1.max(one.1)));
        self.target_ranges = ranges;
        self
    }

    /// A target in these columns that counts, and lies outside a range by more than rounding.
    #[inline(always)]
    pub(crate) fn target_outside(&self, columns: Range<usize>, (least, greatest): (f64, f64)) -> Option<f64> {
        let (least, greatest) = (least - 1e-6, greatest + 1e-6);
        let outside =
            |&(low, high): &(f64, f64)| (low < least).then_some(low).or((high > greatest).then_some(high));
        outside(&self.target_ranges[0])?;
        self.target_ranges[1..][columns].iter().find_map(outside)
    }

    /// Gives each case a weight. A case of weight 2 teaches as much as two copies of it.
    ///
    /// # Errors
    /// Unless there is one weight per case, finite and not negative.
    pub fn with_weights(self, weights: &[T]) -> Result<Self> {
        same_size("number of case weights", self.len(), weights.len())?;
        for (case, weight) in weights.iter().enumerate() {
            Allowed::NotNegative.check(format_args!("weight of case {case}"), weight.as_f64())?;
        }
        Ok(Self { weights: Some(weights.to_vec()), ..self }.with_ranges())
    }

    /// The [weight](Self::with_weights) of a case. It is 1 unless set.
    ///
    /// # Panics
    /// If there is no such case.
    #[track_caller]
    pub fn weight(&self, case: usize) -> T {
        self.rows_of(case);
        self.weights.as_ref().map_or(T::one(), |weights| weights[case])
    }

    /// Gives each case a name, for [results](crate::analysis::case_results).
    ///
    /// # Errors
    /// Unless there is one per case.
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        same_size("number of case names", self.len(), names.len())?;
        self.names = Some(names);
        Ok(self)
    }

    /// The name of a case, or else its number.
    ///
    /// # Panics
    /// If there is no such case.
    #[track_caller]
    pub fn name(&self, case: usize) -> String {
        self.rows_of(case);
        self.names.as_ref().map_or_else(|| case.to_string(), |names| names[case].clone())
    }

    /// A new dataset of the listed cases, which may repeat.
    ///
    /// # Errors
    /// If the list is empty or names a case that does not exist.
    pub fn subset(&self, cases: &[usize]) -> Result<Self> {
        cases.iter().try_for_each(|&case| index_below("case", self.len(), case))?;
        let rows: Vec<usize> = cases.iter().flat_map(|&case| self.rows_of(case)).collect();
        let chosen = |all: &Vec<T>| cases.iter().map(|&case| all[case]).collect();
        Ok(Self {
            weights: self.weights.as_ref().map(chosen),
            frequencies: self.frequencies.as_ref().map(chosen),
            names: self.names.as_ref().map(|names| cases.iter().map(|&case| names[case].clone()).collect()),
            timeline: self.timeline.as_ref().map(|timeline| timeline.select(cases)),
            criticalities: self.criticalities.as_ref().map(|table| table.select(&rows)),
            ..Self::with_any_targets(self.inputs.select(&rows), self.targets.select(&rows))?
        }
        .with_ranges())
    }

    /// A copy in the precision `U`.
    ///
    /// # Errors
    /// If a value is not finite in that precision.
    pub fn cast<U: Real>(&self) -> Result<Dataset<U>> {
        let list = |what, all: &Option<Vec<T>>| {
            let own: Option<Vec<U>> =
                all.as_ref().map(|all| all.iter().map(|value| U::of(value.as_f64())).collect());
            check_finite_row(what, own.as_deref().unwrap_or_default()).map(|()| own)
        };
        Ok(Dataset {
            criticalities: self.criticalities.as_ref().map(|all| all.cast("criticalities")).transpose()?,
            weights: list("case weights", &self.weights)?,
            frequencies: list("frequencies", &self.frequencies)?,
            timeline: self.timeline.clone(),
            names: self.names.clone(),
            ..Dataset::with_any_targets(self.inputs.cast("inputs")?, self.targets.cast("targets")?)?
        }
        .with_ranges())
    }

    /// The number of cases, which is never zero.
    #[allow(clippy::len_without_is_empty)]
    #[inline]
    pub fn len(&self) -> usize {
        self.timeline.as_ref().map_or(self.inputs.rows, Timeline::cases)
    }

    /// The rows that hold a case: one row, or one for each event of a sequence.
    ///
    /// # Panics
    /// If there is no such case.
    #[track_caller]
    pub fn rows_of(&self, case: usize) -> Range<usize> {
        assert!(case < self.len(), "case {case} of a dataset of {}", self.len());
        self.timeline.as_ref().map_or(case..case + 1, |timeline| timeline.rows_of(case))
    }

    /// The ticks that a case lasts, if it is a sequence.
    ///
    /// # Panics
    /// If there is no such case.
    #[track_caller]
    pub fn ticks_of(&self, case: usize) -> Option<usize> {
        self.rows_of(case);
        self.cases().ticks_of(case)
    }

    /// All rows of inputs.
    pub fn inputs(&self) -> DMatrixView<'_, T, Dyn, Dyn> {
        self.inputs.matrix()
    }

    /// All rows of targets.
    pub fn targets(&self) -> DMatrixView<'_, T, Dyn, Dyn> {
        self.targets.matrix()
    }

    /// One row of inputs.
    ///
    /// # Panics
    /// If there is no such row.
    #[track_caller]
    pub fn input(&self, row: usize) -> &[T] {
        self.inputs.view().row(row)
    }

    /// One row of targets.
    ///
    /// # Panics
    /// If there is no such row.
    #[track_caller]
    pub fn target(&self, row: usize) -> &[T] {
        self.targets.view().row(row)
    }

    /// Each input's greatest value, or infinity if it has one that cannot be an index.
    pub(crate) fn greatest_indices(&self) -> &[f64] {
        self.greatest_indices.get_or_init(|| {
            let mut greatest = vec![-1.0; self.inputs.columns];
            for row in 0..self.inputs.rows {
                for (most, index) in
                    greatest.iter_mut().zip(self.inputs.row(row).iter().map(|index| index.as_f64()))
                {
                    *most = if index >= -1.0 && index == f64::from(index as i32) {
                        index.max(*most)
                    } else {
                        f64::INFINITY
                    };
                }
            }
            greatest
        })
    }

    /// Refuses cases of which none can give an error, since any net would seem to have solved them.
    #[inline]
    pub(crate) fn check_counts(&self) -> Result<()> {
        let why = if self.targets.columns == 0 {
            "the cases have no targets"
        } else {
            "every target has a weight or a criticality of 0"
        };
        if (self.weights.is_none() && self.criticalities.is_none()) || self.any_counts() {
            Ok(())
        } else {
            Err(Error::CannotLearn { why })
        }
    }

    #[cold]
    fn any_counts(&self) -> bool {
        let has_target = |row| (0..self.targets.columns).any(|unit| self.has_target(row, unit));
        (0..self.len()).any(|case| !self.weight(case).is_zero() && self.rows_of(case).any(has_target))
    }

    /// Whether a unit's target counts in a row.
    #[inline]
    pub(crate) fn has_target(&self, row: usize, unit: usize) -> bool {
        self.criticalities.as_ref().is_none_or(|all| !all.row(row)[unit].is_zero())
    }
}
