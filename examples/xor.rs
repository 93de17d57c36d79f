//! The first lesson: a net that learns exclusive or.

use ravine::{Dataset, GradientDescent, Network, Stop};

fn main() -> Result<(), ravine::Error> {
    // Each case is a pair: two inputs, and one target.
    let cases = [([0., 0.], [0.]), ([0., 1.], [1.]), ([1., 0.], [1.]), ([1., 1.], [0.])];
    let data = Dataset::from_pairs(&cases)?;

    // No line parts the ones from the zeros, so the net needs hidden units. The seed decides its first weights.
    let mut net: Network = Network::layered(&[2, 4, 1], 7)?;

    // An epoch moves each weight against the error's gradient, by a step of 0.5 and with a momentum of 0.9.
    let mut optimizer = GradientDescent::new(0.5, 0.9)?;
    let run = net.train(&data, &mut optimizer, Stop::error_below(0.01).or_epochs(2_000))?;
    println!("{:?} after {} epochs, with an error of {:.4}", run.outcome(), run.epochs(), run.error());

    for (input, [target]) in cases {
        println!("{input:?} gives {:.2}, for a target of {target}", net.predict(&input)?[0]);
    }
    Ok(())
}
