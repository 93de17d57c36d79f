//! From a sketch to a net.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::graph::Reading;
use super::sketch::{Part, Sketch, Sum, Unit};
use super::{Outcome, Refusal, refuse};
use crate::activation::{ActivationKind, AnyActivation};
use crate::topology::{Blueprint, Connection, Init, Layer, LayerKind, PerUnit, Role, Wiring};

/// A blueprint with its numbers.
pub(super) struct Parts {
    pub blueprint: Blueprint,
    /// For each connection.
    pub weights: Vec<DMatrix<f64>>,
    pub vectors: Vec<(String, PerUnit, Vec<f64>)>,
}

/// Some columns of an input, as a layer.
struct Segment {
    input: u32,
    first: u32,
    len: u32,
    /// The rows of the tables that it indexes, if it does.
    rows: Option<usize>,
    name: String,
}

struct Builder<'a> {
    sketch: &'a Sketch,
    segments: Vec<Segment>,
    /// Those of the layers that are in use.
    names: BTreeMap<u32, String>,
    /// The layer that stands for the state, and the one that computes its next values.
    state: Option<(u32, u32)>,
    parts: Parts,
}

impl Sketch {
    /// The layers whose states are these units. Where they are no whole layer, they get one.
    #[inline]
    fn as_layers(&mut self, mut units: &[Unit]) -> Outcome<Vec<u32>> {
        let mut layers = Vec::new();
        while !units.is_empty() {
            let whole = |units| {
                self.first_layer(units)
                    .filter(|own| matches!(self.part(own.0), Part::Units { .. }) && !layers.contains(&own.0))
            };
            if let Some((layer, size)) = whole(units) {
                layers.push(layer);
                units = &units[size..];
                continue;
            }
            let (own, rest) = units
                .split_at((1..units.len()).find(|&at| whole(&units[at..]).is_some()).unwrap_or(units.len()));
            let (sums, activation) = (self.add_scaled(own, 1.0, 0.0)?, ActivationKind::Linear);
            self.add_layer(Part::Units { sums, activation, normalisation: None }, own.len())?;
            layers.push(self.layers.len() as u32 - 1);
            units = rest;
        }
        Ok(layers)
    }

    /// scikit-learn gives two classes as `1 − p` and `p`. A softmax says the same, and can go on learning by cross-entropy.
    #[inline]
    fn as_softmax(&mut self, units: &[Unit]) -> Outcome<Vec<Unit>> {
        if let &[off, on] = units
            && let Some((layer, 1)) = self.first_layer(&[on])
            && let Part::Units { sums, activation: ActivationKind::Logistic, .. } = self.part(layer)
            && self.sum(off).over(&self.sum(on).scaled(-1.0, 1.0)) == Some(1.0)
        {
            let sums = sums.clone();
            let halves = [self.add_scaled(&sums, -0.5, 0.0)?, self.add_scaled(&sums, 0.5, 0.0)?];
            return self.activate(&halves.concat(), ActivationKind::Softmax);
        }
        Ok(units.into())
    }

    #[inline]
    fn sums_of(&self, layer: u32) -> impl Iterator<Item = &Sum> {
        let lists: &[Vec<Unit>] = match self.part(layer) {
            Part::Units { sums, .. } | Part::Recurrent { sums, .. } | Part::Erf(sums) => {
                std::slice::from_ref(sums)
            }
            Part::Product(factors) => factors,
            _ => &[],
        };
        lists.iter().flatten().map(|&unit| self.sum(unit))
    }
}

#[inline]
fn numbered(stem: &str, number: usize, count: usize) -> String {
    if count == 1 { stem.into() } else { format!("{stem}{}", number + 1) }
}

