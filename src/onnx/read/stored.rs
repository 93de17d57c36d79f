//! The constants in a file, and in the data files beside it. The tags are those of `onnx.proto`.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::tensor::{Budget, Element, Sort, Tensor};
use super::wire::Fields;
use super::{Outcome, refuse};

/// `TensorProto.DataType`.
pub(super) mod element {
    pub const FLOAT: i64 = 1;
    pub const INT32: i64 = 6;
    pub const INT64: i64 = 7;
    pub const STRING: i64 = 8;
    pub const BOOL: i64 = 9;
    pub const DOUBLE: i64 = 11;
}

#[inline]
pub(super) fn sort_of(element: i64) -> Outcome<Sort> {
    match element {
        element::FLOAT | element::DOUBLE => Ok(Sort::Real),
        element::INT32 | element::INT64 | element::BOOL => Ok(Sort::Whole),
        _ => refuse(format!("floats, doubles or whole numbers of 32 or 64 bits, not ONNX's type {element}")),
    }
}

/// Reads constants.
pub(super) struct Store {
    /// The model's folder, if it is from a file.
    folder: Option<PathBuf>,
    files: HashMap<PathBuf, Vec<u8>>,
}

#[inline]
pub(super) fn numbers_in(bytes: &[u8], element: i64) -> Vec<f64> {
    match element {
        element::FLOAT => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(),
        element::DOUBLE => bytes.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
        element::INT32 => bytes.as_chunks().0.iter().map(|&bytes| i32::from_le_bytes(bytes).into()).collect(),
        element::INT64 => bytes.as_chunks().0.iter().map(|&bytes| i64::from_le_bytes(bytes) as f64).collect(),
        _ => bytes.iter().map(|&byte| byte.into()).collect(),
    }
}

impl Store {
    #[inline]
    pub(super) fn new(folder: Option<&Path>) -> Self {
        Self { folder: folder.map(Into::into), files: HashMap::new() }
    }

    /// A `TensorProto`. Its shape is believed only if it has that many values.
    #[inline]
    pub(super) fn tensor(&mut self, fields: &Fields, budget: &Budget) -> Outcome<Tensor> {
        let element = fields.integer(2)?.unwrap_or(0);
        let (sort, raw) = (sort_of(element)?, fields.pieces(9).last());
        let numbers = match element {
            _ if fields.integer(14)? == Some(1) => numbers_in(self.outside(fields, budget)?, element),
            _ if raw.is_some() => numbers_in(raw.unwrap_or_default(), element),
            element::FLOAT => numbers_in(&fields.joined(4), element),
            element::DOUBLE => numbers_in(&fields.joined(10), element),
            _ => fields
                .integers(if element == element::INT64 { 7 } else { 5 })?
                .iter()
                .map(|&number| number as f64)
                .collect(),
        };
        budget.spend(&[numbers.len()])?;
        let shape =
            fields.integers(1)?.iter().map(|&size| usize::try_from(size).unwrap_or(usize::MAX)).collect();
        Tensor::list(numbers.into_iter().map(Element::Number).collect(), sort).reshaped(shape)
    }

    #[inline]
    fn outside(&mut self, fields: &Fields, budget: &Budget) -> Outcome<&[u8]> {
        let entries: HashMap<_, _> =
            fields.messages(13)?.iter().map(|entry| (entry.text(1), entry.text(2))).collect();
        let location = entries.get("location").map_or("", String::as_str);
        let Some(folder) = &self.folder else {
            return refuse(format!(
                "its weights from {location:?}; open it by its path, or export it with external_data=False"
            ));
        };
        let unread = |error: std::io::Error| format!("the file {location:?} beside it ({error})");
        let is_below = Path::new(location)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        // Links are followed first, so that none leads out.
        let path = is_below.then(|| folder.join(location).canonicalize()).transpose().map_err(unread)?;
        let Some(path) = path.filter(|path| path.starts_with(folder) && path.is_file()) else {
            return refuse(format!("its weights in a plain file within its own folder, not {location:?}"));
        };
        if !self.files.contains_key(&path) {
            let bytes = std::fs::read(&path).map_err(unread)?;
            budget.earn(bytes.len());
            self.files.insert(path.clone(), bytes);
        }
        let (bytes, number) = (&self.files[&path], |key| {
            entries.get(key).map(|text: &String| text.parse().unwrap_or(usize::MAX))
        });
        let rest = bytes.get(number("offset").unwrap_or(0)..);
        let own = rest.and_then(|rest| rest.get(..number("length").unwrap_or(rest.len())));
        own.ok_or_else(|| format!("the whole of {location:?}, which is cut short or from another export"))
    }
}
