//! Dates and times, as seconds since the start of 1970.

use std::fmt;

use chrono::NaiveTime;
use chrono::format::{Fixed, Item, Numeric, Parsed, StrftimeItems, parse_and_remainder};
use serde::{Deserialize, Serialize};

/// Spellings that can mean only one day.
const PLAIN: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%dT%H%M%S",
    "%Y年%m月%d日",
    "%Y-%b-%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d %bt %Y",
    "%d. %B %Y",
    "%d-%b-%Y",
    "%d-%B-%Y",
    "%d/%b/%Y",
    "%d-%b-%y",
    "%d %b %y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b. %d, %Y",
    "%bt %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%b-%d-%Y",
    "%a, %d %b %Y",
    "%a %d %b %Y",
    "%a %b %d %Y",
    "%a, %b %d, %Y",
    "%A, %d %B %Y",
    "%A, %B %d, %Y",
    "%a %b %d %H:%M:%S %Y",
    "%Y-%m",
    "%Y/%m",
    "%m/%Y",
    "%Y %b",
    "%b %Y",
    "%B %Y",
    "%b-%Y",
    "%b-%y",
    "%d-%b",
    "%Y. %m. %d.",
    "%a %b %d %H:%M:%S UTC %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y", "%m-%d-%y"];
const YEAR_FIRST: &[&str] = &["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"];
const CLOCK: &[&str] =
    &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S,%f", "%I.%M.%S%.f %p"];
const MINUTES: &[&str] = &["%M:%S%.f", "%H:%M:%S%.f"];

/// How a column's dates are written. Any day may be followed by a time and an offset from UTC.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dates {
    /// In ways that leave no doubt, such as ISO 8601. The next three allow these too.
    Plain,
    DayFirst,
    MonthFirst,
    /// With years of two digits.
    YearFirst,
    /// Times of day.
    Clock,
    /// Minutes and seconds.
    Minutes,
    /// In the user's `strftime` format.
    Stated(String),
}

/// Reads the cells of one column. It tries first the format that fitted last.
pub(crate) struct DateReader<'a> {
    dates: &'a Dates,
    pub format: &'a str,
}

impl Dates {
    /// In the order of preference.
    pub(crate) const GUESSES: [Self; 6] =
        [Self::Plain, Self::DayFirst, Self::MonthFirst, Self::YearFirst, Self::Clock, Self::Minutes];

    #[inline]
    fn formats(&self) -> impl Iterator<Item = &str> {
        let (stated, own) = match self {
            Self::Plain => (None, &[][..]),
            Self::DayFirst => (None, DAY_FIRST),
            Self::MonthFirst => (None, MONTH_FIRST),
            Self::YearFirst => (None, YEAR_FIRST),
            Self::Clock => (None, CLOCK),
            Self::Minutes => (None, MINUTES),
            Self::Stated(format) => (Some(format.as_str()), &[][..]),
        };
        let plain = if matches!(self, Self::Clock | Self::Minutes) { &[] } else { PLAIN };
        stated.into_iter().chain(own.iter().chain(plain).copied())
    }

    #[inline]
    pub(crate) fn reader(&self) -> DateReader<'_> {
        DateReader { dates: self, format: self.formats().next().unwrap_or_default() }
    }

    /// Whether any guess reads this cell.
    #[inline]
    pub(crate) fn could_be(cell: &str) -> bool {
        let runs = cell.split(|letter: char| !letter.is_ascii_digit()).filter(|run| !run.is_empty()).count();
        let letters = cell.bytes().filter(u8::is_ascii_alphabetic).count();
        (cell.len() <= 64 && (runs > 1 || runs == 1 && letters >= 3 && cell.contains([' ', '-'])))
            && Self::GUESSES.iter().any(|dates| dates.reader().seconds(cell).is_some())
    }
}

impl DateReader<'_> {
    #[inline]
    pub(crate) fn seconds(&mut self, cell: &str) -> Option<f64> {
        self.read(cell).or_else(|| {
            // Spellings that `strftime` has no word for. 24:00 is a second after 23:59:59.
            let usual = cell.replace(['\u{a0}', '\u{202f}'], " ").replace("a.m.", "AM").replace("p.m.", "PM");
            let day = usual
                .strip_suffix("24:00:00")
                .or(usual.strip_suffix("24:00"))
                .filter(|day| !day.ends_with(':'));
            match day {
                Some(day) => Some(self.read(&format!("{day}23:59:59"))? + 1.0),
                None => (usual != cell).then(|| self.read(&usual))?,
            }
        })
    }

    #[inline]
    fn read(&mut self, cell: &str) -> Option<f64> {
        let read = |format: &str| {
            let (parts, rest) = parse(format, cell)?;
            let matched = &cell[..cell.len() - rest.len()];
            let is_stated = matches!(self.dates, Dates::Stated(stated) if stated == format);
            (is_stated || is_usual(format, matched)).then(|| seconds(parts, rest))?
        };
        if let Dates::Stated(format) = self.dates {
            self.format = format;
        }
        let found =
            [self.format].into_iter().chain(self.dates.formats()).find_map(|f| Some((f, read(f)?)))?;
        self.format = found.0;
        Some(found.1)
    }
}

