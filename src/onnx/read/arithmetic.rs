//! The operators that work element by element.

use std::collections::HashMap;
use std::f64::consts::SQRT_2;

use super::sketch::{Part, Sketch, Sum, Unit};
use super::tensor::{ALIKE, Element, Sort, Tensor};
use super::{Outcome, refuse};
use crate::activation::ActivationKind;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
}

/// Makes one row's units from those of each operand.
type Maker<'a> = &'a dyn Fn(&mut Sketch, &[Vec<Unit>]) -> Outcome<Vec<Unit>>;

impl Sketch {
    #[inline]
    fn paired(&self, a: &Tensor, b: &Tensor) -> Outcome<[Tensor; 2]> {
        let a = a.broadcast(&b.shape, &self.budget)?;
        Ok([a.clone(), b.broadcast(&a.shape, &self.budget)?])
    }

    #[inline]
    pub(super) fn combine(&mut self, operator: Operator, a: &Tensor, b: &Tensor) -> Outcome<Tensor> {
        let ([a, b], sort) = (self.paired(a, b)?, a.sort.max(b.sort));
        if sort != Sort::Real && !(a.is_constant() && b.is_constant()) {
            return refuse("real numbers, where it has whole ones or sizes");
        }
        if operator == Operator::Mul && !a.is_constant() && !b.is_constant() {
            return self.with_units(&[&a, &b], &|sketch, units| sketch.product(&units[0], &units[1]));
        }
        // Each row meets the same pairs, so each new sum is made once.
        let mut made = HashMap::new();
        let key = |element| match element {
            Element::Number(number) => Err(f64::to_bits(number)),
            Element::Unit { unit, .. } => Ok(unit),
        };
        let mut elements = Vec::new();
        for (&a, &b) in a.elements.iter().zip(b.elements.iter()) {
            let row = match (a, b) {
                (Element::Number(a), Element::Number(b)) => {
                    let number = [a + b, a - b, a * b, a / b][operator as usize];
                    elements.push(Element::Number(if sort == Sort::Real {
                        number
                    } else {
                        number as i64 as f64
                    }));
                    continue;
                }
                (Element::Unit { row, .. }, Element::Unit { row: other, .. }) if row != other => {
                    return refuse(ALIKE);
                }
                (Element::Unit { row, .. }, _) | (_, Element::Unit { row, .. }) => row,
            };
            let unit = match made.get(&(key(a), key(b))) {
                Some(&unit) => unit,
                None => self.add_sum(self.combined(operator, a, b)?)?,
            };
            made.insert((key(a), key(b)), unit);
            elements.push(Element::Unit { row, unit });
        }
        Ok(Tensor { sort, ..a.with_elements(elements) })
    }

    #[inline]
    fn combined(&self, operator: Operator, a: Element, b: Element) -> Outcome<Sum> {
        let sum = |element| match element {
            Element::Number(bias) => Sum { terms: Vec::new(), bias },
            Element::Unit { unit, .. } => self.sum(unit).clone(),
        };
        Ok(match (operator, a, b) {
            (Operator::Add | Operator::Sub, ..) => {
                let (a, b) = (sum(a), sum(b).scaled(if operator == Operator::Sub { -1.0 } else { 1.0 }, 0.0));
                Sum { terms: [a.terms, b.terms].concat(), bias: a.bias + b.bias }
            }
            (Operator::Mul, Element::Number(factor), other)
            | (Operator::Mul, other, Element::Number(factor)) => sum(other).scaled(factor, 0.0),
            (Operator::Div, _, Element::Number(divisor)) => sum(a).scaled(1.0 / divisor, 0.0),
            _ => return refuse("a constant to divide by"),
        })
    }

    /// Replaces the units of tensors of one shape, in every row alike.
    #[inline]
    pub(super) fn with_units(&mut self, tensors: &[&Tensor], make: Maker) -> Outcome<Tensor> {
        let rows_of = |tensor: &Tensor| -> Vec<_> {
            tensor
                .elements
                .iter()
                .map(|element| if let &Element::Unit { row, .. } = element { row } else { 0 })
                .collect()
        };
        let (rows, units) = (
            rows_of(tensors[0]),
            tensors.iter().map(|tensor| Ok(tensor.by_rows()?.1)).collect::<Outcome<Vec<_>>>()?,
        );
        if tensors.iter().any(|tensor| rows_of(tensor) != rows) {
            return refuse(ALIKE);
        }
        self.budget.spend(&[rows.len()])?;
        let (new, mut places) =
            (make(self, &units)?, vec![0; rows.iter().max().map_or(0, |&last| last as usize + 1)]);
        let element = |row: u32| {
            places[row as usize] += 1;
            Element::Unit { row, unit: new[places[row as usize] - 1] }
        };
        Ok(Tensor { sort: Sort::Real, ..tensors[0].with_elements(rows.into_iter().map(element).collect()) })
    }

    /// The number by which all of `b` must be multiplied to give `a`.
    #[inline]
    fn ratio(&self, a: &[Unit], b: &[Unit]) -> Option<f64> {
        let mut ratios = a.iter().zip(b).map(|(&a, &b)| self.sum(a).over(self.sum(b)));
        let first = ratios.next()??;
        (a.len() == b.len()
            && ratios.all(|ratio| ratio.is_some_and(|ratio| (ratio - first).abs() <= 1e-13 * first.abs())))
        .then_some(first)
    }

