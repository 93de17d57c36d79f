//! Training that cannot work is refused, and training that blows up is not kept.

use ravine::*;

use crate::support::{assert_refused, lone};

fn one_case<T: Real>(input: f64, target: f64) -> Dataset<T> {
    Dataset::from_pairs(&[([T::of(input)], [T::of(target)])]).unwrap()
}

#[test]
fn targets_that_a_layer_cannot_reach_are_refused() -> Result<()> {
    let out = || Layer::output("out", 2);
    for (layer, reached, beyond) in [
        (out(), 1.0, 20.0),
        (out().activation(Tanh), -1.0, -1.5),
        (out().activation(Relu), 60.0, -0.5),
        (out().activation(LeakyRelu::new(0.0)?), 60.0, -0.5),
        (out().activation(Softmax), 0.0, 2.0),
    ] {
        // The linear layer beside it takes any target.
        let blueprint = lone(layer).layer(Layer::output("free", 1).activation(Linear)).connect("in", "free");
        let mut net: Network = Network::new(&blueprint.init(Init::Uniform(1.0)), 1)?;
        let data = |target| Dataset::from_pairs(&[([1.0], [0.5, target, -99.0])]);
        let mut train = |data| net.train(&data, &mut Adam::new(0.1)?, Stop::epochs(1));
        assert_refused!(train(data(beyond)?), Error::Range { actual, .. } if actual == beyond, "layer \"out\"");
        train(data(reached)?)?;
        train(data(beyond)?.with_criticalities(&nalgebra::dmatrix![1.0, 0.0, 1.0])?)?;
    }
    let (mut net, optimizer): (Network, _) = (Network::layered(&[1, 8, 1], 1)?, &mut Rprop::new(0.1)?);
    assert_refused!(
        optimizer.step(&mut net, one_case(1.0, 40.0).cases()),
        Error::Range { .. },
        "from 0 to 1"
    );
    assert!(net.error(&one_case(1.0, 40.0))? > 700.0, "the error can still be measured");
    Ok(())
}

#[test]
fn adam_says_that_it_diverged_when_its_squares_overflow() -> Result<()> {
    fn train<T: Real>(data: Dataset<T>) -> Result<Run> {
        let mut net = Network::new(&lone(Layer::output("out", 1).activation(Linear)), 0)?;
        net.train(&data, &mut Adam::new(0.01)?, Stop::epochs(500))
    }
    let stamps = [([1.7e9], [1.7e9]); 20];
    assert_refused!(train::<f32>(Dataset::from_pairs(&stamps)?), Error::Diverged { .. });
    assert_refused!(train::<f32>(one_case(1.0, 1.0).with_weights(&[1e22])?), Error::Diverged { .. });
    assert!(train::<f64>(one_case(1.7e9, 1.7e9))?.error() < 1e-6 * 1.7e9 * 1.7e9);
    Ok(())
}
