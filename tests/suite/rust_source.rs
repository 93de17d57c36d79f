//! Models exported as Rust, which are compiled without `std` and run.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use ravine::rand::SeedableRng;
use ravine::*;

use crate::gradients::random_iterative;
use crate::layer_kinds;
use crate::support::assert_refused;

fn rustc(folder: &Path, arguments: &str) {
    let mut command = Command::new(std::env::var("RUSTC").unwrap_or("rustc".into()));
    let output = command
        .current_dir(folder)
        .args(["--edition=2021", "-Dwarnings"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Builds the modules as a library that has only `core`, and runs the checks on it.
fn run(modules: &[String], checks: &str) {
    let (folder, mut library) = (tempfile::tempdir().unwrap(), "#![no_std]\n".to_string());
    for (number, module) in modules.iter().enumerate() {
        std::fs::write(folder.path().join(format!("m{number}.rs")), module).unwrap();
        writeln!(library, "pub mod m{number};").unwrap();
    }
    let close = "#[track_caller] fn close(actual: &[f32], expected: &[f64]) {
        let is_close = |(&a, e): (&f32, &f64)| (f64::from(a) - e).abs() < 1e-5 * e.abs().max(1.0);
        assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(is_close), \"{actual:?} {expected:?}\");
    }";
    std::fs::write(folder.path().join("models.rs"), library).unwrap();
    std::fs::write(folder.path().join("main.rs"), format!("use models::*; {close} fn main() {{\n{checks}}}"))
        .unwrap();
    rustc(folder.path(), "--crate-type=lib models.rs");
    rustc(folder.path(), "--extern models=libmodels.rlib main.rs");
    let output = Command::new(folder.path().join("main")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn random_nets_give_the_same_answers() -> Result<()> {
    let (mut modules, mut checks) = (Vec::new(), String::new());
    for seed in 0..30 {
        let random = &mut Random::seed_from_u64(seed);
        let net =
            if seed % 2 == 0 { random_iterative(random) } else { layer_kinds::random_iterative(random) };
        let (mut state, mut output, module) =
            (State::default(), vec![0.0; net.output_count()], modules.len());
        writeln!(checks, "let mut state = m{module}::State::START;").unwrap();
        for _ in 0..8 {
            let input = layer_kinds::random_input(&net, random);
            net.tick(&mut state, &input, &mut output)?;
            writeln!(checks, "close(&state.tick(&{input:?}), &{output:?});").unwrap();
        }
        let layered = Network::new(&crate::gradients::random_blueprint(random, false), seed)?;
        for net in [&*net, &*layered] {
            let input = layer_kinds::random_input(net, random);
            writeln!(checks, "close(&m{}::predict(&{input:?}), &{:?});", modules.len(), net.predict(&input)?)
                .unwrap();
            modules.push(net.to_rust()?);
        }
    }
    run(&modules, &checks);
    Ok(())
}

const AWKWARD: &str = "a\"\n} compile_error!(\"\"); /* \\ \u{202e} gru( NORMAL_TAIL";

#[test]
fn names_stay_text_and_activations_hold_at_the_extremes() -> Result<()> {
    let unit = || Layer::output(AWKWARD, 1);
    let outputs = [
        unit(),
        unit().activation(Tanh),
        unit().activation(Gelu),
        unit().activation(Silu),
        unit().activation(Softplus),
        unit().activation(Threshold),
    ];
    let (mut modules, mut checks) = (Vec::new(), String::new());
    for output in outputs {
        let mut net: Network = Network::new(&Blueprint::chain([Layer::input("*/", 1), output]), 1)?;
        net.set_parameters(&[1.0, 0.0])?;
        for x in [-1e20, -90.0, -3.0, -0.1, 0.0, 0.2, 9.0, 1e20] {
            writeln!(checks, "close(&m{}::predict(&[{x:?}]), &{:?});", modules.len(), net.predict(&[x])?)
                .unwrap();
        }
        writeln!(checks, "assert!(m{}::predict(&[f32::NAN])[0].is_nan());", modules.len()).unwrap();
        modules.push(net.to_rust()?);
    }
    let lookup = Blueprint::chain([Layer::indices("in", 3, 1), unit().activation(Relu)]);
    writeln!(
        checks,
        "assert!([3.0, 0.5, -2.0].iter().all(|&index| m{}::predict(&[index])[0].is_nan()));",
        modules.len()
    )
    .unwrap();
    modules.push(Network::<f32>::new(&lookup, 1)?.to_rust()?);
    run(&modules, &checks);
    let noisy = Network::<f32>::layered(&[1, 1, 1], 1)?
        .damaged(Damage::StateNoise { layer: "hidden", deviation: 0.1 }, 1)?;
    assert_refused!(noisy.to_rust(), Error::Unsupported { .. }, "hidden");
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn table_models_give_the_same_answers() -> Result<()> {
    use ravine::tabular::{Classifier, Regressor, Table, Value};

    let quoted = format!("\"{}\"", AWKWARD.replace('"', "\"\""));
    let line = |row: usize| {
        let size = if row.is_multiple_of(13) { "NA".into() } else { (row % 89).to_string() };
        let (colour, farm) = (["red", "Green", "", &quoted][row % 4], row * row % 97);
        let (price, date) = (
            row % 89 + 9 * (row % 4) + farm % 7,
            format!("{}-{}-{} {}:30", 2000 + row / 100, 1 + row % 12, 1 + row % 28, row % 24),
        );
        format!(
            "{size},{colour},f{farm},{date},{},{price},{}\n",
            row % 12 * 2,
            if price > 60 { &quoted } else { "cheap" }
        )
    };
    let table = Table::read(
        (0..600)
            .fold(format!("{quoted},colour,farm,picked,shop_id,price,kind\n"), |text, row| text + &line(row))
            .as_bytes(),
    )?;
    let (classifier, regressor) = (Classifier::fit(&table, "kind", 1)?, Regressor::fit(&table, "price", 1)?);
    let mut checks = String::new();
    for row in 0..40 {
        let (n, text) = (|number: usize| Value::Number(number as f64), Value::Text);
        let (size, farm) =
            ([Value::Missing, n(7 * row), Value::Number(-0.5)][row % 3], format!("f{}", 3 * row));
        let colour =
            [text("red"), text(" GREEN"), text("NA"), text("blue"), text(AWKWARD), Value::Missing][row % 6];
        let mut values =
            [size, colour, text(&farm), n(900_000_000 + 7_654_321 * row), n(row % 25), n(3 * row)];
        let mut odds = [0.0; 2];
        let label = classifier.predict_row(&values, &mut odds)?;
        writeln!(checks, "{{ use m0::Value::*; let row = {values:?}; close(&m0::probabilities(&row).unwrap(), &{odds:?}); assert_eq!(m0::predict(&row), Ok({label:?})); }}").unwrap();
        values[5] = text("cheap");
        let price = regressor.predict_row(&values)?;
        writeln!(
            checks,
            "{{ use m1::Value::*; close(&[m1::predict(&{values:?}).unwrap() as f32], &[{price:?}]); }}"
        )
        .unwrap();
    }
    writeln!(
        checks,
        "assert_eq!((m0::COLUMNS[0], m1::predict(&[m1::Value::Number(1.0); 6])), ({:?}, Err(1)));",
        table.columns()[0].name()
    )
    .unwrap();
    run(&[classifier.to_rust()?, regressor.to_rust()?], &checks);
    Ok(())
}

/// An object file holds all that the module adds to a program, and its own tables besides.
/// The bytes in those sections of a 64-bit ELF object that go into a program.
#[cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]
fn loaded_bytes(object: &[u8]) -> usize {
    let number = |at: usize| usize::from_le_bytes(object[at..][..8].try_into().unwrap());
    let headers = (0..number(56) >> 32 & 0xffff).map(|section| number(40) + 64 * section);
    headers.filter(|header| number(header + 8) & 2 != 0).map(|header| number(header + 32)).sum()
}

#[cfg(all(target_os = "linux", target_pointer_width = "64", target_endian = "little"))]
#[test]
fn a_small_net_adds_little_more_than_its_weights() -> Result<()> {
    let (folder, net) = (tempfile::tempdir().unwrap(), Network::<f32>::layered(&[54, 24, 2], 1)?);
    std::fs::write(folder.path().join("net.rs"), net.to_rust()?).unwrap();
    let library =
        "#![no_std] mod net; #[no_mangle] pub fn answer(x: &[f32; 54]) -> [f32; 2] { net::predict(x) }";
    std::fs::write(folder.path().join("library.rs"), library).unwrap();
    rustc(
        folder.path(),
        "--crate-type=lib --emit=obj -Copt-level=3 -Cpanic=abort -Ccodegen-units=1 -o net.o library.rs",
    );
    let bytes = loaded_bytes(&std::fs::read(folder.path().join("net.o")).unwrap());
    assert!((0..4096).contains(&(bytes - 4 * net.parameter_count())), "{bytes} bytes");
    Ok(())
}
