//! Step sizes that change over a run.

use std::f64::consts::PI;

use crate::error::{Allowed, Result};

/// A factor on the step size that depends on the number of updates made.
///
/// ```
/// use ravine::training::Schedule;
///
/// let schedule = Schedule::Cosine { warm_up: 9, updates: 109 };
/// assert_eq!([0, 9, 109].map(|made| schedule.factor(made)), [0.1, 1.0, 0.0]);
/// assert_eq!(Schedule::Steps { every: 10, factor: 0.5 }.factor(25), 0.25);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Schedule {
    /// Always 1.
    #[default]
    Constant,
    /// Rises evenly to 1, falls along half a cosine wave, and then stays at 0.
    Cosine {
        /// The updates spent rising.
        warm_up: u64,
        /// The updates after which it is 0, those of the warm-up included.
        updates: u64,
    },
    /// Falls in stairs. With `every: 1`, it falls exponentially.
    Steps {
        /// The updates between falls, 1 or more.
        every: u64,
        /// What each fall multiplies by, above 0 and at most 1.
        factor: f64,
    },
}

impl Schedule {
    /// The factor for the update that follows so many others.
    #[inline]
    pub fn factor(self, made: u64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Cosine { warm_up, .. } if made < warm_up => (made + 1) as f64 / (warm_up as f64 + 1.0),
            Self::Cosine { updates, .. } if made >= updates => 0.0,
            Self::Cosine { warm_up, updates } => {
                0.5 + 0.5 * (PI * (made - warm_up) as f64 / (updates - warm_up) as f64).cos()
            }
            Self::Steps { every, factor } => factor.powf((made / every.max(1)) as f64),
        }
    }

    /// Whether no update after so many can move a weight any more.
    pub(super) fn has_run_out(self, made: u64) -> bool {
        match self {
            Self::Constant => false,
            Self::Cosine { updates, .. } => made >= updates,
            Self::Steps { .. } => self.factor(made) < f64::EPSILON,
        }
    }

    pub(super) fn check(self) -> Result<Self> {
        match self {
            Self::Constant => {}
            Self::Cosine { warm_up, updates } => {
                _ = Allowed::Positive.check("updates after the warm-up", updates as f64 - warm_up as f64)?
            }
            Self::Steps { every, factor } => {
                Allowed::Positive.check("updates between falls of the step size", every as f64)?;
                Allowed::AboveZeroToOne.check("factor on the step size", factor)?;
            }
        }
        Ok(self)
    }
}
