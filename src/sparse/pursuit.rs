//! Orthogonal matching pursuit, from projections and correlations alone.
//!
//! The chosen neurons are made orthonormal one by one, as in Gram-Schmidt. Each new direction is kept as its
//! products with *all* the weight vectors, so the lanes hold neurons and no step has to solve a system.

use super::encode::Found;
use crate::kernel::{Lanes, Routine, Scratch, View, Width, padded};
use crate::real::Real;

pub(super) struct Pursuit<'a, 'b, T> {
    pub projections: View<'a, T>,
    pub correlations: View<'a, T>,
    pub found: &'a mut Found<'b, T>,
}

impl<T: Real> Routine<T> for Pursuit<'_, '_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(mut self, zero: Lanes<W>) {
        let row = padded::<T>(self.projections.columns());
        let mut scratch = Scratch::<T>::new((self.found.capacity + 3) * row);
        let room = scratch.values();
        for case in 0..self.projections.rows() {
            self.found.counts[case] = self.pursue(case, zero.vectors_mut(room), zero);
        }
    }
}

impl<T: Real> Pursuit<'_, '_, T> {
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the loops walk several vectors in step")]
    fn pursue<W: Width<Real = T>>(&mut self, case: usize, room: &mut [Lanes<W>], zero: Lanes<W>) -> usize {
        let p = zero.vectors_of_row(self.projections, case);
        let (row, epsilon) = (p.len(), T::default_epsilon().as_f64());
        // For each neuron: its product with the residual, the squared length of its part outside the chosen
        // directions, and by how much it would lower the squared error.
        let (overlap, room) = room.split_at_mut(row);
        let (free, room) = room.split_at_mut(row);
        let (score, directions) = room.split_at_mut(row);
        let mut largest = zero;
        for vector in p {
            largest = largest.max(vector.abs());
        }
        // Working at a scale of 1 keeps the squares in range.
        let scale = largest.greatest();
        let mut best = zero;
        for v in 0..row {
            (overlap[v], free[v]) = (p[v] / zero.all(scale), zero + 1.0);
            score[v] = overlap[v] * overlap[v];
            best = best.max(score[v]);
        }

        let ((chosen, y), mut count) = (self.found.room(case), 0);
        let at = |vectors: &[Lanes<W>], neuron: usize| vectors[neuron / Lanes::<W>::LEN].lane(neuron);
        // What is left is rounding once no neuron scores above this.
        while count < chosen.len() && scale > T::zero() && best.greatest().as_f64() > 1e3 * epsilon * epsilon
        {
            let (top, mut neuron) = (zero.all(best.greatest()), 0);
            for v in (0..row).rev() {
                let lane = (!top.lanes_above(score[v])).trailing_zeros() as usize;
                neuron = if lane < Lanes::<W>::LEN { v * Lanes::<W>::LEN + lane } else { neuron };
            }
            let inverse = T::one() / at(free, neuron).sqrt();
            (chosen[count], y[count]) = (neuron, at(overlap, neuron) * inverse);

            let (earlier, new) = directions.split_at_mut(count * row);
            let new = &mut new[..row];
            new.copy_from_slice(zero.vectors_of_row(self.correlations, neuron));
            let (fours, rest) = earlier.split_at(count / 4 * 4 * row);
            for four in fours.chunks_exact(4 * row) {
                subtract::<W, 4>(new, four, neuron);
            }
            for one in rest.chunks_exact(row) {
                subtract::<W, 1>(new, one, neuron);
            }
            best = zero;
            for v in 0..row {
                new[v] *= zero.all(inverse);
                overlap[v] = new[v].mul_add(zero.all(-y[count]), overlap[v]);
                free[v] = new[v].mul_add(-new[v], free[v]);
                // A neuron that lies almost within the chosen ones, itself included, would only magnify rounding.
                score[v] = free[v].if_above(epsilon.sqrt(), overlap[v] * overlap[v] / free[v], 0.0);
                best = best.max(score[v]);
            }
            count += 1;
        }

        // `y` is in terms of the orthonormal directions. Back-substitution gives the neurons' own outputs.
        for s in (0..count).rev() {
            y[s] /= at(&directions[s * row..], chosen[s]);
            for t in 0..s {
                let share = at(&directions[t * row..], chosen[s]) * y[s];
                y[t] -= share;
            }
            y[s] *= scale;
        }
        count
    }
}

/// Takes from `new` what `N` earlier directions have in common with `neuron`.
#[inline(always)]
fn subtract<W: Width, const N: usize>(new: &mut [Lanes<W>], earlier: &[Lanes<W>], neuron: usize) {
    let row = new.len();
    let mut terms = [(new[0], &earlier[..row]); N];
    for (t, term) in terms.iter_mut().enumerate() {
        let direction = &earlier[t * row..][..row];
        *term = (new[0].all(direction[neuron / Lanes::<W>::LEN].lane(neuron)), direction);
    }
    for (v, new) in new.iter_mut().enumerate() {
        for (share, direction) in terms {
            *new = (-share).mul_add(direction[v], *new);
        }
    }
}
