//! Element-wise formulas over views: the one loop behind activations, losses and update rules.

use std::ptr::{null, null_mut};

use fearless_simd::prelude::*;

use super::count;
use super::lanes::sealed::Parts;
use super::level::dispatch;
use super::{Lanes, View, ViewMut, Width, line};
use crate::real::Real;

/// Applies a formula to every element of some equally shaped views, on the processor's widest vectors.
///
/// | Part | Names variables of type | Inside the formula |
/// |---|---|---|
/// | `write` | [`ViewMut`](crate::extend::ViewMut) | [`Lanes`](crate::extend::Lanes) that can be read and assigned |
/// | `read` | [`View`](crate::extend::View) | [`Lanes`](crate::extend::Lanes) |
/// | `given` | `f64` | `f64` |
///
/// `read` and `given` are optional, and the formula sees no other variables. If it ends in a value, the
/// macro returns the sum of that value over all elements, as an `f64`.
///
/// ```
/// use ravine::extend::{View, ViewMut};
/// use ravine::{Real, lanewise};
///
/// /// Moves `y` a share of the way to `goal`, and returns the squared distance that is left.
/// fn approach<T: Real>(mut y: ViewMut<T>, goal: View<T>, share: f64) -> f64 {
///     lanewise!(write = [y], read = [goal], given = [share], {
///         y += share * (goal - y);
///         (goal - y) * (goal - y)
///     })
/// }
/// ```
///
/// # Panics
/// If the views differ in shape.
#[macro_export]
macro_rules! lanewise {
    (write = $($rest:tt)*) => { $crate::lanewise!(@by $crate::expansion::map, [], write = $($rest)*) };
    (@by $map:path, [$($first:expr)?], write = [$($write:ident),*], $(read = [$($read:ident),*],)?
        $(given = [$($given:ident),*],)? $body:block) => {{
        const WRITES: usize = <[&str]>::len(&[$(stringify!($write)),*]);
        const READS: usize = <[&str]>::len(&[$($(stringify!($read)),*)?]);
        #[derive(Clone, Copy)]
        struct Given { $($($given: f64),*)? }
        impl $crate::expansion::Formula<WRITES, READS> for Given {
            #[inline(always)]
            #[allow(unused_mut, unused_assignments, unused_variables)]
            fn apply<W: $crate::extend::Width>(
                self,
                writes: &mut [$crate::extend::Lanes<W>; WRITES],
                [$($($read),*)?]: [$crate::extend::Lanes<W>; READS],
            ) -> Option<$crate::extend::Lanes<W>> {
                let Given { $($($given),*)? } = self;
                let [$(mut $write),*] = *writes;
                let term = $crate::expansion::Term::term($body);
                *writes = [$($write),*];
                term
            }
        }
        $map($($first,)? Given { $($($given),*)? }, [$(&mut $write),*], [$($(&$read),*)?])
    }};
}

/// The body of a [`lanewise!`] call, as a type, because a closure cannot be generic over the width.
pub trait Formula<const WRITES: usize, const READS: usize>: Copy {
    /// Updates `writes`, and returns a term of the sum if the formula has one.
    fn apply<W: Width>(self, writes: &mut [Lanes<W>; WRITES], reads: [Lanes<W>; READS]) -> Option<Lanes<W>>;
}

/// What a formula may end in: nothing, or lanes to sum.
pub trait Term<W: Width> {
    /// The lanes, if any.
    fn term(self) -> Option<Lanes<W>>;
}

impl<W: Width> Term<W> for () {
    #[inline(always)]
    fn term(self) -> Option<Lanes<W>> {
        None
    }
}

impl<W: Width> Term<W> for Lanes<W> {
    #[inline(always)]
    fn term(self) -> Option<Lanes<W>> {
        Some(self)
    }
}

