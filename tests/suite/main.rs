//! Tests of the public API, in one binary so that they link once.

mod bad_input;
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
#[cfg(feature = "formats")]
mod lens;
mod losses;
#[cfg(feature = "formats")]
mod saving;
mod scores;
mod sequences;
mod settings;
mod settling;
mod sparse;
mod support;
mod sweeps;
#[cfg(feature = "formats")]
mod tables;
mod tasks;
mod training;
mod unit_splitting;
mod update_rules;
mod worked_cases;

/// The level is global, so each lower one gets a copy of this process. There the tests run in order of name, and
/// this one sets the level for all the others.
#[test]
fn all_tests_pass_at_the_lower_simd_levels_too() {
    const LEVEL: &str = "RAVINE_SUITE_LEVEL";
    let levels = ravine::SimdLevel::available();
    if let Ok(place) = std::env::var(LEVEL) {
        return levels[place.parse::<usize>().unwrap()].limit();
    }
    for (place, level) in levels.iter().enumerate().skip(1) {
        let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
        let output = copy.env(LEVEL, place.to_string()).arg("--test-threads=1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("tests\ntest all_tests_pass"), "the level was not set first:\n{report}");
        assert!(output.status.success(), "at the {level} level:\n{report}");
    }
}
