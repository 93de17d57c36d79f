//! How one column writes its numbers: the decimal mark and the unit.

use serde::{Deserialize, Serialize};

use super::band::Cell;
use super::cell::gaps::Gaps;
use super::cell::number::{Numeral, scaled};
use super::cell::truth;
use super::cells::{Cells, Doubt, NAME, Sample};

/// What a file as a whole says of its decimal mark.
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    pub stated: Option<char>,
    /// The one that its first rows prove.
    pub shown: Option<char>,
    /// The one that goes with its separator: a point with commas, and a comma with semicolons.
    pub usual: Option<char>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notation {
    /// `None` if nothing shows it.
    pub mark: Option<char>,
    /// Whether the other mark parts thousands.
    pub is_grouped: bool,
    /// Empty if there is none.
    pub unit: String,
    /// Whether truth values may stand for 0 and 1.
    pub takes_truth: bool,
}

/// A number of a column, and its row.
pub(super) type Found<'a> = (usize, Numeral<'a>);

#[inline]
pub(super) fn numerals(samples: &[Sample]) -> Vec<Found<'_>> {
    samples.iter().filter_map(|sample| Some((sample.row, Numeral::of(&sample.text)?))).collect()
}

impl Notation {
    /// Works out the notation of a column, with the reason for any guess. `trained` is that of a model's column.
    #[inline]
    pub(super) fn of(
        cells: &Cells,
        numerals: &[Found],
        trained: Option<&Self>,
    ) -> Result<(Self, &'static str), Doubt> {
        // A cell that is stored as a number was not necessarily written as it is shown.
        let written: Vec<Found> =
            numerals.iter().copied().filter(|&(row, _)| !matches!(cells.get(row), Cell::Number(_))).collect();
        let (mark, reason) = decimal_mark(cells, &written, trained)?;
        let is_grouped =
            written.iter().any(|(_, n)| n.figures.contains(if mark == Some(',') { '.' } else { ',' }));
        let unit = written.iter().find(|(_, n)| !n.is_bare()).map(|(_, n)| n.unit()).unwrap_or_default();
        Ok((Self { mark, is_grouped, unit, takes_truth: false }, reason))
    }

    /// The cells as numbers, with NaN for gaps, or the first row that holds anything else.
    pub(super) fn read(&self, cells: &Cells, gaps: &Gaps, mut take: impl FnMut(f64)) -> Result<(), usize> {
        /// What to do with the digits of a cell in some shape.
        #[derive(Clone, Copy)]
        enum Plan {
            Unknown,
            Scale { sign: f64, power: i32 },
            Gap,
            ReadText,
        }
        let (mark, markers) = (self.mark.unwrap_or('.'), gaps.numbers().collect::<Vec<_>>());
        let digits_matter = gaps.stated.len() > markers.len()
            && gaps.stated.iter().any(|marker| marker.contains(|digit: char| digit.is_ascii_digit()));
        let plan = |text: &str| match Numeral::of(text).filter(|n| self.fits_unit(n)) {
            Some(n) if !digits_matter => n.decimals(mark).map_or(Plan::ReadText, |decimals| Plan::Scale {
                sign: if n.is_negative { -1.0 } else { 1.0 },
                power: n.exponent - decimals as i32,
            }),
            None if !digits_matter && markers.is_empty() && gaps.among_values(text) => Plan::Gap,
            _ => Plan::ReadText,
        };
        let from_text = |row| {
            let text = cells.owned_text(row);
            let as_truth = || truth(&text).filter(|_| self.takes_truth).map(f64::from);
            if gaps.among_values(&text) { Some(f64::NAN) } else { self.value(&text).or_else(as_truth) }
        };
        let mut plans = vec![Plan::Unknown; cells.source.grid.shape_count()];
        cells.each(|row, slot| {
            let number = match slot.cell() {
                Cell::Number(bits) => f64::from_bits(bits),
                Cell::Text(_) => from_text(row)?,
                Cell::Shaped { shape, digits } => {
                    let known = &mut plans[usize::from(shape)];
                    if let Plan::Unknown = known {
                        *known = plan(&cells.owned_text(row));
                    }
                    match *known {
                        Plan::Scale { sign, power } => sign * scaled(digits, power),
                        Plan::Gap => f64::NAN,
                        _ => from_text(row)?,
                    }
                }
            };
            (!number.is_infinite()).then(|| {
                take(if !markers.is_empty() && markers.contains(&number) { f64::NAN } else { number })
            })
        })
    }

