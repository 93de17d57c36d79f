//! Saved models and checkpoints.

use proptest::prelude::*;
use ravine::extend::Activations;
use ravine::rand::SeedableRng;
use ravine::sparse::{Encoder, SparseCoder};
use ravine::tabular::{Classifier, Regressor, Value};
use ravine::training::{Learner, Schedule};
use ravine::*;

use crate::gradients::{random_blueprint, random_cases, random_iterative};
use crate::support::{assert_close, assert_refused, lone, random_dataset, seeded};

macro_rules! fixture {
    ($name:literal) => {
        include_bytes!(concat!("../fixtures/", $name, ".safetensors"))
    };
}

/// These files are from format version 1. Every later version must load them, so they are never rewritten.
#[test]
fn files_of_the_first_format_still_load() -> Result<()> {
    let mut probabilities = [0.0; 2];
    let row = [Value::Number(5.0), Value::Text("green")];
    Classifier::from_bytes(fixture!("classifier"))?.predict_row(&row, &mut probabilities)?;
    let (mut resumed, mut optimizer) = (Network::<f64>::from_bytes(fixture!("checkpoint"))?, Adam::new(1.0)?);
    optimizer.resume_from_bytes(&resumed, fixture!("checkpoint"))?;
    resumed.train(&tasks::encoder(2)?, &mut optimizer, Stop::epochs(3))?;
    let coder = SparseCoder::<f64>::from_bytes(fixture!("sparse_coder"))?;
    assert_eq!(coder.encoder(), Encoder::Pursuit { active: 2 });
    let answers = [
        Network::<f32>::from_bytes(fixture!("network"))?.predict(&[1.0, -1.0])?[0].into(),
        IterativeNet::<f64>::from_bytes(fixture!("iterative_net"))?.predict(&[1.0, -1.0])?[0],
        resumed.predict(&[1.0, 0.0])?[0],
        coder.decode(&coder.encode(&[1.0, 2.0, 3.0])?)?[0],
        probabilities[0].into(),
        Regressor::from_bytes(fixture!("regressor"))?.predict_row(&row)?,
    ];
    assert_close(&answers, &[0.570302, 0.216870, 0.401378, 1.607760, 0.964574, 42.689565], 1e-5);
    Ok(())
}

/// The answers are those of ravine 0.1.0, which took a number however far out.
#[test]
fn table_models_of_the_first_format_give_the_answers_that_they_gave() -> Result<()> {
    let table =
        tabular::Table::read("size,colour\n5,green\n-3.25,red\nNA,red\n1e6,blue\n4.999,NA\n".as_bytes())?;
    let (classifier, regressor) =
        (Classifier::from_bytes(fixture!("classifier"))?, Regressor::from_bytes(fixture!("regressor"))?);
    let saved_again =
        (Classifier::from_bytes(&classifier.to_bytes())?, Regressor::from_bytes(&regressor.to_bytes())?);
    for (classifier, regressor) in [(classifier, regressor), saved_again] {
        assert_close(
            &classifier.probabilities(&table)?.as_slice()[..5],
            &[0.964574, 0.000398, 0.960921, 1.000000, 0.662705],
            2e-6,
        );
        assert_close(
            &regressor.predict(&table)?,
            &[42.689565, -8.0395248, 30.810326, 2063712.4, 30.481919],
            2e-6,
        );
        assert_refused!(regressor.intervals(&table, 0.9), Error::Unsupported { .. }, "held rows out");
    }
    Ok(())
}

fn resumes_exactly<R>(
    fresh: impl Fn() -> Result<Learner<f32, R>>,
    tune: impl Fn(Learner<f32, R>) -> Result<Learner<f32, R>>,
) -> Result<()> {
    let layers = [Layer::input("in", 3), Layer::hidden("mid", 9).dropout(0.2), Layer::output("out", 2)];
    let skip = Connection::new("in", "out").wiring(Wiring::Random(0.5));
    let (mut net, data) =
        (Network::new(&Blueprint::chain(layers).connection(skip), 4)?, random_dataset(11, 3, 2));
    let schedule = Schedule::Cosine { warm_up: 3, updates: 40 };
    let mut optimizer = tune(fresh()?)?.with_schedule(schedule)?.with_fan_in_steps().with_clipping(0.5)?;
    net.train(data.blocks(4).shuffled(1), &mut optimizer, Stop::epochs(4))?;
    let folder = tempfile::tempdir().unwrap();
    optimizer.save_checkpoint(&net, folder.path().join("run"))?;
    let run = net.train(data.blocks(4).shuffled(1), &mut optimizer, Stop::epochs(6))?;

    // As if it were chosen at run time.
    let mut resumed: Box<dyn Optimizer<f32>> = Box::new(fresh()?);
    let mut loaded = Network::load(folder.path().join("run"))?;
    assert_refused!(
        resumed.state().resume(&net, folder.path().join("run")),
        Error::Format { .. },
        "load the net from this file"
    );
    resumed.state().resume(&loaded, folder.path().join("run"))?;
    assert_eq!(loaded.train(data.blocks(4).shuffled(1), &mut resumed, Stop::epochs(6))?, run);
    assert_eq!(resumed.state().checkpoint_bytes(&loaded)?, optimizer.checkpoint_bytes(&net)?);
    Ok(())
}

