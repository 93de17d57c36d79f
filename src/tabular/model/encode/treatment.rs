//! What one column becomes.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::categories::{Categories, Spellings};
use super::identifiers::{Identifier, identifier};
use super::knots::{Knots, Place};
use super::known::Known;
use crate::error::Result;
use crate::tabular::Column;
use crate::tabular::cell::TRUTHS;
use crate::tabular::cell::date::Dates;
use crate::tabular::column::Decider;
use crate::tabular::model::learn::Targets;
use crate::tabular::reading::Reading;

const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.2425 * DAY;
/// The most categories of one column that are known by name.
const MOST_KNOWN: usize = 20_000;
/// A category's effect is drawn toward 0 as if by so many more rows.
const PRIOR_ROWS: f32 = 10.0;

/// One side of a number or a date.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aspect {
    Value,
    TimeOfYear,
    TimeOfDay,
    Weekday,
    /// The value as the name of a group, with a knot for each.
    Code,
}

impl Aspect {
    #[inline]
    pub(crate) fn period(self) -> Option<f64> {
        [None, Some(YEAR), Some(DAY), Some(7.0 * DAY), None][self as usize]
    }

    /// The steps that it is rounded down to.
    #[inline]
    pub(crate) fn grain(self) -> Option<f64> {
        (self == Self::Weekday).then_some(DAY)
    }

    #[inline(always)]
    fn of(self, value: f64) -> f64 {
        let value = self.period().map_or(value, |period| value - (value / period).floor() * period);
        self.grain().map_or(value, |grain| (value / grain).floor())
    }

    pub(super) fn name(self) -> &'static str {
        ["value", "time of year", "time of day", "weekday", "code"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Ignored,
    Empty,
    Constant,
    Identifier,
    NoRepeats,
}

impl Reason {
    #[inline]
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Ignored => "it was to be ignored",
            Self::Empty => "it is empty",
            Self::Constant => "it is the same in every row",
            Self::Identifier => "it looks like an identifier (Table::mark_as_numbers keeps it)",
            Self::NoRepeats => "its values hardly recur, like names or identifiers",
        }
    }
}

/// The mean target of each known category, or one class's share, as a number of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub values: Vec<f32>,
    pub knots: Knots,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Text {
    pub spellings: Spellings,
    /// The first so many categories have an input each. One more stands for all the others, seen or not.
    pub common: usize,
    pub effects: Vec<Effect>,
    /// The chance that a cell holds a category that is not known.
    pub novelty: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Treatment {
    LeftOut(Reason),
    Numbers(Vec<(Aspect, Knots)>),
    Text(Text),
}

/// Inputs among which each cell has one [`Place`].
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Ordered(&'a Knots),
    /// So many categories, and then an input for the rest.
    Nominal(usize),
}

impl Part<'_> {
    #[inline]
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Ordered(knots) => knots.width(),
            Self::Nominal(count) => count.saturating_add(1),
        }
    }
}

/// What the treatment of a column depends on, besides its cells.
#[derive(Clone, Copy)]
pub(crate) struct Allowance<'a> {
    pub pieces: usize,
    pub categories: usize,
    pub keeps_identifiers: bool,
    pub targets: &'a Targets,
}

impl Treatment {
    /// Also returns the rows' places, part by part.
    #[inline]
    pub(super) fn of(
        column: &Column,
        known: &mut Known,
        allowance: Allowance,
    ) -> Result<(Self, Vec<Vec<Place>>)> {
        if let Reading::Truth | Reading::Text = known.reading {
            return Ok(Self::of_text(Categories::of(column), allowance));
        }
        let values = column.values()?;
        let (least, most) =
            values.iter().fold((f64::NAN, f64::NAN), |(least, most), x| (x.min(least), x.max(most)));
        let aspects: &[Aspect] = match &mut known.reading {
            Reading::Numbers(notation) => {
                notation.takes_truth = values.iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
                let is_open = column.decider != Decider::User && notation.unit.is_empty();
                match is_open.then(|| identifier(&known.name, &values)).flatten() {
                    Some(Identifier::OfRows) if !allowance.keeps_identifiers => {
                        return Ok((Self::LeftOut(Reason::Identifier), vec![]));
                    }
                    Some(Identifier::OfGroups(codes)) => {
                        let knots = Knots { inner: (0, codes.len() - 1), values: codes };
                        let places = values.iter().map(|&value| knots.place(value)).collect();
                        return Ok((Self::Numbers(vec![(Aspect::Code, knots)]), vec![places]));
                    }
                    _ => {}
                }
                &[Aspect::Value]
            }
            Reading::Dates(Dates::Clock | Dates::Minutes) => &[Aspect::Value],
            // What has not come round twice is only the trend again.
            _ if most - least < 2.0 * DAY => &[Aspect::Value],
            _ if most - least < 14.0 * DAY => &[Aspect::Value, Aspect::TimeOfDay],
            _ if most - least < 1.2 * YEAR => &[Aspect::Value, Aspect::TimeOfDay, Aspect::Weekday],
            _ => &[Aspect::Value, Aspect::TimeOfDay, Aspect::Weekday, Aspect::TimeOfYear],
        };
        let has_gaps = values.iter().filter(|value| value.is_nan()).count() >= 3;
        let part = |&aspect: &Aspect| {
            let numbers: Vec<f64> = values.iter().map(|&value| aspect.of(value)).collect();
            // A tick or a blank tells as much as a yes or a no.
            let marks = || Knots { values: vec![least.next_down(), least], inner: (0, 1) };
            let knots =
                Knots::of(&numbers, allowance.pieces.max(if aspect == Aspect::Weekday { 7 } else { 1 }));
            let knots =
                knots.or_else(|| (aspect == Aspect::Value && has_gaps && least > f64::MIN).then(marks))?;
            Some((numbers.into_iter().map(|number| knots.place(number)).collect(), (aspect, knots)))
        };
        let (places, parts): (Vec<_>, Vec<_>) = aspects.iter().filter_map(part).unzip();
        let reason = if least.is_nan() { Reason::Empty } else { Reason::Constant };
        Ok((if parts.is_empty() { Self::LeftOut(reason) } else { Self::Numbers(parts) }, places))
    }

