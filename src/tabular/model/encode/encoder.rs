//! All of a model's columns, and a table as their places.

use std::fmt;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::knots::Place;
use super::known::{Known, KnownTable};
use super::treatment::{Allowance, Aspect, Part, Reason, Text, Treatment};
use crate::error::{Error, Result, check_names, same_size, within_limit};
use crate::kernel::Interrupt;
use crate::kernel::Threads;
use crate::tabular::cell::number::Numeral;
use crate::tabular::cells::{Doubt, NAME, quoted};
use crate::tabular::column::Decider;
use crate::tabular::reading::Reading;
use crate::tabular::schema::write_aligned;
use crate::tabular::{Column, Table};

const MOST_VALUES: usize = 1 << 30;

/// What a table model makes of its columns, to look at or to feed a net of your own.
///
/// A number has an input at each of some *knots*, which are quantiles from training. It turns on the two around it,
/// in shares that add up to 1, or else an input for a gap. Text turns on the input of its category, or one that stands
/// for all rare and new ones. Printing an encoder shows what each column became.
///
/// ```
/// use ravine::tabular::{Fit, Table};
///
/// let table = Table::read("size,shop,price\n1,a,5\n3,a,9\n".as_bytes())?;
/// let encoder = Fit::default().regressor(&table, "price")?.encoder().clone();
/// assert_eq!(encoder.input_names(), ["size = 1", "size = 3", "size is missing"]);
/// assert_eq!(encoder.encode(&Table::read("size\n1.5\n".as_bytes())?)?.as_slice(), [0.75, 0.25, 0.0]);
/// assert_eq!(encoder.left_out().collect::<Vec<_>>(), [("shop", "it is the same in every row")]);
/// # Ok::<(), ravine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoder {
    pub(crate) table: KnownTable,
    pub(crate) treatments: Vec<Treatment>,
}

/// The rows of a table, each with one place for each part.
pub(crate) struct Coded {
    pub rows: usize,
    pub parts: usize,
    pub places: Vec<Place>,
}

impl Coded {
    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[Place] {
        &self.places[row * self.parts..][..self.parts]
    }
}

impl Encoder {
    /// Also returns the training rows. `ignored` has places among the table's columns.
    #[inline]
    pub(crate) fn fit(
        table: &Table,
        mut known: KnownTable,
        ignored: &[usize],
        allowance: Allowance,
    ) -> Result<(Self, Coded)> {
        let columns: Vec<_> =
            table.columns.iter().enumerate().filter(|&(at, _)| at != known.target_place).collect();
        let mut results: Vec<_> =
            columns.iter().map(|_| Ok((Treatment::LeftOut(Reason::Ignored), vec![]))).collect();
        let jobs = columns.iter().zip(&mut known.columns).zip(&mut results);
        Threads::All.if_worth(50 * table.rows() * columns.len()).for_each(
            jobs,
            |((&(at, column), known), result)| {
                if !ignored.contains(&at) {
                    *result = Interrupt::check().and_then(|()| Treatment::of(column, known, allowance));
                }
            },
        );
        let (treatments, places): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_>>()?;
        let (encoder, places) =
            (Self { table: known, treatments }, places.into_iter().flatten().collect::<Vec<_>>());
        let spellings = encoder.texts().flat_map(|text| &text.spellings.0).map(|(spelling, _)| spelling);
        let names = encoder.table.columns.iter().chain([&encoder.table.target]).map(|known| &known.name);
        check_names("bytes in the names of columns and categories", names.chain(spellings))?;
        let firsts: Vec<usize> = starts(encoder.parts().map(Part::width)).collect();
        let row = |row: usize| {
            places.iter().zip(&firsts).map(move |(part, &first): (&Vec<Place>, _)| part[row].after(first))
        };
        let mut coded = Coded {
            rows: table.rows(),
            parts: places.len(),
            places: Vec::with_capacity(table.rows() * places.len()),
        };
        (0..table.rows()).for_each(|at| coded.places.extend(row(at)));
        Ok((encoder, coded))
    }

    #[inline]
    fn texts(&self) -> impl Iterator<Item = &Text> {
        self.treatments
            .iter()
            .filter_map(|treatment| if let Treatment::Text(text) = treatment { Some(text) } else { None })
    }

