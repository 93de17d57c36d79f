//! The net so far: layers, and sums over their units that have yet to find a layer of their own.

use std::ops::Range;
use std::rc::Rc;

use super::tensor::Budget;
use super::{Outcome, refuse};
use crate::activation::ActivationKind;
use crate::topology::LayerKind;

/// The number of a [`Sum`].
pub(super) type Unit = u32;

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub layer: u32,
    pub place: u32,
    pub weight: f64,
    /// Whether it is one of the model's weights. The others only copy or scale, and will be frozen.
    pub learns: bool,
}

#[derive(Clone, Default)]
pub(super) struct Sum {
    pub terms: Vec<Term>,
    pub bias: f64,
}

impl Sum {
    #[inline]
    pub(super) fn scaled(&self, factor: f64, shift: f64) -> Self {
        let terms = self.terms.iter().map(|term| Term { weight: term.weight * factor, ..*term });
        Self { terms: terms.collect(), bias: self.bias * factor + shift }
    }

    /// Its only term, if that is no weight of the model's.
    #[inline]
    pub(super) fn copy(&self) -> Option<Term> {
        if let [term @ Term { learns: false, .. }] = self.terms[..] { Some(term) } else { None }
    }

    /// The number by which `other` must be multiplied to give it, to within rounding.
    #[inline]
    pub(super) fn over(&self, other: &Self) -> Option<f64> {
        let pairs = || self.terms.iter().zip(&other.terms);
        let numbers =
            || pairs().map(|(own, other)| (own.weight, other.weight)).chain([(self.bias, other.bias)]);
        let ratio = numbers().find(|pair| pair.1 != 0.0).map(|(own, other)| own / other)?;
        let is_alike = self.terms.len() == other.terms.len()
            && pairs().all(|(own, other)| (own.layer, own.place) == (other.layer, other.place));
        (is_alike && numbers().all(|(own, other)| (own - ratio * other).abs() <= 1e-13 * own.abs()))
            .then_some(ratio)
    }
}

#[derive(Clone)]
pub(super) enum Part {
    /// One of the graph's inputs.
    Input,
    /// A state that the graph is given, and returns anew.
    State,
    /// The rows of a table that some columns of an input name, added up.
    Lookup {
        table: Rc<Vec<f64>>,
        input: u32,
        columns: Range<u32>,
    },
    Units {
        sums: Vec<Unit>,
        activation: ActivationKind,
        normalisation: Option<[Vec<f64>; 2]>,
    },
    /// It can only become part of a GELU.
    Erf(Vec<Unit>),
    Product([Vec<Unit>; 2]),
    /// The rows of `own_weights` are those of the sums.
    Recurrent {
        kind: LayerKind,
        sums: Vec<Unit>,
        own_weights: Vec<f64>,
        own_biases: Vec<f64>,
        initial: f64,
    },
    /// The memory of the LSTM that is the layer before it. It can only be returned as a state.
    Memory,
}

pub(super) struct Sketch {
    pub sums: Vec<Sum>,
    /// Each with its size, and the node that it came from.
    pub layers: Vec<(Part, usize, usize)>,
    /// The node that is being read.
    pub node: usize,
    pub budget: Rc<Budget>,
}

impl Sketch {
    #[inline]
    pub(super) fn sum(&self, unit: Unit) -> &Sum {
        &self.sums[unit as usize]
    }

    #[inline]
    pub(super) fn part(&self, layer: u32) -> &Part {
        &self.layers[layer as usize].0
    }

    #[inline]
    pub(super) fn add_sum(&mut self, sum: Sum) -> Outcome<Unit> {
        self.budget.spend(&[sum.terms.len() + 4])?;
        self.sums.push(sum);
        Ok(self.sums.len() as Unit - 1)
    }

    #[inline]
    pub(super) fn add_scaled(&mut self, units: &[Unit], factor: f64, shift: f64) -> Outcome<Vec<Unit>> {
        units.iter().map(|&unit| self.add_sum(self.sum(unit).scaled(factor, shift))).collect()
    }

    /// Returns its units.
    #[inline]
    pub(super) fn add_layer(&mut self, part: Part, size: usize) -> Outcome<Vec<Unit>> {
        self.budget.spend(&[size + 256])?;
        self.layers.push((part, size, self.node));
        let layer = self.layers.len() as u32 - 1;
        (0..size as u32)
            .map(|place| {
                self.add_sum(Sum {
                    terms: vec![Term { layer, place, weight: 1.0, learns: false }],
                    bias: 0.0,
                })
            })
            .collect()
    }

