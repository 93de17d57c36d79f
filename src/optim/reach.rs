//! Noticing that the error never gets down to the inputs.

use super::steps::Steps;
use crate::activation::ActivationKind::Threshold;
use crate::pass::Gradient;
use crate::topology::{Link, Node};
use crate::{Error, Real, Result};

/// The first steps on a net, up to the one whose gradient reaches a layer that learns from the inputs.
#[derive(Clone, Copy, Default)]
pub(super) enum Reach {
    #[default]
    Reached,
    /// So many steps and cases had an error, and none of it came through.
    NotYet { steps: usize, cases: usize },
}

impl Reach {
    pub(super) const UNTRIED: Self = Self::NotYet { steps: 0, cases: 0 };

    #[inline]
    pub(super) fn note<T: Real>(&mut self, gradient: &Gradient<T>, steps_of: &Steps<T>) {
        let Self::NotYet { steps, cases } = *self else { return };
        let topology = &gradient.topology;
        // Threshold units pass no gradient by design, so they serve as inputs.
        let is_source = |node: &Node| node.is_input() || node.layer.activation_kind() == Threshold;
        let learns = |link: &Link| !link.frozen && steps_of.factor(link.start) > 0.0;
        let is_lowest = |link: &&Link| learns(link) && is_source(&topology.nodes[link.from]);
        let mut lowest = topology.links.iter().filter(is_lowest).peekable();
        let has_slope = |entries: &[T]| entries.iter().any(|slope| !slope.is_zero());
        let is_reached = lowest.peek().is_none()
            || lowest.any(|link| {
                has_slope(&gradient.sum.values[topology.nodes[link.to].biases..][..link.receivers])
                    || has_slope(&gradient.sum.values[link.range()])
            });
        if is_reached {
            *self = Self::Reached;
        } else if gradient.error() > 0.0 {
            *self = Self::NotYet { steps: steps + 1, cases: cases + gradient.cases };
        }
    }

    /// From weights of 0 the gradient gets one layer further with each step, and a few cases may all find a
    /// rectifier off. So it waits for more steps than there are layers, and for some dozens of cases.
    #[inline]
    pub(super) fn check(self, layers: usize) -> Result<()> {
        match self {
            Self::NotYet { steps, cases } if steps > layers && cases >= 32 => Err(Error::CannotLearn {
                why: "no gradient reaches the weights from the inputs. Scale large inputs, start from weights that \
                      are not all 0, and use DesiredStatePropagation for Threshold outputs",
            }),
            _ => Ok(()),
        }
    }
}
