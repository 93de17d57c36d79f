//! A net together with its optimizer.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archive::Archive;
use crate::error::Result;
use crate::kernel::Buffer;
use crate::net::Net;
use crate::optim::{Core, Learner, OptimizerState, Settings, UpdateRule};
use crate::pass::BackwardRule;
use crate::real::Real;

#[derive(Serialize, Deserialize)]
struct SavedOptimizer {
    backward_rule: String,
    update_rule: String,
    rule_settings: BTreeMap<String, f64>,
    settings: Settings,
    epochs: u64,
    updates: u64,
    memories: usize,
}

impl<T: Real, B: BackwardRule<T>, U: UpdateRule<T> + Clone> Learner<T, B, U> {
    /// Saves the net with this optimizer's settings, schedule, counters and memory. The file is also a plain saved
    /// net. If this fails, any old file stays whole.
    ///
    /// # Errors
    /// If the optimizer has worked on a net of another shape, if a weight is not finite, or if the file cannot be written.
    pub fn save_checkpoint(&self, net: &Net<T>, path: impl AsRef<Path>) -> Result<()> {
        self.pack(net)?.save(path.as_ref())
    }

    /// The bytes that [`save_checkpoint`](Self::save_checkpoint) writes.
    ///
    /// # Errors
    /// If the optimizer has worked on a net of another shape.
    pub fn checkpoint_bytes(&self, net: &Net<T>) -> Result<Vec<u8>> {
        Ok(self.pack(net)?.to_bytes())
    }

    fn pack(&self, net: &Net<T>) -> Result<Archive> {
        self.core.check_layout(net)?;
        let (mut archive, state) = (net.archive(), &self.core.state);
        for (number, memory) in state.memory.iter().enumerate() {
            archive.put(
                format_args!("memory.{number}"),
                &[net.parameter_count()],
                net.topology().gather(memory),
            );
        }
        archive.describe(
            "optimizer",
            SavedOptimizer {
                backward_rule: self.backward.name().into(),
                update_rule: self.update.name().into(),
                rule_settings: self
                    .update
                    .clone()
                    .settings()
                    .into_iter()
                    .map(|(name, value)| (name.into(), *value))
                    .collect(),
                settings: self.core.settings.clone(),
                epochs: state.epochs,
                updates: state.updates,
                memories: state.memory.len(),
            },
        );
        Ok(archive)
    }

    /// Takes up the run in a checkpoint, replacing this optimizer's settings and state. Load `net` from the same
    /// file first. With the same source of cases, the run then goes on bit for bit.
    ///
    /// ```
    /// use ravine::{Adam, Network, Stop, tasks};
    ///
    /// let (mut net, mut optimizer, data) = (Network::<f32>::layered(&[4, 2, 4], 1)?, Adam::new(0.1)?, tasks::encoder(4)?);
    /// net.train(data.blocks(2).shuffled(1), &mut optimizer, Stop::epochs(5))?;
    /// let saved = optimizer.checkpoint_bytes(&net)?;
    /// net.train(data.blocks(2).shuffled(1), &mut optimizer, Stop::epochs(5))?;
    ///
    /// let (mut again, mut optimizer) = (Network::from_bytes(&saved)?, Adam::new(0.1)?);
    /// optimizer.resume_from_bytes(&again, &saved)?;
    /// again.train(data.blocks(2).shuffled(1), &mut optimizer, Stop::epochs(5))?;
    /// assert_eq!(again.parameters(), net.parameters());
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be loaded, holds no optimizer, holds other rules or another loss, or holds another net.
    pub fn resume(&mut self, net: &Net<T>, path: impl AsRef<Path>) -> Result<()> {
        self.take_up(net, &Archive::open(path.as_ref(), net.kind_name())?)
    }

    /// [`resume`](Self::resume) from memory.
    ///
    /// # Errors
    /// As for `resume`.
    pub fn resume_from_bytes(&mut self, net: &Net<T>, bytes: &[u8]) -> Result<()> {
        self.take_up(net, &Archive::from_bytes(bytes, net.kind_name())?)
    }

    fn take_up(&mut self, net: &Net<T>, archive: &Archive) -> Result<()> {
        let (saved, mut update): (SavedOptimizer, _) =
            (archive.description("optimizer")?, self.update.clone());
        let (ours, theirs) =
            ([self.backward.name(), self.update.name()], [&saved.backward_rule, &saved.update_rule]);
        let mut settings = update.settings();
        let fits = settings.len() == saved.rule_settings.len()
            && settings.iter().all(|(name, _)| saved.rule_settings.contains_key(*name));
        // Files from 0.1.0 call every unnamed rule "your own", which tells no two apart.
        let is_same = |(ours, theirs): (&str, &String)| {
            ours == theirs || (theirs.starts_with("your own") && ours.contains("::"))
        };
        if !ours.into_iter().zip(theirs).all(is_same)
            || !fits
            || ![0, self.update.memory()].contains(&saved.memories)
        {
            return Err(archive.error(
                format!("an optimizer with the rules {ours:?}"),
                format!("{theirs:?} with {:?}", saved.rule_settings),
            ));
        }
        settings.iter_mut().for_each(|(name, value)| **value = saved.rule_settings[*name]);
        if !archive.includes(&net.archive()) {
            return Err(
                archive.error("the net that was given", "another one; load the net from this file first")
            );
        }

        let mut state =
            OptimizerState { epochs: saved.epochs, updates: saved.updates, ..OptimizerState::default() };
        for number in 0..saved.memories {
            let mut memory = Buffer::zeros(net.topology().len);
            net.topology().scatter(
                &archive.take(format_args!("memory.{number}"), &[net.parameter_count()])?,
                &mut memory,
            );
            state.memory.push(memory);
        }
        self.core = Core::resumed(saved.settings, state, net);
        self.update = update;
        Ok(())
    }
}
