//! Inputs that are indices: a product with them adds up some rows of the weights.

use crate::data::Dataset;
use crate::error::{Error, Result};
use crate::kernel::{Factor, Lanes, Routine, View, ViewMut, Width, prefetch};
use crate::real::Real;
use crate::topology::{Node, Topology};

/// The columns that hold a layer's indices, each with that of its weight.
#[inline(always)]
pub(crate) fn index_columns(node: &Node) -> impl Iterator<Item = (usize, Option<usize>)> + use<> {
    let (first, (count, each)) = (node.columns.start, node.layer.kind.indices().unwrap_or_default());
    (0..count)
        .map(move |place| first + place * each)
        .map(move |column| (column, (each == 2).then_some(column + 1)))
}

/// The unit that an index names, unless it is −1.
#[inline(always)]
pub(super) fn unit_of<T: Real>(index: T) -> Option<usize> {
    (index >= T::zero()).then(|| index.as_f64() as usize)
}

/// Refuses indices that name no unit.
#[inline(always)]
pub(crate) fn check_indices<T: Real>(topology: &Topology, inputs: &Factor<T>) -> Result<()> {
    #[inline(never)]
    fn check<T: Real>(topology: &Topology, inputs: &Factor<T>) -> Result<()> {
        for node in &topology.nodes {
            for (row, (column, _)) in
                (0..inputs.rows()).flat_map(|row| index_columns(node).map(move |own| (row, own)))
            {
                let index = inputs.get(row, column).as_f64();
                if index != f64::from(index as i32) || !(-1.0..node.size() as f64).contains(&index) {
                    let what =
                        format!("index for layer {:?} in row {row}, column {column}", node.layer.name());
                    return Err(Error::range(
                        what,
                        format!("a whole number below {}, or -1 for none", node.size()),
                        index,
                    ));
                }
            }
        }
        Ok(())
    }
    if topology.has_lookups { check(topology, inputs) } else { Ok(()) }
}

/// The same for a dataset that has the net's number of inputs. After the first call it reads no rows.
#[inline(always)]
pub(crate) fn check_dataset_indices<T: Real>(topology: &Topology, dataset: &Dataset<T>) -> Result<()> {
    #[inline(never)]
    fn check<T: Real>(topology: &Topology, dataset: &Dataset<T>) -> Result<()> {
        let fits = |node: &Node| {
            index_columns(node).all(|(column, _)| dataset.greatest_indices()[column] < node.size() as f64)
        };
        if topology.nodes.iter().all(fits) {
            Ok(())
        } else {
            check_indices(topology, &dataset.inputs.view().into())
        }
    }
    if topology.has_lookups { check(topology, dataset) } else { Ok(()) }
}

/// `out += inputs·right`, for a layer's indices from the row `first` on.
pub(super) struct Lookup<'a, T> {
    pub out: ViewMut<'a, T>,
    pub right: View<'a, T>,
    pub inputs: &'a Factor<'a, T>,
    pub first: usize,
    pub node: &'a Node,
    /// With this the inputs are transposed, and it is told each row of `out` that changes.
    pub note: Option<&'a mut dyn FnMut(usize)>,
}

impl<T: Real> Routine<T> for Lookup<'_, T> {
    #[inline(always)]
    fn run<W: Width<Real = T>>(self, zero: Lanes<W>) {
        let Self { mut out, right, inputs, first, node, mut note } = self;
        let (cases, table) = if note.is_some() { (right.rows(), out.as_view()) } else { (out.rows(), right) };
        for (case, (column, _)) in (0..cases).flat_map(|case| index_columns(node).map(move |own| (case, own)))
        {
            unit_of(inputs.get(first + case, column)).inspect(|&unit| prefetch(table.row(unit)));
        }
        // A case that has ended, or has no error, sends nothing back, and must not move its rows by their momentum.
        let is_gradient = note.is_some();
        for case in
            (0..cases).filter(|&case| !is_gradient || right.row(case).iter().any(|delta| !delta.is_zero()))
        {
            for (column, weight) in index_columns(node) {
                let weight = weight.map_or(T::one(), |column| inputs.get(first + case, column));
                let Some(unit) = unit_of(inputs.get(first + case, column)).filter(|_| !weight.is_zero())
                else {
                    continue;
                };
                let (to, from) = if note.is_some() { (unit, case) } else { (case, unit) };
                note.iter_mut().for_each(|note| note(unit));
                for (sum, &term) in
                    zero.vectors_of_row_mut(&mut out, to).iter_mut().zip(zero.vectors_of_row(right, from))
                {
                    *sum = term.mul_add(zero.all(weight), *sum);
                }
            }
        }
    }
}
