//! What a column's cells are taken for: numbers, dates, truth values or text.

use proptest::prelude::*;
use ravine::tabular::{Csv, Kind, Table};
use ravine::{Error, Result};

use crate::csv::{fixture, read};
use crate::support::{assert_refused, seeded};

/// A file in which `cells`, parted by `|`, are the column `x`.
fn file(cells: &str) -> String {
    cells.split('|').zip(1..).fold("n\tx".into(), |text, (cell, row)| format!("{text}\n{row}\t{cell}"))
}

fn numbers(cells: &str) -> Result<Vec<f64>> {
    values(&read(&file(cells))?)
}

fn values(table: &Table) -> Result<Vec<f64>> {
    Ok(table.column("x")?.numbers()?.into_iter().flatten().collect())
}

fn kind(cells: &str) -> Result<Kind> {
    read(&file(cells))?.column("x")?.kind()
}

#[test]
fn numbers_may_carry_one_unit() -> Result<()> {
    let columns = [
        ("3.2kg|-1250 kg", "kg"),
        ("USD 3.2|USD -1,250.0", "USD"),
        ("₹3.2|-₹1,250", "₹"),
        ("3.2°|−1250°", "°"),
        ("3,2 %|-1 250 %", "%"),
        ("$3.20|($1,250.00)", "$"),
        ("$ 3.20|$ (1,250.00)", "$"),
        ("3,20 €|-1.250,00 €", "€"),
        ("R$ 3,20|-R$ 1.250,00", "R$"),
        ("3.2 m/s2|-1.25e3 m/s2", "m/s2"),
        ("3.2 year|-1250 years", "year"),
    ];
    for (cells, unit) in columns {
        let table = read(&file(cells))?;
        assert_eq!((values(&table)?, table.column("x")?.unit()), (vec![3.2, -1250.0], Some(unit)), "{cells}");
    }
    assert_eq!(numbers("(12.50)|3-|12,34,567.5|=\"007\"|.5")?, [-12.5, -3.0, 1_234_567.5, 7.0, 0.5]);
    assert_eq!(
        fixture("percent-currency.csv")?.matrix::<f64>()?.row(0).transpose().as_slice(),
        [9.03, 4.35, 31.65]
    );
    for mixed in ["3.2kg|4.1kg|700g", "$5|$6|€7", "5 km|6 km|700 m", "1.5K|2.5K|3M"] {
        assert_refused!(numbers(mixed), Error::Format { .. }, "line 4", "one unit");
    }
    assert_refused!(numbers("5%|0|0.07"), Error::Format { .. }, "line 4", "mark_as_numbers(\"x\")");
    assert_eq!(values(&read(&file("$5|0|7"))?.mark_as_numbers("x")?)?, [5.0, 0.0, 7.0]);
    Ok(())
}

#[test]
fn gaps_among_numbers_have_many_spellings() -> Result<()> {
    assert_eq!(numbers("1|.|-|None|\\N|<NA>|***|#DIV/0!|—|2")?, [1.0, 2.0]);
    let dose = |name| fixture(name)?.column("dose")?.numbers();
    assert_eq!(dose("mostly-dots.csv")?, dose("mostly-dots-control.csv")?);
    assert_eq!(fixture("stars.csv")?.without_missing("a")?.rows(), 59);
    let mostly_unknown =
        file(&(0..12).map(|at| format!("{at}.5|unknown|unknown")).collect::<Vec<_>>().join("|"));
    assert_refused!(values(&read(&mostly_unknown)?), Error::Format { .. }, "line 3", "Csv::gap(\"unknown\")");
    assert_eq!(values(&Csv::default().gap("unknown").read(mostly_unknown.as_bytes())?)?.len(), 12);
    let table = Csv::default().gap("-9999").read(file("-9999|-1234|-9999.0|7").as_bytes())?;
    assert_eq!((values(&table)?, table.without_missing("x")?.rows()), (vec![-1234.0, 7.0], 2));
    assert_eq!(read(&file("None|Some|-|Na"))?.without_missing("x")?.rows(), 4);
    let given = Table::default().with_texts("t", ["NA", ""])?.with_numbers("x", [f64::NAN, 1.0])?;
    assert_eq!(
        (given.column("t")?.texts(), given.column("x")?.numbers()?),
        (vec![Some("NA".into()), None], vec![None, Some(1.0)])
    );
    Ok(())
}