#[test]
fn every_optimizer_resumes_bit_for_bit() -> Result<()> {
    resumes_exactly(|| GradientDescent::new(0.3, 0.9), |optimizer| optimizer.with_decay(0.01))?;
    resumes_exactly(|| DesiredStatePropagation::new(0.3, 0.9), Ok)?;
    resumes_exactly(
        || Ok(Adam::new(0.1)?.with_loss(CrossEntropy)),
        |optimizer| optimizer.with_betas(0.5, 0.9),
    )?;
    resumes_exactly(|| DeltaBarDelta::new(0.1, 0.9), |optimizer| optimizer.with_bounds(-0.5, 0.5))?;
    resumes_exactly(|| Rprop::new(0.1), Ok)
}

#[test]
fn a_file_of_another_kind_precision_or_version_is_refused() -> Result<()> {
    assert_refused!(
        Network::<f64>::from_bytes(fixture!("network")),
        Error::Format { .. },
        "F64",
        "load it as f32"
    );
    assert_refused!(
        IterativeNet::<f32>::from_bytes(fixture!("network")),
        Error::Format { .. },
        "IterativeNet",
        "got Network"
    );
    assert_refused!(
        Network::<f32>::from_bytes(fixture!("classifier")),
        Error::Format { .. },
        "got Classifier"
    );
    assert_refused!(Network::<f32>::from_bytes(b"a,b\n1,2\n"), Error::Format { .. }, "another kind of file");
    let mut newer = fixture!("network").to_vec();
    let at = newer.windows(10).position(|text| text == b"version\\\":").unwrap();
    newer[at + 10] = b'9';
    assert_refused!(Network::<f32>::from_bytes(&newer), Error::Format { .. }, "newer ravine");
    let net: Network = Network::from_bytes(fixture!("checkpoint"))?;
    assert_refused!(
        Rprop::new(0.1)?.resume_from_bytes(&net, fixture!("checkpoint")),
        Error::Format { .. },
        "iRPROP",
        "Adam"
    );
    assert_refused!(
        Adam::new(0.1)?.with_loss(CrossEntropy).resume_from_bytes(&net, fixture!("checkpoint")),
        Error::Format { .. },
        "cross-entropy"
    );
    assert_refused!(
        Adam::new(0.1)?.resume_from_bytes(&net, &net.to_bytes()),
        Error::Format { .. },
        "optimizer"
    );
    Ok(())
}

#[test]
fn your_own_activation_is_found_by_name() -> Result<()> {
    let net = crate::extension::sine_net(f64::cos)?;
    assert_refused!(
        Network::<f64>::from_bytes(&net.to_bytes()),
        Error::Format { .. },
        "\"sine\"",
        "load_with"
    );
    let own = Activations::default().with(crate::extension::Sine { slope: f64::cos });
    assert_eq!(Network::from_bytes_with(&net.to_bytes(), &own)?.predict(&[1., 2.])?, net.predict(&[1., 2.])?);
    #[cfg(feature = "onnx")]
    assert_refused!(net.to_onnx(), Error::Unsupported { .. }, "\"sine\"", "\"hidden\"");
    Ok(())
}

#[test]
fn a_save_replaces_the_file_whole_or_not_at_all() -> Result<()> {
    let (folder, net): (_, Network) = (tempfile::tempdir().unwrap(), Network::layered(&[2, 1], 1)?);
    let (path, link) = (folder.path().join("net"), folder.path().join("old"));
    std::fs::write(&path, "old").unwrap();
    std::fs::hard_link(&path, &link).unwrap();
    net.save(&path)?;
    // Had the save written into the old file, its other name would show that.
    assert_eq!(
        (std::fs::read(&path).unwrap(), std::fs::read(&link).unwrap()),
        (net.to_bytes(), b"old".into())
    );
    let mut diverged = net.clone();
    let huge = Dataset::from_pairs(&[([1e300, -1e300], [0.5])])?;
    diverged.set_parameters(&[0.0, 0.0, 1.0])?;
    assert!(diverged.train(&huge, &mut GradientDescent::new(1e300, 0.0)?, Stop::epochs(1)).is_err());
    assert_refused!(diverged.save(&path), Error::Unsupported { .. }, "diverged");
    assert_eq!(std::fs::read(&path).unwrap(), net.to_bytes());
    std::fs::create_dir(folder.path().join("folder")).unwrap();
    assert_refused!(net.save(folder.path().join("folder")), Error::Io { .. }, "folder");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
    Ok(())
}

