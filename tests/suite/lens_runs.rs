//! Nineteen runs of Lens 2.63. Each test net is built from the script that Lens was given.

use std::path::PathBuf;

use ravine::lens::{Lens, LensExamples, LensWeights, Settings};
use ravine::*;
use serde_json::{Value, json};

use crate::support::assert_close;

const PLAIN: [&str; 15] = [
    "plain_steepest",
    "plain_momentum",
    "plain_bounded",
    "plain_delta_bar_delta",
    "decay",
    "decay_delta_bar_delta",
    "frequencies",
    "frozen_biases",
    "online",
    "radii",
    "squared_error",
    "wiring",
    "elman",
    "elman_online",
    "through_time",
];
const CONTINUOUS: [&str; 4] = ["continuous_input", "continuous_output", "time_limit", "criterion"];

pub struct Recorded {
    pub folder: PathBuf,
    pub lens: Lens,
    pub examples: LensExamples,
    pub updates: usize,
}

/// Takes the commands that the scripts have. It gives Lens's words to serde, and knows no conventions itself.
pub fn recorded(name: &str) -> Result<Recorded> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/lens").join(name);
    let (mut lens, mut settings, mut file, mut updates) =
        (Lens::new(Settings::default()), json!({}), PathBuf::new(), 0);
    let number = |word: &str| word.parse::<Value>().unwrap();
    for line in std::fs::read_to_string(folder.join("run.tcl")).unwrap().lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["addNet", _, ref options @ ..] => {
                for option in options.chunks(2) {
                    match *option {
                        ["-i", intervals] => settings["intervals"] = number(intervals),
                        ["-t", ticks] => settings["ticks"] = number(ticks),
                        _ => settings["net_type"] = json!(option[0]),
                    }
                }
            }
            ["addGroup", name, size, ref types @ ..] => {
                lens = lens.add_group(
                    name,
                    size.parse().unwrap(),
                    &serde_json::from_value::<Vec<_>>(json!(types)).unwrap(),
                );
            }
            ["connectGroups", "{in", "ctx}", to, next] => {
                lens = lens.connect_groups(&["in", to]).connect_groups(&["ctx", to, next])
            }
            ["connectGroups", from, to, "-p", "ONE_TO_ONE", "-m", "2", "-r", "0"] => {
                let init = Init::Around { mean: 2.0, range: 0.0 };
                lens = lens.connection(Connection::new(from, to).wiring(Wiring::OneToOne).init(init));
            }
            ["connectGroups", ref groups @ ..] => lens = lens.connect_groups(groups),
            ["elmanConnect", source, context] => lens = lens.elman_connect(source, context),
            ["freezeWeights", "-g", to, "-t", from] => {
                lens = lens.connection(Connection::new(from, to).frozen())
            }
            ["loadExamples", path, ..] => file = folder.join(path),
            ["setObj", "reportInterval", _] => {}
            ["setObj", "pseudoExampleFreq", on] => settings["pseudo_example_freq"] = json!(on == "1"),
            ["setObj", name, value] => {
                let snake = |letter: char| {
                    format!("{}{}", if letter.is_uppercase() { "_" } else { "" }, letter.to_lowercase())
                };
                settings[name.chars().map(snake).collect::<String>()] = number(value);
            }
            ["train", count, "-a", algorithm] => {
                (updates, settings["algorithm"]) = (count.parse().unwrap(), json!(algorithm))
            }
            _ => {}
        }
    }
    lens.settings = serde_json::from_value(settings).unwrap();
    Ok(Recorded { folder, lens, examples: LensExamples::open(file)?, updates })
}

impl Recorded {
    pub fn weights(&self, name: &str) -> Result<LensWeights> {
        LensWeights::open(self.folder.join(name).with_extension("wt"))
    }

    pub fn net<T: Real>(&self, weights: &str) -> Result<Box<Net<T>>> {
        let mut net: Box<Net<T>> = if self.lens.runs_in_time() {
            Box::new(self.lens.iterative_net()?)
        } else {
            Box::new(self.lens.network()?)
        };
        self.weights(weights)?.load_into(&mut net).map(|()| net)
    }

    /// From `before`, how far our weights end from Lens's, and how far they moved. Both are shares of how far Lens's moved.
    fn parting<T: Real>(&self, updates: usize) -> Result<(f64, f64)> {
        let (mut net, mut optimizer) = (self.net::<T>("before")?, self.lens.optimizer()?);
        self.lens.train(&mut net, &self.lens.cases(&self.examples)?, &mut optimizer, updates)?;
        let [before, after, ours] =
            [self.weights("before")?, self.weights("after")?, LensWeights::of(&net, None)?]
                .map(|own| nalgebra::DVector::from_vec(own.weights()).cast::<f64>());
        let change = (&after - &before).norm();
        Ok(((&ours - after).norm() / change, (ours - before).norm() / change))
    }
}

fn agrees<T: Real>(name: &str) -> Result<()> {
    let run = recorded(name)?;
    let printed = std::fs::read_to_string(run.folder.join("printed.txt")).unwrap();
    for (when, file) in [("before", "before"), ("after", "after"), ("after", "after-text")] {
        let responses = run.lens.test(&*run.net::<T>(file)?, &run.lens.cases(&run.examples)?)?;
        let numbers = |line: &str| line.split(' ').filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
        let mut lines: Vec<_> = printed.lines().filter(|line| line.starts_with(when)).map(numbers).collect();
        let error = lines.pop().unwrap()[0];
        assert!(
            (responses.error() - error).abs() < 1e-4 * error,
            "{name} {file}: {} for {error}",
            responses.error()
        );
        assert_eq!(lines.len(), responses.each().len());
        for (line, response) in lines.iter().zip(responses.each()) {
            // Lens counts a continuous net's tick 0.
            assert_eq!(
                (response.ticks + usize::from(CONTINUOUS.contains(&name))) as f64,
                line[1],
                "{name} {file}"
            );
            assert_close(&Vec::from_iter(response.outputs.iter().map(|y| y.as_f64())), &line[2..], 1e-4);
        }
    }
    Ok(())
}

#[test]
fn the_outputs_error_and_ticks_are_lens_s() -> Result<()> {
    PLAIN.iter().chain(&CONTINUOUS).try_for_each(|name| agrees::<f32>(name).and(agrees::<f64>(name)))
}

#[test]
fn training_ends_at_lens_s_weights() -> Result<()> {
    for name in PLAIN {
        let run = recorded(name)?;
        for (gap, _) in [run.parting::<f32>(run.updates)?, run.parting::<f64>(run.updates)?] {
            println!("{name}: {gap:.1e}");
            assert!(gap < 1e-3, "{name}: {gap}");
        }
    }
    Ok(())
}

#[test]
fn in_continuous_time_the_gradient_is_exact_and_has_lens_s_scale() -> Result<()> {
    for name in CONTINUOUS {
        let run = recorded(name)?;
        let (net, cases) = (run.net::<f64>("after")?, run.lens.cases(&run.examples)?);
        let as_they_last = run.lens.test(&net, &cases)?;
        assert!(analysis::check_gradient(&net, &run.lens.loss()?, as_they_last.cases())?.passed(), "{name}");
        let (gap, moved) = run.parting::<f32>(run.updates)?;
        println!("{name}: the gap is {gap:.3} of Lens's change, and our change {moved:.3} of it");
        assert!(gap < 0.3 && (0.9..1.1).contains(&moved), "{name}: {gap} {moved}");
    }
    Ok(())
}
