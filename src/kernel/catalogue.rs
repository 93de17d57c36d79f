//! The product kernels that are compiled for each level and precision.

use fearless_simd::prelude::*;

use super::Pair;
use super::lanes::{Lanes, width_of};
use super::level::with_token;
use super::tile::{Kernel, cover, cover_narrow, cover_outer};
use crate::real::{Precision, Real};

/// Calls `$call` with a run-time number as the constant `$name`.
macro_rules! with_constant {
    ($value:expr, [$($case:literal)*], $name:ident => $call:expr) => {
        match $value {
            $($case => {
                const $name: usize = $case;
                $call
            })*
            _ => unreachable!("no kernel has this size"),
        }
    };
}
pub(super) use with_constant;

/// What a level has to work with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Registers {
    /// AVX-512 and NEON have 32.
    Many,
    /// AVX2 has 16.
    Few,
    /// Few processors lack all of those, so the rest get few kernels.
    Basic,
}

impl Registers {
    pub(super) const fn of<S: Simd>() -> Self {
        match Lanes::<(S, f32)>::LEN {
            16 => Self::Many,
            8 => Self::Few,
            _ if cfg!(target_arch = "aarch64") => Self::Many,
            _ => Self::Basic,
        }
    }

    /// The widest panel, in vectors. A lone row needs eight independent sums to hide their latency.
    pub(super) const fn most_vectors(self, rows: usize) -> usize {
        match (self, rows) {
            (Self::Basic, 1) | (Self::Many, 2..) => 4,
            (_, 1) => 8,
            _ => 2,
        }
    }

    /// The rows and vectors of the largest tile for nets side by side, where a value of `a` takes a whole load.
    const fn most_side_by_side(self) -> Pair {
        match self {
            Self::Many => (5, 5),
            Self::Few => (4, 3),
            Self::Basic => (3, 2),
        }
    }

    /// The tallest tile that leaves registers for a row of `b` and one value of `a`.
    pub(super) const fn most_rows(self, vectors: usize) -> usize {
        match (self, vectors) {
            (Self::Basic, 1 | 2) => 4,
            (_, 1) | (Self::Many, 2) => 10,
            (Self::Many, 3) => 8,
            (Self::Few, 2) | (Self::Many, 4) => 6,
            _ if vectors <= self.most_vectors(1) => 1,
            _ => 0,
        }
    }
}

/// One level's kernels in one precision. Plans reach kernels only through this, so a program holds those of the
/// precisions that it uses.
pub(crate) struct Catalogue {
    pub(crate) precision: Precision,
    pub(super) registers: Registers,
    /// The values in a vector.
    pub(super) width: usize,
    /// The nets that lie side by side: 1, or one in each lane.
    pub(crate) lanes: usize,
    /// By its rows and vectors.
    pub(super) tile: fn(usize, usize) -> Kernel,
    /// For a depth of 1, by its vectors.
    pub(super) outer: fn(usize) -> Kernel,
    /// By its columns, which fill at most a quarter of a vector.
    pub(super) narrow: fn(usize) -> Kernel,
}

/// A kernel that the level does not use is not compiled.
macro_rules! kernel_if {
    ($is_used:expr, $kernel:expr) => {
        match const { $is_used } {
            true => $kernel,
            false => unreachable!("no kernel has this size"),
        }
    };
}

impl Catalogue {
    /// For the level in use.
    #[inline(never)]
    pub(crate) fn current<T: Real>() -> &'static Self {
        with_token!(simd => Self::at_level::<_, T>(simd))
    }

    /// The values in a vector, at the level in use.
    #[inline(always)]
    pub(crate) fn width<T: Real>() -> usize {
        with_token!(simd => width_of::<_, T>(simd))
    }

    /// For one net in each lane. Only the programs that ask for them hold these kernels.
    pub(crate) fn side_by_side<T: Real>() -> &'static Self {
        fn tile<S: Simd, T: Real, const VECTORS: usize>(rows: usize) -> Kernel {
            with_constant!(rows, [1 2 3 4 5], ROWS => kernel_if!(
                ROWS <= Registers::of::<S>().most_side_by_side().0 && VECTORS <= Registers::of::<S>().most_side_by_side().1,
                cover::<S, T, ROWS, VECTORS, true>
            ))
        }
        fn at_level<S: Simd, T: Real>(_: S) -> &'static Catalogue {
            const {
                &Catalogue {
                    precision: Precision::of::<T>(),
                    registers: Registers::of::<S>(),
                    width: Lanes::<(S, T)>::LEN,
                    lanes: Lanes::<(S, T)>::LEN,
                    tile: |rows, vectors| with_constant!(vectors, [1 2 3 4 5], VECTORS => tile::<S, T, VECTORS>(rows)),
                    outer: |_| unreachable!("tiles serve every depth"),
                    narrow: |_| unreachable!("every vector is full"),
                }
            }
        }
        with_token!(simd => at_level::<_, T>(simd))
    }

    /// The widest panel for so many rows, in vectors.
    pub(super) fn most_vectors(&self, rows: usize) -> usize {
        if self.lanes > 1 { self.registers.most_side_by_side().1 } else { self.registers.most_vectors(rows) }
    }

    /// The tallest tile in a panel of so many vectors.
    pub(super) fn most_rows(&self, vectors: usize) -> usize {
        if self.lanes > 1 { self.registers.most_side_by_side().0 } else { self.registers.most_rows(vectors) }
    }

    fn at_level<S: Simd, T: Real>(_: S) -> &'static Self {
        fn tile<S: Simd, T: Real, const VECTORS: usize>(rows: usize) -> Kernel {
            with_constant!(rows, [1 2 3 4 5 6 7 8 9 10], ROWS => {
                kernel_if!(ROWS <= Registers::of::<S>().most_rows(VECTORS), cover::<S, T, ROWS, VECTORS, false>)
            })
        }
        const {
            &Self {
                precision: Precision::of::<T>(),
                registers: Registers::of::<S>(),
                width: Lanes::<(S, T)>::LEN,
                lanes: 1,
                tile: |rows, vectors| with_constant!(vectors, [1 2 3 4 5 6 7 8], VECTORS => tile::<S, T, VECTORS>(rows)),
                outer: |vectors| {
                    with_constant!(vectors, [1 2 3 4], VECTORS => {
                        kernel_if!(!matches!(Registers::of::<S>(), Registers::Basic), cover_outer::<S, T, VECTORS>)
                    })
                },
                narrow: |columns| {
                    with_constant!(columns, [1 2 3 4], COLUMNS => kernel_if!(
                        COLUMNS <= Lanes::<(S, T)>::LEN / 4 && !matches!(Registers::of::<S>(), Registers::Basic),
                        cover_narrow::<S, T, COLUMNS>
                    ))
                },
            }
        }
    }
}
