//! One of many runs, while it is not in a lane.
//!
//! A lane makes only ordinary steps. A run's start, its end and anything out of the way happen here, on the net itself,
//! by the code of [`Net::train`]. The bits are the same in both places, so a run can move between them at any step.

use super::epochs::Course;
use super::nets::{NetTraining, Place, train_net};
use super::{Outcome, Run, Stop};
use crate::data::Source;
use crate::net::Net;
use crate::optim::Learner;
use crate::{Real, Result};

/// A [`Trainee`](super::Trainee) of any type.
pub(crate) trait Parts<T> {
    fn parts(&mut self) -> (&mut Net<T>, &mut dyn Source<T>, &mut Learner<T>, Stop);
}

/// A trainee, and what becomes of it and its result.
pub(crate) trait Job<T> {
    fn trainee(&mut self) -> &mut dyn Parts<T>;
    fn end(self: Box<Self>, run: Result<Run>);
}

impl<T, P: Parts<T>, F: FnOnce(P, Result<Run>)> Job<T> for (P, F) {
    fn trainee(&mut self) -> &mut dyn Parts<T> {
        &mut self.0
    }

    fn end(self: Box<Self>, run: Result<Run>) {
        self.1(self.0, run);
    }
}

pub(super) struct Member<'a, T> {
    job: Box<dyn Job<T> + 'a>,
    pub course: Course,
    pub place: Place,
    /// Whether it is to make the rest of its run alone.
    pub stays_alone: bool,
    /// How often it has been ready for a lane.
    turns: u8,
}

impl<'a, T: Real> Member<'a, T> {
    /// Returns it if it is ready for a lane. Otherwise its run has ended.
    pub(super) fn start(mut job: Box<dyn Job<T> + 'a>) -> Option<Self> {
        let (net, source, optimizer, stop) = job.trainee().parts();
        // A limit on the time would count that of the neighbours.
        let suits_lanes = stop.time.is_none() && stop.criterion.is_none() && net.topology().suits_lanes();
        if !suits_lanes || stop.check().and_then(|()| optimizer.start_run(&net.model)).is_err() {
            let run = train_net(net, source, optimizer, stop, None);
            job.end(run);
            return None;
        }
        Self { job, course: Course::new(stop), place: Place::default(), stays_alone: false, turns: 0 }.go_on()
    }

    pub(super) fn parts(&mut self) -> (&mut Net<T>, &mut dyn Source<T>, &mut Learner<T>, Stop) {
        self.job.trainee().parts()
    }

    /// Trains it alone, until it is ready for a lane at the start of an epoch, or its run has ended.
    pub(super) fn go_on(mut self) -> Option<Self> {
        // One whose every epoch needs a closer look would spend its time on moving.
        self.turns += 1;
        self.stays_alone |= self.turns > 5;
        let mut epochs = if self.stays_alone { usize::MAX } else { self.place.next.is_some().into() };
        loop {
            let (net, source, optimizer, stop) = self.job.trainee().parts();
            let mut training = NetTraining::new(net, source, optimizer, stop, self.place);
            let outcome = self.course.go_on(net, &mut training, &mut (), epochs);
            (self.place, epochs) = (training.place, 1);
            if let Some(outcome) = outcome.transpose() {
                self.end(outcome);
                return None;
            }
            // A run that meets its goal at once is not worth a lane.
            let has_shown = stop.error.is_none() || self.course.epochs * self.place.blocks >= 6;
            if has_shown && optimizer.suits_lanes() && net.model.safe_error().is_some() {
                let Err(error) = self.begin() else { return Some(self) };
                self.end(Err(error));
                return None;
            }
        }
    }

    /// Has the source prepare the next epoch.
    pub(super) fn begin(&mut self) -> Result<()> {
        crate::kernel::Interrupt::check()?;
        let (net, source, optimizer, stop) = self.job.trainee().parts();
        let mut training = NetTraining::new(net, source, optimizer, stop, self.place);
        self.place = Place { next: Some(training.begin(net)?), blocks: training.place.blocks };
        Ok(())
    }

    pub(super) fn end(self, outcome: Result<Outcome>) {
        let Self { mut job, course, place, .. } = self;
        let (net, source, optimizer, stop) = job.trainee().parts();
        let mut training = NetTraining::new(net, source, optimizer, stop, place);
        let run = outcome.and_then(|outcome| course.finish(outcome, net, &mut training, &mut ()));
        let run = training.conclude(net, run, &mut ());
        job.end(run);
    }
}
