//! IDX, the format of MNIST and Fashion-MNIST.

use std::fmt;
use std::io::Read;
use std::path::Path;

use nalgebra::DMatrix;

use crate::error::{Error, Result, same_size};
use crate::files::Content;
use crate::real::Real;

/// An array from an IDX file: images, or their labels.
///
/// ```
/// use ravine::formats::Idx;
///
/// let file = Idx::read(&[0, 0, 8, 1, 0, 0, 0, 2, 1, 0][..])?;
/// assert_eq!(file.labels()?, [1, 0]);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct Idx {
    shape: Vec<usize>,
    element: Element,
    data: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Element {
    U8,
    I8,
    I16,
    I32,
    F32,
    F64,
}

impl Idx {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, is not IDX, or holds more or fewer values than its header says.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(Content::open(path.as_ref())?)
    }

    /// Reads a stream. It fails in the same ways.
    pub fn read(reader: impl Read) -> Result<Self> {
        Self::parse(Content::read("IDX data", reader)?)
    }

    fn parse(mut content: Content) -> Result<Self> {
        let (element, size, dimensions) = match content.bytes[..] {
            [0, 0, 0x08, dimensions @ 1..=255, ..] => (Element::U8, 1, dimensions),
            [0, 0, 0x09, dimensions @ 1..=255, ..] => (Element::I8, 1, dimensions),
            [0, 0, 0x0b, dimensions @ 1..=255, ..] => (Element::I16, 2, dimensions),
            [0, 0, 0x0c, dimensions @ 1..=255, ..] => (Element::I32, 4, dimensions),
            [0, 0, 0x0d, dimensions @ 1..=255, ..] => (Element::F32, 4, dimensions),
            [0, 0, 0x0e, dimensions @ 1..=255, ..] => (Element::F64, 8, dimensions),
            _ => {
                let start = &content.bytes[..content.bytes.len().min(4)];
                return Err(content
                    .error("an IDX header such as [00, 00, 08, 03]", format!("the bytes {start:02x?}")));
            }
        };
        let header = 4 + 4 * usize::from(dimensions);
        let Some(sizes) = content.bytes.get(4..header) else {
            return Err(content.error(format!("a header of {header} bytes"), content.bytes.len().to_string()));
        };
        let shape: Vec<usize> =
            sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
        let held = content.bytes.len() - header;
        let claimed = shape.iter().try_fold(size, |bytes: usize, &size| bytes.checked_mul(size));
        if shape.contains(&0) || claimed != Some(held) {
            let expected = format!("the values of a non-empty array of shape {shape:?}");
            return Err(content.error(expected, format!("{held} bytes")));
        }
        content.bytes.drain(..header);
        Ok(Self { shape, element, data: content.bytes })
    }

    /// The size of each dimension. The first counts the cases.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    fn value(&self, index: usize) -> f64 {
        let data = &self.data;
        match self.element {
            Element::U8 => data[index].into(),
            Element::I8 => data[index].cast_signed().into(),
            Element::I16 => i16::from_be_bytes(data.as_chunks().0[index]).into(),
            Element::I32 => i32::from_be_bytes(data.as_chunks().0[index]).into(),
            Element::F32 => f32::from_be_bytes(data.as_chunks().0[index]).into(),
            Element::F64 => f64::from_be_bytes(data.as_chunks().0[index]),
        }
    }

    /// The values, unscaled, with one case per row.
    pub fn matrix<T: Real>(&self) -> DMatrix<T> {
        let (rows, columns) = (self.shape[0], self.shape[1..].iter().product());
        let mut matrix = DMatrix::zeros(rows, columns);
        // A few rows at a time, so that the rows being read stay in cache.
        for first in (0..rows).step_by(256) {
            for (column, values) in matrix.as_mut_slice().chunks_exact_mut(rows).enumerate() {
                (first..rows.min(first + 256))
                    .for_each(|row| values[row] = T::of(self.value(row * columns + column)));
            }
        }
        matrix
    }

    /// The values as labels, for [`Dataset::from_labels`](crate::Dataset::from_labels).
    ///
    /// # Errors
    /// Unless each case is one whole number, 0 or more.
    pub fn labels(&self) -> Result<Vec<usize>> {
        same_size("number of values per case in a file of labels", 1, self.shape[1..].iter().product())?;
        let label = |case: usize| match self.value(case) {
            whole if whole >= 0.0 && whole.fract() == 0.0 => Ok(whole as usize),
            actual => Err(Error::range(format!("label of case {case}"), "a whole number, 0 or more", actual)),
        };
        (0..self.shape[0]).map(label).collect()
    }
}

impl fmt::Debug for Idx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Idx").field("shape", &self.shape).finish_non_exhaustive()
    }
}
