//! A safetensors file with a version, a description and a checksum.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;

use flate2::Crc;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::replace::replace_file;
use crate::{Error, Real, Result};

/// The one key of the metadata. With several, their order would vary between saves.
const KEY: &str = "ravine";
const CHECKSUM: &str = "checksum";

struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

pub(crate) struct Archive {
    /// What messages call the file.
    name: String,
    description: Map<String, Value>,
    tensors: BTreeMap<String, Tensor>,
    pub is_sound: bool,
}

/// A file has the oldest version that can hold it, so that older programs can go on reading what they could.
fn versions(kind: &str) -> RangeInclusive<u64> {
    match kind {
        "Classifier" | "Regressor" => 2..=2,
        "Network" | "IterativeNet" => 1..=2,
        _ => 1..=1,
    }
}

fn dtype_of<T>() -> Dtype {
    if size_of::<T>() == 4 { Dtype::F32 } else { Dtype::F64 }
}

pub(crate) fn little_endian<T: Real>(values: &[T]) -> Vec<u8> {
    let values = values.iter().map(|value| value.as_f64());
    match dtype_of::<T>() {
        Dtype::F32 => values.flat_map(|value| (value as f32).to_le_bytes()).collect(),
        _ => values.flat_map(f64::to_le_bytes).collect(),
    }
}

#[inline]
fn checksum(description: &str, tensors: &BTreeMap<String, Tensor>) -> Vec<u8> {
    let mut crc = Crc::new();
    crc.update(description.as_bytes());
    for (name, tensor) in tensors {
        crc.update(name.as_bytes());
        crc.update(&tensor.bytes);
    }
    crc.sum().to_le_bytes().into()
}

impl Archive {
    #[inline]
    pub(crate) fn new(kind: &str) -> Self {
        let mut archive =
            Self { name: String::new(), description: Map::new(), tensors: BTreeMap::new(), is_sound: true };
        archive.describe("version", versions(kind).start());
        archive.describe("kind", kind);
        archive
    }

    pub(crate) fn describe(&mut self, key: &str, value: impl Serialize) {
        self.description
            .insert(key.into(), serde_json::to_value(value).expect("descriptions have text keys only"));
    }

    /// `values` go row by row.
    pub(crate) fn put<T: Real>(&mut self, name: impl Display, shape: &[usize], values: &[T]) {
        self.is_sound &= values.iter().all(T::is_finite);
        let bytes = little_endian(values);
        self.tensors.insert(name.to_string(), Tensor { dtype: dtype_of::<T>(), shape: shape.into(), bytes });
    }

    pub(crate) fn put_flags(&mut self, name: impl Display, shape: &[usize], flags: &[bool]) {
        let bytes = flags.iter().map(|&flag| flag.into()).collect();
        self.tensors.insert(name.to_string(), Tensor { dtype: Dtype::BOOL, shape: shape.into(), bytes });
    }