    #[inline]
    fn of_text(
        Categories { names, spellings, codes }: Categories,
        allowance: Allowance,
    ) -> (Self, Vec<Vec<Place>>) {
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&at| Reverse(names[at].1));
        let with_rows = |least: usize| order.partition_point(|&at| names[at].1 >= least);
        // An input for a rare name would only let the net learn its rows by heart.
        let common = with_rows(if names.len() > 16 { 3 } else { 1 }).min(allowance.categories);
        if names.len() == 1
            || common == 0
            || (common < 3 && 20 * order[..common].iter().map(|&at| names[at].1).sum::<usize>() < codes.len())
        {
            let reason = if names.len() > 1 {
                Reason::NoRepeats
            } else if names[0].0.is_empty() {
                Reason::Empty
            } else {
                Reason::Constant
            };
            return (Self::LeftOut(reason), vec![]);
        }
        let known = if names.len() <= 1000 { names.len() } else { with_rows(2).min(MOST_KNOWN) };
        let mut numbers = vec![usize::MAX; names.len()];
        order[..known].iter().enumerate().for_each(|(number, &at)| numbers[at] = number);
        let rows: Vec<usize> = codes.iter().map(|&code| numbers[code as usize]).collect();
        let mut places = vec![rows.iter().map(|&number| Place::on(number.min(common))).collect()];

        // Categories that recur often but have no input still tell something through their targets.
        let frequent = with_rows(4).min(known);
        let has_tail =
            20 * rows.iter().filter(|number| (common..frequent).contains(number)).count() > rows.len();
        let outputs = allowance.targets.chief_outputs().into_iter().filter(|_| has_tail);
        let effects = outputs.filter_map(|output| Effect::of(&rows, frequent, output, allowance));
        let effects = effects.map(|(effect, own)| (places.push(own), effect).1).collect();
        let familiar: usize = order[..with_rows(2).min(known)].iter().map(|&at| names[at].1).sum();
        let spellings = spellings
            .0
            .into_iter()
            .map(|(text, at)| (text, numbers[at]))
            .filter(|&(_, number)| number < known);
        let novelty = 1.0 - familiar as f64 / (rows.len() + 1) as f64;
        (Self::Text(Text { spellings: Spellings::new(spellings), common, effects, novelty }), places)
    }

    #[inline]
    pub(crate) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let (numbers, text) = match self {
            Self::LeftOut(_) => (&[][..], None),
            Self::Numbers(parts) => (&parts[..], None),
            Self::Text(text) => (&[][..], Some(text)),
        };
        let of_number = |(aspect, knots): &(Aspect, Knots)| {
            matches!(aspect, Aspect::Weekday | Aspect::Code) && knots.values.len() > 2
        };
        let numbers = numbers.iter().map(move |part| {
            if of_number(part) { Part::Nominal(part.1.values.len()) } else { Part::Ordered(&part.1) }
        });
        let effects =
            text.into_iter().flat_map(|text| &text.effects).map(|effect| Part::Ordered(&effect.knots));
        numbers.chain(text.map(|text| Part::Nominal(text.common))).chain(effects)
    }

    #[inline]
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::LeftOut(_) => 0,
            Self::Numbers(parts) => parts.iter().map(|(_, knots)| knots.width()).sum(),
            Self::Text(text) => {
                text.common + 1 + text.effects.iter().map(|effect| effect.knots.width()).sum::<usize>()
            }
        }
    }

    /// Gives `take` the place of a number, or of NaN for a gap, in each part. The inputs start at `first`.
    #[inline(always)]
    pub(super) fn place_number(
        parts: &[(Aspect, Knots)],
        number: f64,
        mut first: usize,
        mut take: impl FnMut(Place),
    ) {
        for (aspect, knots) in parts {
            let place = knots.place(aspect.of(number));
            // A new group is nothing like those whose numbers are next to its own.
            let is_new = *aspect == Aspect::Code && knots.values.get(place.at as usize) != Some(&number);
            take(if is_new { knots.place(f64::NAN) } else { place }.after(first));
            first += knots.width();
        }
    }
}

