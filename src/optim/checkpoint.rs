//! A net together with its optimizer.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::state::{OptimizerState, Settings};
use crate::files::Archive;
use crate::kernel::Buffer;
use crate::net::Net;
use crate::pass::Gradient;
use crate::{Real, Result};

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

impl<T: Real> OptimizerState<T> {
    /// Saves the net with this optimizer's settings, schedule, counters and memory. The file is also a plain saved
    /// net. If this fails, any old file stays whole.
    ///
    /// # Errors
    /// If the optimizer has worked on a net of another shape, if training has diverged, or if the file cannot be written.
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
        self.check_layout(&net.model)?;
        let mut archive = net.pack();
        for (number, memory) in self.memory.iter().enumerate() {
            let values = net.topology().gather(memory);
            archive.put(format_args!("memory.{number}"), &[values.len()], &values);
        }
        let names = self.update_rule.settings().iter().map(|setting| setting.name.into());
        let saved = SavedOptimizer {
            backward_rule: self.backward_rule.name().into(),
            update_rule: self.update_rule.name().into(),
            rule_settings: names.zip(self.rule_settings.iter().copied()).collect(),
            settings: self.settings.clone(),
            epochs: self.epochs,
            updates: self.updates,
            memories: self.memory.len(),
        };
        if self.settings.criterion.is_some() || self.settings.ticks_back.is_some() {
            archive.describe("version", 2);
        }
        archive.describe("optimizer", saved);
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

    /// [`resume`](Self::resume) from memory. It fails in the same ways.
    pub fn resume_from_bytes(&mut self, net: &Net<T>, bytes: &[u8]) -> Result<()> {
        self.take_up(net, &Archive::from_bytes(bytes, net.kind_name())?)
    }

    fn take_up(&mut self, net: &Net<T>, archive: &Archive) -> Result<()> {
        let saved: SavedOptimizer = archive.description("optimizer")?;
        let ours = [self.backward_rule.name(), self.update_rule.name()];
        let theirs = [&saved.backward_rule, &saved.update_rule];
        // Files from 0.1.0 call every unnamed rule "your own", which tells no two apart.
        let is_same = |(ours, theirs): (&str, &String)| {
            ours == theirs || (theirs.starts_with("your own") && ours.contains("::"))
        };
        // A setting that the rule has gained since keeps its default.
        let fits = saved.rule_settings.keys().all(|name| self.setting(name).is_some())
            && [0, self.update_rule.memory()].contains(&saved.memories);
        if !(fits && ours.into_iter().zip(theirs).all(is_same)) {
            let found = format!("{theirs:?} with {:?}", saved.rule_settings);
            return Err(archive.error(format!("an optimizer with the rules {ours:?}"), found));
        }
        if !archive.includes(&net.pack()) {
            let found = "another one; load the net from this file first";
            return Err(archive.error("the net that was given", found));
        }

        let mut state = Self::new(
            self.backward_rule.clone(),
            (self.update_rule.clone(), self.rule_type),
            saved.settings.step_size,
        )?;
        saved.rule_settings.iter().try_for_each(|(name, &value)| state.set(name, value))?;
        for number in 0..saved.memories {
            let mut memory = Buffer::zeros(net.topology().len);
            let values = archive.take(format_args!("memory.{number}"), &[net.parameter_count()])?;
            net.topology().scatter(&values, &mut memory);
            state.memory.push(memory);
        }
        (state.settings, state.epochs, state.updates) = (saved.settings, saved.epochs, saved.updates);
        state.gradient = Some(Gradient::zeros(&net.model, false));
        *self = state;
        Ok(())
    }
}
