//! Stopping by the error on held-out cases.

use ravine::training::Outcome;
use ravine::*;

#[test]
fn early_stopping_restores_the_best_net_and_training_goes_on() -> Result<()> {
    let (training, validation) =
        (Dataset::from_pairs(&[([1.], [1.])])?, Dataset::from_pairs(&[([1.], [0.9])])?);
    let (mut net, mut optimizer): (Network, _) = (Network::layered(&[1, 1], 1)?, Adam::new(0.02)?);
    let mut early = EarlyStopping::new(&validation, SquaredError, 5)?;
    let run = net.train_with(&training, &mut optimizer, Stop::epochs(10_000), &mut early)?;
    assert_eq!(
        (run.outcome(), early.best()),
        (Outcome::Stopped, Some((run.epochs() - 5, net.error(&validation)?)))
    );
    assert_eq!(run.error(), net.error(&training)?, "the error is that of the weights that were put back");
    net.train(&training, &mut optimizer, Stop::epochs(500))?;
    assert!(net.predict(&[1.])?[0] > 0.95);

    // Another net must not be given the first one's weights.
    let mut other = Network::layered(&[1, 3, 1], 1)?;
    other.train_with(&training, &mut Adam::new(1e-6)?, Stop::epochs(2), &mut early)?;
    assert_eq!(other.layers().len(), 3);
    Ok(())
}

#[test]
fn early_stopping_keeps_the_first_weights_if_training_only_harms() -> Result<()> {
    let [training, validation] = [1.0, 0.0].map(|target| Dataset::from_pairs(&[([1.0], [target])]).unwrap());
    let mut net: Network = Network::layered(&[1, 1], 1)?;
    let (before, mut early) = (net.clone(), EarlyStopping::new(&validation, SquaredError, 3)?);
    let run = net.train_with(&training, &mut Adam::new(0.1)?, Stop::never(), &mut early)?;
    assert_eq!((run.epochs(), early.best()), (3, Some((0, before.error(&validation)?))));
    assert_eq!(net.parameters(), before.parameters());
    Ok(())
}