    #[inline]
    fn value(&self, text: &str) -> Option<f64> {
        Numeral::of(text).filter(|n| self.fits_unit(n))?.value(self.mark.unwrap_or('.'))
    }

    #[inline]
    fn fits_unit(&self, numeral: &Numeral) -> bool {
        numeral.is_bare() || numeral.unit() == self.unit
    }
}

#[inline]
fn decimal_mark(
    cells: &Cells,
    numerals: &[Found],
    trained: Option<&Notation>,
) -> Result<(Option<char>, &'static str), Doubt> {
    let Marks { stated, shown, usual } = cells.source.marks;
    let proven = stated.or_else(|| numerals.iter().find_map(|(_, numeral)| numeral.proof()));
    if let Some(mark) = proven {
        let Some(&(row, _)) = numerals.iter().find(|(_, numeral)| numeral.decimals(mark).is_none()) else {
            return Ok((proven, ""));
        };
        let expected = format!(
            "a number with the same decimal mark as the rest, {mark:?} (correct the cell, or use Table::mark_as_text({NAME}))"
        );
        return Err(Doubt { row, expected });
    }
    let Some((row, first, unclear)) = numerals.iter().find_map(|&(row, n)| Some((row, n, n.unclear_mark()?)))
    else {
        return Ok((shown.or(usual), ""));
    };
    let is_mixed = numerals.iter().any(|(_, n)| n.unclear_mark().is_some_and(|mark| mark != unclear));
    let has_whole = numerals.iter().any(|(_, n)| n.unclear_mark().is_none() && !n.is_zero());
    // Whatever wrote 3 for 3.000 would have written 1.2 for 1.200.
    let keeps_zeros = || {
        let (samples, _) = cells.spread(1000).distinct();
        self::numerals(&samples).iter().any(|(_, n)| n.unclear_mark().is_some() && n.figures.ends_with('0'))
    };
    let settled = match trained.and_then(|trained| Some((trained.mark?, trained.is_grouped))) {
        Some((mark, _)) if shown.is_some_and(|shown| shown != mark) => None,
        Some((mark, is_grouped)) => {
            (mark == unclear || shown.or(usual).map_or(is_grouped, |own| own == mark)).then_some((mark, ""))
        }
        None => match (unclear, shown, usual) {
            _ if is_mixed => None,
            ('.', None, _) if has_whole && keeps_zeros() => None,
            ('.', None, None | Some('.')) | ('.', Some('.'), _) => Some(('.', "")),
            ('.', Some(','), Some('.')) if !has_whole => Some(('.', "")),
            (',', Some('.'), _) => Some(('.', "commas part thousands, as other columns have decimal points")),
            ('.', Some(','), Some(',')) => {
                Some((',', "points part thousands, as other columns have decimal commas"))
            }
            (',', Some(','), None | Some(',')) => Some((',', "other columns have decimal commas")),
            (',', _, None | Some('.')) if first.unit().starts_with(['$', '£', '¥', '₹']) => {
                Some(('.', "commas part thousands, as they do in this currency"))
            }
            (',', None, None | Some('.')) if has_whole && keeps_zeros() => {
                Some(('.', "commas part thousands, as the small numbers have no decimals"))
            }
            _ => None,
        },
    };
    let other = if unclear == '.' { ',' } else { '.' };
    let expected = format!(
        "a number whose decimal mark is clear (use Csv::decimal_mark({other:?}) if {unclear:?} parts the thousands, \
         or else Csv::decimal_mark({unclear:?}))"
    );
    settled.map(|(mark, reason)| (Some(mark), reason)).ok_or(Doubt { row, expected })
}
