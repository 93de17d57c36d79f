//! Reading ONNX models. The fixtures are from `.ci/check_imports.py`, which compares such models with ONNX Runtime.

use proptest::prelude::*;
use ravine::formats::OnnxModel;
use ravine::rand::SeedableRng;
use ravine::*;

use crate::support::{assert_close, assert_refused, random_dataset, seeded, uniform};
use crate::{gradients, layer_kinds};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/onnx");

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FOLDER}/{name}")).unwrap()
}

#[test]
fn a_classifier_keeps_its_labels_and_its_scaler_through_fine_tuning() -> Result<()> {
    let model = OnnxModel::from_bytes(&fixture("classes.onnx"))?;
    assert_eq!(model.labels(), ["a", "b", "c"]);
    assert_refused!(model.iterative_net::<f32>(), Error::Import { .. }, "network()");
    // The columns are a year, a price and two shares.
    let scales = [(1.0, 2020.0), (1e4, 1e5), (0.01, 0.0), (1.0, 0.0)];
    let inputs = uniform::<f32>(9, 4, 1).map_with_location(|_, at, x| x * scales[at].0 + scales[at].1);
    let (mut net, data) = (model.network()?, Dataset::from_labels(inputs, &[0, 1, 2, 0, 1, 2, 0, 1, 2], 3)?);
    let (scaled, before) = (net.states("hidden2", &data.inputs())?, net.error_with(&CrossEntropy, &data)?);
    let run = net.train(&data, &mut Adam::new(0.01)?.with_loss(CrossEntropy), Stop::epochs(300))?;
    assert!(run.error() < before / 2.0 && scaled.amax() < 3.0);
    assert_eq!(Network::from_bytes(&net.to_bytes())?.states("hidden2", &data.inputs())?, scaled);
    Ok(())
}

#[test]
fn an_imported_net_has_the_layers_that_the_model_had() -> Result<()> {
    let model = OnnxModel::from_bytes(&fixture("text.onnx"))?;
    let net: IterativeNet<f32> = model.iterative_net()?;
    let layers: Vec<_> = net.layers().map(|layer| (layer.kind(), layer.size())).collect();
    let [indices, plain, lstm] =
        [nets::LayerKind::Indices { count: 1 }, nets::LayerKind::Plain, nets::LayerKind::Lstm];
    assert_eq!(layers, [(indices, 7), (plain, 4), (lstm, 3), (plain, 2)]);
    assert_eq!((model.ticks(), model.run_sequence(&net, &[1.0; 5])?.len()), (Some(5), 2));
    assert_refused!(model.run_sequence(&net, &[1.0; 6]), Error::Size { expected: 5, .. }, "sequence");
    net.damaged(Damage::RemoveUnits { layer: "hidden2", share: 0.4 }, 1).map(drop)
}

#[test]
fn weights_are_read_only_from_within_the_models_folder() -> Result<()> {
    let (root, model, data) =
        (tempfile::tempdir().unwrap(), fixture("normalised.onnx"), fixture("normalised.onnx.data"));
    let folder = root.path().join("model");
    std::fs::create_dir(&folder).unwrap();
    let open = |location: &str| {
        let (mut model, old) = (model.clone(), b"normalised.onnx.data");
        while let Some(at) =
            model.windows(old.len()).position(|own| own == old).filter(|_| location.as_bytes() != old)
        {
            model[at..][..old.len()].copy_from_slice(location.as_bytes());
        }
        std::fs::write(folder.join("model.onnx"), model).unwrap();
        OnnxModel::open(folder.join("model.onnx"))
    };
    assert_refused!(OnnxModel::from_bytes(&model), Error::Import { .. }, "normalised.onnx.data");
    assert_refused!(open("normalised.onnx.data"), Error::Import { .. }, "normalised.onnx.data");
    std::fs::write(folder.join("normalised.onnx.data"), &data[..data.len() - 1]).unwrap();
    assert_refused!(open("normalised.onnx.data"), Error::Import { .. }, "cut short");
    std::fs::write(folder.join("normalised.onnx.data"), &data).unwrap();
    open("normalised.onnx.data")?.network()?.train(
        random_dataset::<f32>(3, 4, 3),
        &mut Adam::new(0.01)?,
        Stop::epochs(2),
    )?;

    std::fs::write(root.path().join("outside-onnx.data"), &data).unwrap();
    assert_refused!(open("../outside-onnx.data"), Error::Import { .. }, "own folder");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside-onnx.data", folder.join("link-to-outside.data")).unwrap();
        assert_refused!(open("link-to-outside.data"), Error::Import { .. }, "own folder");
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn our_exports_come_back_with_the_same_answers(seed: u64) {
        let random = &mut Random::seed_from_u64(seed);
        let (layered, settling) = (Network::new(&gradients::random_blueprint(random, false), seed).unwrap(), gradients::random_iterative(random));
        for net in [&*layered, &*settling] {
            let again: Network = OnnxModel::from_bytes(&net.to_onnx_as::<f64>().unwrap()).unwrap().network().unwrap();
            let input = layer_kinds::random_input(net, random);
            assert_close(&again.predict(&input).unwrap(), &net.predict(&input).unwrap(), 1e-6);
        }
        let mut net = layer_kinds::random_iterative(random);
        net.set_gains(&[1.1; 5]).unwrap();
        let again: IterativeNet = OnnxModel::from_bytes(&net.tick_to_onnx().unwrap()).unwrap().iterative_net().unwrap();
        let (mut states, mut outputs) = ([State::default(), State::default()], [[0.0; 2]; 2]);
        for _ in 0..5 {
            let input = layer_kinds::random_input(&net, random);
            (0..2).for_each(|which| [&net, &again][which].tick(&mut states[which], &input, &mut outputs[which]).unwrap());
            assert_close(&outputs[1], &outputs[0], 1e-4);
        }
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn a_damaged_file_is_refused_or_gives_a_net_that_runs(
        name in prop::sample::select(&["text", "residual", "embedded", "classes", "state"][..]),
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0..9_u8]), 1..4),
        cut in prop::option::weighted(0.05, any::<prop::sample::Index>()),
    ) {
        let mut bytes = fixture(&format!("{name}.onnx"));
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        let run = |net: &Net<f32>| net.predict(&vec![0.0; net.input_count()]).unwrap().len();
        if let Ok(model) = OnnxModel::from_bytes(&bytes) {
            let outputs = model.network().map(|net| run(&net)).or_else(|_| model.iterative_net().map(|net| run(&net)));
            prop_assert!(outputs.map_or(true, |count| count > 0));
        }
    }
}
