//! Tests of the public API, in one binary so that they link once.

mod bad_input;
#[cfg(feature = "formats")]
mod columns;
mod composing;
mod criteria;
#[cfg(feature = "formats")]
mod csv;
mod damage;
mod dropout;
mod early_stopping;
mod equivalences;
mod extension;
#[cfg(feature = "plot")]
mod figures;
#[cfg(feature = "formats")]
mod formats;
mod futile_training;
mod gradients;
mod kernels;
mod layer_kinds;
#[cfg(feature = "formats")]
mod lens;
#[cfg(feature = "formats")]
mod lens_models;
#[cfg(feature = "formats")]
mod lens_runs;
mod losses;
mod many_nets;
#[cfg(feature = "onnx")]
mod onnx_import;
mod recurrent;
mod rust_source;
#[cfg(feature = "formats")]
mod saving;
mod scores;
mod sequences;
mod settings;
mod settling;
mod simd_levels;
mod sparse;
mod support;
mod sweeps;
#[cfg(feature = "formats")]
mod table_learning;
#[cfg(feature = "formats")]
mod tables;
mod tasks;
mod training;
mod unit_splitting;
mod update_rules;
mod worked_cases;
