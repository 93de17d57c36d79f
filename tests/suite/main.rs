//! Tests of the public API, in one binary so that they link once.

mod bad_input;
mod equivalences;
mod extension;
#[cfg(feature = "formats")]
mod formats;
mod gradients;
mod sparse;
mod studies;
mod support;
mod training;
mod worked_cases;
