//! Reruns every experiment of Plaut, Nowlan and Hinton (1986), and writes a page of figures and results.

#[path = "../desired_states/experiment.rs"]
mod desired_states;
#[path = "../gain/experiment.rs"]
mod gain;
#[path = "../interactions/experiment.rs"]
mod interactions;
#[path = "../lab/mod.rs"]
pub mod lab;
#[path = "../noisy_signals/experiment.rs"]
mod noisy_signals;
#[path = "../procedure/experiment.rs"]
mod procedure;
#[path = "../scaling/experiment.rs"]
mod scaling;
#[path = "../sparse_codes/experiment.rs"]
mod sparse_codes;
#[path = "../weight_space/experiment.rs"]
mod weight_space;

use std::io::{IsTerminal, stderr};

use clap::Parser;
use lab::{Experiment, Lab, Options};

const EXPERIMENTS: [(&str, Experiment); 8] = [
    ("the procedure", procedure::run),
    ("noisy signals", noisy_signals::run),
    ("weight space", weight_space::run),
    ("width and depth", scaling::run),
    ("interactions", interactions::run),
    ("desired states", desired_states::run),
    ("gain", gain::run),
    ("sparse codes", sparse_codes::run),
];

fn main() -> lab::Exit {
    let Options { seed, out, photographs } = Options::parse();
    let (lab, mut sections) = (Lab { seed, photographs }, Vec::new());
    for (number, (name, experiment)) in (1..).zip(EXPERIMENTS) {
        if stderr().is_terminal() {
            eprintln!("{number} of {}: {name}", EXPERIMENTS.len());
        }
        sections.push(experiment(&lab)?);
    }
    lab::print(&sections, |finding| !finding.report.is_empty());
    lab::write(&sections, seed, &out.unwrap_or_else(|| "target/report".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One test per section: all of its bands hold on the default seed.
    macro_rules! bands_hold {
        ($($section:ident)*) => {$(
            #[test]
            fn $section() -> ravine::Result<()> {
                let findings = super::$section::run(&Lab { seed: 1, photographs: Vec::new() })?.findings;
                let failed: Vec<_> = findings.iter().filter(|f| f.holds() == Some(false)).map(|f| (&f.quantity, f.measured)).collect();
                assert!(failed.is_empty(), "{failed:?}");
                assert!(findings.iter().any(|finding| finding.holds().is_some()));
                Ok(())
            }
        )*};
    }

    bands_hold!(procedure noisy_signals weight_space scaling interactions desired_states gain sparse_codes);
}
