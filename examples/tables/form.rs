//! The options that `train` and `predict` share.

use std::path::Path;

use ravine::tabular::{Csv, Table};

#[derive(clap::Args)]
pub struct Form {
    /// The character between cells, if that is unclear.
    #[arg(long)]
    separator: Option<char>,
    /// Whether the file has a header, if that is unclear.
    #[arg(long)]
    header: Option<bool>,
    /// The decimal mark, if that is unclear.
    #[arg(long)]
    decimal_mark: Option<char>,
}

impl Form {
    /// Reads a table, and says what the reader left out or had to guess.
    pub fn open(&self, file: &Path) -> ravine::Result<Table> {
        let csv = self.header.map_or(Csv::default(), |header| Csv::default().header(header));
        let csv = self.separator.map_or(csv, |separator| csv.separator(separator));
        let table = self.decimal_mark.map_or(csv, |mark| csv.decimal_mark(mark)).open(file)?;
        table.notes().iter().for_each(|note| eprintln!("note: {note}"));
        Ok(table)
    }
}
