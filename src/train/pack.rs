//! Runs that make their steps together, one to a lane.

use super::member::Member;
use crate::model::Model;
use crate::optim::{Calls, LaneOptimizer, OptimizerState};
use crate::pass::{LaneCases, LaneSums, Shape};
use crate::{Real, Result};

/// What the members of a pack have in common.
pub(super) struct Pattern<T> {
    pub model: Model<T>,
    pub optimizer: OptimizerState<T>,
    pub epoch: EpochShape,
}

#[derive(PartialEq)]
pub(super) struct EpochShape {
    pub blocks: usize,
    /// Those of the first block.
    pub chunks: Vec<Shape>,
    /// Whether every step has the same cases.
    pub is_constant: bool,
}

struct Seat<'a, T> {
    member: Member<'a, T>,
    /// An epoch whose error is outside these bounds needs a closer look.
    ordinary: (f64, f64),
    /// The epochs of its run that its optimizer has been told of.
    counted: usize,
    /// Of this epoch's blocks so far.
    error: f64,
}

impl<T: Real> Seat<'_, T> {
    fn count_epochs(&mut self) {
        let epochs = self.member.course.epochs;
        self.member.parts().2.count_epochs(epochs - std::mem::replace(&mut self.counted, epochs));
    }
}

pub(super) struct Pack<'a, T> {
    model: Model<T>,
    optimizer: LaneOptimizer<T>,
    cases: LaneCases<T>,
    sums: LaneSums<T>,
    seats: Vec<Option<Seat<'a, T>>>,
}

impl<'a, T: Real> Pack<'a, T> {
    pub(super) fn new(pattern: &Pattern<T>) -> Result<Self> {
        let model = pattern.model.side_by_side()?;
        let (optimizer, sums) = (LaneOptimizer::new(&model, &pattern.optimizer), LaneSums::new(&model, true));
        let seats = (0..model.topology().lanes()).map(|_| None).collect();
        Ok(Self { model, optimizer, cases: LaneCases::new(), sums, seats })
    }

    pub(super) fn len(&self) -> usize {
        self.seats.iter().flatten().count()
    }

    pub(super) fn shares_rule(&mut self) -> bool {
        self.optimizer.survey().calls != Calls::ForEachLane
    }

    /// There must be a free lane.
    pub(super) fn seat(&mut self, mut member: Member<'a, T>, pattern: &Pattern<T>) {
        let lane = self.seats.iter().position(Option::is_none).expect("a free lane");
        let (net, source, optimizer, stop) = member.parts();
        self.optimizer.put(lane, &mut self.model, &net.model, optimizer);
        if pattern.epoch.is_constant {
            self.cases.put(lane, &net.model, optimizer.backward_rule(), &source.block(0));
        }
        let ordinary = (stop.error.unwrap_or(f64::MIN), net.model.safe_error().unwrap_or(f64::MIN));
        self.seats[lane] = Some(Seat { counted: member.course.epochs, member, ordinary, error: 0.0 });
    }

    /// Gives a net back what it has learned. `next` is the block of this epoch that it is to go on with, if it has begun.
    #[inline(never)]
    fn unseat(&mut self, lane: usize, next: Option<usize>) -> Member<'a, T> {
        let mut seat = self.seats[lane].take().expect("the lane is taken");
        seat.count_epochs();
        let Seat { mut member, error, .. } = seat;
        member.place.next = next.map(|block| (block, error)).or(member.place.next);
        let (net, _, optimizer, _) = member.parts();
        self.optimizer.take(lane, &self.model, &mut net.model, optimizer);
        member
    }

    /// Between epochs, has everyone leave.
    pub(super) fn disband(&mut self, left: &mut Vec<Member<'a, T>>) {
        for lane in 0..self.seats.len() {
            if self.seats[lane].is_some() {
                left.push(self.unseat(lane, None));
            }
        }
    }

    /// Trains until the end of an epoch in which someone has left.
    pub(super) fn train(&mut self, pattern: &Pattern<T>, left: &mut Vec<Member<'a, T>>) {
        let (&EpochShape { blocks, is_constant, .. }, mut has_lost) = (&pattern.epoch, false);
        while left.is_empty() && !has_lost {
            for block in 0..blocks {
                if !is_constant {
                    has_lost |= self.fetch_cases(block, blocks, left);
                }
                if self.cases.is_empty() {
                    return;
                }
                let learns_gains = self.optimizer.survey().learns_gains;
                self.sums.sum_over(&self.model, pattern.optimizer.backward_rule(), &self.cases, learns_gains);
                for lane in 0..self.seats.len() {
                    let (Some(seat), error) = (&mut self.seats[lane], self.sums.errors[lane]) else {
                        continue;
                    };
                    // One that has met its goal is not to be updated.
                    if error.is_finite() && (blocks > 1 || error >= seat.ordinary.0) {
                        seat.error += error;
                    } else {
                        left.push(self.unseat(lane, Some(block)));
                    }
                }
                self.optimizer.update(&mut self.model, &mut self.sums);
            }
            for lane in 0..self.seats.len() {
                let Some(Seat { member, ordinary, error, .. }) = &mut self.seats[lane] else { continue };
                let course = &mut member.course;
                if (ordinary.0..=ordinary.1).contains(error) && course.stop.epochs != Some(course.epochs + 1)
                {
                    course.record(std::mem::take(error));
                    (course.epochs, member.place.next) = (course.epochs + 1, None);
                } else {
                    left.push(self.unseat(lane, Some(blocks)));
                }
            }
        }
    }

    /// Copies each member's next block to its lane. Returns whether a source has failed, which ends that run.
    fn fetch_cases(&mut self, block: usize, blocks: usize, left: &mut Vec<Member<'a, T>>) -> bool {
        let mut has_failed = false;
        self.cases.clear();
        for lane in 0..self.seats.len() {
            let Some(seat) = &mut self.seats[lane] else { continue };
            if seat.member.place.next.is_none() {
                seat.count_epochs();
                if let Err(error) = seat.member.begin() {
                    self.unseat(lane, None).end(Err(error));
                    has_failed = true;
                    continue;
                }
            }
            let keeps_pace = seat.member.place.blocks == blocks;
            let (net, source, optimizer, _) = seat.member.parts();
            let mut fits = |cases| {
                self.cases.put(lane, &net.model, optimizer.backward_rule(), &cases)
                    && optimizer.takes_targets(&cases)
            };
            if !(keeps_pace && fits(source.block(block))) {
                seat.member.stays_alone = true;
                left.push(self.unseat(lane, Some(block)));
            }
        }
        has_failed
    }
}
