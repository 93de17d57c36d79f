//! The error surface of a 10-10-10 net that learns 20 random associations.

use ravine::analysis::{Summary, angle, cross_section};
use ravine::nalgebra::DVector;
use ravine::rand::{RngExt, SeedableRng};
use ravine::{Dataset, GradientDescent, Network, Optimizer, Random, Result, SquaredError, Stop, plot};

use crate::lab::conventions::{PATIENCE, goal, layers, pairs};
use crate::lab::{Lab, Section};

/// Stages of `(updates, ε, α)`. The last goes on for as long as needed.
type Schedule<'a> = &'a [(usize, f64, f64)];

const fn usual(step_size: f64) -> [(usize, f64, f64); 2] {
    [(25, step_size, 0.5), (PATIENCE, step_size, 0.95)]
}

/// A run that can be stopped and looked at.
struct Descent {
    task: Dataset,
    net: Network,
    optimizer: GradientDescent,
}

impl Descent {
    /// Follows a schedule until `stop` holds, or until `updates` have been made. Returns their number, if solved.
    fn new(schedule: Schedule, updates: usize, stop: Stop, seed: u64) -> Result<(Self, Option<f64>)> {
        let (task, mut net) = (pairs(20, seed)?, Network::new(&layers(&[10, 10, 10]), seed)?);
        let (mut optimizer, mut made, mut solved) = (GradientDescent::new(0.1, 0.5)?, 0, false);
        for &(stage, step_size, momentum) in schedule {
            optimizer.set_step_size(step_size)?;
            optimizer.set_momentum(momentum)?;
            let run = net.train(&task, &mut optimizer, stop.or_epochs(stage.min(updates - made)))?;
            (made, solved) = (made + run.epochs(), run.solved());
            if run.epochs() < stage {
                break;
            }
        }
        Ok((Self { task, net, optimizer }, solved.then_some(made as f64)))
    }

    /// The state from which the update of this epoch, counted from 1, is made.
    fn at(schedule: Schedule, epoch: usize, seed: u64) -> Result<Self> {
        Ok(Self::new(schedule, epoch - 1, Stop::never(), seed)?.0)
    }

    fn error(&self) -> Result<f64> {
        self.net.error(&self.task)
    }

    fn downhill(&self) -> Result<DVector<f64>> {
        Ok(-DVector::from(self.net.gradient(&SquaredError, &self.task)?.parameters()))
    }

    /// The next change of the weights: the gradient's push plus the momentum.
    fn step(&self) -> Result<DVector<f64>> {
        let mut next = self.net.clone();
        self.optimizer.clone().step(&mut next, self.task.cases())?;
        Ok(DVector::from(next.parameters()) - DVector::from(self.net.parameters()))
    }

    /// The distance and the error of the lowest point within 5 in a direction.
    fn lowest(&self, direction: &DVector<f64>) -> Result<(f64, f64)> {
        let distances = (0..=100).map(|point| 0.05 * f64::from(point));
        let line = cross_section(&self.net, &SquaredError, &self.task, direction.as_slice(), distances)?;
        Ok(line.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("the line has points"))
    }
}

fn epochs(schedule: Schedule, seed: u64) -> Result<Option<f64>> {
    Ok(Descent::new(schedule, PATIENCE, Stop::error_below(goal(200)), seed)?.1)
}

fn over_runs(lab: &Lab, measure: impl Fn(u64) -> Result<Option<f64>> + Sync) -> Result<Summary> {
    lab.repeat(Lab::RUNS, measure).map(Summary::of)
}

fn time(lab: &Lab, schedule: Schedule) -> Result<Summary> {
    over_runs(lab, |seed| epochs(schedule, seed))
}

/// Measures each run at one epoch of the usual schedule.
fn at_epoch(
    lab: &Lab,
    epoch: usize,
    measure: impl Fn(&Descent, u64) -> Result<f64> + Sync,
) -> Result<Summary> {
    over_runs(lab, |seed| measure(&Descent::at(&usual(0.1), epoch, seed)?, seed).map(Some))
}

/// Five directions, each uniform on the sphere.
fn random_directions(seed: u64) -> [DVector<f64>; 5] {
    let mut random = Random::seed_from_u64(!seed);
    [(); 5].map(|()| DVector::from_fn(220, |_, _| random.sample(rand_distr::StandardNormal)))
}

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "3",
        "The shape of weight space",
        "A net with 220 weights is a point in a space of 220 dimensions, and its error is the height of a landscape \
         there. What does that landscape look like from where the net stands, and why does momentum help? The net \
         learns 20 random pairs of 10-bit patterns, with ε = 0.1, and with α = 0.5 for 25 epochs and 0.95 after that.",
    );
    let plain = time(lab, &usual(0.1))?;
    solving(lab, &plain, &mut section)?;
    directions(lab, &mut section)?;
    too_much_too_soon(lab, &plain, &mut section)?;
    pictures(lab, &mut section)?;
    section.differences.push(
        "The report says that learning diverges at ε = 0.5. Here the first step does overshoot, but the net recovers \
         and then solves the task sooner than at ε = 0.1. It takes ε = 2 to make nearly every run fail.",
    );
    Ok(section)
}

