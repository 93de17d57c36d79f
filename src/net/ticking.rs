//! Running an iterative net one tick at a time.

use super::IterativeNet;
use crate::data::{Event, State, check_finite_row};
use crate::error::{Allowed, Result, same_size};
use crate::kernel::{Factor, Threads};
use crate::pass::Feed;
use crate::real::Real;
use crate::topology::Role;

impl<T: Real> IterativeNet<T> {
    /// Runs one tick from `state`, moves the state on, and writes the outputs. After the first call on a thread
    /// and a state, it allocates nothing.
    ///
    /// ```
    /// use ravine::{Blueprint, IterativeNet, State};
    ///
    /// let net: IterativeNet = IterativeNet::new(&Blueprint::layered(&[1, 3, 1]).connect("hidden", "hidden"), 4, 1)?;
    /// let (mut state, mut output) = (State::default(), [0.0]);
    /// for _ in 0..4 {
    ///     net.tick(&mut state, &[1.0], &mut output)?;
    /// }
    /// assert!((output[0] - net.predict(&[1.0])?[0]).abs() < 1e-15);
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a length is wrong, an input is not finite, or the state has run with other layers or with several cases.
    #[inline(never)]
    pub fn tick(&self, state: &mut State<T>, input: &[T], output: &mut [T]) -> Result<()> {
        same_size("number of inputs", self.input_count(), input.len())?;
        same_size("number of outputs", self.output_count(), output.len())?;
        check_finite_row("inputs", input)?;
        self.model.check_state(state, 1)?;
        let feed = Feed::clamped(Factor::of_row(input), 1, 1).continuing(state);
        self.model.forward(&feed, Threads::One, |ran| ran.copy_first_outputs(output));
        Ok(())
    }

    /// Runs until no output changes by `tolerance` or more in a tick, once the input has had time to arrive
    /// through every layer. Returns that tick, or `None` if the net has not settled within `most_ticks`, and the
    /// last outputs.
    ///
    /// # Errors
    /// If the input does not fit, or the tolerance is not above 0.
    pub fn settle(&self, input: &[T], tolerance: f64, most_ticks: usize) -> Result<(Option<usize>, Vec<T>)> {
        Allowed::Positive.check("tolerance", tolerance)?;
        self.topology().check_ticks(most_ticks)?;
        let initial = self
            .topology()
            .output_nodes()
            .flat_map(|node| vec![T::of(node.layer.initial_state); node.size()]);
        let (mut state, mut outputs) = (State::default(), initial.collect::<Vec<_>>());
        let mut before = outputs.clone();
        for tick in 1..=most_ticks {
            std::mem::swap(&mut before, &mut outputs);
            self.tick(&mut state, input, &mut outputs)?;
            let is_still =
                outputs.iter().zip(&before).all(|(&now, &then)| (now - then).as_f64().abs() < tolerance);
            if is_still && tick >= self.topology().ticks_through_all {
                return Ok((Some(tick), outputs));
            }
        }
        Ok((None, outputs))
    }

    /// An [`Event`] from values for named layers. An input layer that is not named is 0, and an output layer that is
    /// not named has no target.
    ///
    /// # Errors
    /// If a name is not that of an input or output layer, or its number of values is wrong.
    pub fn event(&self, layers: &[(&str, &[T])]) -> Result<Event<T>> {
        let (mut input, mut target) = (vec![T::zero(); self.input_count()], vec![None; self.output_count()]);
        for &(name, values) in layers {
            let node = &self.topology().nodes[self.topology().node_index(name)?];
            same_size(format_args!("number of values for layer {name:?}"), node.size(), values.len())?;
            match node.layer.role {
                Role::Input => input[node.columns.clone()].copy_from_slice(values),
                Role::Output => target[node.columns.clone()]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(slot, &value)| *slot = Some(value)),
                Role::Hidden => return Err(node.error("is hidden, so an event has no values for it")),
            }
        }
        Ok(Event::new(input).partial_target(target))
    }
}
