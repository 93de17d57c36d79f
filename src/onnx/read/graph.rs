//! Going through a graph's nodes, from its inputs to its outputs. The tags are those of `onnx.proto`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::node::{Call, Node};
use super::recurrent::Time;
use super::shapes::rearrange;
use super::sketch::{Part, Sketch, Unit};
use super::stored::{Store, element, sort_of};
use super::tensor::{ALIKE, Budget, Element, Sort, Tensor};
use super::wire::Fields;
use super::{Outcome, Refusal, refuse};
use crate::activation::ActivationKind::Softmax;

#[derive(Clone)]
enum Value {
    Tensor(Tensor),
    Texts(Vec<String>),
    /// The class whose unit is the greatest of these.
    Label(Vec<Unit>),
}

/// One of a graph's inputs. An axis may have any size.
struct Input {
    name: String,
    sort: Sort,
    shape: Vec<Option<usize>>,
}

pub(super) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    constants: HashMap<String, Value>,
    inputs: Vec<Input>,
    outputs: Vec<String>,
    operator_set: i64,
    store: Store,
    budget: Rc<Budget>,
}

/// What a graph computes for one row.
pub(super) struct Reading {
    pub sketch: Sketch,
    pub outputs: Vec<Unit>,
    /// The layer that stands for a state which any node may read, with the units that are its next values.
    pub state: Option<(u32, Vec<Unit>)>,
    pub labels: Vec<String>,
    pub is_recurrent: bool,
    pub layout: Layout,
}

/// How the model's own inputs and outputs hold a sequence.
#[derive(Clone, Default)]
pub(super) struct Layout {
    /// If that is fixed, and no state is handed on.
    pub ticks: Option<usize>,
    /// The values that each has for a tick.
    pub inputs: Vec<usize>,
    /// The same, each with whether it is given for every tick and not only the last.
    pub outputs: Vec<(usize, bool)>,
}

#[inline]
fn is_recurrent(node: &Node) -> bool {
    ["GRU", "LSTM", "RNN"].contains(&&*node.operator)
}

#[inline]
fn constant(fields: &Fields, store: &mut Store, budget: &Budget) -> Outcome<Value> {
    if fields.integer(2)? == Some(element::STRING) {
        Ok(Value::Texts(fields.texts(6)))
    } else {
        store.tensor(fields, budget).map(Value::Tensor)
    }
}

impl<'a> Graph<'a> {
    #[inline]
    pub(super) fn of(bytes: &'a [u8], mut store: Store) -> Outcome<Self> {
        let (model, budget) = (Fields::of(bytes)?, Budget::new());
        budget.earn(bytes.len());
        let own_set = model.messages(8)?.into_iter().find(|set| ["", "ai.onnx"].contains(&&*set.text(1)));
        let (graph, operator_set) = (
            model.message(7)?,
            own_set.ok_or("to be an ONNX model, which names its operator set")?.integer(2)?.unwrap_or(0),
        );
        if operator_set < 7 {
            return refuse("operator set 7 or later");
        }
        let mut constants = HashMap::new();
        for fields in graph.messages(5)? {
            constants.insert(fields.text(8), constant(&fields, &mut store, &budget)?);
        }
        let mut inputs = Vec::new();
        for fields in graph.messages(11)?.iter().filter(|fields| !constants.contains_key(&fields.text(1))) {
            let (name, tensor) = (fields.text(1), fields.message(2)?.message(1)?);
            let size = |axis: &Fields| {
                Ok(axis.integer(1)?.and_then(|size| usize::try_from(size).ok()).filter(|&size| size > 0))
            };
            let sort = sort_of(tensor.integer(1)?.unwrap_or(0))
                .map_err(|needs| format!("its input {name:?} as {needs}"))?;
            inputs.push(Input {
                name,
                sort,
                shape: tensor.message(2)?.messages(1)?.iter().map(size).collect::<Outcome<_>>()?,
            });
        }
        let (nodes, outputs) =
            (graph.messages(1)?.iter().map(Node::of).collect::<Outcome<_>>()?, graph.messages(12)?);
        Ok(Self {
            nodes,
            constants,
            inputs,
            outputs: outputs.iter().map(|own| own.text(1)).collect(),
            operator_set,
            store,
            budget: budget.into(),
        })
    }

