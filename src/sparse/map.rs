//! Where the neurons lie.

use crate::kernel::SparseMatrix;
use crate::real::Real;

/// The number of neurons and their places. On two-dimensional maps they are numbered row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Map {
    /// So many neurons in a row.
    Line(usize),
    /// A line whose ends meet.
    Ring(usize),
    /// So many columns and rows.
    Grid(usize, usize),
    /// A grid whose opposite edges meet.
    Torus(usize, usize),
}

impl Map {
    pub(super) fn sides(self) -> (usize, usize) {
        match self {
            Self::Line(neurons) | Self::Ring(neurons) => (neurons, 1),
            Self::Grid(columns, rows) | Self::Torus(columns, rows) => (columns, rows),
        }
    }

    /// The number of neurons.
    pub fn neurons(self) -> usize {
        self.sides().0.saturating_mul(self.sides().1)
    }

    /// The Euclidean distance between two neurons. Neighbours are 1 apart.
    ///
    /// ```
    /// use ravine::sparse::Map;
    ///
    /// assert_eq!((Map::Line(10).distance(0, 9), Map::Ring(10).distance(0, 9)), (9.0, 1.0));
    /// assert_eq!(Map::Grid(10, 10).distance(0, 43), 5.0);
    /// ```
    ///
    /// # Panics
    /// If there is no such neuron.
    #[track_caller]
    pub fn distance(self, first: usize, second: usize) -> f64 {
        assert!(first.max(second) < self.neurons(), "neuron {} of {self:?}", first.max(second));
        let ((columns, rows), wraps) = (self.sides(), matches!(self, Self::Ring(_) | Self::Torus(..)));
        let along = |gap: usize, side: usize| if wraps { gap.min(side - gap) } else { gap } as f64;
        let across = along((first % columns).abs_diff(second % columns), columns);
        let down = along((first / columns).abs_diff(second / columns), rows);
        (across * across + down * down).sqrt()
    }

    /// `h_ki = max(0, 1 − distance / radius)`.
    pub(super) fn neighbourhoods<T: Real>(self, radius: f64) -> SparseMatrix<T> {
        let mut weights = SparseMatrix::new(self.neurons());
        for i in 0..self.neurons() {
            let all = (0..self.neurons()).map(|k| (k, 1.0 - self.distance(i, k) / radius));
            weights.push_row(all.filter(|&(_, h)| h > 0.0).map(|(k, h)| (k, T::of(h))));
        }
        weights
    }
}
