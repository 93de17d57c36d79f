//! §4 of the report: how learning scales with width and depth. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("scaling", experiment::run)
}
