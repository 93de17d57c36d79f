//! What each operator that computes becomes.

use std::rc::Rc;

use super::arithmetic::Operator::{Add, Div, Mul, Sub};
use super::node::Call;
use super::sketch::{Part, Sketch, Unit};
use super::stored::sort_of;
use super::tensor::{Element, Sort, Tensor};
use super::{Outcome, refuse};
use crate::activation::ActivationKind as Kind;
use crate::cell::VARIANCE_FLOOR;

#[inline]
fn number(value: f64) -> Tensor {
    Tensor { shape: Vec::new(), ..Tensor::of_numbers(&[value], Sort::Real) }
}

impl Sketch {
    #[inline]
    pub(super) fn compute(&mut self, call: &Call, operator_set: i64) -> Outcome<Tensor> {
        let node = call.node;
        let activation = match &*node.operator {
            "Relu" => Kind::Relu,
            "Sigmoid" => Kind::Logistic,
            "Tanh" => Kind::Tanh,
            "Softplus" => Kind::Softplus,
            "Elu" => Kind::Elu { alpha: node.number("alpha", 1.0)? },
            "LeakyRelu" => Kind::LeakyRelu { slope: node.number("alpha", 0.01)? },
            "Gelu" => node.require_texts("approximate", &["none"]).map(|()| Kind::Gelu)?,
            "Swish" => node.require("alpha", 1.0, 1.0).map(|()| Kind::Silu)?,
            "Softmax" => self
                .along_last_axis(call, if operator_set < 13 { 1.0 } else { -1.0 })
                .map(|_| Kind::Softmax)?,
            _ => return self.compute_other(call),
        };
        self.with_units(&[call.real(0)?], &|sketch, units| sketch.activate(&units[0], activation))
    }

    #[inline]
    fn compute_other(&mut self, call: &Call) -> Outcome<Tensor> {
        let (node, x) = (call.node, || call.real(0));
        match &*node.operator {
            "Add" => self.combine(Add, call.input(0)?, call.input(1)?),
            "Sub" => self.combine(Sub, call.input(0)?, call.input(1)?),
            "Mul" => self.combine(Mul, call.input(0)?, call.input(1)?),
            "Div" => self.combine(Div, call.input(0)?, call.input(1)?),
            "Neg" => self.combine(Mul, x()?, &number(-1.0)),
            "Max" if call.inputs.len() == 2 => self.greater_of(x()?, call.real(1)?),
            "Erf" => self.with_units(&[x()?], &|sketch, units| {
                sketch.add_layer(Part::Erf(units[0].clone()), units[0].len())
            }),
            "Where" => self.choose([x()?, call.real(1)?, call.real(2)?]),
            "Greater" => {
                let excess = self.combine(Sub, x()?, call.real(1)?)?;
                self.with_units(&[&excess], &|sketch, units| sketch.activate(&units[0], Kind::Threshold))
            }
            "Sqrt" => {
                Ok(x()?.with_elements(x()?.numbers()?.iter().map(|x| Element::Number(x.sqrt())).collect()))
            }
            "Cast" => cast(call),
            "MatMul" => self.times(x()?, call.real(1)?),
            "Gemm" => {
                node.require("transA", 0.0, 0.0)?;
                let order = if node.number("transB", 0.0)? == 0.0 { [0, 1] } else { [1, 0] };
                let product = self.times(x()?, &call.real(1)?.transposed(&order, &self.budget)?)?;
                let (alpha, beta) = (node.number("alpha", 1.0)?, number(node.number("beta", 1.0)?));
                let product =
                    if alpha == 1.0 { product } else { self.combine(Mul, &product, &number(alpha))? };
                let Some(biases) = call.optional(2) else { return Ok(product) };
                let biases = self.combine(Mul, biases, &beta)?;
                self.combine(Add, &product, &biases)
            }
            "Scaler" => {
                let list = |name, default| {
                    node.numbers(name)
                        .map(|own| Tensor::of_numbers(&own.unwrap_or(vec![default]), Sort::Real))
                };
                let centred = self.combine(Sub, x()?, &list("offset", 0.0)?)?;
                self.combine(Mul, &centred, &list("scale", 1.0)?)
            }
            "BatchNormalization" => self.normalise_batch(call),
            "LayerNormalization" => self.normalise_layer(call),
            "Gather" => self.look_up(call),
            "ReduceSum" | "ReduceMean" => self.reduce(call),
            _ => refuse("one of the operators that ravine can import"),
        }
    }

    #[inline]
    fn along_last_axis(&self, call: &Call, default: f64) -> Outcome<(Vec<u32>, Vec<Unit>)> {
        let x = call.real(0)?;
        if x.axis(call.node.number("axis", default)?)? + 1 == x.shape.len() {
            x.lines()
        } else {
            refuse("to work along the last axis")
        }
    }

    #[inline]
    fn times(&mut self, x: &Tensor, weights: &Tensor) -> Outcome<Tensor> {
        let (rows, units) = x.lines()?;
        if weights.shape.len() != 2 || weights.shape[0] != units.len() {
            return refuse(format!("a matrix of weights with {} rows, not {:?}", units.len(), weights.shape));
        }
        let sums = self.multiply(&units, &weights.numbers()?)?;
        x.with_lines(&rows, &sums, &self.budget)
    }

