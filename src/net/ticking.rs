//! Running an iterative net one tick at a time.

use super::IterativeNet;
use crate::data::{Cases, Event, State, check_finite_row};
use crate::error::{Allowed, Result, same_size};
use crate::kernel::{Factor, Threads};
use crate::pass::{
    Carried, Feed, check_indices, check_inputs, check_state, for_each_chunk, forward, index_columns,
    prepare_state, repeats, with_feed,
};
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
        check_indices(self.topology(), &Factor::of_row(input))?;
        check_state(self.model.program(), state, 1)?;
        prepare_state(self.model.program(), state, 1);
        let (feed, carried) = (Feed::clamped(Factor::of_row(input), 1, 1), Carried::new(state, 0));
        forward(&self.model, &feed, Some(carried), Threads::One, |ran| ran.copy_first_outputs(output));
        Ok(())
    }

    /// Runs the cases side by side from `state`, and leaves it where they end.
    ///
    /// # Errors
    /// If the cases do not fit the net, or the state has run with other layers or another number of cases.
    pub fn advance<'a>(&self, state: &mut State<T>, cases: impl Into<Cases<'a, T>>) -> Result<()> {
        let (model, cases, fresh) = (&self.model, cases.into(), State::default());
        let ticks = check_inputs(model, &cases.starting_from(state))?;
        prepare_state(model.program(), state, cases.len());
        let repeats = &repeats(model.program(), cases.len(), &|position| cases.inputs_of(position));
        // Any state keeps the cases in their order.
        for_each_chunk(model.topology(), &Cases { repeats, ..cases.starting_from(&fresh) }, ticks, |chunk| {
            with_feed(model.clock().ticks(), chunk, &mut |feed| {
                forward(model, feed, Some(Carried::new(state, chunk.first)), Threads::One, |_| {});
            });
        });
        Ok(())
    }

    /// Runs until every hidden and output unit is within `tolerance` of the state that it is heading for, once the
    /// input has had time to come through every layer and the gain has stopped changing. Returns that tick, or
    /// `None` if the net has not settled within `most_ticks`, and the last outputs.
    ///
    /// A unit is heading for the state that a tick with a [time step](Self::set_time_step) of 1 would give it. So a
    /// finer time step takes more ticks, and ends at the same outputs.
    ///
    /// # Errors
    /// If the input does not fit, or the tolerance is not above 0.
    pub fn settle(&self, input: &[T], tolerance: f64, most_ticks: usize) -> Result<(Option<usize>, Vec<T>)> {
        Allowed::Positive.check("tolerance", tolerance)?;
        self.topology().check_ticks(most_ticks)?;
        let last_change = self.gains().windows(2).rposition(|pair| pair[0] != pair[1]).map_or(0, |at| at + 2);
        let earliest = self.topology().ticks_through_all.max(last_change);
        let mut at_full_pace = self.clone();
        at_full_pace.set_time_step(1.0)?;
        let (mut state, mut goal, mut outputs) =
            (State::default(), State::default(), vec![T::zero(); self.output_count()]);
        prepare_state(self.model.program(), &mut state, 1);
        for tick in 1..=most_ticks {
            goal.clone_from(&state);
            at_full_pace.tick(&mut goal, input, &mut outputs)?;
            let is_still = self.states_are_within(tolerance, &state, &goal);
            self.tick(&mut state, input, &mut outputs)?;
            if is_still && tick >= earliest {
                return Ok((Some(tick), outputs));
            }
        }
        Ok((None, outputs))
    }

    fn states_are_within(&self, tolerance: f64, first: &State<T>, second: &State<T>) -> bool {
        let program = self.model.program();
        let counts = program.carried().flat_map(|(value, operation)| {
            std::iter::repeat_n(program.states[operation.node] == value, operation.units)
        });
        let pairs = first.values.iter().zip(&second.values);
        pairs.zip(counts).all(|((&a, &b), counts)| !counts || (a - b).as_f64().abs() < tolerance)
    }

    /// An [`Event`] from values for named layers. An input layer that is not named is off, and an output layer that is
    /// not named has no target.
    ///
    /// # Errors
    /// If a name is not that of an input or output layer, or its number of values is wrong.
    pub fn event(&self, layers: &[(&str, &[T])]) -> Result<Event<T>> {
        let (mut input, mut target) = (vec![T::zero(); self.input_count()], vec![None; self.output_count()]);
        for (column, _) in self.topology().nodes.iter().flat_map(index_columns) {
            input[column] = -T::one();
        }
        for &(name, values) in layers {
            let node = &self.topology().nodes[self.topology().node_index(name)?];
            same_size(format_args!("number of values for layer {name:?}"), node.columns.len(), values.len())?;
            match node.layer.role {
                Role::Input => input[node.columns.clone()].copy_from_slice(values),
                Role::Output => node.columns.clone().zip(values).for_each(|(at, &d)| target[at] = Some(d)),
                Role::Hidden => return Err(node.error("is hidden, so an event has no values for it")),
            }
        }
        Ok(Event::new(input).partial_target(target))
    }
}
