//! The training files of the FANN library.

use std::io::Read;
use std::path::Path;

use crate::data::{Dataset, Records};
use crate::files::Content;
use crate::{Real, Result};

impl<T: Real> Dataset<T> {
    /// Reads a FANN training file: the numbers of cases, inputs and targets, and then each case's inputs and
    /// targets. Any white space separates them. A decimal comma is accepted, since FANN writes in the user's locale.
    ///
    /// # Errors
    /// If the file cannot be read, holds anything but numbers, or holds more or fewer than its header says.
    pub fn open_fann(path: impl AsRef<Path>) -> Result<Self> {
        parse(&Content::open(path.as_ref())?)
    }

    /// [`open_fann`](Self::open_fann) for a stream.
    ///
    /// ```
    /// let data = ravine::Dataset::<f32>::read_fann("2 2 1  -1 -1  -1  -1 1  0,5".as_bytes())?;
    /// assert_eq!((data.input(1), data.target(1)), (&[-1.0, 1.0][..], &[0.5][..]));
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `open_fann`.
    pub fn read_fann(reader: impl Read) -> Result<Self> {
        parse(&Content::read("FANN data", reader)?)
    }
}

fn parse<T: Real>(content: &Content) -> Result<Dataset<T>> {
    let text = content.text()?;
    let refuse = |token: Option<&str>, expected: String| content.error_at(&text, token, expected);
    let mut tokens = text.split_whitespace();
    let mut count = |what| {
        let token = tokens.next();
        let count = token.and_then(|token| token.parse().ok()).filter(|&count: &u32| count > 0);
        count.ok_or_else(|| refuse(token, format!("the number of {what}")))
    };
    let [cases, inputs, targets] =
        [count("cases")?, count("inputs")?, count("targets")?].map(|count| count as usize);
    let header = format!("the header's {cases} cases of {inputs} inputs and {targets} targets");

    let mut values = Vec::new();
    while (values.len() as u128) < cases as u128 * (inputs as u128 + targets as u128) {
        let token = tokens.next();
        let number =
            token.and_then(|token| token.parse().or_else(|_| token.replacen(',', ".", 1).parse()).ok());
        let number = number.map(T::of).filter(T::is_finite);
        let expected =
            || format!("a finite number in case {} of {header}", values.len() / (inputs + targets) + 1);
        values.push(number.ok_or_else(|| refuse(token, expected()))?);
    }
    if let Some(extra) = tokens.next() {
        return Err(refuse(Some(extra), format!("nothing after {header}")));
    }
    let rows = values.chunks(inputs + targets);
    let given = Records::from_rows("inputs", rows.clone().map(|row| &row[..inputs]))?;
    Dataset::from_records(given, Records::from_rows("targets", rows.map(|row| &row[inputs..]))?)
}