/// `strftime` would also take `1.2.3` for a date, and `2:1` for a time.
#[inline]
fn is_usual(format: &str, text: &str) -> bool {
    let runs = || text.split(|letter: char| !letter.is_ascii_digit());
    match format.as_bytes() {
        [b'%', b'H' | b'I' | b'M', ..] => runs().nth(1).is_some_and(|run| run.len() == 2),
        [b'%', b'y', ..] | [.., b'.', b'%', b'y'] => text.len() == 8,
        [.., b'y'] => runs().next_back().is_some_and(|run| run.len() == 2),
        b"%d-%b" => true,
        _ => runs().any(|run| run.len() >= 4),
    }
}

/// The parts at the start of a text, and what follows them.
#[inline]
fn parse<'a>(format: &str, mut text: &'a str) -> Option<(Parsed, &'a str)> {
    let mut parts = Parsed::new();
    for item in StrftimeItems::new(format) {
        let digits = || text.bytes().take_while(u8::is_ascii_digit).count();
        text = match item {
            // Elsewhere `%f` is a fraction, and not a count of nanoseconds.
            Item::Numeric(Numeric::Nanosecond, _) => {
                let (fraction, rest) = text.split_at(digits());
                parts
                    .set_nanosecond(
                        format!("{:0<9.9}", Some(fraction).filter(|own| !own.is_empty())?).parse().ok()?,
                    )
                    .ok()?;
                rest
            }
            Item::Fixed(Fixed::TimezoneOffset) => {
                parse_and_remainder(&mut parts, text, StrftimeItems::new("%#z")).ok()?
            }
            Item::Numeric(Numeric::Timestamp, _) if text.starts_with('-') => {
                return parts.set_timestamp(text.parse().ok()?).ok().map(|()| (parts, ""));
            }
            // The hyphen of `Jun-2024` is no sign.
            Item::Numeric(Numeric::Year, _) if digits() == 0 => return None,
            item => parse_and_remainder(&mut parts, text, [item].iter()).ok()?,
        };
    }
    Some((parts, text))
}

/// `rest` is what follows the parts that have been read.
#[inline]
fn seconds(mut parts: Parsed, rest: &str) -> Option<f64> {
    if let Some(moment) = parts.timestamp() {
        return rest.is_empty().then(|| moment as f64 + f64::from(parts.nanosecond().unwrap_or(0)) / 1e9);
    }
    let (time, offset) = if rest.is_empty() || parts.minute().is_some() {
        if parts.hour_mod_12().is_none() {
            parts.set_hour(0).ok()?;
        }
        parts.set_minute(parts.minute().unwrap_or(0).into()).ok()?;
        (
            parts.to_naive_time().ok()?,
            parts.offset().map_or_else(|| offset(rest), |own| rest.is_empty().then_some(own))?,
        )
    } else {
        time_and_offset(rest.strip_prefix(['T', ' ', ',', ':', '_'])?.trim_start())?
    };
    if parts.year_mod_100() == Some(69) && parts.year_div_100().is_none() {
        // As POSIX has it.
        parts.set_year_div_100(19).ok()?;
    }
    if parts.ordinal().is_none() && parts.weekday().is_none() {
        // A day with no year is put in a leap year. A time alone counts from midnight.
        if parts.year().or(parts.year_mod_100()).is_none() {
            parts.set_year(if parts.month().is_some() { 1972 } else { 1970 }).ok()?;
        }
        parts
            .set_month(parts.month().unwrap_or(1).into())
            .and(parts.set_day(parts.day().unwrap_or(1).into()))
            .ok()?;
    }
    let moment = parts.to_naive_date().ok()?.and_time(time).and_utc();
    Some((moment.timestamp() - i64::from(offset)) as f64 + f64::from(moment.timestamp_subsec_nanos()) / 1e9)
}

#[inline]
fn time_and_offset(text: &str) -> Option<(NaiveTime, i32)> {
    CLOCK.iter().find_map(|format| {
        let (parts, rest) = parse(format, text)?;
        Some((parts.to_naive_time().ok()?, offset(rest)?))
    })
}

/// Seconds ahead of UTC. A name such as `CET` does not say, so the time stays as the clock showed it.
#[inline]
fn offset(text: &str) -> Option<i32> {
    let text = text.split(['[', '(']).next()?.trim();
    let number = text.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    let name = &text[..text.len() - number.len()];
    match (matches!(name.len(), 0 | 3 | 4) || name == "Z", number) {
        (false, _) => None,
        (true, "") => Some(0),
        _ => parse("%z", number).filter(|(_, rest)| rest.is_empty())?.0.offset(),
    }
}

impl fmt::Display for Dates {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "dates",
            Self::DayFirst => "dates with the day first",
            Self::MonthFirst => "dates with the month first",
            Self::YearFirst => "dates with the year first",
            Self::Clock => "times of day",
            Self::Minutes => "minutes and seconds",
            Self::Stated(format) => return write!(f, "dates as {format:?}"),
        })
    }
}
