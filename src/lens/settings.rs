//! What `addNet` and `setObj` say. Serde knows each value by Lens's own word.

use serde::{Deserialize, Serialize};

/// How a net runs in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum NetType {
    /// A tick takes the groups in order, and its error goes back [`backprop_ticks`](Settings::backprop_ticks).
    Standard,
    /// The same, with the error going back through the whole example.
    Srbptt,
    /// All groups change together, and gradually.
    Continuous,
}

/// The rule of `train -a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Algorithm {
    /// `Δw = −ε·g − decay·w`.
    Steepest,
    /// `Δw = −ε·g + α·Δw − decay·w`.
    Momentum,
    /// The same, with `g` shortened to a length of 1 if it is longer.
    DougsMomentum,
    /// [`DeltaBarDelta`](crate::DeltaBarDelta).
    DeltaBarDelta,
}

/// The order in which batches take the examples. The draws are not Lens's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ExampleSetMode {
    /// As in the file, round and round.
    Ordered,
    /// In a new order each time round.
    Permuted,
    /// Drawn with replacement.
    Randomized,
    /// Drawn with replacement, by their frequencies.
    Probabilistic,
}

/// A Lens net's settings, with its names and defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Standard by default.
    pub net_type: NetType,
    /// `addNet -i`: the most intervals that an example lasts. 1.
    pub intervals: usize,
    /// `addNet -t`: the ticks in an interval. 1.
    pub ticks: usize,
    /// For the weights, random wiring and the order of examples. 0.
    pub seed: u64,
    /// The mean of the initial weights. 0.
    pub rand_mean: f64,
    /// How far they lie from it at most. 1.
    pub rand_range: f64,
    /// Doug's momentum by default.
    pub algorithm: Algorithm,
    /// `ε`. 0.1.
    pub learning_rate: f64,
    /// `α`. 0.9.
    pub momentum: f64,
    /// 0.
    pub weight_decay: f64,
    /// The examples in an update, or 0 for as many as there are. 0.
    pub batch_size: usize,
    /// Ordered by default.
    pub example_set_mode: ExampleSetMode,
    /// In a standard net, the ticks that an error goes back, its own included. 1.
    pub backprop_ticks: usize,
    /// Whether frequencies scale the error. Off.
    pub pseudo_example_freq: bool,
    /// See [`Radius`](crate::Radius). 0.
    pub target_radius: f64,
    /// Likewise. 0.
    pub zero_error_radius: f64,
    /// Training stops at a batch whose error is below this. 0.
    pub criterion: f64,
    /// In training, an event ends once the outputs are nearer to their targets than this, and a batch in which all do ends
    /// the run. 0.
    pub train_group_crit: f64,
    /// The same for events in a test, and for its accuracy. 0.5.
    pub test_group_crit: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            net_type: NetType::Standard,
            intervals: 1,
            ticks: 1,
            seed: 0,
            rand_mean: 0.0,
            rand_range: 1.0,
            algorithm: Algorithm::DougsMomentum,
            learning_rate: 0.1,
            momentum: 0.9,
            weight_decay: 0.0,
            batch_size: 0,
            example_set_mode: ExampleSetMode::Ordered,
            backprop_ticks: 1,
            pseudo_example_freq: false,
            target_radius: 0.0,
            zero_error_radius: 0.0,
            criterion: 0.0,
            train_group_crit: 0.0,
            test_group_crit: 0.5,
        }
    }
}
