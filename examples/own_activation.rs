//! An activation of your own: write it, check its derivative, and train with it.

use ravine::analysis::check_gradient;
use ravine::extend::{Activation, View, ViewMut};
use ravine::{Adam, Blueprint, Layer, Network, Real, SquaredError, Stop, lanewise, tasks};

/// `y = x / (1 + |x|)`.
struct Softsign;

impl<T: Real> Activation<T> for Softsign {
    // A view has a row for each case and a column for each unit. `lanewise!` runs a formula over all of them.
    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        lanewise!(write = [y], read = [x], { y = x / (1.0 + x.abs()) });
    }

    // The signal arrives as ∂E/∂y, and leaves as ∂E/∂x.
    fn backward(&self, _x: View<T>, y: View<T>, mut signal: ViewMut<T>) {
        lanewise!(write = [signal], read = [y], { signal *= (1.0 - y.abs()) * (1.0 - y.abs()) });
    }

    fn range(&self) -> (f64, f64) {
        (-1.0, 1.0)
    }

    fn name(&self) -> String {
        "softsign".into()
    }
}

fn main() -> Result<(), ravine::Error> {
    let hidden = Layer::hidden("code", 3).activation(Softsign);
    let blueprint = Blueprint::chain([Layer::input("in", 8), hidden, Layer::output("out", 8)]);
    let (mut net, data): (Network, _) = (Network::new(&blueprint, 1)?, tasks::encoder(8)?);

    let check = check_gradient(&net, &SquaredError, &data)?;
    assert!(check.passed(), "{check}");

    let run = net.train(&data, &mut Adam::new(0.05)?, Stop::error_below(0.1).or_epochs(5_000))?;
    println!("{:?} after {} epochs", run.outcome(), run.epochs());
    Ok(())
}