    #[inline]
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let description = Value::from(self.description.clone()).to_string();
        let sum = Tensor { dtype: Dtype::U32, shape: vec![1], bytes: checksum(&description, &self.tensors) };
        let tensors =
            self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).chain([(CHECKSUM, &sum)]);
        let views = tensors.map(|(name, t)| {
            (name, TensorView::new(t.dtype, t.shape.clone(), &t.bytes).expect("the shape fits"))
        });
        safetensors::serialize(views, Some([(KEY.into(), description)].into_iter().collect()))
            .expect("the tensors are valid")
    }

    /// A model that has diverged could not be loaded, so it must not replace one that can.
    #[inline]
    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let (name, needs) = (path.display(), "sound weights, but training has diverged");
        if !self.is_sound {
            return Err(Error::unsupported(format!("saving {name}"), needs));
        }
        replace_file(path, &self.to_bytes()).map_err(|source| Error::io(name, source))
    }

    /// Reads a file that holds a model of this kind.
    #[inline]
    pub(crate) fn open(path: &Path, kind: &str) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|source| Error::io(path.display(), source))?;
        Self::read(&path.display().to_string(), &bytes, kind)
    }

    #[inline]
    pub(crate) fn from_bytes(bytes: &[u8], kind: &str) -> Result<Self> {
        Self::read("the model", bytes, kind)
    }

    #[inline]
    fn read(name: &str, bytes: &[u8], kind: &str) -> Result<Self> {
        let mut archive =
            Self { name: name.into(), description: Map::new(), tensors: BTreeMap::new(), is_sound: true };
        let refuse = |found: &str| Error::format(name, "a model saved by ravine", found);
        let advice = "export it as ONNX, or build a net of that shape and copy the weights in with set_weights and set_biases";
        let foreign = |what: &str| refuse(&format!("{what}; {advice}"));
        let unreadable = |error| match bytes {
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => archive
                .error("a whole safetensors file", format!("one that is cut short or damaged ({error})")),
            [b'F', b'A', b'N', b'N', b'_', ..] => foreign("a FANN net"),
            [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, ..] => {
                foreign("a zip or pickle file, such as PyTorch writes")
            }
            [8, 3..=32, 0x12 | 0x3a, ..] => refuse("an ONNX model; open it with formats::OnnxModel"),
            _ => refuse("another kind of file; give the one that save wrote"),
        };
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let description = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let description = description.ok_or_else(|| foreign("the safetensors of another program"))?;
        archive.description =
            serde_json::from_str(description).map_err(|error| archive.error("a description", error))?;
        // First, since a later version may check itself in another way.
        let version: u64 = archive.description("version")?;
        let found: String = archive.description("kind")?;
        if !(1..=*versions(&found).end()).contains(&version) {
            let expected = format!("format version {}", versions(&found).end());
            return Err(archive.error(expected, format!("{version}, which needs a newer ravine")));
        }
        for (name, view) in file.iter() {
            let tensor =
                Tensor { dtype: view.dtype(), shape: view.shape().into(), bytes: view.data().into() };
            archive.tensors.insert(name.into(), tensor);
        }
        let sum = archive.tensors.remove(CHECKSUM);
        if sum.is_none_or(|sum| sum.bytes != checksum(description, &archive.tensors)) {
            return Err(archive.error("the file as it was saved", "one whose checksum does not match"));
        }
        let refusal = archive.error(format!("a model of the kind {kind}"), &found);
        if found == kind { Ok(archive) } else { Err(refusal) }
    }

    pub(crate) fn error(&self, expected: impl Display, found: impl Display) -> Error {
        Error::format(&self.name, expected, found)
    }

    /// Whether everything in `part` is in this archive too.
    #[inline]
    pub(crate) fn includes(&self, part: &Self) -> bool {
        let has = |name, tensor: &Tensor| self.tensors.get(name).is_some_and(|own| own.bytes == tensor.bytes);
        part.description
            .iter()
            .all(|(key, value)| key == "version" || self.description.get(key) == Some(value))
            && part.tensors.iter().all(|(name, tensor)| has(name, tensor))
    }

    pub(crate) fn description<D: DeserializeOwned>(&self, key: &str) -> Result<D> {
        let absent = || self.error(format!("a file with an entry for its {key}"), "none");
        let value = self.description.get(key).ok_or_else(absent)?;
        D::deserialize(value).map_err(|error| self.error(format!("a valid {key}"), error))
    }

    #[inline]
    fn bytes(&self, name: &str, dtype: Dtype, shape: &[usize]) -> Result<&[u8]> {
        let expected = || format!("the tensor {name} as {dtype:?} {shape:?}");
        let tensor = self.tensors.get(name).ok_or_else(|| self.error(expected(), "none"))?;
        if let (Dtype::F32, Dtype::F64) | (Dtype::F64, Dtype::F32) = (dtype, tensor.dtype) {
            let precision = format!("{:?}", tensor.dtype).to_lowercase();
            return Err(self.error(expected(), format!("{:?}; load it as {precision}", tensor.dtype)));
        }
        if (tensor.dtype, &tensor.shape[..]) != (dtype, shape) {
            return Err(self.error(expected(), format!("{:?} {:?}", tensor.dtype, tensor.shape)));
        }
        Ok(&tensor.bytes)
    }

    /// A tensor's values, row by row. They are finite.
    pub(crate) fn take<T: Real>(&self, name: impl Display, shape: &[usize]) -> Result<Vec<T>> {
        let bytes = self.bytes(&name.to_string(), dtype_of::<T>(), shape)?;
        let values: Vec<T> = match dtype_of::<T>() {
            Dtype::F32 => {
                bytes.as_chunks().0.iter().map(|&value| T::of(f32::from_le_bytes(value).into())).collect()
            }
            _ => bytes.as_chunks().0.iter().map(|&value| T::of(f64::from_le_bytes(value))).collect(),
        };
        let Some(bad) = values.iter().find(|value| !value.is_finite()) else { return Ok(values) };
        Err(self.error(format!("finite values in {name}"), format!("{bad}, as from a run that had diverged")))
    }

    pub(crate) fn take_flags(&self, name: impl Display, shape: &[usize]) -> Result<Vec<bool>> {
        Ok(self.bytes(&name.to_string(), Dtype::BOOL, shape)?.iter().map(|&byte| byte != 0).collect())
    }
}
