//! The settings and the state of a sparse coder's training.

use std::fmt;

use nalgebra::DMatrix;

use super::update::Rate;
use super::{Encoder, Map, SparseCoder};
use crate::error::{Allowed, Result, not_empty};
use crate::kernel::{PaddedMatrix, SparseMatrix, View};
use crate::{Real, lanewise};

/// How a [`SparseCoder`] learns. Like an optimizer, it keeps its state between calls. A setting that is out of
/// range is refused.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [stages](Self::with_stages) of the radius `R` | see there | above 0 |
/// | [cooperation](Self::with_cooperation) `β` | 2 | 0 or more |
/// | [step size](Self::with_step_size) `η` | adapts | above 0, and best no more than `1 / β` |
/// | [block size](Self::with_block_size) | 1,000 | 1 or more |
///
/// ```
/// use ravine::Stop;
/// use ravine::nalgebra::DMatrix;
/// use ravine::sparse::{Learning, Map, SparseCoder};
///
/// let data = DMatrix::from_fn(100, 6, |case, input| ((case * 7 + input * input) % 5) as f32);
/// let mut coder = SparseCoder::new(6, Map::Line(8), 1)?;
/// let mut learning = Learning::new(1).with_stages(&[(20, 3.0), (30, 1.5)])?;
/// let run = coder.train(&data, &mut learning, Stop::epochs(50))?;
/// assert!(run.error() < 0.2);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct Learning<T = f64> {
    pub(super) seed: u64,
    stages: Vec<(usize, f64)>,
    cooperation: f64,
    /// `None` to adapt.
    rate: Option<Rate>,
    /// `None` for the rule's own.
    block_size: Option<usize>,
    pub(super) updates: u64,
    /// The factor on the default step size.
    damping: f64,
    last_move: Option<PaddedMatrix<T>>,
    neighbourhoods: Option<(Map, f64, SparseMatrix<T>)>,
}

