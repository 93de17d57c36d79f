//! Tests of the public API, in one binary so that they link once.

mod bad_input;
mod equivalences;
mod extension;
#[cfg(feature = "formats")]
mod formats;
mod gradients;
#[cfg(feature = "formats")]
mod lens;
mod modelling;
mod modern;
#[cfg(feature = "formats")]
mod saving;
mod sparse;
mod studies;
mod support;
#[cfg(feature = "formats")]
mod tables;
mod training;
mod worked_cases;
