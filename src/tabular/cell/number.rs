//! Numbers as people write them: `-1.5e3`, `1.234,5`, `($12.50)`, `3.2kg`.

const CURRENCY_CODES: &str = "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK PLN CZK HUF RON RUB UAH TRY \
    BRL MXN ARS CLP COP ZAR NGN KES EGP KRW HKD SGD TWD THB IDR MYR PHP VND PKR BDT AED SAR ILS Rs Rs. Rp kr kr. Fr. zł";
const MEASURES: &str = "% ‰ ° °C °F ℃ mg g kg t lb lbs oz µm nm mm cm m km in ft yd mi ml cl l L ms s sec min h hr \
    hour minute second day week month year yr k K M bn KB kB MB GB TB Hz kHz MHz GHz W kW MW kWh mph km/h m/s m2 m²";

/// A number in its parts. What its marks mean is not yet known: `1,234` has two readings.
#[derive(Clone, Copy)]
pub(crate) struct Numeral<'a> {
    pub is_negative: bool,
    /// The digits, with the marks between them.
    pub figures: &'a str,
    pub exponent: i32,
    currency: &'a str,
    suffix: &'a str,
}

#[inline]
fn is_currency_sign(sign: char) -> bool {
    matches!(sign, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}')
}

/// `$`, `R$` or `USD`.
#[inline]
fn is_currency(text: &str) -> bool {
    let mut signs = text.trim_start_matches(|letter: char| letter.is_ascii_uppercase()).chars();
    (signs.next().is_some_and(is_currency_sign) && signs.next().is_none())
        || ((2..=3).contains(&text.len()) && CURRENCY_CODES.split(' ').any(|code| code == text))
}

/// `kg`, `%` or `m/s2`, but not `+` or `May 2020`.
#[inline]
fn could_be_unit(text: &str) -> bool {
    let starts =
        |first: char| first.is_alphabetic() || is_currency_sign(first) || "%‰°º℃℉′″'\"/".contains(first);
    let bare =
        text.strip_suffix(['2', '3']).filter(|bare| bare.ends_with(['m', 's', 't', '^'])).unwrap_or(text);
    text.len() <= 24 && text.starts_with(starts) && !bare.contains(|letter: char| letter.is_ascii_digit())
}

#[inline]
fn is_group_mark(mark: char) -> bool {
    matches!(mark, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’')
}

/// Takes off a sign, or an accountant's brackets.
#[inline]
fn signed(text: &str) -> (Option<bool>, &str) {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match bracketed.or_else(|| text.strip_prefix(['-', '−', '–'])) {
        Some(rest) => (Some(true), rest.trim()),
        None => text.strip_prefix('+').map_or((None, text), |rest| (Some(false), rest)),
    }
}

/// The length of the digits and marks at the start.
#[inline]
fn figures_length(text: &str) -> usize {
    let goes_on = |&(at, letter): &(usize, char)| {
        let digit_follows = || text[at + letter.len_utf8()..].starts_with(|next: char| next.is_ascii_digit());
        letter.is_ascii_digit()
            || letter == '.'
            || ((letter == ',' || is_group_mark(letter)) && digit_follows())
    };
    text.char_indices().find(|found| !goes_on(found)).map_or(text.len(), |(at, _)| at)
}

#[inline]
fn exponent(text: &str) -> Option<(i32, &str)> {
    // Fortran writes D.
    let text = text
        .strip_prefix(['e', 'E'])
        .or(text.strip_prefix('D').filter(|rest| rest.starts_with(['+', '-'])))?;
    let rest = text.trim_start_matches(['+', '-']).trim_start_matches(|digit: char| digit.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse::<i16>().ok()?.into(), rest))
}

impl<'a> Numeral<'a> {
    #[inline]
    pub(crate) fn of(cell: &'a str) -> Option<Self> {
        // Two ways to keep a spreadsheet from changing a cell.
        let guarded = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
        let (outer, text) = signed(guarded.or_else(|| cell.strip_prefix('\'')).unwrap_or(cell));
        let Some(digit) = text.bytes().take(12).position(|byte| byte.is_ascii_digit()) else {
            // An accountant's zero: `$ -` or `- €`.
            let currency = text.strip_suffix('-').or(outer.and(Some(text)))?.trim();
            return is_currency(currency).then_some(Self {
                is_negative: false,
                figures: "0",
                exponent: 0,
                currency,
                suffix: "",
            });
        };
        let currency = text[..digit].trim_end_matches(['.', ',', '(', '-', '−', '+', ' ', '\u{a0}']);
        let currency = text
            .get(..=currency.len())
            .filter(|dotted| dotted.ends_with('.') && is_currency(dotted))
            .unwrap_or(currency);
        let (inner, text) = signed(text[currency.len()..].trim_start());
        let (figures, rest) = text.split_at(figures_length(text));
        let (exponent, rest) = exponent(rest).unwrap_or((0, rest));
        // Ledgers put the minus last.
        let (last, suffix) = if rest == "-" { (Some(true), "") } else { (None, rest.trim_start()) };
        let is_negative = outer.or(inner).or(last) == Some(true);
        let numeral = Self { is_negative, figures, exponent, currency, suffix };
        let is_number = [outer, inner, last].iter().flatten().count() <= 1
            && (currency.is_empty() || is_currency(currency))
            // `1. Yes` is the first of some answers.
            && (suffix.is_empty() || (could_be_unit(suffix) && !figures.ends_with('.')))
            && figures.contains(|digit: char| digit.is_ascii_digit())
            && numeral.decimals('.').or(numeral.decimals(',')).is_some();
        is_number.then_some(numeral)
    }