    #[inline]
    pub(crate) fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.treatments.iter().flat_map(Treatment::parts)
    }

    /// The names of the training table's columns, without the target.
    #[inline]
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.table.columns.iter().map(|known| known.name.as_str())
    }

    /// The columns that give no input, each with the reason. A new table need not have them.
    #[inline]
    pub fn left_out(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let reason = |treatment: &Treatment| {
            if let Treatment::LeftOut(reason) = treatment { Some(reason.text()) } else { None }
        };
        self.columns()
            .zip(&self.treatments)
            .filter_map(move |(name, treatment)| Some((name, reason(treatment)?)))
    }

    /// The number of inputs.
    #[inline]
    pub fn width(&self) -> usize {
        self.parts().map(Part::width).fold(0, usize::saturating_add)
    }

    /// What each input stands for, such as `size = 3` or `colour = red`.
    #[inline]
    pub fn input_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (column, treatment) in self.columns().zip(&self.treatments) {
            let at_knots = |name: String, knots: &[f64]| {
                knots
                    .iter()
                    .map(|knot| format!("{name} = {knot}"))
                    .chain([format!("{name} is missing")])
                    .collect::<Vec<_>>()
            };
            match treatment {
                Treatment::LeftOut(_) => {}
                Treatment::Numbers(parts) => {
                    names.extend(parts.iter().flat_map(|(aspect, knots)| match aspect {
                        Aspect::Value => at_knots(column.into(), &knots.values),
                        _ => at_knots(format!("{} of {column}", aspect.name()), &knots.values),
                    }))
                }
                Treatment::Text(Text { spellings, common, effects, .. }) => {
                    let spelling = |number| {
                        spellings.0.iter().find(|spelling| spelling.1 == number).map_or("", |found| &found.0)
                    };
                    names.extend((0..*common).map(spelling).map(|text| {
                        format!("{column} {}{text}", if text.is_empty() { "is missing" } else { "= " })
                    }));
                    names.push(format!("{column} is rare or new"));
                    names.extend(effects.iter().zip(1..).flat_map(|(effect, at)| {
                        at_knots(format!("effect {at} of {column}"), &effect.knots.values)
                    }));
                }
            }
        }
        names
    }

    /// The inputs for each row, all from 0 to 1.
    ///
    /// # Errors
    /// If a column is absent, cannot be read as it was in training, or holds nothing that is recognised; or past 2³⁰
    /// values.
    #[inline]
    pub fn encode(&self, table: &Table) -> Result<DMatrix<f32>> {
        within_limit("rows times inputs", MOST_VALUES, table.rows() as u128 * self.width() as u128)?;
        let coded = self.coded(table)?;
        let mut inputs = DMatrix::zeros(coded.rows, self.width());
        for row in 0..coded.rows {
            coded
                .row(row)
                .iter()
                .flat_map(|place| place.entries())
                .for_each(|(at, value)| inputs[(row, at as usize)] = value);
        }
        Ok(inputs)
    }

    /// The columns that hold categories which the model does not know, each with the number of such cells. It treats
    /// them as it does rare ones.
    ///
    /// # Errors
    /// If a column is absent.
    #[inline]
    pub fn unrecognised(&self, table: &Table) -> Result<Vec<(&str, usize)>> {
        let (table, mut counts) = (self.table.headed(table)?, Vec::new());
        for (at, (known, treatment)) in self.table.columns.iter().zip(&self.treatments).enumerate() {
            let Treatment::Text(text) = treatment else { continue };
            let count = Found::of(&self.table.column(&table, at)?, known, text).unknown;
            counts.extend((count > 0).then_some((known.name.as_str(), count)));
        }
        Ok(counts)
    }

    #[inline]
    pub(crate) fn coded(&self, table: &Table) -> Result<Coded> {
        let (table, parts) = (self.table.headed(table)?, self.parts().count());
        within_limit("rows times columns", MOST_VALUES, table.rows() as u128 * parts as u128)?;
        let (mut places, mut part, mut first) = (vec![Place::default(); table.rows() * parts], 0, 0);
        for (at, (known, treatment)) in self.table.columns.iter().zip(&self.treatments).enumerate() {
            let (count, mut next) = (treatment.parts().count(), (part, 0));
            let mut put = |place| {
                places[next.0 + next.1] = place;
                next = if next.1 + 1 < count { (next.0, next.1 + 1) } else { (next.0 + parts, 0) };
            };
            match treatment {
                Treatment::LeftOut(_) => {}
                Treatment::Numbers(own) => {
                    self.table
                        .column(&table, at)?
                        .read(|number| Treatment::place_number(own, number, first, &mut put))?;
                }
                Treatment::Text(text) => {
                    let column = self.table.column(&table, at)?;
                    let found = Found::of(&column, known, text);
                    found.check(&column, known, text)?;
                    found
                        .codes
                        .iter()
                        .for_each(|&code| text.place(found.categories[code as usize], first, &mut put));
                }
            }
            (part, first) = (part + count, first + treatment.width());
        }
        Ok(Coded { rows: table.rows(), parts, places })
    }

    /// Checks one that comes from a file.
    #[inline]
    pub(crate) fn check(&self, inputs: usize) -> Result<()> {
        self.table.check()?;
        same_size("number of saved treatments", self.table.columns.len(), self.treatments.len())?;
        let numbers = self
            .treatments
            .iter()
            .flat_map(|treatment| if let Treatment::Numbers(parts) = treatment { &parts[..] } else { &[] });
        let mut knots = numbers
            .map(|(_, knots)| knots)
            .chain(self.texts().flat_map(|text| &text.effects).map(|effect| &effect.knots));
        if !knots.all(|knots| knots.are_sound()) {
            return Err(Error::unsupported("a saved table model", "knots that rise"));
        }
        same_size("number of inputs of the saved net", self.width().max(1), inputs)
    }
}

