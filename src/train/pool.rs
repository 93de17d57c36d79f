//! One thread's share of many runs: which go side by side, and when.

use super::member::{Job, Member};
use super::pack::{EpochShape, Pack, Pattern};
use crate::kernel::{Catalogue, MOST_LANES};
use crate::pass::{Shape, Work, cost_in_nets};
use crate::real::Real;

/// The most runs that a thread holds at once. Those of several shapes may be waiting for their like.
const MOST_HELD: usize = 2 * MOST_LANES;
/// Moving to a lane and back costs a few steps.
const LEAST_STEPS: usize = 14;

/// Members that are alike. They get a pack once there are enough of them.
struct Class<'a, T> {
    pattern: Pattern<T>,
    waiting: Vec<Member<'a, T>>,
    pack: Option<Pack<'a, T>>,
}

impl<'a, T: Real> Class<'a, T> {
    fn len(&self) -> usize {
        self.waiting.len() + self.pack.as_ref().map_or(0, Pack::len)
    }

    /// Goes on until someone leaves. If they are too few for lanes to pay, all leave for good.
    fn train(&mut self, left: &mut Vec<Member<'a, T>>) {
        let (Pattern { model, epoch, .. }, count) = (&self.pattern, self.len() as f64);
        let pays = |work| count > cost_in_nets(model, &epoch.chunks, work, !epoch.is_constant);
        if self.pack.is_none() && pays(Work::Learning) {
            self.pack = Pack::new(&self.pattern).ok();
        }
        if let Some(pack) = &mut self.pack {
            self.waiting.drain(..).for_each(|member| pack.seat(member, &self.pattern));
            if pays(if pack.shares_rule() { Work::Learning } else { Work::LearningApart }) {
                return pack.train(&self.pattern, left);
            }
            pack.disband(left);
        }
        left.append(&mut self.waiting);
        left.iter_mut().for_each(|member| member.stays_alone = true);
    }
}

/// Does all the jobs that `next` gives, holding at most `share` at once. `next` is told whether it may wait for one,
/// and gives `None` in that case only at the end.
#[inline(never)]
pub(crate) fn train_all<'a, T: Real>(
    next: &mut dyn FnMut(bool) -> Option<Box<dyn Job<T> + 'a>>,
    share: usize,
) {
    let (mut classes, mut left, lanes) = (Vec::<Class<T>>::new(), Vec::new(), Catalogue::width::<T>());
    loop {
        let held: usize = classes.iter().map(Class::len).sum();
        let fullest = classes.iter_mut().max_by_key(|class| class.len());
        let has_room =
            held < share.clamp(1, MOST_HELD) && fullest.as_ref().is_none_or(|class| class.len() < lanes);
        match (has_room.then(|| next(held == 0)).flatten(), fullest) {
            (Some(job), _) => Member::start(job).into_iter().for_each(|member| admit(member, &mut classes)),
            (None, Some(class)) if held > 0 => class.train(&mut left),
            _ => return,
        }
        left.drain(..).filter_map(Member::go_on).for_each(|member| admit(member, &mut classes));
    }
}

/// Puts a member with its like, or else has it finish alone.
fn admit<'a, T: Real>(mut member: Member<'a, T>, classes: &mut Vec<Class<'a, T>>) {
    let (blocks, epochs, lanes) = (member.place.blocks, member.course.epochs, Catalogue::width::<T>());
    let (net, source, optimizer, stop) = member.parts();
    let (cases, is_constant) = (source.block(0), source.is_constant() && blocks == 1);
    let is_long = stop.epochs.is_none_or(|limit| (limit - epochs).saturating_mul(blocks) >= LEAST_STEPS);
    let pays =
        |chunks: &Vec<Shape>| lanes as f64 > cost_in_nets(&net.model, chunks, Work::Learning, !is_constant);
    let chunks = Shape::of_all(&net.model, optimizer.backward_rule(), &cases);
    let Some(chunks) = chunks.filter(|chunks| is_long && optimizer.takes_targets(&cases) && pays(chunks))
    else {
        member.stays_alone = true;
        return drop(member.go_on());
    };
    let epoch = EpochShape { blocks, chunks, is_constant };
    let takes = |class: &&mut Class<T>| {
        let pattern = &class.pattern;
        class.len() < lanes
            && pattern.epoch == epoch
            && pattern.model.is_like(&net.model)
            && pattern.optimizer.is_like(optimizer)
    };
    if let Some(class) = classes.iter_mut().find(takes) {
        return class.waiting.push(member);
    }
    let pattern = Pattern { model: net.model.clone(), optimizer: optimizer.pattern(), epoch };
    classes.retain(|class| class.len() > 0);
    classes.push(Class { pattern, waiting: vec![member], pack: None });
}