impl Text {
    /// For an export, which knows no rules: its spellings, those of a gap, and the other words for truth.
    #[inline]
    pub(crate) fn spellings_and_gaps(&self, known: &Known) -> Spellings {
        let gaps = known.gaps.markers().filter_map(|marker| Some((marker.into(), self.spellings.exact("")?)));
        let words = TRUTHS.as_flattened().iter().filter(|word| self.spellings.exact(word).is_none());
        let truths = words.filter_map(|&word| Some((word.into(), self.spellings.find(word)?)));
        Spellings::new(gaps.chain(truths).chain(self.spellings.0.iter().cloned()))
    }

    /// As [`Treatment::place_number`], for the number of a category if it is known.
    #[inline(always)]
    pub(super) fn place(&self, category: Option<usize>, mut first: usize, mut take: impl FnMut(Place)) {
        take(Place::on(first + category.map_or(self.common, |number| number.min(self.common))));
        first += self.common + 1;
        for Effect { values, knots } in &self.effects {
            take(
                knots
                    .place(category.and_then(|number| values.get(number)).map_or(0.0, |&value| value.into()))
                    .after(first),
            );
            first += knots.width();
        }
    }
}

impl Effect {
    /// A training row is given the effect as nine tenths of the rows show it, without its own target.
    #[inline]
    fn of(rows: &[usize], count: usize, output: usize, allowance: Allowance) -> Option<(Self, Vec<Place>)> {
        let (targets, tenth) = (allowance.targets, |row: usize| {
            ((row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) / 7 % 10) as usize
        });
        let mean = (0..rows.len()).map(|row| f64::from(targets.output(row, output))).sum::<f64>()
            / rows.len() as f64;
        let mut sums = vec![[(0.0, 0.0); 10]; count];
        for (row, &number) in rows.iter().enumerate().filter(|&(_, &number)| number < count) {
            let (sum, seen) = &mut sums[number][tenth(row)];
            (*sum, *seen) = (*sum + targets.output(row, output) - mean as f32, *seen + 1.0);
        }
        let effect = |number: usize, without: usize| {
            let others = sums.get(number).into_iter().flatten().enumerate().filter(|&(at, _)| at != without);
            let (sum, seen) = others.fold((0.0, 0.0), |all, (_, own)| (all.0 + own.0, all.1 + own.1));
            // It is drawn in by the same factor with and without the tenth, or new rows would meet larger effects.
            let all: f32 = sums.get(number).into_iter().flatten().map(|own| own.1).sum();
            sum / f32::max(seen, 1.0) * all / (all + PRIOR_ROWS)
        };
        let numbers: Vec<f64> =
            rows.iter().enumerate().map(|(row, &number)| effect(number, tenth(row)).into()).collect();
        // With finer knots, the net could tell from a category's effect which rows were left out of it.
        let knots = Knots::of(&numbers, 3)?;
        let places = numbers.into_iter().map(|number| knots.place(number)).collect();
        Some((Self { values: (0..count).map(|number| effect(number, 10)).collect(), knots }, places))
    }
}

impl fmt::Display for Treatment {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeftOut(reason) => write!(f, "left out: {}", reason.text()),
            Self::Numbers(parts) => {
                let part = |(aspect, knots): &(Aspect, Knots)| match (aspect, knots.values.len()) {
                    (Aspect::Code, count) => {
                        format!("{count} codes (Table::mark_as_numbers makes them a quantity)")
                    }
                    (_, count) => format!("{} at {count} knots", aspect.name()),
                };
                f.write_str(&parts.iter().map(part).collect::<Vec<_>>().join(", "))
            }
            Self::Text(Text { spellings, common, effects, .. }) => {
                write!(f, "{common} categories")?;
                let has_rare = spellings.0.iter().any(|(_, number)| number >= common);
                f.write_str(if !effects.is_empty() {
                    ", and the mean target of rarer ones"
                } else if has_rare {
                    ", and the rarer ones as one"
                } else {
                    ""
                })
            }
        }
    }
}
