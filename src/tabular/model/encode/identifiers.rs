//! Columns that only tell the rows apart. In a sorted file they seem to say everything, and for new rows they are wrong.

const NAMES: [&str; 16] = [
    "id", "ids", "idx", "index", "key", "no", "nr", "num", "number", "row", "rowid", "rownames", "serial",
    "uid", "unnamed", "code",
];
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

/// The words of `customerID` or `customer_id`, in lower case and without a plural's `s`.
#[inline]
fn has_word(name: &str, words: &[&str]) -> bool {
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
        .any(|word| words.contains(&word) || words.contains(&word.trim_end_matches('s')))
}

/// Whole numbers that all differ, and either have a name such as `id` or leave few out, as the numbers of rows do.
#[inline]
pub(super) fn is_identifier(name: &str, numbers: &[f64]) -> bool {
    if numbers.len() < 20 || numbers.iter().any(|number| number.fract() != 0.0) || has_word(name, &QUANTITIES)
    {
        return false;
    }
    let mut sorted = numbers.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let is_dense = sorted[sorted.len() - 1] - sorted[0] < 2.0 * sorted.len() as f64;
    sorted.is_sorted_by(|a, b| a < b) && (is_dense || has_word(name, &NAMES))
}
