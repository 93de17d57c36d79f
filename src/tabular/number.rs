//! What a cell of text says.

/// Whether a cell stands for no value.
#[inline]
pub(super) fn is_missing(cell: &str) -> bool {
    cell.len() <= 4
        && ["", "NA", "N/A", "#N/A", "NaN", "null", "?"].iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A cell as a number, with a decimal point and with a decimal comma. `1,234` has two readings.
#[derive(Clone, Copy)]
pub(super) struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    #[inline]
    pub(super) fn of(cell: &str) -> Self {
        if let Some(number) = cell.parse().ok().filter(|number: &f64| number.is_finite()) {
            let comma = if cell.contains('.') { read(cell, ',', '.') } else { Some(number) };
            return Self { point: Some(number), comma };
        }
        Self { point: read(cell, '.', ','), comma: read(cell, ',', '.') }
    }

    pub(super) fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }

    /// The decimal mark that this cell proves, if only one reading works.
    #[inline]
    pub(super) fn proof(self) -> Option<char> {
        match (self.point, self.comma) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    }
}

/// Thousands may be grouped by the other mark, by spaces or by apostrophes.
#[inline]
fn read(cell: &str, decimal: char, other: char) -> Option<f64> {
    let (sign, rest) = match cell.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !rest.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let (whole, fraction) =
        rest.split_once(decimal).map_or((rest, None), |(whole, fraction)| (whole, Some(fraction)));
    let groups = || whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let first = groups().next()?;
    let in_threes = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups().skip(1).all(|group| group.len() == 3);
    if first.len() < whole.len()
        && !(in_threes && groups().all(|group| group.bytes().all(|byte| byte.is_ascii_digit())))
    {
        return None;
    }
    let fraction = fraction.into_iter().flat_map(|digits| [".", digits]);
    let plain: String = [sign].into_iter().chain(groups()).chain(fraction).collect();
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether a cell is a number with something attached, such as `$5`, `12%`, `(3.5)` or `40 kg`.
#[inline]
pub(super) fn is_quantity(cell: &str) -> bool {
    let bare = cell.trim_matches(['$', '€', '£', '¥', '%', '(', ')', '-', '\'', '=', '"', ' ', '\u{a0}']);
    let is_unit =
        |word: &str| word.chars().count() <= 3 && !word.contains(|letter: char| letter.is_ascii_digit());
    Readings::of(bare.rsplit_once(' ').filter(|(_, unit)| is_unit(unit)).map_or(bare, |(number, _)| number))
        .is_number()
}
