//! A protobuf message, as bytes.

use prost::encoding::{WireType, encode_key, encode_varint};

/// Fields may come in any order, and one that comes again is a list.
#[derive(Default)]
pub(super) struct Message(Vec<u8>);

impl Message {
    pub(super) fn number(mut self, tag: u32, number: usize) -> Self {
        encode_key(tag, WireType::Varint, &mut self.0);
        encode_varint(number as u64, &mut self.0);
        self
    }

    /// Adds text, bytes or another message.
    pub(super) fn field(mut self, tag: u32, content: impl AsRef<[u8]>) -> Self {
        self.push(tag, content.as_ref());
        self
    }

    pub(super) fn push(&mut self, tag: u32, content: &[u8]) {
        encode_key(tag, WireType::LengthDelimited, &mut self.0);
        encode_varint(content.len() as u64, &mut self.0);
        self.0.extend_from_slice(content);
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
