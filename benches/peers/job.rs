//! A layered workload as ravine exported it: `PEER train FOLDER CASES SIZES...`.

/// Steps before the error is compared with ravine's.
pub const CHECKED_STEPS: usize = 20;

pub struct Job {
    pub cases: usize,
    pub sizes: Vec<usize>,
    pub step_size: f64,
    pub inputs: Vec<f32>,
    pub targets: Vec<f32>,
    /// Each connection's weights (senders × receivers), and then each layer's biases.
    pub parameters: Vec<(Vec<f32>, [usize; 2])>,
}

impl Job {
    pub fn from_arguments() -> Self {
        let words: Vec<String> = std::env::args().skip(2).collect();
        let read = |name: &str| -> Vec<f32> {
            let bytes = std::fs::read(format!("{}/{name}", words[0])).expect("an exported workload");
            bytes.as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)).collect()
        };
        let numbers: Vec<usize> = words[1..].iter().map(|word| word.parse().expect("a size")).collect();
        let (cases, sizes) = (numbers[0], numbers[1..].to_vec());
        let shapes =
            sizes.windows(2).map(|pair| [pair[0], pair[1]]).chain(sizes[1..].iter().map(|&size| [1, size]));
        let mut values = read("parameters").into_iter();
        let parameters =
            shapes.map(|shape| (values.by_ref().take(shape[0] * shape[1]).collect(), shape)).collect();
        Self {
            cases,
            sizes,
            step_size: read("step_size")[0].into(),
            inputs: read("inputs"),
            targets: read("targets"),
            parameters,
        }
    }
}
