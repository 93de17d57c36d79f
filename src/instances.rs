//! Compiles the engine here, for both precisions.
//!
//! Generic code is normally compiled in the crate that uses it, at that crate's optimisation level and on
//! each of its rebuilds. But rustc reuses a library's copy of a function that is `#[inline(never)]`, and the
//! engine's entry points and kernels are. Mentioning them here is what makes that copy.

use std::hint::black_box;

use crate::activation::AnyActivation;
use crate::sparse::SparseCoder;
use crate::{
    Adam, CrossEntropy, Dataset, DesiredStatePropagation, GradientDescent, IterativeNet, Net, Network,
    Optimizer, Real, Rprop, Stop,
};

fn mention<T: Real>() {
    let train = |net: &mut Net<T>, data: &Dataset<T>, optimizer: &mut dyn Optimizer<T>| {
        (
            net.train(data, optimizer, Stop::never()),
            net.error(data),
            net.predict_dataset(data),
            net.predict(&[]),
            net.predict_into(&[], &mut []),
        )
    };
    let optimizers = || -> crate::Result<[Box<dyn Optimizer<T>>; 4]> {
        Ok([
            Box::new(GradientDescent::new(1.0, 0.0)?),
            Box::new(DesiredStatePropagation::new(1.0, 0.0)?),
            Box::new(Adam::new(1.0)?.with_loss(CrossEntropy)),
            Box::new(Rprop::new(1.0)?),
        ])
    };
    black_box([
        train as fn(_, _, _) -> _ as *const (),
        optimizers as fn() -> _ as *const (),
        Network::<T>::new as *const (),
        IterativeNet::<T>::new as *const (),
        AnyActivation::built_in as *const (),
        Dataset::<T>::new as *const (),
        SparseCoder::<T>::fit as *const (),
    ]);
}

/// It is exported but never read, so the linker drops whatever a program does not use.
pub static INSTANCES: [fn(); 2] = [mention::<f32>, mention::<f64>];
