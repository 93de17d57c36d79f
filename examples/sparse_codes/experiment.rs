//! What the sparse coder finds in blurred spots, noise, bars and mixtures.

#[path = "patches.rs"]
mod patches;

use rand_distr::StandardNormal;
use ravine::analysis::Summary;
use ravine::nalgebra::{DMatrix, RowDVector};
use ravine::plot::{Chart, Figure, Panels};
use ravine::rand::seq::index;
use ravine::rand::{RngExt, SeedableRng};
use ravine::sparse::{Encoder, Learning, Map, SparseCoder};
use ravine::{Random, Result};

use crate::lab::{Lab, Section};

/// A coder after training, with 1,000 fresh cases to score it on.
pub struct Trained {
    pub coder: SparseCoder,
    pub test: DMatrix<f64>,
}

/// The settings of an experiment. Every block is made of fresh cases.
pub struct Course<'a> {
    pub map: Map,
    pub block: usize,
    /// Pairs of a number of blocks and a radius.
    pub stages: &'a [(usize, f64)],
    pub cooperation: f64,
    pub step_size: f64,
}

impl Course<'_> {
    pub fn train(&self, draw: impl Fn(&mut Random) -> RowDVector<f64>, seed: u64) -> Result<Trained> {
        let random = &mut Random::seed_from_u64(seed);
        let mut cases =
            |count: usize| DMatrix::from_rows(&(0..count).map(|_| draw(random)).collect::<Vec<_>>());
        let test = cases(1_000);
        let mut coder = SparseCoder::new(test.ncols(), self.map, seed)?;
        let mut learning = Learning::new(seed)
            .with_stages(self.stages)?
            .with_cooperation(self.cooperation)?
            .with_step_size(self.step_size)?;
        for _ in 0..self.stages.iter().map(|stage| stage.0).sum() {
            learning.step(&mut coder, &cases(self.block))?;
        }
        Ok(Trained { coder, test })
    }
}

impl Trained {
    pub fn error(&self) -> Result<f64> {
        self.coder.error(&self.test)
    }

    pub fn active(&self) -> Result<f64> {
        Ok(self.coder.encode_batch(&self.test)?.mean_active())
    }

    /// How many of these unit vectors, one per row, some neuron has a cosine above 0.95 with.
    fn finds(&self, features: &DMatrix<f64>) -> f64 {
        (features * self.coder.weights().transpose())
            .row_iter()
            .filter(|cosines| cosines.max() > 0.95)
            .count() as f64
    }

    /// Each neuron's weights as a square picture.
    pub fn tiles(&self, title: &str, columns: usize) -> Result<Figure> {
        let (side, weights) = (self.coder.input_count().isqrt(), self.coder.weights());
        let tiles = weights.row_iter().map(|row| DMatrix::from_row_iterator(side, side, row.iter().copied()));
        tiles
            .fold(Panels::new(title, "pixel", "pixel").columns(columns), |panels, tile| {
                panels.panel("", &tile)
            })
            .activity()
    }
}

fn over(runs: &[Trained], measure: impl Fn(&Trained) -> Result<f64>) -> Result<Summary> {
    Ok(Summary::of(runs.iter().map(measure).collect::<Result<Vec<_>>>()?))
}

fn worst(runs: &[Trained], measure: impl Fn(&Trained) -> Result<f64>) -> Result<f64> {
    Ok(over(runs, measure)?.range().map_or(f64::INFINITY, |range| range.1))
}

const USUAL: Course =
    Course { map: Map::Ring(40), block: 300, stages: &[], cooperation: 2.0, step_size: 0.25 };

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "sparse",
        "Sparse codes, after Lappalainen (1996)",
        "Here there is no teacher. Each input is to be rebuilt as a sum of a few neurons' weights, and the neurons \
         compete for it. They lie on a map, and a winner drags its neighbours along. Do they find the causes behind the \
         data? This network is our reconstruction from the prose of Harri Lappalainen's thesis, so there are no figures \
         of his to compare with.",
    );
    flies(lab, &mut section)?;
    neighbourhoods(lab, &mut section)?;
    bars(lab, &mut section)?;
    planted_dictionary(lab, &mut section)?;
    if !lab.photographs.is_empty() {
        patches::run(lab, &mut section)?;
    }
    Ok(section)
}

/// A blurred spot on a circle of 40 pixels.
fn bump(position: f64) -> RowDVector<f64> {
    RowDVector::from_fn(40, |_, pixel| {
        let gap = (pixel as f64 - position).abs();
        (-gap.min(40.0 - gap).powi(2) / (2.0 * 1.5 * 1.5)).exp()
    })
}

