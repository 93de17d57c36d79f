//! §3 of the report: the shape of weight space. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("weight_space", experiment::run)
}
