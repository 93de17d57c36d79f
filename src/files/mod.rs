//! Bytes on disk: what users hand in, saved models (see `docs/file-format.md`), and the records of sweeps.

mod archive;
mod content;
mod record;
mod replace;

pub(crate) use archive::Archive;
#[cfg(feature = "onnx")]
pub(crate) use archive::little_endian;
pub(crate) use content::Content;
pub(crate) use record::{Record, decode, encode};

/// Gives a type its four methods, from `fn pack(&self) -> Archive` and `fn unpack(&Archive) -> Result<Self>`.
macro_rules! saved_as_archive {
    ($Type:ident $(<$T:ident>)?) => {
        impl$(<$T: crate::Real>)? $Type$(<$T>)? {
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

            /// Reads what [`save`](Self::save) wrote, in this or any earlier version.
            ///
            /// # Errors
            /// If the file cannot be read, is damaged, is from a later version, or holds another kind of model or
            /// another precision.
            pub fn load(path: impl AsRef<std::path::Path>) -> crate::Result<Self> {
                Self::unpack(&Archive::open(path.as_ref(), stringify!($Type))?)
            }

            /// [`load`](Self::load) from memory, as from `include_bytes!`. It fails in the same ways.
            #[inline]
            pub fn from_bytes(bytes: &[u8]) -> crate::Result<Self> {
                Self::unpack(&Archive::from_bytes(bytes, stringify!($Type))?)
            }
        }
    };
}
pub(crate) use saved_as_archive;
