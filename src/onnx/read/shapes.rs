//! The operators that only move elements about.

use super::node::Call;
use super::tensor::{Budget, Element, Sort, Tensor, place};
use super::{Outcome, refuse};

#[inline]
fn sizes(numbers: &[f64]) -> Vec<usize> {
    numbers.iter().map(|&size| if size < 0.0 { usize::MAX } else { size as usize }).collect()
}

/// Whether an axis counts cases or ticks of which there may be any number.
#[inline]
fn is_free(x: &Tensor, axis: usize, stand_in: Option<usize>) -> bool {
    let row = |at| {
        x.elements.get(at).map(|own| if let &Element::Unit { row, .. } = own { Some(row) } else { None })
    };
    let stride: usize = x.shape[axis + 1..].iter().product();
    stand_in.is_some_and(|size| x.shape[axis].is_multiple_of(size))
        && row(0) != row(x.shape[axis].saturating_sub(1) * stride)
}

/// A place that is right for the stand-in might not be for another length.
const ALL_OR_LAST: &str = "all of an axis that has no fixed length, or its last place";

/// Gives `None` for any other operator. `stand_in` is the size that was given to axes of any size.
#[inline]
pub(super) fn rearrange(
    call: &Call,
    stand_in: Option<usize>,
    budget: &Budget,
) -> Outcome<Option<Vec<Tensor>>> {
    let (node, Some(x)) = (call.node, call.optional(0)) else { return Ok(None) };
    let rank = x.shape.len();
    Ok(Some(vec![match &*node.operator {
        "Identity" => x.clone(),
        "Dropout"
            if call
                .optional(2)
                .map_or(Ok(true), |trains| trains.numbers().map(|flags| flags == [0.0]))? =>
        {
            _ = (node.attribute("ratio"), node.attribute("seed"));
            x.clone()
        }
        "Dropout" => return refuse("a model that was exported in eval mode"),
        "Shape" => {
            let end = |name, default| {
                node.number(name, default)
                    .map(|at| (if at < 0.0 { at + rank as f64 } else { at } as usize).min(rank))
            };
            let own = x.shape.get(end("start", 0.0)?..end("end", rank as f64)?).unwrap_or_default();
            Tensor::of_numbers(&own.iter().map(|&size| size as f64).collect::<Vec<_>>(), Sort::Size)
        }
        "Expand" => x.broadcast(&sizes(&call.input(1)?.numbers()?), budget)?,
        "Reshape" => {
            node.attribute("allowzero");
            let mut shape = sizes(&call.input(1)?.numbers()?);
            shape.iter_mut().zip(&x.shape).filter(|pair| *pair.0 == 0).for_each(|(new, &old)| *new = old);
            let known = shape
                .iter()
                .filter(|&&size| size != usize::MAX)
                .fold(1, |count: usize, &size| count.saturating_mul(size));
            shape
                .iter_mut()
                .filter(|size| **size == usize::MAX)
                .for_each(|size| *size = x.elements.len() / known.max(1));
            x.reshaped(shape)?
        }
        "Flatten" => {
            let axis = node.number("axis", 1.0)?;
            let (before, after) = x.shape.split_at(if axis == rank as f64 { rank } else { x.axis(axis)? });
            x.reshaped(vec![before.iter().product(), after.iter().product()])?
        }
        "Squeeze" => {
            let axes = call
                .setting(1, "axes")?
                .map(|axes| axes.iter().map(|&axis| x.axis(axis)).collect::<Outcome<Vec<_>>>())
                .transpose()?;
            let stays =
                |&axis: &usize| axes.as_ref().map_or(x.shape[axis] != 1, |axes| !axes.contains(&axis));
            x.reshaped((0..rank).filter(stays).map(|axis| x.shape[axis]).collect())?
        }
        "Unsqueeze" => {
            let axes = call.setting(1, "axes")?.filter(|axes| axes.len() <= 8).ok_or("a few axes")?;
            let (axes, mut old) = (
                axes.iter().map(|&axis| place(axis, rank + axes.len())).collect::<Outcome<Vec<_>>>()?,
                x.shape.iter(),
            );
            x.reshaped(
                (0..rank + axes.len())
                    .map(|axis| if axes.contains(&axis) { 1 } else { *old.next().unwrap_or(&0) })
                    .collect(),
            )?
        }
        "Transpose" => x.transposed(
            &node.numbers("perm")?.map_or((0..rank).rev().collect(), |order| sizes(&order)),
            budget,
        )?,
        "Concat" => {
            let parts = (0..call.inputs.len())
                .map(|place| call.input(place).cloned())
                .collect::<Outcome<Vec<_>>>()?;
            Tensor::joined(&parts, x.axis(node.number("axis", 0.0)?)?, budget)?
        }
        "Gather" | "ArrayFeatureExtractor" if call.input(1)?.is_constant() => {
            let axis = if node.operator == "Gather" { node.number("axis", 0.0)? } else { -1.0 };
            let (axis, chosen) = (x.axis(axis)?, call.input(1)?);
            if is_free(x, axis, stand_in) && chosen.sort != Sort::Size && chosen.numbers()? != [-1.0] {
                return refuse(ALL_OR_LAST);
            }
            let places =
                chosen.numbers()?.iter().map(|&at| place(at, x.shape[axis])).collect::<Outcome<Vec<_>>>()?;
            let own = if node.operator == "Gather" { &chosen.shape[..] } else { &[places.len()] };
            x.selected(axis, &places, budget)?
                .reshaped([&x.shape[..axis], own, &x.shape[axis + 1..]].concat())?
        }
        "Slice" => slice(call, x, stand_in, budget)?,
        "Split" => return split(call, x, budget).map(Some),
        _ => return Ok(None),
    }]))
}

