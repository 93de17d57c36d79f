//! §2 of the report: learning to discriminate noisy signals. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("noisy_signals", experiment::run)
}