#[test]
fn a_column_has_its_own_decimal_mark() -> Result<()> {
    assert_eq!(fixture("one-decimal-comma.csv")?.column("ph")?.numbers()?[0], Some(7.125));
    assert_eq!(values(&read("x,doors\n7.125,\"2,4\"\n6.950,\"1,3\"\n")?)?, [7.125, 6.95]);
    assert_refused!(
        values(&read("x;doors\n7.125;2,4\n6.950;4\n7.400;2\n")?),
        Error::Format { .. },
        "decimal_mark"
    );
    assert_refused!(numbers("1,234|5,678"), Error::Format { .. }, "line 2", "Csv::decimal_mark('.')");
    assert_refused!(numbers("1.200|950"), Error::Format { .. }, "line 2", "decimal_mark");
    assert_eq!(numbers("$1.50|$ -")?, [1.5, 0.0]);
    assert_eq!(numbers("1,230|56")?, [1230.0, 56.0]);
    assert_eq!(numbers("1,234|0,567")?, [1.234, 0.567]);
    Ok(())
}

#[test]
fn text_that_has_digits_is_text() -> Result<()> {
    assert_eq!(fixture("numbered-answers.csv")?.column("insured")?.kind()?, Kind::Text);
    let columns = [
        "1 - Poor|2 - Good",
        "1) Yes|2) No",
        "1st|2nd|3rd",
        "12A|14C|3B",
        "k1|k2",
        "1-5|6-10",
        "<=50K|>50K",
        "1.2.3|1.10.0",
        "12 Main St|4 High Rd",
        "2:1|0:3",
        "F|F",
        "10.0.0.1|10.0.0.2",
        "Yes|No|None",
        "+|-",
    ];
    for cells in columns {
        assert_eq!(kind(cells)?, Kind::Text, "{cells}");
    }
    for cells in ["TRUE|false|NA", "Yes|no", "T|F", "WAHR|FALSCH|-", "true|0"] {
        assert_eq!((kind(cells)?, numbers(cells)?), (Kind::Truth, vec![1.0, 0.0]), "{cells}");
    }
    Ok(())
}

