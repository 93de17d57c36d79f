//! The sparse coder.

use proptest::prelude::*;
use ravine::compute::Workspace;
use ravine::nalgebra::{DMatrix, DVector, RowDVector, dmatrix};
use ravine::sparse::{Encoder, Learning, Map, SparseCoder};
use ravine::{Error, Real, Result, Stop};

use crate::support::{assert_close, assert_refused, at_every_level, levels, seeded, uniform};

fn coder_of<T: Real>(weights: DMatrix<f64>) -> SparseCoder<T> {
    let mut coder = SparseCoder::new(weights.ncols(), Map::Line(weights.nrows()), 0).unwrap();
    coder.set_weights(&weights.map(T::of)).unwrap();
    coder
}

fn signed(rows: usize, columns: usize, seed: u64) -> DMatrix<f64> {
    uniform::<f64>(rows, columns, seed).add_scalar(-0.5)
}

const fn competition(inhibition: f64, refit: bool) -> Encoder {
    Encoder::Competition { inhibition, refit }
}

/// The reference figures have six decimals.
fn check_worked_example<T: Real>() -> Result<()> {
    let coder = coder_of::<T>(dmatrix![1., 0., 0.; 0.8, 0.6, 0.; 0., 0.6, 0.8; 0., 0., 1.; -1., 0., 0.]);
    let inputs = dmatrix![2., 1., 1.; 1., 2., 0.; 1., -1., 2.; 0., 0., 0.].map(T::of);
    let codes = dmatrix![0.511747, 1.641908, 0.672597, 0., 0.; 0., 1.866010, 0.427827, 0., 0.; 1., 0., 0., 2., 0.; 0., 0., 0., 0., 0.];
    assert_close(coder.encode_batch(&inputs)?.to_matrix().as_slice(), codes.as_slice(), 1e-5);
    let refitted = coder.clone().with_encoder(competition(1.0, true))?;
    assert_close(&refitted.encode(&[2., 1., 1.].map(T::of))?, &[1.569004, 0.510619, 1.216177, 0., 0.], 1e-5);

    let with_neighbours = dmatrix![
        0.992945, 0.116473, 0.022234; 0.795658, 0.605330, 0.022451; 0.227258, 0.576095, 0.785155;
        -0.001840, -0.103152, 0.994664; -0.696311, -0.174078, 0.696311
    ];
    let alone = dmatrix![
        0.972853, -0.227055, 0.044768; 0.779998, 0.625764, 0.004882; -0.034824, 0.571129, 0.820121;
        0., -0.124035, 0.992278; -1., 0., 0.
    ];
    for (radius, expected) in [(1.5, with_neighbours), (1.0, alone)] {
        let mut learner = refitted.clone();
        Learning::new(0).with_stages(&[(1, radius)])?.with_step_size(0.25)?.step(&mut learner, &inputs)?;
        assert_close(learner.weights().into_owned().as_slice(), expected.as_slice(), 1e-5);
    }
    Ok(())
}

#[test]
fn the_worked_example_holds_in_both_precisions() -> Result<()> {
    at_every_level(|| {
        check_worked_example::<f64>()?;
        check_worked_example::<f32>()
    })
}

#[test]
fn inhibition_sharpens_the_code() -> Result<()> {
    at_every_level(|| {
        let at = |degrees: f64| {
            RowDVector::from_row_slice(&[degrees.to_radians().cos(), degrees.to_radians().sin()])
        };
        let coder = coder_of::<f64>(DMatrix::from_rows(&[at(-30.0), at(0.0), at(30.0)]));
        for (inhibition, code) in
            [(1.0, [0., 0.776280, 0.247809]), (2.0, [0., 0.887586, 0.119750]), (30.0, [0., 0.984808, 0.])]
        {
            assert_close(
                &coder.clone().with_encoder(competition(inhibition, false))?.encode(at(10.0).as_slice())?,
                &code,
                1e-5,
            );
        }
        Ok(())
    })
}

