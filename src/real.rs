//! The two precisions.

/// `f32` or `f64`: the type of a net's weights and states.
///
/// Settings such as step sizes, and results such as errors, are always `f64`.
pub trait Real: nalgebra::RealField + sealed::Sealed {
    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn as_f64(self) -> f64;
}

mod sealed {
    pub trait Sealed: fearless_simd::SimdFloatElement {}

    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

impl Real for f32 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        self.into()
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn as_f64(self) -> f64 {
        self
    }
}
