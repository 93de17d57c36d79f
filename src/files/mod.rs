//! Bytes on disk: what users hand in, saved models (see `docs/file-format.md`), and the records of sweeps.

mod archive;
mod content;
mod record;
mod replace;
mod stream;

pub(crate) use archive::Archive;
#[cfg(feature = "onnx")]
pub(crate) use archive::little_endian;
pub(crate) use content::Content;
pub(crate) use record::{Record, decode, encode};
pub(crate) use replace::replace_file;
pub(crate) use stream::Stream;

/// Defines `save` and `to_bytes` in an `impl`, from its `fn pack(&self) -> Archive`.
macro_rules! saves {
    () => {
        /// Writes a safetensors file that holds everything, exactly. If this fails, any old file stays whole.
        ///
        /// # Errors
        /// If training has [diverged](crate::Error::Diverged), or the file cannot be written.
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> crate::Result<()> {
            self.pack().save(path.as_ref())
        }

        /// The bytes that [`save`](Self::save) writes.
        #[inline]
        pub fn to_bytes(&self) -> Vec<u8> {
            self.pack().to_bytes()
        }
    };
}

/// Defines `load` and `from_bytes` for files of a kind, from `fn unpack(&Archive) -> Result<Self>`.
macro_rules! loads {
    ($kind:expr) => {
        /// Reads what `save` wrote, in this or any earlier version.
        ///
        /// # Errors
        /// If the file cannot be read, is damaged, is from a later version, or holds another kind of model or
        /// another precision.
        pub fn load(path: impl AsRef<std::path::Path>) -> crate::Result<Self> {
            Self::unpack(&Archive::open(path.as_ref(), $kind)?)
        }

        /// [`load`](Self::load) from memory, as from `include_bytes!`. It fails in the same ways.
        #[inline]
        pub fn from_bytes(bytes: &[u8]) -> crate::Result<Self> {
            Self::unpack(&Archive::from_bytes(bytes, $kind)?)
        }
    };
}
pub(crate) use {loads, saves};
