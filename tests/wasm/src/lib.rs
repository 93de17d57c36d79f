//! The default features in WebAssembly. `node.mjs` calls each check, and `benches/peers/web.mjs` times a prediction.

use std::cell::RefCell;
use std::time::Duration;

use ravine::formats::OnnxModel;
use ravine::nalgebra::DMatrix;
use ravine::rand::SeedableRng;
use ravine::tabular::{Classifier, Fit, Table};
use ravine::training::{Outcome, ProgressBar};
use ravine::*;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn milliseconds() -> f64;
    /// Throws the message.
    safe fn fail(text: *const u8, len: usize);
}

const _: () =
    assert!(cfg!(target_feature = "simd128"), "build it within the repository, for its .cargo/config.toml");

/// Exports each function, and turns its errors and panics into exceptions.
macro_rules! checks {
    ($(fn $name:ident() $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() {
            std::panic::set_hook(Box::new(|panic| {
                let text = panic.to_string();
                fail(text.as_ptr(), text.len());
            }));
            let check = || -> Result<()> { $body };
            check().unwrap();
        }
    )*};
}

fn fruit() -> Result<Table> {
    let line = |row: usize| {
        format!(
            "{},c{},2020-1-{},{}\n",
            row % 37,
            row % 5,
            1 + row % 28,
            ["apple", "pear"][usize::from(row % 37 > 18)]
        )
    };
    Table::read(
        (0..300).fold("size,colour,picked,kind\n".to_string(), |text, row| text + &line(row)).as_bytes(),
    )
}

checks! {
    fn check_that_a_net_learns() {
        let random = &mut Random::seed_from_u64(1);
        let (data, test) = (tasks::spectrograms::<f32>(5_000, random)?, tasks::spectrograms(2_000, random)?);
        let (mut net, mut optimizer) = (Network::layered(&[54, 24, 2], 1)?, Adam::new(0.02)?.with_loss(CrossEntropy));
        net.train_with(data.blocks(64).shuffled(1), &mut optimizer, Stop::epochs(100), &mut ProgressBar::default())?;
        assert!(analysis::accuracy(&net, &test)? > 0.85);
        assert_eq!(Network::from_bytes(&net.to_bytes())?.predict_dataset(&test)?, net.predict_dataset(&test)?);
        assert!(matches!(net.save("net"), Err(Error::Io { .. })) && matches!(Network::<f32>::load("net"), Err(Error::Io { .. })));
        // So many cases would go to threads.
        net.train(&data, &mut optimizer, Stop::epochs(2)).map(drop)
    }

    fn check_that_a_saved_net_gives_its_answers() {
        let net = Network::<f32>::from_bytes(include_bytes!("../../fixtures/network.safetensors"))?;
        let again = OnnxModel::from_bytes(&net.to_onnx()?)?.network::<f64>()?;
        // This is its answer in the test suite too.
        assert!([net.predict(&[1.0, -1.0])?[0].into(), again.predict(&[1.0, -1.0])?[0]].iter().all(|y: &f64| (y - 0.570302).abs() < 1e-5));
        Ok(())
    }

    fn check_the_gradient_of_gates() {
        let layers = [Layer::input("in", 1), Layer::gru("a", 5), Layer::lstm("b", 3), Layer::output("out", 1).activation(Gelu)];
        let data = Dataset::from_series(&DMatrix::from_fn(20, 1, |tick, _| (tick as f64).sin()), 1)?.stretches(7, 5)?;
        assert!(analysis::check_gradient(&IterativeNet::new(&Blueprint::chain(layers), 1, 1)?, &SquaredError, &data)?.passed());
        Ok(())
    }

    fn check_many_nets() {
        let task = tasks::encoder::<f32>(4)?;
        let prepare = |(): &(), seed| Ok(Trainee::new(Network::layered(&[4, 3, 4], seed)?, &task, GradientDescent::new(0.5, 0.9)?, Stop::error_below(0.05).or_epochs(5_000)));
        assert!(Sweep::new([()], 20, 1).train(prepare, |_, run| run)?[0].iter().all(Run::solved));
        Ok(())
    }

    fn check_a_table_model() {
        let model = Classifier::from_bytes(&Classifier::fit(&fruit()?, "kind", 1)?.to_bytes())?;
        assert!(model.score(&fruit()?)? > 0.95);
        Ok(())
    }

    fn check_time_limits() {
        let (mut net, data) = (Network::<f32>::layered(&[4, 2, 4], 1)?, tasks::encoder(4)?);
        let (mut optimizer, limit) = (Adam::new(0.01)?, Duration::from_millis(20));
        assert!(matches!(net.train(&data, &mut optimizer, Stop::never().or_time(limit)), Err(Error::Unsupported { .. })));
        compute::set_clock(|| Duration::from_secs_f64(milliseconds() / 1e3));
        assert_eq!(net.train(&data, &mut optimizer, Stop::never().or_time(limit))?.outcome(), Outcome::OutOfTime);
        Fit::default().time(limit).classifier(&fruit()?, "kind").map(drop)
    }
}

thread_local! {
    /// A model's bytes, and a case's inputs and outputs.
    static MEMORY: RefCell<(Vec<u8>, Vec<f32>)> = RefCell::default();
    static NET: RefCell<Option<Network<f32>>> = RefCell::default();
}

/// Room for the host to write an ONNX model in.
#[unsafe(no_mangle)]
pub extern "C" fn room(len: usize) -> *mut u8 {
    MEMORY.with_borrow_mut(|(bytes, _)| {
        bytes.resize(len, 0);
        bytes.as_mut_ptr()
    })
}

/// Reads that model. Returns where its inputs go, which its outputs follow.
#[unsafe(no_mangle)]
pub extern "C" fn load() -> *mut f32 {
    MEMORY.with_borrow_mut(|(bytes, case)| {
        let net = OnnxModel::from_bytes(bytes).and_then(|model| model.network()).unwrap();
        case.resize(net.input_count() + net.output_count(), 0.0);
        NET.set(Some(net));
        case.as_mut_ptr()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn predict() {
    NET.with_borrow(|net| {
        let net = net.as_ref().unwrap();
        MEMORY.with_borrow_mut(|(_, case)| {
            let (input, output) = case.split_at_mut(net.input_count());
            net.predict_into(input, output).unwrap();
        });
    });
}
