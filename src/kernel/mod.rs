//! Aligned memory, products and element-wise formulas: all of the crate's SIMD, and all of its `unsafe`.
//!
//! Every kernel is written once, for any vector width and both precisions. Values lie in [`View`]s, whose
//! rows are padded to whole cache lines, so no kernel needs a partial load or store.
//!
//! The inner loops work on raw pointers, for two reasons. Threads write interleaved columns of one result, which
//! slices cannot express. And a small net's kernel lasts tens of nanoseconds, so its shapes and overlaps are
//! checked once, when it is planned. The loops rely on one fact, asserted whenever a [`View`], [`ViewMut`]
//! or [`Slot`] is made or located: its buffer reaches to the end of its last padded row.

#![allow(unsafe_code)]

mod arena;
mod arithmetic;
mod bands;
mod buffer;
mod catalogue;
mod factor;
mod gates;
mod interrupt;
mod lanes;
mod lanewise;
mod level;
mod math;
mod multiply;
mod narrow;
mod padded;
mod product;
mod routine;
mod row_sum;
mod sparse;
mod strided;
mod tally;
pub(crate) mod threads;
mod tile;
mod tiling;
mod transpose;
mod view;
mod workspace;

pub(crate) use arena::{Apart, Arena, At, Slot, Space, Span};
pub(crate) use buffer::{Buffer, line, prefetch, reinterpret};
pub(crate) use catalogue::Catalogue;
pub(crate) use factor::Factor;
pub(crate) use gates::{gatewise, map_gates};
pub use interrupt::Interrupt;
pub use lanes::{Lanes, Operand, Width};
pub(crate) use lanewise::first_not_finite;
pub use lanewise::{Formula, Term, map};
pub use level::SimdLevel;
pub(crate) use math::TAIL_SINGLE;
pub(crate) use multiply::{multiply, multiply_by_blocks};
pub(crate) use padded::PaddedMatrix;
pub(crate) use product::{Base, Left, Product};
pub(crate) use routine::{Routine, run_routine};
pub(crate) use row_sum::RowSum;
pub(crate) use sparse::{Rows, SparseMatrix};
pub(crate) use strided::{Strided, StridedMut};
pub use tally::Tally;
pub(crate) use tally::{MOST_LANES, map_into, tallied};
pub(crate) use threads::Threads;
pub(crate) use transpose::{ByLanes, copy_out, copy_rows, transpose, transpose_vectors};
pub use view::{View, ViewMut};
pub(crate) use view::{padded, stride_for};
pub use workspace::Workspace;
pub(crate) use workspace::{Scratch, keep_cache, take_cache};

/// Rows and columns, or the strides along them.
type Pair = (usize, usize);

/// `for $i in (0..$end).step_by($step)`, for kernels. They are compiled many times over, and this is far less work
/// for the compiler than an iterator.
macro_rules! count {
    ($i:ident < $end:expr, $step:expr, $work:expr) => {{
        let mut $i = 0;
        while $i < $end {
            $work;
            $i += $step;
        }
    }};
}
use count;
