//! Each rule of Lens's grammar.

use proptest::prelude::*;
use ravine::formats::LensExamples;
use ravine::nalgebra::dmatrix;
use ravine::*;

use crate::formats::gzip;
use crate::support::{assert_refused, seeded};

fn read(text: &str) -> Result<Dataset> {
    LensExamples::read(text.as_bytes())?.sequences(&[("a", 2), ("2nd", 2)], &[("x", 1), ("y", 1)], 2)
}

fn inputs(text: &str) -> Vec<f64> {
    read(text).unwrap().inputs().transpose().as_slice().into()
}

#[test]
fn ranges_set_their_units() {
    for (text, expected) in [
        ("I: 1 -.5 2e1;", [1., -0.5, 20., 0.]),
        ("i:1 3;", [0., 1., 0., 1.]),
        ("i:0-2;", [1., 1., 1., 0.]),
        ("i: * ;", [1.; 4]),
        ("i:;", [0.; 4]),
        ("I:(2)5 6;", [0., 0., 5., 6.]),
        ("I:(2nd 1)5(1 a)6;", [0., 6., 0., 5.]),
        ("i:{2nd}0{0.5 a}*;", [0.5, 0.5, 1., 0.]),
        ("I: 1 1 1 1 {-2} 1 2 (2) 7;", [1., -2., 7., 1.]),
        ("4 2 defI:-1 actI:3; i:0;", [3., -1., -1., -1.]),
        ("# ; not this\nI: 1\n# 2\n3;\r\n# end", [1., 3., 0., 0.]),
        ("actI:2 actT:9 b:1;", [0., 2., 0., 0.]),
    ] {
        assert_eq!(inputs(text), expected, "{text}");
    }
    assert_eq!(read("actI:2 actT:9 b:1;").unwrap().target(0), [0., 2.]);
}

#[test]
fn values_go_to_their_events() -> Result<()> {
    let data = read("; 6 [0-2 4] I: 0 1  I: 1 0  T: 1 0;")?;
    assert_eq!(data.inputs().columns(0, 2), dmatrix![0., 1.; 0., 1.; 0., 1.; 0., 0.; 0., 1.; 1., 0.]);
    assert_eq!(data.targets().column(0).into_owned().as_slice(), [1., 1., 1., 0., 1., 0.]);
    assert_eq!(inputs("; 2 [] i:0;"), [1., 0., 0., 0., 1., 0., 0., 0.]);
    assert_eq!(inputs("; 2 [1 defI:2 actI:3] i:0;"), [0., 0., 0., 0., 3., 2., 2., 2.]);
    assert_eq!(read("; 2 B: 1 B: 2;")?.targets(), dmatrix![1., 0.; 2., 0.]);
    assert_eq!([read(";;")?.len(), read("I:1;;")?.len(), read("max:2 ; ; ;")?.len()], [1, 2, 2]);
    Ok(())
}

#[test]
fn times_and_missing_targets_decide_where_error_counts() -> Result<()> {
    // All outputs are 0.5, so each scored target of 0 or 1 adds 0.125 at each tick.
    let layers = [Layer::input("in", 4), Layer::output("out", 2)];
    let net: IterativeNet = IterativeNet::new(&Blueprint::chain(layers).init(Init::Uniform(0.0)), 1, 0)?;
    for (text, scored) in [
        ("I:;", 4),
        ("T: - 1;", 2),
        ("t:{-}*; t:{-}0;", 2),
        ("defT:- t:0;", 2),
        ("max:3 min:1 grace:0.5 I:;", 10),
        ("[grace:1];;", 4),
        ("; 2 [1 max:0.5];", 6),
    ] {
        assert_eq!(net.error(&read(text)?)?, 0.125 * f64::from(scored), "{text}");
    }
    Ok(())
}

#[test]
fn names_frequencies_and_scripts_are_read() -> Result<()> {
    let text =
        "proc:{puts {a;b}}\nname:a;b freq:.5 ;name:{x {y}\\} z};\nname:\"q (\" proc:(exit) [proc:[a]];;";
    let examples = LensExamples::read(&gzip(text.as_bytes())[..])?;
    assert_eq!(
        (examples.example_count(), examples.event_count(), examples.skipped_scripts()),
        (4, 4, &[1, 3, 3][..])
    );
    let data = examples.cases::<f32>(&[("in", 1)], &[("out", 1)])?;
    assert_eq!([0, 1, 2, 3].map(|case| data.name(case)), ["a;b", "x {y}} z", "q (", "3"]);
    assert_eq!([data.weight(0), data.weight(1)], [0.5, 1.0]);
    Ok(())
}

#[test]
fn mistakes_are_refused_with_their_line() {
    for (text, words) in [
        ("I:1;\nI:(b)1;", &["line 2", "\"b\"", "\"2nd\""][..]),
        ("\n\ni:4;", &["line 3", "below 4"]),
        ("I:(a)1 2 3;", &["below 2"]),
        ("I:1 # no\n;", &["line 1", "\"#\""]),
        ("I:1", &["the end of the file"]),
        ("I:1 I:1;", &["event 1"]),
        ("; 2 [0] I:1\n[0] I:1;", &["line 2", "event 0"]),
        ("; 2 [2] I:1;", &["an event below 2"]),
        ("; 0 I:1;", &["at least one event"]),
        ("i:3-1;", &["rising"]),
        ("I: - ;", &["unclamped"]),
        ("name:{a ;", &["'}'"]),
        ("", &["the end of the file"]),
    ] {
        for word in words {
            assert_refused!(read(text), Error::Format { .. }, word);
        }
    }
    assert_refused!(read("grace:1 t:1;"), Error::Empty { .. }, "number of targets");
    assert_refused!(read("; 99999999999 ;"), Error::TooLarge { .. });
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_file_is_refused_or_read_whole(at in 0..70_usize, cut in 0..4_usize, damage in "[]\\[(){}\";:*#\\\\IiTtB0-9.eé \n-]{0,3}") {
        let text = "max:2 ; name:{a b} freq:2 3 [0-1 grace:1] I:(a 1) .5 t:{y -} * i:0-2 {2} 3;   ";
        if let Ok(examples) = LensExamples::read(format!("{}{damage}{}", &text[..at], &text[at + cut..]).as_bytes())
            && let Ok(data) = examples.sequences::<f32>(&[("a", 4)], &[("y", 2)], 2)
        {
            prop_assert_eq!((data.len(), data.inputs().nrows()), (examples.example_count(), examples.event_count()));
        }
    }
}

#[test]
fn the_work_stays_in_proportion_to_the_file() -> Result<()> {
    assert_refused!(LensExamples::read(&b"; 4194304 ;"[..]), Error::TooLarge { actual: 4194304, .. });
    assert_refused!(read(&format!("; 60000 {};", "[*]".repeat(60_000))), Error::TooLarge { .. }, "lists");
    let lists: String =
        (0..160_000).rev().map(|event| format!("[{event} max:1] i:{}\n", event % 4)).collect();
    let data = read(&format!("; 160000 {lists};"))?;
    assert_eq!((data.rows_of(0), data.input(159_998)), (0..160_000, &[0., 0., 1., 0.][..]));
    Ok(())
}

#[test]
fn a_carriage_return_alone_ends_a_comment() -> Result<()> {
    assert_eq!(LensExamples::read("# one\ri:0 t:0;\r# two\ri:1 t:0;\r".as_bytes())?.example_count(), 2);
    Ok(())
}
