//! What kind of values a column holds, from its own cells.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::RandomState;
use serde::{Deserialize, Serialize};

use super::cell::date::Dates;
use super::cell::gaps::Gaps;
use super::cell::number::Numeral;
use super::cell::truth;
use super::cells::{Cells, Doubt, NAME, Sample, quoted};
use super::notation::{Notation, numerals};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Numbers, with one currency, percent sign or unit throughout, or with none.
    Numbers,
    /// Dates, times, or both.
    Dates,
    /// True and false, yes and no, and their like.
    Truth,
    /// Categories, or any other text.
    Text,
}

/// A kind, with all that it takes to read a cell of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reading {
    Numbers(Notation),
    Dates(Dates),
    Truth,
    Text,
}

/// A reading with the reason for any guess in it, or why there is none.
pub(super) type Verdict = Result<(Reading, &'static str), Doubt>;

/// One column, as the evidence for how to read it.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub cells: &'a Cells,
    pub gaps: &'a Gaps,
}

impl Reading {
    #[inline]
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Numbers(_) => Kind::Numbers,
            Self::Dates(_) => Kind::Dates,
            Self::Truth => Kind::Truth,
            Self::Text => Kind::Text,
        }
    }

    #[inline]
    pub(super) fn is_gap(&self, gaps: &Gaps, cell: &str) -> bool {
        if *self == Self::Text { gaps.among_text(cell) } else { gaps.among_values(cell) }
    }
}