#[test]
fn dates_are_read_in_their_usual_spellings() -> Result<()> {
    // From GNU date, for the start of 2024-01-31.
    const DAY: f64 = 1_706_659_200.0;
    let days = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/2024",
        "1/31/24",
        "31.01.2024",
        "31.01.24",
        "31-Jan-24",
        "31 January 2024",
        "Jan 31, 2024",
        "Wednesday, January 31, 2024",
        "31JAN2024",
        "2024年1月31日",
    ];
    let times = [
        ("", 0.0),
        (" 13:05", 47_100.0),
        (" 1:05:07 PM", 47_107.0),
        (" 12:00 am", 0.0),
        ("T13:05:07.25Z", 47_107.25),
        (" 13:05:07+01:00", 43_507.0),
        (" 13:05:07 -0100", 50_707.0),
        (" 13:05:07+01", 43_507.0),
        (" 13:05 UTC", 47_100.0),
    ];
    for (day, (time, seconds)) in days.iter().flat_map(|day| times.map(|time| (day, time))) {
        assert_eq!(numbers(&format!("{day}{time}|NA"))?, [DAY + seconds], "{day}{time}");
    }
    assert_eq!(
        numbers("1 May 1970|2 January 1970|1970-02|Mar-70")?,
        [120.0, 1.0, 31.0, 59.0].map(|days| days * 86_400.0)
    );
    assert_eq!(numbers("0:01|1:00:30|1:30 PM")?, [60.0, 3630.0, 48_600.0]);
    assert_eq!(numbers("23:00|24:00|1:00\u{202f}p.m.")?, [82_800.0, 86_400.0, 46_800.0]);
    assert_refused!(kind("24/01/15|24/01/16|24/01/17"), Error::Format { .. }, "%y/%m/%d");
    assert_eq!(numbers("25:10|3:05.5")?, [1510.0, 185.5]);
    assert_eq!(numbers("01/02/2024|31/01/2024")?, [DAY + 86_400.0, DAY]);
    assert_eq!(numbers("02/01/2024|01/31/2024")?, [DAY + 86_400.0, DAY]);

    assert_refused!(
        kind("01/02/2024|03/04/2024"),
        Error::Format { .. },
        "line 2",
        "mark_as_dates(\"x\", \"%d/%m/%Y\")"
    );
    assert_refused!(kind("31/01/2024|30/01/2024|01/31/2024"), Error::Format { .. }, "line 4");
    assert_refused!(kind("2024-01-31|2024-01-30|2024-02-30"), Error::Format { .. }, "line 4");
    assert_refused!(kind("31/01/67|31/01/70"), Error::Format { .. }, "century");
    for (cell, format) in
        [("01/02/2024", "%d/%m/%Y"), ("20240201", "%Y%m%d"), ("1706745600", "%s"), ("2024-032", "%Y-%j")]
    {
        assert_eq!(values(&read(&file(cell))?.mark_as_dates("x", format)?)?, [DAY + 86_400.0], "{cell}");
    }
    assert_refused!(read(&file("soon"))?.mark_as_dates("x", "%Y"), Error::Format { .. }, "line 2");
    Ok(())
}

/// One row's values, and how a file writes them.
type Record = (Option<i32>, (u8, u8), String, bool);

#[derive(Clone, Debug)]
struct Form {
    separator: char,
    has_commas: bool,
    groups: bool,
    unit: (&'static str, &'static str),
    gap: &'static str,
    date: &'static str,
    truths: [&'static str; 2],
    quotes_all: bool,
    line_end: &'static str,
    title: &'static str,
}

fn forms() -> impl Strategy<Value = Form> {
    use prop::sample::select;
    let choices = (
        (select(vec![',', ';', '\t', '|']), any::<[bool; 3]>()),
        select(vec![("", ""), ("$", ""), ("", " €"), ("", "%"), ("CHF ", ""), ("", "kg")]),
        select(vec!["", "NA", ".", "-", "null", "None"]),
        select(vec!["2024-M-D", "D/M/2024", "M/D/2024", "D.M.2024", "2024/M/D 00:00"]),
        select(vec![["FALSE", "TRUE"], ["no", "yes"], ["False", "True"]]),
        select(vec!["\n", "\r\n", "\r"]),
        select(vec![
            "",
            "\u{feff}",
            "Sales by day\n",
            "Sales, by day; all shops\n\n",
            "# one\n# two, three\n",
        ]),
    );
    choices.prop_map(
        |((separator, [has_commas, groups, quotes_all]), unit, gap, date, truths, line_end, title)| Form {
            separator,
            has_commas,
            groups,
            unit,
            gap,
            date,
            truths,
            quotes_all,
            line_end,
            title,
        },
    )
}

impl Form {
    fn line(&self, cells: [String; 4]) -> String {
        let quote = |cell: String| match self.quotes_all || cell.contains([self.separator, '"', '\n']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell,
        };
        cells.map(quote).join(&self.separator.to_string()) + "\n"
    }

