//! The steps that a plan is made of. `execute` spells each one out.

use std::ops::Range;

use crate::kernel::{Product, Slot};

#[repr(u8)]
pub(super) enum Step {
    Product(Product),
    /// A product whose left factor is these rows and columns of the feed's inputs, or their transpose.
    InputProduct {
        product: Product,
        rows: Range<usize>,
        columns: Range<usize>,
        transposed: bool,
    },
    Activate {
        y: Slot,
        x: Slot,
        node: usize,
    },
    Rule(Visit),
    Zero(Slot),
    /// The rarer element-wise steps, each with its layer and tick. They write `out`, and read `from`.
    Equation {
        equation: Equation,
        out: Slot,
        from: Slot,
        node: usize,
        tick: usize,
    },
}

/// What becomes of `out`:
///
/// | Forward | | Backward | |
/// |---|---|---|---|
/// | `Gain` | `G·from` | `GainBack` | Times `G`, whose own gradient needs the sum `from` |
/// | `Trail` | From `before` towards `from` | `TrailBack` | Shared with what is `carried` to the value's own past |
/// | `Multiply` | `from` times a `Mask` | `MultiplyBack` | Times the mask `from` |
pub(super) enum Equation {
    Fill(f64),
    Copy,
    Gain,
    GainBack,
    Trail { before: Slot },
    TrailBack { carried: Slot },
    Mask { rate: f64 },
    Multiply { by: Slot },
    MultiplyBack,
    Noise { deviation: f64 },
}

/// What a [`BackwardRule`](super::BackwardRule) is shown.
pub(super) struct Visit {
    pub node: usize,
    pub tick: usize,
    pub x: Slot,
    pub y: Slot,
    pub signal: Slot,
    /// The balance and the turnout.
    pub votes: Option<[Slot; 2]>,
    /// Whether `y` is what the targets are for.
    pub is_scored: bool,
    /// Whether `y` is `f(x)`.
    pub has_slope: bool,
}
