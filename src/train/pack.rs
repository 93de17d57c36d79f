//! Runs that make their steps together, one to a lane.

use super::member::Member;
use crate::kernel::Interrupt;
use crate::kernel::MOST_LANES;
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

/// The epochs whose errors are kept before the members are told of them.
const MOST_LOGGED: usize = 128;

type ByLane = [f64; MOST_LANES];

struct Seat<'a, T> {
    member: Member<'a, T>,
    /// The epochs of its run that its optimizer has been told of.
    counted: usize,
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
    /// One bit for each lane that has a seat.
    taken: u32,
    /// An epoch whose error is outside these bounds needs a closer look.
    ordinary: [ByLane; 2],
    /// Of this epoch's blocks so far.
    errors: ByLane,
    /// Those of the latest epochs. A tiny net's step takes no longer than telling one member would.
    log: Vec<ByLane>,
}

impl<'a, T: Real> Pack<'a, T> {
    pub(super) fn new(pattern: &Pattern<T>) -> Result<Self> {
        let model = pattern.model.side_by_side()?;
        let (optimizer, sums) = (LaneOptimizer::new(&model, &pattern.optimizer), LaneSums::new(&model, true));
        let seats = (0..model.topology().lanes()).map(|_| None).collect();
        let (errors, log) = ([0.0; MOST_LANES], Vec::with_capacity(MOST_LOGGED));
        Ok(Self {
            model,
            optimizer,
            cases: LaneCases::new(),
            sums,
            seats,
            taken: 0,
            ordinary: [f64::MIN, f64::MAX].map(|bound| [bound; MOST_LANES]),
            errors,
            log,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.taken.count_ones() as usize
    }

    pub(super) fn shares_rule(&mut self) -> bool {
        self.optimizer.survey().calls != Calls::ForEachLane
    }

    /// There must be a free lane.
    pub(super) fn seat(&mut self, mut member: Member<'a, T>, pattern: &Pattern<T>) {
        let lane = self.taken.trailing_ones() as usize;
        let (net, source, optimizer, stop) = member.parts();
        self.optimizer.put(lane, &mut self.model, &net.model, optimizer);
        if pattern.epoch.is_constant {
            self.cases.put(lane, &net.model, optimizer.backward_rule(), &source.block(0));
        }
        self.ordinary[0][lane] = stop.error.unwrap_or(f64::MIN);
        self.ordinary[1][lane] = net.model.safe_error().unwrap_or(f64::MIN);
        self.seats[lane] = Some(Seat { counted: member.course.epochs, member });
        self.taken |= 1 << lane;
    }

    /// Tells the members of the epochs that they have finished.
    #[inline(never)]
    fn report(&mut self) {
        for (lane, seat) in self.seats.iter_mut().enumerate().filter(|_| !self.log.is_empty()) {
            let Some(Seat { member: Member { course, place, .. }, .. }) = seat else { continue };
            for errors in &self.log {
                course.record(errors[lane % MOST_LANES]);
                course.epochs += 1;
            }
            place.next = None;
        }
        self.log.clear();
    }

    /// Gives a net back what it has learned. `next` is the block of this epoch that it is to go on with, if it has begun.
    #[inline(never)]
    fn unseat(&mut self, lane: usize, next: Option<usize>) -> Member<'a, T> {
        self.report();
        self.taken &= !(1 << lane);
        (self.ordinary[0][lane], self.ordinary[1][lane]) = (f64::MIN, f64::MAX);
        let mut seat = self.seats[lane].take().expect("the lane is taken");
        seat.count_epochs();
        let (mut member, error) = (seat.member, self.errors[lane]);
        member.place.next = next.map(|block| (block, error)).or(member.place.next);
        let (net, _, optimizer, _) = member.parts();
        self.optimizer.take(lane, &self.model, &mut net.model, optimizer);
        member
    }

    /// Between epochs, has everyone leave.
    pub(super) fn disband(&mut self, left: &mut Vec<Member<'a, T>>) {
        self.dismiss(self.taken, None, left);
    }

    #[inline(always)]
    fn dismiss(&mut self, mut lanes: u32, next: Option<usize>, left: &mut Vec<Member<'a, T>>) {
        while lanes & self.taken != 0 {
            lanes &= self.taken;
            left.push(self.unseat(lanes.trailing_zeros() as usize, next));
        }
    }

    /// Trains until the end of an epoch in which someone has left.
    pub(super) fn train(&mut self, pattern: &Pattern<T>, left: &mut Vec<Member<'a, T>>) {
        let (&EpochShape { blocks, is_constant, .. }, taken) = (&pattern.epoch, self.taken);
        let epochs_left = |seat: &Option<Seat<T>>| {
            let course = &seat.as_ref()?.member.course;
            Some(course.stop.epochs? - course.epochs)
        };
        let fewest = self.seats.iter().filter_map(epochs_left).min();
        let ending = (0..).zip(&self.seats).filter(|(_, seat)| epochs_left(seat) == fewest);
        let ending = ending.fold(0, |lanes, (lane, _)| lanes | 1 << lane);
        // One that has met its goal is not to be updated.
        let going_on =
            [if blocks == 1 { self.ordinary[0] } else { [f64::MIN; MOST_LANES] }, [f64::MAX; MOST_LANES]];
        for epoch in 1.. {
            for block in 0..blocks {
                if !is_constant {
                    self.fetch_cases(block, blocks, left);
                }
                if self.taken == 0 {
                    break;
                }
                let learns_gains = self.optimizer.survey().learns_gains;
                self.sums.sum_over(&self.model, pattern.optimizer.backward_rule(), &self.cases, learns_gains);
                self.dismiss(self.outside(&self.sums.errors, &going_on), Some(block), left);
                self.errors = std::array::from_fn(|lane| self.errors[lane] + self.sums.errors[lane]);
                self.optimizer.update(&mut self.model, &mut self.sums);
            }
            // Whoever leaves for an interrupt meets it alone.
            let ended = if Interrupt::check().is_err() {
                taken
            } else if fewest == Some(epoch) {
                ending
            } else {
                0
            };
            self.dismiss(self.outside(&self.errors, &self.ordinary) | ended, Some(blocks), left);
            self.log.push(std::mem::take(&mut self.errors));
            if self.taken != taken {
                return self.report();
            }
            if self.log.len() == MOST_LOGGED || !is_constant {
                self.report();
            }
        }
    }

    /// One bit for each lane whose error is not within its bounds.
    #[inline(always)]
    fn outside(&self, errors: &ByLane, [least, most]: &[ByLane; 2]) -> u32 {
        let is_within = |lane: usize| (least[lane] <= errors[lane]) & (errors[lane] <= most[lane]);
        if (0..self.seats.len().min(MOST_LANES)).fold(true, |all, lane| all & is_within(lane)) {
            return 0;
        }
        (0..MOST_LANES).fold(0, |lanes, lane| lanes | u32::from(!is_within(lane)) << lane)
    }

    /// Copies each member's next block to its lane. A source that fails ends its run.
    fn fetch_cases(&mut self, block: usize, blocks: usize, left: &mut Vec<Member<'a, T>>) {
        self.cases.clear();
        for lane in 0..self.seats.len() {
            let Some(seat) = &mut self.seats[lane] else { continue };
            if seat.member.place.next.is_none() {
                seat.count_epochs();
                if let Err(error) = seat.member.begin() {
                    self.unseat(lane, None).end(Err(error));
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
    }
}
