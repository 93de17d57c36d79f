//! Views described by position, so that a pass can work them out once and borrow them many times.

use std::marker::PhantomData;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::count;
use super::view::{View, ViewMut};
use crate::real::{Precision, Real};

/// One of the buffers of an [`Arena`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Scratch,
    Gradient,
    Parameters,
    Transposed,
}

/// Where a view lies.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    start: u32,
    /// With its last row's padding.
    len: u32,
    /// For each precision. In the other one it lies outside any buffer, so it cannot be found there.
    ends: [u32; 2],
    rows: u32,
    columns: u32,
    pub(super) stride: u32,
    space: Space,
    pub(super) writable: bool,
}

impl Slot {
    pub(crate) const EMPTY: Self = Self {
        start: 0,
        len: 0,
        ends: [0; 2],
        rows: 0,
        columns: 0,
        stride: 0,
        space: Space::Scratch,
        writable: true,
    };

    /// `start` and `stride` are whole cache lines. With a `stride` of 0, one row stands for all.
    pub(crate) fn new(
        precision: Precision,
        space: Space,
        start: usize,
        (rows, columns): (usize, usize),
        stride: usize,
    ) -> Self {
        let small =
            |number: usize| u32::try_from(number).expect("the limits on a net keep offsets in 32 bits");
        assert!(rows > 0 && precision.padded(start) == start && precision.padded(stride) == stride);
        let (len, mut ends) = (small((rows - 1) * stride + precision.padded(columns)), [u32::MAX; 2]);
        ends[precision as usize] = small(start + len as usize);
        Self {
            start: small(start),
            rows: small(rows),
            columns: small(columns),
            stride: small(stride),
            len,
            ends,
            space,
            writable: stride >= columns && matches!(space, Space::Scratch | Space::Gradient),
        }
    }

    pub(super) fn is_in(&self, precision: Precision) -> bool {
        self.ends[precision as usize] != u32::MAX
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows as usize, self.columns as usize)
    }

    #[inline(always)]
    pub(super) fn is_apart_from(&self, other: &Self) -> bool {
        let end = |slot: &Self| slot.ends[0].min(slot.ends[1]);
        end(other) <= self.start || end(self) <= other.start || self.space != other.space
    }
}

/// Slots to write, which overlap no others, and slots to read.
pub(crate) struct Apart<const WRITES: usize, const READS: usize>([Slot; WRITES], [Slot; READS]);

impl<const WRITES: usize, const READS: usize> Apart<WRITES, READS> {
    /// Those that are left out are empty.
    pub(crate) fn new(writes: &[Slot], reads: &[Slot]) -> Self {
        for (done, slot) in writes.iter().enumerate() {
            let mut others = writes[..done].iter().chain(reads);
            assert!(slot.writable && others.all(|other| slot.is_apart_from(other)), "a slot is shared");
        }
        let mut slots = Self([Slot::EMPTY; WRITES], [Slot::EMPTY; READS]);
        slots.0[..writes.len()].copy_from_slice(writes);
        slots.1[..reads.len()].copy_from_slice(reads);
        slots
    }
}

/// The buffers that a pass works on.
pub(crate) struct Arena<'a, T> {
    /// Each one's start and length.
    buffers: [(*mut T, u32); 4],
    borrows: PhantomData<&'a mut [T]>,
}

impl<'a, T: Real> Arena<'a, T> {
    #[inline(always)]
    pub(crate) fn new([scratch, gradient]: [&'a mut [T]; 2], [parameters, transposed]: [&'a [T]; 2]) -> Self {
        let len = |values: &[T]| values.len().min(u32::MAX as usize - 1) as u32;
        let (write, read) = (
            |values: &mut [T]| {
                let len = len(values);
                (values.as_mut_ptr(), len)
            },
            |values: &[T]| (values.as_ptr().cast_mut(), len(values)),
        );
        let buffers = [write(scratch), write(gradient), read(parameters), read(transposed)];
        Self { buffers, borrows: PhantomData }
    }

    /// The first value of a slot, all of which is within its buffer.
    #[inline(always)]
    pub(super) fn locate(&self, slot: &Slot) -> *mut T {
        let (base, len) = self.buffers[slot.space as usize];
        assert!(slot.ends[Precision::of::<T>() as usize] <= len, "a slot lies outside its buffer");
        base.wrapping_add(slot.start as usize)
    }

    #[inline(always)]
    pub(crate) fn borrow<const WRITES: usize, const READS: usize>(
        &mut self,
        Apart(writes, reads): &Apart<WRITES, READS>,
    ) -> ([ViewMut<'_, T>; WRITES], [View<'_, T>; READS]) {
        // SAFETY: each slot is within a buffer that `self` borrows, and those to write are apart from all others.
        unsafe {
            let write = |slot: &Slot| {
                let (values, (rows, columns)) =
                    (from_raw_parts_mut(self.locate(slot), slot.len as usize), slot.shape());
                ViewMut { values, rows, columns, stride: slot.stride as usize }
            };
            let read = |slot: &Slot| {
                let (values, (rows, columns)) =
                    (from_raw_parts(self.locate(slot), slot.len as usize), slot.shape());
                View { values, rows, columns, stride: slot.stride as usize }
            };
            // Plain loops, which inline where `array::map` does not.
            let (mut to, mut from) = ([const { ViewMut::empty() }; WRITES], [View::EMPTY; READS]);
            count!(index < WRITES, 1, to[index] = write(&writes[index]));
            count!(index < READS, 1, from[index] = read(&reads[index]));
            (to, from)
        }
    }
}
