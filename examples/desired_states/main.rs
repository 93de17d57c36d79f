//! §6 of the report: back-propagating desired states. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("desired_states", experiment::run)
}
