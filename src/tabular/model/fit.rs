//! The net and the training that both models use.

use std::ops::ControlFlow;

use nalgebra::DMatrix;

use super::encoding::Encoding;
use crate::activation::Relu;
use crate::data::{Dataset, Records};
use crate::error::Result;
use crate::kernel::Scratch;
use crate::loss::Loss;
use crate::net::{Net, Network};
use crate::optim::{Adam, Schedule};
use crate::tabular::Table;
use crate::topology::{Blueprint, Layer};
use crate::train::{Observer, Progress, Stop};

/// A net with the encoding of its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub encoding: Encoding,
    pub net: Network<f32>,
}

/// What differs between predicting a label and a quantity.
pub(super) struct Recipe<L> {
    pub output: Layer,
    pub loss: L,
    pub dropout: f64,
    /// It stands for a prior, whose weight falls as the rows add up. Unlike early stopping, it needs no rows held out.
    pub decay: f64,
}

/// Shows an observer how a run goes, but not the net.
struct Blind<'a>(&'a mut dyn Observer<()>);

impl Observer<Net<f32>> for Blind<'_> {
    #[inline]
    fn start(&mut self, _: &Net<f32>) -> Result<()> {
        self.0.start(&())
    }

    #[inline]
    fn observe(&mut self, progress: &Progress<Net<f32>>) -> Result<ControlFlow<()>> {
        let &Progress { epoch, epoch_limit, error, .. } = progress;
        self.0.observe(&Progress { epoch, epoch_limit, error, model: &() })
    }

    #[inline]
    fn finish(&mut self, _: &mut Net<f32>) -> Result<()> {
        self.0.finish(&mut ())
    }
}

impl Pipeline {
    pub(super) fn fit(
        encoding: Encoding,
        table: &Table,
        targets: Records<f32>,
        Recipe { output, loss, dropout, decay }: Recipe<impl Loss<f32> + 'static>,
        seed: u64,
        observer: &mut dyn Observer<()>,
    ) -> Result<Self> {
        let data = Dataset::from_records(encoding.inputs(table)?, targets)?;
        let hidden = |name, size| Layer::hidden(name, size).activation(Relu).dropout(dropout);
        let layers =
            [Layer::input("input", encoding.width()), hidden("hidden1", 96), hidden("hidden2", 32), output];
        let mut net = Network::new(&Blueprint::chain(layers), seed)?;
        if net.layers().any(Layer::is_lone_softmax) {
            // With one label there is nothing to learn.
            return Ok(Self { encoding, net });
        }

        let block_size = (data.len() / 12).clamp(24, 128);
        let blocks = data.len().div_ceil(block_size);
        let epochs = 400_usize.div_ceil(blocks).max(48);
        let updates = (epochs * blocks) as u64;
        let mut optimizer = (Adam::new(0.02)?.with_loss(loss).with_decay(decay.min(2.0))?)
            .with_schedule(Schedule::Cosine { warm_up: updates / 20, updates })?;
        let source = data.blocks(block_size).shuffled(seed);
        net.train_with(source, &mut optimizer, Stop::epochs(epochs), &mut Blind(observer))?;
        Ok(Self { encoding, net })
    }

    #[inline]
    pub(super) fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.encoding.table.columns.iter().map(|known| known.name.as_str())
    }

    #[inline]
    pub(super) fn outputs(&self, table: &Table) -> Result<DMatrix<f32>> {
        let inputs = self.encoding.inputs(table)?;
        self.net.predict_batch(&inputs.matrix())
    }

    #[inline]
    pub(super) fn outputs_of_row(
        &self,
        write: impl FnOnce(&Encoding, &mut [f32]) -> Result<()>,
        outputs: &mut [f32],
    ) -> Result<()> {
        let mut scratch = Scratch::<f32>::new(self.net.input_count());
        let inputs = scratch.values();
        write(&self.encoding, inputs)?;
        self.net.predict_into(inputs, outputs)
    }
}
