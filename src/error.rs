//! The crate's one error type.

use std::fmt::{self, Display};

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Unless a variant says otherwise, the failed call has changed nothing.
///
/// There is one rule for when. A call that returns a `Result` checks all that it can know, before it changes anything.
/// A call that does not, such as [`Layer::dropout`](crate::Layer::dropout), only describes, and the call that uses the
/// description checks it.
///
/// `Debug` prints the same sentence as `Display`, so `?` in `main` and `unwrap` show a readable message.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// Two sizes that must agree do not.
    #[error("{what}: expected {expected}, got {actual}")]
    Size { what: String, expected: usize, actual: usize },
    /// There is none of something that is needed.
    #[error("{what}: expected at least 1, got 0")]
    Empty { what: String },
    /// A NaN or an infinity was passed in. Rows and columns count from 0.
    #[error("{what}, row {row}, column {column}: expected a finite number, got {value}")]
    NotFinite { what: String, row: usize, column: usize, value: f64 },
    /// A setting or an index is out of its range.
    #[error("{what}: expected {expected}, got {actual}")]
    Range { what: String, expected: String, actual: f64 },
    /// Something is past one of the crate's stated limits.
    #[error("{what}: expected at most {limit}, got {actual}")]
    TooLarge { what: &'static str, limit: usize, actual: u128 },
    /// No layer has this name.
    #[error("no layer is named {name:?}; the layers are {known:?}")]
    UnknownLayer { name: String, known: Vec<String> },
    /// A layer cannot be built or used as asked.
    #[error("layer {name:?} {problem}")]
    Layer { name: String, problem: &'static str },
    /// A table's column cannot be found or used as asked.
    #[error("column {name:?} {problem}")]
    Column { name: String, problem: String },
    /// A connection cannot be built or used as asked.
    #[error("the connection from {from:?} to {to:?} {problem}")]
    Connection { from: String, to: String, problem: &'static str },
    /// Connections without a delay run in a circle.
    #[error("the layers {layers:?} form a loop; a loop needs an IterativeNet and a connection with a delay")]
    Loop { layers: Vec<String> },
    /// The net stops before an input has reached any output, or before any input has reached an output.
    #[error("layer {input:?} needs {needed} ticks to reach layer {output:?}, got {actual}")]
    TooFewTicks { input: String, output: String, needed: usize, actual: usize },
    /// A model from elsewhere is damaged, or has a part that a net cannot compute.
    #[error("cannot import {what}: it needs {needs}")]
    Import { what: String, needs: String },

    /// Parts that are each valid do not work together.
    #[error("{what} needs {needs}")]
    Unsupported { what: String, needs: &'static str },
    /// The ranks of an MPI job do not have the same net, settings or sweep.
    #[error("ranks 0 and {other} differ in {what}")]
    Ranks { what: String, other: usize },
    /// A file or stream could not be read or written.
    #[error("{what}: {source}")]
    Io { what: String, source: std::io::Error },
    /// A file does not hold what its format says it should.
    #[error("{place}: expected {expected}, got {found}")]
    Format { place: String, expected: String, found: String },
    /// Training could change nothing that matters, however long it went on.
    #[error("training cannot learn: {why}")]
    CannotLearn { why: &'static str },
    /// The error or a weight stopped being finite, or the error grew to a million times both what it was when the net
    /// was first trained and that of answering 0. The net cannot be saved until `set_parameters` or more training has
    /// mended it. [`EarlyStopping`](crate::EarlyStopping) puts its best weights back.
    #[error("training diverged after {updates} updates; lower the step size or scale the data")]
    Diverged { updates: u64 },
    /// An [`Interrupt`](crate::compute::Interrupt) was raised.
    #[error("the work was interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn unsupported(what: impl Display, needs: &'static str) -> Self {
        Self::Unsupported { what: what.to_string(), needs }
    }

    pub(crate) fn range(what: impl Display, expected: impl Display, actual: f64) -> Self {
        Self::Range { what: what.to_string(), expected: expected.to_string(), actual }
    }

    #[cfg(feature = "formats")]
    pub(crate) fn format(place: impl Display, expected: impl Display, found: impl Display) -> Self {
        Self::Format { place: place.to_string(), expected: expected.to_string(), found: found.to_string() }
    }

    #[cfg(any(feature = "formats", feature = "plot"))]
    pub(crate) fn io(what: impl Display, source: std::io::Error) -> Self {
        Self::Io { what: what.to_string(), source }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Checks that two counts agree.
#[inline]
pub(crate) fn same_size(what: impl Display, expected: usize, actual: usize) -> Result<()> {
    if expected == actual { Ok(()) } else { Err(Error::Size { what: what.to_string(), expected, actual }) }
}

/// Checks that a count is not zero.
#[inline]
pub(crate) fn not_empty(what: impl Display, count: usize) -> Result<()> {
    if count > 0 { Ok(()) } else { Err(Error::Empty { what: what.to_string() }) }
}

/// Checks a count against one of the crate's limits.
pub(crate) fn within_limit(what: &'static str, limit: usize, actual: u128) -> Result<()> {
    if actual <= limit as u128 { Ok(()) } else { Err(Error::TooLarge { what, limit, actual }) }
}

/// Checks that an index is below a count.
pub(crate) fn index_below(what: impl Display, count: usize, index: usize) -> Result<()> {
    if index < count {
        return Ok(());
    }
    Err(Error::range(what, format!("less than {count}"), index as f64))
}

/// The ranges that settings have. None holds a NaN or an infinity.
#[derive(Clone, Copy)]
pub(crate) enum Allowed {
    Finite,
    Positive,
    NotNegative,
    ZeroToOne,
    ZeroToBelowOne,
    AboveZeroToOne,
}

impl Allowed {
    /// Returns `value` if it is in the range.
    pub(crate) fn check(self, what: impl Display, value: f64) -> Result<f64> {
        let (holds, expected) = match self {
            Self::Finite => (true, "a finite number"),
            Self::Positive => (value > 0.0, "a finite number above 0"),
            Self::NotNegative => (value >= 0.0, "a finite number, 0 or more"),
            Self::ZeroToOne => ((0.0..=1.0).contains(&value), "a number from 0 to 1"),
            Self::ZeroToBelowOne => ((0.0..1.0).contains(&value), "at least 0 and less than 1"),
            Self::AboveZeroToOne => (value > 0.0 && value <= 1.0, "more than 0 and at most 1"),
        };
        if holds && value.is_finite() {
            return Ok(value);
        }
        Err(Error::range(what, expected, value))
    }
}

/// Checks that a model's names will fit the 100 MB header of a saved file, even if every letter needs an escape.
pub(crate) fn check_names<'a>(what: &'static str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    within_limit(what, 6 << 20, names.map(|name| name.len() as u128 + 32).sum())
}
