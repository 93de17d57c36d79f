//! Iterative nets that learn how sharply to respond at each tick.

use ravine::analysis::Summary;
use ravine::nets::Role;
use ravine::plot::{self, Chart};
use ravine::training::Averaging;
use ravine::{
    Blueprint, Connection, Dataset, GradientDescent, IterativeNet, Layer, Result, Stop, Trainee, Wiring,
    tasks,
};

use crate::lab::conventions::{INIT, goal, pairs};
use crate::lab::{Lab, Section};

/// An iterative net with its task and its way of learning.
#[derive(Clone)]
struct Setup {
    sizes: Vec<usize>,
    symmetric: bool,
    task: fn(u64) -> Result<Dataset>,
    /// The target values in an epoch.
    targets: usize,
    gains: Vec<f64>,
    optimizer: GradientDescent,
    runs: usize,
}

impl Setup {
    /// A chain of layers. Within each layer but the input, every unit also feeds all the others.
    fn blueprint(&self) -> Blueprint {
        let last = self.sizes.len() - 1;
        let role = |depth| {
            if depth == 0 {
                Layer::input
            } else if depth < last {
                Layer::hidden
            } else {
                Layer::output
            }
        };
        let layers: Vec<Layer> =
            (0..=last).map(|depth| role(depth)(&format!("layer{depth}"), self.sizes[depth])).collect();
        let mut blueprint = Blueprint::new(layers.clone()).init(INIT);
        for (below, layer) in layers.iter().zip(&layers[1..]) {
            let tie =
                |connection: Connection, tied: bool| if tied { connection.symmetric() } else { connection };
            let (up, within) =
                (Connection::new(below.name(), layer.name()), Connection::new(layer.name(), layer.name()));
            blueprint = blueprint.connection(tie(up, self.symmetric && below.role() != Role::Input));
            if layer.size() > 1 {
                blueprint = blueprint.connection(tie(within.wiring(Wiring::Others), self.symmetric));
            }
        }
        blueprint
    }

    /// The epochs that the runs need, and the median of each tick's final gain.
    fn learn(&self, lab: &Lab, gain_step: f64) -> Result<(Summary, Vec<f64>)> {
        let (blueprint, stop) = (self.blueprint(), Stop::error_below(goal(self.targets)).or_epochs(10_000));
        let trainee = |seed| {
            let mut net = IterativeNet::new(&blueprint, self.gains.len(), seed)?;
            net.set_gains(&self.gains)?;
            Ok(Trainee::new(net, (self.task)(seed)?, self.optimizer.clone().with_gain_step(gain_step)?, stop))
        };
        let runs =
            lab.train(self.runs, trainee, |done, run| (run.epochs_to_solve(), done.net.gains().to_vec()))?;
        let gains =
            (0..self.gains.len()).map(|tick| Summary::of(runs.iter().map(|run| run.1[tick])).median());
        Ok((Summary::of(runs.iter().map(|run| run.0)), gains.collect()))
    }

    fn epochs(&self, lab: &Lab, gain_step: f64) -> Result<Summary> {
        Ok(self.learn(lab, gain_step)?.0)
    }
}

fn least(gains: &[f64]) -> f64 {
    gains.iter().copied().fold(f64::INFINITY, f64::min)
}