impl<T: Real> Learning<T> {
    /// The defaults. `seed` decides which cases make each block.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            stages: Vec::new(),
            cooperation: 2.0,
            rate: None,
            block_size: None,
            updates: 0,
            damping: 1.0,
            last_move: None,
            neighbourhoods: None,
        }
    }

    /// Sets the neighbourhood's radius, as pairs of a number of updates and a radius. The last radius holds.
    ///
    /// A radius of 1 turns the neighbourhood off, which recovers unrelated features. End between 1.1 and 1.5 for
    /// an ordered map and a sparser code. By default, the radius shrinks over 120 updates from 0.4 of the map's
    /// side to 1.1; under [`Encoder::Pursuit`] it is 1 throughout.
    ///
    /// # Errors
    /// If there is no stage, or a radius is out of range.
    pub fn with_stages(self, stages: &[(usize, f64)]) -> Result<Self> {
        not_empty("number of stages", stages.len())?;
        stages.iter().try_for_each(|stage| Allowed::Positive.check("radius", stage.1).map(drop))?;
        Ok(Self { stages: stages.to_vec(), ..self })
    }

    /// Sets `β`: how strongly a winner pulls its neighbours towards itself, against reducing the error.
    pub fn with_cooperation(self, cooperation: f64) -> Result<Self> {
        Ok(Self { cooperation: Allowed::NotNegative.check("cooperation", cooperation)?, ..self })
    }

    /// Fixes `η`. By default it is 0.25, or falls from 1 to 0.125 under [`Encoder::Pursuit`], and it is damped for
    /// as long as successive updates undo each other. `η = 1 / β` is the rate-free batch rule that the thesis describes.
    pub fn with_step_size(self, step_size: f64) -> Result<Self> {
        Ok(Self { rate: Some(Rate::Batch(Allowed::Positive.check("step size", step_size)?)), ..self })
    }

    /// Uses the rule that the batch rule comes from, with the learning rate `μ` and one case per update:
    /// `Δw_i = μ·Σ_k h_ki·y_k·(e + β·y_k·(w_k − w_i))`. It is far slower, since every update renews the
    /// correlations, and `μ` must suit the scale of the data.
    ///
    /// # Errors
    /// Unless the rate is above 0.
    pub fn per_input(self, rate: f64) -> Result<Self> {
        Ok(Self { rate: Some(Rate::PerInput(Allowed::Positive.check("learning rate", rate)?)), ..self })
    }

    /// Sets how many cases [`train`](SparseCoder::train) draws for each update. Smaller data is used whole.
    pub fn with_block_size(self, block_size: usize) -> Result<Self> {
        not_empty("number of cases in a block", block_size)?;
        Ok(Self { block_size: Some(block_size), ..self })
    }

    pub(super) fn block_size(&self) -> usize {
        self.block_size.unwrap_or(if let Some(Rate::PerInput(_)) = self.rate { 1 } else { 1_000 })
    }

    fn rate(&self, coder: &SparseCoder<T>, radius: f64) -> Rate {
        let usual = match coder.encoder {
            Encoder::Competition { .. } => 0.25,
            // Its codes are least-squares fits, so long steps are safe at first, and short ones later cut the noise.
            Encoder::Pursuit { .. } => (1.0 / (1.0 + self.updates as f64 / 25.0)).max(0.125),
        };
        let greatest = if radius > 1.0 { 1.0 / self.cooperation } else { 1.0 };
        self.rate.unwrap_or(Rate::Batch((self.damping * usual).min(greatest)))
    }

    fn radius(&self, coder: &SparseCoder<T>) -> f64 {
        let mut passed = 0_u64;
        for &(updates, radius) in &self.stages {
            passed = passed.saturating_add(updates as u64);
            if self.updates < passed {
                return radius;
            }
        }
        match (self.stages.last(), coder.encoder) {
            (Some(last), _) => last.1,
            (None, Encoder::Pursuit { .. }) => 1.0,
            (None, Encoder::Competition { .. }) => {
                let (sides, share) = (coder.map.sides(), (self.updates / 15).min(8) as f64 / 8.0);
                (0.4 * sides.0.max(sides.1) as f64).max(1.1).powf(1.0 - share) * 1.1_f64.powf(share)
            }
        }
    }

    /// Makes one update from these cases, one per row, and returns their [error](SparseCoder::error) from before it.
    ///
    /// # Errors
    /// Unless there are cases, each with one finite value per input.
    pub fn step(&mut self, coder: &mut SparseCoder<T>, cases: &DMatrix<T>) -> Result<f64> {
        self.step_on(coder, &mut coder.rows_of(cases)?)
    }

    pub(super) fn step_on(&mut self, coder: &mut SparseCoder<T>, cases: &mut PaddedMatrix<T>) -> Result<f64> {
        if !matches!(self.rate, Some(Rate::PerInput(_))) {
            bring_into_range(cases);
        }
        let (map, radius) = (coder.map, self.radius(coder));
        let rate = self.rate(coder, radius);
        self.neighbourhoods.take_if(|kept| (kept.0, kept.1) != (map, radius));
        let h = &self.neighbourhoods.get_or_insert_with(|| (map, radius, map.neighbourhoods(radius))).2;
        let (error, moves) = coder.update(cases.view(), h, self.cooperation, rate)?;
        self.updates += 1;

        // Neurons that are active together all correct the same residual, and may overshoot it between them.
        let now = moves.view();
        let same_shape = |before: &View<T>| (before.rows(), before.columns()) == (now.rows(), now.columns());
        if let Some(before) = self.last_move.as_ref().map(PaddedMatrix::view).filter(same_shape) {
            let cosine = now.dot(before, None) / (now.dot(now, None) * before.dot(before, None)).sqrt();
            match cosine {
                ..-0.25 => self.damping = (0.8 * self.damping).max(0.05),
                0.0.. => self.damping = (1.05 * self.damping).min(1.0),
                _ => {}
            }
        }
        self.last_move = Some(moves);
        Ok(error)
    }
}

impl<T: Real> fmt::Debug for Learning<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Learning").field("updates", &self.updates).finish_non_exhaustive()
    }
}

/// Scales cases by a power of two so that their squares can be summed. That changes neither the batch rule nor
/// the relative error.
pub(super) fn bring_into_range<T: Real>(cases: &mut PaddedMatrix<T>) {
    let mut x = cases.view_mut();
    let shrink = 1.0 / (x.rows() * x.columns()) as f64;
    let mean = lanewise!(write = [x], given = [shrink], { x.abs() * shrink });
    if mean > 0.0 {
        // In two halves, since the whole factor may be out of range.
        let half = (-mean.log2() / 2.0).round().exp2();
        lanewise!(write = [x], given = [half], { x = x * half * half });
    }
}
