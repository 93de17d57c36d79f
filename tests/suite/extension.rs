//! An activation, a loss, a backward rule and an update rule, all from outside the crate.

use ravine::analysis::check_gradient;
use ravine::extend::{
    Activation, BackPropagation, BackwardRule, BackwardStep, Loss, Outputs, Targets, Update, UpdateRule,
    View, ViewMut,
};
use ravine::training::Learner;
use ravine::*;

use crate::support::{assert_refused, random_dataset, xor};

/// Written with plain slices. `slope` is the derivative that it claims.
pub struct Sine {
    pub slope: fn(f64) -> f64,
}

impl<T: Real> Activation<T> for Sine {
    fn name(&self) -> String {
        "sine".into()
    }

    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        assert_eq!(x.columns(), 5, "no padding is shown");
        for row in 0..x.rows() {
            y.row_mut(row).iter_mut().zip(x.row(row)).for_each(|(y, x)| *y = x.sin());
        }
    }

    fn backward(&self, x: View<T>, _: View<T>, mut signal: ViewMut<T>) {
        for row in 0..x.rows() {
            signal
                .row_mut(row)
                .iter_mut()
                .zip(x.row(row))
                .for_each(|(s, x)| *s *= T::of((self.slope)(x.as_f64())));
        }
    }
}

struct PseudoHuber;

impl<T: Real> Loss<T> for PseudoHuber {
    fn evaluate(&self, outputs: Outputs<T>, targets: Targets<T>, mut gradient: ViewMut<T>) -> f64 {
        let (y, d, c) = (outputs.states, targets.values, targets.criticalities);
        lanewise!(write = [gradient], read = [y, d, c], {
            let root = (1.0 + (y - d) * (y - d)).sqrt();
            gradient += c * (y - d) / root;
            c * (root - 1.0)
        })
    }
}

/// Leaves out the slope of the output units.
struct NoOutputSlope;

impl<T: Real> BackwardRule<T> for NoOutputSlope {
    fn step(&self, step: &mut BackwardStep<T>) -> f64 {
        step.apply_slope();
        step.add_loss(&PseudoHuber)
    }
}

struct AdaGrad;

impl<T: Real> UpdateRule<T> for AdaGrad {
    fn update(&self, Update { mut weights, gradient, steps, memory: [mut squares, ..], .. }: Update<T>) {
        lanewise!(write = [weights, squares], read = [gradient, steps], {
            squares += gradient * gradient;
            weights -= steps * gradient / (squares.sqrt() + 1e-8);
        });
    }

    fn memory(&self) -> usize {
        1
    }
}

pub fn sine_net(slope: fn(f64) -> f64) -> Result<Network> {
    let hidden = Layer::hidden("hidden", 5).activation(Sine { slope });
    Network::new(&Blueprint::chain([Layer::input("in", 2), hidden, Layer::output("out", 1)]), 1)
}

#[test]
fn the_checker_passes_a_right_derivative_and_names_a_wrong_one() -> Result<()> {
    let data = random_dataset(4, 2, 1);
    assert!(check_gradient(&sine_net(f64::cos)?, &PseudoHuber, &data)?.passed());
    let check = check_gradient(&sine_net(|x| 1.001 * x.cos())?, &PseudoHuber, &data)?;
    assert!(!check.passed() && check.parameter.contains("hidden["), "{check}");
    Ok(())
}

#[test]
fn any_backward_rule_combines_with_any_update_rule() -> Result<()> {
    let optimizers: [Box<dyn Optimizer>; 4] = [
        Box::new(Learner::from_rules(NoOutputSlope, AdaGrad, 0.5)?),
        Box::new(GradientDescent::new(0.2, 0.5)?.with_backward_rule(NoOutputSlope)),
        Box::new(Learner::from_rules(BackPropagation(SquaredError), AdaGrad, 0.5)?),
        Box::new(GradientDescent::new(0.5, 0.5)?.with_loss(PseudoHuber)),
    ];
    for mut optimizer in optimizers {
        let mut net = sine_net(f64::cos)?;
        net.train(&xor(), &mut optimizer, Stop::epochs(1_000))?;
        assert!(net.error(&xor())? < 0.01);
    }
    Ok(())
}