impl Reading {
    #[inline]
    pub(super) fn parts(&mut self) -> Result<Parts, Refusal> {
        let sketch = &mut self.sketch;
        let outputs = sketch.as_softmax(&self.outputs).and_then(|units| sketch.as_layers(&units))?;
        let mut state = None;
        if let Some((given, next)) = &self.state {
            let sums = sketch.add_scaled(next, 1.0, 0.0)?;
            sketch.add_layer(
                Part::Units { sums, activation: ActivationKind::Linear, normalisation: None },
                next.len(),
            )?;
            state = Some((*given, sketch.layers.len() as u32 - 1));
        }

        let (mut is_used, mut waiting) = (vec![false; sketch.layers.len()], outputs.clone());
        while let Some(layer) = waiting.pop() {
            let layer = state.filter(|state| state.0 == layer).map_or(layer, |state| state.1);
            if !std::mem::replace(&mut is_used[layer as usize], true) {
                waiting.extend(sketch.sums_of(layer).flat_map(|sum| &sum.terms).map(|term| term.layer));
            }
        }
        let is_hidden = |&layer: &u32| {
            is_used[layer as usize] && !outputs.contains(&layer) && !matches!(sketch.part(layer), Part::Input)
        };
        let hidden: Vec<u32> = (0..sketch.layers.len() as u32).filter(is_hidden).collect();
        let mut copied = 0;
        for (part, _, node) in hidden.iter().map(|&layer| &sketch.layers[layer as usize]) {
            copied += if let Part::Lookup { table, .. } = part { table.len() } else { 0 };
            if copied > 1 << 28 {
                let needs =
                    "a smaller table or fewer indices, since each that is not summed gets a copy of it";
                return Err(Refusal { node: *node, needs: needs.into() });
            }
        }
        let name = |stem, layers: &[u32]| -> Vec<_> {
            (0..).zip(layers).map(|(number, &layer)| (layer, numbered(stem, number, layers.len()))).collect()
        };
        let names = [name("hidden", &hidden), name("output", &outputs)].concat().into_iter().collect();

        let parts = Parts {
            blueprint: Blueprint::new([]).init(Init::Uniform(0.0)),
            weights: Vec::new(),
            vectors: Vec::new(),
        };
        let mut builder = Builder { sketch, segments: Vec::new(), names, state, parts };
        builder.add_inputs(&hidden)?;
        for (&layer, role) in hidden
            .iter()
            .map(|layer| (layer, Role::Hidden))
            .chain(outputs.iter().map(|layer| (layer, Role::Output)))
        {
            builder
                .add_layer(layer, role)
                .map_err(|needs| Refusal { node: builder.sketch.layers[layer as usize].2, needs })?;
        }
        builder.add_idle_inputs(outputs[0])?;
        Ok(builder.parts)
    }
}