#[test]
fn edge_cases_have_their_stated_outcomes() -> Result<()> {
    at_every_level(|| {
        let twins = coder_of::<f64>(dmatrix![1., 0.; 1., 0.; 0., 1.]);
        let pursuit = twins.clone().with_encoder(Encoder::Pursuit { active: 3 })?;
        assert_eq!(twins.encode(&[2., 1.])?, [2., 0., 1.]);
        assert_eq!(twins.encode(&[-2., -1.])?, [0.; 3]);
        assert_eq!(pursuit.encode(&[-2., 1.])?, [-2., 0., 1.]);
        assert_eq!(pursuit.encode(&[0., 0.])?, [0.; 3]);
        assert_eq!(pursuit.encode_batch(&dmatrix![0., 3.])?.mean_active(), 1.0);
        assert_eq!(twins.decode_batch(&twins.encode_batch(&DMatrix::zeros(0, 2))?)?.shape(), (0, 2));

        let mut idle = twins.clone();
        assert_eq!(idle.fit(&DMatrix::zeros(5, 2), 1)?.error(), 0.0);
        assert_eq!(idle.weights(), twins.weights());
        Ok(())
    })
}

#[test]
fn bad_input_is_refused() -> Result<()> {
    let mut coder = coder_of::<f32>(dmatrix![1., 0.; 0., 1.]);
    assert_refused!(
        SparseCoder::<f32>::new(4, Map::Torus(100, 100), 0),
        Error::TooLarge { .. },
        "neurons",
        "8192",
        "10000"
    );
    assert_refused!(
        SparseCoder::<f32>::new(4, Map::Grid(usize::MAX, 2), 0),
        Error::TooLarge { .. },
        "neurons"
    );
    assert_refused!(SparseCoder::<f32>::new(4, Map::Ring(0), 0), Error::Empty { .. }, "neurons");
    assert_refused!(
        coder.clone().with_encoder(Encoder::Pursuit { active: 3 }),
        Error::Range { actual: 3.0, .. },
        "active"
    );
    assert_refused!(
        coder.clone().with_encoder(competition(0.0, false)),
        Error::Range { actual: 0.0, .. },
        "inhibition"
    );
    assert_refused!(coder.encode(&[1.0]), Error::Size { expected: 2, actual: 1, .. });
    assert_refused!(coder.encode(&[1.0, f32::NAN]), Error::NotFinite { row: 0, column: 1, .. });
    assert_refused!(coder.encode(&[3e38, 0.0]), Error::Unsupported { .. }, "scaling down");
    assert_refused!(coder.decode(&[1.0]), Error::Size { expected: 2, actual: 1, .. }, "code");
    assert_refused!(
        coder.fit(&dmatrix![1., 2.; f32::INFINITY, 0.], 0),
        Error::NotFinite { row: 1, column: 0, .. }
    );
    assert_refused!(coder.fit(&DMatrix::zeros(0, 2), 0), Error::Empty { .. }, "number of cases");
    assert_refused!(
        coder.set_weights(&dmatrix![1., 1.; 0., 0.]),
        Error::Range { actual: 0.0, .. },
        "neuron 1"
    );
    assert_refused!(
        Learning::<f32>::new(0).with_stages(&[(1, 0.0)]),
        Error::Range { actual: 0.0, .. },
        "radius"
    );
    assert_eq!(coder.weights(), dmatrix![1., 0.; 0., 1.]);
    Ok(())
}

