//! Reading a file's rows: its encoding, separator, header, and the lines that are no rows.

use proptest::prelude::*;
use ravine::nalgebra::dmatrix;
use ravine::tabular::{Column, Csv, Table};
use ravine::{Error, Result};

use crate::formats::gzip;
use crate::support::{assert_refused, seeded};

pub const CLEAN: &str = "kind,mass,note,count\napple,1.5,big red,1200\npear,-0.25,NA,3\napple,NA,small,40\n";

pub fn read(text: &str) -> Result<Table> {
    Table::read(text.as_bytes())
}

pub fn path(name: &str) -> String {
    format!("{}/tests/fixtures/tables/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn fixture(name: &str) -> Result<Table> {
    Table::open(path(name))
}

fn outline(table: &Table) -> (usize, Vec<&str>) {
    (table.rows(), table.columns().iter().map(Column::name).collect())
}

/// The columns, each as numbers or as text.
fn content(table: &Table) -> Result<Vec<String>> {
    let show = |column: &Column| {
        Ok(if column.is_numeric()? {
            format!("{:?}", column.numbers()?)
        } else {
            format!("{:?}", column.texts())
        })
    };
    table.columns().iter().map(show).collect()
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() -> Result<()> {
    let clean = read(CLEAN)?;
    assert_eq!(clean.column("mass")?.numbers()?, [Some(1.5), Some(-0.25), None]);
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', ";").replace('.', ",").replace("1200", "1.200"),
        CLEAN.replace("1200", "\"1,200\"").replace('-', "−"),
        CLEAN.replace(',', " , ").replace("apple", " \"apple\""),
        CLEAN.replace(',', ", ").replace("1200", "\"1,200\""),
        CLEAN.replace(',', "   ").replace("big red", "\"big red\"").replace("3\n", "3 \n  "),
        CLEAN.replace(',', ",\t").replace("1200", "\"1,200\""),
        format!("# {}", CLEAN.replace(',', " ").replace("big red", "\"big red\"")),
        "kind mass\tnote count\napple 1.5\t\"big red\" 1200\npear -0.25\tNA 3\napple NA\tsmall 40\n".into(),
        CLEAN.replace(',', "\",\"").lines().map(|line| format!("\"{line}\"\n")).collect(),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', "\r\r\n"),
        format!("{CLEAN}{}\n", CLEAN.lines().next().unwrap()),
        CLEAN.replace('\n', ",\n").replace("NA", ""),
        format!("Fruit, as weighed in 2027\n\n{CLEAN}"),
        format!("Fruit,,,\n,,,\n{CLEAN}"),
        format!("sep=,\n{}", CLEAN.split_once('\n').unwrap().1),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        CLEAN.lines().zip(["", "0", "1", "2"]).map(|(line, number)| format!("{number},{line}\n")).collect(),
        CLEAN.split_once('\n').unwrap().1.into(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes())]) {
        assert_eq!(
            content(&Table::read(&bytes[..])?)?,
            content(&clean)?,
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    assert_eq!(
        read("country,2020,2021\na,1.5,2\nb,3,4\n")?.column("2021")?.numbers()?,
        [Some(2.0), Some(4.0)]
    );
    assert_eq!(read("x\n1,5\n2,5\n")?.column("x")?.numbers()?, [Some(1.5), Some(2.5)]);
    let quoted = read("a, b\n1, \"x, \"\"y\"\"\"\n2, 5\" by 7, \n")?;
    assert_eq!(quoted.column("b")?.texts(), [Some("x, \"y\"".into()), Some("5\" by 7".into())]);
    let one_column = [
        "day\n1 May 2020\n2 May 2020\n",
        "full name\nAda Byron\nKurt Weill\n",
        "1 200\n3 400\n",
        "start date\nJan 2020\nFeb 2020\n",
        "Product name\niPhone 12\nPixel 7\n",
        "phone\n020 7946 0018\n020 7946 0019\n",
        "passenger class\n1\n2\nCrew\n",
        "street address\n12 Main St\n4 High St\n",
    ];
    for one_column in one_column {
        assert_eq!(read(one_column)?.columns().len(), 1);
    }
    assert_eq!(read("x y\n1,5 2,5\n3,5 4,5\n")?.matrix::<f64>()?, dmatrix![1.5, 2.5; 3.5, 4.5]);
    assert_eq!(
        read("name sex age\nann f 31\nbob m 45\n")?.column("age")?.numbers()?,
        [Some(31.0), Some(45.0)]
    );
    assert_eq!(read("full name\tage\nann lee\t31\nbob roy\t45\n")?.columns().len(), 2);
    assert_eq!(read("house no,street,town\n12 b,high,bath\n7 a,low,ely\n")?.columns().len(), 3);
    assert_eq!(read(",a\n7,1\n3,2\n")?.columns().len(), 1);
    assert_eq!(read("a,b\n1,2\n\n3,4\n")?.notes(), ["blank rows, first at line 3"]);
    assert_eq!(read("ann,red\nbob,blue\ncy,blue\n")?.notes(), ["line 1 is taken for the header"]);
    assert_eq!(read(&format!("Fruit\n{CLEAN}"))?.notes(), ["line 1 is a title: \"Fruit\""]);
    Ok(())
}

#[test]
fn what_is_unclear_is_refused_with_its_place() -> Result<()> {
    let read_all = |text: &str| read(text).and_then(|table| content(&table));
    assert_refused!(
        read_all(&CLEAN.replace(",3\n", ",few\n").replace("\npear", "\n\npear")),
        Error::Format { .. },
        "line 4",
        "\"count\"",
        "\"few\""
    );
    assert_refused!(read_all("a,b\n$5,x\n£7,y\n"), Error::Format { .. }, "line 3", "\"a\"", "£7");
    assert_refused!(read_all("a;b\n1.234;x\n5.678;y\n"), Error::Format { .. }, "line 2", "decimal mark");
    assert_refused!(
        read_all("a;b\n1.5;x\n2.5;x\n2,5;y\n"),
        Error::Format { .. },
        "line 4",
        "same decimal mark"
    );
    assert_refused!(
        read_all(&CLEAN.replace("small,", "")),
        Error::Format { .. },
        "line 4",
        "4 cells",
        "got 3"
    );
    assert_refused!(read_all(&CLEAN.replace(",40", ",40,5")), Error::Format { .. }, "line 4", "got 5");
    assert_refused!(
        read_all(&CLEAN.replace(",1200", ",\"1200")),
        Error::Format { .. },
        "line 2",
        "closing quote"
    );
    assert_refused!(read_all("1,oops,3\n4,5,6\n7,8,9\n"), Error::Format { .. }, "line 1", "header");
    assert_refused!(
        read_all("width height\n640 480\n800 600\n"),
        Error::Format { .. },
        "Csv::separator",
        "' '"
    );
    assert_refused!(
        read_all("phone number\tage\n555 1234\t30\n555 9876\t41\n"),
        Error::Format { .. },
        "Csv::separator",
        "'\\t'"
    );
    assert_refused!(
        read("a\n1e300\n")?.matrix::<f32>(),
        Error::NotFinite { row: 0, column: 0, .. },
        "finite"
    );
    assert_refused!(read("a,b\n1,2\n3,NA\n")?.matrix::<f32>(), Error::Format { .. }, "line 3", "\"b\"");
    assert_refused!(read_all("a,b\n"), Error::Format { .. }, "rows below the header");
    assert_refused!(read_all("255 128 100\n120 200 210\n"), Error::Format { .. }, "Csv::separator");
    assert_refused!(read_all(""), Error::Format { .. }, "rows");
    assert_refused!(Table::read(&b"a,b\n1,caf\xe9\n"[..]), Error::Format { .. }, "line 2", "UTF-8");
    assert_eq!(
        Csv::default().header(false).read("1,oops,3\n4,5,6\n".as_bytes())?.mark_as_text("column 2")?.rows(),
        2
    );
    Ok(())
}

#[test]
fn titles_comments_and_row_names_are_left_out() -> Result<()> {
    let names = [
        "row-names.csv",
        "row-names-tabs.tsv",
        "row-names-spaces.txt",
        "comments.csv",
        "comment-inside.csv",
        "comments-spaces.txt",
    ];
    for name in names {
        let table = fixture(name)?;
        assert_eq!((outline(&table), table.notes().len()), ((30, vec!["a", "b", "y"]), 1), "{name}");
        table.matrix::<f64>()?;
    }
    assert_eq!(outline(&fixture("title-with-commas.csv")?), (30, vec!["a", "y"]));
    assert_eq!(outline(&fixture("year-header.csv")?), (12, vec!["plot", "2031"]));
    assert_eq!(outline(&fixture("twice-named.csv")?), (30, vec!["score", "a", "score (2)", "y"]));
    assert_eq!(outline(&read("a,a,a (2)\n1,2,3\n")?).1, ["a", "a (3)", "a (2)"]);
    assert_eq!(outline(&read("#,colour\n1,#f00\n2,#0f0\n")?), (2, vec!["#", "colour"]));
    assert_eq!(outline(&read("colour,n\n#f00,1\n#0f0,2\nblue,3\n")?), (3, vec!["colour", "n"]));
    assert_eq!(outline(&read("| a | b |\n|---|--:|\n| 1 | 2 |\n")?), (1, vec!["a", "b"]));
    assert_eq!(outline(&Csv::default().comment("//").read("a,b\n1,2\n// c,\"d\n3,4\n".as_bytes())?).0, 2);
    Ok(())
}

#[test]
fn numbers_unlike_those_below_them_are_names() -> Result<()> {
    let headed = [
        "Country,2023,2022,2021\nx,1.2,3.4,5.5\ny,2.2,3.1,6.5",
        ",0,1\n0,0.5,0.2\n1,0.3,0.7",
        ",0\n0,5\n1,3",
        "sample,400,410,425\na,0.1,0.2,0.3\nb,0.2,0.4,0.1",
        "id,400.5,401.0\n1,0.1,0.2\n2,0.2,0.4",
        "a,b\nx,y\n\u{feff}a,b\nz,w",
    ];
    for text in headed {
        assert_eq!(read(text)?.rows(), 2, "{text}");
    }
    for text in ["A,1850,2005\nB,1200,1650\nC,2400,3000\nD,900,1100", "1,2,3\n4,5,6\n7,8,9\n1,5,2"] {
        assert_eq!(read(text)?.rows(), 4, "{text}");
    }
    for short in ["name,city\nAnn,Rome,31\nBob,Oslo,44", "city,temp\nRome,21,5\nOslo,12,3"] {
        assert_refused!(read(short), Error::Format { .. }, "line 2", "2 cells");
    }
    Ok(())
}

#[test]
fn quotes_are_read_as_rfc_4180_says() -> Result<()> {
    let table = fixture("multiline-remark.csv")?;
    assert_eq!(table.column("remark")?.texts()[1].as_deref(), Some("It rained.\nLater, it cleared."));
    assert_eq!(table.rows(), 4);
    assert_eq!(outline(&fixture("table-in-cell.csv")?), (3, vec!["kiln", "remark"]));
    assert_eq!(outline(&read("tags\na;b\nc;d\ne;f\n")?), (3, vec!["tags"]));
    assert_refused!(fixture("open-quote.csv"), Error::Format { .. }, "line 3", "closing quote");
    assert_refused!(read("a,b\n1,\"x\n2,y\n3,\"z\"\n"), Error::Format { .. }, "line 2", "closing quote");
    assert_refused!(read("\"a,b\n1,2\n"), Error::Format { .. }, "line 1", "closing quote");
    assert_refused!(
        fixture("semicolons-in-quotes.csv"),
        Error::Format { .. },
        "4 cells separated by ','",
        "got 3"
    );
    assert_eq!(read("a\tb\n1\t\"Big\" Jim\n")?.column("b")?.texts(), [Some("\"Big\" Jim".into())]);
    Ok(())
}

#[test]
fn an_error_names_the_setting_that_gives_the_right_table() -> Result<()> {
    let cases = [
        ("units-row.csv", "line 2", "Csv::skip(2..=2)", Csv::default().skip(2..=2), (30, 3)),
        ("footer.csv", "line 33", "Csv::skip(33..)", Csv::default().skip(33..), (30, 3)),
        ("counts-line.csv", "line 1", "Csv::skip(1..=1)", Csv::default().skip(1..=1), (30, 5)),
        ("two-tables.csv", "line 24", "Csv::skip(1..=23)", Csv::default().skip(1..=23), (4, 6)),
        (
            "windows-1252.csv",
            "line 1",
            "Csv::encoding(\"windows-1252\")",
            Csv::default().encoding("windows-1252"),
            (30, 3),
        ),
    ];
    for (name, line, advice, csv, size) in cases {
        assert_refused!(fixture(name).and_then(|table| content(&table)), Error::Format { .. }, line, advice);
        let table = csv.open(path(name))?;
        assert_eq!((table.rows(), content(&table)?.len()), size, "{name}");
    }
    let table = Csv::default().encoding("latin1").open(path("windows-1252.csv"))?;
    assert_eq!(table.column("Wärme °C")?.numbers()?[1], Some(0.08));
    assert_refused!(
        Csv::default().encoding("runes").read(CLEAN.as_bytes()),
        Error::Unsupported { .. },
        "encoding"
    );
    Ok(())
}

#[test]
fn a_file_of_another_kind_is_named() {
    for (name, what) in [
        ("weather.arff", "ARFF"),
        ("sparse-libsvm.txt", "LIBSVM"),
        ("zipped.csv.zip", "zip"),
        ("aligned-two-word-names.txt", "not a table that we read"),
    ] {
        assert_refused!(fixture(name), Error::Format { .. }, what);
    }
    assert_refused!(Table::read(&b"PAR1\x15\x04\x15\x80"[..]), Error::Format { .. }, "Parquet");
    assert_refused!(read("[\n {\"a\": 1, \"b\": 2}\n]"), Error::Format { .. }, "JSON");
}

#[test]
fn totals_are_not_taken_for_rows() -> Result<()> {
    let table = fixture("total-row.csv")?;
    assert_eq!(content(&table)?, content(&fixture("total-row-control.csv")?)?);
    assert!(table.notes()[0].starts_with("line 102 sums up"));
    assert_eq!(Csv::default().keep_totals(true).open(path("total-row.csv"))?.rows(), 101);
    let rows = "shop,a,b\nx,1,20\ny,2,30\nz,6,70\n";
    for end in [",9,120", "Zusammen,9,120", "Mean,3,40", "TOTAL:,,120", "Subtotal,9,120\nGrand total,9,120"] {
        assert_eq!(read(&format!("{rows}{end}"))?.rows(), 3, "{end}");
    }
    assert_eq!(read("year,a\n2001,1\n2002,2\n2003,4\nTotal,7\n")?.matrix::<f64>()?.nrows(), 3);
    assert_refused!(read(&format!("{rows}Total,50,7")), Error::Format { .. }, "line 5", "Csv::skip(5..)");
    assert_eq!(read(&format!("{rows}Total,5,7\nShell,3,3\nAverage,1,1"))?.rows(), 6);
    for end in ["Max,3,95", "Total Recall,4,1", "w,9,5"] {
        assert_eq!(read(&format!("{rows}{end}"))?.rows(), 4, "{end}");
    }
    assert_eq!(read("a,b\n1,1\n2,2\n3,3\n6,6")?.rows(), 4);
    assert_refused!(read(&format!("{rows}Source: a survey,,")), Error::Format { .. }, "Csv::skip(5..)");
    Ok(())
}

#[test]
fn input_past_a_limit_is_refused() {
    use std::io::{Read, repeat};
    assert_refused!(Table::read(repeat(b'x')), Error::Format { .. }, "16 MiB");
    assert_refused!(Table::read(b"a,b\n1,\"".chain(repeat(b'\n'))), Error::Format { .. }, "line 2", "16 MiB");
    assert_refused!(read(&"1,".repeat(70_000)), Error::TooLarge { .. }, "columns");
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_table_is_refused_or_has_all_its_rows(at in 21..CLEAN.len(), damage in "[,;\"a-c0-9. é\t-]{0,3}") {
        let text = format!("{}{damage}{}", &CLEAN[..at], &CLEAN[at..]);
        if let Ok(table) = read(&text) {
            prop_assert!(content(&table).is_err() || (table.rows(), table.notes().len()) == (3, 0), "{text}");
        }
    }

    #[test]
    fn valid_rfc_4180_is_read(
        rows in (2..5_usize).prop_flat_map(|width| prop::collection::vec(prop::collection::vec("[a-c#][a-c1,;|\"\t\n #]{0,6}[d-f]", width), 1..8)),
        quotes_all: bool,
    ) {
        let names: Vec<String> = (0..rows[0].len()).map(|at| format!("name{at}")).collect();
        let quote = |cell: &String| match quotes_all || cell.contains([',', '"', '\n']) {
            true => format!("\"{}\"", cell.replace('"', "\"\"")),
            false => cell.clone(),
        };
        let lines = [&names].into_iter().chain(&rows).map(|row| row.iter().map(quote).collect::<Vec<_>>().join(","));
        let table = read(&lines.collect::<Vec<_>>().join("\r\n"))?;
        for (at, name) in names.iter().enumerate() {
            prop_assert_eq!(table.column(name)?.texts(), rows.iter().map(|row| Some((&row[at]).into())).collect::<Vec<_>>());
        }
    }

    #[test]
    fn no_text_makes_a_reader_panic(text in "[,;\"a0-2. é\t\n\r#/:$(e-]{0,40}") {
        if let Ok(table) = read(&text) {
            prop_assert!(table.columns().iter().all(|column| column.texts().len() == table.rows()));
            prop_assert!(table.schema().to_string().contains("separator"));
        }
        prop_assert!(ravine::Dataset::<f32>::read_fann(text.as_bytes()).map_or(true, |data| data.len() > 0));
    }
}