    /// A file does not say which axes count cases and ticks. Each likely number of them is tried, and one is right if the
    /// graph then treats all rows alike.
    #[inline]
    pub(super) fn read(&mut self) -> Result<Reading, Refusal> {
        let tries: &[usize] = if self.nodes.iter().any(is_recurrent) { &[2, 1] } else { &[1, 2, 0] };
        let first = self.read_with(tries[0]);
        first.or_else(|refusal| tries[1..].iter().find_map(|&axes| self.read_with(axes).ok()).ok_or(refusal))
    }

    /// The values from which recurrent nodes start, and those that they are cut from.
    #[inline]
    fn starts(&self) -> HashSet<&str> {
        let mut starts = HashSet::new();
        for node in self.nodes.iter().rev() {
            let passes_on = ["Slice", "Split", "Gather", "Squeeze", "Unsqueeze", "Reshape", "Identity"]
                .contains(&&*node.operator);
            if is_recurrent(node) {
                starts.extend(node.inputs.iter().skip(5).map(String::as_str));
            } else if passes_on && node.outputs.iter().any(|output| starts.contains(&**output)) {
                starts.extend(node.inputs.first().map(String::as_str));
            }
        }
        starts
    }

    /// The size that stands for an axis of any size, if there is one. No fixed axis is a multiple of it.
    #[inline]
    fn stand_in(&self) -> Option<usize> {
        let sizes = || self.inputs.iter().flat_map(|input| &input.shape);
        let is_apart = |own: &usize| sizes().flatten().all(|size| size % own != 0);
        sizes().any(Option::is_none).then(|| [17, 19, 23, 29, 31].into_iter().find(is_apart).unwrap_or(37))
    }

    /// Gives the inputs their units. Returns the number of rows, and the states among the inputs.
    #[inline]
    fn begin(
        &self,
        axes: usize,
        sketch: &mut Sketch,
        values: &mut HashMap<String, Value>,
    ) -> Outcome<(usize, Vec<Tensor>)> {
        let (starts, mut rows, mut states) = (self.starts(), None, Vec::new());
        for Input { name, sort, shape } in &self.inputs {
            let is_start = starts.contains(&**name);
            let is_state =
                is_start || (name == "state" && self.outputs.iter().any(|name| name == "next_state"));
            // A start has its cases in the middle.
            let own =
                if is_start { shape.len().saturating_sub(2)..shape.len().saturating_sub(1) } else { 0..axes };
            if own.end > shape.len()
                || (0..shape.len()).any(|axis| shape[axis].is_none() && !own.contains(&axis))
            {
                return refuse(format!("a fixed number of values for each case in its input {name:?}"));
            }
            let shape: Vec<_> = shape.iter().map(|size| size.or(self.stand_in()).unwrap_or(1)).collect();
            self.budget.spend(&shape)?;
            let [outer, count, width] = [&shape[..own.start], &shape[own.clone()], &shape[own.end..]]
                .map(|sizes| sizes.iter().product::<usize>());
            if !is_start && *rows.get_or_insert(shape[own.clone()].to_vec()) != shape[own] {
                return refuse("the same cases and ticks in all its inputs");
            }
            let units = sketch.add_layer(if is_state { Part::State } else { Part::Input }, outer * width)?;
            let lines = units.chunks(width).flat_map(|units| (0..count as u32).map(move |row| (row, units)));
            let elements =
                lines.flat_map(|(row, units)| units.iter().map(move |&unit| Element::Unit { row, unit }));
            let tensor = Tensor::list(elements.collect(), *sort).reshaped(shape)?;
            states.extend(is_state.then(|| tensor.clone()));
            values.insert(name.clone(), Value::Tensor(tensor));
        }
        Ok((rows.ok_or("an input")?.iter().product(), states))
    }

