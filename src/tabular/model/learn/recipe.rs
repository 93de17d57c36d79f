//! The settings of the nets, as they follow from a table's size.

/// How long a table model trains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Two small nets, in about an eighth of the usual time.
    Quickest,
    /// Three kinds of net, each on four folds of the rows, or six for a small table and two for a large one.
    #[default]
    Usual,
    /// Twice the folds, the epochs and the units, in about seven times the usual time.
    Thorough,
}

/// The rows and the columns of the table that the recipes' numbers are given for.
const ROWS: f64 = 3000.0;
const COLUMNS: f64 = 20.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Recipe {
    pub name: &'static str,
    /// The share of the encoder's knots that it keeps, with a ramp from each to the next.
    pub knots: f64,
    /// The sizes of a ramp and of a number's own standardised value, where a category's input is 1.
    pub ramp: f32,
    pub line: f32,
    /// The power of a column's relevance that scales its inputs.
    pub focus: f64,
    /// Whether it keeps only the most relevant columns, one for every twelve rows.
    pub screens: bool,
    /// The size of all the inputs together.
    pub scale: f64,
    pub hidden: [usize; 2],
    /// Whether the inputs also reach the outputs directly.
    pub has_skip: bool,
    pub dropout: f64,
    pub step_size: f64,
    /// The first layer's share of the step size.
    pub first_steps: f64,
    pub decay: f64,
    /// The power of the rows by which the decay falls.
    pub decay_falls: f64,
    /// A decay of each column's weights that is stronger the smaller they are, so that idle columns fade.
    pub pruning: f64,
    pub epochs: f64,
    /// The updates in an epoch, as far as blocks of 32 to 256 rows allow.
    pub blocks: usize,
    pub least_updates: usize,
}

/// For sharp steps and little noise.
const FINE: Recipe = Recipe {
    name: "fine",
    knots: 1.0,
    ramp: 1.0,
    line: 0.5,
    focus: 0.4,
    screens: false,
    scale: 0.5,
    hidden: [64, 32],
    has_skip: true,
    dropout: 0.0,
    step_size: 0.015,
    first_steps: 0.5,
    decay: 0.05,
    decay_falls: 0.0,
    pruning: 0.15,
    epochs: 48.0,
    blocks: 32,
    least_updates: 240,
};
/// For a few telling columns among many.
const SPARSE: Recipe = Recipe {
    name: "sparse",
    knots: 0.33,
    ramp: 1.0,
    line: 0.0,
    focus: 0.3,
    screens: true,
    scale: 1.0,
    hidden: [64, 32],
    has_skip: false,
    dropout: 0.1,
    step_size: 0.02,
    first_steps: 0.7,
    decay: 0.15,
    decay_falls: 0.5,
    pruning: 1.2,
    epochs: 24.0,
    blocks: 24,
    least_updates: 120,
};
/// For gentle curves of many columns.
const SMOOTH: Recipe = Recipe {
    name: "smooth",
    knots: 0.14,
    ramp: 0.3,
    line: 1.5,
    focus: 0.15,
    screens: false,
    scale: 1.0,
    hidden: [64, 32],
    has_skip: true,
    dropout: 0.05,
    step_size: 0.02,
    first_steps: 0.7,
    decay: 0.1,
    decay_falls: 0.5,
    pruning: 0.7,
    epochs: 48.0,
    blocks: 24,
    least_updates: 400,
};
const QUICK: Recipe = Recipe {
    name: "quick",
    knots: 1.0,
    line: 1.0,
    hidden: [48, 32],
    has_skip: true,
    dropout: 0.0,
    pruning: 0.7,
    decay: 0.1,
    epochs: 24.0,
    screens: false,
    ..SPARSE
};
/// For a table that has too few rows to hold any out.
pub(super) const TINY: Recipe = Recipe { focus: 0.0, decay: 0.5, decay_falls: 0.0, pruning: 0.0, ..SMOOTH };

/// The rows from which a table counts as large.
#[inline]
fn plenty(columns: usize) -> usize {
    (500_000 / columns.max(1)).clamp(5_000, 50_000)
}

impl Recipe {
    #[inline]
    pub(super) fn block_size(&self, rows: usize) -> usize {
        (rows / self.blocks).clamp(32, 256).min(rows)
    }

    /// A longer table needs fewer epochs, and past [`plenty`] the time grows only as the square root of the rows.
    #[inline]
    pub(super) fn updates(&self, rows: usize, columns: usize) -> usize {
        let (capped, rows_seen) = (rows.min(plenty(columns)) as f64, rows as f64);
        let visits = self.epochs * (ROWS / capped).powf(0.15) * capped * (rows_seen / capped).sqrt();
        ((visits / self.block_size(rows) as f64) as usize).max(self.least_updates)
    }

    #[inline]
    pub(super) fn decay(&self, rows: usize) -> f64 {
        self.decay * (ROWS / rows as f64).powf(self.decay_falls)
    }
}

impl Effort {
    #[inline]
    pub(super) fn recipes(self) -> Vec<Recipe> {
        let doubled = |recipe: Recipe| Recipe {
            hidden: recipe.hidden.map(|units| 2 * units),
            epochs: 2.0 * recipe.epochs,
            ..recipe
        };
        match self {
            Self::Quickest => [QUICK].into(),
            Self::Usual => [FINE, SPARSE, SMOOTH].into(),
            Self::Thorough => [FINE, SPARSE, SMOOTH].map(doubled).into(),
        }
    }

    /// The number of folds, and of those that get a member. A short table cannot spare a quarter of its rows, and a
    /// long one need not.
    #[inline]
    pub(super) fn folds(self, rows: usize, columns: usize) -> (usize, usize) {
        let (folds, members) = match (self, rows) {
            (Self::Quickest, _) => (5, 2),
            (Self::Thorough, ..100_000) => (8, 8),
            (Self::Usual, ..1500) => (6, 6),
            (Self::Usual, _) if rows >= 2 * plenty(columns) => (8, 2),
            _ => (4, 4),
        };
        (folds.max(rows / 10_000), members)
    }

    /// The most pieces between a number's knots.
    #[inline]
    pub(crate) fn pieces(self, rows: usize, columns: usize) -> usize {
        let usual = if self == Self::Quickest { 12.0 } else { 40.0 };
        let pieces =
            usual * (COLUMNS / columns as f64).powf(0.4) * (rows.min(50_000) as f64 / ROWS).powf(0.2);
        (pieces.min(1.5 * usual).min(40.0 * usual / columns as f64).round() as usize).max(2)
    }

    /// The most categories of a column that have an input of their own. The mean targets of the rest cannot tell many
    /// classes apart.
    #[inline]
    pub(crate) fn categories(self, rows: usize, columns: usize, outputs: usize) -> usize {
        let most = match self {
            _ if outputs > 4 => (rows / 5).clamp(64, 512),
            Self::Quickest => 32,
            _ => (rows / 50).clamp(64, 256),
        };
        most.min(4096 / columns.max(1)).max(16)
    }
}
