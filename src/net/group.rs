//! Running many nets forward at once.

use nalgebra::{DMatrix, Dim, Matrix, Storage};

use super::{Kind, Layered, Net};
use crate::data::{Cases, check_finite_strided};
use crate::error::{Result, index_below, not_empty, same_size};
use crate::kernel::{Catalogue, Strided, StridedMut, Threads};
use crate::loss::Loss;
use crate::model::Model;
use crate::pass::{
    BackPropagation, Feed, LaneCases, LaneSums, Shape, Sheet, Work, check_rule, check_targets, cost_in_nets,
    forward, work,
};
use crate::real::Real;

/// The cases that go through the lanes at a time.
const CHUNK: usize = 30;

/// Nets that answer together, as an ensemble or a population does.
///
/// Small nets of one blueprint lie side by side, as they do when they are [trained together](crate::Trainee). Each
/// answer has the bits that its net gives alone.
///
/// ```
/// use ravine::{Dataset, Group, Network, SquaredError};
///
/// let nets = (0..40).map(|seed| Network::layered(&[2, 3, 1], seed)).collect::<ravine::Result<Vec<Network>>>()?;
/// let mut group = Group::new(nets)?;
/// group.set_parameters(5, &[0.0; 13])?;
/// let answers = group.predict(&[1., 0.])?; // one row for each net
/// assert_eq!((answers[(5, 0)], answers[(6, 0)]), (0.5, group.nets()[6].predict(&[1., 0.])?[0]));
/// let fitness = group.errors(&SquaredError, &Dataset::from_pairs(&[([1., 0.], [1.])])?)?;
/// assert_eq!(fitness[5], 0.125);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone)]
pub struct Group<T = f64, K = Layered> {
    nets: Vec<Net<T, K>>,
    /// The same nets side by side, or none if they are not alike.
    packs: Vec<Model<T>>,
}

impl<T: Real, K: Kind> Group<T, K> {
    /// Takes the nets, which are numbered in this order.
    ///
    /// # Errors
    /// If there are none, or they differ in their numbers of inputs or outputs.
    pub fn new(nets: impl IntoIterator<Item = Net<T, K>>) -> Result<Self> {
        let nets: Vec<_> = nets.into_iter().collect();
        not_empty("number of nets in a group", nets.len())?;
        let (first, lanes) = (&nets[0], Catalogue::width::<T>());
        for (number, net) in nets.iter().enumerate() {
            same_size(
                format_args!("number of inputs of net {number}"),
                first.input_count(),
                net.input_count(),
            )?;
            same_size(
                format_args!("number of outputs of net {number}"),
                first.output_count(),
                net.output_count(),
            )?;
        }
        let are_alike =
            nets.iter().all(|net| net.topology().suits_lanes() && net.model.is_like(&first.model));
        let may_pay = [1, CHUNK].iter().any(|&cases| pays(&first.model, nets.len().min(lanes), cases));
        let pack = |nets: &[Net<T, K>]| {
            let mut pack = first.model.side_by_side()?;
            nets.iter().enumerate().for_each(|(lane, net)| pack.put(lane, &net.model));
            Ok(pack)
        };
        let packs = nets.chunks(lanes).filter(|_| are_alike && may_pay).map(pack).collect::<Result<_>>()?;
        Ok(Self { nets, packs })
    }

    /// The nets, to read their [parameters](Net::parameters) or to use one alone.
    pub fn nets(&self) -> &[Net<T, K>] {
        &self.nets
    }

    /// Gives the nets back.
    pub fn into_nets(self) -> Vec<Net<T, K>> {
        self.nets
    }

