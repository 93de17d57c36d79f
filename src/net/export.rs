//! Nets as ONNX models, and as Rust.

#[cfg(feature = "onnx")]
use super::IterativeNet;
use super::Net;
#[cfg(feature = "onnx")]
use crate::onnx::{export, export_tick};
use crate::{Real, Result};

impl<T: Real> Net<T> {
    /// A module of Rust that computes the net in `f32`. It needs only `core` and allocates nothing, so it suits a
    /// microcontroller.
    ///
    /// It has `fn predict(&[f32; INPUTS]) -> [f32; OUTPUTS]`. For an iterative net it also has a `State`, which starts as
    /// `State::START` and has the method `tick`. An index that names no unit makes the outputs that depend on it NaN.
    ///
    /// ```
    /// let source = ravine::Network::<f32>::layered(&[2, 3, 1], 1)?.to_rust()?;
    /// assert!(source.contains("pub fn predict(inputs: &[f32; 2]) -> [f32; 1]"));
    /// # Ok::<(), ravine::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a layer has an activation of your own or noisy states, or if a weight is too large for `f32`.
    pub fn to_rust(&self) -> Result<String> {
        crate::source::export(&self.model.cast()?)
    }
}

#[cfg(feature = "onnx")]
impl<T: Real> Net<T> {
    /// An ONNX model that computes [`predict_batch`](Self::predict_batch) in `f32`, which every runtime can load.
    ///
    /// Its input is named `inputs` and its output `outputs`, each with one row per case. A net with a
    /// [recurrent](crate::Layer::recurrent) or gated layer is for sequences, so it gives
    /// [`tick_to_onnx`](IterativeNet::tick_to_onnx) instead.
    ///
    /// # Errors
    /// If a layer has an activation of your own or noisy states, if a weight is too large for the precision, or if
    /// the model would exceed ONNX's 2 GiB.
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        self.to_onnx_as::<f32>()
    }

    /// [`to_onnx`](Self::to_onnx) in the precision `U`. Few runtimes have every operator in `f64`. It fails in the same ways.
    pub fn to_onnx_as<U: Real>(&self) -> Result<Vec<u8>> {
        let model = self.model.cast::<U>()?;
        if self.layers().any(|layer| layer.kind.is_recurrent()) {
            export_tick(&model)
        } else {
            export(&model)
        }
    }
}

#[cfg(feature = "onnx")]
impl<T: Real> IterativeNet<T> {
    /// An ONNX model that computes one [`tick`](Self::tick) in `f32`, for a row of each case.
    ///
    /// It takes `inputs` and `state`, and gives `outputs` and `next_state`. A sequence starts from a state of zeros,
    /// whatever the layers' initial states.
    ///
    /// # Errors
    /// As for [`to_onnx`](Net::to_onnx).
    pub fn tick_to_onnx(&self) -> Result<Vec<u8>> {
        export_tick(&self.model.cast::<f32>()?)
    }
}
