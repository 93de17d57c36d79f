//! Setting the times of all events at once.

use super::{Dataset, Records, Timeline};
use crate::error::{Result, not_empty};
use crate::real::Real;

/// Each of these makes a plain case a sequence of one event. Times are in ticks.
///
/// ```
/// let data = ravine::tasks::encoder::<f32>(4)?.with_ticks(20)?.with_least_ticks(5)?.with_grace(4)?;
/// # Ok::<(), ravine::Error>(())
/// ```
///
/// They fail if an event or the limit is 0 ticks long, if a case would last more than 2³¹, or if grace leaves no target
/// that counts. So set the ticks before the grace.
impl<T: Real> Dataset<T> {
    /// Sets every event's [`ticks`](crate::Event::ticks).
    pub fn with_ticks(self, ticks: usize) -> Result<Self> {
        not_empty("number of ticks in an event", ticks)?;
        self.retimed(&|timeline| timeline.spans.iter_mut().for_each(|span| span.most = ticks))
    }

    /// Sets every event's [`least_ticks`](crate::Event::least_ticks).
    pub fn with_least_ticks(self, least: usize) -> Result<Self> {
        self.retimed(&|timeline| timeline.spans.iter_mut().for_each(|span| span.least = least))
    }

    /// Sets every event's [`grace`](crate::Event::grace).
    pub fn with_grace(self, grace: usize) -> Result<Self> {
        self.retimed(&|timeline| timeline.spans.iter_mut().for_each(|span| span.grace = grace))
    }

    /// Ends every case at this tick, whatever events are left.
    pub fn with_time_limit(self, limit: usize) -> Result<Self> {
        not_empty("number of ticks in a time limit", limit)?;
        self.retimed(&|timeline| timeline.limit = limit)
    }

    fn retimed(mut self, change: &dyn Fn(&mut Timeline)) -> Result<Self> {
        change(self.timeline_mut());
        self.timeline_mut().recount()?;
        let scored = self.ends_of_scored_events().take(1).count() + usize::from(self.targets.columns == 0);
        not_empty(
            "number of targets that are due after their event's grace and within the time limit",
            scored,
        )?;
        Ok(self)
    }

    /// The timeline, in which a plain case becomes one event of one tick.
    pub(crate) fn timeline_mut(&mut self) -> &mut Timeline {
        let Records { rows, columns, .. } = self.targets;
        self.criticalities.get_or_insert_with(|| Records::filled(rows, columns, T::one()));
        self.timeline.get_or_insert_with(|| {
            Timeline::of_rows(None, &Vec::from_iter((0..rows).map(|row| row..row + 1)))
        })
    }
}
