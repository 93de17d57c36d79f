//! The table models, and how they read a new table.

use ravine::nalgebra::dmatrix;
use ravine::tabular::{Classifier, Column, Csv, Kind, Regressor, Table, Value};
use ravine::{Error, Result};

use crate::csv::{CLEAN, fixture, path, read};
use crate::support::{assert_close, assert_refused};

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
    assert_eq!(model.probabilities(&typed)?, Classifier::fit(&clean, "kind", 1)?.probabilities(&clean)?);
    assert_eq!((model.net().input_count(), model.score(&typed.subset(&[0])?)?), (4 + 3, 1.0));
    Ok(())
}

#[test]
fn no_settings_are_needed_at_any_scale_or_size() -> Result<()> {
    for (rows, scale) in [(30, 1e-200), (300, 1e200), (3000, 1e6)] {
        let wave = |speed: f64| (0..rows).map(move |row| (speed * f64::from(row)).sin());
        let table = (Table::default().with_numbers("a", wave(1.0).map(|a| (a + 1e4) * scale))?)
            .with_numbers("b", wave(2.3))?
            .with_numbers("constant", wave(0.0))?;
        let product = || wave(1.0).zip(wave(2.3)).map(|(a, b)| a * b);
        let (amounts, signs) = (
            table.clone().with_numbers("y", product().map(|y| y * scale))?,
            table.with_numbers("y", product().map(f64::signum))?,
        );
        assert!(Regressor::fit(&amounts, "y", 1)?.score(&amounts)? > 0.93);
        assert!(Classifier::fit(&signs, "y", 1)?.score(&signs)? > 0.93);
        if rows == 30 {
            assert_eq!(Regressor::fit(&signs, "constant", 1)?.predict(&signs)?, [0.0; 30]);
            assert_eq!(Classifier::fit(&signs, "constant", 1)?.predict(&signs)?, ["0"; 30]);
        }
    }
    Ok(())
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
    assert_eq!(model.predict_row(&row, &mut [0.0; 2])?, "palm");
    Ok(())
}

