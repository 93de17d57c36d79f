//! The training workloads, shared by `cargo bench` and the comparison with other libraries.

use ravine::extend::Loss;
use ravine::nalgebra::DMatrix;
use ravine::rand::{RngExt, SeedableRng};
use ravine::{
    Blueprint, Connection, CrossEntropy, Dataset, GradientDescent, Integration, IterativeNet, Layer, Net,
    Network, Random, Real, Result, SquaredError, Wiring,
};

/// A net of logistic units, and how many cases make one step.
#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub sizes: &'static [usize],
    pub cases: usize,
    /// Above 1, the hidden units are interconnected, as are the outputs, and the gains are learned.
    pub ticks: usize,
}

const fn workload(name: &'static str, sizes: &'static [usize], cases: usize, ticks: usize) -> Workload {
    Workload { name, sizes, cases, ticks }
}

pub const WORKLOADS: [Workload; 9] = [
    workload("assoc", &[10, 10, 10], 20, 1),
    workload("wide", &[10, 100, 10], 20, 1),
    workload("signals", &[54, 24, 2], 25, 1),
    workload("online", &[54, 24, 2], 1, 1),
    workload("settle", &[10, 10, 10], 15, 11),
    workload("reading", &[105, 100, 61], 3000, 1),
    workload("attractor", &[105, 100, 61], 256, 10),
    workload("image", &[784, 128, 10], 64, 1),
    workload("large", &[784, 1024, 1024, 10], 256, 1),
];

/// The attractor of the `reading` example: outputs feed each other and the hidden units, total inputs are
/// integrated with a time step of 0.2, and cross-entropy counts on the last five ticks. The gains are fixed.
pub const CONTINUOUS: Workload = workload("continuous", &[105, 100, 61], 100, 10);

/// Uniform values from 0 to 1.
pub fn uniform<T: Real>(rows: usize, columns: usize, seed: u64) -> DMatrix<T> {
    let mut random = Random::seed_from_u64(seed);
    DMatrix::from_fn(rows, columns, |_, _| T::of(random.random()))
}

impl Workload {
    pub fn net<T: Real>(&self) -> Result<Box<Net<T>>> {
        let blueprint = Blueprint::layered(self.sizes);
        if self.ticks == 1 {
            return Ok(Box::new(Network::new(&blueprint, 1)?));
        }
        let lateral = |layer| Connection::new(layer, layer).wiring(Wiring::Others);
        if self.name == CONTINUOUS.name {
            let [hidden, output] = [Layer::hidden("hidden", 100), Layer::output("output", 61)]
                .map(|layer| layer.integration(Integration::TotalInput));
            let blueprint = Blueprint::chain([Layer::input("input", 105), hidden, output]);
            let mut net = IterativeNet::new(
                &blueprint.connect("output", "hidden").connection(lateral("output")),
                self.ticks,
                1,
            )?;
            net.set_time_step(0.2)?;
            net.set_target_ticks(6..=10)?;
            return Ok(Box::new(net));
        }
        let blueprint = blueprint.connection(lateral("hidden")).connection(lateral("output"));
        Ok(Box::new(IterativeNet::new(&blueprint, self.ticks, 1)?))
    }

    pub fn dataset<T: Real>(&self) -> Result<Dataset<T>> {
        Dataset::new(
            uniform(self.cases, self.sizes[0], 2),
            uniform(self.cases, self.sizes[self.sizes.len() - 1], 3),
        )
    }

    /// Small enough that no workload saturates, given that the gradient is summed over the cases.
    pub fn step_size(&self) -> f64 {
        0.01 / self.cases as f64
    }

    pub fn optimizer<T: Real>(&self) -> Result<GradientDescent<T>> {
        let continuous = self.name == CONTINUOUS.name;
        let loss: &'static dyn Loss<T> = if continuous { &CrossEntropy } else { &SquaredError };
        GradientDescent::new(self.step_size(), 0.9)?.with_loss(loss).with_gain_step(if continuous {
            0.0
        } else {
            self.step_size()
        })
    }
}