/// Runs a formula over views. Padding is kept out of the sum, and what is written there is zero.
#[inline(always)]
pub fn map<T: Real, F: Formula<WRITES, READS>, const WRITES: usize, const READS: usize>(
    formula: F,
    writes: [&mut ViewMut<'_, T>; WRITES],
    reads: [&View<'_, T>; READS],
) -> f64 {
    run::<_, _, WRITES, READS, false>(&job(formula, writes, reads))
}

/// The job is to be run at once, while the views are still borrowed.
#[inline(always)]
pub(super) fn job<T: Real, F, const WRITES: usize, const READS: usize>(
    formula: F,
    writes: [&mut ViewMut<'_, T>; WRITES],
    reads: [&View<'_, T>; READS],
) -> Job<T, F, WRITES, READS> {
    let (rows, columns) = match writes.first() {
        Some(first) => (first.rows, first.columns),
        None => (reads[0].rows, reads[0].columns),
    };
    let mut job = Job {
        formula,
        rows,
        columns,
        to: [(null_mut(), 0); WRITES],
        from: [(null(), 0); READS],
        sum: null_mut(),
    };
    let mut alike = true;
    count!(i < WRITES, 1, {
        alike &= writes[i].rows == rows && writes[i].columns == columns;
        job.to[i] = (writes[i].values.as_mut_ptr(), writes[i].stride);
    });
    count!(i < READS, 1, {
        alike &= reads[i].rows == rows && reads[i].columns == columns;
        job.from[i] = (reads[i].values.as_ptr(), reads[i].stride);
    });
    assert!(alike, "lanewise! needs views of one shape");
    job
}

/// Views of one shape, each as its first value and its stride. They are live borrows.
pub(super) struct Job<T, F, const WRITES: usize, const READS: usize> {
    pub formula: F,
    pub rows: usize,
    pub columns: usize,
    pub to: [(*mut T, usize); WRITES],
    pub from: [(*const T, usize); READS],
    /// For a [`Tally`](super::Tally): where the sum goes, with its lanes kept apart. Only one vector in as many as
    /// there are lanes is then visited.
    pub sum: *mut T,
}

/// With `KEEPS`, what follows a row is left as it was.
#[inline(never)]
pub(super) fn run<
    T: Real,
    F: Formula<WRITES, READS>,
    const WRITES: usize,
    const READS: usize,
    const KEEPS: bool,
>(
    job: &Job<T, F, WRITES, READS>,
) -> f64 {
    dispatch!(simd => run_with::<_, _, _, WRITES, READS, KEEPS>(simd, job))
}

#[inline(always)]
fn run_with<
    S: Simd,
    T: Real,
    F: Formula<WRITES, READS>,
    const WRITES: usize,
    const READS: usize,
    const KEEPS: bool,
>(
    simd: S,
    &Job { formula, rows, columns, mut to, mut from, sum: apart }: &Job<T, F, WRITES, READS>,
) -> f64 {
    let (width, zero) = (Lanes::<(S, T)>::LEN, Lanes::<(S, T)>::splat(simd, T::of(0.0)));
    let (mut sum, mut has_sum) = (zero, false);
    // One vector. `keep` blanks the lanes that are padding. Every formula is compiled for each level and each use of
    // this, so it has no iterators or closures, which would take longer to compile than all the rest.
    macro_rules! visit {
        ($column:expr, |$lanes:ident, $padding:ident| $keep:expr) => {{
            let (mut written, mut read) = ([zero; WRITES], [zero; READS]);
            // SAFETY: the vector starts within a row of each view, so it ends within that row's padding.
            unsafe {
                count!(i < WRITES, 1, written[i] = Lanes::load(simd, to[i].0.add($column)));
                count!(i < READS, 1, read[i] = Lanes::load(simd, from[i].0.add($column)));
                let (old, $padding) = (written, zero);
                if let Some($lanes) = formula.apply(&mut written, read) {
                    (sum, has_sum) = (sum + $keep, true);
                }
                count!(i < WRITES, 1, {
                    let ($lanes, $padding) = (written[i], if KEEPS { old[i] } else { zero });
                    $keep.store(to[i].0.add($column));
                });
            }
        }};
    }
    // Narrow layers are the common case in small nets, and an inner loop would double their cost.
    let whole = if columns == width { 0 } else { columns - columns % width };
    let is_real = first_lanes::<S, T>(simd, columns - whole);
    count!(row < rows, 1, {
        count!(
            column < whole,
            if has_sum && !apart.is_null() { width * width } else { width },
            visit!(column, |lanes, _padding| lanes)
        );
        if whole < columns {
            visit!(whole, |lanes, padding| Lanes::<(S, T)>(is_real.select(lanes.0, padding.0)));
        }
        count!(i < WRITES, 1, to[i].0 = to[i].0.wrapping_add(to[i].1));
        count!(i < READS, 1, from[i].0 = from[i].0.wrapping_add(from[i].1));
    });
    if has_sum && !apart.is_null() {
        // SAFETY: a tally has room for a vector there.
        unsafe { sum.store(apart) };
    } else if has_sum {
        return sum.0.reduce_sum().as_f64();
    }
    0.0
}

#[inline(always)]
fn first_lanes<S: Simd, T: Real>(simd: S, count: usize) -> <<(S, T) as Parts>::Vector as SimdBase<S>>::Mask {
    let numbers = Lanes::<(S, T)>(SimdBase::from_fn(simd, |lane| T::of(lane as f64)));
    numbers.constant(f64::from(count as u8)).0.simd_gt(numbers.0)
}

/// The position of the first NaN or infinity.
#[inline(never)]
pub(crate) fn first_not_finite<T: Real>(values: &[T]) -> Option<usize> {
    let finite = values.len() >= line::<T>() && dispatch!(simd => all_finite(simd, values));
    if finite { None } else { values.iter().position(|value| !value.is_finite()) }
}

#[inline(always)]
fn all_finite<S: Simd, T: Real>(simd: S, values: &[T]) -> bool {
    let width = Lanes::<(S, T)>::LEN;
    let last = values.len() - width;
    // A finite number times zero is zero, and anything else times zero is NaN. The last vector may overlap.
    let load = |values: &[T]| Lanes::<(S, T)>(SimdBase::from_slice(simd, values)) * 0.0;
    let mut sum = load(&values[last..]);
    for vector in values.chunks_exact(width) {
        sum += load(vector);
    }
    sum.0.is_finite().all_true()
}