    /// The number of digits after the decimal mark, if the figures make sense with that mark.
    #[inline]
    pub(crate) fn decimals(&self, mark: char) -> Option<usize> {
        let (whole, fraction) = self.figures.split_once(mark).unwrap_or((self.figures, ""));
        let are_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped_by = |between: char| {
            let mut groups = whole.split(between);
            let (first, last) = (groups.next().unwrap_or(""), groups.next_back().unwrap_or(""));
            // In India the upper groups have two digits.
            let are_even = |size| first.len() <= size && groups.clone().all(|group| group.len() == size);
            whole.split(between).all(are_digits)
                && first.starts_with(|digit| digit != '0')
                && last.len() == 3
                && (are_even(3) || (between == ',' && are_even(2)))
        };
        (are_digits(fraction)
            && whole.chars().find(|letter| !letter.is_ascii_digit()).is_none_or(is_grouped_by))
        .then_some(fraction.len())
    }

    /// The decimal mark that this number proves, if it makes sense with only one.
    #[inline]
    pub(crate) fn proof(&self) -> Option<char> {
        match (self.decimals('.'), self.decimals(',')) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    }

    /// The mark that may part either the thousands or the fraction, as in `1,234`.
    #[inline]
    pub(crate) fn unclear_mark(&self) -> Option<char> {
        self.figures.chars().find(|mark| ['.', ','].contains(mark)).filter(|_| self.proof().is_none())
    }

    #[inline]
    pub(crate) fn has_fraction(&self) -> bool {
        self.proof().and_then(|mark| self.decimals(mark)).is_some_and(|decimals| decimals > 0)
    }

    #[inline]
    pub(crate) fn is_zero(&self) -> bool {
        !self.figures.contains(|digit| matches!(digit, '1'..='9'))
    }

    #[inline]
    pub(crate) fn digits(&self) -> impl Iterator<Item = char> {
        self.figures.chars().filter(char::is_ascii_digit)
    }

    #[inline]
    pub(crate) fn value(&self, mark: char) -> Option<f64> {
        let (digits, power) =
            (self.digits().collect::<String>(), i64::from(self.exponent) - self.decimals(mark)? as i64);
        let size: f64 = format!("{digits}e{power}").parse().ok()?;
        size.is_finite().then_some(if self.is_negative { -size } else { size })
    }

    #[inline]
    pub(crate) fn is_bare(&self) -> bool {
        self.currency.is_empty() && self.suffix.is_empty()
    }

    /// The currency and the unit, or nothing. `years` is `year`.
    #[inline]
    pub(crate) fn unit(&self) -> String {
        let is_word = |one: &&str| one.len() >= 2 && one.bytes().all(|letter| letter.is_ascii_lowercase());
        [self.currency, self.suffix.strip_suffix('s').filter(is_word).unwrap_or(self.suffix)].concat()
    }

    /// Whether it is surely an amount, as `3`, `$3`, `3kg` and `3.5 furlongs` are, and `3rd` and `3B` are not.
    #[inline]
    pub(crate) fn is_amount(&self) -> bool {
        let unit = self.unit();
        self.is_bare()
            || self.has_fraction()
            || !self.currency.is_empty()
            || is_currency(&unit)
            || MEASURES.split(' ').any(|measure| measure == unit)
    }
}

/// `digits` × 10 to the `power`, rounded once.
#[inline(always)]
pub(crate) fn scaled(digits: u64, power: i32) -> f64 {
    const FIVES: [u64; 28] = {
        let (mut fives, mut at) = ([1; 28], 1);
        while at < fives.len() {
            (fives[at], at) = (5 * fives[at - 1], at + 1);
        }
        fives
    };
    let two_to = |power: i32| f64::from_bits(((1023 + power) as u64) << 52);
    match power {
        // Both numbers are exact as doubles (Clinger, 1990).
        -22..=0 if digits < 1 << 53 => {
            digits as i64 as f64 / FIVES[-power as usize] as i64 as f64 * two_to(power)
        }
        -27..0 if digits > 0 => {
            // A quotient of 62 bits or more, whose last bit is set if anything remains.
            let five = FIVES[-power as usize];
            let shift = 62 + digits.leading_zeros() as i32 - five.leading_zeros() as i32;
            let dividend = u128::from(digits) << shift;
            let quotient = (dividend / u128::from(five)) as u64;
            let remains = u128::from(quotient) * u128::from(five) != dividend;
            (quotient | u64::from(remains)) as f64 * two_to(power - shift)
        }
        _ if (0..28).contains(&power) => {
            (u128::from(digits) * u128::from(FIVES[power as usize])) as f64 * two_to(power)
        }
        _ => format!("{digits}e{power}").parse().unwrap_or(f64::NAN),
    }
}
