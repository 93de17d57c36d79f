//! Compiles the engine here, for both precisions.
//!
//! Generic code is normally compiled in the crate that uses it, at that crate's optimisation level and on
//! each of its rebuilds. But rustc reuses a library's copy of a function that is `#[inline(never)]`, and the
//! engine's entry points and kernels are. Mentioning them here is what makes that copy.
//!
//! The readers, the table models and saving go the other way. They are `#[inline]`, which leaves them to the programs
//! that call them. In a debug build their entry points are not, so that they are optimised here.

use std::hint::black_box;

use crate::model::Model;
use crate::optim::OptimizerState;
use crate::train::nets::train_net;
use crate::{Dataset, Net, Real};

/// What every program needs.
fn engine<T: Real>() {
    black_box([
        Model::<T>::new as *const (),
        Dataset::<T>::from_records as *const (),
        train_net::<T> as *const (),
        OptimizerState::<T>::backward as *const (),
        OptimizerState::<T>::update as *const (),
        OptimizerState::<T>::step_above as *const (),
        OptimizerState::<T>::evaluate as *const (),
        Net::<T>::predict as *const (),
    ]);
    // In a release build, a program compiles the rest that it uses. In a debug build that would be unoptimised.
    #[cfg(debug_assertions)]
    black_box(the_rest::<T> as fn(_, _) -> _);
}

#[cfg(debug_assertions)]
fn the_rest<T: Real>(net: &mut crate::IterativeNet<T>, data: &Dataset<T>) -> crate::Result<()> {
    use crate::*;
    black_box(activation::AnyActivation::built_in as fn(_) -> _);
    black_box([train::pool::train_all::<T> as *const (), Model::<T>::side_by_side as *const ()]);
    black_box(pass::LaneSums::<T>::sum_over as *const ());
    black_box(sparse::SparseCoder::<T>::fit as fn(_, _, _) -> _);
    black_box((DesiredStatePropagation::<T>::new(1.0, 0.0)?, Rprop::<T>::new(1.0)?));
    black_box(Adam::<T>::new(1.0)?.with_loss(CrossEntropy));
    black_box(DeltaBarDelta::<T>::new(1.0, 0.0)?.with_loss(Radius::new(CrossEntropy, 0.0, 0.0)?));
    black_box(Dataset::new(net.predict_batch(&data.inputs())?, net.predict_dataset(data)?)?);
    black_box([Layer::gru, Layer::lstm].map(|make| make("", 0).normalised()));
    black_box(net.gradient_with_inputs(&SuppliedGradient, data)?);
    net.predict_into(&[], &mut [])?;
    net.tick(&mut State::default(), &[], &mut [])
}

/// It is exported but never read, so the linker drops whatever a program does not use.
pub static INSTANCES: [fn(); 2] = [engine::<f32>, engine::<f64>];
