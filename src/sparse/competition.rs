//! The thesis's encoder: the winner set, the winners' strengths, and two corrections.
//!
//! The strengths come from sweeps in which each value waits for the last. So the lanes hold different *cases*,
//! which are grouped by their number of winners.

use std::f64::consts::LN_2;

use super::encode::Found;
use crate::kernel::{Lanes, Routine, Scratch, View, Width};
use crate::real::Real;

const SWEEPS: usize = 10;

pub(super) struct Competition<'a, 'b, T> {
    pub projections: View<'a, T>,
    pub correlations: View<'a, T>,
    pub inhibition: f64,
    pub refit: bool,
    pub found: &'a mut Found<'b, T>,
}

impl<T: Real> Routine<T> for Competition<'_, '_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(mut self, zero: Lanes<W>) {
        let cases = self.projections.rows();
        for case in 0..cases {
            self.found.counts[case] = self.find_winners(case, zero);
        }
        let most = self.found.counts.iter().max().map_or(0, |most| most.next_multiple_of(4));
        let mut numbers = Scratch::<usize>::new(cases + most);
        let indices = numbers.values();
        let (order, ranked) = indices.split_at_mut(cases);
        order.iter_mut().enumerate().for_each(|(case, place)| *place = case);
        order.sort_unstable_by_key(|&case| self.found.counts[case]);
        // Rounded up, so that the scratch space seldom has to grow.
        let room = (2 * most + 3) * most * Lanes::<W>::LEN;
        let mut scratch = Scratch::<T>::new(room.next_power_of_two().min(room + (1 << 20)));
        let room = scratch.values();
        for &case in &*order {
            self.sort_winners(case, ranked);
        }
        for group in order.chunks(Lanes::<W>::LEN) {
            self.weigh(group, zero.vectors_mut(room), zero);
        }
        if self.refit {
            (0..cases).for_each(|case| self.refit(case, ranked));
        }
    }
}

impl<T: Real> Competition<'_, '_, T> {
    /// Step 1. Takes the neurons in order, a vector at a time. A neuron is skipped if `p_i ≤ c_ij·p_j` for a winner
    /// `j`, and otherwise drops the winners that it beats in the same way. Leaves each winner with its projection.
    #[inline(always)]
    fn find_winners<W: Width<Real = T>>(&mut self, case: usize, zero: Lanes<W>) -> usize {
        let (c, stride) = self.correlations.values_and_stride();
        let (c_vectors, row) = (zero.vectors(c), stride / Lanes::<W>::LEN);
        let ((winners, p), mut count) = (self.found.room(case), 0);
        for (vector, &candidates) in zero.vectors_of_row(self.projections, case).iter().enumerate() {
            let mut open = candidates.lanes_above(zero);
            // What a candidate must exceed. c is read along the winners' rows, which stay in cache.
            let (mut bar, mut counted) = (zero, 0);
            while open != 0 {
                for (&j, &p_j) in winners[counted..count].iter().zip(&p[counted..]) {
                    bar = bar.max(c_vectors[j * row + vector] * zero.all(p_j));
                }
                let passing = open & candidates.lanes_above(bar);
                if passing == 0 {
                    break;
                }
                let lane = passing.trailing_zeros() as usize;
                let (i, p_i) = (vector * Lanes::<W>::LEN + lane, candidates.lane(lane));
                let stays = |j: usize, p_j: T| p_j > c[j * stride + i] * p_i;
                (open, counted) = (open & (!1 << lane), count);
                if let Some(first) = winners[..count].iter().zip(&*p).position(|(&j, &p_j)| !stays(j, p_j)) {
                    let mut kept = first;
                    for place in first + 1..count {
                        (winners[kept], p[kept]) = (winners[place], p[place]);
                        kept += usize::from(stays(winners[place], p[place]));
                    }
                    (bar, counted, count) = (zero, 0, kept);
                }
                (winners[count], p[count], count) = (i, p_i, count + 1);
            }
        }
        count
    }

    /// By falling projection, and by index among equals. Counting ranks has no branch to mispredict.
    #[inline(always)]
    fn sort_winners(&mut self, case: usize, ranked: &mut [usize]) {
        let (winners, p) = self.found.code(case);
        for (place, (&winner, &own)) in winners.iter().zip(&*p).enumerate() {
            let ties = p[..place].iter().filter(|&&other| other == own).count();
            ranked[p.iter().filter(|&&other| other > own).count() + ties] = winner;
        }
        winners.copy_from_slice(&ranked[..winners.len()]);
        let projections = self.projections.row(case);
        p.iter_mut().zip(&*winners).for_each(|(p, &winner)| *p = projections[winner]);
    }

