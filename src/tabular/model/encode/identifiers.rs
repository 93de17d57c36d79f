//! Columns that only tell the rows apart. In a sorted file they seem to say everything, and for new rows they are wrong.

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

/// Whole numbers that all differ, and either have a name such as `id` or leave few out, as the numbers of rows do.
#[inline]
pub(super) fn is_identifier(name: &str, numbers: &[f64]) -> bool {
    let words = words_of(name);
    let is_among = |word: &String, list: &[&str]| {
        list.contains(&word.as_str()) || list.contains(&word.trim_end_matches('s'))
    };
    let has_word = |list: &[&str]| words.iter().any(|word| is_among(word, list));
    let is_named =
        has_word(&NAMES) || words == ["index"] || words.last().is_some_and(|last| is_among(last, &ENDINGS));
    if numbers.len() < 20 || numbers.iter().any(|number| number.fract() != 0.0) || has_word(&QUANTITIES) {
        return false;
    }
    let mut sorted = numbers.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let is_dense = sorted[sorted.len() - 1] - sorted[0] < 2.0 * sorted.len() as f64;
    sorted.is_sorted_by(|a, b| a < b) && (is_dense || is_named)
}
