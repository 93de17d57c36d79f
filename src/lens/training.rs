//! Lens's cases, error, algorithms and test.

use super::batches::Batches;
use super::{Algorithm, GroupType, Lens, LensExamples, NetType, Settings};
use crate::analysis::Responses;
use crate::data::{Dataset, Source};
use crate::error::{Allowed, Error, Result};
use crate::loss::{Divergence, Loss, Losses, Radius, SquaredError};
use crate::optim::{Averaging, DecayInVelocity, Learner};
use crate::pass::BackPropagation;
use crate::train::Observer;
use crate::{DeltaBarDelta, GradientDescent, Net, Real, Run, Stop};

impl Lens {
    /// `loadExamples`: the cases, with the net's ticks and time limit. Their frequencies are weights only with
    /// [`pseudo_example_freq`](Settings::pseudo_example_freq).
    ///
    /// # Errors
    /// As for [`LensExamples::cases`], or for `sequences` if the net [runs in time](Self::runs_in_time).
    pub fn cases<T: Real>(&self, examples: &LensExamples) -> Result<Dataset<T>> {
        let [inputs, outputs] = [GroupType::Input, GroupType::Output]
            .map(|wanted| self.those(wanted).map(|group| (&group.name[..], group.size)).collect::<Vec<_>>());
        let mut cases = match self.runs_in_time() {
            true => {
                examples.sequences_within(&inputs, &outputs, (self.settings.ticks, self.time_limit()?))?
            }
            false if examples.need_time() => {
                return Err(Error::unsupported(
                    "running examples with several events or with grace",
                    "more than one interval",
                ));
            }
            false => examples.cases(&inputs, &outputs)?,
        };
        if cases.timeline.is_some() && !self.has_criterion()? {
            cases = cases.with_least_ticks(usize::MAX)?;
        }
        cases.frequencies.clone_from(&cases.weights);
        cases.weights.take_if(|_| !self.settings.pseudo_example_freq);
        Ok(cases.with_ranges())
    }

    /// Refuses cases that were made before a setting that they depend on was changed.
    fn check_cases<T: Real>(&self, cases: &Dataset<T>) -> Result<()> {
        if cases.frequencies.is_some() && cases.weights.is_some() != self.settings.pseudo_example_freq {
            return Err(Error::unsupported("changing pseudo_example_freq", "cases that are made anew"));
        }
        Ok(())
    }

    fn check_net<T: Real>(&self, net: &Net<T>) -> Result<()> {
        let fits = (net.model.clock().time_step * self.settings.ticks as f64 - 1.0).abs() < 1e-9
            || !self.is_continuous();
        fits.then_some(())
            .ok_or_else(|| Error::unsupported("a continuous net", "a time step of 1 over the setting ticks"))
    }

    /// Whether the outputs can end an event, or a run.
    fn has_criterion(&self) -> Result<bool> {
        let mut outputs = self.those(GroupType::Output);
        let has_any = outputs.clone().any(|group| group.is(GroupType::StandardCrit));
        match outputs.find(|group| !group.is(GroupType::StandardCrit)) {
            Some(group) if has_any && !self.is_continuous() => {
                group.refuse("needs StandardCrit too, or else no output may have it")
            }
            _ => Ok(has_any || self.is_continuous()),
        }
    }

    /// The error that Lens reports.
    ///
    /// # Errors
    /// If a radius is negative, or an output group's types do not go together.
    pub fn loss<T: Real>(&self) -> Result<impl Loss<T> + use<T>> {
        self.loss_over(self.settings.ticks)
    }

    fn loss_over<T: Real>(&self, ticks: usize) -> Result<Losses<T>> {
        let (Settings { target_radius, zero_error_radius, .. }, share) =
            (self.settings.clone(), 1.0 / ticks as f64);
        self.those(GroupType::Output).try_fold(Losses::default(), |losses, group| {
            match (group.has_squared_error()?, (target_radius, zero_error_radius)) {
                (true, (0.0, 0.0)) => losses.with(&group.name, SquaredError, 2.0 * share),
                (false, (0.0, 0.0)) => losses.with(&group.name, Divergence, share),
                (true, (target, zero)) => {
                    losses.with(&group.name, Radius::new(SquaredError, target, zero)?, 2.0 * share)
                }
                (false, (target, zero)) => losses.with(
                    &group.name,
                    Radius::new(Divergence, target, zero)?.counting_near_targets(),
                    share,
                ),
            }
        })
    }