    /// After training it is a fixed scale and shift.
    #[inline]
    fn normalise_batch(&mut self, call: &Call) -> Outcome<Tensor> {
        let (node, x) = (call.node, call.real(0)?);
        node.attribute("momentum");
        node.require("training_mode", 0.0, 0.0).map_err(|_| "a model that was exported in eval mode")?;
        let floor = node.number("epsilon", 1e-5)?;
        let deviations: Vec<_> =
            call.real(4)?.numbers()?.iter().map(|variance| (variance + floor).sqrt()).collect();
        let deviations = Tensor::of_numbers(&deviations, Sort::Real);
        let steps = [(Sub, call.real(3)?), (Div, &deviations), (Mul, call.real(1)?), (Add, call.real(2)?)];
        steps.into_iter().try_fold(x.clone(), |x, (operator, by_channel)| {
            let shape = [vec![by_channel.elements.len()], vec![1; x.shape.len().saturating_sub(2)]].concat();
            self.combine(operator, &x, &by_channel.reshaped(shape)?)
        })
    }

    #[inline]
    fn normalise_layer(&mut self, call: &Call) -> Outcome<Tensor> {
        call.node.attribute("stash_type");
        let (rows, units) = self.along_last_axis(call, -1.0)?;
        let shifts = call.optional(2).map_or(Ok(vec![0.0; units.len()]), Tensor::numbers)?;
        // Another floor under the variance comes to the same as another scale of the sums.
        let floor = Some(call.node.number("epsilon", f64::from(1e-5_f32))?).filter(|&floor| floor > 0.0);
        let factor = (f64::from(VARIANCE_FLOOR as f32) / floor.ok_or("an epsilon above 0")?).sqrt();
        let (sums, normalisation) =
            (self.add_scaled(&units, factor, 0.0)?, Some([call.real(1)?.numbers()?, shifts]));
        let units =
            self.add_layer(Part::Units { sums, activation: Kind::Linear, normalisation }, units.len())?;
        call.real(0)?.with_lines(&rows, &units, &self.budget)
    }

    #[inline]
    fn look_up(&mut self, call: &Call) -> Outcome<Tensor> {
        call.node.require("axis", 0.0, 0.0)?;
        let (table, indices) = (call.real(0)?, call.input(1)?);
        let (&[1..=usize::MAX, width @ 1..=usize::MAX], values) =
            (&table.shape[..], Rc::new(table.numbers()?))
        else {
            return refuse("a table with two axes");
        };
        let places =
            indices.reshaped([&indices.shape[..], &[1]].concat())?.broadcast(&[width], &self.budget)?;
        self.with_units(&[&places], &|sketch, units| {
            let mut rows = Vec::new();
            for &unit in units[0].iter().step_by(width) {
                let origin =
                    sketch.origin(unit).filter(|origin| matches!(sketch.part(origin.0), Part::Input));
                let (input, column) =
                    origin.ok_or("indices that are inputs of the model, as they were given")?;
                rows.extend(sketch.add_layer(
                    Part::Lookup { table: values.clone(), input, columns: column..column + 1 },
                    width,
                )?);
            }
            Ok(rows)
        })
    }

    #[inline]
    fn reduce(&mut self, call: &Call) -> Outcome<Tensor> {
        call.node.attribute("noop_with_empty_axes");
        let x = call.real(0)?;
        let Some(&[axis]) = call.setting(1, "axes")?.as_deref() else { return refuse("one axis") };
        let (axis, budget) = (x.axis(axis)?, self.budget.clone());
        let parts = (0..x.shape[axis])
            .map(|place| x.selected(axis, &[place], &budget))
            .collect::<Outcome<Vec<_>>>()?;
        let (first, rest) = parts.split_first().ok_or("something to add up")?;
        let mut sum = match self.bag(&parts) {
            Some((bag, size)) => self.with_units(&parts.iter().collect::<Vec<_>>(), &|sketch, _| {
                sketch.add_layer(bag.clone(), size)
            })?,
            None => rest.iter().try_fold(first.clone(), |sum, part| self.combine(Add, &sum, part))?,
        };
        if call.node.operator == "ReduceMean" {
            sum = self.combine(Div, &sum, &number(parts.len() as f64))?;
        }
        if call.node.number("keepdims", 1.0)? == 0.0 {
            sum.shape.remove(axis);
        }
        Ok(sum)
    }

    /// If these are one table's rows for neighbouring columns, a lookup that adds them up, with its size.
    #[inline]
    fn bag(&self, parts: &[Tensor]) -> Option<(Part, usize)> {
        let mut bag: Option<(Part, usize)> = None;
        for part in parts {
            let units = part.by_rows().ok()?.1;
            let (layer, size) = self.first_layer(&units).filter(|first| first.1 == units.len())?;
            match (&mut bag, self.part(layer)) {
                (None, first @ Part::Lookup { .. }) => bag = Some((first.clone(), size)),
                (
                    Some((Part::Lookup { table, input, columns }, _)),
                    Part::Lookup { table: same, input: own, columns: next },
                ) if Rc::ptr_eq(table, same) && (*input, columns.end) == (*own, next.start) => {
                    columns.end = next.end
                }
                _ => return None,
            }
        }
        bag
    }
}

#[inline]
fn cast(call: &Call) -> Outcome<Tensor> {
    call.node.attribute("saturate");
    let (x, to) = (call.input(0)?, call.node.number("to", 0.0)? as i64);
    let whole = |element: &Element| {
        if let Element::Number(number) = element { Element::Number(*number as i64 as f64) } else { *element }
    };
    Ok(match (x.sort, sort_of(to)?) {
        _ if to == super::stored::element::BOOL => return refuse("a cast to numbers, not to truth values"),
        (Sort::Size, Sort::Whole) | (Sort::Truncated, _) => x.clone(),
        (Sort::Size, _) => return refuse("numbers that do not come from a shape"),
        (Sort::Real, Sort::Whole) => Tensor {
            sort: if x.is_constant() { Sort::Whole } else { Sort::Truncated },
            ..x.with_elements(x.elements.iter().map(whole).collect())
        },
        (_, sort) => Tensor { sort, ..x.clone() },
    })
}
