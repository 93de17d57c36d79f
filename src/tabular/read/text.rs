//! A file's text, a piece at a time.

use encoding_rs::{Decoder, DecoderResult, Encoding};

use super::foreign;
use crate::error::{Error, Result};
use crate::files::Stream;

const PIECE: usize = 1 << 16;
const MOST_IN_ROW: usize = 1 << 24;

/// Decoded text, in which every line ends with `\n` alone.
pub(super) struct Text<'a> {
    pub stream: Stream<'a>,
    decoder: Decoder,
    bytes: Vec<u8>,
    decoded: String,
    text: String,
    /// The lines that have been dropped.
    lines: usize,
    /// The `\r` that have been read since anything else.
    returns: usize,
    pub has_ended: bool,
}

impl<'a> Text<'a> {
    #[inline]
    pub(super) fn new(stream: Stream<'a>, encoding: &'static Encoding) -> Self {
        let (decoder, bytes, decoded, text) =
            (encoding.new_decoder(), Vec::new(), String::new(), String::new());
        Self { stream, decoder, bytes, decoded, text, lines: 0, returns: 0, has_ended: false }
    }

    #[inline]
    pub(super) fn encoding(&self) -> &'static str {
        self.decoder.encoding().name()
    }

    /// The whole lines that have been read and not dropped.
    #[inline]
    pub(super) fn lines(&self) -> &str {
        &self.text[..memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |last| last + 1)]
    }

    /// Drops the first `bytes` of the text, after which `line` starts.
    #[inline]
    pub(super) fn drop(&mut self, bytes: usize, line: usize) {
        self.text.drain(..bytes);
        self.lines = line - 1;
    }

    /// Reads on, until the text is twice as long.
    #[inline]
    pub(super) fn extend(&mut self) -> Result<()> {
        if self.text.len() > MOST_IN_ROW {
            let expected = "a row of at most 16 MiB (is a quote not closed?)";
            return Err(self.error(self.lines + 1, expected, "a longer one"));
        }
        self.bytes.clear();
        let wanted = self.text.len().max(PIECE);
        self.stream.read_into(&mut self.bytes, wanted)?;
        self.has_ended = self.bytes.len() < wanted;
        if let Some(what) = foreign::binary(&self.bytes).filter(|_| self.lines == 0 && self.text.is_empty()) {
            return Err(Error::format(&self.stream.name, "a table as CSV or TSV", what));
        }
        self.decoded.clear();
        self.decoded.reserve(3 * self.bytes.len() + 16);
        let (result, _) =
            self.decoder.decode_to_string_without_replacement(&self.bytes, &mut self.decoded, self.has_ended);
        let zero = memchr::memchr(0, self.decoded.as_bytes());
        self.decoded.truncate(zero.unwrap_or(usize::MAX));
        self.append_decoded();
        if zero.is_some() || result != DecoderResult::InputEmpty {
            let (likely, line) =
                (if zero.is_some() { "utf-16le" } else { "windows-1252" }, self.text.matches('\n').count());
            let expected = format!(
                "{} text (state any other encoding, as in Csv::encoding({likely:?}))",
                self.encoding()
            );
            return Err(self.error(
                self.lines + line + 1,
                &expected,
                "other bytes: another encoding, or not a table that we read",
            ));
        }
        if self.has_ended && !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        Ok(())
    }

    /// Any number of `\r` and then `\n` end one line. So does each other `\r`.
    #[inline]
    fn append_decoded(&mut self) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\r', self.decoded.as_bytes()).chain([self.decoded.len()]) {
            self.returns += usize::from(start > 0);
            let piece = &self.decoded[std::mem::replace(&mut start, end + 1)..end];
            if !piece.is_empty() {
                let returns = std::mem::take(&mut self.returns);
                self.text
                    .extend(std::iter::repeat_n('\n', if piece.starts_with('\n') { 0 } else { returns }));
                self.text.push_str(piece);
            }
        }
    }

    #[inline]
    pub(super) fn error(&self, line: usize, expected: &str, found: &str) -> Error {
        Error::format(format!("{}, line {line}", self.stream.name), expected, found)
    }
}
