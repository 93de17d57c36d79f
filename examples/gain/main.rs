//! §7 of the report: varying the gain in iterative nets. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("gain", experiment::run)
}
