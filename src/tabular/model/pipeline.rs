//! What both models are: an encoder, and the net that takes its inputs.

use std::fmt;

use rand::seq::SliceRandom;

use super::HeldOut;
use super::encode::Encoder;
use super::encode::encoder::{Coded, starts};
use super::encode::knots::Place;
use crate::error::Result;
use crate::kernel::{Factor, Scratch, SparseMatrix};
use crate::net::Network;
use crate::random::{Purpose, stream};
use crate::tabular::Table;
use crate::tabular::cells::quoted;

/// The rows that are predicted at a time.
const CHUNK: usize = 4096;
/// Permutations are repeated until they have covered so many rows, up to five times.
const ENOUGH_ROWS: usize = 5000;

#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub encoder: Encoder,
    pub net: Network<f32>,
    pub held_out: Option<HeldOut>,
}

impl Pipeline {
    /// The net's outputs, row by row.
    #[inline]
    pub(super) fn outputs(&self, table: &Table) -> Result<Vec<f32>> {
        Ok(self.outputs_of(&self.encoder.coded(table)?))
    }

    #[inline]
    fn outputs_of(&self, coded: &Coded) -> Vec<f32> {
        let mut outputs = vec![0.0; coded.rows * self.net.output_count()];
        for (first, outputs) in (0..).step_by(CHUNK).zip(outputs.chunks_mut(CHUNK * self.net.output_count()))
        {
            let mut inputs = SparseMatrix::new(self.net.input_count());
            for row in first..coded.rows.min(first + CHUNK) {
                inputs.push_row(
                    coded
                        .row(row)
                        .iter()
                        .flat_map(|place| place.entries())
                        .map(|(at, value)| (at as usize, value)),
                );
            }
            self.net.predict_factor(inputs.all(), outputs);
        }
        outputs
    }

    /// `place` gives its argument each of the row's places.
    pub(super) fn outputs_of_row(
        &self,
        place: impl FnOnce(&mut dyn FnMut(Place)) -> Result<()>,
        outputs: &mut [f32],
    ) -> Result<()> {
        crate::error::same_size("number of outputs", self.net.output_count(), outputs.len())?;
        // No row turns on more inputs than there are.
        let (mut scratch, mut count) = (Scratch::<(u32, f32)>::new(self.net.input_count()), 0);
        let entries = scratch.values();
        place(&mut |place| place.entries().for_each(|entry| (entries[count], count) = (entry, count + 1)))?;
        self.net.predict_factor(Factor::of_entries(&[0, count], entries, self.net.input_count()), outputs);
        Ok(())
    }

    /// For each column that is used, how much `loss` grows when that column is shuffled among the rows. The greatest
    /// comes first.
    #[inline]
    pub(super) fn importance(
        &self,
        table: &Table,
        seed: u64,
        loss: &dyn Fn(&[f32]) -> Result<f64>,
    ) -> Result<Vec<(&str, f64)>> {
        let mut coded = self.encoder.coded(table)?;
        let (before, original) = (loss(&self.outputs_of(&coded))?, coded.places.clone());
        let (repeats, mut order) =
            (ENOUGH_ROWS.div_ceil(coded.rows).min(5), (0..coded.rows).collect::<Vec<_>>());
        let (counts, mut random) = (
            || self.encoder.treatments.iter().map(|own| own.parts().count()),
            stream(seed, Purpose::Shuffle, 0),
        );
        let mut growths = Vec::new();
        for ((name, count), first) in
            self.encoder.columns().zip(counts()).zip(starts(counts())).filter(|((_, count), _)| *count > 0)
        {
            let mut sum = 0.0;
            let take = |coded: &mut Coded, order: &mut dyn Iterator<Item = usize>| {
                for (row, from) in coded.places.chunks_exact_mut(coded.parts).zip(order) {
                    row[first..first + count]
                        .copy_from_slice(&original[from * coded.parts + first..][..count]);
                }
            };
            for _ in 0..repeats {
                order.shuffle(&mut random);
                take(&mut coded, &mut order.iter().copied());
                sum += loss(&self.outputs_of(&coded))? - before;
            }
            take(&mut coded, &mut (0..));
            growths.push((name, sum / repeats as f64));
        }
        growths.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(growths)
    }

    #[inline]
    pub(super) fn report(&self, f: &mut fmt::Formatter<'_>, loss_name: &str) -> fmt::Result {
        write!(f, "{} from {}", quoted(&self.encoder.table.target.name), self.encoder)?;
        let Some(HeldOut { rows, loss, constant_loss }) = self.held_out else {
            return f.write_str("\nno rows were held out");
        };
        write!(
            f,
            "\nheld-out {loss_name} on {rows} rows: {loss:.4} (a constant answer: {constant_loss:.4})"
        )?;
        f.write_str(if loss != constant_loss {
            ""
        } else {
            "\nthe columns tell nothing that holds up, so the answer is constant"
        })
    }
}

/// Defines the methods that both models have, from their field `pipeline`.
macro_rules! shows_pipeline {
    () => {
        /// The names of the training table's columns, without the target.
        pub fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
            self.pipeline.encoder.columns()
        }

        /// The name of the column that it predicts.
        pub fn target(&self) -> &str {
            &self.pipeline.encoder.table.target.name
        }

        /// What it makes of each column. It also counts the cells of a table that it does not recognise.
        pub fn encoder(&self) -> &super::Encoder {
            &self.pipeline.encoder
        }

        /// The net inside, which takes the encoder's inputs.
        pub fn net(&self) -> &crate::Network<f32> {
            &self.pipeline.net
        }

        /// Its loss on rows that it held out. `None` if there were under 10 rows, or it is from a file of version 1.
        pub fn held_out(&self) -> Option<super::HeldOut> {
            self.pipeline.held_out
        }
    };
}
pub(super) use shows_pipeline;
