//! The tokens of a Lens file. White space is optional wherever it can be, so each kind is read on demand.

use std::fmt::Display;

use crate::error::{Error, Result};

const BRACKETS: [(char, char); 4] = [('{', '}'), ('(', ')'), ('[', ']'), ('"', '"')];

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || "{}()[]\"".contains(letter)
}

pub(super) struct Scanner<'a> {
    file: &'a str,
    /// It never starts with white space or a comment.
    rest: &'a str,
    pub line: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub(super) fn new(file: &'a str, text: &'a str) -> Self {
        let mut scanner = Self { file, rest: text, line: 1 };
        scanner.advance(if text.starts_with('#') {
            text.find(['\n', '\r']).unwrap_or(text.len())
        } else {
            0
        });
        scanner
    }

    /// Moves past `len` bytes and the gap after them. Only a `#` that starts a line begins a comment.
    #[inline]
    fn advance(&mut self, len: usize) {
        let mut after = &self.rest[len..];
        loop {
            let next = after.trim_start();
            let is_comment =
                next.starts_with('#') && after[..after.len() - next.len()].ends_with(['\n', '\r']);
            after = if is_comment { &next[next.find(['\n', '\r']).unwrap_or(next.len())..] } else { next };
            if !is_comment {
                break;
            }
        }
        self.line += self.rest[..self.rest.len() - after.len()].matches('\n').count();
        self.rest = after;
    }

    pub(super) fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub(super) fn error(&self, expected: &str) -> Error {
        let Some(token) = self.rest.split_whitespace().next() else {
            return self.error_at(self.line, expected, "the end of the file");
        };
        self.error_at(self.line, expected, format!("{token:.40?}"))
    }

    pub(super) fn error_at(&self, line: usize, expected: &str, found: impl Display) -> Error {
        Error::format(format!("{}, line {line}", self.file), expected, found)
    }

    #[inline]
    pub(super) fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    #[inline]
    pub(super) fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.error(&format!("{token:?}"))) }
    }

    fn digits_from(&self, start: usize) -> usize {
        start + self.rest.as_bytes()[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    #[inline]
    pub(super) fn integer(&mut self) -> Result<Option<usize>> {
        let len = self.digits_from(0);
        if len == 0 {
            return Ok(None);
        }
        let integer = self.rest[..len].parse().map_err(|_| self.error("a smaller number"))?;
        self.advance(len);
        Ok(Some(integer))
    }

    /// A C float, or NaN for a lone `-`.
    #[inline]
    pub(super) fn real(&mut self) -> Result<Option<f64>> {
        let is_at = |at: usize, letters: &[u8]| {
            self.rest.as_bytes().get(at).is_some_and(|byte| letters.contains(byte))
        };
        let mut len = self.digits_from(usize::from(is_at(0, b"-+")));
        if is_at(len, b".") {
            len = self.digits_from(len + 1);
        }
        let exponent = len + 1 + usize::from(is_at(len + 1, b"-+"));
        if len > 0 && is_at(len, b"eE") && is_at(exponent, b"0123456789") {
            len = self.digits_from(exponent);
        }
        let is_finite = |real: &f64| real.is_finite();
        let real = match &self.rest[..len] {
            "" => return Ok(None),
            "-" => f64::NAN,
            number => number.parse().ok().filter(is_finite).ok_or_else(|| self.error("a finite number"))?,
        };
        self.advance(len);
        Ok(Some(real))
    }

    fn word_len(&self) -> usize {
        self.rest.find(ends_word).unwrap_or(self.rest.len())
    }

    /// Whether the next word is a number, and not a name such as `2nd`.
    #[inline]
    pub(super) fn number_is_next(&self) -> bool {
        let word = &self.rest[..self.word_len()];
        word == "-" || (word.starts_with(|first: char| !first.is_alphabetic()) && word.parse::<f64>().is_ok())
    }

    /// A bare word, or text in brackets, which nest. A backslash protects the next character.
    #[inline]
    pub(super) fn string(&mut self) -> Result<String> {
        let brackets = BRACKETS.into_iter().find(|(open, _)| self.rest.starts_with(*open));
        let (mut text, mut depth, mut letters) =
            (String::new(), 1, self.rest.char_indices().skip(usize::from(brackets.is_some())));
        let len = loop {
            match (letters.next(), brackets) {
                (None, Some((_, close))) => return Err(self.error(&format!("text that ends with {close:?}"))),
                (None, None) => break self.rest.len(),
                (Some((_, '\\')), _) => text.extend(letters.next().map(|(_, letter)| letter)),
                (Some((at, letter)), None) if ends_word(letter) => break at,
                (Some((at, letter)), Some((_, close))) if letter == close && depth == 1 => break at + 1,
                (Some((_, letter)), _) => {
                    depth += brackets
                        .map_or(0, |(open, close)| i32::from(letter == open) - i32::from(letter == close));
                    text.push(letter);
                }
            }
        };
        if len == 0 {
            return Err(self.error("a word, or text in brackets"));
        }
        self.advance(len);
        Ok(text)
    }
}
