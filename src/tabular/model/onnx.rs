//! The table models as ONNX graphs, with their scaling and encoding.

use super::encode::knots::Knots;
use super::encode::known::Known;
use super::encode::treatment::{Aspect, Text, Treatment};
use super::pipeline::Pipeline;
use super::{Classifier, Regressor};
use crate::error::{Error, Result};
use crate::onnx::{DOUBLE, FLOAT, Graph, STRING, add_net};
use crate::tabular::reading::Reading;

/// `value (operator) row`, for a column of doubles.
fn with_row(graph: &mut Graph, operator: &str, value: &str, row: impl Iterator<Item = f64>) -> String {
    let row: Vec<f64> = row.collect();
    let row = graph.numbers(&[row.len()], &row);
    graph.apply(operator, &[value, &row])
}

#[inline]
fn clipped(graph: &mut Graph, value: &str, (least, most): (f64, f64)) -> String {
    let raised = graph.with_number::<f64>("Max", value, least);
    graph.with_number::<f64>("Min", &raised, most)
}

#[inline]
fn aspect_of(graph: &mut Graph, aspect: Aspect, value: &str) -> String {
    let mut whole = |value: &str, step: f64| {
        let steps = graph.with_number::<f64>("Div", value, step);
        let steps = graph.apply("Floor", &[&steps]);
        let below = graph.with_number::<f64>("Mul", &steps, step);
        (graph.apply("Sub", &[value, &below]), steps)
    };
    let value = aspect.period().map_or(value.into(), |period| whole(value, period).0);
    aspect.grain().map_or(value.clone(), |grain| whole(&value, grain).1)
}

/// The inputs at the knots, and the one for a gap.
#[inline]
fn at_knots(graph: &mut Graph, knots: &Knots, value: &str, is_present: &str) -> [String; 2] {
    let (knots, zero) = (&knots.values, graph.numbers(&[], &[0.0_f64]));
    let value = clipped(graph, value, (knots[0], knots[knots.len() - 1]));
    let half = graph.with_number::<f64>("Mul", &value, 0.5);
    // Each input is the lower of two lines, which are 1 at its knot and 0 at a neighbour. An end has only one.
    let [rising, falling] = [usize::MAX, 1].map(|side| {
        let neighbour = |at: usize| {
            0.5 * knots.get(at.wrapping_add(side)).unwrap_or_else(|| &knots[at.wrapping_sub(side)])
        };
        let from = with_row(graph, "Sub", &half, (0..knots.len()).map(neighbour));
        with_row(graph, "Div", &from, (0..knots.len()).map(|at| 0.5 * knots[at] - neighbour(at)))
    });
    let lower = graph.apply("Min", &[&rising, &falling]);
    let inputs = graph.apply("Max", &[&lower, &zero]);
    [graph.apply("Where", &[is_present, &inputs, &zero]), graph.apply("Not", &[is_present])]
}

/// The inputs for the known codes, and the one for any other.
#[inline]
fn as_codes(graph: &mut Graph, codes: &[f64], column: &str) -> [String; 2] {
    let matches = with_row(graph, "Equal", column, codes.iter().copied());
    let matches = graph.apply_with("Cast", &[matches], &[("to", DOUBLE)]);
    let ones = graph.numbers(&[codes.len(), 1], &vec![1.0_f64; codes.len()]);
    let count = graph.apply("MatMul", &[&matches, &ones]);
    [matches, graph.with_number::<f64>("Equal", &count, 0.0)]
}

#[inline]
fn of_numbers(graph: &mut Graph, known: &Known, parts: &[(Aspect, Knots)], column: &str) -> Vec<String> {
    // Not every runtime has IsNaN.
    let mut is_present = graph.apply("Equal", &[column, column]);
    for marker in known.gaps.numbers() {
        let is_marker = graph.with_number::<f64>("Equal", column, marker);
        let is_other = graph.apply("Not", &[&is_marker]);
        is_present = graph.apply("And", &[&is_present, &is_other]);
    }
    let part = |(aspect, knots): &(Aspect, Knots)| {
        if *aspect == Aspect::Code {
            return as_codes(graph, &knots.values, column);
        }
        let value = aspect_of(graph, *aspect, column);
        at_knots(graph, knots, &value, &is_present)
    };
    parts.iter().flat_map(part).collect()
}

#[inline]
fn of_text(
    graph: &mut Graph,
    known: &Known,
    text @ Text { common, effects, .. }: &Text,
    column: &str,
) -> Vec<String> {
    let (texts, numbers): (Vec<String>, Vec<usize>) = text.spellings_and_gaps(known).0.into_iter().unzip();
    let texts = graph.texts(&texts);
    let matches = graph.apply("Equal", &[column, &texts]);
    let matches = graph.apply_with("Cast", &[matches], &[("to", DOUBLE)]);
    // It is 0 if nothing matches.
    let look_up = |graph: &mut Graph, value: &dyn Fn(usize) -> f64| {
        let values = graph
            .numbers(&[numbers.len(), 1], &numbers.iter().map(|&number| value(number)).collect::<Vec<_>>());
        graph.apply("MatMul", &[&matches, &values])
    };
    let from_end = look_up(graph, &|number| common.saturating_sub(number) as f64);
    let mut inputs = vec![with_row(graph, "Equal", &from_end, (0..=*common).rev().map(|at| at as f64))];
    for effect in effects {
        let value = look_up(graph, &|number| effect.values.get(number).map_or(0.0, |&value| value.into()));
        let is_present = graph.apply("Equal", &[&value, &value]);
        inputs.extend(at_knots(graph, &effect.knots, &value, &is_present));
    }
    inputs
}

impl Pipeline {
    /// Returns the graph so far, and the net's outputs.
    #[inline]
    fn graph(&self, output_names: &[&str]) -> Result<(Graph, String)> {
        let (mut graph, mut parts) = (Graph::default(), Vec::new());
        let columns_axis = graph.index(1);
        for (known @ Known { name, reading, .. }, treatment) in
            self.encoder.table.columns.iter().zip(&self.encoder.treatments)
        {
            if name.is_empty() || output_names.contains(&name.as_str()) || name.starts_with("ravine::") {
                let problem = "needs another name to be an ONNX input".into();
                return Err(Error::Column { name: name.clone(), problem });
            }
            let column = graph.input(
                name,
                if let Reading::Text | Reading::Truth = reading { STRING } else { DOUBLE },
                None,
            );
            let column = graph.apply("Unsqueeze", &[&column, &columns_axis]);
            match treatment {
                Treatment::LeftOut(_) if self.encoder.width() == 0 && parts.is_empty() => {
                    // A net needs an input, though this one has no weight.
                    parts.push(graph.apply("Equal", &[&column, &column]));
                }
                Treatment::LeftOut(_) => {}
                Treatment::Numbers(own) => parts.extend(of_numbers(&mut graph, known, own, &column)),
                Treatment::Text(text) => parts.extend(of_text(&mut graph, known, text, &column)),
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
    /// NaN for a missing value and seconds since 1970 for a date, or a trimmed string in a spelling from
    /// training, with `""` for a missing value.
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
        let values = clipped(&mut graph, &values, self.bounds);
        graph.output("predicted_value", &values, DOUBLE, None);
        graph.into_bytes()
    }
}
