//! Exports one model of each kind to ONNX, and writes what they should answer to `expected.json`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Parser;
use ravine::nalgebra::DMatrix;
use ravine::tabular::{Classifier, Column, Kind, Regressor, Table};
use ravine::{
    Blueprint, Connection, Elu, Gelu, Init, Integration, IterativeNet, Layer, LeakyRelu, Linear, Net,
    Network, Real, Relu, Silu, Softmax, Softplus, State, Tanh, Threshold, Wiring,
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

/// Three cases of six ticks, with the net's outputs at each. Of seven inputs, the first, third and fifth are indices.
fn ticks(net: &IterativeNet<f32>) -> Result<Value> {
    let input = |tick: usize, case: usize| {
        let (index, wave) =
            (|step: usize| ((tick * step + case) % 6) as f32 - 1.0, ((tick + 3 * case) as f32).sin());
        [index(1), wave, index(2), 0.5, index(5), -wave, wave * wave][7 - net.input_count()..].to_vec()
    };
    let (mut states, mut inputs, mut outputs) = ([(); 3].map(|()| State::default()), Vec::new(), Vec::new());
    for tick in 0..6 {
        let mut now = [(); 3].map(|()| vec![0.0; net.output_count()]);
        (0..3).try_for_each(|case| net.tick(&mut states[case], &input(tick, case), &mut now[case]))?;
        inputs.push([0, 1, 2].map(|case| input(tick, case)));
        outputs.push(now);
    }
    Ok(json!([{ "inputs": inputs }, { "outputs": outputs }]))
}

/// Every other kind of layer, with weights that are all in play.
fn recurrent() -> Result<IterativeNet<f32>> {
    let layers = [
        Layer::weighted_indices("words", 5, 2),
        Layer::hidden("vector", 4).activation(Gelu).normalised(),
        Layer::gru("gru", 5).dropout(0.2),
        Layer::lstm("lstm", 3).initial_state(0.3),
        Layer::recurrent("plain", 4).activation(Elu::new(0.7)?),
        Layer::product("product", 3).activation(Silu),
        Layer::output("spread", 2).activation(Softplus),
    ];
    let blueprint = (Blueprint::chain(layers).connect("gru", "product").connect("spread", "gru"))
        .layer(Layer::indices("speaker", 5, 1))
        .layer(Layer::input("signal", 2).dropout(0.1))
        .connect("speaker", "gru")
        .connect("signal", "lstm");
    let mut net = IterativeNet::new(&blueprint, 1, 1)?;
    let values: Vec<_> = (0..net.parameter_count()).map(|at| (at as f32).powi(2).sin()).collect();
    net.set_parameters(&values)?;
    Ok(net)
}

/// Some rows with gaps, dates, many farms, and colours in several spellings. Later rows have new values.
fn fruit(rows: Range<usize>) -> Result<Table> {
    let line = |row: usize| {
        let (size, farm) = ((row % 89 + row / 2000 * 50) as f64 / 10.0, row * row % 997 + row / 2000 * 500);
        let colour = ["red", "RED", "green", "Green", "", "NA", ["red", "blue"][row / 2000]][row % 7];
        let price =
            size * size + (farm % 7) as f64 + if row % 7 < 2 { 20.0 } else { 0.0 } + (row % 12) as f64;
        let (size, kind) = (
            if row.is_multiple_of(13) { "NA".into() } else { size.to_string() },
            if price > 40.0 { "apple" } else { "cherry" },
        );
        format!(
            "{size},{colour},f{farm},{}-{}-{} {}:30,{kind},{price},{}\n",
            2000 + row / 100,
            1 + row % 12,
            1 + row % 28,
            row % 24,
            row % 12 * 2 + row / 2000
        )
    };
    Ok(Table::read(
        rows.fold("size,colour,farm,picked,kind,price,shop_id\n".into(), |text: String, row| {
            text + &line(row)
        })
        .as_bytes(),
    )?)
}

/// A table as the inputs of its model's graph.
fn columns(table: &Table) -> Result<Value> {
    let values = |column: &Column| match column.kind()? {
        Kind::Numbers | Kind::Dates => Ok((column.name().to_string(), json!(column.numbers()?))),
        _ => Ok((column.name().into(), column.texts().into_iter().map(Option::unwrap_or_default).collect())),
    };
    table.columns().iter().map(values).collect()
}

fn labels(model: &Classifier, table: &Table) -> Result<Value> {
    let outputs = json!({ "predicted_label": model.predict(table)?, "class_probabilities": rows(&model.probabilities(table)?) });
    Ok(json!([columns(table)?, outputs]))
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

    std::fs::write(onnx("iterative_ticks"), iterative.tick_to_onnx()?)?;
    let recurrent = recurrent()?;
    std::fs::write(onnx("recurrent_ticks"), recurrent.to_onnx()?)?;

    let (table, new) = (fruit(0..2000)?, fruit(1900..2100)?);
    let (classifier, regressor) = (Classifier::fit(&table, "kind", 1)?, Regressor::fit(&table, "price", 1)?);
    std::fs::write(onnx("classifier"), classifier.to_onnx()?)?;
    std::fs::write(onnx("regressor"), regressor.to_onnx()?)?;
    let old = Regressor::from_bytes(include_bytes!("../tests/fixtures/regressor.safetensors"))?;
    std::fs::write(onnx("version_1"), old.to_onnx()?)?;
    // A graph knows only the spellings from training, which there were in lower case.
    let lower = table.subset(&(0..200).filter(|row| row % 7 % 2 == 0).collect::<Vec<_>>())?;

    let expected = json!({
        "plain": answers(&plain)?,
        "mixed_f32": export_net(&*Network::<f32>::new(&mixed, 1)?, &onnx("mixed_f32"))?,
        "mixed_f64": export_net(&*Network::<f64>::new(&mixed, 1)?, &onnx("mixed_f64"))?,
        "iterative": export_net(&iterative, &onnx("iterative"))?,
        "iterative_ticks": ticks(&iterative)?,
        "recurrent_ticks": ticks(&recurrent)?,
        "classifier": labels(&classifier, &table)?,
        "classifier new": labels(&classifier, &new)?,
        "regressor": [columns(&table)?, { "predicted_value": regressor.predict(&table)? }],
        "regressor new": [columns(&new)?, { "predicted_value": regressor.predict(&new)? }],
        "version_1": [columns(&lower)?, { "predicted_value": old.predict(&lower)? }],
    });
    std::fs::write(folder.join("expected.json"), expected.to_string())?;
    println!("The models are in {}", folder.display());
    Ok(())
}
