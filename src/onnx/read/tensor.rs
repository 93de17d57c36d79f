//! Tensors whose elements are numbers or units, and the ways of rearranging them.

use std::cell::Cell;
use std::rc::Rc;

use super::sketch::Unit;
use super::{Outcome, refuse};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Number(f64),
    /// A unit's value for one *row* of the inputs: a case, or one tick of a case.
    Unit {
        row: u32,
        unit: Unit,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Real,
    Whole,
    /// Inputs that were cast to whole numbers. They can only be indices.
    Truncated,
    /// Numbers that come from a shape, and so may depend on how many cases there are.
    Size,
}

#[derive(Clone)]
pub(super) struct Tensor {
    pub shape: Vec<usize>,
    pub elements: Rc<Vec<Element>>,
    pub sort: Sort,
}

/// The elements that may still be made, so that a small file cannot ask for much time or memory.
pub(super) struct Budget(Cell<usize>);

#[inline]
fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size))
}

impl Budget {
    #[inline]
    pub(super) fn new() -> Self {
        Self(Cell::new(1 << 24))
    }

    #[inline]
    pub(super) fn earn(&self, bytes_read: usize) {
        self.0.set(self.0.get().saturating_add(bytes_read.saturating_mul(16)));
    }

    #[inline]
    pub(super) fn spend(&self, shape: &[usize]) -> Outcome<()> {
        // Even an axis of an empty tensor may be walked along.
        let cost = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size.max(1)));
        let left = self.0.get().checked_sub(cost).filter(|_| shape.len() <= 8);
        left.map(|left| self.0.set(left)).ok_or_else(|| {
            format!("sizes in proportion to the file, not {shape:?}; export it with a small example or a dynamic batch")
        })
    }
}

impl Tensor {
    #[inline]
    pub(super) fn list(elements: Vec<Element>, sort: Sort) -> Self {
        Self { shape: vec![elements.len()], elements: elements.into(), sort }
    }

    #[inline]
    pub(super) fn of_numbers(numbers: &[f64], sort: Sort) -> Self {
        Self::list(numbers.iter().copied().map(Element::Number).collect(), sort)
    }

    #[inline]
    pub(super) fn with_elements(&self, elements: Vec<Element>) -> Self {
        Self { shape: self.shape.clone(), elements: elements.into(), sort: self.sort }
    }

    #[inline]
    pub(super) fn is_constant(&self) -> bool {
        self.elements.iter().all(|element| matches!(element, Element::Number(_)))
    }

    #[inline]
    pub(super) fn numbers(&self) -> Outcome<Vec<f64>> {
        let number = |element: &Element| {
            if let &Element::Number(number) = element {
                Ok(number)
            } else {
                refuse("a constant where it has a computed value")
            }
        };
        self.elements.iter().map(number).collect()
    }

    /// The place of an axis, which may be counted from the end.
    #[inline]
    pub(super) fn axis(&self, axis: f64) -> Outcome<usize> {
        place(axis, self.shape.len())
    }

    #[inline]
    pub(super) fn reshaped(&self, shape: Vec<usize>) -> Outcome<Self> {
        if count(&shape) != self.elements.len()
            || shape.len() > 8
            || shape.iter().any(|&size| size > self.elements.len().max(1))
        {
            return refuse(format!("a shape that fits its {} values, not {shape:?}", self.elements.len()));
        }
        Ok(Self { shape, ..self.clone() })
    }

    #[inline]
    fn strides(&self) -> Vec<usize> {
        (1..=self.shape.len()).map(|axis| count(&self.shape[axis..])).collect()
    }

    /// Takes for each axis the offsets of its places among the elements.
    #[inline]
    fn picked(&self, axes: &[Vec<usize>], budget: &Budget) -> Outcome<Self> {
        let shape: Vec<_> = axes.iter().map(Vec::len).collect();
        budget.spend(&shape)?;
        let spread = |starts: Vec<usize>, axis: &Vec<usize>| {
            starts.iter().flat_map(|start| axis.iter().map(move |offset| start + offset)).collect()
        };
        let elements: Vec<_> =
            axes.iter().fold(vec![0], spread).into_iter().map(|at| self.elements[at]).collect();
        Ok(Self { shape, elements: elements.into(), sort: self.sort })
    }

    #[inline]
    fn offsets(&self) -> Vec<Vec<usize>> {
        self.shape
            .iter()
            .zip(self.strides())
            .map(|(&size, stride)| (0..size).map(|at| at * stride).collect())
            .collect()
    }

    /// These places along an axis.
    #[inline]
    pub(super) fn selected(&self, axis: usize, places: &[usize], budget: &Budget) -> Outcome<Self> {
        let mut axes = self.offsets();
        axes[axis] = places.iter().map(|&place| axes[axis][place]).collect();
        self.picked(&axes, budget)
    }

