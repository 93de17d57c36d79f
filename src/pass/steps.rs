//! The steps that a plan is made of. `execute` spells each one out.

use std::ops::Range;

use crate::kernel::{Apart, Product};

#[repr(u8)]
pub(super) enum Step {
    Product(Product),
    /// A product whose left factor is these rows and columns of the feed's inputs, or their transpose.
    InputProduct {
        product: Product,
        rows: Range<usize>,
        columns: Range<usize>,
    },
    /// It writes `y`, and reads `x`.
    Activate {
        slots: Apart<1, 1>,
        node: usize,
    },
    Rule(Visit),
    Zero(Apart<1, 0>),
    /// The rarer element-wise steps, each with its layer and tick. They write `out` and `carried`, and read `from` and
    /// `other`.
    Equation {
        equation: Equation,
        slots: Apart<2, 2>,
        node: usize,
        tick: usize,
    },
}

/// What becomes of `out`:
///
/// | Forward | | Backward | |
/// |---|---|---|---|
/// | `Gain` | `G·from` | `GainBack` | Times `G`, whose own gradient needs the sum `from` |
/// | `Trail` | From `other` towards `from` | `TrailBack` | Shared with what is `carried` to the value's own past |
/// | `Multiply` | `from` times the mask `other` | `MultiplyBack` | Times the mask `from` |
pub(super) enum Equation {
    Fill(f64),
    Copy,
    Gain,
    GainBack,
    Trail,
    TrailBack,
    Mask { rate: f64 },
    Multiply,
    MultiplyBack,
    Noise { deviation: f64 },
}

/// What a [`BackwardRule`](super::BackwardRule) is shown.
pub(super) struct Visit {
    pub node: usize,
    pub tick: usize,
    /// It writes the signal and the votes' balance and turnout, and reads `x` and `y`.
    pub slots: Apart<3, 2>,
    pub has_votes: bool,
    /// Whether `y` is what the targets are for.
    pub is_scored: bool,
    /// Whether `y` is `f(x)`.
    pub has_slope: bool,
}