#[test]
fn no_cut_or_changed_byte_gives_another_model() -> Result<()> {
    let whole = fixture!("iterative_net");
    let saved_again = IterativeNet::<f64>::from_bytes(whole)?.to_bytes();
    for at in 0..whole.len() {
        assert!(IterativeNet::<f64>::from_bytes(&whole[..at]).is_err());
        for flip in [1, 4, 128] {
            let mut changed = whole.to_vec();
            changed[at] ^= flip;
            assert!(
                IterativeNet::<f64>::from_bytes(&changed).map_or(true, |net| net.to_bytes() == saved_again),
                "byte {at}"
            );
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_net_comes_back_exactly(seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        let (layered, iterative) = (Network::new(&random_blueprint(random, false), seed).unwrap(), random_iterative(random));
        let loaded = (Network::from_bytes(&layered.to_bytes()).unwrap(), IterativeNet::from_bytes(&iterative.to_bytes()).unwrap());
        for (net, loaded) in [(&*layered, &*loaded.0), (&*iterative, &*loaded.1)] {
            let data = random_cases(net, random);
            let [before, after] = [net, loaded].map(|net| net.gradient(&SquaredError, &data).unwrap());
            prop_assert_eq!((net.parameters(), before.parameters(), before.error()), (loaded.parameters(), after.parameters(), after.error()));
        }
        let coder = SparseCoder::<f32>::new(5, sparse::Map::Grid(3, 2), seed).unwrap();
        let loaded = SparseCoder::<f32>::from_bytes(&coder.to_bytes()).unwrap();
        prop_assert!(loaded.weights() == coder.weights() && loaded.correlations() == coder.correlations());
    }
}

#[cfg(unix)]
#[test]
fn a_save_respects_links_special_files_permissions_and_owners() -> Result<(), Box<dyn std::error::Error>> {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
    let (folder, net): (_, Network) = (tempfile::tempdir()?, Network::layered(&[2, 1], 1)?);
    let at = |name| folder.path().join(name);

    symlink("second", at("first"))?;
    symlink("model", at("second"))?;
    net.save(at("first"))?;
    assert!(
        at("first").is_symlink() && at("second").is_symlink() && fs::read(at("model"))? == net.to_bytes()
    );
    symlink("loop", at("loop"))?;
    assert_refused!(net.save(at("loop")), Error::Io { .. });

    // Only root can give a file away.
    let _ = chown(at("model"), Some(4321), Some(4321));
    fs::set_permissions(at("model"), Permissions::from_mode(0o640))?;
    let standing = || fs::metadata(at("model")).map(|file| (file.uid(), file.gid(), file.mode()));
    let before = standing()?;
    net.save(at("first"))?;
    assert_eq!(standing()?, before);

    fs::write(at("kept"), "old")?;
    fs::set_permissions(at("kept"), Permissions::from_mode(0o444))?;
    assert_refused!(net.save(at("kept")), Error::Io { .. }, "permission denied");
    assert_eq!(fs::read(at("kept"))?, b"old");

    assert!(std::process::Command::new("mkfifo").arg(at("pipe")).status()?.success());
    assert_refused!(net.save(at("pipe")), Error::Io { .. }, "regular file");
    assert!(fs::metadata(at("pipe"))?.file_type().is_fifo());
    assert_eq!(fs::read_dir(folder.path())?.count(), 6);
    Ok(())
}

#[test]
fn the_files_of_other_programs_are_named_as_such() {
    let header = br#"{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    let tensors = [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat();
    for (bytes, what) in [
        (&b"FANN_FLO_2.1\nnum_layers=3\n"[..], "FANN"),
        (b"\x08\x09\x12\x07pytorch\x1a\x052.9.0", "ONNX"),
        (b"PK\x03\x04\0\0\x08\x08\0\0", "PyTorch"),
        (&tensors, "another program"),
    ] {
        assert_refused!(
            Network::<f32>::from_bytes(bytes),
            Error::Format { .. },
            what,
            if what == "ONNX" { "OnnxModel" } else { "set_weights" }
        );
    }
    assert_refused!(
        Network::<f32>::from_bytes(&fixture!("network")[..99]),
        Error::Format { .. },
        "cut short"
    );
}

#[test]
fn a_model_whose_names_would_not_fit_a_file_is_not_built() -> Result<()> {
    let long = |row: usize| format!("{}{}", "x".repeat(30_000), row % 256);
    let table = tabular::Table::default()
        .with_texts("text", (0..1024).map(long))?
        .with_numbers("y", (0..1024).map(f64::from))?;
    assert_refused!(Regressor::fit(&table, "y", 1), Error::TooLarge { .. }, "categories");
    assert_refused!(Classifier::fit(&table, "text", 1), Error::TooLarge { .. }, "labels");
    assert_refused!(
        Network::<f32>::new(&lone(Layer::output(&"x".repeat(4 << 20), 1)), 1),
        Error::TooLarge { .. }
    );
    Ok(())
}

#[cfg(feature = "onnx")]
#[test]
fn a_column_that_onnx_cannot_name_is_not_exported() -> Result<()> {
    for name in ["", "predicted_value", "ravine::3"] {
        let table =
            tabular::Table::default().with_numbers(name, [1.0, 2.0])?.with_numbers("y", [1.0, 2.0])?;
        assert_refused!(Regressor::fit(&table, "y", 1)?.to_onnx(), Error::Column { .. }, "another name");
    }
    Ok(())
}
