//! Reading protobuf messages.

use super::{Outcome, refuse};

const DAMAGED: &str = "a file that is whole, but this one is cut short or damaged";

/// One field: a number, or else bytes.
#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// A message's fields with their tags. Of one that comes again the last counts, unless it is a list.
pub(super) struct Fields<'a>(Vec<(u64, Field<'a>)>);

/// postcard reads integers as protobuf does.
#[inline]
fn take_number(bytes: &mut &[u8]) -> Outcome<u64> {
    let Ok((number, rest)) = postcard::take_from_bytes(bytes) else { return refuse(DAMAGED) };
    *bytes = rest;
    Ok(number)
}

impl<'a> Fields<'a> {
    #[inline]
    pub(super) fn of(mut bytes: &'a [u8]) -> Outcome<Self> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = take_number(&mut bytes)?;
            let len = match key & 7 {
                0 => {
                    fields.push((key >> 3, Field::Number(take_number(&mut bytes)?)));
                    continue;
                }
                1 => 8,
                2 => usize::try_from(take_number(&mut bytes)?).unwrap_or(usize::MAX),
                5 => 4,
                _ => return refuse(DAMAGED),
            };
            fields.push((key >> 3, Field::Bytes(bytes.split_off(..len).ok_or(DAMAGED)?)));
        }
        Ok(Self(fields))
    }

    #[inline]
    fn all(&self, tag: u64) -> impl Iterator<Item = Field<'a>> {
        self.0.iter().filter(move |field| field.0 == tag).map(|field| field.1)
    }

    #[inline]
    pub(super) fn pieces(&self, tag: u64) -> impl Iterator<Item = &'a [u8]> {
        self.all(tag).filter_map(|field| if let Field::Bytes(bytes) = field { Some(bytes) } else { None })
    }

    #[inline]
    pub(super) fn texts(&self, tag: u64) -> Vec<String> {
        self.pieces(tag).map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
    }

    #[inline]
    pub(super) fn text(&self, tag: u64) -> String {
        self.texts(tag).pop().unwrap_or_default()
    }

    #[inline]
    pub(super) fn messages(&self, tag: u64) -> Outcome<Vec<Self>> {
        self.pieces(tag).map(Self::of).collect()
    }

    #[inline]
    pub(super) fn message(&self, tag: u64) -> Outcome<Self> {
        Self::of(self.pieces(tag).last().unwrap_or_default())
    }

    /// A list, which may be packed.
    #[inline]
    pub(super) fn integers(&self, tag: u64) -> Outcome<Vec<i64>> {
        let mut integers = Vec::new();
        for field in self.all(tag) {
            match field {
                Field::Number(number) => integers.push(number as i64),
                Field::Bytes(mut bytes) => {
                    while !bytes.is_empty() {
                        integers.push(take_number(&mut bytes)? as i64);
                    }
                }
            }
        }
        Ok(integers)
    }

    #[inline]
    pub(super) fn integer(&self, tag: u64) -> Outcome<Option<i64>> {
        Ok(self.integers(tag)?.pop())
    }

    /// The bytes of a list of floats or doubles, packed or not.
    #[inline]
    pub(super) fn joined(&self, tag: u64) -> Vec<u8> {
        self.pieces(tag).flatten().copied().collect()
    }
}
