//! Building an ONNX graph, one operator at a time. The tags are those of `onnx.proto`.

use std::ops::Range;

use super::message::Message;
use crate::error::{Result, within_limit};
use crate::files::little_endian;
use crate::real::Real;

/// `TensorProto.DataType`.
pub(crate) const FLOAT: usize = 1;
pub(super) const INT64: usize = 7;
pub(crate) const STRING: usize = 8;
pub(crate) const DOUBLE: usize = 11;

pub(crate) fn element_type<T>() -> usize {
    if size_of::<T>() == 4 { FLOAT } else { DOUBLE }
}

/// Each method that adds a value returns its name.
#[derive(Default)]
pub(crate) struct Graph {
    message: Message,
    values: usize,
}

/// A tensor with one row per case, and with `columns` columns if it is a matrix.
fn per_case(name: &str, element: usize, columns: Option<usize>) -> Message {
    let (cases, columns) =
        (Message::default().field(2, "cases"), columns.map(|count| Message::default().number(1, count)));
    let shape =
        [cases].into_iter().chain(columns).fold(Message::default(), |shape, size| shape.field(1, size));
    let tensor = Message::default().number(1, element).field(2, shape);
    Message::default().field(1, name).field(2, Message::default().field(1, tensor))
}

impl Graph {
    const NODE: u32 = 1;
    const INITIALIZER: u32 = 5;
    const INPUT: u32 = 11;
    const OUTPUT: u32 = 12;

    fn push(&mut self, tag: u32, part: Message) {
        self.message = std::mem::take(&mut self.message).field(tag, part);
    }

    /// Adds a node or an initializer, with a fresh name in the field `name_tag`.
    fn add(&mut self, tag: u32, value: Message, name_tag: u32) -> String {
        let name = format!("ravine::{}", self.values);
        self.push(tag, value.field(name_tag, &name));
        self.values += 1;
        name
    }

    pub(crate) fn input(&mut self, name: &str, element: usize, columns: Option<usize>) -> String {
        self.push(Self::INPUT, per_case(name, element, columns));
        name.into()
    }

    pub(crate) fn output(&mut self, name: &str, value: &str, element: usize, columns: Option<usize>) {
        let node = Message::default().field(1, value).field(2, name).field(4, "Identity");
        self.push(Self::NODE, node);
        self.push(Self::OUTPUT, per_case(name, element, columns));
    }

    pub(crate) fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.apply_with(operator, inputs, &[])
    }

    pub(crate) fn apply_with(
        &mut self,
        operator: &str,
        inputs: &[impl AsRef<str>],
        attributes: &[(&str, usize)],
    ) -> String {
        const INTEGER: usize = 2;
        let mut node = inputs.iter().fold(Message::default(), |node, input| node.field(1, input.as_ref()));
        for &(name, value) in attributes {
            node = node.field(5, Message::default().field(1, name).number(3, value).number(20, INTEGER));
        }
        self.add(Self::NODE, node.field(4, operator), 2)
    }

    /// With an attribute that is not a whole number.
    pub(crate) fn apply_with_number(
        &mut self,
        operator: &str,
        inputs: &[&str],
        (name, value): (&str, f64),
    ) -> String {
        let node = inputs.iter().fold(Message::default(), |node, input| node.field(1, input));
        let attribute = Message::default().field(1, name).float(2, value as f32).number(20, FLOAT);
        self.add(Self::NODE, node.field(5, attribute).field(4, operator), 2)
    }

    /// `value (operator) number`.
    pub(crate) fn with_number<T: Real>(&mut self, operator: &str, value: &str, number: f64) -> String {
        let number = self.numbers(&[], &[T::of(number)]);
        self.apply(operator, &[value, &number])
    }

    /// `a·b + c`.
    pub(super) fn multiply_add(&mut self, a: &str, b: &str, c: &str) -> String {
        let product = self.apply("Mul", &[a, b]);
        self.apply("Add", &[&product, c])
    }

    pub(super) fn columns(&mut self, matrix: &str, range: Range<usize>) -> String {
        self.columns_apart(matrix, range, 1)
    }

    pub(super) fn columns_apart(&mut self, matrix: &str, range: Range<usize>, step: usize) -> String {
        let [first, end, axis, step] = [range.start, range.end, 1, step].map(|index| self.index(index));
        self.apply("Slice", &[matrix, &first, &end, &axis, &step])
    }

    fn constant(&mut self, shape: &[usize], element: usize, data: Message) -> String {
        let tensor = shape.iter().fold(data, |tensor, &size| tensor.number(1, size));
        self.add(Self::INITIALIZER, tensor.number(2, element), 8)
    }

    /// `values` go row by row.
    pub(crate) fn numbers<T: Real>(&mut self, shape: &[usize], values: &[T]) -> String {
        self.constant(shape, element_type::<T>(), Message::default().field(9, little_endian(values)))
    }

    pub(crate) fn index(&mut self, index: usize) -> String {
        self.constant(&[1], INT64, Message::default().number(7, index))
    }

    pub(crate) fn texts(&mut self, texts: &[String]) -> String {
        let data = texts.iter().fold(Message::default(), |data, text| data.field(6, text));
        self.constant(&[texts.len()], STRING, data)
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        let (version, operator_set) = (9, Message::default().number(2, 19));
        let model = Message::default().number(1, version).field(2, "ravine").field(8, operator_set);
        let bytes = model.field(7, self.message.field(2, "ravine")).0;
        within_limit("bytes in an ONNX file", i32::MAX as usize, bytes.len() as u128).map(|()| bytes)
    }
}