    #[inline]
    fn read_with(&mut self, axes: usize) -> Result<Reading, Refusal> {
        let mut sketch =
            Sketch { sums: Vec::new(), layers: Vec::new(), node: usize::MAX, budget: self.budget.clone() };
        let (mut values, mut time, mut labels) = (self.constants.clone(), Time::default(), Vec::new());
        let (rows, mut states) = self.begin(axes, &mut sketch, &mut values)?;
        let (stand_in, given_states) = (self.stand_in(), states.len());
        for (number, node) in self.nodes.iter().enumerate() {
            sketch.node = number;
            let known = |name: &String| {
                values.get(name).ok_or_else(|| format!("the value {name:?}, which ravine cannot compute"))
            };
            let mut run = || {
                let inputs = node
                    .inputs
                    .iter()
                    .map(|name| (!name.is_empty()).then(|| known(name)).transpose())
                    .collect::<Outcome<Vec<_>>>()?;
                inputs.iter().flatten().try_for_each(|input| {
                    self.budget.spend(&[if let Value::Tensor(own) = input {
                        own.elements.len() / 8
                    } else {
                        1
                    }])
                })?;
                if let Some(value) =
                    constant_or_label(node, &inputs, &mut labels, (&mut self.store, &self.budget))?
                {
                    return Ok(vec![value]);
                }
                let tensor = |value: &Value| {
                    if let Value::Tensor(tensor) = value {
                        Ok(tensor.clone())
                    } else {
                        refuse("numbers, where it has text or labels")
                    }
                };
                let call = &Call {
                    node,
                    inputs: inputs
                        .into_iter()
                        .map(|input| input.map(tensor).transpose())
                        .collect::<Outcome<_>>()?,
                };
                let tensors = match rearrange(call, stand_in, &self.budget)? {
                    Some(tensors) => tensors,
                    None if is_recurrent(node) => sketch.recur(call, &mut time)?,
                    None => vec![sketch.compute(call, self.operator_set)?],
                };
                node.check_all_read().map(|()| tensors.into_iter().map(Value::Tensor).collect())
            };
            let results = run().map_err(|needs| Refusal { node: number, needs })?;
            values.extend(node.outputs.iter().cloned().zip(results));
        }

        let (mut outputs, mut state, mut chosen, mut layout) =
            (Vec::new(), None, Vec::new(), Layout::default());
        let last = time.rows[time.rows.len() - time.cases..].to_vec();
        for name in &self.outputs {
            let in_output = |needs| format!("{needs}, in its output {name:?}");
            let tensor = match values.get(name) {
                Some(Value::Tensor(tensor)) if tensor.sort != Sort::Truncated => tensor,
                Some(Value::Label(units)) => {
                    chosen.push(units);
                    continue;
                }
                _ => return Err(in_output("numbers".into()).into()),
            };
            let (own, units) = tensor.by_rows().map_err(in_output)?;
            let given = |state: &Tensor| state.by_rows().map_or(Vec::new(), |rows| rows.1);
            let returns = |state: &Tensor| {
                let starts: HashMap<_, _> = time.starts.iter().copied().collect();
                own == last && given(state).iter().map(|unit| starts.get(unit)).eq(units.iter().map(Some))
            };
            if let Some(place) = states.iter().position(returns) {
                let used = given(&states.remove(place));
                time.starts.retain(|start| !used.contains(&start.0));
            } else if name == "next_state"
                && time.rows.is_empty()
                && states.len() == 1
                && own.iter().copied().eq(0..rows as u32)
            {
                state = sketch
                    .first_layer(&given(&states.remove(0)))
                    .filter(|own| own.1 == units.len())
                    .map(|own| (own.0, units));
            } else if own.len() == rows && (!last.is_empty() || own.is_sorted()) || own == last {
                layout.outputs.push((units.len(), own.len() == rows));
                outputs.extend(units);
            } else {
                return Err(in_output(ALIKE.into()).into());
            }
        }
        if !time.starts.is_empty() {
            return Err(Refusal::from(
                "initial states that are constant, or else are inputs that it also returns".to_string(),
            ));
        }
        // A softmax does not change which is the greatest.
        let scores = sketch.first_layer(&outputs).map(|(layer, _)| sketch.part(layer));
        let is_shown = |units: &Vec<Unit>| {
            *units == outputs
                || matches!(scores, Some(Part::Units { sums, activation: Softmax, normalisation: None }) if sums == units)
        };
        if !chosen.iter().copied().all(is_shown) {
            return Err(Refusal::from(
                "to give the scores or probabilities from which it chooses a class".to_string(),
            ));
        } else if outputs.is_empty() {
            return Err(Refusal::from(
                "an output other than the state that it is given and returns".to_string(),
            ));
        }
        if !(time.rows.is_empty() || time.rows.len() == rows) {
            return Err(Refusal::from(ALIKE.to_string()));
        }
        let is_recurrent = state.is_some() || !time.rows.is_empty();
        layout.ticks = time
            .rows
            .len()
            .checked_div(time.cases)
            .filter(|&ticks| given_states == 0 && Some(ticks) != stand_in);
        layout.inputs = sketch
            .layers
            .iter()
            .filter(|layer| matches!(layer.0, Part::Input))
            .map(|layer| layer.1)
            .collect();
        Ok(Reading { sketch, outputs, state, labels, is_recurrent, layout })
    }
}

