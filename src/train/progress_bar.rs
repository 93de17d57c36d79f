//! A progress bar on standard error.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressFinish, ProgressStyle};

use super::observer::{Observer, Progress};
use crate::error::Result;

/// An [`Observer`] that shows the epoch, the error and the time left. It appears once a run has lasted half a
/// second, and only on a terminal.
#[derive(Debug, Default)]
pub struct ProgressBar {
    next: Option<Instant>,
    bar: Option<indicatif::ProgressBar>,
}

impl<M: ?Sized> Observer<M> for ProgressBar {
    fn start(&mut self, _: &M) -> Result<()> {
        *self = Self { next: Some(Instant::now() + Duration::from_millis(500)), bar: None };
        Ok(())
    }

    fn observe(&mut self, progress: &Progress<M>) -> Result<ControlFlow<()>> {
        let now = Instant::now();
        if self.next.is_none_or(|next| now >= next) {
            self.next = Some(now + Duration::from_millis(100));
            let bar = self.bar.get_or_insert_with(|| {
                let template = match progress.epoch_limit {
                    Some(_) => "{bar:30} epoch {pos}/{len}, {msg}, {eta} left",
                    None => "{spinner} epoch {pos}, {msg}",
                };
                let style = ProgressStyle::with_template(template).expect("the template is valid");
                let length = progress.epoch_limit.unwrap_or(0) as u64;
                indicatif::ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
            });
            bar.set_message(format!("error {:.4e}", progress.error));
            bar.set_position(progress.epoch as u64);
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish(&mut self, _: &mut M) -> Result<()> {
        self.bar = None;
        Ok(())
    }
}
