//! One net of an ensemble, as it trains.

use std::f64::consts::PI;
use std::ops::Range;
use std::time::Duration;

use nalgebra::DVectorView;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::basis::Basis;
use super::folds::Fold;
use super::recipe::Recipe;
use super::tally::Tally;
use super::team::Task;
use crate::activation::{Linear, Relu, Softmax};
use crate::data::{Dataset, Records};
use crate::error::Result;
use crate::loss::CrossEntropy;
use crate::net::Network;
use crate::optim::Adam;
use crate::random::{Purpose, Random, stream};
use crate::time::now;
use crate::topology::{Blueprint, Connection, Init, Layer};
use crate::train::Optimizer;

/// The updates between two steps of pruning.
const PRUNE_EVERY: usize = 8;
/// The share of the training over which the step size rises.
const WARM_UP: f64 = 0.03;

pub(super) struct Member<'a> {
    task: &'a Task<'a>,
    recipe: &'a Recipe,
    pub fold: &'a Fold,
    pub basis: Basis,
    pub net: Network<f32>,
    optimizer: Adam<f32>,
    random: Random,
    /// The training rows in this epoch's order, and how many of them have been used.
    order: Vec<u32>,
    used: usize,
    /// The block of cases that each update writes anew. The whole table in this basis would be many times its size.
    block: Dataset<f32>,
    row: Vec<f32>,
    updates: usize,
    /// The total inputs of its outputs for the rows that it holds out, up to a constant in each row.
    pub answers: Vec<f32>,
}

#[inline]
pub(super) fn output_layer(classes: Option<usize>) -> Layer {
    let layer = Layer::output("output", classes.unwrap_or(1));
    if classes.is_some() { layer.activation(Softmax) } else { layer.activation(Linear) }
}

impl<'a> Member<'a> {
    #[inline]
    pub(super) fn new(
        task: &'a Task,
        recipe: &'a Recipe,
        fold: &'a Fold,
        tally: &Tally,
        number: usize,
    ) -> Result<Self> {
        let (basis, targets) = (Basis::new(recipe, &task.parts, tally, task.pieces), task.targets);
        let (mut random, rows) = (stream(task.seed, Purpose::Trials, number as u64), fold.training.len());
        let hidden = |(at, &units): (usize, &usize)| {
            Layer::hidden(&format!("hidden {at}"), units).activation(Relu).dropout(recipe.dropout)
        };
        let hidden = task.hidden.unwrap_or(&recipe.hidden).iter().enumerate().map(hidden);
        let layers = [Layer::input("input", basis.width)]
            .into_iter()
            .chain(hidden)
            .chain([output_layer(targets.classes)]);
        let (mut blueprint, is_deep) = (Blueprint::chain(layers), task.hidden != Some(&[]));
        if recipe.has_skip && is_deep {
            blueprint = blueprint.connection(Connection::new("input", "output").init(Init::Uniform(0.0)));
        }
        let mut net = Network::new(&blueprint, random.random())?;
        net.set_biases("output", &task.constant)?;
        let mut optimizer =
            Adam::new(recipe.step_size)?.with_betas(0.9, 0.99)?.with_decay(recipe.decay(rows))?;
        if is_deep {
            optimizer = optimizer.with_step_factor("input", "hidden 0", recipe.first_steps)?;
        }
        if targets.classes.is_some() {
            optimizer = optimizer.with_loss(CrossEntropy);
        }
        let size = recipe.block_size(rows);
        let mut block = Dataset::from_records(
            Records::filled(size, basis.width, 1.0),
            Records::filled(size, targets.outputs(), 0.0),
        )?;
        block.weights = targets.weights.as_ref().map(|_| vec![1.0; size]);
        let (order, row) = (fold.training.iter().map(|&row| row as u32).collect(), vec![0.0; basis.room()]);
        Ok(Self {
            task,
            recipe,
            fold,
            basis,
            net,
            optimizer,
            random,
            order,
            used: rows,
            block,
            row,
            updates: 0,
            answers: vec![],
        })
    }

