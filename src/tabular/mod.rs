//! From a table to a model, with no settings.
//!
//! ```
//! use ravine::tabular::{Classifier, Table};
//!
//! let csv = "size,colour,kind\n1,red,cherry\n2,red,cherry\n8,red,apple\n9,green,apple\nNA,green,apple\n";
//! let model = Classifier::fit(&Table::read(csv.as_bytes())?, "kind", 1)?;
//! let new = Table::read("Colour;Size\nred;1,5\ngreen;7,5\n".as_bytes())?;
//! assert_eq!(model.predict(&new)?, ["cherry", "apple"]);
//! # Ok::<(), ravine::Error>(())
//! ```
//!
//! `docs/tables.md` has the rules for reading files, and what the models do with each kind of column.

mod classifier;
mod column;
mod csv;
mod encoding;
mod fit;
mod layout;
mod number;
#[cfg(feature = "onnx")]
mod onnx;
mod regressor;
mod rows;
mod saving;
mod table;

pub use classifier::Classifier;
pub use column::{Column, Value};
pub use csv::Csv;
pub use regressor::Regressor;
pub use table::Table;
