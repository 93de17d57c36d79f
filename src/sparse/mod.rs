//! A network that learns sparse codes without a teacher, after Lappalainen (1996).
//!
//! Each input is explained as a sum of a few of the neurons' weight vectors. The neurons compete to take part,
//! and those that win move to reduce what is left unexplained. They have places on a [`Map`] and pull their
//! neighbours along, so neighbours become alike, compete, and keep the code sparse.
//!
//! **This is a reconstruction.** Only the prose of the thesis was available, not its formulas.
//! `docs/sparse-coding.md` says which equations are stated there, which are derived, and which are added.
//!
//! ```
//! use ravine::nalgebra::DMatrix;
//! use ravine::sparse::{Encoder, Map, SparseCoder};
//!
//! // Each case turns on two of eight pixels.
//! let data = DMatrix::from_fn(64, 8, |case, pixel| f64::from(pixel == case % 8 || pixel == case / 8));
//! let mut coder = SparseCoder::new(8, Map::Ring(12), 1)?.with_encoder(Encoder::Pursuit { active: 2 })?;
//! coder.fit(&data, 1)?;
//! assert!(coder.error(&data)? < 0.1);
//! assert!(coder.encode_batch(&data)?.mean_active() <= 2.0);
//! # Ok::<(), ravine::Error>(())
//! ```

mod coder;
mod codes;
mod competition;
mod encode;
mod learning;
mod map;
mod pursuit;
#[cfg(feature = "formats")]
mod saving;
mod train;
mod update;

pub use coder::{Encoder, SparseCoder};
pub use codes::Codes;
pub use learning::Learning;
pub use map::Map;
