//! The bytes of a file, unpacked and within the size limit.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result, within_limit};

const MOST_BYTES: usize = (1 << 31) - 1;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A file's content, with the name that errors call it by.
pub(super) struct Content {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Content {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let io_error = |source| Error::Io { what: name.clone(), source };
        let file = File::open(path).map_err(io_error)?;
        within_limit("bytes in a file", MOST_BYTES, file.metadata().map_err(io_error)?.len().into())?;
        Self::read(&name, file)
    }

    pub(super) fn read(name: &str, reader: impl Read) -> Result<Self> {
        let mut bytes = read_all(name, reader)?;
        if bytes.starts_with(&GZIP_MAGIC) {
            bytes = read_all(name, MultiGzDecoder::new(&bytes[..]))?;
        }
        Ok(Self { name: name.into(), bytes })
    }

    /// An error about the file as a whole.
    pub(super) fn error(&self, expected: impl Into<String>, found: impl Into<String>) -> Error {
        Error::Format { place: self.name.clone(), expected: expected.into(), found: found.into() }
    }
}

fn read_all(name: &str, reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MOST_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|source| Error::Io { what: name.into(), source })?;
    within_limit("bytes in a file", MOST_BYTES, bytes.len() as u128)?;
    Ok(bytes)
}
