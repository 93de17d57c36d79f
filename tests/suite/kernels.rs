//! Products and functions against plain loops, at every level and at sizes around the vector widths.

use ravine::extend::{Activation, View, ViewMut};
use ravine::nalgebra::DMatrix;
use ravine::rand::{RngExt, SeedableRng};
use ravine::*;

use crate::support::{assert_close, assert_refused, at_every_level};

const SIZES: [usize; 12] = [1, 2, 3, 7, 8, 9, 15, 16, 17, 33, 64, 129];

/// -1, 0 or 1, so that sums and products are exact. One in `sparsity` can be other than zero.
fn whole(rows: usize, columns: usize, sparsity: u32, random: &mut Random) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| {
        f64::from(random.random_range(-1..=1) * i32::from(random.random_ratio(1, sparsity)))
    })
}

/// A linear net is nothing but products: onto biases, onto a sum, by a transpose, and with transposed weights.
fn check_products<T: Real>(cases: usize, [inputs, hidden, outputs]: [usize; 3], sparsity: u32) -> Result<()> {
    let random = &mut Random::seed_from_u64(1);
    let (x, d) = (whole(cases, inputs, sparsity, random), whole(cases, outputs, 1, random));
    let [up, top, skip] =
        [(hidden, inputs), (outputs, hidden), (outputs, inputs)].map(|(to, from)| whole(to, from, 2, random));
    let biases = whole(1, hidden, 1, random);
    let states = &x * up.transpose() + DMatrix::repeat(cases, 1, 1.0) * &biases;
    let y = &states * top.transpose() + &x * skip.transpose();
    let deltas = &y - &d;

    let layers = [
        Layer::input("x", inputs),
        Layer::hidden("h", hidden).activation(Linear),
        Layer::output("y", outputs).activation(Linear),
    ];
    let mut net = Network::<T>::new(&Blueprint::chain(layers).connect("x", "y"), 0)?;
    let links = [
        ("x", "h", &up, (&deltas * &top).tr_mul(&x)),
        ("h", "y", &top, deltas.tr_mul(&states)),
        ("x", "y", &skip, deltas.tr_mul(&x)),
    ];
    links.iter().try_for_each(|(from, to, weights, _)| net.set_weights(from, to, &weights.map(T::of)))?;
    net.set_biases("h", biases.map(T::of).as_slice())?;
    // It leaves NaN all over the scratch space, so that any leak from padding shows.
    assert_refused!(
        net.predict_batch(&DMatrix::repeat(cases + 9, inputs, T::of(f64::NAN))),
        Error::NotFinite { .. }
    );

    let (data, shape) = (Dataset::new(x.map(T::of), d.map(T::of))?, (cases, inputs, hidden, outputs));
    assert!(net.predict_batch(&x.map(T::of))?.map(T::as_f64) == y, "{shape:?}");
    assert!(net.predict_dataset(&data)?.map(T::as_f64) == y, "{shape:?}");
    let gradient = net.gradient(&SquaredError, &data)?;
    // Only the squares are too large to be exact.
    assert!(
        (2.0 * gradient.error() - deltas.norm_squared()).abs() <= 1e-4 * deltas.norm_squared(),
        "{shape:?}"
    );
    for (from, to, _, expected) in links {
        assert!(gradient.weights(from, to)?.map(T::as_f64) == expected, "{from} to {to} in {shape:?}");
    }
    Ok(())
}

#[test]
fn products_match_a_plain_loop() -> Result<()> {
    let tiles = (1..=23).flat_map(|m| SIZES.map(|n| (m, [1 + m * n % 13, n, SIZES[m % 12]], 1)));
    let sparse = SIZES.map(|n| (19, [150, n, 3], 20));
    // Deep and tall enough for the narrow kernel, both ways round.
    let narrow =
        [(32, [32, 1, 1]), (33, [47, 2, 34]), (70, [65, 19, 2]), (64, [48, 100, 4]), (95, [33, 9, 1])];
    // One case, whose gradient has a depth of 1.
    let lone =
        [[54, 24, 2], [9, 70, 1], [5, 150, 9], [301, 130, 3], [3_000, 1_500, 1]].map(|sizes| (1, sizes));
    // Large enough for threads, and for bands with a narrow last vector.
    let large = [(130, [901, 210, 1]), (384, [530, 513, 2]), (3, [2, 700, 801])];
    let dense = narrow.into_iter().chain(lone).chain(large).map(|(cases, sizes)| (cases, sizes, 1));
    for (cases, sizes, sparsity) in tiles.chain(sparse).chain(dense) {
        at_every_level(|| {
            check_products::<f32>(cases, sizes, sparsity).and(check_products::<f64>(cases, sizes, sparsity))
        })?;
    }
    Ok(())
}

/// The exponential, the logistic, tanh, and the logarithm of the magnitude, by their numbers.
struct Function(f64);

impl<T: Real> Activation<T> for Function {
    fn forward(&self, x: View<T>, mut y: ViewMut<T>) {
        let number = self.0;
        lanewise!(write = [y], read = [x], given = [number], {
            y = match number as u8 {
                0 => x.exp(),
                1 => x.logistic(),
                2 => x.tanh(),
                _ => x.abs().ln(),
            };
        });
    }

    fn backward(&self, _: View<T>, _: View<T>, _: ViewMut<T>) {}
}