    /// Trains through one of so many rounds, or until a deadline, and then answers the rows that it holds out.
    #[inline]
    pub(super) fn train(&mut self, round: usize, rounds: usize, deadline: Option<Duration>) -> Result<()> {
        let updates = self.recipe.updates(self.order.len(), self.task.parts.len()).div_ceil(rounds);
        for update in (0..updates).take_while(|&update| update == 0 || deadline.is_none_or(|end| now() < end))
        {
            let done = (round as f64 + (update as f64 + 0.5) / updates as f64) / rounds as f64;
            let step_size =
                self.recipe.step_size * (done / WARM_UP).min(1.0) * (0.5 + 0.5 * (PI * done).cos());
            self.next_block();
            self.optimizer.set_step_size(step_size.max(1e-9))?;
            self.optimizer.step(&mut self.net, self.block.cases())?;
            self.updates += 1;
            if self.updates.is_multiple_of(PRUNE_EVERY) {
                self.prune((self.recipe.pruning * step_size * PRUNE_EVERY as f64) as f32);
            }
        }
        self.answer()
    }

    #[inline]
    fn next_block(&mut self) {
        let Task { coded, targets, .. } = self.task;
        for case in 0..self.block.len() {
            if self.used == self.order.len() {
                self.order.shuffle(&mut self.random);
                self.used = 0;
            }
            let row = self.order[self.used] as usize;
            self.used += 1;
            self.basis.write(coded.row(row), &mut self.row);
            self.block.inputs.row_mut(case).copy_from_slice(&self.row[..self.basis.width]);
            self.block
                .targets
                .row_mut(case)
                .iter_mut()
                .enumerate()
                .for_each(|(at, value)| *value = targets.output(row, at));
            self.block.weights.iter_mut().for_each(|weights| weights[case] = targets.weight(row));
        }
    }

    /// Shrinks the weights from each part by about the same amount, as the group lasso does (Yuan and Lin, 2006). An
    /// idle column's then go to 0, which steps of Adam's fixed size would never let them.
    #[inline]
    fn prune(&mut self, amount: f32) {
        let (maps, variances) = (&self.basis.maps, &self.basis.variances);
        self.net.model.edit_parameters(|topology, parameters, _| {
            let link = &topology.links[0];
            let range = |inputs: &Range<usize>| link.at(inputs.start, 0)..link.at(inputs.end, 0);
            let square = |input: usize| {
                let weights = &parameters[range(&(input..input + 1))];
                DVectorView::from_slice(weights, weights.len()).norm_squared() * variances[input].sqrt()
            };
            let size = |inputs: &Range<usize>| {
                (inputs.clone().map(square).sum::<f32>() / inputs.len() as f32).sqrt()
            };
            let sizes: Vec<f32> = maps.iter().map(|map| size(&map.to)).collect();
            let usual =
                (sizes.iter().map(|size| size * size).sum::<f32>() / sizes.len() as f32).sqrt().max(1e-20);
            for (map, size) in maps.iter().zip(sizes) {
                // Not all the way to 0, where numbers are slow.
                let factor = if size < 1e-6 * usual { 1.0 } else { (-amount / (size / usual + 0.05)).exp() };
                parameters[range(&map.to)].iter_mut().for_each(|weight| *weight *= factor);
            }
        });
    }

    #[inline]
    fn answer(&mut self) -> Result<()> {
        let (width, outputs) = (self.basis.width, self.task.targets.outputs());
        let mut inputs = vec![0.0; 127 * width + self.basis.room()];
        self.answers.resize(self.fold.held.len() * outputs, 0.0);
        for (rows, answers) in self.fold.held.chunks(128).zip(self.answers.chunks_mut(128 * outputs)) {
            rows.iter()
                .enumerate()
                .for_each(|(at, &row)| self.basis.write(self.task.coded.row(row), &mut inputs[at * width..]));
            self.net.predict_rows(&inputs[..rows.len() * width], answers)?;
        }
        if self.task.targets.classes.is_some() {
            self.answers.iter_mut().for_each(|probability| *probability = probability.max(1e-35).ln());
        }
        Ok(())
    }
}
