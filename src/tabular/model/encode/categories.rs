//! The different values of a column of text, in all their spellings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::tabular::cell::truth;
use crate::tabular::cells::Sample;
use crate::tabular::{Column, Kind};

/// Each spelling, in sorted order, with the number of its category. The empty string stands for a gap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spellings(pub Vec<(String, usize)>);

/// A column as categories.
pub(crate) struct Categories {
    /// Each one's most common spelling, in sorted order, with its number of rows.
    pub names: Vec<(String, usize)>,
    pub spellings: Spellings,
    /// Each row's category.
    pub codes: Vec<u32>,
}

/// Words that differ only in letter case are one. Codes of one or two letters are not, since `Aa` and `AA` may differ.
#[inline]
fn key(text: &str, is_truth: bool) -> String {
    match truth(text).filter(|_| is_truth) {
        Some(value) => value.to_string(),
        None if text.chars().count() > 2 || text.eq_ignore_ascii_case("no") => text.to_lowercase(),
        None => text.into(),
    }
}

impl Categories {
    #[inline]
    pub(crate) fn of(column: &Column) -> Self {
        let (mut samples, codes) = column.cells.distinct();
        samples.iter_mut().filter(|sample| column.is_gap(&sample.text)).for_each(|gap| gap.text.clear());
        let is_truth = column.kind().is_ok_and(|kind| kind == Kind::Truth);
        let mut groups = BTreeMap::<String, Vec<usize>>::new();
        samples
            .iter()
            .enumerate()
            .for_each(|(at, sample)| groups.entry(key(&sample.text, is_truth)).or_default().push(at));
        let name = |group: &[usize]| {
            let spellings = || group.iter().map(|&at| &samples[at]);
            let usual = spellings().max_by_key(|Sample { count, text, .. }| (count, text));
            (
                usual.map(|usual| usual.text.clone()).unwrap_or_default(),
                spellings().map(|sample| sample.count).sum(),
            )
        };
        let mut groups: Vec<_> = groups.into_values().map(|group| (name(&group), group)).collect();
        groups.sort();
        let mut numbers = vec![0; samples.len()];
        groups
            .iter()
            .enumerate()
            .for_each(|(number, (_, group))| group.iter().for_each(|&at| numbers[at] = number));
        Self {
            codes: codes.into_iter().map(|code| numbers[code as usize] as u32).collect(),
            spellings: Spellings::new(samples.into_iter().map(|sample| sample.text).zip(numbers)),
            names: groups.into_iter().map(|(name, _)| name).collect(),
        }
    }
}

impl Spellings {
    pub(crate) fn new(spellings: impl IntoIterator<Item = (String, usize)>) -> Self {
        Self(spellings.into_iter().collect::<BTreeMap<_, _>>().into_iter().collect())
    }

    #[inline]
    pub(crate) fn exact(&self, text: &str) -> Option<usize> {
        self.0.binary_search_by(|(spelling, _)| spelling.as_str().cmp(text)).ok().map(|at| self.0[at].1)
    }

    /// As [`find`](Self::find), where gaps have several spellings. A category that is spelled like one, as `NA` may be,
    /// is that category.
    pub(crate) fn find_or_gap(&self, text: &str, is_gap: impl Fn(&str) -> bool) -> Option<usize> {
        self.exact(text).or_else(|| if is_gap(text) { self.exact("") } else { self.find(text) })
    }

    /// The category that is spelled so, or else the only one that differs in letter case alone, is the same number,
    /// as `2009.0` is `2009`, or is the same truth value.
    #[inline]
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        fn lowered(text: &str) -> impl Iterator<Item = char> {
            text.chars().flat_map(char::to_lowercase)
        }
        self.exact(text).or_else(|| {
            let are_truths =
                || self.0.iter().all(|(spelling, _)| spelling.is_empty() || truth(spelling).is_some());
            let value = truth(text).filter(|_| are_truths());
            let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e15);
            let is_alike = |spelling: &str| match (value, number) {
                (Some(_), _) => truth(spelling) == value,
                (_, Some(number)) => spelling.parse() == Ok(number),
                _ if text.is_ascii() && spelling.is_ascii() => spelling.eq_ignore_ascii_case(text),
                _ => lowered(spelling).eq(lowered(text)),
            };
            let mut alike =
                self.0.iter().filter(|(spelling, _)| is_alike(spelling)).map(|&(_, number)| number);
            alike.next().filter(|&first| alike.all(|other| other == first))
        })
    }
}
