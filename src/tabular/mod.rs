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
//! `docs/tables.md` has the rules for reading files, and `docs/table-models.md` says what the models do.

mod band;
mod cell;
mod cells;
mod column;
mod fields;
mod grid;
mod memory;
mod model;
mod notation;
mod read;
mod reading;
mod schema;
mod shape;
mod table;

pub use column::{Column, Value};
pub use model::{Classifier, Effort, Encoder, Fit, HeldOut, LabelScores, QuantityScores, Regressor};
pub use read::Csv;
pub use reading::Kind;
pub use table::Table;
