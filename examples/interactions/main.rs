//! §5 of the report: interactions between weights. The experiment is in `experiment.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("interactions", experiment::run)
}
