//! Updating only the rows of lookups whose units were on.

use std::ops::Range;

use super::update::{MOST_MEMORY, Updater};
use crate::kernel::{Buffer, Scratch, ViewMut, prefetch};
use crate::pass::RowsOn;
use crate::real::Real;

impl<T: Real> Updater<'_, T> {
    /// Copies the rows together, since a call of the rule costs more than a row. Unless all steps are alike, theirs are
    /// the `factors` times the step size.
    #[inline(never)]
    pub(super) fn run_over_rows(
        &self,
        rows: &RowsOn,
        (factors, step_size): (&[T], f64),
        weights: &mut [T],
        memory: &mut [Buffer<T>],
    ) {
        let (len, are_alike) = (rows.iter().map(|row| row.len()).sum(), factors.len() < weights.len());
        if len == 0 {
            return;
        }
        rows.iter().for_each(|row| memory.iter().for_each(|all| prefetch(&all[row.clone()])));
        let places = || {
            rows.iter()
                .scan(0, |end, row: Range<usize>| Some((std::mem::replace(end, *end + row.len())..*end, row)))
        };
        let mut scratch = Scratch::<T>::new((3 + memory.len()) * len);
        let mut rooms = scratch.values().chunks_mut(len);
        let mut gathered = |from: &[T]| {
            let room = rooms.next().expect("each has a room");
            places().for_each(|(to, row)| room[to].copy_from_slice(&from[row]));
            room
        };
        let (own_weights, gradient) = (gathered(weights), gathered(self.gradient));
        let mut own_memory = [const { None }; MOST_MEMORY];
        own_memory.iter_mut().zip(&*memory).for_each(|(own, all)| *own = Some(gathered(all)));
        let steps = if are_alike {
            self.steps
        } else {
            let steps = gathered(factors);
            ViewMut::flat(steps).scale(step_size);
            steps
        };
        let own = &mut own_memory.iter_mut().flatten().map(|own| &mut **own);
        Updater { gradient, steps, ..*self }.apply_to_piece((0, gradient), own_weights, own);
        let put_back =
            |own: &[T], all: &mut [T]| places().for_each(|(from, row)| all[row].copy_from_slice(&own[from]));
        put_back(own_weights, weights);
        own_memory.iter().flatten().zip(memory).for_each(|(own, all)| put_back(own, all));
    }
}