    /// As [`Net::set_parameters`], for the net of this number.
    ///
    /// # Errors
    /// As there, or if there is no such net.
    pub fn set_parameters(&mut self, net: usize, values: &[T]) -> Result<()> {
        index_below("net of a group", self.nets.len(), net)?;
        self.nets[net].set_parameters(values)?;
        let lanes = self.packs.first().map_or(1, |pack| pack.topology().lanes());
        if let Some(pack) = self.packs.get_mut(net / lanes) {
            pack.put_parameters(net % lanes, &self.nets[net].model);
        }
        Ok(())
    }

    /// Every net's outputs for one case, with a row for each net.
    ///
    /// # Errors
    /// As for [`Net::predict`].
    pub fn predict(&self, input: &[T]) -> Result<DMatrix<T>> {
        self.predict_rows(Strided::of_rows(input, 1, input.len()), false)
    }

    /// The outputs of each net for its own row of `inputs`.
    ///
    /// # Errors
    /// As for [`Net::predict_batch`], or unless there is one row for each net.
    pub fn predict_each<R: Dim, C: Dim>(
        &self,
        inputs: &Matrix<T, R, C, impl Storage<T, R, C>>,
    ) -> Result<DMatrix<T>> {
        same_size("number of rows of inputs, one per net", self.nets.len(), inputs.nrows())?;
        self.predict_rows(Strided::of_matrix(inputs), true)
    }

    /// What [`Net::predict_batch`] gives for each net.
    ///
    /// # Errors
    /// As there.
    pub fn predict_batch<R: Dim, C: Dim>(
        &self,
        inputs: &Matrix<T, R, C, impl Storage<T, R, C>>,
    ) -> Result<Vec<DMatrix<T>>> {
        let mut outputs = vec![DMatrix::zeros(inputs.nrows(), self.nets[0].output_count()); self.nets.len()];
        self.run(Strided::of_matrix(inputs), false, outputs.iter_mut().map(StridedMut::of_matrix).collect())?;
        Ok(outputs)
    }