/// Unit bumps at even distances, one per row.
fn even_bumps(count: usize) -> DMatrix<f64> {
    DMatrix::from_rows(
        &(0..count).map(|place| bump(40.0 * place as f64 / count as f64).normalize()).collect::<Vec<_>>(),
    )
}

/// A. Four flies sit on a circle, and are seen out of focus.
fn flies(lab: &Lab, section: &mut Section) -> Result<()> {
    let course = Course { stages: &[(60, 16.0), (30, 10.0), (20, 6.0), (20, 3.0), (100, 1.5)], ..USUAL };
    let four_flies = |random: &mut Random| {
        (0..4).fold(RowDVector::zeros(40), |sum, _| sum + bump(random.random_range(0.0..40.0)))
    };
    let runs = lab.repeat(20, |seed| course.train(four_flies, seed))?;
    let is_ordered = |run: &&Trained| {
        let places: Vec<usize> =
            (even_bumps(400) * run.coder.weights().transpose()).column_iter().map(|fit| fit.imax()).collect();
        let steps = || (0..40).map(|neuron| (places[(neuron + 1) % 40] + 400 - places[neuron]) % 400);
        steps().all(|step| (1..200).contains(&step)) || steps().all(|step| step > 200)
    };
    section.value(
        "A. Flies: maps that end up ordered, %",
        "",
        5.0 * runs.iter().filter(is_ordered).count() as f64,
        60.0..,
    );
    section.value("A. Flies: worst error", "", worst(&runs, Trained::error)?, ..0.08);
    section.value(
        "A. Flies: most active neurons, on average over the cases",
        "",
        worst(&runs, Trained::active)?,
        ..8.0,
    );

    let Trained { coder, test } = runs.iter().find(is_ordered).unwrap_or(&runs[0]);
    let input: Vec<f64> = test.row(0).iter().copied().collect();
    let by_pixel = |values: Vec<f64>| (0..).map(f64::from).zip(values);
    let rebuilt = by_pixel(coder.decode(&coder.encode(&input)?)?);
    section.show(
        "A. Each neuron becomes one fly at one place, and neighbours on the ring take neighbouring places.",
        [
            Panels::new("Weights", "pixel", "neuron").panel("", &coder.weights()).activity()?,
            Chart::new("One case", "pixel", "brightness")
                .line("input", by_pixel(input))
                .line("rebuilt", rebuilt)
                .figure()?,
        ],
    );

    let mut large = SparseCoder::new(40, Map::Ring(2560), 0)?;
    large.set_weights(&even_bumps(2560))?;
    section.value(
        "F. Flies, with 2,560 evenly spaced neurons: active ones",
        "",
        large.encode_batch(test)?.mean_active(),
        ..22.0,
    );
    Ok(())
}

/// B. Noise has no sparse causes, so any sparsity comes from the map.
fn neighbourhoods(lab: &Lab, section: &mut Section) -> Result<()> {
    let train = |radius, cooperation| {
        let course =
            Course { map: Map::Ring(16), block: 500, stages: &[(300, radius)], cooperation, ..USUAL };
        lab.repeat(4, |seed| {
            course.train(|random| RowDVector::from_fn(8, |_, _| random.sample(StandardNormal)), seed)
        })
    };
    let (off, weak, usual, strong) = (train(1.0, 2.0)?, train(1.5, 0.0)?, train(1.5, 2.0)?, train(1.5, 4.0)?);
    let kept = |run: &Trained| {
        let positive = (&run.test * run.coder.weights().transpose()).map(|p| p.max(0.0));
        Ok(run.coder.encode_batch(&run.test)?.to_matrix().sum() / positive.sum())
    };
    section.median(
        "B. Noise, no neighbourhood: share of the projections kept",
        "",
        &over(&off, kept)?,
        0.99..,
    );
    section.median("B. Noise, no neighbourhood: error", "", &over(&off, Trained::error)?, ..0.01);
    section.median(
        "B. Noise, radius 1.5, β = 0: active neurons of 16",
        "",
        &over(&weak, Trained::active)?,
        6.0..,
    );
    let (usual_active, strong_active) = (over(&usual, Trained::active)?, over(&strong, Trained::active)?);
    section.median("B. Noise, radius 1.5, β = 2: active neurons of 16", "", &usual_active, ..4.6);
    section.ratio(
        "B. Noise, radius 1.5: active neurons at β = 4 over those at 2",
        "",
        [&strong_active, &usual_active],
        ..1.0,
    );

    let panels = [("no neighbourhood", &off), ("β = 0", &weak), ("β = 2", &usual), ("β = 4", &strong)]
        .into_iter()
        .fold(Panels::new("Correlations between the neurons", "neuron", "neuron"), |panels, (name, runs)| {
            panels.panel(name, &runs[0].coder.correlations())
        });
    section.show(
        "B. Left alone, the neurons become uncorrelated or opposite, and then nothing competes. The neighbourhood keeps \
         neighbours alike, and that is what makes the code sparse.",
        [panels.columns(4).activity()?],
    );
    Ok(())
}

