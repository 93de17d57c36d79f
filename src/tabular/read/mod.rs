//! From a file to a table: bytes to text, text to rows, and rows to columns.

mod body;
mod csv;
mod foreign;
mod head;
mod header;
mod rows;
mod separator;
mod text;
mod totals;

pub use csv::Csv;
pub(super) use header::Header;
