//! How signals travel through the graph: the order of computing, loops and dead ends.

use std::collections::VecDeque;

use super::{Role, Topology};
use crate::error::{Error, Result};

/// The first tick at which an output layer can respond to an input layer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Crossing {
    input: usize,
    output: usize,
    pub ticks: usize,
}

impl Topology {
    /// Sorts the computed layers so that connections without a delay point forwards.
    pub(super) fn order_of_computing(&self) -> Result<Vec<usize>> {
        let immediate = |links: &[usize]| -> Vec<_> {
            links.iter().map(|&link| &self.links[link]).filter(|link| link.delay == 0).collect()
        };
        let mut waiting: Vec<usize> = self.nodes.iter().map(|node| immediate(&node.incoming).len()).collect();
        let mut order: Vec<usize> = (0..self.nodes.len()).filter(|&node| waiting[node] == 0).collect();
        let mut done = 0;
        while let Some(&node) = order.get(done) {
            for link in immediate(&self.nodes[node].outgoing) {
                waiting[link.to] -= 1;
                if waiting[link.to] == 0 {
                    order.push(link.to);
                }
            }
            done += 1;
        }
        let Some(mut node) = waiting.iter().position(|&count| count > 0) else {
            order.retain(|&node| !self.nodes[node].is_input());
            return Ok(order);
        };
        // Every layer that still waits has a source that does too, so walking backwards must close a loop.
        let mut walk = Vec::new();
        while !walk.contains(&node) {
            walk.push(node);
            let sources = immediate(&self.nodes[node].incoming);
            node = sources.iter().map(|link| link.from).find(|&from| waiting[from] > 0).unwrap_or(node);
        }
        let on_loop = walk.iter().skip_while(|&&visited| visited != node);
        let mut layers: Vec<String> = on_loop.map(|&node| self.name(node).into()).collect();
        layers.reverse();
        Err(Error::Loop { layers })
    }

    /// Checks that every layer can matter, and finds how soon.
    pub(super) fn trace_paths(&mut self) -> Result<()> {
        let (from_inputs, to_outputs) = (self.nearest(Role::Input), self.nearest(Role::Output));
        // The longest delays from the inputs, over links that point forwards in the order of declaration.
        let mut latest: Vec<usize> = Vec::new();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let (onward, output) =
                to_outputs[index].ok_or_else(|| node.error("has no path to an output layer"))?;
            let (before, input) =
                from_inputs[index].ok_or_else(|| node.error("has no path from an input layer"))?;
            let ticks = before + onward + 1;
            node.delay_to_output = onward;
            let sources = node.incoming.iter().map(|&link| &self.links[link]);
            let ways = sources.filter_map(|link| Some(latest.get(link.from)? + link.delay));
            latest.push(ways.fold(before, usize::max));
            self.ticks_through_all = self.ticks_through_all.max(latest[index] + onward + 1);
            if node.layer.role != Role::Hidden && ticks > self.slowest.ticks {
                self.slowest = Crossing { input, output, ticks };
            }
        }
        Ok(())
    }

    /// For each layer, the least delay between it and a layer in the role of input, or of output, and which that is.
    fn nearest(&self, role: Role) -> Vec<Option<(usize, usize)>> {
        let ends = self.nodes.iter().enumerate();
        let mut nearest: Vec<_> =
            ends.map(|(end, node)| (node.layer.role == role).then_some((0, end))).collect();
        let mut queue: VecDeque<_> =
            (0..nearest.len()).filter_map(|node| Some((node, nearest[node]?))).collect();
        while let Some((node, (delay, end))) = queue.pop_front() {
            let node = &self.nodes[node];
            for &link in if role == Role::Input { &node.outgoing } else { &node.incoming } {
                let link = &self.links[link];
                let (next, delay) =
                    (if role == Role::Input { link.to } else { link.from }, delay + link.delay);
                if nearest[next].is_none_or(|(known, _)| delay < known) {
                    nearest[next] = Some((delay, end));
                    queue.push_back((next, (delay, end)));
                }
            }
        }
        nearest
    }

    /// Checks that in so many ticks every input reaches an output, and every output is reached.
    pub(crate) fn check_ticks(&self, ticks: usize) -> Result<()> {
        let Crossing { input, output, ticks: needed } = self.slowest;
        if ticks >= needed {
            return Ok(());
        }
        let [input, output] = [input, output].map(|node| self.name(node).into());
        Err(Error::TooFewTicks { input, output, needed, actual: ticks })
    }
}
