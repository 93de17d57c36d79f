//! The steps that a plan is made of. `execute` spells each one out.

use crate::kernel::{Apart, Product, RowSum};

/// Steps that go through the ticks together.
pub(super) struct Stage {
    pub pace: Pace,
    pub steps: Vec<Step>,
}

/// Which rows a stage's steps take, each time that they are run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// Whole slots, which hold this tick.
    Once { tick: usize },
    /// One tick, from the first on.
    Forwards,
    /// One tick, from the last back.
    Backwards,
    /// Many ticks.
    Blocks,
    /// As many ticks, from this one on, as have the rows of the ticks before them in the same order.
    Runs { first: usize },
}

pub(super) struct Step {
    pub action: Action,
    /// So many of the last ticks are left out, since they could not reach an output.
    pub idle: usize,
    /// 1 if it takes the rows of the tick after the stage's, and otherwise 0.
    pub ahead: usize,
}

#[repr(u8)]
pub(super) enum Action {
    Product(Product),
    /// A product whose left factor is the feed's inputs from this column on, or their transpose.
    InputProduct {
        product: Product,
        column: usize,
    },
    /// The same where the inputs are this layer's indices.
    Lookup {
        product: Product,
        node: usize,
        /// For a weight's gradient, its link.
        link: Option<usize>,
    },
    /// Copies the inputs from this column on.
    Load {
        out: Apart<1, 0>,
        column: usize,
    },
    /// The layer's [`Cell`](crate::cell::Cell), one way or the other.
    Cell {
        slots: Apart<3, 3>,
        node: usize,
        is_forward: bool,
    },
    /// It writes `y`, and reads `x`.
    Activate {
        slots: Apart<1, 1>,
        node: usize,
    },
    /// All that back-propagation does for a hidden layer. It writes the signal, and reads `x` and `y`.
    Slope {
        slots: Apart<1, 2>,
        node: usize,
    },
    /// All that it does for logistic outputs with the squared error, if they feed nothing. It writes the signal, and
    /// reads `y`.
    Score {
        slots: Apart<1, 1>,
        node: usize,
    },
    /// The report's unit with a gain, in one pass. It writes `y` and `x`, and reads `s`.
    Settle(Apart<2, 1>),
    /// The way back through that. It writes the signal, and reads `y` and `s`.
    SettleBack(Apart<1, 2>),
    Rule(Visit),
    SumRows(RowSum),
    Zero(Apart<1, 0>),
    /// Zeroes the rows that a step with this `idle` and `ahead` leaves out.
    ZeroRest {
        slots: Apart<1, 0>,
        idle: usize,
        ahead: usize,
    },
    /// The rarer element-wise steps, each with its layer. They write `out` and `carried`, and read `from` and `other`.
    Equation {
        equation: Equation,
        slots: Apart<2, 2>,
        node: usize,
    },
}

/// What becomes of `out`:
///
/// | Forward | | Backward | |
/// |---|---|---|---|
/// | `Gain` | `G·from` | `GainBack` | Times `G`, whose own gradient needs the sum `from` |
/// | `Trail` | From `other` towards `from` | `TrailBack` | Shared with what is `carried` to the value's own past |
/// | `Multiply` | `from` times the mask `other` | `MultiplyBack` | Times the mask `from` |
#[derive(Clone, Copy)]
pub(super) enum Equation {
    Fill(f64),
    Copy,
    /// `from` at the first tick, and `other` at the rest.
    CopyByTick,
    Gain,
    GainBack,
    Trail,
    TrailBack,
    Mask {
        rate: f64,
    },
    Multiply,
    MultiplyBack,
    Noise {
        deviation: f64,
    },
}

/// What a [`BackwardRule`](super::BackwardRule) is shown.
pub(super) struct Visit {
    pub node: usize,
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
    /// Whether there is nothing to do without targets.
    pub only_scores: bool,
}