    fn amount(&self, cents: i32) -> String {
        let (mark, other) = if self.has_commas { (',', '.') } else { ('.', ',') };
        let (sign, whole, (before, after)) = (if cents < 0 { "-" } else { "" }, cents.abs() / 100, self.unit);
        let whole = if self.groups && whole >= 1000 {
            format!("{}{other}{:03}", whole / 1000, whole % 1000)
        } else {
            whole.to_string()
        };
        format!("{sign}{before}{whole}{mark}{:02}{after}", cents.abs() % 100)
    }

    fn write(&self, records: &[Record]) -> String {
        let row = |(cents, (month, day), text, truth): &Record| {
            let date = self.date.replace('M', &format!("{month:02}")).replace('D', &format!("{day:02}"));
            let amount = cents.map_or(self.gap.into(), |cents| self.amount(cents));
            self.line([amount, date, text.clone(), self.truths[usize::from(*truth)].into()])
        };
        let header = self.line(["x", "day", "remark", "paid"].map(String::from));
        (self.title.to_string() + &header + &records.iter().map(row).collect::<String>())
            .replace('\n', self.line_end)
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_table_in_any_form_is_read_back(
        mut records in prop::collection::vec((prop::option::of(-9_999_999..9_999_999), (1..=3_u8, 1..=28_u8), "[p-sé][p-s,;|\" \n]{0,20}[p-s]", any::<bool>()), 0..30),
        form in forms(),
    ) {
        // Some row has to show whether the day comes first.
        records.push((Some(1), (1, 31), "last".into(), true));
        let table = read(&form.write(&records))?;
        let amounts: Vec<_> = records.iter().map(|record| record.0.map(|cents| f64::from(cents) / 100.0)).collect();
        let day = |(month, day): (u8, u8)| Some(86_400.0 * (19_722.0 + [0.0, 31.0, 60.0][usize::from(month) - 1] + f64::from(day)));
        prop_assert_eq!(table.column("x")?.numbers()?, amounts);
        prop_assert_eq!(table.column("day")?.numbers()?, records.iter().map(|record| day(record.1)).collect::<Vec<_>>());
        prop_assert_eq!(table.column("remark")?.texts(), records.iter().map(|record| Some((&record.2).into())).collect::<Vec<_>>());
        prop_assert_eq!(table.column("paid")?.numbers()?, records.iter().map(|record| Some(f64::from(record.3))).collect::<Vec<_>>());
    }

    #[test]
    fn a_number_is_rounded_as_rust_rounds_it(cells in prop::collection::vec("-?[0-9]{1,12}\\.[0-9]{4,14}(e-?[0-3]?[0-9])?|[1-9]\\.[0-9]{18}e[+-][0-2][0-9]|0\\.0{0,9}[0-9]{15,25}", 40)) {
        let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
        prop_assert_eq!(numbers(&cells.join("|"))?, expected);
    }

    #[test]
    fn no_text_is_lost(cells in prop::collection::vec("[0-9a-fé,:+-]{1,24}|[0-9]{1,40}", 1..20)) {
        let table = Table::default().with_texts("x", &cells)?;
        prop_assert_eq!(table.column("x")?.texts(), cells.iter().map(|cell| Some(cell.into())).collect::<Vec<_>>());
    }
}

#[test]
fn a_hyphen_is_no_sign_and_a_fraction_is_no_count() -> Result<()> {
    assert_eq!(read("a\nJun-2024\nJAN-1970\n")?.column("a")?.numbers()?, [Some(1_717_200_000.0), Some(0.0)]);
    assert_eq!(read("a\n31-Dec-69\n")?.column("a")?.numbers()?, [Some(-86_400.0)]);
    for (cell, format, seconds) in [("1970 0:0:1.25", "%Y %H:%M:%S.%f", 1.25), ("-60", "%s", -60.0)] {
        let table = read(&format!("a,b\n{cell},x\n"))?.mark_as_dates("a", format)?;
        assert_eq!(table.column("a")?.numbers()?, [Some(seconds)]);
    }
    Ok(())
}
