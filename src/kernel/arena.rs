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

/// Which of a slot's rows a [`Span`] picks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum At {
    /// The first ones.
    Top,
    Before,
    Now,
}

/// Some rows of every slot, so that one step can serve each tick in turn. Without a span, a step takes whole slots.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// For each [`At`].
    firsts: [u32; 3],
    rows: u32,
}

impl Span {
    #[inline(always)]
    pub(crate) fn new(before: usize, now: usize, rows: usize) -> Self {
        Self { firsts: [0, before as u32, now as u32], rows: rows as u32 }
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> usize {
        self.firsts[At::Now as usize] as usize
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> usize {
        self.rows as usize
    }

    /// Checks that a step which writes one [`At`] of a slot, and reads another, has rows that are apart.
    #[inline(always)]
    pub(super) fn check(span: Option<&Self>, shares_a_slot: bool) {
        let is_apart = |span: &Self| span.firsts[At::Before as usize] as usize + span.rows() <= span.now();
        assert!(!shares_a_slot || span.is_some_and(is_apart), "a slot is shared");
    }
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
    at: At,
    pub(super) writable: bool,
}

impl Slot {
    pub(crate) const EMPTY: Self = Self {
        start: 0,
        len: 0,
        ends: [0; 2],
        rows: u32::MAX,
        columns: 0,
        stride: 0,
        space: Space::Scratch,
        at: At::Top,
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
            at: At::Top,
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

    pub(crate) fn at(self, at: At) -> Self {
        Self { at, ..self }
    }

    /// The same for a matrix that every span leaves whole. It can only be located.
    pub(super) fn whole(self) -> Self {
        Self { at: At::Top, rows: u32::MAX, ..self }
    }

    /// Whether it overlaps any of the others.
    ///
    /// # Panics
    /// If it does, and a span cannot keep them apart.
    pub(super) fn is_shared_with<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> bool {
        let end = |slot: &Self| slot.ends[0].min(slot.ends[1]);
        let overlaps =
            |other: &&Self| end(other) > self.start && end(self) > other.start && self.space == other.space;
        others.into_iter().filter(overlaps).fold(false, |_, other| {
            let are_neighbours = matches!((self.at, other.at), (At::Now, At::Before) | (At::Before, At::Now));
            assert!(
                are_neighbours && (self.start, self.stride) == (other.start, other.stride),
                "a slot is shared"
            );
            true
        })
    }
}

/// Slots to write, which overlap no others, and slots to read.
pub(crate) struct Apart<const WRITES: usize, const READS: usize> {
    writes: [Slot; WRITES],
    reads: [Slot; READS],
    shares_a_slot: bool,
}

impl<const WRITES: usize, const READS: usize> Apart<WRITES, READS> {
    /// Those that are left out are empty.
    pub(crate) fn new(writes: &[Slot], reads: &[Slot]) -> Self {
        let mut slots =
            Self { writes: [Slot::EMPTY; WRITES], reads: [Slot::EMPTY; READS], shares_a_slot: false };
        for (done, slot) in writes.iter().enumerate() {
            assert!(slot.writable, "a slot cannot be written");
            slots.shares_a_slot |= slot.is_shared_with(writes[..done].iter().chain(reads));
        }
        slots.writes[..writes.len()].copy_from_slice(writes);
        slots.reads[..reads.len()].copy_from_slice(reads);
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

    /// The first value of a span of a slot, all of which is within its buffer.
    #[inline(always)]
    pub(super) fn locate(&self, slot: &Slot, span: Option<&Span>) -> *mut T {
        let (base, len) = self.buffers[slot.space as usize];
        assert!(slot.ends[Precision::of::<T>() as usize] <= len, "a slot lies outside its buffer");
        let Some(span) = span else { return base.wrapping_add(slot.start as usize) };
        let first = span.firsts[slot.at as usize] as usize;
        assert!(span.rows > 0 && first + span.rows() <= slot.rows as usize, "a span lies outside its slot");
        base.wrapping_add(slot.start as usize + first * slot.stride as usize)
    }

    #[inline(always)]
    pub(crate) fn borrow<const WRITES: usize, const READS: usize>(
        &mut self,
        Apart { writes, reads, shares_a_slot }: &Apart<WRITES, READS>,
        span: Option<&Span>,
    ) -> ([ViewMut<'_, T>; WRITES], [View<'_, T>; READS]) {
        Span::check(span, *shares_a_slot);
        let extent = |slot: &Slot| {
            let ((all, columns), stride) = (slot.shape(), slot.stride as usize);
            let rows = span.map_or(all, Span::rows);
            (self.locate(slot, span), slot.len as usize - (all - rows) * stride, rows, columns, stride)
        };
        // SAFETY: each slot is within a buffer that `self` borrows, and those to write are apart from all others.
        unsafe {
            let write = |slot: &Slot| {
                let (first, len, rows, columns, stride) = extent(slot);
                ViewMut { values: from_raw_parts_mut(first, len), rows, columns, stride }
            };
            let read = |slot: &Slot| {
                let (first, len, rows, columns, stride) = extent(slot);
                View { values: from_raw_parts(first, len), rows, columns, stride }
            };
            // Plain loops, which inline where `array::map` does not.
            let (mut to, mut from) = ([const { ViewMut::empty() }; WRITES], [View::EMPTY; READS]);
            count!(index < WRITES, 1, to[index] = write(&writes[index]));
            count!(index < READS, 1, from[index] = read(&reads[index]));
            (to, from)
        }
    }
}
