//! The memory of the rules that Lens has too: each weight's last change, and its multiplier less 1.

use std::any::TypeId;

use super::delta_bar_delta::DeltaBarDeltaRule;
use super::momentum::GradientDescentRule;
use super::{Learner, OptimizerState, Setting, Update, UpdateRule};
use crate::kernel::Buffer;
use crate::model::Model;
use crate::pass::Gradient;
use crate::{Error, Real, Result, lanewise};

/// Momentum with the decay `h` inside the velocity: `Δw(t) = −ε·∂E/∂w + α·Δw(t − 1) − h·w`.
pub(crate) struct DecayInVelocity;

impl<T: Real> UpdateRule<T> for DecayInVelocity {
    fn update(&self, update: Update<T>) {
        let Update { weights: mut w, gradient, steps, memory: [mut velocity, ..], settings, .. } = update;
        let (momentum, decay) = (settings[0], settings[1]);
        lanewise!(write = [w, velocity], read = [gradient, steps], given = [momentum, decay], {
            velocity = (momentum * velocity - steps * gradient - steps.if_above(0.0, decay * w, 0.0)).flush();
            w += velocity;
        });
    }

    fn memory(&self) -> usize {
        1
    }

    fn settings(&self) -> &[Setting] {
        UpdateRule::<T>::settings(&GradientDescentRule)
    }

    fn reads_number(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "momentum with decay in the velocity"
    }
}

impl<T: Real> OptimizerState<T> {
    fn check_velocities(&self) -> Result<()> {
        let known = [
            TypeId::of::<GradientDescentRule>(),
            TypeId::of::<DecayInVelocity>(),
            TypeId::of::<DeltaBarDeltaRule>(),
        ];
        let needs = "an optimizer with momentum or delta-bar-delta";
        known
            .contains(&self.rule_type)
            .then_some(())
            .ok_or_else(|| Error::unsupported("Lens's last changes", needs))
    }

    pub(crate) fn bookmark(&mut self) -> &mut Option<crate::lens::Bookmark> {
        &mut self.settings.bookmark
    }

    /// What is still zero may be missing.
    pub(crate) fn velocities(&self, model: &Model<T>) -> Result<&[Buffer<T>]> {
        self.check_velocities().and(self.check_layout(model)).map(|()| &self.memory[..])
    }

    pub(crate) fn set_velocities(
        &mut self,
        model: &Model<T>,
        memory: [Option<Vec<T>>; 2],
        updates: u64,
    ) -> Result<()> {
        self.check_velocities().and(self.check_layout(model))?;
        self.memory.resize_with(self.update_rule.memory(), || Buffer::zeros(model.topology().len));
        for (own, given) in self.memory.iter_mut().zip(memory) {
            given.inspect(|given| own.copy_from_slice(given));
        }
        self.gradient.get_or_insert_with(|| Gradient::zeros(model, false));
        (self.epochs, self.updates, self.settings.bookmark) = (updates, updates, None);
        Ok(())
    }

    /// Takes another optimizer's rules, and the settings that Lens has. The memory and the counts go on.
    pub(crate) fn go_on_as(&mut self, other: Learner<T>) -> Result<()> {
        self.check_velocities()?;
        if let Some(len) = self.memory.first().map(|velocities| velocities.len()) {
            self.memory.resize_with(other.update_rule.memory(), || Buffer::zeros(len));
        }
        (self.backward_rule, self.fitted) = (other.backward_rule.clone(), None);
        (self.update_rule, self.rule_type) = (other.update_rule.clone(), other.rule_type);
        self.rule_settings.clone_from(&other.rule_settings);
        let (own, new) = (&mut self.settings, &other.settings);
        (own.step_size, own.averaging, own.clipping) = (new.step_size, new.averaging, new.clipping);
        (own.criterion, own.ticks_back) = (new.criterion, new.ticks_back);
        Ok(())
    }
}