impl Evidence<'_> {
    #[inline]
    fn samples(self) -> Vec<Sample> {
        self.cells.samples(|cell| self.gaps.among_values(cell))
    }

    #[inline]
    pub(super) fn guess(self) -> Verdict {
        let samples = self.samples();
        let numerals = numerals(&samples);
        if samples.is_empty() && !self.cells.samples(|cell| self.gaps.among_text(cell)).is_empty() {
            return Ok((Reading::Text, ""));
        }
        let mut units = numerals.iter().filter(|(_, n)| !(n.is_bare() && n.is_zero())).map(|(_, n)| n.unit());
        if numerals.len() == samples.len() && units.next().is_none_or(|first| units.all(|unit| unit == first))
        {
            return self.numbers(&samples, None);
        }
        if self.are_truths(&samples) {
            return Ok((Reading::Truth, ""));
        }
        let has_dates = samples.iter().take(100).any(|sample| Dates::could_be(&sample.text));
        if numerals.is_empty() && !has_dates {
            return Ok((Reading::Text, ""));
        }
        let (mut different, _) = self.cells.spread(if has_dates { 200 } else { 20_000 }).distinct();
        different.retain(|sample| !self.gaps.among_values(&sample.text));
        if has_dates && (different.is_empty() || prevail(&different, Dates::could_be)) {
            return self.dates();
        }
        self.mixed(&samples, &different)
    }

    /// As the user has said.
    #[inline]
    pub(super) fn stated(self, kind: Kind) -> Verdict {
        match kind {
            Kind::Numbers => self.numbers(&self.samples(), None),
            Kind::Dates => self.dates(),
            Kind::Truth => self.checked(Reading::Truth),
            Kind::Text => Ok((Reading::Text, "")),
        }
    }

    /// As a model's column was read in training.
    #[inline]
    pub(super) fn as_trained(self, trained: &Reading) -> Verdict {
        match trained {
            Reading::Numbers(notation) => {
                let mut samples = self.samples();
                samples.retain(|sample| !notation.takes_truth || truth(&sample.text).is_none());
                let is_foreign = |n: &Numeral| match n.is_bare() {
                    // 5 may be 5% or 500%.
                    true => notation.unit == "%" && !n.is_zero(),
                    false => n.unit() != notation.unit,
                };
                let Some(&(row, _)) = numerals(&samples).iter().find(|(_, n)| is_foreign(n)) else {
                    return self.numbers(&samples, Some(notation));
                };
                let unit = if notation.unit.is_empty() { "no unit".into() } else { quoted(&notation.unit) };
                let advice =
                    format!("convert it, or use Table::mark_as_numbers({NAME}) to take it as it stands");
                Err(Doubt { row, expected: format!("a number with {unit}, as in training ({advice})") })
            }
            // These say nothing of which comes first in 01/02/2024.
            Reading::Dates(Dates::Plain) => match self.dates()? {
                (Reading::Dates(Dates::Clock | Dates::Minutes), _) => self.checked(trained.clone()),
                own => Ok(own),
            },
            _ => self.checked(trained.clone()),
        }
    }

    #[inline]
    pub(super) fn checked(self, reading: Reading) -> Verdict {
        if reading != Reading::Text {
            self.read(&reading, drop)?;
        }
        Ok((reading, ""))
    }

    /// Gives `take` each cell as a number, or NaN for a gap. Text is read as plain numbers.
    pub(super) fn read(self, reading: &Reading, mut take: impl FnMut(f64)) -> Result<(), Doubt> {
        let mut each = |read: &mut dyn FnMut(&str) -> Option<f64>| {
            // Most dates recur, and all truth values do.
            let (mut buffer, mut known) = (String::new(), HashMap::<_, _, RandomState>::default());
            self.cells.each(|row, slot| {
                let cell = slot.cell();
                let is_remembered = known.len() < 1 << 15;
                if let Some(&value) = is_remembered.then(|| known.get(&cell)).flatten() {
                    take(value);
                    return Some(());
                }
                let text = self.cells.text(row, &mut buffer);
                let value = if self.gaps.among_values(text) { f64::NAN } else { read(text)? };
                known.extend(is_remembered.then_some((cell, value)));
                take(value);
                Some(())
            })
        };
        match reading {
            Reading::Numbers(notation) => {
                notation.read(self.cells, self.gaps, take).map_err(|row| self.word(row, "a number"))
            }
            Reading::Dates(dates) => {
                let mut reader = dates.reader();
                each(&mut |text| reader.seconds(text)).map_err(|row| {
                    self.word(row, &format!("{dates} (state another format with Table::mark_as_dates)"))
                })
            }
            Reading::Truth => {
                each(&mut |text| truth(text).map(f64::from)).map_err(|row| self.word(row, "true or false"))
            }
            Reading::Text => self.read(&self.stated(Kind::Numbers)?.0, &mut take as &mut dyn FnMut(f64)),
        }
    }

    #[inline]
    fn word(self, row: usize, expected: &str) -> Doubt {
        let cell = quoted(&self.cells.owned_text(row));
        let advice =
            format!("use Csv::gap({cell}) if this is a gap, or Table::mark_as_text({NAME}) for categories");
        Doubt { row, expected: format!("{expected} ({advice})") }
    }

    #[inline]
    fn numbers(self, samples: &[Sample], trained: Option<&Notation>) -> Verdict {
        if let Some(word) = samples.iter().find(|sample| Numeral::of(&sample.text).is_none()) {
            return Err(self.word(word.row, "a number"));
        }
        let numerals = numerals(samples);
        let (mut notation, reason) = Notation::of(self.cells, &numerals, trained)?;
        notation.takes_truth = trained.is_some_and(|trained| trained.takes_truth);
        let Some(&(row, _)) = numerals.iter().find(|(_, n)| !n.is_bare() && n.unit() != notation.unit) else {
            return Ok((Reading::Numbers(notation), reason));
        };
        let advice = format!("convert the cells to one, or use Table::mark_as_text({NAME}) for categories");
        Err(Doubt {
            row,
            expected: format!("one unit throughout, such as {} ({advice})", quoted(&notation.unit)),
        })
    }

    #[inline]
    fn are_truths(self, samples: &[Sample]) -> bool {
        // A shape stands for all its digits, and a lone letter such as F says too little.
        let are_words = || samples.iter().all(|sample| truth(&sample.text).is_some());
        let has =
            |letters: [&str; 2]| letters.map(|one| samples.iter().any(|s| s.text.eq_ignore_ascii_case(one)));
        let is_paired = |letters| has(letters)[0] == has(letters)[1];
        are_words()
            && (samples.iter().any(|sample| sample.text.len() > 1) || (is_paired(["t", "f"]) && is_paired(["y", "n"])))
            // `None` beside `Yes` and `No` is a third answer.
            && self.cells.samples(|cell| self.gaps.among_text(cell) || !cell.contains(char::is_alphanumeric)).len() == samples.len()
            && self.read(&Reading::Truth, drop).is_ok()
    }

    #[inline]
    fn dates(self) -> Verdict {
        let (mut fitting, mut furthest) = (Vec::new(), None::<Doubt>);
        for dates in Dates::GUESSES {
            // Equal readings give equal sums.
            let (mut sum, mut least, mut most) = (0_u64, f64::MAX, f64::MIN);
            let result = self.read(&Reading::Dates(dates.clone()), |seconds| {
                (sum, least, most) =
                    (sum.rotate_left(7) ^ seconds.to_bits(), least.min(seconds), most.max(seconds));
            });
            match (result, &dates) {
                (Err(doubt), _) => furthest = furthest.filter(|other| other.row >= doubt.row).or(Some(doubt)),
                (Ok(()), Dates::Plain | Dates::Clock | Dates::Minutes) => {
                    return Ok((Reading::Dates(dates), ""));
                }
                (Ok(()), _) => fitting.push((dates, sum, most - least)),
            }
        }
        let samples = self.samples();
        let unclear = samples.iter().find(|sample| Dates::Plain.reader().seconds(&sample.text).is_none());
        let (Some(unclear), [_, ..]) = (unclear, &fitting[..]) else {
            return Err(furthest.unwrap_or_else(|| self.word(0, "a date")));
        };
        // Few write 24/01/31 for the end of January, so it is a rival only if it brings the dates closer together.
        if let [(_, _, first), .., (Dates::YearFirst, _, own)] = fitting[..]
            && own >= first
            && unclear.text.get(2..3) != Some("-")
        {
            fitting.pop();
        }
        let format = |dates: &Dates| {
            let mut reader = dates.reader();
            reader.seconds(&unclear.text);
            reader.format.to_string()
        };
        let advice =
            |(dates, ..): &(Dates, _, _)| format!("Table::mark_as_dates({NAME}, {:?})", format(dates));
        let advice = fitting.iter().map(advice).collect::<Vec<_>>().join(" or ");
        let (dates, sum, span) = &fitting[0];
        let expected = if fitting.iter().any(|other| other.1 != *sum) {
            format!("dates that show the order of day, month and year (say which with {advice})")
        } else if format(dates).contains("%y") && *span > 90.0 * 365.25 * 86_400.0 {
            format!("years whose century is clear (write them in full, or take 1969 to 2068 with {advice})")
        } else {
            return Ok((Reading::Dates(dates.clone()), "no other order fits every cell"));
        };
        Err(Doubt { row: unclear.row, expected })
    }

    /// A column with numbers and words, or with several units. `different` has the cells of many of its rows.
    #[inline]
    fn mixed(self, samples: &[Sample], different: &[Sample]) -> Verdict {
        let mut units = BTreeMap::<String, usize>::new();
        for sample in different {
            Numeral::of(&sample.text).inspect(|n| *units.entry(n.unit()).or_default() += sample.count);
        }
        let values: usize = different.iter().map(|sample| sample.count).sum();
        let usual = units.iter().find(|&(_, count)| 5 * count >= 4 * values).map(|(unit, _)| unit);
        let is_amount = |text: &str| {
            Numeral::of(text).map_or(text.parse().is_ok_and(f64::is_infinite), |n| {
                n.is_amount() || Some(&n.unit()) == usual
            })
        };
        let words = || different.iter().filter(|sample| !is_amount(&sample.text));
        let are_codes = words().count() > 10
            && 20 * words().map(|word| word.count).sum::<usize>() >= values
            && numerals(different).iter().all(|(_, n)| !n.has_fraction());
        if are_codes || !prevail(different, is_amount) {
            return Ok((Reading::Text, "some cells look like numbers, but too many do not"));
        }
        let (Reading::Numbers(notation), _) = self.numbers(samples, None)? else {
            unreachable!("numbers are read as such")
        };
        let row =
            numerals(samples).iter().find(|(_, n)| n.is_bare() && !n.is_zero()).map_or(0, |found| found.0);
        let advice = format!("if it has that one, use Table::mark_as_numbers({NAME})");
        Err(Doubt {
            row,
            expected: format!("a unit, as other cells have {} ({advice})", quoted(&notation.unit)),
        })
    }
}

/// Whether at least half of the cells are values, or the others are a few words that may stand for gaps.
fn prevail(different: &[Sample], is_value: impl Fn(&str) -> bool) -> bool {
    let (values, words): (Vec<_>, Vec<_>) = different.iter().partition(|sample| is_value(&sample.text));
    let cells = |samples: &[&Sample]| samples.iter().map(|sample| sample.count).sum::<usize>();
    cells(&values) >= cells(&words) || values.len() >= 4 * words.len().max(2)
}
