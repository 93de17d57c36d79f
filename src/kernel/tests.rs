//! Every kernel against a plain loop, at every level and at sizes around the vector widths.

use rand::{RngExt, SeedableRng};

use super::*;
use crate::lanewise;
use crate::random::Random;
use crate::real::{Precision, Real};

const SIZES: [usize; 12] = [1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 64, 129];

fn at_every_level(test: impl Fn()) {
    for level in SimdLevel::available() {
        Workspace::at_level(level).install(|| {
            assert_eq!(SimdLevel::current(), level);
            test();
        });
    }
}

/// A matrix whose padding is NaN, so that any leak from it shows.
#[derive(Clone)]
struct Padded<T> {
    values: Vec<T>,
    rows: usize,
    columns: usize,
}

impl<T: Real> Padded<T> {
    fn new(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let stride = padded::<T>(columns);
        let entry =
            |at: usize| T::of(if at % stride < columns { value(at / stride, at % stride) } else { f64::NAN });
        Self { values: (0..rows * stride).map(entry).collect(), rows, columns }
    }

    /// Small whole numbers, whose sums and products are exact. One in `sparsity` can be other than zero.
    fn whole(rows: usize, columns: usize, sparsity: u32, random: &mut Random) -> Self {
        Self::new(rows, columns, |_, _| {
            f64::from(random.random_range(-4..=4) * i32::from(random.random_ratio(1, sparsity)))
        })
    }

    fn view(&self) -> View<'_, T> {
        View::new(&self.values, self.rows, self.columns, padded::<T>(self.columns))
    }

    fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(&mut self.values, self.rows, self.columns, padded::<T>(self.columns))
    }

    fn slot(&self, space: Space) -> Slot {
        Slot::new(Precision::of::<T>(), space, 0, (self.rows, self.columns), padded::<T>(self.columns))
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.view().row(row)[column].as_f64()
    }

    #[track_caller]
    fn assert_is(&self, expected: impl Fn(usize, usize) -> f64) {
        for (row, column) in (0..self.rows).flat_map(|row| (0..self.columns).map(move |column| (row, column)))
        {
            assert_eq!(
                self.at(row, column),
                expected(row, column),
                "({row}, {column}) of {} × {}",
                self.rows,
                self.columns
            );
        }
    }
}

/// Runs a product on matrices that stand in for the arena's buffers.
fn product<T: Real>(
    out: &mut Padded<T>,
    base: Base,
    start: &Padded<T>,
    a: Factor<T>,
    b: &Padded<T>,
    threads: Threads,
) {
    let product = Product::new(
        Catalogue::current::<T>(),
        out.slot(Space::Scratch),
        base,
        Left::Given,
        b.slot(Space::Parameters),
    );
    product.run_with(&mut Arena::new(&mut out.values, &mut [], &b.values, &start.values), a, threads);
}

fn check_product<T: Real>(m: usize, k: usize, n: usize, sparsity: u32, random: &mut Random) {
    let (a, b) = (Padded::<T>::whole(m, k, sparsity, random), Padded::<T>::whole(k, n, 1, random));
    let base = Padded::<T>::whole(m, n, 1, random);
    let sparse = SparseMatrix::if_faster(a.view());
    assert_eq!(sparse.is_some(), sparsity > 1);
    let factor =
        sparse.as_ref().map_or(a.view().into(), |sparse| sparse.rows(Rows::Run { first: 0, len: m }));
    let plain = Padded::<f64>::new(m, n, |i, j| (0..k).map(|l| a.at(i, l) * b.at(l, j)).sum());

    let mut out = Padded::<T>::new(m, n, |_, _| f64::NAN);
    product(&mut out, Base::Slot(base.slot(Space::Transposed)), &base, factor, &b, Threads::All);
    out.assert_is(|i, j| base.at(i, j) + plain.at(i, j));
    product(&mut out, Base::Existing, &base, factor, &b, Threads::One);
    out.assert_is(|i, j| base.at(i, j) + 2.0 * plain.at(i, j));

    let mut back = Padded::<T>::new(k, n, |_, _| f64::NAN);
    product(&mut back, Base::Zero, &b, factor.transposed(), &base, Threads::All);
    back.assert_is(|l, j| (0..m).map(|i| a.at(i, l) * base.at(i, j)).sum());
}

#[test]
fn products_match_a_plain_loop() {
    at_every_level(|| {
        let mut random = Random::seed_from_u64(1);
        for (m, n) in (1..=23).flat_map(|m| SIZES.map(|n| (m, n))) {
            check_product::<f32>(m, 1 + m * n % 13, n, 1, &mut random);
            check_product::<f64>(m, 1 + m * n % 11, n, 1, &mut random);
        }
        for n in SIZES {
            check_product::<f32>(19, 150, n, 20, &mut random);
            check_product::<f64>(19, 150, n, 20, &mut random);
        }
        // Deep and tall enough for the narrow kernel, both ways round.
        for (m, k, n) in [(32, 32, 1), (33, 47, 2), (70, 65, 19), (64, 48, 100), (95, 33, 9)] {
            check_product::<f32>(m, k, n, 1, &mut random);
            check_product::<f64>(m, k, n, 1, &mut random);
        }
        // Large enough for threads.
        check_product::<f64>(130, 901, 210, 1, &mut random);
        // Large enough for bands, both ways round, with a narrow last vector.
        check_product::<f32>(411, 530, 129, 1, &mut random);
        // One case, whose gradient has a depth of 1.
        for (k, n) in [(1, 1), (54, 24), (9, 70), (5, 150), (301, 130)] {
            check_product::<f32>(1, k, n, 1, &mut random);
        }
        check_product::<f64>(1, 3_000, 2_900, 1, &mut random);
    });
}