fn greatest(gains: &[f64]) -> f64 {
    gains.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

pub fn run(lab: &Lab) -> Result<Section> {
    let mut section = Section::new(
        "7",
        "Gain in iterative nets",
        "An iterative net settles over several ticks, using the same weights at each. Let one number per tick, the gain, \
         scale every unit's total input, and learn it like a weight. Does the net learn faster? And does it discover \
         something like annealing: undecided at first, and firm at the end?",
    );
    let encoder = Setup {
        sizes: vec![4, 1, 4],
        symmetric: false,
        task: |_| tasks::encoder(4),
        targets: 16,
        gains: vec![1.0; 5],
        optimizer: GradientDescent::new(0.1, 0.9)?,
        runs: Lab::RUNS,
    };
    let learned = one_hidden_unit(lab, &encoder, &mut section)?;
    random_pairs(lab, &encoder, &mut section)?;
    depth_and_delay(lab, &encoder, &mut section)?;
    fixed_schedules(lab, &encoder, learned, &mut section)?;
    section.differences.extend([
        "No one scaling of the gradient fits both nets. The report averages a weight's gradient over the ticks, which \
         fits 4-1-4 but makes 10-10-10 about eight times slower than it reports. Summing over the ticks fits 10-10-10.",
        "Symmetric nets gain from the gain, as reported, but here they are not slower than asymmetric ones.",
        "The report found no hand-made schedule as good as the learned one. Here all three rising ones beat learning it, \
         and a constant gain of 3 beats them all. So much of the benefit is simply a larger effective step.",
        "The report found the linear schedule the worst of the three. Here it is the best. And a reversed schedule slows \
         learning, but seldom stops it.",
    ]);
    Ok(section)
}

/// The 4-1-4 encoder. Returns its learned schedule.
fn one_hidden_unit(lab: &Lab, encoder: &Setup, section: &mut Section) -> Result<Vec<f64>> {
    let (fixed, (quick, gains)) = (encoder.epochs(lab, 0.0)?, encoder.learn(lab, 0.06)?);
    section.median("4-1-4, fixed gain: epochs", "2269", &fixed, 1950.0..3100.0);
    section.median("4-1-4, learned gain (ε_G = 0.06): epochs", "566", &quick, 540.0..950.0);
    section.ratio("4-1-4: speed-up from the gain", "4.0", [&fixed, &quick], 2.4..);

    let steps = || (0..=30).map(|step| 0.002 * f64::from(step));
    let sweep = steps().map(|step| Ok(Setup { runs: 20, ..encoder.clone() }.epochs(lab, step)?.median()));
    let sweep = sweep.collect::<Result<Vec<_>>>()?;
    let falls = [sweep[0] / sweep[1], sweep[1] / sweep[10], sweep[10] / sweep[30]];
    section.value(
        "4-1-4: least speed-up from one ε_G to the next of 0, 0.002, 0.02, 0.06",
        "",
        least(&falls),
        1.0..,
    );
    let rises = [gains[2] - gains[0], gains[3] - gains[2], gains[4] - gains[3]];
    section.value("4-1-4: least rise in the learned gain over ticks 1, 3, 4, 5", "", least(&rises), 0.0..);
    section.value("4-1-4: learned gain at the first tick", "", gains[0], ..1.2);
    section.value("4-1-4: learned gain at the last tick", "", gains[4], 2.5..);

    let symmetric = Setup { symmetric: true, ..encoder.clone() };
    section.ratio(
        "4-1-4, symmetric: speed-up from the gain",
        "",
        [&symmetric.epochs(lab, 0.0)?, &symmetric.epochs(lab, 0.06)?],
        1.5..,
    );
    section.show(
        "Even a small gain step speeds up the encoder. The gain that it learns stays low while the units are still \
         making up their minds, and jumps for the last two ticks.",
        [
            Chart::new("4-1-4: learning time", "gain step ε_G", "median epochs").line("20 runs each", steps().zip(sweep)).figure()?,
            plot::gain_schedules("4-1-4: learned gain", [("median", &gains[..])])?,
        ],
    );
    Ok(gains)
}

fn random_pairs(lab: &Lab, encoder: &Setup, section: &mut Section) -> Result<()> {
    let optimizer = GradientDescent::new(0.05, 0.8)?;
    let (task, gains) = (|seed| pairs(15, seed), vec![1.0; 11]);
    let averaged = Setup {
        sizes: vec![10; 3],
        task,
        targets: 150,
        gains,
        optimizer: optimizer.clone(),
        runs: 40,
        ..*encoder
    };
    let (quick, gains) = averaged.learn(lab, 0.002)?;
    section.median("10-10-10, fixed gain: epochs", "263", &averaged.epochs(lab, 0.0)?, 1700.0..3100.0);
    section.median("10-10-10, learned gain (ε_G = 0.002): epochs", "184", &quick, 650.0..1100.0);
    section.value("10-10-10: least learned gain of the last two ticks", "", least(&gains[9..]), 1.7..);
    section.value("10-10-10: greatest learned gain before them", "", greatest(&gains[..9]), ..1.5);

    let summed =
        Setup { optimizer: optimizer.with_averaging(Averaging::None), runs: Lab::RUNS, ..averaged.clone() };
    let (fixed, quick) = (summed.epochs(lab, 0.0)?, summed.epochs(lab, 0.002)?);
    section.median("10-10-10 summed over ticks, fixed gain: epochs", "263", &fixed, 170.0..290.0);
    section.median("10-10-10 summed over ticks, learned gain: epochs", "184", &quick, 125.0..200.0);
    section.ratio("10-10-10 summed over ticks: speed-up from the gain", "1.43", [&fixed, &quick], 1.0..);

    let symmetric = Setup { symmetric: true, ..averaged };
    section.median("10-10-10 symmetric, fixed gain: epochs", "", &symmetric.epochs(lab, 0.0)?, 800.0..1550.0);
    section.median(
        "10-10-10 symmetric, learned gain: epochs",
        "",
        &symmetric.epochs(lab, 0.002)?,
        530.0..1100.0,
    );
    section.show(
        "The same shape on 15 random pairs, with 11 ticks to settle in.",
        [plot::gain_schedules("10-10-10: learned gain", [("median", &gains[..])])?],
    );
    Ok(())
}

fn depth_and_delay(lab: &Lab, encoder: &Setup, section: &mut Section) -> Result<()> {
    let mut schedules = Vec::new();
    for groups in 1..=4 {
        let deep = Setup { sizes: vec![4; groups + 2], gains: vec![1.0; 10], runs: 30, ..encoder.clone() };
        let gains = deep.learn(lab, 0.01)?.1;
        let (early, late) = gains.split_at(10 - (groups + 1));
        section.value(
            &format!("4-{groups}×4-4: least gain of the last {} ticks", groups + 1),
            "",
            least(late),
            1.27..,
        );
        section.value(&format!("4-{groups}×4-4: greatest gain before them"), "", greatest(early), ..1.27);
        schedules.push(gains);
    }
    let task = |_| tasks::variable_delay(10);
    let delay =
        Setup { sizes: vec![10, 5, 1], task, targets: 55, gains: vec![1.0; 11], runs: 40, ..encoder.clone() };
    let gains = delay.learn(lab, 0.01)?.1;
    section.value("Variable delay: greatest gain of ticks 2 to 6", "", greatest(&gains[1..6]), 1.5..);
    section.value(
        "Variable delay: that peak less the greatest other gain",
        "",
        greatest(&gains[1..6]) - greatest(&gains[6..]).max(gains[0]),
        0.0..,
    );
    section.value("Variable delay: greatest gain of the last two ticks", "", greatest(&gains[9..]), ..1.0);
    let names = ["1 group", "2 groups", "3 groups", "4 groups"];
    section.show(
        "The late jump covers just the ticks that a signal needs to cross the hidden groups. And \
         when the answer is due at a different tick in each case, the gain peaks early and there is no jump at all.",
        [
            plot::gain_schedules("Encoders with more hidden groups", names.into_iter().zip(schedules.iter().map(Vec::as_slice)))?,
            plot::gain_schedules("Variable delay", [("median", &gains[..])])?,
        ],
    );
    Ok(())
}

fn fixed_schedules(lab: &Lab, encoder: &Setup, learned: Vec<f64>, section: &mut Section) -> Result<()> {
    let time = |gains: Vec<f64>| Setup { gains, runs: 60, ..encoder.clone() }.epochs(lab, 0.0);
    let shares = [0.0, 0.25, 0.5, 0.75, 1.0];
    let shapes = [
        ("Linear", shares.map(|u| 1.0 + 2.0 * u)),
        ("Quadratic", shares.map(|u| 1.0 + 2.0 * u * u)),
        ("Exponential", shares.map(|u| 3.0_f64.powf(u))),
    ];
    for (name, gains) in shapes {
        let (rising, reversed) = (time(gains.into())?, time(gains.into_iter().rev().collect())?);
        section.median(
            &format!("4-1-4, fixed schedule. {name}, from 1 to 3: epochs"),
            "",
            &rising,
            300.0..750.0,
        );
        section.ratio(
            &format!("4-1-4, fixed schedule. {name}: slow-down if reversed"),
            "",
            [&reversed, &rising],
            2.0..,
        );
    }
    for (name, gains) in
        [("The learned one, frozen", learned), ("Constant 2", vec![2.0; 5]), ("Constant 3", vec![3.0; 5])]
    {
        section.median(&format!("4-1-4, fixed schedule. {name}: epochs"), "", &time(gains)?, ..);
    }
    Ok(())
}