#[test]
fn a_new_file_is_read_in_the_light_of_the_training_file() -> Result<()> {
    let text = "gene\tmass\tzip\nAA\t1,5\t01234\nAa\t2.500\t09876\nAA\t2\t01234\n";
    let model = Classifier::fit(&read(text)?.mark_as_text("zip")?, "zip", 1)?;
    assert_eq!(model.score(&read(text)?)?, 1.0);
    let answer = |text| model.probabilities(&read(text)?);
    assert_eq!(answer("gene\tmass\nAA\t1.234\n")?, answer("gene\tmass\nAA\t1234\n")?);
    assert_refused!(answer("gene,mass\nAA,1.234\n"), Error::Format { .. }, "line 2", "decimal mark");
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

#[test]
fn labels_stay_as_they_were_typed() -> Result<()> {
    let model = Classifier::fit(&fixture("labels-like-numbers.csv")?, "y", 1)?;
    assert_eq!(model.classes(), ["007", "3.1", "3.10"]);
    assert_refused!(
        Classifier::fit(&fixture("label-NA.csv")?, "region", 1),
        Error::Format { .. },
        "line 3",
        "usual_gaps(false)"
    );
    let table = Csv::default().usual_gaps(false).open(path("label-NA.csv"))?;
    let model = Classifier::fit(&table, "region", 1)?;
    assert_eq!(model.classes(), ["AS", "EU", "NA"]);
    let accented = read("x,y\n1,caf\u{e9}\n2,cafe\u{301}\n9,tea\n")?;
    assert_eq!(Classifier::fit(&accented, "y", 1)?.classes(), ["caf\u{e9}", "tea"]);
    Ok(())
}

#[test]
fn a_model_learns_from_units_and_dates() -> Result<()> {
    let [with_units, plain] = [fixture("tight-units.csv")?, fixture("plain-units-control.csv")?];
    let model = Regressor::fit(&with_units, "sag", 1)?;
    assert!(model.score(&with_units)? > 0.95 && model.score(&plain)? > 0.95);
    assert_refused!(
        model.predict(&read("load,noise\n3lb,1\n")?),
        Error::Format { .. },
        "\"kg\", as in training"
    );
    let (dates, even, odd) = (fixture("dates.csv")?, (0..200).step_by(2), (1..200).step_by(2));
    let model = Regressor::fit(&dates.subset(&even.collect::<Vec<_>>())?, "height", 1)?;
    assert!(model.score(&dates.subset(&odd.collect::<Vec<_>>())?)? > 0.95);
    Ok(())
}

#[test]
fn there_is_one_answer_for_each_row() -> Result<()> {
    let model = Regressor::fit(&fixture("plain.csv")?, "y", 1)?;
    let answers = model.predict(&fixture("blank-first-new.csv")?)?;
    assert_eq!(answers, model.predict(&read("a,b\nNA,NA\n5,1\n2,3\n")?)?);
    assert_eq!(
        model.predict(&read("a,b\n5,1\n\n,\n2,3\n,\n\n")?)?,
        [answers[1], answers[0], answers[2], answers[0]]
    );
    let padded = std::fs::read_to_string(path("plain.csv")).unwrap() + ",,\n,,\n";
    assert_eq!(Regressor::fit(&read(&padded)?, "y", 1)?.predict(&fixture("blank-first-new.csv")?)?, answers);
    assert_eq!(read("a\n1\n\n\"\"\n3\n\n")?.column("a")?.numbers()?, [Some(1.0), None, None, Some(3.0)]);

    for name in ["wavelengths", "numbered-columns"] {
        let training = Csv::default().header(true).open(path(&format!("{name}.csv")))?;
        let model = Regressor::fit(&training, "y", 1)?;
        assert_eq!(model.predict(&fixture(&format!("{name}-new.csv"))?)?.len(), 3);
    }
    // Nothing but the model can tell that this is a header.
    let model =
        Regressor::fit(&Csv::default().header(true).read("7,3,y\n1,2,3\n4,5,9\n".as_bytes())?, "y", 1)?;
    assert_eq!(model.predict(&read("3,7\n2,1\n5,4\n")?)?, model.predict(&read("1,2\n4,5\n")?)?);
    Ok(())
}

#[test]
fn a_row_alone_gets_the_answer_that_it_gets_among_others() -> Result<()> {
    let header = "day;price;paid;code;y";
    let row = |at: usize| {
        let price = ["1.250", "980,5", "2.400", "-"][at % 4];
        format!(
            "{:02}/{:02}/2026;{price};{};{};{at}",
            1 + at % 28,
            1 + at % 12,
            ["F", "T"][at % 2],
            ["007", "7", "x", "y", "z"][at % 5]
        )
    };
    let all = read(&(0..40).fold(header.to_string(), |text, at| text + "\n" + &row(at)))?;
    let model = Regressor::from_bytes(&Regressor::fit(&all, "y", 1)?.to_bytes())?;
    for (at, expected) in model.predict(&all)?.into_iter().enumerate() {
        assert_close(&model.predict(&read(&format!("{header}\n{}", row(at)))?)?, &[expected], 1e-5);
    }
    let month_first = read(&format!("{header}\n01/31/2026;1;T;x;0"))?;
    assert_refused!(model.predict(&month_first), Error::Format { .. }, "line 2", "day first");
    let expected = model.predict(&read(&format!("{header}\n2026-01-31;1;T;x;0"))?)?;
    assert_eq!(model.predict(&month_first.mark_as_dates("day", "%m/%d/%Y")?)?, expected);
    Ok(())
}

#[test]
fn truth_values_may_be_spelled_another_way_but_not_be_something_else() -> Result<()> {
    let model = Regressor::fit(&fixture("flags-train.csv")?, "growth", 1)?;
    let answers = model.predict(&fixture("flags-new.csv")?)?;
    assert!((answers[0] - 100.5).abs() < 5.0 && (answers[1] - 10.5).abs() < 5.0, "{answers:?}");
    assert_eq!(model.predict(&read("heated,noise\nyes,0.5\nN,0.5\n")?)?, answers);
    assert_refused!(
        model.predict(&read("heated,noise\nwarm,0.5\n")?),
        Error::Format { .. },
        "line 2",
        "TRUE"
    );

    let text = std::fs::read_to_string(path("flags-train.csv")).unwrap();
    let digits = Regressor::fit(&read(&text.replace("TRUE", "1").replace("FALSE", "0"))?, "growth", 1)?;
    assert_eq!(
        digits.predict(&read("heated,noise\nTrue,0.5\nFalse,0.5\n")?)?,
        digits.predict(&fixture("flags-new.csv")?)?
    );
    let words = Regressor::fit(&read(&text.replace("TRUE", "warm").replace("FALSE", "cold"))?, "growth", 1)?;
    assert_refused!(
        words.predict(&fixture("flags-new.csv")?),
        Error::Format { .. },
        "\"heated\"",
        "mark_as_text"
    );
    assert_eq!(words.predict(&fixture("flags-new.csv")?.mark_as_text("heated")?)?.len(), 2);
    Ok(())
}

#[derive(serde::Serialize)]
enum Colour {
    Red,
    Green,
}

#[derive(serde::Serialize)]
struct Fruit {
    mass: Option<f32>,
    colour: Colour,
    is_ripe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<&'static str>,
    #[serde(serialize_with = "as_dates_are")]
    picked: String,
    price: f64,
}

fn as_dates_are<S: serde::Serializer>(date: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(date)
}

#[test]
fn structs_make_a_table_and_get_its_answers() -> Result<()> {
    let fruit = |at: usize| Fruit {
        mass: [None, Some(f32::NAN), Some(0.1), Some(at as f32)][at % 4],
        colour: if at.is_multiple_of(3) { Colour::Red } else { Colour::Green },
        is_ripe: at > 10,
        origin: [None, Some("NA"), Some("007")][at % 3],
        picked: format!("2026-03-{:02}", at + 1),
        price: at as f64,
    };
    let table = Table::from_rows((0..24).map(fruit))?;
    let kinds = table.columns().iter().map(Column::kind).collect::<Result<Vec<_>>>()?;
    assert_eq!(kinds, [Kind::Numbers, Kind::Text, Kind::Truth, Kind::Text, Kind::Dates, Kind::Numbers]);
    assert_eq!(table.column("mass")?.numbers()?[..4], [None, None, Some(0.1), Some(3.0)]);
    assert_eq!(table.column("origin")?.texts()[..3], [None, Some("NA".into()), Some("007".into())]);
    let model = Regressor::fit(&table, "price", 1)?;
    let alone = (0..24).map(|at| model.predict_one(&fruit(at))).collect::<Result<Vec<_>>>()?;
    assert_close(&alone, &model.predict(&table)?, 1e-5);

    use serde_json::json;
    assert_refused!(model.predict_one(&json!({"mass": 1})), Error::Column { .. }, "not in the row");
    assert_refused!(Table::from_rows([json!({"a": 1}), json!({"a": "1"})]), Error::Column { .. }, "row 1");
    assert_refused!(Table::from_rows([json!({"a": [1, 2]})]), Error::Column { .. }, "several values");
    assert_refused!(Table::from_rows([(1, 2)]), Error::Unsupported { .. }, "named fields");
    let ragged = Table::from_rows([json!({"b": 1}), json!({"a": 2, "b": 3}), json!({})])?;
    assert_eq!(ragged.column("a")?.numbers()?, [None, Some(2.0), None]);

    let matrix = Table::from_matrix(["a", "b"], &dmatrix![1.0, f64::NAN; 3.0, 4.0])?;
    assert_eq!(matrix.column("b")?.numbers()?, [None, Some(4.0)]);
    assert_refused!(Table::from_matrix(["a"], &dmatrix![f32::INFINITY]), Error::Range { .. }, "finite");
    Ok(())
}