/// The sum of the widths before each one.
pub(crate) fn starts(widths: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    widths.scan(0, |sum, width| Some(std::mem::replace(sum, *sum + width)))
}

/// A new column's cells as known categories.
struct Found {
    /// For each different cell.
    categories: Vec<Option<usize>>,
    codes: Vec<u32>,
    /// The cells that are no gaps, and those of them that are not known.
    values: usize,
    unknown: usize,
    first_unknown: Option<usize>,
    first_unknown_number: Option<usize>,
}

impl Found {
    #[inline]
    fn of(column: &Column, known: &Known, text: &Text) -> Self {
        let (samples, codes) = column.cells.distinct();
        let is_gap = |cell: &str| known.reading.is_gap(&column.gaps, cell);
        let categories: Vec<_> =
            samples.iter().map(|sample| text.spellings.find_or_gap(&sample.text, is_gap)).collect();
        let values = || samples.iter().zip(&categories).filter(|(sample, _)| !is_gap(&sample.text));
        let unknown = || values().filter(|(_, category)| category.is_none()).map(|(sample, _)| sample);
        Self {
            values: values().map(|(sample, _)| sample.count).sum(),
            unknown: unknown().map(|sample| sample.count).sum(),
            first_unknown: unknown().next().map(|sample| sample.row),
            first_unknown_number: unknown()
                .find(|sample| Numeral::of(&sample.text).is_some())
                .map(|sample| sample.row),
            categories,
            codes,
        }
    }

    /// It is an error if nothing is recognised, unless chance could explain that, or if truth has another code.
    #[inline]
    fn check(&self, column: &Column, known: &Known, text: &Text) -> Result<()> {
        let is_truth = known.reading == Reading::Truth;
        let is_unlikely = is_truth || (self.values > 1 && text.novelty.powf(self.values as f64) < 1e-3);
        let row = self.first_unknown.filter(|_| self.unknown == self.values && is_unlikely);
        let Some(row) = row
            .or(self.first_unknown_number.filter(|_| is_truth))
            .filter(|_| column.decider != Decider::User)
        else {
            return Ok(());
        };
        let common = text.spellings.0.iter().filter(|(spelling, number)| !spelling.is_empty() && *number < 4);
        let some = common.take(4).map(|(spelling, _)| quoted(spelling)).collect::<Vec<_>>().join(" or ");
        let advice = format!("if these are new categories, use Table::mark_as_text({NAME})");
        Err(column
            .error(&Doubt { row, expected: format!("cells as in training, such as {some} ({advice})") }))
    }
}

impl fmt::Display for Encoder {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} inputs from {} of {} columns",
            self.width(),
            self.treatments.len() - self.left_out().count(),
            self.treatments.len()
        )?;
        write_aligned(
            f,
            &self.columns().zip(self.treatments.iter().map(Treatment::to_string)).collect::<Vec<_>>(),
        )
    }
}
