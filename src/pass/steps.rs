//! The steps that a plan is made of. `execute` spells each one out.

use crate::kernel::{Apart, Product};

#[repr(u8)]
pub(super) enum Step {
    Product(Product),
    /// A product whose left factor is the feed's inputs from this row and column on, or their transpose.
    InputProduct {
        product: Product,
        corner: (usize, usize),
    },
    /// It writes `y`, and reads `x`.
    Activate {
        slots: Apart<1, 1>,
        node: usize,
    },
    Rule(Visit),
    SumRows {
        slots: Apart<1, 1>,
        adds: bool,
    },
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
    /// It writes the signal, and reads `x` and `y`.
    pub slots: Apart<1, 2>,
    /// The same, with the votes' balance and turnout to write as well.
    pub with_votes: Option<Box<Apart<3, 2>>>,
    /// Whether anything can have been sent back to it.
    pub receives: bool,
    /// Whether `y` is what the targets are for.
    pub is_scored: bool,
    /// Whether `y` is `f(x)`.
    pub has_slope: bool,
}
