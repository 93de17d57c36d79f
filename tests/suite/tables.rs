//! Reading tables, and the models that need no settings.

use proptest::prelude::*;
use ravine::nalgebra::dmatrix;
use ravine::tabular::{Classifier, Csv, Regressor, Table, Value};
use ravine::{Error, Result};

use crate::formats::gzip;
use crate::support::{assert_refused, seeded};

const CLEAN: &str = "kind,mass,note,count\napple,1.5,big red,1200\npear,-0.25,NA,3\napple,NA,small,40\n";

fn read(text: &str) -> Result<Table> {
    Table::read(text.as_bytes())
}

/// The columns, each as numbers or as text.
fn content(table: &Table) -> Result<Vec<String>> {
    let show = |column: &ravine::tabular::Column| {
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
        CLEAN.replace('\n', "\n\n,,,\n"),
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
    assert_eq!(read("a,b\n1,2\n,\n3,4\n")?.notes(), ["blank rows, first at line 3"]);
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
    assert_refused!(read_all("a,b\n$5,x\n$7,y\n"), Error::Format { .. }, "line 2", "\"a\"", "$5");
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
    assert_refused!(read_all("a,a\n1,2\n"), Error::Column { .. }, "\"a\"", "twice");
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
    assert_refused!(read_all(""), Error::Format { .. }, "rows");
    assert_refused!(Table::read(&b"a,b\n1,caf\xe9\n"[..]), Error::Format { .. }, "line 2", "UTF-8");
    assert_eq!(
        Csv::default().header(false).read("1,oops,3\n4,5,6\n".as_bytes())?.mark_as_text("column 2")?.rows(),
        2
    );
    Ok(())
}

#[test]
fn a_model_finds_its_columns_by_name_and_answers_in_the_users_terms() -> Result<()> {
    let model = Classifier::fit(&read(CLEAN)?, "KIND", 1)?;
    let expected = model.probabilities(&read(CLEAN)?)?;
    assert_eq!(model.predict(&read(CLEAN)?)?, ["apple", "pear", "apple"]);
    for text in [
        "COUNT,Note,extra,Mass\n1200,Big Red,x,1.5\n3,,y,-0.25\n40,small,z,\n",
        "1.5,big red,1200\n-0.25,NA,3\nNA,small,40\n",
    ] {
        assert_eq!(model.probabilities(&read(text)?)?, expected);
    }
    let (mut unseen, mut other) = ([0.0; 2], [0.0; 2]);
    model.predict_row(&[Value::Number(1.5), Value::Text("big red"), Value::Number(1200.0)], &mut other)?;
    assert_eq!(other, expected.row(0).transpose().as_slice());
    model.predict_row(&[Value::Missing, Value::Text("new"), Value::Missing], &mut unseen)?;
    model.predict_row(&[Value::Missing, Value::Text("newer"), Value::Missing], &mut other)?;
    assert_eq!(unseen, other);

    assert_refused!(
        model.predict(&read("mass,note\n1,a\n")?),
        Error::Column { .. },
        "\"count\"",
        "not in the table"
    );
    assert_refused!(
        model.predict(&read("mass,note,count\nheavy,a,1\n2,b,3\n")?),
        Error::Format { .. },
        "line 2",
        "\"mass\"",
        "heavy"
    );
    assert_refused!(
        model.predict_row(&[Value::Text("1"); 3], &mut other),
        Error::Column { .. },
        "\"mass\"",
        "numbers"
    );
    assert_refused!(
        Regressor::fit(&read(CLEAN)?, "mass", 1),
        Error::Format { .. },
        "line 4",
        "without_missing"
    );
    assert_refused!(Regressor::fit(&read(CLEAN)?, "kind", 1), Error::Format { .. }, "line 2", "apple");
    Ok(())
}

#[test]
fn a_word_in_another_letter_case_is_the_same_category() -> Result<()> {
    let clean = "gene,colour,kind\nAa,red,pea\nAA,red,pea\naa,green,bean\nAa,red,pea\n";
    let [clean, typed] = [read(clean)?, read(&clean.replacen("red,pea", "RED,Pea", 1))?];
    let model = Classifier::fit(&typed, "kind", 1)?;
    assert_eq!(model.to_bytes(), Classifier::fit(&clean, "kind", 1)?.to_bytes());
    assert_eq!((model.net().input_count(), model.score(&typed.subset(&[0])?)?), (3 + 2, 1.0));
    Ok(())
}

#[test]
fn no_settings_are_needed_at_any_scale_or_size() -> Result<()> {
    for (rows, scale) in [(30, 1e-200), (300, 1e200), (10_000, 1e6)] {
        let wave = |speed: f64| (0..rows).map(move |row| (speed * f64::from(row)).sin());
        let table = (Table::default().with_numbers("a", wave(1.0).map(|a| (a + 1e4) * scale))?)
            .with_numbers("b", wave(2.3))?
            .with_numbers("constant", wave(0.0))?;
        let product = || wave(1.0).zip(wave(2.3)).map(|(a, b)| a * b);
        let (amounts, signs) = (
            table.clone().with_numbers("y", product().map(|y| y * scale))?,
            table.with_numbers("y", product().map(f64::signum))?,
        );
        // The decay holds a small table's fit back a little.
        assert!(Regressor::fit(&amounts, "y", 1)?.score(&amounts)? > 0.93);
        assert!(Classifier::fit(&signs, "y", 1)?.score(&signs)? > 0.93);
        if rows == 30 {
            assert_eq!(Regressor::fit(&signs, "constant", 1)?.predict(&signs)?, [0.0; 30]);
            assert_eq!(Classifier::fit(&signs, "constant", 1)?.predict(&signs)?, ["0"; 30]);
        }
    }
    Ok(())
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
    fn no_text_makes_a_reader_panic(text in "[,;\"a0-2. é\t\n\r-]{0,40}") {
        if let Ok(table) = read(&text) {
            prop_assert!(table.columns().iter().all(|column| column.texts().len() == table.rows()));
        }
        prop_assert!(ravine::Dataset::<f32>::read_fann(text.as_bytes()).map_or(true, |data| data.len() > 0));
    }
}

#[test]
fn a_lone_gap_does_not_stand_for_its_label() -> Result<()> {
    // The site decides the kind. The only row without measurements is from the north.
    let measured =
        |column: usize| (0..60).map(move |row| (row > 0).then_some(((row * 7 + column * 3) % 11) as f64));
    let by_site = |north, south| (0..60).map(move |row| if row % 2 == 0 { north } else { south });
    let mut table = Table::default().with_texts("site", by_site("north", "south"))?;
    for column in 0..8 {
        table = table.with_numbers(&format!("size {column}"), measured(column))?;
    }
    let model = Classifier::fit(&table.with_texts("kind", by_site("fir", "palm"))?, "kind", 1)?;
    let row = [&[Value::Text("south")][..], &[Value::Missing; 8]].concat();
    assert_eq!((model.predict_row(&row, &mut [0.0; 2])?, model.net().input_count()), ("palm", 10));
    Ok(())
}

#[test]
fn a_new_file_is_read_in_the_light_of_the_training_file() -> Result<()> {
    let text = "gene\tmass\tzip\nAA\t1,5\t01234\nAa\t2.500\t09876\nAA\t2\t01234\n";
    let model = Classifier::fit(&read(text)?.mark_as_text("zip")?, "zip", 1)?;
    assert_eq!(model.score(&read(text)?)?, 1.0);
    assert_refused!(
        model.predict(&read("gene\tmass\nAA\t1.234\n")?),
        Error::Format { .. },
        "line 2",
        "decimal mark"
    );
    let answer = |gene| model.probabilities(&read(&format!("gene\tmass\n{gene}\t7\n"))?);
    assert!(answer("aa")? == answer("unseen")? && answer("aa")? != answer("AA")?);
    Ok(())
}

#[test]
fn a_category_means_the_same_however_it_arrives() -> Result<()> {
    let table = read("year,y\n2008,a\n2009,b\nNA,c\n")?.mark_as_text("year")?;
    let model = Classifier::fit(&table, "y", 1)?;
    let expected = model.probabilities(&table)?;
    assert_eq!(model.probabilities(&read("year\n2008.0\n2009.0\nNaN\n")?)?, expected);
    for (text, expected) in [" 2008 ", "2009.0", "NA"].into_iter().zip(expected.row_iter()) {
        let mut probabilities = [0.0; 3];
        model.predict_row(&[Value::Text(text)], &mut probabilities)?;
        assert_eq!(probabilities, expected.transpose().as_slice());
    }
    let one_label = read("x,y\n1,a\n2,a\n")?;
    assert_eq!(Classifier::fit(&one_label, "y", 1)?.probabilities(&one_label)?, dmatrix![1.0; 1.0]);
    Ok(())
}