    #[inline]
    pub(super) fn transposed(&self, order: &[usize], budget: &Budget) -> Outcome<Self> {
        if order.len() != self.shape.len() || !(0..order.len()).all(|axis| order.contains(&axis)) {
            return refuse("an order that names each axis once");
        }
        let axes = self.offsets();
        self.picked(&order.iter().map(|&axis| axes[axis].clone()).collect::<Vec<_>>(), budget)
    }

    /// Repeats it along the axes in which it has one place or none, as NumPy does beside a tensor of this shape.
    #[inline]
    pub(super) fn broadcast(&self, other: &[usize], budget: &Budget) -> Outcome<Self> {
        budget.spend(other)?;
        let mut axes = vec![vec![0]; other.len().saturating_sub(self.shape.len())];
        axes.extend(self.offsets());
        for (own, &size) in axes.iter_mut().rev().zip(other.iter().rev()) {
            match own.len() {
                1 => own.resize(size, 0),
                len if len == size || size == 1 => {}
                _ => return refuse(format!("shapes that go together, not {:?} and {other:?}", self.shape)),
            }
        }
        self.picked(&axes, budget)
    }

    #[inline]
    pub(super) fn joined(parts: &[Self], axis: usize, budget: &Budget) -> Outcome<Self> {
        let without = |part: &Self| {
            [part.shape.get(..axis), part.shape.get(axis + 1..)].map(|sizes| sizes.map(<[_]>::to_vec))
        };
        if parts.iter().any(|part| without(part) != without(&parts[0])) {
            return refuse("parts whose other axes agree");
        }
        let mut shape = parts[0].shape.clone();
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        budget.spend(&shape)?;
        let (mut elements, blocks) = (Vec::new(), count(&shape[..axis]));
        budget.spend(&[blocks, parts.len()])?;
        for (block, part) in (0..blocks).flat_map(|block| parts.iter().map(move |part| (block, part))) {
            let len = count(&part.shape[axis..]);
            elements.extend_from_slice(&part.elements[block * len..][..len]);
        }
        Ok(Self {
            shape,
            elements: elements.into(),
            sort: parts.iter().map(|part| part.sort).max().unwrap_or(Sort::Real),
        })
    }

    /// The rows that it is for, in the order met, with the units that each has. Those must be the same in all, since a net
    /// treats all rows alike.
    #[inline]
    pub(super) fn by_rows(&self) -> Outcome<(Vec<u32>, Vec<Unit>)> {
        let (mut rows, mut units, mut seen) = (Vec::new(), Vec::new(), Vec::new());
        for &element in self.elements.iter() {
            let Element::Unit { row, unit } = element else {
                return refuse("values that depend on the inputs");
            };
            seen.resize(seen.len().max(row as usize + 1), 0);
            let place = &mut seen[row as usize];
            if *place == 0 {
                rows.push(row);
            }
            if *place == units.len() {
                units.push(unit);
            }
            if units[*place] != unit {
                return refuse(ALIKE);
            }
            *place += 1;
        }
        let is_whole = !rows.is_empty() && rows.iter().all(|&row| seen[row as usize] == units.len());
        if is_whole { Ok((rows, units)) } else { refuse(ALIKE) }
    }

    /// The same, if each line along the last axis is all of one row.
    #[inline]
    pub(super) fn lines(&self) -> Outcome<(Vec<u32>, Vec<Unit>)> {
        let (rows, units) = self.by_rows()?;
        let expected =
            rows.iter().flat_map(|&row| units.iter().map(move |&unit| Element::Unit { row, unit }));
        match self.shape.last() == Some(&units.len()) && expected.eq(self.elements.iter().copied()) {
            true => Ok((rows, units)),
            false => refuse("to work on one vector for each case, not on several or across the cases"),
        }
    }

    /// Its shape with other units along the last axis.
    #[inline]
    pub(super) fn with_lines(&self, rows: &[u32], units: &[Unit], budget: &Budget) -> Outcome<Self> {
        let shape = [&self.shape[..self.shape.len() - 1], &[units.len()]].concat();
        budget.spend(&shape)?;
        let elements =
            rows.iter().flat_map(|&row| units.iter().map(move |&unit| Element::Unit { row, unit }));
        Ok(Self { shape, elements: Rc::new(elements.collect()), sort: Sort::Real })
    }
}

pub(super) const ALIKE: &str = "to treat every case and tick alike, and each on its own";

/// One of so many places, which may be counted from the end.
#[inline]
pub(super) fn place(place: f64, count: usize) -> Outcome<usize> {
    let from_start = if place < 0.0 { place + count as f64 } else { place };
    if (0.0..count as f64).contains(&from_start) {
        Ok(from_start as usize)
    } else {
        refuse(format!("a place among {count}, not {place}"))
    }
}