    /// What [`Net::error_with`] gives for each net.
    ///
    /// # Errors
    /// As there.
    pub fn errors<'a>(&self, loss: &dyn Loss<T>, cases: impl Into<Cases<'a, T>>) -> Result<Vec<f64>> {
        let (cases, rule, first) = (cases.into(), BackPropagation(loss), &self.nets[0].model);
        let (mut shared, lanes) = (LaneCases::new(), Catalogue::width::<T>());
        let fits = loss.can_tally()
            && self.uses_lanes(lanes, cases.len())
            && (0..lanes).all(|lane| shared.put(lane, first, &rule, &cases));
        if fits {
            check_rule(first.topology(), &rule)?;
            check_targets(first.topology(), cases.dataset, |_| loss.target_range())?;
        }
        let mut errors = vec![0.0; self.nets.len()];
        self.for_each_pack(cases.len(), &mut errors, &|_, nets, pack, errors| {
            let Some(pack) = pack.filter(|_| fits) else {
                return nets
                    .iter()
                    .zip(errors)
                    .try_for_each(|(net, error)| net.error_with(loss, cases).map(|own| *error = own));
            };
            let mut sums = LaneSums::new(pack, false);
            sums.sum_over(pack, &rule, &shared, false);
            errors.copy_from_slice(&sums.errors[..nets.len()]);
            Ok(())
        })?;
        Ok(errors)
    }

    /// Lanes that were made at another SIMD level are of no use.
    fn uses_lanes(&self, nets: usize, cases: usize) -> bool {
        self.packs.first().is_some_and(|pack| pack.topology().lanes() == Catalogue::width::<T>())
            && pays(&self.nets[0].model, nets, cases)
    }

    /// Shares the nets among threads, as many at a time as there are lanes. `visit` gets the number of the first, the
    /// nets, their pack if that is quicker, and their results.
    fn for_each_pack<R: Send>(&self, cases: usize, results: &mut [R], visit: &Visit<T, K, R>) -> Result<()> {
        let (lanes, first) = (Catalogue::width::<T>(), &self.nets[0].model);
        let (full, mut outcomes) =
            (self.uses_lanes(lanes, cases), self.nets.chunks(lanes).map(|_| Ok(())).collect::<Vec<_>>());
        let jobs = self.nets.chunks(lanes).zip(results.chunks_mut(lanes)).zip(&mut outcomes).enumerate();
        let threads = Threads::All
            .if_worth(work(first.topology(), cases, first.clock().ticks()).saturating_mul(self.nets.len()));
        threads.for_each(jobs, |(at, ((nets, results), outcome))| {
            let pays = if nets.len() == lanes { full } else { self.uses_lanes(nets.len(), cases) };
            *outcome = visit(at * lanes, nets, pays.then(|| &self.packs[at]), results);
        });
        outcomes.into_iter().collect()
    }

    fn predict_rows(&self, inputs: Strided<T>, are_own: bool) -> Result<DMatrix<T>> {
        let mut outputs = DMatrix::zeros(self.nets.len(), self.nets[0].output_count());
        let mut rest = StridedMut::of_matrix(&mut outputs);
        self.run(inputs, are_own, self.nets.iter().map(|_| rest.split_off_rows(1)).collect())?;
        Ok(outputs)
    }

    /// With `are_own`, each net has one row of the inputs. Otherwise it has all.
    fn run(&self, inputs: Strided<T>, are_own: bool, mut outputs: Vec<StridedMut<T>>) -> Result<()> {
        let ((rows, width), wanted) = (inputs.shape(), self.nets[0].wanted(None)?);
        same_size("number of inputs per case", self.nets[0].input_count(), width)?;
        check_finite_strided("inputs", inputs)?;
        let cases = if are_own { 1 } else { rows };
        self.for_each_pack(cases, &mut outputs, &|first, nets, pack, outputs| {
            let inputs_of = |net: usize| {
                if are_own { inputs.part(first + net..first + net + 1, 0..width) } else { inputs }
            };
            let Some(pack) = pack else {
                let alone = |(at, (net, out)): (usize, (&Net<T, K>, &mut StridedMut<T>))| {
                    net.run_matrix(inputs_of(at), &net.wanted(None)?, out.split_off_rows(cases))
                };
                return nets.iter().zip(outputs).enumerate().try_for_each(alone);
            };
            let (mut sheet, lanes, ticks) = (Sheet::new(), pack.topology().lanes(), pack.clock().ticks());
            for chunk in (0..cases).step_by(CHUNK).map(|start| start..cases.min(start + CHUNK)) {
                (0..nets.len())
                    .for_each(|lane| sheet.put(lane, lanes, inputs_of(lane).part(chunk.clone(), 0..width)));
                forward(
                    pack,
                    &Feed::clamped(sheet.view().into(), chunk.len(), ticks),
                    None,
                    Threads::One,
                    |ran| {
                        let mut column = 0;
                        for states in wanted.iter().map(|&node| ran.over(node, ticks..ticks + 1)) {
                            let columns = column..column + states.columns() / lanes;
                            for (lane, out) in outputs.iter_mut().enumerate() {
                                out.part(chunk.clone(), columns.clone()).copy_from_lane(states, lane, lanes);
                            }
                            column = columns.end;
                        }
                    },
                );
            }
            Ok(())
        })
    }
}

type Visit<'a, T, K, R> = dyn Fn(usize, &[Net<T, K>], Option<&Model<T>>, &mut [R]) -> Result<()> + Sync + 'a;

/// Whether lanes are quicker for so many nets and cases.
fn pays<T: Real>(model: &Model<T>, nets: usize, cases: usize) -> bool {
    nets as f64
        > cost_in_nets(
            model,
            &[Shape::plain(cases.min(CHUNK), model.clock().ticks())],
            Work::Predicting,
            true,
        )
}

impl<T: Real, K: Kind> std::fmt::Debug for Group<T, K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Group").field("nets", &self.nets.len()).field("first", &self.nets[0]).finish()
    }
}
