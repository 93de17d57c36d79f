//! Exports one model of each kind to ONNX, and writes what they should answer to `expected.json`.

use std::path::{Path, PathBuf};

use clap::Parser;
use ravine::nalgebra::DMatrix;
use ravine::tabular::{Classifier, Regressor, Table};
use ravine::{
    Blueprint, Connection, Init, Integration, IterativeNet, Layer, LeakyRelu, Linear, Net, Network, Real,
    Relu, Softmax, Tanh, Threshold, Wiring,
};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Options {
    /// The folder to write to.
    #[arg(default_value = "target/exports")]
    folder: PathBuf,
}

fn rows<T: Real>(matrix: &DMatrix<T>) -> Vec<Vec<f64>> {
    matrix.row_iter().map(|row| row.iter().map(|value| value.as_f64()).collect()).collect()
}

/// Exports a net in its own precision.
fn export_net<T: Real>(net: &Net<T>, path: &Path) -> Result<Value> {
    std::fs::write(path, net.to_onnx_as::<T>()?)?;
    answers(net)
}

/// Some inputs, with the net's outputs for them.
fn answers<T: Real>(net: &Net<T>) -> Result<Value> {
    let inputs = DMatrix::from_fn(7, net.input_count(), |case, unit| T::of(((3 * case + unit) as f64).sin()));
    Ok(json!([{ "inputs": rows(&inputs) }, { "outputs": rows(&net.predict_batch(&inputs)?) }]))
}

fn main() -> Result<()> {
    let Options { folder } = Options::parse();
    std::fs::create_dir_all(&folder)?;
    let onnx = |name: &str| folder.join(format!("{name}.onnx"));

    let plain: Network = Network::new(&Blueprint::layered(&[3, 4, 2]).init(Init::Normal(1.0)), 1)?;
    plain.save(folder.join("plain.safetensors"))?;
    std::fs::write(onnx("plain"), plain.to_onnx()?)?;

    let layers = [
        Layer::input("a", 3),
        Layer::hidden("b", 6).activation(Tanh),
        Layer::hidden("c", 5).activation(LeakyRelu::new(0.1)?).dropout(0.5),
        Layer::output("d", 4).activation(Relu),
        Layer::output("e", 3).activation(Softmax),
        Layer::output("f", 2).activation(Linear),
        Layer::output("g", 2).activation(Threshold),
    ];
    let mixed = (Blueprint::chain(layers).layer(Layer::input("late", 2)).connect("late", "e"))
        .connection(Connection::new("a", "d").wiring(Wiring::Random(0.5)))
        .init(Init::Uniform(1.0));

    let layers = [
        Layer::input("in", 3),
        Layer::hidden("slow", 5).integration(Integration::TotalInput).initial_state(0.2),
        Layer::output("out", 4).integration(Integration::State),
    ];
    let looped =
        Blueprint::chain(layers).connect("out", "slow").connection(Connection::new("out", "out").symmetric());
    let mut iterative = IterativeNet::<f32>::new(&looped.init(Init::Uniform(1.0)), 4, 1)?;
    iterative.set_gains(&[0.5, 1.0, 1.5, 2.0])?;
    iterative.set_time_step(0.3)?;

    let table = Table::read(
        "size,colour,kind,price\n1,red,cherry,2\n2,,cherry,3\n8,red,apple,40\nNA,green,apple,55\nNA,red,cherry,4\nNA,red,apple,45\n".as_bytes(),
    )?;
    let (classifier, regressor) = (Classifier::fit(&table, "kind", 1)?, Regressor::fit(&table, "price", 1)?);
    std::fs::write(onnx("classifier"), classifier.to_onnx()?)?;
    std::fs::write(onnx("regressor"), regressor.to_onnx()?)?;
    let (size, price, colour, kind) =
        ([Some(4.0), None, Some(7.0)], [9.0, 20.0, 30.0], ["blue", "red", ""], ["apple", "plum", "cherry"]);
    let new = Table::default()
        .with_numbers("size", size)?
        .with_numbers("price", price)?
        .with_texts("colour", colour)?
        .with_texts("kind", kind)?;
    let columns = json!({ "size": size, "price": price, "colour": colour, "kind": kind });

    let expected = json!({
        "plain": answers(&plain)?,
        "mixed_f32": export_net(&*Network::<f32>::new(&mixed, 1)?, &onnx("mixed_f32"))?,
        "mixed_f64": export_net(&*Network::<f64>::new(&mixed, 1)?, &onnx("mixed_f64"))?,
        "iterative": export_net(&iterative, &onnx("iterative"))?,
        "classifier": [columns, { "predicted_label": classifier.predict(&new)?, "class_probabilities": rows(&classifier.probabilities(&new)?) }],
        "regressor": [columns, { "predicted_value": regressor.predict(&new)? }],
    });
    std::fs::write(folder.join("expected.json"), expected.to_string())?;
    println!("The models are in {}", folder.display());
    Ok(())
}