#[inline]
fn slice(call: &Call, x: &Tensor, stand_in: Option<usize>, budget: &Budget) -> Outcome<Tensor> {
    let (starts, ends) =
        (call.setting(1, "starts")?.ok_or("starts")?, call.setting(2, "ends")?.ok_or("ends")?);
    let (axes, steps) = (call.setting(3, "axes")?, call.setting(4, "steps")?);
    (0..).zip(starts.into_iter().zip(ends)).try_fold(x.clone(), |x, (number, (start, end))| {
        let own = |list: &Option<Vec<f64>>, default| {
            list.as_ref().map_or(Some(default), |list| list.get(number).copied()).ok_or("lists of one length")
        };
        let (axis, step) = (x.axis(own(&axes, number as f64)?)?, own(&steps, 1.0)?);
        if step as usize == 0 {
            return refuse("steps that go forwards");
        }
        let is_counted = |place| call.optional(place).is_some_and(|own| own.sort == Sort::Size);
        let starts_well =
            [0.0, -1.0].contains(&start) || (is_counted(1) && start + 1.0 == x.shape[axis] as f64);
        let ends_well = end >= f64::from(i32::MAX) || (is_counted(2) && end == x.shape[axis] as f64);
        if is_free(&x, axis, stand_in) && !(starts_well && ends_well) {
            return refuse(ALL_OR_LAST);
        }
        let [start, end] = [start, end]
            .map(|at| (if at < 0.0 { at + x.shape[axis] as f64 } else { at } as usize).min(x.shape[axis]));
        x.selected(axis, &(start..end).step_by(step as usize).collect::<Vec<_>>(), budget)
    })
}

#[inline]
fn split(call: &Call, x: &Tensor, budget: &Budget) -> Outcome<Vec<Tensor>> {
    call.node.attribute("num_outputs");
    let (axis, parts) = (x.axis(call.node.number("axis", 0.0)?)?, call.node.outputs.len().max(1));
    let lengths = call
        .setting(1, "split")?
        .map_or(vec![x.shape[axis].div_ceil(parts); parts], |lengths| sizes(&lengths));
    let mut places = 0..x.shape[axis];
    lengths
        .iter()
        .map(|&len| x.selected(axis, &places.by_ref().take(len).collect::<Vec<_>>(), budget))
        .collect()
}