#[test]
fn the_per_input_rule_descends_the_reconstruction_error() -> Result<()> {
    at_every_level(|| {
        let (coder, input, rate) = (coder_of::<f64>(signed(7, 5, 1)), signed(1, 5, 2), 1e-7);
        let (code, weights) =
            (RowDVector::from_vec(coder.encode(input.as_slice())?), coder.weights().into_owned());
        let error = |weights: DMatrix<f64>| {
            0.5 * (&input
                - &code * DMatrix::from_rows(&weights.row_iter().map(|w| w.normalize()).collect::<Vec<_>>()))
            .norm_squared()
        };
        let mut moved = coder.clone();
        Learning::new(0).with_stages(&[(1, 1.0)])?.per_input(rate)?.step(&mut moved, &input)?;
        let downhill = DMatrix::from_fn(7, 5, |neuron, column| {
            let nudge = DMatrix::from_fn(7, 5, |i, j| if (i, j) == (neuron, column) { 1e-6 } else { 0.0 });
            (error(&weights - &nudge) - error(&weights + &nudge)) / 2e-6
        });
        assert!(downhill.amax() > 0.01);
        assert_close(((moved.weights() - &weights) / rate).as_slice(), downhill.as_slice(), 1e-6);
        Ok(())
    })
}

#[test]
fn fitting_is_the_same_at_any_scale_and_in_any_number_of_calls() -> Result<()> {
    at_every_level(|| {
        let (data, fresh) =
            (signed(1500, 6, 1).map(|x| x as f32), || SparseCoder::<f32>::new(6, Map::Grid(4, 3), 1));
        let train = |data: &DMatrix<f32>, calls: &[usize]| -> Result<DMatrix<f32>> {
            let (mut coder, mut learning) = (fresh()?, Learning::new(1));
            calls
                .iter()
                .try_for_each(|&epochs| coder.train(data, &mut learning, Stop::epochs(epochs)).map(drop))?;
            Ok(coder.weights().into())
        };
        let whole = train(&data, &[20])?;
        assert_ne!(whole, fresh()?.weights());
        assert_eq!(train(&data, &[7, 13])?, whole);
        assert_eq!(train(&(&data * 2_f32.powi(100)), &[20])?, whole);
        assert_eq!(train(&(&data * 2_f32.powi(-90)), &[20])?, whole);
        Ok(())
    })
}

/// The thesis's encoder, straight from its equations.
fn compete_plainly(c: &DMatrix<f64>, p: &DVector<f64>) -> Vec<f64> {
    let mut winners: Vec<usize> = Vec::new();
    for i in 0..p.len() {
        if p[i] > 0.0 && winners.iter().all(|&j| p[i] > c[(i, j)] * p[j]) {
            winners.retain(|&j| p[j] > c[(i, j)] * p[i]);
            winners.push(i);
        }
    }
    winners.sort_by(|&i, &j| p[j].total_cmp(&p[i]));
    let ratio = |i: usize, j: usize| match c[(i, j)] {
        shared if shared > 0.0 && i != j => {
            ((1.0 - shared * p[j] / p[i]) / (1.0 - shared * shared)).clamp(1e-12, 1.0)
        }
        _ => 1.0,
    };
    let (mut a, mut b, mut y) = (vec![0.0; p.len()], vec![0.0; p.len()], vec![0.0; p.len()]);
    for &i in winners.iter().cycle().take(10 * winners.len()) {
        let u: f64 = winners.iter().map(|&j| -a[j] * ratio(i, j).ln()).sum();
        a[i] = (-u).exp();
        b[i] = a[i] / (a[i] + u / 2_f64.ln());
    }
    for &i in &winners {
        y[i] = b[i] * p[i] * p[i] / winners.iter().map(|&j| c[(i, j)].max(0.0) * b[j] * p[j]).sum::<f64>();
    }
    y
}