impl Builder<'_> {
    /// Cuts each input where its columns change from numbers to indices, or from one lookup to another.
    #[inline]
    fn add_inputs(&mut self, hidden: &[u32]) -> Outcome<()> {
        for (input, &(_, size, _)) in
            (0..).zip(&self.sketch.layers).filter(|(_, layer)| matches!(layer.0, Part::Input))
        {
            let (mut rows, mut cuts) = (vec![None; size], vec![false; size + 1]);
            for &layer in hidden {
                if let (Part::Lookup { table, input: own, columns }, width, _) =
                    &self.sketch.layers[layer as usize]
                    && *own == input
                {
                    let (columns, count) =
                        (columns.start as usize..columns.end as usize, table.len() / width);
                    (cuts[columns.start], cuts[columns.end]) = (true, true);
                    // An index must be in every table that it is used for.
                    rows[columns].iter_mut().for_each(|rows: &mut Option<usize>| {
                        *rows = Some(rows.map_or(count, |rows| rows.min(count)))
                    });
                }
            }
            for column in 0..size {
                match self.segments.last_mut().filter(|_| column > 0 && !cuts[column]) {
                    Some(segment) => segment.len += 1,
                    None => self.segments.push(Segment {
                        input,
                        first: column as u32,
                        len: 1,
                        rows: rows[column],
                        name: String::new(),
                    }),
                }
            }
        }
        let count = self.segments.len();
        for (number, Segment { len, rows, name, .. }) in self.segments.iter_mut().enumerate() {
            *name = numbered("input", number, count);
            let layer = rows.map_or_else(
                || Layer::input(name, *len as usize),
                |rows| Layer::indices(name, rows, *len as usize),
            );
            self.parts.blueprint.layers.push(layer);
        }
        Ok(())
    }

    #[inline]
    fn connect(&mut self, connection: Connection, weights: DMatrix<f64>) {
        self.parts.blueprint.connections.push(connection);
        self.parts.weights.push(weights);
    }

    /// A net must use all its inputs, so those that the graph ignores get a connection without weights.
    #[inline]
    fn add_idle_inputs(&mut self, output: u32) -> Outcome<()> {
        let (to, size) = (self.names[&output].clone(), self.sketch.layers[output as usize].1);
        let is_idle =
            |segment: &&Segment| self.parts.blueprint.connections.iter().all(|own| own.from != segment.name);
        for (from, len) in self
            .segments
            .iter()
            .filter(is_idle)
            .map(|own| (own.name.clone(), own.len as usize))
            .collect::<Vec<_>>()
        {
            self.sketch.budget.spend(&[size, len])?;
            self.connect(
                Connection::new(&from, &to).wiring(Wiring::Random(0.0)).frozen(),
                DMatrix::zeros(size, len),
            );
        }
        Ok(())
    }

    /// Connects the senders of some sums to a layer. Returns the biases, and whether any weight learns.
    #[inline]
    fn add_sums(&mut self, to: &str, units: &[Unit]) -> Outcome<(Vec<f64>, bool)> {
        let (sketch, mut links) = (self.sketch, BTreeMap::new());
        for (receiver, term) in units
            .iter()
            .enumerate()
            .flat_map(|(at, &unit)| sketch.sum(unit).terms.iter().map(move |term| (at, term)))
        {
            let delayed = self.state.filter(|state| state.0 == term.layer).map(|state| state.1);
            let segment = self
                .segments
                .partition_point(|own| (own.input, own.first) <= (term.layer, term.place))
                .wrapping_sub(1);
            let (from, size, sender) = match self.segments.get(segment).filter(|own| own.input == term.layer)
            {
                Some(Segment { rows: Some(_), .. }) => {
                    return refuse("inputs that are used as indices or as numbers, but not as both");
                }
                Some(own) => (&own.name, own.len as usize, term.place - own.first),
                None => (
                    &self.names[&delayed.unwrap_or(term.layer)],
                    sketch.layers[term.layer as usize].1,
                    term.place,
                ),
            };
            if !links.contains_key(from) {
                sketch.budget.spend(&[units.len(), size.div_ceil(4)])?;
                links.insert(
                    from.clone(),
                    (
                        DMatrix::zeros(units.len(), size),
                        DMatrix::repeat(units.len(), size, false),
                        false,
                        delayed.is_some(),
                    ),
                );
            }
            let (weights, joined, learns, _) = links.get_mut(from).expect("it has just been put there");
            weights[(receiver, sender as usize)] += term.weight;
            (joined[(receiver, sender as usize)], *learns) = (true, *learns || term.learns);
        }
        let learns = links.values().any(|link| link.2);
        for (from, (weights, joined, learns, is_delayed)) in links {
            // A frozen connection keeps its zeros without a mask, which would slow each step.
            let wiring = if learns && joined.iter().any(|&joined| !joined) {
                Wiring::Mask(joined)
            } else {
                Wiring::Full
            };
            self.connect(
                Connection {
                    wiring,
                    frozen: !learns,
                    immediate: Some(!is_delayed),
                    ..Connection::new(&from, to)
                },
                weights,
            );
        }
        Ok((units.iter().map(|&unit| sketch.sum(unit).bias).collect(), learns))
    }

    #[inline]
    fn add_layer(&mut self, number: u32, role: Role) -> Outcome<()> {
        let ((part, size, _), name) = (&self.sketch.layers[number as usize], &self.names[&number].clone());
        let (size, mut vectors) = (*size, Vec::new());
        let layer = match part {
            Part::Units { sums, activation, normalisation } => {
                let (biases, learns) = self.add_sums(name, sums)?;
                let activation =
                    AnyActivation::built_in(*activation).ok_or("a slope from 0 to 1, or an α above 0")?;
                vectors.push((PerUnit::Bias, biases));
                vectors.extend(
                    [PerUnit::Scale, PerUnit::Shift].into_iter().zip(normalisation.iter().flatten().cloned()),
                );
                let layer = Layer { role, activation, ..Layer::hidden(name, size).initial_state(0.0) };
                if normalisation.is_some() {
                    layer.normalised()
                } else {
                    Layer { is_frozen: !learns, ..layer }
                }
            }
            Part::Product([a, b]) => {
                let (a, b) = (self.add_sums(name, a)?, self.add_sums(name, b)?);
                vectors.extend([(PerUnit::Bias, a.0), (PerUnit::SecondBias, b.0)]);
                Layer { is_frozen: !(a.1 || b.1), ..Layer::product(name, size) }
            }
            Part::Recurrent { kind, sums, own_weights, own_biases, initial } => {
                vectors.push((PerUnit::Bias, self.add_sums(name, sums)?.0));
                vectors.extend(kind.is_gated().then(|| (PerUnit::SecondBias, own_biases.clone())));
                self.connect(
                    Connection::new(name, name),
                    DMatrix::from_row_slice(sums.len(), size, own_weights),
                );
                let make = match kind {
                    LayerKind::Gru => Layer::gru,
                    LayerKind::Lstm => Layer::lstm,
                    _ => Layer::recurrent,
                };
                make(name, size).initial_state(*initial)
            }
            Part::Lookup { table, input, columns } => {
                let own =
                    self.segments.iter().filter(|own| own.input == *input && columns.contains(&own.first));
                for (from, rows) in
                    own.map(|own| (own.name.clone(), own.rows.unwrap_or(0))).collect::<Vec<_>>()
                {
                    self.sketch.budget.spend(&[size, rows])?;
                    self.connect(
                        Connection::new(&from, name),
                        DMatrix::from_column_slice(size, rows, &table[..size * rows]),
                    );
                }
                Layer { is_frozen: true, ..Layer::hidden(name, size).activation(crate::Linear) }
            }
            Part::Erf(_) => return refuse("to be part of a GELU"),
            Part::Memory => {
                return refuse("to keep its memory to itself, or else to be given one and return it");
            }
            Part::Input | Part::State => {
                return refuse("to use the state that it is given only to start a recurrent layer");
            }
        };
        self.parts.blueprint.layers.push(layer);
        self.parts.vectors.extend(vectors.into_iter().map(|(which, values)| (name.clone(), which, values)));
        Ok(())
    }
}