fn solving(lab: &Lab, plain: &Summary, section: &mut Section) -> Result<()> {
    section.median("Epochs to solve", "107", plain, 80.0..130.0);
    let wrong_bits = over_runs(lab, |seed| {
        let Descent { net, task, .. } =
            Descent::new(&usual(0.1), PATIENCE, Stop::error_below(goal(200)), seed)?.0;
        Ok(Some(
            net.predict_dataset(&task)?
                .zip_map(&task.targets(), |y, d| f64::from((y > 0.5) != (d > 0.5)))
                .sum(),
        ))
    })?;
    section.median("Bits of 200 still on the wrong side of 0.5 when solved", "", &wrong_bits, ..);
    section.ratio("Slow-down if α stays at 0.5", "", [&time(lab, &[(PATIENCE, 0.1, 0.5)])?, plain], 3.0..);
    section.median("Error at epoch 57", "over 5", &at_epoch(lab, 57, |now, _| now.error())?, 4.5..7.0);
    Ok(())
}

/// Where the step points, and how far the error falls that way and other ways.
fn directions(lab: &Lab, section: &mut Section) -> Result<()> {
    for (epoch, band) in [(25, 0.0..5.0), (50, 35.0..70.0), (75, 35.0..70.0)] {
        let degrees =
            at_epoch(lab, epoch, |now, _| angle(now.step()?.as_slice(), now.downhill()?.as_slice()))?;
        section.median(
            &format!("Epoch {epoch}: degrees between the step and steepest descent"),
            "",
            &degrees,
            band,
        );
    }
    let fall = |now: &Descent, direction: &DVector<f64>| Ok(now.error()? - now.lowest(direction)?.1);
    section.median(
        "Epoch 25: best fall in error along the step",
        "",
        &at_epoch(lab, 25, |now, _| fall(now, &now.step()?))?,
        1.0..,
    );
    let by_chance = at_epoch(lab, 25, |now, seed| {
        random_directions(seed).iter().try_fold(0.0, |best, u| Ok(fall(now, u)?.max(best)))
    })?;
    section.median("Epoch 25: best fall along five random directions", "", &by_chance, ..0.2);
    let degrees = at_epoch(lab, 25, |now, seed| {
        angle(random_directions(seed)[0].as_slice(), now.downhill()?.as_slice())
    })?;
    section.value(
        "Random directions: least degrees from steepest descent",
        "",
        degrees.values()[0],
        70.0..110.0,
    );
    section.value(
        "Random directions: most degrees from steepest descent",
        "",
        degrees.values()[Lab::RUNS - 1],
        70.0..110.0,
    );
    Ok(())
}

/// High momentum and long steps, early and late.
fn too_much_too_soon(lab: &Lab, plain: &Summary, section: &mut Section) -> Result<()> {
    for (momentum, band) in [(0.9, 60.0..100.0), (0.5, 0.0..25.0)] {
        let rises = over_runs(lab, |seed| {
            let errors = (1..=5).map(|epoch| Descent::at(&[(PATIENCE, 0.1, momentum)], epoch, seed)?.error());
            Ok(Some(100.0 * f64::from(!errors.collect::<Result<Vec<_>>>()?.is_sorted_by(|a, b| a >= b))))
        })?;
        section.value(
            &format!("α = {momentum} from the start: error rises within 4 updates, % of runs"),
            "",
            rises.mean().unwrap_or(0.0),
            band,
        );
    }
    let raised = time(lab, &[(25, 0.1, 0.5), (25, 0.1, 0.95), (PATIENCE, 0.4, 0.95)])?;
    section.ratio("Speed-up if ε is raised to 0.4 after 50 updates", "", [plain, &raised], 1.0..);
    for (step_size, band) in [(0.1, 0.0..0.6), (0.5, 1.1..f64::INFINITY)] {
        let reach = over_runs(lab, |seed| {
            let start = Descent::at(&usual(step_size), 1, seed)?;
            Ok(Some(start.step()?.norm() / start.lowest(&start.downhill()?)?.0))
        })?;
        section.median(
            &format!("ε = {step_size}: first step over the distance to the line's minimum"),
            "",
            &reach,
            band,
        );
    }
    section.median("ε = 0.5: epochs to solve", "diverges", &time(lab, &usual(0.5))?, ..);
    section.failures("ε = 2", "", &time(lab, &usual(2.0))?, 80.0..);
    Ok(())
}

fn pictures(lab: &Lab, section: &mut Section) -> Result<()> {
    let picture = |title: &str, schedule: Schedule, epoch| {
        let now = Descent::at(schedule, epoch, lab.seed)?;
        plot::cross_sections(
            title,
            &now.net,
            &SquaredError,
            &now.task,
            now.step()?.as_slice(),
            lab.seed + epoch as u64,
        )
    };
    let at_epochs = |epochs: &[usize]| -> Result<Vec<_>> {
        epochs.iter().map(|&epoch| picture(&format!("Epoch {epoch}"), &usual(0.1), epoch)).collect()
    };
    section.show(
        "Slices through the error surface: along steepest descent, along the step that is taken, and (dotted) along \
         random directions, each named by its angle to steepest descent. ∗ is where the net stands, and | is where it \
         goes next. In the first epochs it drops into a ravine.",
        at_epochs(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10])?,
    );
    let last = epochs(&usual(0.1), lab.seed)?.map_or(PATIENCE, |epochs| epochs as usize);
    section.show(
        "By epoch 25 the way down is long and gentle, while nearly every other direction rises at once. Later, steepest \
         descent points across the ravine, and only momentum keeps the step running along it.",
        at_epochs(&[25, 50, 75, last])?,
    );
    section.show(
        "Too much too soon. High momentum carries the net past the floor of the ravine. At ε = 0.5 the first \
         step reaches the floor or passes it, and at ε = 2 it ends far up the other side.",
        [
            picture("α = 0.9, epoch 4", &[(PATIENCE, 0.1, 0.9)], 4)?,
            picture("ε = 0.5, epoch 1", &usual(0.5), 1)?,
            picture("ε = 2, epoch 1", &usual(2.0), 1)?,
        ],
    );
    Ok(())
}