proptest! {
    #![proptest_config(seeded(180))]

    #[test]
    fn competition_matches_its_equations_and_keeps_its_bounds(level in levels(), seed: u64, neurons in 1..70_usize, inputs in 2..20_usize) {
        Workspace::at_level(level).install(|| {
            let (coder, data) = (coder_of::<f64>(signed(neurons, inputs, seed)), signed(19, inputs, !seed));
            let codes = coder.encode_batch(&data).unwrap().to_matrix();
            for (input, code) in data.row_iter().map(|row| row.transpose()).zip(codes.row_iter()) {
                let (p, alone) = (coder.weights() * &input, coder.encode(input.as_slice()).unwrap());
                prop_assert_eq!(&alone, &code.iter().copied().collect::<Vec<_>>());
                assert_close(&alone, &compete_plainly(&coder.correlations().into(), &p), 1e-7);
                prop_assert!(alone.iter().zip(&p).all(|(&y, &p)| 0.0 <= y && y <= p.max(0.0) + 1e-15));
                assert_close(&coder.encode((&input * 1e6).as_slice()).unwrap(), (code * 1e6).transpose().as_slice(), 1e-3);
            }
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn orthogonal_groups_do_not_affect_each_other(level in levels(), seed: u64) {
        Workspace::at_level(level).install(|| {
            let (first, second, input) = (signed(9, 4, seed), signed(12, 5, !seed), signed(1, 9, seed / 2));
            let mut both = DMatrix::zeros(21, 9);
            both.view_mut((0, 0), (9, 4)).copy_from(&first);
            both.view_mut((9, 4), (12, 5)).copy_from(&second);
            let (left, right) = input.as_slice().split_at(4);
            let apart = [coder_of(first).encode(left).unwrap(), coder_of(second).encode(right).unwrap()].concat();
            assert_close(&coder_of(both).encode(input.as_slice()).unwrap(), &apart, 1e-10);
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn pursuit_is_greedy_least_squares(level in levels(), seed: u64, neurons in 6..50_usize, active in 1..7_usize) {
        Workspace::at_level(level).install(|| {
            let (coder, input) = (coder_of::<f64>(signed(neurons, 12, seed)), signed(1, 12, !seed));
            let fit = |chosen: &[usize]| {
                let atoms = coder.weights().select_rows(chosen).transpose();
                let outputs = atoms.clone().svd(true, true).solve(&input.transpose(), 1e-12).unwrap();
                ((atoms * &outputs - input.transpose()).norm(), outputs)
            };
            let mut chosen = Vec::new();
            for _ in 0..active {
                let error_with = |neuron: usize| fit(&[&chosen[..], &[neuron]].concat()).0;
                chosen.push((0..neurons).filter(|n| !chosen.contains(n)).min_by(|&a, &b| error_with(a).total_cmp(&error_with(b))).unwrap());
            }
            let mut expected = vec![0.0; neurons];
            chosen.iter().zip(&fit(&chosen).1).for_each(|(&neuron, &output)| expected[neuron] = output);
            let coder = coder.with_encoder(Encoder::Pursuit { active }).unwrap();
            assert_close(&coder.encode(input.as_slice()).unwrap(), &expected, 1e-8);
            assert_close(&coder.decode(&expected).unwrap(), (RowDVector::from_vec(expected) * coder.weights()).as_slice(), 1e-14);
            Ok::<_, TestCaseError>(())
        })?;
    }

    #[test]
    fn learning_keeps_unit_weights(level in levels(), seed: u64, radius in 0.5..5.0, pursuit: bool) {
        Workspace::at_level(level).install(|| {
            let map = [Map::Line(9), Map::Ring(9), Map::Grid(3, 4), Map::Torus(4, 3)][seed as usize % 4];
            let encoder = if pursuit { Encoder::Pursuit { active: 2 } } else { competition(1.0, false) };
            let mut coder = SparseCoder::new(5, map, seed).unwrap().with_encoder(encoder).unwrap();
            let mut learning = Learning::new(seed).with_stages(&[(1, radius)]).unwrap().with_block_size(7).unwrap();
            coder.train(&signed(30, 5, seed), &mut learning, Stop::epochs(10)).unwrap();
            let products = coder.weights() * coder.weights().transpose();
            prop_assert!((products.diagonal().add_scalar(-1.0)).amax() < 1e-14 && (products - coder.correlations()).amax() < 1e-6);
            Ok::<_, TestCaseError>(())
        })?;
    }
}