/// C. Földiák's bars: each row and each column of an 8 × 8 picture is on with probability 1/8.
fn bars(lab: &Lab, section: &mut Section) -> Result<()> {
    let picture =
        |on: [bool; 16]| RowDVector::from_fn(64, |_, pixel| f64::from(on[pixel / 8] || on[8 + pixel % 8]));
    let course = Course { map: Map::Ring(24), stages: &[(30, 2.0), (30, 1.3), (140, 1.0)], ..USUAL };
    let runs = lab.repeat(10, |seed| {
        course.train(|random| picture([(); 16].map(|()| random.random_ratio(1, 8))), seed)
    })?;
    let bars = DMatrix::from_rows(&std::array::from_fn::<_, 16, _>(|bar| {
        picture(std::array::from_fn(|other| other == bar)).normalize()
    }));
    let complete = runs.iter().filter(|run| run.finds(&bars) == 16.0).count();
    section.value("C. Bars: runs, of 10, that find all 16", "", complete as f64, 9.0..);
    section.value("C. Bars: worst error", "", worst(&runs, Trained::error)?, ..0.05);
    let samples =
        runs[0].test.row_iter().take(24).map(|row| DMatrix::from_row_iterator(8, 8, row.iter().copied()));
    let samples = samples.fold(Panels::new("Some cases", "pixel", "pixel").columns(12), |panels, case| {
        panels.panel("", &case)
    });
    section.show(
        "C. From pictures of crossing bars, the neurons find the single bars.",
        [samples.activity()?, runs[0].tiles("Weights", 12)?],
    );
    Ok(())
}

/// D. Each case mixes 3 of 50 hidden directions in 20 dimensions.
fn planted_dictionary(lab: &Lab, section: &mut Section) -> Result<()> {
    let course = Course { map: Map::Ring(50), block: 500, stages: &[(200, 1.0)], ..USUAL };
    let (runs, found): (Vec<_>, Vec<_>) = (lab.repeat(6, |seed| {
        let random = &mut Random::seed_from_u64(!seed);
        let mut atom = || RowDVector::from_fn(20, |_, _| random.sample::<f64, _>(StandardNormal)).normalize();
        let atoms = DMatrix::from_rows(&[(); 50].map(|()| atom()));
        let mixture = |random: &mut Random| {
            let noise = RowDVector::from_fn(20, |_, _| 0.01 * random.sample::<f64, _>(StandardNormal));
            index::sample(random, 50, 3)
                .into_iter()
                .fold(noise, |sum, atom| sum + atoms.row(atom) * random.random_range(0.5..1.5))
        };
        let run = course.train(mixture, seed)?;
        let found = run.finds(&atoms);
        Ok((run, found))
    })?)
    .into_iter()
    .unzip();
    section.median("D. Planted dictionary: directions found, of 50", "", &Summary::of(found), 41.0..);
    section.value("D. Planted dictionary: worst error", "", worst(&runs, Trained::error)?, ..0.06);
    section.show(
        "D. On the same weights, pursuit needs far fewer active neurons than competition for the same error.",
        [encoders("Planted dictionary: the two encoders", &runs[0], 8)?],
    );
    Ok(())
}

/// The error of each encoder against its number of active neurons.
pub fn encoders(title: &str, Trained { coder, test }: &Trained, most: usize) -> Result<Figure> {
    let point = |encoder| {
        let coder = coder.clone().with_encoder(encoder)?;
        Ok((coder.encode_batch(test)?.mean_active(), coder.error(test)?))
    };
    let pursuit = (1..=most).map(|active| point(Encoder::Pursuit { active })).collect::<Result<Vec<_>>>()?;
    let [plain, refitted] = [false, true].map(|refit| point(Encoder::Competition { inhibition: 1.0, refit }));
    let chart = Chart::new(title, "active neurons", "error").logarithmic().line("pursuit", pursuit);
    chart.line("competition", [plain?]).line("with the refit", [refitted?]).figure()
}
