//! A protobuf message, as bytes.

/// Fields may come in any order, and one that comes again is a list.
#[derive(Default)]
pub(super) struct Message(pub Vec<u8>);

impl Message {
    /// A field's key and then a number. postcard writes integers as protobuf does.
    fn head(self, key: u32, number: usize) -> Self {
        Self(postcard::to_extend(&(key, number), self.0).expect("a vector can grow"))
    }

    pub(super) fn number(self, tag: u32, number: usize) -> Self {
        self.head(tag << 3, number)
    }

    pub(super) fn float(self, tag: u32, number: f32) -> Self {
        Self(postcard::to_extend(&(tag << 3 | 5, number), self.0).expect("a vector can grow"))
    }

    /// Adds text, bytes or another message.
    pub(super) fn field(self, tag: u32, content: impl AsRef<[u8]>) -> Self {
        let mut message = self.head(tag << 3 | 2, content.as_ref().len());
        message.0.extend_from_slice(content.as_ref());
        message
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}