/// Constants, and the nodes by which a classifier names its choice.
#[inline]
fn constant_or_label(
    node: &Node,
    inputs: &[Option<&Value>],
    labels: &mut Vec<String>,
    (store, budget): (&mut Store, &Budget),
) -> Outcome<Option<Value>> {
    let as_texts = |numbers: Vec<f64>| numbers.iter().map(f64::to_string).collect();
    Ok(Some(match (&*node.operator, inputs) {
        ("Constant", _) => match node.attribute("value") {
            Some(value) => constant(&value.message(5)?, store, budget)?,
            None => {
                let forms = [
                    ("value_float", Sort::Real),
                    ("value_floats", Sort::Real),
                    ("value_int", Sort::Whole),
                    ("value_ints", Sort::Whole),
                ];
                let (name, sort) =
                    forms.into_iter().find(|form| node.attribute(form.0).is_some()).ok_or("numbers")?;
                let list = Tensor::of_numbers(&node.numbers(name)?.unwrap_or_default(), sort);
                Value::Tensor(if name.ends_with('s') { list } else { list.reshaped(Vec::new())? })
            }
        },
        ("ConstantOfShape", [Some(Value::Tensor(shape))]) => {
            let value =
                node.attribute("value").map(|value| store.tensor(&value.message(5)?, budget)).transpose()?;
            let shape: Vec<_> = shape.numbers()?.iter().map(|&size| size as usize).collect();
            Value::Tensor(
                value
                    .unwrap_or(Tensor::of_numbers(&[0.0], Sort::Real))
                    .reshaped(Vec::new())?
                    .broadcast(&shape, budget)?,
            )
        }
        ("ArgMax", [Some(Value::Tensor(scores))])
            if scores.axis(node.number("axis", 0.0)?)? + 1 == scores.shape.len() =>
        {
            Value::Label(scores.lines()?.1)
        }
        ("ArrayFeatureExtractor", [Some(classes), Some(label @ Value::Label(_))]) => {
            *labels = match classes {
                Value::Texts(texts) => texts.clone(),
                Value::Tensor(numbers) => as_texts(numbers.numbers()?),
                Value::Label(_) => return refuse("a list of classes"),
            };
            (*label).clone()
        }
        ("ZipMap", [Some(scores)]) => {
            *labels = node.numbers("classlabels_int64s")?.map_or(node.texts("classlabels_strings"), as_texts);
            (*scores).clone()
        }
        ("Reshape" | "Cast" | "Identity", [Some(label @ Value::Label(_)), ..]) => (*label).clone(),
        _ => return Ok(None),
    }))
}
