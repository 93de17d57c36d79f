//! E. Patches of photographs, on which the neurons become a map of edges.

use std::path::Path;

use ravine::analysis::Summary;
use ravine::nalgebra::{Complex, DMatrix, RowDVector};
use ravine::rand::seq::IndexedRandom;
use ravine::rand::{RngExt, SeedableRng};
use ravine::sparse::{Learning, Map};
use ravine::{Error, Random, Result, Stop};
use rustfft::{FftDirection, FftPlanner};

use super::{Course, Trained, encoders};
use crate::lab::{Lab, Section};

const SIDE: usize = 8;
const BORDER: usize = 8;

fn fourier(picture: DMatrix<Complex<f64>>, direction: FftDirection) -> DMatrix<Complex<f64>> {
    let columns = |mut picture: DMatrix<Complex<f64>>| {
        FftPlanner::new().plan_fft(picture.nrows(), direction).process(picture.as_mut_slice());
        picture.transpose()
    };
    columns(columns(picture))
}

/// The frequency of each entry of a spectrum, in cycles per pixel.
fn frequencies((rows, columns): (usize, usize)) -> DMatrix<Complex<f64>> {
    let along = |index: usize, side: usize| index as f64 / side as f64 - f64::from(2 * index >= side);
    DMatrix::from_fn(rows, columns, |row, column| Complex::new(along(column, columns), along(row, rows)))
}

/// A photograph in grey, with its spectrum flattened, its border cut, and unit variance.
fn whitened(path: &Path) -> Result<DMatrix<f64>> {
    let refuse = |expected: &str, found: String| Error::Format {
        place: path.display().to_string(),
        expected: expected.into(),
        found,
    };
    let grey = image::open(path)
        .map_err(|error| refuse("a JPEG or PNG photograph", error.to_string()))?
        .to_luma32f();
    let shape = (grey.height() as usize, grey.width() as usize);
    if shape.0.min(shape.1) < 2 * BORDER + SIDE || grey.iter().all(|&pixel| pixel == grey.as_raw()[0]) {
        return Err(refuse("at least 24 × 24 pixels, not all alike", format!("{} × {}", shape.1, shape.0)));
    }
    let spectrum = fourier(
        DMatrix::from_row_iterator(shape.0, shape.1, grey.iter().map(|&pixel| f64::from(pixel).into())),
        FftDirection::Forward,
    );
    let filtered = spectrum
        .zip_map(&frequencies(shape), |value, f| value * f.norm() * (-(f.norm() / 0.4).powi(4)).exp());
    let inner = (shape.0 - 2 * BORDER, shape.1 - 2 * BORDER);
    let picture =
        fourier(filtered, FftDirection::Inverse).view((BORDER, BORDER), inner).map(|value| value.re);
    Ok(&picture / picture.variance().sqrt())
}

/// From 0 for weights with no preferred direction to 1 for stripes.
fn orientation(weights: impl Iterator<Item = f64>) -> f64 {
    let padded =
        DMatrix::from_row_iterator(SIDE, SIDE, weights.map(Complex::from)).resize(32, 32, 0.0.into());
    let (power, frequencies) =
        (fourier(padded, FftDirection::Forward).map(|value| value.norm_sqr()), frequencies((32, 32)));
    let within = || power.iter().zip(&frequencies).filter(|(_, f)| 0.0 < f.norm() && f.norm() < 0.5);
    within().map(|(power, f)| f * f / f.norm_sqr() * power).sum::<Complex<f64>>().norm()
        / within().map(|entry| entry.0).sum::<f64>()
}

pub fn run(lab: &Lab, section: &mut Section) -> Result<()> {
    let pictures = lab.photographs.iter().map(|path| whitened(path)).collect::<Result<Vec<_>>>()?;
    let patch = |random: &mut Random| {
        let picture = pictures.choose(random).expect("there are photographs");
        let corner = (
            random.random_range(0..=picture.nrows() - SIDE),
            random.random_range(0..=picture.ncols() - SIDE),
        );
        let pixels = RowDVector::from_iterator(
            SIDE * SIDE,
            picture.view(corner, (SIDE, SIDE)).transpose().iter().copied(),
        );
        pixels.add_scalar(-pixels.mean())
    };
    let map = Map::Torus(10, 10);
    let shrinking = Course {
        map,
        block: 1_000,
        stages: &[(20, 4.0), (20, 3.0), (20, 2.0)],
        cooperation: 2.0,
        step_size: 0.125,
    };
    let start = shrinking.train(patch, lab.seed)?;

    // The last stage is run twice, with and without the pull between neighbours.
    let random = &mut Random::seed_from_u64(!lab.seed);
    let pool = DMatrix::from_rows(&(0..140_000).map(|_| patch(random)).collect::<Vec<_>>());
    let finish = |cooperation| {
        let mut learning = Learning::new(lab.seed)
            .with_stages(&[(140, 1.1)])?
            .with_step_size(0.125)?
            .with_cooperation(cooperation)?;
        let mut coder = start.coder.clone();
        coder.train(&pool, &mut learning, Stop::epochs(140))?;
        Ok::<_, Error>(Trained { coder, test: start.test.clone() })
    };
    let (usual, loose) = (finish(2.0)?, finish(0.0)?);

    let mean_correlation = |is_chosen: fn(f64) -> bool| {
        let pairs = (0..100)
            .flat_map(|i| (0..i).map(move |j| (i, j)))
            .filter(|&(i, j)| is_chosen(map.distance(i, j)));
        Summary::of(pairs.map(|pair| usual.coder.correlations()[pair])).mean().unwrap_or(f64::NAN)
    };
    let orientations =
        Summary::of(usual.coder.weights().row_iter().map(|weights| orientation(weights.iter().copied())));
    section.value("E. Photographs: error", "", usual.error()?, ..);
    section.value("E. Photographs: active neurons of 100", "", usual.active()?, ..);
    section.value(
        "E. Photographs: correlation of adjacent neurons",
        "",
        mean_correlation(|distance| distance < 1.1),
        0.5..,
    );
    section.value(
        "E. Photographs: correlation of neurons 4 or more apart",
        "",
        mean_correlation(|distance| distance >= 4.0),
        ..0.1,
    );
    section.value(
        "E. Photographs: median orientation of the weights, from 0 to 1",
        "",
        orientations.median(),
        0.45..,
    );
    section.value(
        "E. Photographs: active neurons at β = 0 over those at 2",
        "",
        loose.active()? / usual.active()?,
        1.3..,
    );
    section.show(
        "E. On 8 × 8 patches of photographs, the neurons of a 10 × 10 torus become edges that change smoothly across it.",
        [usual.tiles("Weights, in their places on the map", 10)?, encoders("Photographs: the two encoders", &usual, 20)?],
    );
    Ok(())
}
