//! One node of a graph, with its inputs and attributes.

use std::cell::Cell;

use super::stored::{element, numbers_in};
use super::tensor::{Sort, Tensor};
use super::wire::Fields;
use super::{Outcome, refuse};

pub(super) struct Node<'a> {
    pub name: String,
    /// With its domain, unless that is one of ONNX's own.
    pub operator: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    /// Each with its name, and whether it has been asked for.
    attributes: Vec<(String, Fields<'a>, Cell<bool>)>,
}

impl<'a> Node<'a> {
    #[inline]
    pub(super) fn of(fields: &Fields<'a>) -> Outcome<Self> {
        let (domain, operator, outputs) = (fields.text(7), fields.text(4), fields.texts(2));
        let operator = if ["", "ai.onnx", "ai.onnx.ml"].contains(&&*domain) {
            operator
        } else {
            format!("{domain}.{operator}")
        };
        let attributes =
            fields.messages(5)?.into_iter().map(|own| (own.text(1), own, Cell::new(false))).collect();
        let name = [fields.text(3)]
            .into_iter()
            .chain(outputs.clone())
            .find(|name| !name.is_empty())
            .unwrap_or_default();
        Ok(Self { name, operator, inputs: fields.texts(1), outputs, attributes })
    }

    #[inline]
    pub(super) fn attribute(&self, name: &str) -> Option<&Fields<'a>> {
        let (_, fields, is_read) = self.attributes.iter().find(|own| own.0 == name)?;
        is_read.set(true);
        Some(fields)
    }

    /// An attribute's numbers, whether it has one or a list, and whole or not.
    #[inline]
    pub(super) fn numbers(&self, name: &str) -> Outcome<Option<Vec<f64>>> {
        let Some(fields) = self.attribute(name) else { return Ok(None) };
        let mut numbers = numbers_in(&[fields.joined(2), fields.joined(7)].concat(), element::FLOAT);
        numbers
            .extend([fields.integers(3)?, fields.integers(8)?].concat().iter().map(|&number| number as f64));
        Ok(Some(numbers))
    }

    #[inline]
    pub(super) fn number(&self, name: &str, default: f64) -> Outcome<f64> {
        // A writer may leave out a value that is 0.
        Ok(self.numbers(name)?.map_or(default, |numbers| numbers.first().copied().unwrap_or(0.0)))
    }

    #[inline]
    pub(super) fn texts(&self, name: &str) -> Vec<String> {
        self.attribute(name).map_or(Vec::new(), |fields| [fields.texts(4), fields.texts(9)].concat())
    }

    /// Refuses an attribute that has any other value than the one that we can follow.
    #[inline]
    pub(super) fn require(&self, name: &str, default: f64, value: f64) -> Outcome<()> {
        if self.number(name, default)? == value { Ok(()) } else { refuse(format!("{name} = {value}")) }
    }

    /// The same for text, where the default is what we can follow.
    #[inline]
    pub(super) fn require_texts(&self, name: &str, values: &[&str]) -> Outcome<()> {
        let texts = self.texts(name);
        if texts.is_empty() || texts == values {
            Ok(())
        } else {
            refuse(format!("{name} = {}", values.join(", ")))
        }
    }

    /// An attribute that nothing has asked for might change the meaning.
    #[inline]
    pub(super) fn check_all_read(&self) -> Outcome<()> {
        let unread = self.attributes.iter().find(|own| !own.2.get());
        unread.map_or(Ok(()), |own| refuse(format!("to do without its attribute {:?}", own.0)))
    }
}

/// A node with the values of its inputs.
pub(super) struct Call<'a> {
    pub node: &'a Node<'a>,
    pub inputs: Vec<Option<Tensor>>,
}

impl Call<'_> {
    #[inline]
    pub(super) fn optional(&self, place: usize) -> Option<&Tensor> {
        self.inputs.get(place)?.as_ref()
    }

    #[inline]
    pub(super) fn input(&self, place: usize) -> Outcome<&Tensor> {
        self.optional(place).ok_or_else(|| format!("its input number {}", place + 1))
    }

    /// An input to compute with.
    #[inline]
    pub(super) fn real(&self, place: usize) -> Outcome<&Tensor> {
        let input = self.input(place)?;
        if input.sort == Sort::Real {
            Ok(input)
        } else {
            refuse("real numbers, where it has whole ones or sizes")
        }
    }

    /// Numbers that are an input in later operator sets, and an attribute in earlier ones.
    #[inline]
    pub(super) fn setting(&self, place: usize, name: &str) -> Outcome<Option<Vec<f64>>> {
        self.optional(place).map_or_else(|| self.node.numbers(name), |input| input.numbers().map(Some))
    }
}
