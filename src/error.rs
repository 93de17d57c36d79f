//! The crate's one error type.

use std::fmt;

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
pub enum Error {
    /// Two sizes that must agree do not.
    #[error("{what}: expected {expected}, got {actual}")]
    Size {
        /// What was counted.
        what: String,
        /// The count that fits.
        expected: usize,
        /// The count that came.
        actual: usize,
    },
    /// There is none of something that is needed.
    #[error("{what}: expected at least 1, got 0")]
    Empty {
        /// What was counted.
        what: String,
    },
    /// A NaN or an infinity was passed in. Rows and columns count from 0.
    #[error("{what}, row {row}, column {column}: expected a finite number, got {value}")]
    NotFinite {
        /// The table that holds the value.
        what: String,
        /// Its row.
        row: usize,
        /// Its column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A setting or an index is out of its range.
    #[error("{what}: expected {expected}, got {actual}")]
    Range {
        /// The setting.
        what: String,
        /// Its range.
        expected: String,
        /// The value that came.
        actual: f64,
    },
    /// Something is past one of the crate's stated limits.
    #[error("{what}: expected at most {limit}, got {actual}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The limit.
        limit: usize,
        /// The count that came.
        actual: u128,
    },
    /// No layer has this name.
    #[error("no layer is named {name:?}; the layers are {known:?}")]
    UnknownLayer {
        /// The name that came.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// A layer cannot be built or used as asked.
    #[error("layer {name:?} {problem}")]
    Layer {
        /// The layer.
        name: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A table's column cannot be found or used as asked.
    #[error("column {name:?} {problem}")]
    Column {
        /// The column.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A connection cannot be built or used as asked.
    #[error("the connection from {from:?} to {to:?} {problem}")]
    Connection {
        /// The sending layer.
        from: String,
        /// The receiving layer.
        to: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// Connections without a delay run in a circle.
    #[error("the layers {layers:?} form a loop; a loop needs an IterativeNet and a connection with a delay")]
    Loop {
        /// The layers on the loop, in order.
        layers: Vec<String>,
    },
    /// The net stops before an input has reached any output, or before any input has reached an output.
    #[error("layer {input:?} needs {needed} ticks to reach layer {output:?}, got {actual}")]
    TooFewTicks {
        /// The input layer.
        input: String,
        /// The output layer.
        output: String,
        /// The first tick at which the output can respond.
        needed: usize,
        /// The number of ticks that came.
        actual: usize,
    },
    /// Parts that are each valid do not work together.
    #[error("{what} needs {needs}")]
    Unsupported {
        /// What was tried.
        what: String,
        /// What it needs.
        needs: &'static str,
    },
    /// The ranks of an MPI job do not have the same net, settings or sweep.
    #[error("ranks 0 and {other} differ in {what}")]
    Ranks {
        /// What was compared.
        what: String,
        /// The first rank that differs from rank 0.
        other: usize,
    },
    /// A file or stream could not be read or written.
    #[error("{what}: {source}")]
    Io {
        /// The path, or what was being read.
        what: String,
        /// The system's error.
        source: std::io::Error,
    },
    /// A file does not hold what its format says it should.
    #[error("{place}: expected {expected}, got {found}")]
    Format {
        /// The file, and where in it.
        place: String,
        /// What would have been right.
        expected: String,
        /// What is there.
        found: String,
    },
    /// Training could change nothing that matters, however long it went on.
    #[error("training cannot learn: {why}")]
    CannotLearn {
        /// The cause, and what to do about it.
        why: &'static str,
    },
    /// The error or a weight stopped being finite, or the error grew a millionfold. The net's weights are then of no
    /// use, and it cannot be saved until `set_parameters` or more training replaces them. [`EarlyStopping`](crate::EarlyStopping)
    /// puts its best ones back.
    #[error("training diverged after {updates} updates; lower the step size or scale the data")]
    Diverged {
        /// The updates that the optimizer had made.
        updates: u64,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Checks that two counts agree.
#[inline]
pub(crate) fn same_size(what: impl fmt::Display, expected: usize, actual: usize) -> Result<()> {
    if expected == actual { Ok(()) } else { Err(Error::Size { what: what.to_string(), expected, actual }) }
}

/// Checks that a count is not zero.
#[inline]
pub(crate) fn not_empty(what: impl fmt::Display, count: usize) -> Result<()> {
    if count > 0 { Ok(()) } else { Err(Error::Empty { what: what.to_string() }) }
}

/// Checks a count against one of the crate's limits.
pub(crate) fn within_limit(what: &'static str, limit: usize, actual: u128) -> Result<()> {
    if actual <= limit as u128 { Ok(()) } else { Err(Error::TooLarge { what, limit, actual }) }
}

/// Checks that an index is below a count.
pub(crate) fn index_below(what: impl fmt::Display, count: usize, index: usize) -> Result<()> {
    if index < count {
        return Ok(());
    }
    Err(Error::Range { what: what.to_string(), expected: format!("less than {count}"), actual: index as f64 })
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
    pub(crate) fn check(self, what: impl fmt::Display, value: f64) -> Result<f64> {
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
        Err(Error::Range { what: what.to_string(), expected: expected.into(), actual: value })
    }
}

/// Checks that a model's names will fit the 100 MB header of a saved file, even if every letter needs an escape.
pub(crate) fn check_names<'a>(what: &'static str, names: impl Iterator<Item = &'a String>) -> Result<()> {
    within_limit(what, 6 << 20, names.map(|name| name.len() as u128 + 32).sum())
}
