//! CSV files that R, pandas and spreadsheets read with no options.

use std::fmt::{self, Debug, Display};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

#[inline]
pub(super) fn save(path: &Path, header: &str, rows: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "{header}")?;
        rows(&mut file)?;
        file.flush()
    };
    write().map_err(|source| Error::io(path.display(), source))
}

/// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
pub(super) struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_formula =
            self.0.starts_with(['=', '+', '-', '@', '\t', '\r']) && self.0.parse::<f64>().is_err();
        write!(f, "\"{}{}\"", if is_formula { "'" } else { "" }, self.0.replace('"', "\"\""))
    }
}

pub(super) struct OrNa<V>(pub Option<V>);

impl<V: Debug> Display for OrNa<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(value) => write!(f, "{value:?}"),
            None => f.write_str("NA"),
        }
    }
}
