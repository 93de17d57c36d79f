//! What training and prediction allocate, seen by a counting allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ravine::compute::Workspace;
use ravine::nalgebra::DMatrix;
use ravine::training::Generator;
use ravine::*;

thread_local! {
    /// This thread's allocations, bytes in use, and most bytes in use.
    static TALLY: Cell<(usize, isize, isize)> = const { Cell::new((0, 0, 0)) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (count, bytes, peak) = TALLY.get();
        let bytes = bytes + layout.size() as isize;
        TALLY.set((count + 1, bytes, peak.max(bytes)));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        let (count, bytes, peak) = TALLY.get();
        TALLY.set((count, bytes - layout.size() as isize, peak));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations(mut work: impl FnMut()) -> usize {
    work();
    let before = TALLY.get().0;
    (0..20).for_each(|_| work());
    TALLY.get().0 - before
}

/// The most bytes in use at once, on a new thread that has no scratch space yet and does all the work itself.
fn peak_bytes(work: impl FnOnce() + Send) -> f64 {
    let measure = || {
        TALLY.set((0, 0, 0));
        work();
        TALLY.get().2 as f64
    };
    #[cfg(feature = "threads")]
    return rayon_core::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(measure);
    #[cfg(not(feature = "threads"))]
    std::thread::scope(|scope| scope.spawn(measure).join().unwrap())
}

fn data(cases: usize, inputs: usize, targets: usize) -> Dataset<f32> {
    Dataset::new(DMatrix::from_element(cases, inputs, 0.5), DMatrix::from_element(cases, targets, 0.9))
        .unwrap()
}

#[test]
fn a_small_step_and_a_prediction_allocate_nothing_after_the_first() -> Result<()> {
    let (plain, blueprint) = (data(20, 10, 10), Blueprint::layered(&[10, 10, 10]));
    let sequences =
        Dataset::from_sequences(&[[Event::new([0.5; 10]), Event::new([0.0; 10]).target([0.9; 10])]])?;
    let layered = Network::new(&blueprint, 1)?;
    let iterative = IterativeNet::new(&blueprint.connect("hidden", "hidden"), 5, 1)?;
    let gated = [Layer::input("in", 10), Layer::gru("a", 5), Layer::lstm("b", 5), Layer::output("out", 10)];
    let gated = IterativeNet::new(&Blueprint::chain(gated), 1, 1)?;
    let descent = || GradientDescent::new(0.1, 0.9)?.with_fan_in_steps().with_gain_step(0.01);
    let runs = [
        (&*layered, &mut descent()? as &mut dyn Optimizer<f32>, plain.cases()),
        (&*layered, &mut descent()?, plain.pick(&[3, 1, 4])?),
        (&*layered, &mut GradientDescent::new(0.1, 0.9)?, plain.pick(&[3])?),
        (&*gated, &mut Adam::new(0.01)?, sequences.cases()),
        (&*layered, &mut DesiredStatePropagation::new(0.1, 0.9)?, plain.cases()),
        (&*iterative, &mut descent()?, plain.cases()),
        (&*iterative, &mut descent()?, sequences.cases()),
    ];
    for (net, optimizer, cases) in runs {
        let mut net = net.to_owned();
        assert_eq!(allocations(|| assert!(optimizer.step(&mut net, cases).unwrap() > 0.0)), 0);
        assert_eq!(allocations(|| net.predict_into(&[0.5; 10], &mut [0.0; 10]).unwrap()), 0);
        assert_eq!(allocations(|| drop(net.predict(&[0.5; 10]))), 20, "only the answer");
    }
    Ok(())
}

#[test]
fn encoding_one_case_allocates_nothing_after_the_first() -> Result<()> {
    let coder = sparse::SparseCoder::<f32>::new(10, sparse::Map::Ring(30), 1)?;
    for coder in [coder.clone(), coder.with_encoder(sparse::Encoder::Pursuit { active: 3 })?] {
        assert_eq!(allocations(|| coder.encode_into(&[0.5; 10], &mut [0.0; 30]).unwrap()), 0);
    }
    Ok(())
}

#[cfg(feature = "formats")]
#[test]
fn a_table_model_predicts_a_row_without_allocating() -> Result<()> {
    use ravine::tabular::{Classifier, Value};
    let model = Classifier::from_bytes(include_bytes!("fixtures/classifier.safetensors"))?;
    let row = [Value::Number(2.0), Value::Text("red")];
    assert_eq!(allocations(|| assert_eq!(model.predict_row(&row, &mut [0.0; 2]).unwrap(), "cherry")), 0);
    Ok(())
}

#[test]
fn a_tick_allocates_nothing_after_the_first() -> Result<()> {
    let net = IterativeNet::<f32>::new(&Blueprint::layered(&[3, 4, 2]).connect("hidden", "hidden"), 2, 1)?;
    let mut state = State::default();
    assert_eq!(allocations(|| net.tick(&mut state, &[0.5; 3], &mut [0.0; 2]).unwrap()), 0);
    Ok(())
}

#[test]
fn an_endless_run_does_not_grow() {
    let run = |epochs| {
        peak_bytes(|| {
            let (mut net, cases) =
                (Network::layered(&[2, 2, 1], 1).unwrap(), Generator::new(1, |_| Ok(data(1, 2, 1))));
            net.train(cases, &mut GradientDescent::new(0.1, 0.9).unwrap(), Stop::epochs(epochs)).unwrap();
        })
    };
    assert_eq!(run(100_000), run(10_000));
}

#[test]
fn working_memory_is_flat_in_cases_and_linear_in_ticks_and_weights() {
    let step = |inputs: usize, cases: usize, ticks: usize| {
        let blueprint = Blueprint::layered(&[inputs, 100, 61]).connect("hidden", "hidden");
        let (mut net, data) = (IterativeNet::new(&blueprint, ticks, 1).unwrap(), data(cases, inputs, 61));
        peak_bytes(|| {
            assert!(GradientDescent::new(1e-5, 0.9).unwrap().step(&mut net, data.cases()).unwrap() > 0.0)
        })
    };
    let usual = step(105, 3000, 10);
    // Chunks are cut evenly, so their length varies a little with the number of cases.
    assert!(step(105, 30_000, 10) < 1.2 * usual);
    assert!(step(105, 3000, 100) < 11.0 * usual);
    assert!(step(2500, 3000, 10) < 11.0 * usual);
}

#[test]
fn working_memory_goes_with_its_workspace() {
    let (net, inputs) = (Network::<f32>::layered(&[30, 500, 2], 1).unwrap(), DMatrix::zeros(100, 30));
    let (predict, in_use) = (|| drop(net.predict_batch(&inputs).unwrap()), || TALLY.get().1);
    peak_bytes(|| {
        let mut workspace = Workspace::default();
        workspace.install(predict);
        assert!(in_use() > 100_000);
        assert_eq!(
            allocations(|| workspace.install(|| net.predict_into(&[0.0; 30], &mut [0.0; 2]).unwrap())),
            0
        );
        drop(workspace);
        assert_eq!(in_use(), 0);
        predict();
        Workspace::free_current();
        assert_eq!(in_use(), 0);
    });
}

#[cfg(feature = "formats")]
#[test]
fn a_table_of_numbers_takes_little_more_than_its_values() {
    let forms: [fn(usize) -> String; 4] = [
        |at| (at % 256).to_string(),
        |at| format!("{:.18e}", (at as f64).sin()),
        |at| format!("{:.30}", (at as f64).sin()),
        |at| format!("\"${},{:03}.50\"", 1 + at % 999, at % 1000),
    ];
    for (form, columns) in forms.into_iter().zip([785, 1, 20, 3]) {
        let values = 1_000_000 / columns * columns;
        let text: String =
            (0..values).map(|at| form(at) + if (at + 1) % columns == 0 { "\n" } else { "," }).collect();
        let text = (0..columns).map(|at| format!("x{at}")).collect::<Vec<_>>().join(",") + "\n" + &text;
        let peak = peak_bytes(|| {
            assert_eq!(tabular::Table::read(text.as_bytes()).unwrap().rows(), values / columns)
        });
        assert!(peak < 1.5 * 8.0 * values as f64, "{peak} bytes for {columns} columns");
    }
}