    /// The layer and place of a unit that is some layer's own.
    #[inline]
    pub(super) fn origin(&self, unit: Unit) -> Option<(u32, u32)> {
        self.sum(unit)
            .copy()
            .filter(|term| (term.weight, self.sum(unit).bias) == (1.0, 0.0))
            .map(|term| (term.layer, term.place))
    }

    /// The layer that these units start with, if all of it is there in order.
    #[inline]
    pub(super) fn first_layer(&self, units: &[Unit]) -> Option<(u32, usize)> {
        let layer = self.origin(*units.first()?)?.0;
        let size = self.layers[layer as usize].1;
        (0..)
            .zip(units.get(..size)?)
            .all(|(place, &unit)| self.origin(unit) == Some((layer, place)))
            .then_some((layer, size))
    }

    #[inline]
    pub(super) fn activate(&mut self, units: &[Unit], activation: ActivationKind) -> Outcome<Vec<Unit>> {
        // A normalised layer has room for the activation that follows it.
        let (sums, normalisation) = match self
            .first_layer(units)
            .filter(|first| first.1 == units.len())
            .map(|first| self.part(first.0))
        {
            Some(Part::Units { sums, activation: ActivationKind::Linear, normalisation: own @ Some(_) }) => {
                (sums.clone(), own.clone())
            }
            _ => (units.into(), None),
        };
        self.add_layer(Part::Units { sums, activation, normalisation }, units.len())
    }

    /// Gives sums a linear layer, which stands for them from now on.
    #[inline]
    pub(super) fn settle(&mut self, units: &[Unit]) -> Outcome<()> {
        let sums = self.add_scaled(units, 1.0, 0.0)?;
        let own = self.add_layer(
            Part::Units { sums, activation: ActivationKind::Linear, normalisation: None },
            units.len(),
        )?;
        units.iter().zip(own).for_each(|(&unit, own)| self.sums[unit as usize] = self.sum(own).clone());
        Ok(())
    }

    /// `units·weights`, where the weights have a row for each unit.
    #[inline]
    pub(super) fn multiply(&mut self, units: &[Unit], weights: &[f64]) -> Outcome<Vec<Unit>> {
        if weights.is_empty() || !weights.len().is_multiple_of(units.len()) {
            return refuse("weights that fit its inputs");
        }
        let sums: Vec<_> = units.iter().copied().filter(|&unit| self.sum(unit).copy().is_none()).collect();
        if !sums.is_empty() {
            self.settle(&sums)?;
        }
        self.keep_scalers(units)?;
        let (copies, width): (Vec<_>, _) =
            (units.iter().map(|&unit| self.sum(unit).clone()).collect(), weights.len() / units.len());
        let sum = |receiver: usize| {
            let column = || copies.iter().zip(weights[receiver..].iter().step_by(width));
            let terms = column().map(|(copy, weight)| Term {
                weight: copy.terms[0].weight * weight,
                learns: true,
                ..copy.terms[0]
            });
            Sum { terms: terms.collect(), bias: column().map(|(copy, weight)| copy.bias * weight).sum() }
        };
        (0..width).map(|receiver| self.add_sum(sum(receiver))).collect()
    }

    /// A scale and a shift can go into the weights that follow them. But a large shift would lose digits there, and a large
    /// scale would leave weights that no one step size suits. Those get frozen layers, which for many inputs is slow.
    #[inline]
    fn keep_scalers(&mut self, units: &[Unit]) -> Outcome<()> {
        let is_far = units.iter().any(|&unit| self.sum(unit).bias.abs() > 8.0);
        let scale_of = |sketch: &Self, unit| sketch.sum(unit).terms[0].weight;
        let is_odd =
            |&unit: &Unit| scale_of(self, unit) != 0.0 && !(0.06..16.0).contains(&scale_of(self, unit).abs());
        let keeps_scales = units.len() <= 256 && units.iter().any(is_odd);
        if is_far {
            let scales: Vec<_> = units
                .iter()
                .map(|&unit| Some(scale_of(self, unit)).filter(|&scale| scale != 0.0).unwrap_or(1.0))
                .collect();
            let centre = |(&unit, scale): (&Unit, &f64)| {
                let Sum { terms, bias } = self.sum(unit);
                Sum { terms: vec![Term { weight: terms[0].weight / scale, ..terms[0] }], bias: bias / scale }
            };
            let centred: Vec<_> = units.iter().zip(&scales).map(centre).collect();
            let centred = centred.into_iter().map(|sum| self.add_sum(sum)).collect::<Outcome<Vec<_>>>()?;
            self.settle(&centred)?;
            for ((&unit, centred), scale) in units.iter().zip(centred).zip(scales) {
                self.sums[unit as usize] = self.sum(centred).scaled(scale, 0.0);
            }
        }
        if keeps_scales { self.settle(units) } else { Ok(()) }
    }
}