    /// Steps 2 to 4, for one case in each lane. A case with fewer winners is filled up with uncorrelated ones.
    #[inline(always)]
    fn weigh<W: Width<Real = T>>(&mut self, group: &[usize], room: &mut [Lanes<W>], zero: Lanes<W>) {
        let winners = group.iter().map(|&case| self.found.counts[case]).max().unwrap_or(0);
        let size = winners.next_multiple_of(4);
        let (vectors, squares) = room[..(2 * size + 3) * size].split_at_mut(3 * size);
        let ((p, rest), (c, push)) = (vectors.split_at_mut(size), squares.split_at_mut(size * size));
        let (a, u) = rest.split_at_mut(size);
        p.fill(zero + 1.0);
        for i in 0..winners {
            c[i * size..][..i].fill(zero);
        }
        for (lane, &case) in group.iter().enumerate() {
            let (neurons, projections) = self.found.code(case);
            for (i, (&neuron, &projection)) in neurons.iter().zip(&*projections).enumerate() {
                p[i].set_lane(lane, projection);
                let row = self.correlations.row(neuron);
                c[i * size..][..i]
                    .iter_mut()
                    .zip(&*neurons)
                    .for_each(|(c, &other)| c.set_lane(lane, row[other]));
            }
        }

        // The winning ratio r_ij = (1 − c·p_j/p_i) / (1 − c²), as the push −α·ln r_ij that j gives i.
        let alpha = self.inhibition;
        for i in 0..winners {
            u[i] = (1.0 / p[i]).min(if size_of::<T>() == 4 { f32::MAX.into() } else { f64::MAX });
            push[i * size + i] = zero;
            push[i * size..][winners..size].fill(zero);
            for j in 0..i {
                let shared = c[i * size + j].max(0.0);
                let scale = 1.0 / (1.0 - shared * shared);
                c[i * size + j] = shared;
                for (to, from) in [(i, j), (j, i)] {
                    push[to * size + from] =
                        -alpha * ((1.0 - shared * p[from] * u[to]) * scale).max(1e-12).min(1.0).ln();
                }
            }
        }

        // Step 2: a_i = exp(−u_i), with u_i = Σ a_j·push_ij. Each new a_i is used at once, or they may oscillate.
        a.fill(zero);
        for _ in 0..SWEEPS {
            for i in 0..winners {
                let mut sums = [zero; 4];
                for (push, a) in push[i * size..][..size].as_chunks::<4>().0.iter().zip(a.as_chunks::<4>().0)
                {
                    for k in 0..4 {
                        sums[k] = push[k].mul_add(a[k], sums[k]);
                    }
                }
                u[i] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
                a[i] = (-u[i]).exp();
            }
        }

        // Step 3: b_i = α·a_i / (α·a_i + u_i / ln 2). Step 4: y_i = b_i·p_i² / d_i, with d_i = Σ max(c_ij, 0)·b_j·p_j.
        let (bp, d) = (a, u);
        for i in 0..winners {
            bp[i] = alpha * bp[i] / (alpha * bp[i] + d[i] / LN_2) * p[i];
            d[i] = bp[i];
            for j in 0..i {
                d[i] = c[i * size + j].mul_add(bp[j], d[i]);
                d[j] = c[i * size + j].mul_add(bp[i], d[j]);
            }
        }
        for i in 0..winners {
            p[i] = d[i].if_above(0.0, bp[i] / d[i] * p[i], 0.0);
        }
        for (lane, &case) in group.iter().enumerate() {
            self.found.code(case).1.iter_mut().zip(&*p).for_each(|(output, y)| *output = y.lane(lane));
        }
    }

    /// Sweeps of `y_i ← max(0, y_i + p_i − Σ c_ij·y_j)`, in order of index.
    #[inline(always)]
    fn refit(&mut self, case: usize, order: &mut [usize]) {
        let ((winners, y), p) = (self.found.code(case), self.projections.row(case));
        let order = &mut order[..winners.len()];
        order.iter_mut().enumerate().for_each(|(place, entry)| *entry = place);
        order.sort_unstable_by_key(|&place| winners[place]);
        for _ in 0..SWEEPS {
            for &i in &*order {
                let c = self.correlations.row(winners[i]);
                let explained: T = winners.iter().zip(&*y).map(|(&j, &y)| c[j] * y).sum();
                y[i] = (y[i] + p[winners[i]] - explained).max(T::zero());
            }
        }
    }
}
