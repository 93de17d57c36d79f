//! The Rust half of the playground: it trains a net and draws three figures. `playground.js` calls it.
//!
//! Only numbers cross between the two, so text goes as the address and length of its bytes.

use std::cell::RefCell;

use ravine::plot::{Chart, Panels, cross_sections};
use ravine::rand::SeedableRng;
use ravine::{
    Blueprint, Dataset, GradientDescent, Init, Network, Optimizer, Random, Result, SquaredError, tasks,
};

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Shows an SVG figure in one of the first three places, or plain text in the fourth.
    safe fn show(place: u32, text: *const u8, len: usize);
}

struct Lesson {
    net: Network,
    cases: Dataset,
    optimizer: GradientDescent,
    /// At each epoch.
    errors: Vec<f64>,
}

thread_local! {
    static LESSON: RefCell<Option<Lesson>> = const { RefCell::new(None) };
}

impl Lesson {
    /// The tasks are in the order of the page's list.
    fn new(task: u32, seed: u64) -> Result<Self> {
        let random = &mut Random::seed_from_u64(seed);
        let (sizes, cases) = match task {
            0 => ([10, 10, 10], tasks::random_pairs(20, 10, random)?),
            1 => ([4, 2, 4], tasks::encoder(4)?),
            _ => ([8, 3, 8], tasks::encoder(8)?),
        };
        let net = Network::new(&Blueprint::layered(&sizes).init(Init::Uniform(1.0)), seed)?;
        Ok(Self { errors: vec![net.error(&cases)?], net, cases, optimizer: GradientDescent::new(0.1, 0.0)? })
    }

    fn is_solved(&self) -> bool {
        self.errors[self.errors.len() - 1] < 0.0075 * self.cases.targets().len() as f64
    }

    fn learn(&mut self, epochs: u32, step_size: f64, momentum: f64) -> Result<()> {
        self.optimizer.set_step_size(step_size)?;
        self.optimizer.set_momentum(momentum)?;
        for _ in 0..epochs {
            if !self.is_solved() {
                self.optimizer.step(&mut self.net, self.cases.cases())?;
                self.errors.push(self.net.error(&self.cases)?);
            }
        }
        Ok(())
    }

    fn draw(&self) -> Result<()> {
        let (epoch, every) = (self.errors.len() - 1, self.errors.len().div_ceil(1_000));
        let points =
            self.errors.iter().enumerate().step_by(every).map(|(epoch, &error)| (epoch as f64, error));
        let curve =
            Chart::new("The error so far", "epoch", "error").logarithmic().size(420, 250).line("", points);

        let weights = Panels::new("The weights", "from unit", "to unit")
            .panel("input to hidden", &self.net.weights("input", "hidden")?)
            .panel("hidden to output", &self.net.weights("hidden", "output")?);

        // A copy takes the next step, to show where it leads.
        let mut ahead = self.net.clone();
        self.optimizer.clone().step(&mut ahead, self.cases.cases())?;
        let step: Vec<f64> =
            ahead.parameters().iter().zip(self.net.parameters()).map(|(next, now)| next - now).collect();
        let ravine = cross_sections("The ravine", &self.net, &SquaredError, &self.cases, &step, 1)?;

        (0..)
            .zip([curve.figure()?, weights.hinton()?, ravine])
            .for_each(|(place, figure)| tell(place, figure.svg()));
        let outcome = if self.is_solved() { "Solved at epoch" } else { "Epoch" };
        tell(3, &format!("{outcome} {epoch}, with an error of {:.3}.", self.errors[epoch]));
        Ok(())
    }
}

fn tell(place: u32, text: &str) {
    show(place, text.as_ptr(), text.len());
}

/// Starts afresh.
#[unsafe(no_mangle)]
pub extern "C" fn start(task: u32, seed: u32) {
    LESSON.set(Lesson::new(task, seed.into()).inspect_err(|error| tell(3, &error.to_string())).ok());
}

/// Learns for so many epochs, and draws. Returns whether there is more to learn.
#[unsafe(no_mangle)]
pub extern "C" fn learn(epochs: u32, step_size: f64, momentum: f64) -> bool {
    LESSON.with_borrow_mut(|lesson| {
        lesson.as_mut().is_some_and(|lesson| {
            let result = lesson.learn(epochs, step_size, momentum).and_then(|()| lesson.draw());
            result.inspect_err(|error| tell(3, &error.to_string())).is_ok() && !lesson.is_solved()
        })
    })
}
