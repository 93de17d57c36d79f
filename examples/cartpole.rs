//! An actor-critic that learns to balance a pole on a cart (Barto, Sutton and Anderson, 1983).
//!
//! One net has two outputs, each with its own loss. The *actor* gives the odds of pushing left or right, and the *critic*
//! guesses how well things will go from here. Where they go better than it guessed, the push is made likelier.

use clap::Parser;
use ravine::rand::{RngExt, SeedableRng};
use ravine::training::Schedule;
use ravine::{
    Adam, Blueprint, Dataset, Huber, Layer, Linear, Losses, Network, Optimizer, Random, Relu, Result,
    Softmax, SuppliedGradient,
};

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

const ROUNDS: u64 = 600;
const MOST_STEPS: usize = 500;
/// How much a step's reward counts beside that of the step before.
const DISCOUNT: f64 = 0.99;
/// How far a surprise is blamed on earlier pushes, beyond that.
const TRACE: f64 = 0.98;

/// The cart's place and speed, and the pole's angle and spin.
type Cart = [f64; 4];

/// A fiftieth of a second of physics, with the usual constants. It gives `None` if the pole falls or the track ends.
fn push([place, speed, angle, spin]: Cart, to_the_right: bool) -> Option<Cart> {
    let (mass, pole_mass, half_length, dt) = (1.1, 0.1, 0.5, 0.02);
    let ((sin, cos), force) = (angle.sin_cos(), if to_the_right { 10.0 } else { -10.0 });
    let shove = (force + pole_mass * half_length * spin * spin * sin) / mass;
    let twist = (9.8 * sin - cos * shove) / (half_length * (4.0 / 3.0 - pole_mass * cos * cos / mass));
    let pull = shove - pole_mass * half_length * twist * cos / mass;
    let next = [place + dt * speed, speed + dt * pull, angle + dt * spin, spin + dt * twist];
    (next[0].abs() < 2.4 && next[2].abs() < 12_f64.to_radians()).then_some(next)
}

/// The net's inputs. The angle is small, so it is scaled to match the rest.
fn seen([place, speed, angle, spin]: Cart) -> Cart {
    [place, speed, 10.0 * angle, spin]
}

/// Plays once. Returns a case for each step: the cart, then the slopes for the actor and the target for the critic.
fn episode(net: &Network, random: &mut Random) -> Result<Vec<(Cart, [f64; 3])>> {
    let (mut cart, mut steps) = (Some([(); 4].map(|()| random.random_range(-0.05..0.05))), Vec::new());
    while let Some(now) = cart.filter(|_| steps.len() < MOST_STEPS) {
        let outputs = net.predict(&seen(now))?;
        let action = usize::from(random.random::<f64>() < outputs[1]);
        steps.push((now, action, outputs[action], outputs[2]));
        cart = push(now, action == 1);
    }

    // The only reward is −1 for a fall. If time ran out first, the critic says what would have followed.
    let mut later = cart.map_or(Ok(-1.0), |last| net.predict(&seen(last)).map(|outputs| outputs[2]))?;
    let (mut advantage, mut cases) = (0.0, Vec::new());
    for (cart, action, odds, guess) in steps.into_iter().rev() {
        advantage = DISCOUNT * later - guess + DISCOUNT * TRACE * advantage;
        // The actor's objective is −advantage·ln(odds), and this is its slope.
        let mut targets = [0.0, 0.0, guess + advantage];
        targets[action] = -advantage / odds;
        cases.push((seen(cart), targets));
        later = guess;
    }
    Ok(cases)
}

fn main() -> Result<()> {
    let Options { seed } = Options::parse();
    let hidden = |name| Layer::hidden(name, 32).activation(Relu);
    let blueprint = Blueprint::chain([
        Layer::input("cart", 4),
        hidden("plan"),
        Layer::output("actor", 2).activation(Softmax),
    ])
    .layer(hidden("outlook"))
    .layer(Layer::output("critic", 1).activation(Linear))
    .connect("cart", "outlook")
    .connect("outlook", "critic");
    let losses =
        Losses::default().with("actor", SuppliedGradient, 1.0)?.with("critic", Huber::new(1.0)?, 1.0)?;
    let mut net = Network::new(&blueprint, seed)?;
    let mut optimizer = Adam::new(0.005)?
        .with_loss(losses)
        .with_schedule(Schedule::Cosine { warm_up: 20, updates: ROUNDS })?;

    let random = &mut Random::seed_from_u64(seed);
    for round in 1..=ROUNDS {
        let (mut cases, mut episodes) = (Vec::new(), 0);
        while cases.len() < 2_000 {
            cases.extend(episode(&net, random)?);
            episodes += 1;
        }
        optimizer.step(&mut net, Dataset::from_pairs(&cases)?.cases())?;
        if round % 50 == 0 {
            println!("round {round}: {} steps in an episode", cases.len() / episodes);
        }
    }

    let steps = (0..100).map(|_| Ok(episode(&net, random)?.len())).sum::<Result<usize>>()?;
    println!("mean steps in 100 new episodes: {:.1}", steps as f64 / 100.0);
    Ok(())
}
