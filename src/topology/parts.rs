//! The nodes and links of a [`Topology`](super::Topology).

use std::ops::Range;

use nalgebra::DMatrix;

use super::PerUnit;
use super::layer::{Layer, Role};
use crate::error::{Error, Result};
use crate::kernel::{Buffer, View};
use crate::real::{Precision, Real};

/// A layer in its place.
#[derive(Clone)]
pub(crate) struct Node {
    pub layer: Layer,
    /// The length of a padded row of this layer's total inputs.
    pub stride: usize,
    /// Where its biases start. Its other [vectors](Layer::vectors) follow, a stride apart.
    pub biases: usize,
    /// Its columns in a dataset's inputs or targets.
    pub columns: Range<usize>,
    pub incoming: Vec<usize>,
    pub outgoing: Vec<usize>,
    /// The ticks that its states need to reach an output.
    pub delay_to_output: usize,
}

impl Node {
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.layer.size
    }

    #[inline(always)]
    pub(crate) fn is_input(&self) -> bool {
        self.layer.role == Role::Input
    }

    /// Where one of its vectors lies, if it has that.
    pub(crate) fn vector(&self, which: PerUnit) -> Result<Range<usize>> {
        let row = self.layer.vectors().position(|own| own == which);
        let start = self.biases
            + self.stride * row.ok_or_else(|| self.error("has no such biases, scales or shifts"))?;
        Ok(start..start + self.layer.width())
    }

    /// Where all of them lie.
    #[inline]
    pub(crate) fn range(&self) -> Range<usize> {
        self.biases..self.biases + self.layer.vectors().count() * self.stride
    }

    /// Where those lie that are [frozen](Layer::frozen_vectors).
    #[inline]
    pub(crate) fn frozen_range(&self) -> Range<usize> {
        self.biases..self.biases + self.layer.frozen_vectors() * self.stride
    }

    /// Refuses a bias where there is none.
    pub(crate) fn check_has<T: Real>(&self, which: PerUnit, values: &[T]) -> Result<()> {
        match self.layer.lacks(which) && values.iter().any(|value| !value.is_zero()) {
            true => Err(self.error("has no biases, so they can only be 0")),
            false => Ok(()),
        }
    }

    pub(crate) fn error(&self, problem: &'static str) -> Error {
        Error::Layer { name: self.layer.name.clone(), problem }
    }
}

/// One direction of a connection, in its place.
#[derive(Clone, Default)]
pub(crate) struct Link {
    pub from: usize,
    pub to: usize,
    /// 0 or 1 ticks.
    pub delay: usize,
    pub senders: usize,
    pub receivers: usize,
    pub stride: usize,
    /// Where its weights start.
    pub start: usize,
    /// Where their transpose starts, in the backward pass's buffer. Links from inputs need none.
    pub transposed_start: usize,
    pub transposed_stride: usize,
    /// Whether it comes from indices, so that a step reads and moves only some of its rows.
    pub is_lookup: bool,
    /// 1 where units are joined and 0 elsewhere, over the same bytes as the weights. So an `f64` has two.
    pub mask: Option<Buffer<f32>>,
    /// The link whose weights are the transpose of these. It may be this one.
    pub twin: Option<usize>,
    pub frozen: bool,
}

impl Link {
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + self.senders * self.stride
    }

    #[inline(always)]
    pub(crate) fn at(&self, sender: usize, receiver: usize) -> usize {
        self.start + sender * self.stride + receiver
    }

    #[inline(always)]
    pub(crate) fn joins(&self, sender: usize, receiver: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| {
            mask[(sender * self.stride + receiver) << usize::from(mask.len() > self.range().len())] > 0.0
        })
    }

    #[inline(always)]
    pub(crate) fn view<'a, T: Real>(&self, buffer: &'a [T]) -> View<'a, T> {
        View::new(&buffer[self.start..], self.senders, self.receivers, self.stride)
    }

    /// The wiring as a [`Wiring::Mask`](super::Wiring::Mask) holds it.
    pub(crate) fn joined(&self) -> DMatrix<bool> {
        DMatrix::from_fn(self.receivers, self.senders, |receiver, sender| self.joins(sender, receiver))
    }

    pub(super) fn set_mask(&mut self, joined: &DMatrix<bool>, precision: Precision) {
        let words = precision.size() / size_of::<f32>();
        let mut mask = Buffer::zeros(self.range().len() * words);
        for (row, sender) in
            mask.chunks_mut(self.stride * words).zip(joined.as_slice().chunks(self.receivers))
        {
            row.chunks_mut(words).zip(sender).for_each(|(value, &joined)| value.fill(joined.into()));
        }
        self.mask = Some(mask);
    }
}
