//! All the bytes of a file.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use super::stream::Stream;
use crate::error::{Error, Result};

/// A file's content, with the name that errors call it by.
pub(crate) struct Content {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Content {
    #[inline]
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::whole(Stream::open(path)?)
    }

    pub(crate) fn read(name: &str, reader: impl Read) -> Result<Self> {
        Self::whole(Stream::new(name, reader)?)
    }

    #[inline]
    fn whole(mut stream: Stream) -> Result<Self> {
        let mut bytes = Vec::new();
        stream.read_into(&mut bytes, usize::MAX)?;
        Ok(Self { name: stream.name, bytes })
    }

    /// The content as text: UTF-8, or UTF-16 with a byte-order mark.
    #[inline]
    pub(crate) fn text(&self) -> Result<Cow<'_, str>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        let bad = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER));
        let Some(at) = bad else { return Ok(text) };
        Err(self.error_near(&text, at, "UTF-8 text (save the file again in that encoding)", "other bytes"))
    }

    /// An error about a token, which is a part of `text`, or about the end of the file.
    #[inline]
    pub(crate) fn error_at(&self, text: &str, token: Option<&str>, expected: String) -> Error {
        let at = token.map_or(text.trim_end().len(), |token| token.as_ptr().addr() - text.as_ptr().addr());
        let found = token.map_or("the end of the file".into(), |token| format!("{token:.40?}"));
        self.error_near(text, at, &expected, &found)
    }

    #[inline]
    fn error_near(&self, text: &str, at: usize, expected: &str, found: &str) -> Error {
        let line = 1 + text[..at].matches('\n').count();
        Error::format(format!("{}, line {line}", self.name), expected, found)
    }

    /// An error about the file as a whole.
    pub(crate) fn error(&self, expected: impl Display, found: impl Display) -> Error {
        Error::format(&self.name, expected, found)
    }
}
