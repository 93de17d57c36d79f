//! Numbers that are only names. Those of rows seem to say everything in a sorted file, and for new rows they are wrong.

const MOST_GROUPS: usize = 512;
const NAMES: [&str; 8] = ["id", "idx", "row", "rowid", "rownames", "serial", "uid", "unnamed"];
/// These name an identifier in `order_number`, but not in `number_of_orders`.
const ENDINGS: [&str; 6] = ["key", "no", "nr", "num", "number", "code"];
/// What may count up by one and yet be a quantity.
const QUANTITIES: [&str; 25] = [
    "x",
    "t",
    "time",
    "year",
    "yr",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "second",
    "period",
    "step",
    "trend",
    "age",
    "dose",
    "size",
    "length",
    "depth",
    "distance",
    "temperature",
    "temp",
    "rank",
    "count",
];

/// The words of `customerID` or `customer_id`, in lower case.
#[inline]
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend(
            (before.is_lowercase() && letter.is_uppercase())
                .then_some(' ')
                .into_iter()
                .chain(letter.to_lowercase()),
        );
    }
    spaced
        .split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

#[inline]
fn is_among(word: &str, list: &[&str]) -> bool {
    list.contains(&word) || list.contains(&word.trim_end_matches('s'))
}

#[inline]
fn is_named_so(words: &[String]) -> bool {
    words.iter().any(|word| is_among(word, &NAMES))
        || words == ["index"]
        || words.last().is_some_and(|last| is_among(last, &ENDINGS))
}

/// What whole numbers stand for, if not for a quantity.
pub(super) enum Identifier {
    /// They all differ, and either have a name such as `id` or leave few out, as the numbers of rows do.
    OfRows,
    /// They have such a name, and these few recur, as the numbers of shops or customers do.
    OfGroups(Vec<f64>),
}

#[inline]
pub(super) fn identifier(name: &str, numbers: &[f64]) -> Option<Identifier> {
    let words = words_of(name);
    let is_quantity = words.iter().any(|word| is_among(word, &QUANTITIES));
    if numbers.len() < 20 || is_quantity || numbers.iter().any(|number| number.fract() != 0.0) {
        return None;
    }
    let mut different = numbers.to_vec();
    different.sort_unstable_by(f64::total_cmp);
    different.dedup();
    let (count, is_named) = (different.len(), is_named_so(&words));
    if count == numbers.len() {
        return (is_named || different[count - 1] - different[0] < 2.0 * count as f64)
            .then_some(Identifier::OfRows);
    }
    (is_named && (3..=MOST_GROUPS.min(numbers.len() / 4)).contains(&count))
        .then_some(Identifier::OfGroups(different))
}
