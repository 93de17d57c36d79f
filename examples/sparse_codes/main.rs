//! Lappalainen's (1996) sparse-coding network. The experiments are in `experiment.rs` and `patches.rs`.

mod experiment;
#[path = "../lab/mod.rs"]
pub mod lab;

fn main() -> lab::Exit {
    lab::run_alone("sparse_codes", experiment::run)
}
