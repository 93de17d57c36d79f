//! Building an ONNX graph, one operator at a time.

use prost::Message;

use super::proto::{
    self, Attribute, DOUBLE, Dimension, FLOAT, INT_ATTRIBUTE, INT64, Node, STRING, Tensor, ValueInfo,
};
use crate::error::{Result, within_limit};
use crate::real::Real;

pub(crate) fn element_type<T>() -> i32 {
    if size_of::<T>() == 4 { FLOAT } else { DOUBLE }
}

/// Each method that adds a value returns its name.
#[derive(Default)]
pub(crate) struct Graph(proto::Graph);

/// A tensor with one row per case, and with `columns` columns if it is a matrix.
fn per_case(name: &str, elem_type: i32, columns: Option<usize>) -> ValueInfo {
    let cases = Dimension { dim_value: None, dim_param: Some("cases".into()) };
    let dim = [cases]
        .into_iter()
        .chain(columns.map(|count| Dimension { dim_value: Some(count as i64), dim_param: None }));
    let tensor_type = Some(proto::TensorType { elem_type, shape: Some(proto::Shape { dim: dim.collect() }) });
    ValueInfo { name: name.into(), kind: Some(proto::Type { tensor_type }) }
}

impl Graph {
    fn fresh_name(&self) -> String {
        format!("ravine::{}", self.0.node.len() + self.0.initializer.len())
    }

    pub(crate) fn input(&mut self, name: &str, elem_type: i32, columns: Option<usize>) -> String {
        self.0.input.push(per_case(name, elem_type, columns));
        name.into()
    }

    pub(crate) fn output(&mut self, name: &str, value: &str, elem_type: i32, columns: Option<usize>) {
        self.apply("Identity", &[value]);
        self.0.node.last_mut().expect("just added").output = vec![name.into()];
        self.0.output.push(per_case(name, elem_type, columns));
    }

    pub(crate) fn apply(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.apply_with(operator, inputs, &[])
    }

    pub(crate) fn apply_with(
        &mut self,
        operator: &str,
        inputs: &[impl AsRef<str>],
        attributes: &[(&str, i32)],
    ) -> String {
        let name = self.fresh_name();
        let attribute = |&(name, value): &(&str, i32)| Attribute {
            name: name.into(),
            i: Some(value.into()),
            kind: INT_ATTRIBUTE,
        };
        self.0.node.push(Node {
            input: inputs.iter().map(|input| input.as_ref().into()).collect(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute: attributes.iter().map(attribute).collect(),
        });
        name
    }

    /// `value (operator) number`.
    pub(crate) fn with_number<T: Real>(&mut self, operator: &str, value: &str, number: f64) -> String {
        let number = self.numbers(&[], [T::of(number)]);
        self.apply(operator, &[value, &number])
    }

    fn constant(&mut self, shape: &[usize], tensor: Tensor) -> String {
        let name = self.fresh_name();
        self.0.initializer.push(Tensor {
            name: name.clone(),
            dims: shape.iter().map(|&size| size as i64).collect(),
            ..tensor
        });
        name
    }

    /// `values` go row by row.
    pub(crate) fn numbers<T: Real>(
        &mut self,
        shape: &[usize],
        values: impl IntoIterator<Item = T>,
    ) -> String {
        let mut tensor = Tensor { data_type: element_type::<T>(), ..Tensor::default() };
        let values = values.into_iter().map(T::as_f64);
        match tensor.data_type {
            FLOAT => tensor.float_data.extend(values.map(|value| value as f32)),
            _ => tensor.double_data.extend(values),
        }
        self.constant(shape, tensor)
    }

    pub(crate) fn index(&mut self, index: usize) -> String {
        self.constant(&[1], Tensor { data_type: INT64, int64_data: vec![index as i64], ..Tensor::default() })
    }

    pub(crate) fn texts(&mut self, texts: &[String]) -> String {
        self.constant(
            &[texts.len()],
            Tensor { data_type: STRING, string_data: texts.into(), ..Tensor::default() },
        )
    }

    #[inline]
    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        let model = proto::Model {
            ir_version: 9,
            producer_name: "ravine".into(),
            graph: Some(proto::Graph { name: "ravine".into(), ..self.0 }),
            opset_import: vec![proto::OperatorSet { version: 19 }],
        };
        within_limit("bytes in an ONNX file", i32::MAX as usize, model.encoded_len() as u128)?;
        Ok(model.encode_to_vec())
    }
}
