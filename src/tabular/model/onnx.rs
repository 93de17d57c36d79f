//! The table models as ONNX graphs, with their scaling and encoding.

use super::encoding::Feature;
use super::fit::Pipeline;
use super::known::Known;
use super::{Classifier, Regressor};
use crate::error::{Error, Result};
use crate::onnx::{DOUBLE, FLOAT, Graph, STRING, add_net};

impl Pipeline {
    /// Returns the graph so far, and the net's outputs.
    #[inline]
    fn graph(&self, output_names: &[&str]) -> Result<(Graph, String)> {
        let (mut graph, mut parts) = (Graph::default(), Vec::new());
        let columns_axis = graph.index(1);
        for (Known { name, .. }, feature) in self.encoding.table.columns.iter().zip(&self.encoding.features) {
            if name.is_empty() || output_names.contains(&name.as_str()) || name.starts_with("ravine::") {
                let problem = "needs another name to be an ONNX input".into();
                return Err(Error::Column { name: name.clone(), problem });
            }
            let column = graph.input(
                name,
                if let Feature::Categories { .. } = feature { STRING } else { DOUBLE },
                None,
            );
            let column = graph.apply("Unsqueeze", &[&column, &columns_axis]);
            match feature {
                Feature::Number { scale, flags_missing } => {
                    let centred = graph.with_number::<f64>("Sub", &column, scale.mean);
                    let scaled = graph.with_number::<f64>("Mul", &centred, scale.factor());
                    // Not every runtime has IsNaN.
                    let is_number = graph.apply("Equal", &[&column, &column]);
                    let (missing, zero) = (graph.apply("Not", &[&is_number]), graph.numbers(&[], &[0.0_f64]));
                    parts.push(graph.apply("Where", &[&missing, &zero, &scaled]));
                    parts.extend(flags_missing.then_some(missing));
                }
                Feature::Categories { count: 0, .. } | Feature::Unused => {}
                Feature::Categories { spellings, count, .. } => {
                    let texts: Vec<String> = spellings.0.iter().map(|(text, _)| text.clone()).collect();
                    let is_of =
                        |&(_, own): &(_, usize)| (0..*count).map(move |number| f32::from(number == own));
                    let members: Vec<f32> = spellings.0.iter().flat_map(is_of).collect();
                    let (members, texts) =
                        (graph.numbers(&[texts.len(), *count], &members), graph.texts(&texts));
                    let equal = graph.apply("Equal", &[&column, &texts]);
                    let equal = graph.apply_with("Cast", &[equal], &[("to", FLOAT)]);
                    parts.push(graph.apply("MatMul", &[&equal, &members]));
                }
            }
        }
        let parts: Vec<String> =
            parts.iter().map(|part| graph.apply_with("Cast", &[part], &[("to", FLOAT)])).collect();
        let inputs = graph.apply_with("Concat", &parts, &[("axis", 1)]);
        let outputs = add_net(&mut graph, &self.net.model, &inputs)?;
        Ok((graph, outputs))
    }
}

impl Classifier {
    /// An ONNX model with the outputs `predicted_label` and `class_probabilities`.
    ///
    /// It has one input for each [column](Self::columns), under that name, with one value per case: a double, with
    /// NaN for a missing value and seconds since 1970 for a date, or a string in a spelling from training, with `""` for a missing value.
    ///
    /// # Errors
    /// If a column has no name, or that of an output.
    #[inline]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let names @ [label, probabilities] = ["predicted_label", "class_probabilities"];
        let (mut graph, outputs) = self.pipeline.graph(&names)?;
        let classes = graph.texts(&self.classes);
        let best = graph.apply_with("ArgMax", &[&outputs], &[("axis", 1), ("keepdims", 0)]);
        let labels = graph.apply("Gather", &[&classes, &best]);
        graph.output(label, &labels, STRING, None);
        graph.output(probabilities, &outputs, FLOAT, Some(self.classes.len()));
        graph.into_bytes()
    }
}

impl Regressor {
    /// An ONNX model with the output `predicted_value`, and with inputs as in [`Classifier::to_onnx`].
    ///
    /// # Errors
    /// If a column has no name, or that of the output.
    #[inline]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        let (mut graph, outputs) = self.pipeline.graph(&["predicted_value"])?;
        let (wide, axis) = (graph.apply_with("Cast", &[outputs], &[("to", DOUBLE)]), graph.index(1));
        let flat = graph.apply("Squeeze", &[&wide, &axis]);
        let spread = graph.with_number::<f64>("Mul", &flat, self.scale.spread);
        let values = graph.with_number::<f64>("Add", &spread, self.scale.mean);
        graph.output("predicted_value", &values, DOUBLE, None);
        graph.into_bytes()
    }
}
