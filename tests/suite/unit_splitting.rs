//! Splitting units.

use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset};

#[test]
fn a_net_split_in_mid_run_goes_on_as_the_whole_one_does() -> Result<()> {
    let skip = Connection::new("hidden1", "output").wiring(Wiring::Random(0.5));
    let mut net = Network::new(&Blueprint::layered(&[3, 4, 5, 2]).connection(skip), 1)?;
    let (data, mut optimizer) =
        (random_dataset::<f64>(6, 3, 2), GradientDescent::new(0.3, 0.9)?.with_decay(0.001)?);
    net.train(&data, &mut optimizer, Stop::epochs(10))?;
    let (mut split, mut split_optimizer) = optimizer.split_units(&net, "hidden1", 3)?;
    net.train(&data, &mut optimizer, Stop::epochs(50))?;
    split.train(&data, &mut split_optimizer, Stop::epochs(50))?;
    assert_close(split.predict_dataset(&data)?.as_slice(), net.predict_dataset(&data)?.as_slice(), 1e-12);
    assert_refused!(net.split_units("output", 2), Error::Layer { .. }, "not hidden");
    assert_refused!(net.split_units("hidden1", usize::MAX), Error::TooLarge { .. });
    Ok(())
}

#[test]
fn a_split_that_would_not_be_exact_is_refused() -> Result<()> {
    let (net, plain): (Network, _) = (Network::layered(&[2, 3, 1], 1)?, GradientDescent::new(0.1, 0.9)?);
    for optimizer in [plain.clone().with_clipping(1.0)?, plain.clone().with_bounds(-1.0, 1.0)?] {
        assert_refused!(
            optimizer.split_units(&net, "hidden", 2),
            Error::Unsupported { .. },
            "clipping, bounds"
        );
    }
    let layers = [Layer::input("in", 2), Layer::hidden("mid", 3).dropout(0.5), Layer::output("out", 1)];
    assert_refused!(
        plain.split_units(&Network::new(&Blueprint::chain(layers), 1)?, "mid", 2),
        Error::Unsupported { .. },
        "dropout"
    );
    Ok(())
}