/// A function of each point times both weights.
fn values_of<T: Real>(number: u8, [first, second]: [f64; 2], points: &[f64]) -> Result<Vec<f64>> {
    let layers = [
        Layer::input("x", 1),
        Layer::hidden("h", 1).activation(Linear),
        Layer::output("y", 1).activation(Function(number.into())),
    ];
    let mut net = Network::<T>::new(&Blueprint::chain(layers), 0)?;
    net.set_parameters(&[first, second, 0.0, 0.0].map(T::of))?;
    Ok(net
        .predict_batch(&DMatrix::from_column_slice(points.len(), 1, points).map(T::of))?
        .iter()
        .map(|y| y.as_f64())
        .collect())
}

#[test]
fn functions_are_within_a_few_units_in_the_last_place() -> Result<()> {
    fn check<T: Real>(reach: f64, epsilon: f64) -> Result<()> {
        let mut random = Random::seed_from_u64(2);
        let mut point = || T::of(reach * random.random_range(-1.0..1.0_f64).powi(5)).as_f64();
        let points: Vec<f64> = (0..50_000).map(|_| point()).collect();
        let exact: [fn(f64) -> f64; 4] =
            [f64::exp, |x| 1.0 / (1.0 + (-x).exp()), f64::tanh, |x| x.abs().ln()];
        for (number, exact) in (0..).zip(exact) {
            for (ours, &x) in values_of::<T>(number, [1.0, 1.0], &points)?.into_iter().zip(&points) {
                // In f64 the reference is itself off by up to 1.5 of these units.
                assert!(
                    (ours - exact(x)).abs() <= 4.0 * epsilon * exact(x).abs(),
                    "function {number} at {x}"
                );
            }
        }
        Ok(())
    }
    at_every_level(|| check::<f32>(86.0, f32::EPSILON.into()).and(check::<f64>(707.0, f64::EPSILON)))
}

#[test]
fn functions_reach_their_limits_and_keep_nan() -> Result<()> {
    fn check<T: Real>(huge: f64) -> Result<()> {
        // The first weight makes an infinity of `huge`, and a second of 0 makes a NaN of that.
        let at_limits = |number| values_of::<T>(number, [1e4, 1.0], &[-huge, -1.0, 0.0, 1.0, huge]);
        assert_eq!(at_limits(0)?, [0.0, 0.0, 1.0, f64::INFINITY, f64::INFINITY]);
        assert_eq!(at_limits(1)?, [0.0, 0.0, 0.5, 1.0, 1.0]);
        assert_eq!(at_limits(2)?, [-1.0, -1.0, 0.0, 1.0, 1.0]);
        assert_eq!([at_limits(3)?[2], at_limits(3)?[4]], [f64::NEG_INFINITY, f64::INFINITY]);
        (0..4).try_for_each(|number| {
            values_of::<T>(number, [1e4, 0.0], &[huge]).map(|y| assert!(y[0].is_nan()))
        })
    }
    at_every_level(|| check::<f32>(1e38).and(check::<f64>(1e308)))
}

#[test]
fn the_first_value_that_is_not_finite_is_found_anywhere() -> Result<()> {
    at_every_level(|| {
        for len in [1, 15, 64, 65, 200] {
            Dataset::from_pairs(&[(vec![1e38_f32; len], [0.0])])?;
            for (at, bad) in (0..len).zip([f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().cycle()) {
                let mut values = vec![1.0; len];
                values[at] = bad;
                assert_refused!(Dataset::from_pairs(&[(values, [0.0])]), Error::NotFinite { column, .. } if column == at);
            }
        }
        Ok(())
    })
}

/// The values are from the C library's `erfc`, `expm1` and `log1p`.
#[test]
fn smooth_rectifiers_have_their_values() -> Result<()> {
    fn check<T: Real>(output: Layer, expected: [f64; 5], tolerance: f64) -> Result<()> {
        let mut net = Network::<T>::new(&Blueprint::chain([Layer::input("x", 1), output]), 0)?;
        net.set_parameters(&[T::one(), T::zero()])?;
        for (x, expected) in [-5.0, -1.0, 0.25, 3.0, 1e30].into_iter().zip(expected) {
            assert_close(&[net.predict(&[T::of(x)])?[0].as_f64() / expected], &[1.0], tolerance);
        }
        assert!(net.predict(&[T::of(-1e30)])?[0].as_f64().abs() <= 0.5);
        Ok(())
    }
    let unit = || Layer::output("y", 1);
    at_every_level(|| {
        for (layer, expected) in [
            (unit().activation(Gelu), [-1.4332578594e-06, -0.15865525393, 0.14967658142, 2.9959503059, 1e30]),
            (unit().activation(Silu), [-0.033464254621, -0.26894142137, 0.14054412522, 2.8577223805, 1e30]),
            (unit().activation(Elu::new(0.5)?), [-0.4966310265, -0.31606027941, 0.25, 3.0, 1e30]),
            (
                unit().activation(Softplus),
                [0.0067153484891, 0.31326168752, 0.82593941988, 3.0485873516, 1e30],
            ),
        ] {
            check::<f32>(layer.clone(), expected, 2e-6).and(check::<f64>(layer, expected, 1e-9))?;
        }
        Ok(())
    })
}
