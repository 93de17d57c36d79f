//! The bytes of a file as they come, unpacked and within the size limit.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result, within_limit};

const MOST_BYTES: usize = (1 << 31) - 1;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Stream<'a> {
    /// What errors call the file.
    pub name: String,
    reader: Box<dyn Read + 'a>,
    bytes: usize,
}

impl<'a> Stream<'a> {
    #[inline]
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let io_error = |source| Error::io(&name, source);
        let file = File::open(path).map_err(io_error)?;
        within_limit("bytes in a file", MOST_BYTES, file.metadata().map_err(io_error)?.len().into())?;
        Self::new(&name, file)
    }

    pub(crate) fn new(name: &str, mut reader: impl Read + 'a) -> Result<Self> {
        let mut start = Vec::new();
        reader.by_ref().take(2).read_to_end(&mut start).map_err(|source| Error::io(name, source))?;
        let (is_packed, whole) = (start == GZIP_MAGIC, Cursor::new(start).chain(reader));
        let reader: Box<dyn Read> =
            if is_packed { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) };
        Ok(Self { name: name.into(), reader, bytes: 0 })
    }

    /// Appends `count` bytes, or fewer at the end of the file.
    #[inline]
    pub(crate) fn read_into(&mut self, bytes: &mut Vec<u8>, count: usize) -> Result<()> {
        let mut part = self.reader.by_ref().take(count.min(MOST_BYTES + 1) as u64);
        self.bytes += part.read_to_end(bytes).map_err(|source| Error::io(&self.name, source))?;
        within_limit("bytes in a file", MOST_BYTES, self.bytes as u128)
    }
}