    /// The algorithm with its settings and its error.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn optimizer<T: Real>(&self) -> Result<Learner<T>> {
        let Settings { algorithm, learning_rate, weight_decay, train_group_crit, .. } = self.settings;
        let mut optimizer = match algorithm {
            Algorithm::DeltaBarDelta => DeltaBarDelta::new(learning_rate, 0.0)?.into_any(),
            _ if weight_decay == 0.0 => GradientDescent::new(learning_rate, 0.0)?.into_any(),
            _ => {
                Learner::from_rules(BackPropagation(SquaredError), DecayInVelocity, learning_rate)?.into_any()
            }
        };
        optimizer.set_momentum(if algorithm == Algorithm::Steepest {
            0.0
        } else {
            self.settings.momentum
        })?;
        // Only a continuous net's gradient is divided by the ticks, although every net's error is.
        let loss = self.loss_over(if self.is_continuous() { self.settings.ticks } else { 1 })?;
        optimizer = optimizer.with_loss(loss).with_decay(weight_decay)?.with_averaging(Averaging::None);
        if algorithm == Algorithm::DougsMomentum {
            optimizer = optimizer.with_clipping(1.0)?;
        }
        if self.settings.net_type == NetType::Standard && !self.contexts.is_empty() {
            optimizer = optimizer.with_ticks_back(self.settings.backprop_ticks)?;
        }
        if self.has_criterion()? {
            optimizer = optimizer.with_criterion(train_group_crit)?;
        }
        Ok(optimizer)
    }

    /// Readies a run of so many updates, for a [`Trainee`](crate::Trainee). An epoch of its source is
    /// one batch. The optimizer takes on the settings as they now are, and keeps what it has learned.
    ///
    /// # Errors
    /// If a setting is out of range, or the optimizer is not from [`optimizer`](Self::optimizer).
    pub fn prepare<'a, T: Real>(
        &self,
        cases: &'a Dataset<T>,
        optimizer: &mut Learner<T>,
        updates: usize,
    ) -> Result<(impl Source<T> + use<'a, T>, Stop)> {
        self.check_cases(cases)?;
        let Settings { criterion, train_group_crit, ticks, .. } = self.settings;
        let goal = Allowed::NotNegative.check("criterion", criterion)?
            * if self.is_continuous() { 1.0 } else { ticks as f64 };
        let stop = Stop {
            error: (goal > 0.0).then_some(goal),
            criterion: (train_group_crit > 0.0 && self.has_criterion()?).then_some(train_group_crit),
            ..Stop::epochs(updates)
        };
        optimizer.go_on_as(self.optimizer()?)?;
        let epoch = optimizer.epochs();
        Ok((Batches::new(cases, &self.settings, (optimizer.bookmark(), epoch))?, stop))
    }

    /// `train`: makes so many updates, or ends with that of a batch which meets a criterion.
    ///
    /// # Errors
    /// As for [`prepare`](Self::prepare) and [`Net::train`].
    pub fn train<T: Real>(
        &self,
        net: &mut Net<T>,
        cases: &Dataset<T>,
        optimizer: &mut Learner<T>,
        updates: usize,
    ) -> Result<Run> {
        self.train_with(net, cases, optimizer, updates, &mut ())
    }

    /// [`train`](Self::train) with an [`Observer`], which fails in the same ways.
    pub fn train_with<T: Real>(
        &self,
        net: &mut Net<T>,
        cases: &Dataset<T>,
        optimizer: &mut Learner<T>,
        updates: usize,
        observer: &mut dyn Observer<Net<T>>,
    ) -> Result<Run> {
        self.check_net(net)?;
        let (mut batches, stop) = self.prepare(cases, optimizer, updates)?;
        let mut run = net.train_with(&mut batches, optimizer, stop, observer)?;
        if run.solved() && run.epochs < updates {
            run.epochs += net.train(batches, optimizer, Stop::epochs(1))?.epochs;
        }
        Ok(run)
    }

    /// `test`: the error, the accuracy and each case's time, by [`test_group_crit`](Settings::test_group_crit).
    ///
    /// # Errors
    /// If the cases do not fit the net.
    pub fn test<T: Real>(&self, net: &Net<T>, cases: &Dataset<T>) -> Result<Responses<T>> {
        self.check_net(net).and(self.check_cases(cases))?;
        Responses::of(net, &self.loss()?, cases, self.settings.test_group_crit)
    }
}
