//! Whether a row names the columns below it.

use std::collections::HashSet;

use super::rows::Row;
use crate::tabular::cell::date::Dates;
use crate::tabular::cell::gaps::Gaps;
use crate::tabular::cell::number::Numeral;

/// What a cell looks like on its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Gap,
    Number,
    /// A number with a unit.
    Amount,
    Date,
    Word,
}

impl Sort {
    #[inline]
    pub(super) fn among(cell: &str, gaps: &Gaps) -> Self {
        if gaps.among_text(cell) { Self::Gap } else { Self::of(cell) }
    }

    #[inline]
    pub(super) fn of(cell: &str) -> Self {
        match Numeral::of(cell) {
            Some(numeral) if numeral.is_bare() => Self::Number,
            Some(numeral) if numeral.is_amount() => Self::Amount,
            _ if Gaps::default().among_values(cell) => Self::Gap,
            _ if Dates::could_be(cell) => Self::Date,
            _ => Self::Word,
        }
    }
}

/// Whether a table's names are its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Header {
    #[default]
    Given,
    /// The cells show it.
    Clear(&'static str),
    /// It could also be a row.
    Likely(&'static str),
    Unseen(&'static str),
    Denied,
}

impl Header {
    #[inline]
    pub(crate) fn is_there(self) -> bool {
        !matches!(self, Self::Unseen(_) | Self::Denied)
    }
}

/// What the cells of a first row show, each beside the cells below it.
#[derive(Default)]
struct Signs {
    /// Words above values.
    names: usize,
    /// Words that recur below.
    repeats: usize,
    /// Words that do not, though those below are few and recur.
    stand_out: usize,
    /// Values above their like, or NaN for those that are no plain numbers.
    values: Vec<f64>,
    /// Those of them that are far from the ones below, and those that are whole above fractions.
    far: usize,
    whole: usize,
}

impl Signs {
    #[inline]
    fn add(&mut self, cell: &str, sort: Sort, below: &[(&str, Sort)]) {
        let share = |test: &dyn Fn(&(&str, Sort)) -> bool| {
            below.iter().filter(|other| test(other)).count() as f64 / below.len() as f64
        };
        let usual = [Sort::Number, Sort::Amount, Sort::Date]
            .into_iter()
            .find(|&sort| share(&|other| other.1 == sort) > 0.5);
        match (sort, usual) {
            (Sort::Gap, _) => {}
            (Sort::Word, Some(_))
            | (Sort::Date, Some(Sort::Number | Sort::Amount))
            | (Sort::Number, Some(Sort::Date)) => self.names += 1,
            (Sort::Amount, Some(Sort::Number)) if below.len() > 1 => self.names += 1,
            (_, None) if below.iter().any(|other| other.0 == cell) => self.repeats += 1,
            (Sort::Word, None) => {
                let different = below.iter().map(|other| other.0).collect::<HashSet<_>>().len();
                self.stand_out += usize::from(below.len() >= 8 * different.max(1));
            }
            (_, None) if is_year(value(cell)) && share(&|other| other.1 == Sort::Word) == 1.0 => {
                self.names += 1
            }
            _ => {
                let (own, others) = (value(cell), below.iter().map(|other| value(other.0)));
                let (least, most) =
                    others.fold((f64::NAN, f64::NAN), |(least, most), x| (x.min(least), x.max(most)));
                let (size, span) = (least.abs().max(most.abs()), most - least);
                let is_outside = below.len() >= 8 && (own < least - span || own > most + span);
                let is_odd_year = is_year(own) && share(&|other| is_year(value(other.0))) < 0.5;
                self.far += usize::from(is_outside || is_odd_year || own.abs() > 10.0 * size);
                self.whole += usize::from(
                    !cell.contains(['.', ',']) && share(&|other| other.0.contains(['.', ','])) > 0.5,
                );
                self.values.push(own);
            }
        }
    }
}

#[inline]
fn value(cell: &str) -> f64 {
    Numeral::of(cell).and_then(|number| number.value('.').or(number.value(','))).unwrap_or(f64::NAN)
}

#[inline]
fn is_year(number: f64) -> bool {
    number.fract() == 0.0 && (1700.0..2200.0).contains(&number)
}

/// Whether `first` names the columns of `body`, or `None` if the signs disagree.
#[inline]
pub(super) fn judge(first: &Row, body: &[&Row], gaps: &Gaps) -> Option<Header> {
    // Files that were joined repeat their header.
    let body: Vec<&Row> =
        body.iter().copied().filter(|row| first.len() == 1 || !row.cells().eq(first.cells())).collect();
    let (mut signs, sorted) = (Signs::default(), |cell| (cell, Sort::among(cell, gaps)));
    for (column, (cell, sort)) in first.cells().map(sorted).enumerate() {
        let below =
            body.iter().map(|row| sorted(row.cell(column))).take(40_000_usize.div_ceil(first.len()).max(4));
        signs.add(cell, sort, &below.filter(|&(_, sort)| sort != Sort::Gap).collect::<Vec<_>>());
    }
    let Signs { names, repeats, stand_out, values, far, whole } = signs;
    let (count, steps) = (values.len(), values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>());
    let are_sorted = steps.iter().all(|&step| step > 0.0) || steps.iter().all(|&step| step < 0.0);
    let are_even = are_sorted && steps.iter().all(|&step| step == steps[0]);
    let are_years = are_sorted
        && far == count
        && values.iter().all(|&x| is_year(x))
        && steps.iter().all(|step| step.abs() <= 30.0);
    // As pandas numbers its columns.
    let are_places = values.iter().zip(0..).all(|(&x, place)| x == f64::from(place));
    let has_index = first.cell(0).is_empty() && body.iter().all(|row| row.cell(0).parse::<u64>().is_ok());
    let starts_with_word = matches!(sorted(first.cell(0)).1, Sort::Word | Sort::Gap);
    let is_series = are_even && count > 2 && (whole == count || stand_out > 0 || are_places && count > 4);
    let are_measures = are_sorted
        && far == count
        && values.iter().all(|x| !is_year(*x))
        && count + usize::from(starts_with_word) > 2;
    match (names, count) {
        (0, 0) if repeats == 0 => Some(Header::Likely("no cell of it recurs below")),
        (0, 0) => {
            (3 * stand_out <= repeats).then_some(Header::Unseen("a cell of the first row recurs below"))
        }
        (_, 0) => (names > repeats).then_some(Header::Clear("it has words above values")),
        _ if are_years && count + names > 1 => Some(Header::Clear("it has years above other numbers")),
        _ if are_places && has_index && !body.is_empty() => {
            Some(Header::Clear("it numbers the columns, beside row numbers"))
        }
        (1.., 2..) if are_places || are_measures || are_even && count > 2 => {
            Some(Header::Clear("it has words and numbered columns"))
        }
        (0, _)
            if repeats == 0
                && (is_series || are_measures || are_years && starts_with_word && body.len() > 2) =>
        {
            Some(Header::Likely("its numbers are in order, and unlike those below"))
        }
        (0, _) => (stand_out == 0 || repeats > 0)
            .then_some(Header::Unseen("the first row has values like the others")),
        _ => (names > count && starts_with_word).then_some(Header::Clear("it has words above values")),
    }
}