#[test]
fn transposes_match_a_plain_loop() {
    fn check<T: Real>(rows: usize, columns: usize) {
        let view = Padded::<T>::new(rows, columns, |i, j| (i * columns + j) as f64);
        let mut out = Padded::<T>::new(columns, rows, |_, _| f64::NAN);
        transpose(out.view_mut(), view.view(), Threads::All);
        out.assert_is(|i, j| view.at(j, i));
    }
    at_every_level(|| {
        for (rows, columns) in
            SIZES.iter().flat_map(|&rows| SIZES.map(|columns| (rows, columns))).chain([(700, 801)])
        {
            check::<f32>(rows, columns);
            check::<f64>(rows, columns);
        }
    });
}

#[test]
fn a_matrix_keeps_its_values_when_copied_by_rows() {
    at_every_level(|| {
        for (rows, columns) in SIZES.iter().flat_map(|&rows| [1, 4, 19].map(|columns| (rows, columns))) {
            let matrix = nalgebra::DMatrix::from_fn(rows + 3, columns, |i, j| (i * columns + j) as f32);
            let mut copy = Padded::<f32>::new(rows, columns, |_, _| f64::NAN);
            let last_rows = Strided::of_matrix(&matrix).part(3..rows + 3, 0..columns);
            copy_rows(last_rows, &mut copy.values, padded::<f32>(columns));
            copy.assert_is(|i, j| matrix[(i + 3, j)].into());
        }
    });
}

#[test]
fn formulas_leave_the_padding_out_of_their_sums() {
    fn check<T: Real>(columns: usize) {
        let (x, mut out) =
            (Padded::<T>::new(3, columns, |i, j| (i + j) as f64), Padded::<T>::new(3, columns, |_, _| 1.0));
        let (mut y, read, k) = (out.view_mut(), x.view(), 2.0);
        let sum = lanewise!(write = [y], read = [read], given = [k], {
            y += k * read;
            y
        });
        out.assert_is(|i, j| 1.0 + 2.0 * x.at(i, j));
        assert_eq!(sum, (3 * columns * (columns + 2)) as f64);
    }
    at_every_level(|| SIZES.into_iter().for_each(|columns| (check::<f32>(columns), check::<f64>(columns)).0));
}

/// The exponential, the logistic, tanh and the logarithm of each point, by our kernels.
fn functions<T: Real>(points: &[f64]) -> [Padded<T>; 4] {
    let input = Padded::<T>::new(1, points.len(), |_, j| points[j]);
    let mut results = [(); 4].map(|()| input.clone());
    let (x, [mut exp, mut logistic, mut tanh, mut ln]) =
        (input.view(), results.each_mut().map(Padded::view_mut));
    lanewise!(write = [exp, logistic, tanh, ln], read = [x], {
        (exp, logistic, tanh, ln) = (x.exp(), x.logistic(), x.tanh(), x.abs().ln());
    });
    results
}

#[test]
fn functions_are_within_a_few_units_in_the_last_place() {
    fn check<T: Real>(reach: f64, epsilon: f64) {
        let mut random = Random::seed_from_u64(2);
        let mut point = || T::of(reach * random.random_range(-1.0..1.0_f64).powi(5)).as_f64();
        let points: Vec<f64> = (0..50_000).map(|_| point()).collect();
        let exact: [fn(f64) -> f64; 4] =
            [f64::exp, |x| 1.0 / (1.0 + (-x).exp()), f64::tanh, |x| x.abs().ln()];
        for (number, (ours, exact)) in functions::<T>(&points).iter().zip(exact).enumerate() {
            for (j, &x) in points.iter().enumerate() {
                // In f64 the reference is itself off by up to 1.5 of these units.
                assert!(
                    (ours.at(0, j) - exact(x)).abs() <= 4.0 * epsilon * exact(x).abs(),
                    "function {number} at {x}"
                );
            }
        }
    }
    at_every_level(|| {
        check::<f32>(86.0, f32::EPSILON.into());
        check::<f64>(707.0, f64::EPSILON);
    });
}

#[test]
fn functions_reach_their_limits_and_keep_nan() {
    fn check<T: Real>() {
        let infinity = f64::INFINITY;
        let [exp, logistic, tanh, ln] = functions::<T>(&[-infinity, -1e4, 0.0, 1e4, infinity, f64::NAN]);
        let finite = |values: &Padded<T>| [0, 1, 2, 3, 4].map(|j| values.at(0, j));
        assert_eq!(finite(&exp), [0.0, 0.0, 1.0, infinity, infinity]);
        assert_eq!(finite(&logistic), [0.0, 0.0, 0.5, 1.0, 1.0]);
        assert_eq!(finite(&tanh), [-1.0, -1.0, 0.0, 1.0, 1.0]);
        assert_eq!([ln.at(0, 2), ln.at(0, 4)], [-infinity, infinity]);
        assert!([exp, logistic, tanh, ln].iter().all(|values| values.at(0, 5).is_nan()));
    }
    at_every_level(|| (check::<f32>(), check::<f64>()).0);
}

#[test]
fn the_first_value_that_is_not_finite_is_found_anywhere() {
    for len in [1, 15, 64, 65, 200] {
        assert_eq!(first_not_finite(&vec![1e38_f32; len]), None);
        for (at, bad) in (0..len).zip([f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().cycle()) {
            let mut values = vec![1.0; len];
            values[at] = bad;
            assert_eq!(first_not_finite(&values), Some(at));
        }
    }
}