    /// If the units are one whole layer times a factor plus a shift: that layer, the factor and the shift.
    #[inline]
    fn scaled_layer(&self, units: &[Unit]) -> Option<(&Part, f64, f64)> {
        let (first, shift) = (self.sum(units[0]).copy()?, self.sum(units[0]).bias);
        let fits = |(place, &unit)| {
            self.sum(unit).bias == shift
                && self.sum(unit).copy().is_some_and(|own| {
                    (own.layer, own.place, own.weight) == (first.layer, place, first.weight)
                })
        };
        (self.layers[first.layer as usize].1 == units.len() && (0..).zip(units).all(fits))
            .then(|| (self.part(first.layer), first.weight, shift))
    }

    /// Exporters spell SiLU and GELU as products.
    #[inline]
    fn product(&mut self, a: &[Unit], b: &[Unit]) -> Outcome<Vec<Unit>> {
        for (x, gate) in [(a, b), (b, a)] {
            let (sums, normalisation, activation, stretch, factor) = match self.scaled_layer(gate) {
                Some((
                    Part::Units { sums, activation: ActivationKind::Logistic, normalisation },
                    factor,
                    0.0,
                )) => (sums, normalisation, ActivationKind::Silu, 1.0, factor),
                Some((Part::Erf(sums), factor, shift)) if factor == shift => {
                    (sums, &None, ActivationKind::Gelu, SQRT_2, SQRT_2 * factor)
                }
                _ => continue,
            };
            let ratio = match (normalisation, self.scaled_layer(x)) {
                (None, _) => self.ratio(x, sums),
                (
                    Some(_),
                    Some((
                        Part::Units { sums: own, activation: ActivationKind::Linear, normalisation: same },
                        ratio,
                        0.0,
                    )),
                ) => (own == sums && same == normalisation).then_some(ratio),
                _ => None,
            };
            if let Some(ratio) = ratio.filter(|&ratio| ratio != 0.0) {
                // A file has √2 in single precision, so a factor that is 1 to that many digits is meant to be 1.
                let own = Some(stretch / ratio).filter(|own| (own - 1.0).abs() > 5e-8).unwrap_or(1.0);
                let inputs = self.add_scaled(x, own, 0.0)?;
                let states = self.activate(&inputs, activation)?;
                return self.add_scaled(&states, factor * stretch / own, 0.0);
            }
        }
        // Each factor is to come over one connection, and not over the same.
        let sender = |sketch: &Self, units: &[Unit]| {
            let mut layers = units.iter().flat_map(|&unit| &sketch.sum(unit).terms).map(|term| term.layer);
            layers.next().filter(|&first| {
                layers.all(|layer| layer == first) && !matches!(sketch.part(first), Part::Input)
            })
        };
        let factors = [self.add_scaled(a, 1.0, 0.0)?, self.add_scaled(b, 1.0, 0.0)?];
        for (own, other) in [(0, 1), (1, 0)] {
            if sender(self, &factors[own]).is_none_or(|layer| Some(layer) == sender(self, &factors[other])) {
                self.settle(&factors[own])?;
            }
        }
        self.add_layer(Part::Product(factors), a.len())
    }

    /// The greater of `x` and a share of it is a leaky rectifier.
    #[inline]
    pub(super) fn greater_of(&mut self, a: &Tensor, b: &Tensor) -> Outcome<Tensor> {
        let [a, b] = self.paired(a, b)?;
        self.with_units(&[&a, &b], &|sketch, units| match sketch.ratio(&units[1], &units[0]) {
            Some(slope @ 0.0..=1.0) => sketch.activate(&units[0], ActivationKind::LeakyRelu { slope }),
            _ => refuse("a value and a share of it, as in a leaky ReLU"),
        })
    }

    /// PyTorch's softplus is `x` itself above 20, where the two agree in every digit of an `f32`.
    #[inline]
    pub(super) fn choose(&mut self, [test, then, otherwise]: [&Tensor; 3]) -> Outcome<Tensor> {
        self.with_units(&[otherwise, then, test], &|sketch, units| {
            let sums_of = |units, kind| match sketch.scaled_layer(units) {
                Some((Part::Units { sums, activation, normalisation }, 1.0, 0.0)) if *activation == kind => {
                    Some((sums, normalisation))
                }
                _ => None,
            };
            let is_own = |(sums, normalisation): (&Vec<Unit>, &Option<_>)| match normalisation {
                None => sketch.ratio(sums, &units[1]) == Some(1.0),
                Some(_) => sums_of(&units[1], ActivationKind::Linear) == Some((sums, normalisation)),
            };
            let is_far = |(&test, &x): (&Unit, &Unit)| {
                let limit = sketch.sum(x).bias - sketch.sum(test).bias;
                let without_bias = |unit| Sum { bias: 0.0, ..sketch.sum(unit).clone() };
                limit > 19.9 && without_bias(test).over(&without_bias(x)) == Some(1.0)
            };
            let tests = sums_of(&units[2], ActivationKind::Threshold)
                .is_some_and(|own| own.0.iter().zip(&units[1]).all(is_far));
            if tests && sums_of(&units[0], ActivationKind::Softplus).is_some_and(is_own) {
                Ok(units[0].clone())
            } else {
                refuse("to be part of a softplus")
            }
        })
    }
}
