//! Gradients that go back only so many ticks from each error.

use super::execute::{Backward, learn};
use super::{Carried, prepare_state, with_feed};
use crate::Real;
use crate::data::{Cases, State};
use crate::model::Model;

/// Learns from a chunk of sequences in a window of `ticks` that slides along them, and returns the error. In the first
/// window every tick gives error, and in each later one only the last. `behind` is room for a state.
#[inline(never)]
pub(super) fn learn_in_windows<T: Real>(
    model: &Model<T>,
    (chunk, ticks): (&Cases<T>, usize),
    behind: &mut State<T>,
    back: &mut Backward<T>,
) -> f64 {
    let (mut error, mut running) = (0.0, chunk.len());
    behind.reset();
    prepare_state(model.program(), behind, running);
    for skipped in 0.. {
        let unscored = if skipped == 0 { 0 } else { ticks - 1 };
        let is_over = |position| chunk.ticks_of(position) <= Some(skipped + unscored);
        // The longest come first.
        while running > 0 && is_over(running - 1) {
            running -= 1;
        }
        if running == 0 {
            break;
        }
        let window = Cases { unscored, ..chunk.part(0..running).window(skipped, ticks) };
        with_feed(model.clock().ticks(), &window, &mut |feed| {
            error += learn(model, feed, Some(Carried { state: behind, first: 0, most_ticks: 1 }), back, None);
        });
        back.goal.adds = true;
    }
    error
}
