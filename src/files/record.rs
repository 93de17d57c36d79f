//! The record of a sweep's finished trials: a header, and then one entry for each as it ends.
//!
//! Entries are postcard values, which keep every bit of a float. Each ends in its only zero byte, so an entry that a
//! kill has cut short is easy to tell.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const MAGIC: &[u8] = b"ravine sweep 1\n";

#[inline]
fn unreadable(error: postcard::Error) -> Error {
    let expected = "settings and results of one fixed shape, such as a struct, and no JSON values";
    Error::format("a sweep", expected, error)
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(value).map_err(unreadable)
}

pub(crate) fn decode<D: DeserializeOwned>(bytes: &[u8]) -> Result<D> {
    match postcard::take_from_bytes(bytes).map_err(unreadable)? {
        (value, []) => Ok(value),
        _ => Err(unreadable(postcard::Error::DeserializeBadEncoding)),
    }
}

#[inline]
fn checksum(number: usize, bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(&(number as u64).to_le_bytes());
    crc.update(bytes);
    crc.sum()
}

pub(crate) struct Record {
    file: Option<(String, File)>,
    results: Vec<Option<Vec<u8>>>,
}

impl Record {
    /// Reads what a record with this header holds so far, or starts one. Without a path, it is kept in memory.
    #[inline]
    pub(crate) fn open(
        path: Option<&Path>,
        header: &[u8],
        trials: usize,
        check: &dyn Fn(&[u8]) -> Result<()>,
    ) -> Result<Self> {
        let mut results = vec![None; trials];
        let Some(path) = path else { return Ok(Self { file: None, results }) };
        let name = path.display().to_string();
        let io_error = |source| Error::io(&name, source);
        let refuse = |expected, found| Error::format(&name, expected, found);
        let opened = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let mut file = opened.map_err(io_error)?;
        // Some cluster file systems have no locks, which is no reason to stop.
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse("a record to ourselves", "one that another sweep is writing"));
        }
        let (mut bytes, start) =
            (Vec::new(), [MAGIC, &postcard::to_allocvec_cobs(header).map_err(unreadable)?].concat());
        file.read_to_end(&mut bytes).map_err(io_error)?;
        if start.starts_with(&bytes) {
            file.write_all(&start[bytes.len()..]).map_err(io_error)?;
            return Ok(Self { file: Some((name, file)), results });
        }
        if !bytes.starts_with(&start) {
            let found = if bytes.starts_with(MAGIC) {
                "one made with other settings"
            } else {
                "another kind of file"
            };
            return Err(refuse("a record of this sweep", found));
        }
        let whole = bytes.iter().rposition(|&byte| byte == 0).map_or(0, |last| last + 1);
        for entry in bytes[start.len()..whole].split_inclusive_mut(|&byte| byte == 0) {
            match postcard::from_bytes_cobs::<(usize, Vec<u8>, u32)>(entry) {
                Ok((number, result, sum)) if number < trials && sum == checksum(number, &result) => {
                    check(&result)?;
                    results[number] = Some(result)
                }
                _ => return Err(refuse("the record as it was written", "a damaged entry")),
            }
        }
        file.set_len(whole as u64).and_then(|()| file.seek(std::io::SeekFrom::End(0))).map_err(io_error)?;
        Ok(Self { file: Some((name, file)), results })
    }

    #[inline]
    pub(crate) fn missing(&self) -> Vec<usize> {
        (0..self.results.len()).filter(|&number| self.results[number].is_none()).collect()
    }

    #[inline]
    pub(crate) fn enter(&mut self, number: usize, result: Vec<u8>) -> Result<()> {
        if let Some((name, file)) = &mut self.file {
            let entry = postcard::to_allocvec_cobs(&(number, &result, checksum(number, &result)))
                .map_err(unreadable)?;
            file.write_all(&entry).map_err(|source| Error::io(&name, source))?;
        }
        self.results[number] = Some(result);
        Ok(())
    }

    #[inline]
    pub(crate) fn into_results(self) -> Vec<Vec<u8>> {
        self.results.into_iter().flatten().collect()
    }
}
