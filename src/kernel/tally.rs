//! The sum of a formula for each of the nets that lie side by side.

use fearless_simd::Simd;

use super::lanewise::{Formula, job, run};
use super::level::dispatch;
use super::{Catalogue, Lanes, View, ViewMut, count};
use crate::real::Real;

/// The lanes of the widest vector.
pub(crate) const MOST_LANES: usize = 16;

/// A running sum for each lane. Each takes its terms in the order of a net that is alone, so the bits agree.
#[derive(Default)]
pub struct Tally(pub(crate) [f64; MOST_LANES]);

/// [`lanewise!`](crate::lanewise) for a formula with a sum, which is added to an `Option<&mut Tally>` if there is one.
macro_rules! tallied {
    ($tally:expr, $($formula:tt)*) => { $crate::lanewise!(@by $crate::kernel::map_into, [$tally], $($formula)*) };
}
pub(crate) use tallied;

#[inline(always)]
pub(crate) fn map_into<T: Real, F: Formula<WRITES, READS>, const WRITES: usize, const READS: usize>(
    tally: Option<&mut Tally>,
    formula: F,
    writes: [&mut ViewMut<'_, T>; WRITES],
    reads: [&View<'_, T>; READS],
) -> f64 {
    let mut job = job(formula, writes, reads);
    let Some(tally) = tally else { return run::<_, _, WRITES, READS, false>(&job) };
    // A net that is alone has a sum in each lane, which takes one unit from each of its vectors. Here each is a pass of its own.
    let (width, mut sums) =
        (Catalogue::width::<T>(), Sums([const { std::mem::MaybeUninit::uninit() }; MOST_LANES]));
    assert!(job.columns > 0 && job.columns.is_multiple_of(width), "each unit is one vector");
    let passes = width.min(job.columns / width);
    count!(pass < passes, 1, {
        job.sum = sums.0[pass].as_mut_ptr().cast();
        run::<_, _, WRITES, READS, false>(&job);
        job.columns -= width;
        count!(i < WRITES, 1, job.to[i].0 = job.to[i].0.wrapping_add(width));
        count!(i < READS, 1, job.from[i].0 = job.from[i].0.wrapping_add(width));
    });
    // SAFETY: each pass has written its vector.
    unsafe { tally.add::<T>(&sums, passes) };
    0.0
}

#[repr(align(64))]
struct Sums([std::mem::MaybeUninit<[u8; 64]>; MOST_LANES]);

impl Tally {
    /// # Safety
    /// The first `count` sums must hold a vector each.
    #[inline(never)]
    unsafe fn add<T: Real>(&mut self, sums: &Sums, count: usize) {
        // SAFETY: the caller's promise.
        dispatch!(simd => unsafe { self.add_with::<_, T>(simd, sums, count) });
    }

    /// Adds the vectors as `reduce_sum` adds lanes: by halves down to 128 bits, and then by neighbours.
    #[inline(always)]
    unsafe fn add_with<S: Simd, T: Real>(&mut self, simd: S, sums: &Sums, count: usize) {
        let mut parts = [Lanes::<(S, T)>::splat(simd, T::zero()); MOST_LANES];
        let (width, block) = (Lanes::<(S, T)>::LEN, 16 / size_of::<T>());
        count!(
            at < width,
            1,
            if at < count {
                // SAFETY: the caller's promise.
                parts[at] = unsafe { Lanes::load(simd, sums.0[at].as_ptr().cast()) }
            }
        );
        for half in [8, 4, 2] {
            count!(
                at < half,
                1,
                if (block..width).contains(&half) {
                    parts[at] += parts[at + half]
                }
            );
        }
        let sum =
            if block == 4 { (parts[0] + parts[1]) + (parts[2] + parts[3]) } else { parts[0] + parts[1] };
        count!(lane < width, 1, self.0[lane] += sum.lane(lane).as_f64());
    }
}