#[test]
fn no_update_rule_revives_a_cut_weight_or_breaks_symmetry() -> Result<()> {
    /// Adds a different amount to every stored value.
    struct Scribble;

    impl UpdateRule<f64> for Scribble {
        fn update(&self, mut update: Update<f64>) {
            for row in 0..update.weights.rows() {
                (1..)
                    .zip(update.weights.row_mut(row))
                    .for_each(|(column, w)| *w += 1e-3 * (row * 17 + column) as f64);
            }
        }
    }

    let blueprint = Blueprint::new([Layer::input("in", 2), Layer::hidden("a", 4), Layer::output("b", 6)])
        .connect("in", "a")
        .connection(Connection::new("a", "b").wiring(Wiring::Groups(2)).symmetric())
        .connection(Connection::new("b", "b").wiring(Wiring::Others).symmetric());
    let (mut net, data) = (IterativeNet::new(&blueprint, 3, 1)?, random_dataset(3, 2, 6));
    net.train(
        &data,
        &mut Learner::from_rules(BackPropagation(SquaredError), Scribble, 1.0)?,
        Stop::epochs(3),
    )?;
    let (up, within) = (net.weights("a", "b")?, net.weights("b", "b")?);
    assert_eq!((up.transpose(), within.transpose()), (net.weights("b", "a")?.into(), within.into()));
    assert_eq!(
        (up.iter().filter(|w| **w != 0.0).count(), within.iter().filter(|w| **w != 0.0).count()),
        (12, 30)
    );
    assert_eq!(net.parameter_count(), 8 + 12 + 15 + 10);
    assert!(check_gradient(&net, &SquaredError, &data)?.passed());
    Ok(())
}

#[test]
fn your_own_activation_cannot_pass_for_a_built_in_one() {
    struct DoubleTanh;

    impl<T: Real> Activation<T> for DoubleTanh {
        fn name(&self) -> String {
            "tanh".into()
        }

        fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
            lanewise!(write = [y], read = [x], { y = 2.0 * x.tanh() });
        }

        fn backward(&self, _: View<T>, y: View<T>, mut signal: ViewMut<T>) {
            lanewise!(write = [signal], read = [y], { signal *= 2.0 - 0.5 * y * y });
        }
    }

    let blueprint = Blueprint::chain([Layer::input("in", 1), Layer::output("out", 1).activation(DoubleTanh)]);
    assert_refused!(Network::<f32>::new(&blueprint, 0), Error::Layer { .. }, "\"out\"", "built-in");
}

#[cfg(feature = "formats")]
#[test]
fn a_checkpoint_tells_rules_of_your_own_apart() -> Result<()> {
    struct Idle;

    impl UpdateRule<f64> for Idle {
        fn update(&self, _: Update<f64>) {}
    }

    let net: Network = Network::layered(&[2, 1], 1)?;
    let ours = || Learner::from_rules(NoOutputSlope, AdaGrad, 0.5);
    let saved = ours()?.checkpoint_bytes(&net)?;
    ours()?.resume_from_bytes(&net, &saved)?;
    let other_update = Learner::from_rules(NoOutputSlope, Idle, 0.5)?.resume_from_bytes(&net, &saved);
    assert_refused!(other_update, Error::Format { .. }, "Idle", "AdaGrad");
    let other_loss =
        Learner::from_rules(BackPropagation(PseudoHuber), AdaGrad, 0.5)?.resume_from_bytes(&net, &saved);
    assert_refused!(other_loss, Error::Format { .. }, "PseudoHuber", "NoOutputSlope");
    Ok(())
}
