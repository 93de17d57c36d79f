//! How signals travel through the graph: the order of computing, loops and dead ends.

use std::collections::VecDeque;

use super::graph::Topology;
use super::layer::Role;
use crate::error::{Error, Result};
use crate::real::Real;

impl<T: Real> Topology<T> {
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
        let from_inputs = self.delays(Role::Input);
        let to_outputs = self.delays(Role::Output);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.delay_to_output =
                to_outputs[index].ok_or_else(|| node.error("has no path to an output layer"))?;
            let delay = from_inputs[index].ok_or_else(|| node.error("has no path from an input layer"))?;
            if node.layer.role == Role::Output && delay + 1 > self.last_reached.1 {
                self.last_reached = (index, delay + 1);
            }
        }
        Ok(())
    }

    /// The least delay between each layer and any layer in the role of input, or of output.
    fn delays(&self, role: Role) -> Vec<Option<usize>> {
        let mut delays: Vec<_> =
            self.nodes.iter().map(|node| (node.layer.role == role).then_some(0)).collect();
        let mut queue: VecDeque<_> =
            (0..delays.len()).filter_map(|node| Some((node, delays[node]?))).collect();
        while let Some((node, delay)) = queue.pop_front() {
            let node = &self.nodes[node];
            for &link in if role == Role::Input { &node.outgoing } else { &node.incoming } {
                let link = &self.links[link];
                let (next, delay) =
                    (if role == Role::Input { link.to } else { link.from }, delay + link.delay);
                if delays[next].is_none_or(|known| delay < known) {
                    delays[next] = Some(delay);
                    queue.push_back((next, delay));
                }
            }
        }
        delays
    }

    /// Checks that `ticks` ticks take the input to every output.
    pub(crate) fn check_ticks(&self, ticks: usize) -> Result<()> {
        let (node, needed) = self.last_reached;
        if ticks >= needed {
            return Ok(());
        }
        Err(Error::TooFewTicks { layer: self.name(node).into(), needed, actual: ticks })
    }
}
