//! The coder's weights and settings.

use std::fmt;

use nalgebra::{DMatrix, DMatrixView};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::map::Map;
use crate::data::check_finite;
use crate::error::{Allowed, Result, index_below, not_empty, same_size, within_limit};
use crate::kernel::{PaddedMatrix, Threads, multiply, transpose};
use crate::random::{Purpose, stream};
use crate::{Real, lanewise};

/// The correlations of this many neurons take 512 MiB in `f64`.
const MOST_NEURONS: usize = 1 << 13;
const MOST_WEIGHTS: usize = 1 << 27;

/// How a code is found from the projections `p_i = w_i·x` and the cached correlations `c_ij = w_i·w_j`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Encoder {
    /// The thesis's encoder, and the default, with an inhibition of 1 and no refit.
    ///
    /// A neuron wins unless a similar one has a much greater projection, and the winners then inhibit each
    /// other. Outputs lie between 0 and the projection. It needs no number of active neurons and gives an ordered
    /// map, but its error for that number is several times that of [`Pursuit`](Self::Pursuit).
    Competition {
        /// `α`, above 0. More makes the strongest winners stand out. Above 2 the outputs may not have converged.
        inhibition: f64,
        /// Whether the winners' outputs are then moved towards non-negative least squares. Learning ignores it.
        refit: bool,
    },
    /// Orthogonal matching pursuit: adds, one at a time, the neuron that most reduces the least-squares error.
    /// Outputs have either sign.
    Pursuit {
        /// How many neurons to use. Fewer are used if the input is already explained.
        active: usize,
    },
}

/// A layer of neurons with unit weight vectors, which encodes an input as a few of their outputs.
///
/// See the [module](crate::sparse) for an example. A coder is `Send + Sync + Clone`, and encodes through `&self`.
#[derive(Clone)]
pub struct SparseCoder<T = f64> {
    pub(super) map: Map,
    pub(super) encoder: Encoder,
    /// Neurons × inputs.
    pub(super) weights: PaddedMatrix<T>,
    /// Inputs × neurons.
    pub(super) transposed: PaddedMatrix<T>,
    /// Neurons × neurons.
    pub(super) correlations: PaddedMatrix<T>,
}

impl<T: Real> SparseCoder<T> {
    /// A coder for cases of `inputs` values, with weight vectors in random directions.
    ///
    /// # Errors
    /// If there are no inputs or no neurons, more than 8,192 neurons, or more than 2²⁷ weights.
    pub fn new(inputs: usize, map: Map, seed: u64) -> Result<Self> {
        let mut coder = Self::zeros(inputs, map)?;
        let mut random = stream(seed, Purpose::Weights, 0);
        let weights = DMatrix::from_fn(map.neurons(), inputs, |_, _| T::of(random.sample(StandardNormal)));
        coder.set_weights(&weights)?;
        Ok(coder)
    }

    /// Takes saved weights, row by row, without changing a bit.
    #[cfg(feature = "formats")]
    pub(crate) fn from_unit_rows(inputs: usize, map: Map, weights: &[T]) -> Result<Self> {
        let mut coder = Self::zeros(inputs, map)?;
        for (neuron, row) in weights.chunks(inputs).enumerate() {
            let length = row.iter().map(|weight| weight.as_f64().powi(2)).sum::<f64>().sqrt();
            let what = format_args!("departure of neuron {neuron} from length 1, in %");
            Allowed::ZeroToOne.check(what, 100.0 * (length - 1.0).abs())?;
            coder.weights.view_mut().row_mut(neuron).copy_from_slice(row);
        }
        coder.refresh();
        Ok(coder)
    }

    fn zeros(inputs: usize, map: Map) -> Result<Self> {
        let neurons = map.neurons();
        not_empty("number of inputs", inputs)?;
        not_empty("number of neurons", neurons)?;
        within_limit("neurons, whose correlations are all cached", MOST_NEURONS, neurons as u128)?;
        within_limit("weights of a sparse coder", MOST_WEIGHTS, inputs as u128 * neurons.max(16) as u128)?;
        Ok(Self {
            map,
            encoder: Encoder::Competition { inhibition: 1.0, refit: false },
            weights: PaddedMatrix::zeros(neurons, inputs),
            transposed: PaddedMatrix::zeros(inputs, neurons),
            correlations: PaddedMatrix::zeros(neurons, neurons),
        })
    }

    /// Chooses the encoder, before or after training.
    ///
    /// # Errors
    /// If the inhibition is not above 0, or the number of active neurons is 0 or more than there are.
    pub fn with_encoder(self, encoder: Encoder) -> Result<Self> {
        match encoder {
            Encoder::Competition { inhibition, .. } => {
                _ = Allowed::Positive.check("inhibition", T::of(inhibition * 1e6).as_f64() / 1e6)?
            }
            Encoder::Pursuit { active } => {
                not_empty("number of active neurons", active)?;
                index_below("number of active neurons", self.map.neurons() + 1, active)?;
            }
        }
        Ok(Self { encoder, ..self })
    }

    /// The encoder.
    pub fn encoder(&self) -> Encoder {
        self.encoder
    }

    /// The map.
    pub fn map(&self) -> Map {
        self.map
    }

    /// The number of values in a case.
    pub fn input_count(&self) -> usize {
        self.weights.view().columns()
    }

    /// The weights: one row of length 1 per neuron.
    pub fn weights(&self) -> DMatrixView<'_, T> {
        self.transposed.view().as_transposed_matrix()
    }

    /// `c_ij = w_i·w_j`. Anything within 1e-6 of 1 is stored as 1, so that twin neurons never both win.
    pub fn correlations(&self) -> DMatrixView<'_, T> {
        self.correlations.view().as_transposed_matrix()
    }

    /// Replaces the [`weights`](Self::weights), scaling each row to length 1.
    ///
    /// # Errors
    /// If the shape differs, if a value is not finite, or if a row is all zeros.
    pub fn set_weights(&mut self, weights: &DMatrix<T>) -> Result<()> {
        same_size("rows of weights, one per neuron", self.map.neurons(), weights.nrows())?;
        same_size("columns of weights, one per input", self.input_count(), weights.ncols())?;
        check_finite("weights", weights)?;
        for (neuron, row) in weights.row_iter().enumerate() {
            Allowed::Positive
                .check(format_args!("largest weight of neuron {neuron}"), row.amax().as_f64())?;
        }
        for (neuron, row) in weights.row_iter().enumerate() {
            // Scaled first, so that the squares neither overflow nor vanish.
            let direction = (row / row.amax()).normalize();
            self.weights.view_mut().row_mut(neuron).copy_from_slice(direction.as_slice());
        }
        self.refresh();
        Ok(())
    }

    /// Brings what is cached up to date with the weights.
    pub(super) fn refresh(&mut self) {
        transpose(self.transposed.view_mut(), self.weights.view(), Threads::All);
        let mut c = self.correlations.view_mut();
        multiply(c.reborrow(), self.weights.view().into(), self.transposed.view(), Threads::All);
        lanewise!(write = [c], { c = c.if_above(1.0 - 1e-6, 1.0, c) });
    }
}

impl<T: Real> fmt::Debug for SparseCoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("SparseCoder").field("inputs", &self.input_count()))
            .field("map", &self.map)
            .field("encoder", &self.encoder)
            .finish()
    }
}
